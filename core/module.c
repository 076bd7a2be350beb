#include "module.h"

#include "base/error.h"
#include "base/sized.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MODULE_FILE "sparsehist-cuda.module"
#define FAIL_NO_DEVICE(error, ...) FAIL(error, SPARSEHIST_ERROR_NO_DEVICE, __VA_ARGS__)

/* From the folder of the binary that holds this code, so that any prefix works. */
static const char *const nearby_folders[] = {
    ".",                      /* a self-contained bundle */
    "sparsehist",             /* from the installed library */
    "../sparsehist",          /* from the installed GEGL operations */
    ("../" MODULE_DIRECTORY), /* from the installed command */
    "cuda",                   /* from the library in a build folder */
    "../core/cuda",           /* from a front end in a build folder */
};

static bool find_own_binary(char path[PATH_MAX])
{
    Dl_info info;
    struct link_map *map = NULL;
    if (!dladdr1(nearby_folders, &info, (void **)&map, RTLD_DL_LINKMAP) || !map)
        return false;
    return realpath(map->l_name[0] ? map->l_name : "/proc/self/exe", path) != NULL;
}

static bool find_nearby(char path[PATH_MAX])
{
    char binary[PATH_MAX];
    struct stat own;
    if (!find_own_binary(binary) || stat(binary, &own) != 0)
        return false;
    *strrchr(binary, '/') = '\0';
    for (size_t i = 0; i < sizeof nearby_folders / sizeof *nearby_folders; i++) {
        struct stat found;
        int length = snprintf(path, PATH_MAX, "%s/%s/" MODULE_FILE, binary, nearby_folders[i]);
        /* A neighbouring folder may be one that anybody can write to. */
        if (length < PATH_MAX && stat(path, &found) == 0 &&
            (found.st_uid == own.st_uid || found.st_uid == geteuid() || found.st_uid == 0))
            return true;
    }
    return false;
}

sparsehist_status cuda_module_load(const struct device_module **module, sparsehist_error *error)
{
    static const char installed[] = INSTALL_PREFIX "/" MODULE_DIRECTORY "/" MODULE_FILE;
    char nearby[PATH_MAX];
    const char *path = secure_getenv("SPARSEHIST_CUDA_MODULE");
    if (!path || !*path) {
        path = find_nearby(nearby) ? nearby : installed;
        if (access(path, F_OK) != 0)
            return FAIL_NO_DEVICE(error, "the CUDA module (" MODULE_FILE ") is not installed; "
                                         "it is built where nvcc is present");
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return FAIL_NO_DEVICE(error, "cannot load the CUDA module: %s", dlerror());
    const struct device_module *(*entry)(void);
    *(void **)&entry = dlsym(library, DEVICE_MODULE_SYMBOL);
    *module = entry ? entry() : NULL;
    (void)dlclose(library);
    if (!*module || (*module)->abi != DEVICE_MODULE_ABI)
        return FAIL_NO_DEVICE(error, "%s is not the CUDA module of sparsehist %s", path,
                              sparsehist_version());
    return SPARSEHIST_OK;
}

sparsehist_status sparsehist_cuda_count(uint32_t *count, sparsehist_error *error)
{
    if (!count)
        return FAIL_ARGUMENT(error, "the place for the count is NULL");
    *count = 0;
    const struct device_module *module;
    sparsehist_error ignored;
    sparsehist_status status = cuda_module_load(&module, error);
    return status ? status : module->count_devices(count, error ? error : &ignored);
}

sparsehist_status sparsehist_cuda_describe(uint32_t index, sparsehist_cuda_info *info,
                                           sparsehist_error *error)
{
    const struct device_module *module;
    sparsehist_error ignored;
    sparsehist_cuda_info found = {.size = sizeof found};
    sparsehist_status status = SIZED_CHECK(sparsehist_cuda_info, name, info, error);
    if (!status)
        status = cuda_module_load(&module, error);
    if (!status)
        status = module->describe(index, &found, error ? error : &ignored);
    if (!status)
        sized_write(info, &found, sizeof found);
    return status;
}
