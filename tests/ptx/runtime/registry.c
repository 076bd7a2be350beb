#include "registry.h"

#include "compiler_calls.h"
#include "coverage.h"
#include "device_limits.h"
#include "load/decode.h"
#include "load/fatbin.h"
#include "queue.h"

#include <stdlib.h>

struct object_file {
    struct object_file *next;
    const void *wrapper;
    struct module *module; /* NULL until a kernel of it is used */
    struct coverage coverage;
    struct entry *entries;
    size_t entry_count;
};

static struct object_file *files;

void **__cudaRegisterFatBinary(void *wrapper)
{
    struct object_file *file = ptx_allocate(1, sizeof *file);
    ptx_lock();
    *file = (struct object_file){.next = files, .wrapper = wrapper};
    file->coverage = ptx_coverage_open(wrapper);
    files = file;
    ptx_unlock();
    return (void **)file;
}

void __cudaRegisterFunction(void **handle, const char *stub, const char *name)
{
    struct object_file *file = (struct object_file *)handle;
    ptx_lock();
    APPEND(file->entries, file->entry_count, (struct entry){.stub = stub, .name = name});
    ptx_unlock();
}

/* Kernels find their variables in the PTX; the host cannot reach them. */
void __cudaRegisterVar(void)
{
}

void __cudaRegisterFatBinaryEnd(void **handle)
{
    (void)handle;
}

char __cudaInitModule(void **handle)
{
    (void)handle;
    return true;
}

void __cudaUnregisterFatBinary(void **handle)
{
    struct object_file *file = (struct object_file *)handle;
    ptx_lock();
    ptx_finish_all();
    struct object_file **link = &files;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    ptx_unlock();

    for (size_t i = 0; i < file->entry_count; i++)
        ptx_kernel_free(file->entries[i].kernel);
    ptx_module_free(file->module);
    ptx_coverage_close(file->coverage);
    free(file->entries);
    free(file);
}

static struct entry *decoded(struct object_file *file, struct entry *entry)
{
    if (!file->module)
        file->module = ptx_module_new(ptx_fatbin_text(file->wrapper));
    if (!entry->kernel) {
        entry->kernel = ptx_decode(file->module, entry->name);
        entry->kernel->reached = file->coverage.reached;
        entry->max_dynamic_shared = MAX_BLOCK_SHARED - entry->kernel->shared.size;
    }
    return entry;
}

struct entry *ptx_find_entry(const void *stub)
{
    for (struct object_file *file = files; file; file = file->next)
        for (size_t i = 0; i < file->entry_count; i++)
            if (file->entries[i].stub == stub)
                return decoded(file, &file->entries[i]);
    return NULL;
}
