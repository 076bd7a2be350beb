#include "module.h"

#include "base/error.h"
#include "base/module.h"
#include "base/sized.h"

#define MODULE_FILE "sparsehist-cuda.module"
#define FAIL_NO_DEVICE(error, ...) FAIL(error, SPARSEHIST_ERROR_NO_DEVICE, __VA_ARGS__)

sparsehist_status cuda_module_load(const struct device_module **module, sparsehist_error *error)
{
    char why[sizeof error->message];
    const struct device_module *(*entry)(void);
    *(void **)&entry =
        module_load(MODULE_FILE, "SPARSEHIST_CUDA_MODULE", DEVICE_MODULE_SYMBOL, why, sizeof why);
    if (!entry && !*why)
        return FAIL_NO_DEVICE(error, "the CUDA module (" MODULE_FILE ") is not installed; "
                                     "it is built where nvcc is present");
    if (!entry)
        return FAIL_NO_DEVICE(error, "cannot load the CUDA module: %s", why);
    *module = entry();
    if ((*module)->abi != DEVICE_MODULE_ABI)
        return FAIL_NO_DEVICE(error, "the file is not the CUDA module of sparsehist %s",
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
