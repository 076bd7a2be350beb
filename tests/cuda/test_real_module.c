/* The module that is installed, with the real runtime in it. CUDA_VISIBLE_DEVICES hides any GPU,
 * so these hold on every machine. */
#include "trial.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_names_the_driver(const sparsehist_error *error)
{
    const char *reason = dlopen("libcuda.so.1", RTLD_LAZY)
                             ? "NVIDIA driver"
                             : "no NVIDIA driver was found (libcuda.so.1); install one for CUDA 1";
    assert_int_equal(error->status, SPARSEHIST_ERROR_NO_DEVICE);
    if (!strstr(error->message, reason))
        fail_msg("'%s' does not say '%s'", error->message, reason);
}

static void without_a_gpu_every_way_in_gives_the_reason(void **state)
{
    (void)state;
    sparsehist_error error;
    uint32_t gpus = 1;
    assert_int_equal(sparsehist_cuda_count(&gpus, &error), SPARSEHIST_ERROR_NO_DEVICE);
    assert_int_equal(gpus, 0);
    assert_names_the_driver(&error);

    sparsehist_cuda_info info = {.size = sizeof info};
    assert_int_equal(sparsehist_cuda_describe(0, &info, &error), SPARSEHIST_ERROR_NO_DEVICE);
    assert_names_the_driver(&error);

    assert_null(open_gpu(0, SPARSEHIST_ALGORITHM_PAPER, &error));
    assert_names_the_driver(&error);
}

/* A shared runtime would be found here too, since dlsym() searches what a module depends on. */
static void the_runtime_inside_cannot_clash_with_the_programs_own(void **state)
{
    (void)state;
    void *module = dlopen(getenv("SPARSEHIST_CUDA_MODULE"), RTLD_NOW);
    assert_non_null(module);
    assert_non_null(dlsym(module, "sparsehist_device_module"));
    assert_null(dlsym(module, "cudaMalloc"));
    assert_null(dlsym(module, "__cudaRegisterFatBinary"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_gpu_every_way_in_gives_the_reason),
        cmocka_unit_test(the_runtime_inside_cannot_clash_with_the_programs_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
