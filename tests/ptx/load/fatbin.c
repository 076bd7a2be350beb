#include "fatbin.h"

#include "support.h"

#include <fatbinary_section.h>
#include <stdlib.h>
#include <string.h>

/* NVIDIA does not document these two; they are read off what nvcc writes. */
struct container {
    uint32_t magic;
    uint16_t version;
    uint16_t header_size;
    uint64_t size;
};

struct entry {
    uint16_t kind;
    uint16_t version;
    uint32_t header_size;
    uint64_t size;
};

#define CONTAINER_MAGIC 0xba55ed50
#define ENTRY_PTX 1

static bool is_plain_ptx(const char *payload, size_t size)
{
    static const char start[] = ".version";
    size_t blanks = strspn(payload, " \t\n/"); /* nvcc 12.9 leaves empty comments */
    return blanks + strlen(start) < size && memcmp(payload + blanks, start, strlen(start)) == 0;
}

char *ptx_fatbin_text(const void *wrapper)
{
    const char *at = (const char *)((const __fatBinC_Wrapper_t *)wrapper)->data;
    struct container container;
    memcpy(&container, at, sizeof container);
    if (container.magic != CONTAINER_MAGIC)
        ptx_quit(EXIT_SKIP, "skipped: this nvcc writes an unknown kind of fat binary");

    at += container.header_size;
    for (const char *end = at + container.size; at < end;) {
        struct entry entry;
        memcpy(&entry, at, sizeof entry);
        const char *payload = at + entry.header_size;
        if (entry.kind == ENTRY_PTX && is_plain_ptx(payload, entry.size))
            return memcpy(ptx_allocate(entry.size + 1, 1), payload, entry.size);
        at = payload + entry.size;
    }
    ptx_quit(EXIT_FAILURE, "an object file has no uncompressed PTX; compile with ptx_cuda_args");
}
