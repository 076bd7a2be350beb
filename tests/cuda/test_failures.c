/* A GPU that fails, fills up or is missing. */
#include "interpreter.h"

#include <string.h>

#define WIDTH 9
#define HEIGHT 7

/* From opening the GPU to closing it. */
static uint64_t calls_made_by(const struct trial *trial)
{
    ptx.reset();
    sparsehist_context *context = must_open_gpu(0, trial->job.algorithm);
    assert_right(trial, context);
    sparsehist_context_free(context);
    return ptx.counters().calls;
}

/* Returns whether the job failed. One that does not must be right. */
static bool run_with_failing_call(const struct trial *trial, uint64_t call)
{
    ptx.reset();
    PTX_SET(fail_call, call);
    sparsehist_error error;
    sparsehist_context *context = open_gpu(0, trial->job.algorithm, &error);
    enum verdict verdict = context ? trial_run(trial, context, &error) : VERDICT_FAILED;
    if (verdict == VERDICT_WRONG)
        fail_msg("%s: a wrong result after call %d failed", trial->job.name, (int)call);
    if (verdict == VERDICT_FAILED) {
        assert_int_equal(error.status,
                         context ? SPARSEHIST_ERROR_DEVICE : SPARSEHIST_ERROR_NO_DEVICE);
        /* When CUB cannot get the device's number, it goes on with -1. */
        if (!strstr(error.message, "invalid device ordinal"))
            assert_mentions(&error, "unknown error");
    }
    if (verdict == VERDICT_FAILED && context)
        assert_right(trial, context);
    sparsehist_context_free(context);
    PTX_SET(fail_call, 0);
    assert_gpu_is_clean();
    return verdict == VERDICT_FAILED;
}

static void any_failing_call_is_reported_leaks_nothing_and_spoils_no_later_job(void **state)
{
    (void)state;
    for (size_t i = 0; i < EVERY_PATH; i++) {
        struct trial trial = trial_new(&every_path[i], WIDTH, HEIGHT);
        uint64_t calls = calls_made_by(&trial);
        uint64_t failures = 0;
        for (uint64_t call = 1; call <= calls; call++)
            failures += run_with_failing_call(&trial, call);
        assert_true(failures > calls / 2); /* only closing may hide one */
        trial_free(&trial);
    }
}

/* The GPU grows until the job fits, so the allocation that fails is a later and later one. */
static void run_on_a_growing_gpu(const struct trial *trial)
{
    uint64_t plenty = ptx.settings().memory;
    sparsehist_context *context = must_open_gpu(0, trial->job.algorithm);
    sparsehist_error error;
    enum verdict verdict = VERDICT_FAILED;
    unsigned refusals = 0;
    for (uint64_t room = 16; verdict == VERDICT_FAILED; room += room / 4) {
        assert_true(room < plenty);
        PTX_SET(memory, room);
        verdict = trial_run(trial, context, &error);
        if (verdict == VERDICT_FAILED) {
            assert_int_equal(error.status, SPARSEHIST_ERROR_MEMORY);
            assert_mentions(&error, "bytes on the GPU: out of memory");
            assert_int_equal(ptx.counters().bytes, 0);
            refusals++;
        }
    }
    assert_int_equal(verdict, VERDICT_RIGHT);
    assert_true(refusals > 0);
    PTX_SET(memory, plenty);
    sparsehist_context_free(context);
}

static void a_full_gpu_is_a_memory_error_that_gives_every_buffer_back(void **state)
{
    (void)state;
    for (size_t i = 0; i < EVERY_PATH; i++) {
        struct trial trial = trial_new(&every_path[i], WIDTH, HEIGHT);
        run_on_a_growing_gpu(&trial);
        trial_free(&trial);
    }
}

static void blocks_shrink_to_fit_a_gpu_that_the_image_does_not(void **state)
{
    (void)state;
    const uint64_t room = 12000;
    PTX_SET(memory, room);
    for (size_t i = 0; i < EVERY_PATH; i++) {
        /* Twice the GPU in samples alone. */
        const struct job *job = &every_path[i];
        uint64_t row =
            100 * sparsehist_type_size(job->type) * job->channels * (job->pages ? job->pages : 1);
        struct trial trial = trial_new(job, 100, 2 * room / row);
        sparsehist_context *context = must_open_gpu(0, job->algorithm);
        assert_right(&trial, context);
        sparsehist_context_free(context);
        trial_free(&trial);
    }
}

static void a_driver_without_gpus_says_where_to_look(void **state)
{
    (void)state;
    PTX_SET(devices, 0);
    sparsehist_error error;
    assert_null(open_gpu(0, SPARSEHIST_ALGORITHM_AUTO, &error));
    assert_int_equal(error.status, SPARSEHIST_ERROR_NO_DEVICE);
    assert_mentions(&error, "CUDA_VISIBLE_DEVICES");
}

static void a_gpu_beyond_the_last_is_refused_by_number(void **state)
{
    (void)state;
    sparsehist_error error;
    assert_null(open_gpu(2, SPARSEHIST_ALGORITHM_AUTO, &error));
    assert_int_equal(error.status, SPARSEHIST_ERROR_NO_DEVICE);
    assert_mentions(&error, "no GPU 2; the last is 1");

    sparsehist_cuda_info info = {.size = sizeof info};
    assert_int_equal(sparsehist_cuda_describe(UINT32_MAX, &info, &error),
                     SPARSEHIST_ERROR_NO_DEVICE);
    assert_mentions(&error, "no GPU 4294967295");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        INTERPRETED_TEST(any_failing_call_is_reported_leaks_nothing_and_spoils_no_later_job),
        INTERPRETED_TEST(a_full_gpu_is_a_memory_error_that_gives_every_buffer_back),
        INTERPRETED_TEST(blocks_shrink_to_fit_a_gpu_that_the_image_does_not),
        INTERPRETED_TEST(a_driver_without_gpus_says_where_to_look),
        INTERPRETED_TEST(a_gpu_beyond_the_last_is_refused_by_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
