/* Sharing a process with other users of CUDA, with threads, and with fork(). */
#include "interpreter.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_current_gpu(int expected)
{
    int current = -1;
    assert_int_equal(ptx.cuda_get_device(&current), 0);
    assert_int_equal(current, expected);
}

static void the_callers_gpu_stays_current_through_work_failure_and_closing(void **state)
{
    (void)state;
    struct trial trial = trial_new(&every_path[1], 20, 10);
    assert_int_equal(ptx.cuda_set_device(1), 0);
    sparsehist_context *context = must_open_gpu(0, SPARSEHIST_ALGORITHM_AUTO);
    assert_current_gpu(1);

    uint64_t plenty = ptx.settings().memory;
    PTX_SET(memory, 1);
    assert_int_equal(trial_run(&trial, context, NULL), VERDICT_FAILED);
    assert_current_gpu(1);

    PTX_SET(memory, plenty);
    assert_right(&trial, context);
    assert_current_gpu(1);

    sparsehist_context_free(context);
    assert_current_gpu(1);
    trial_free(&trial);
}

struct worker {
    pthread_t thread;
    struct trial trial;
    sparsehist_context *context;
    enum verdict verdict;
    uintptr_t cuda_context_after;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    worker->verdict = trial_run(&worker->trial, worker->context, NULL);
    worker->cuda_context_after = ptx.current_context();
    return NULL;
}

/* A context left current, even GPU 0's, would have been started, and would hold memory there. */
static void threads_work_on_two_gpus_at_once_and_keep_no_cuda_context(void **state)
{
    (void)state;
    struct worker workers[EVERY_PATH];
    for (uint32_t i = 0; i < EVERY_PATH; i++) {
        workers[i].trial = trial_new(&every_path[i], 20, 10);
        workers[i].context = must_open_gpu(i % 2, every_path[i].algorithm);
    }
    for (size_t i = 0; i < EVERY_PATH; i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    for (size_t i = 0; i < EVERY_PATH; i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    for (size_t i = 0; i < EVERY_PATH; i++) {
        assert_int_equal(workers[i].verdict, VERDICT_RIGHT);
        assert_int_equal(workers[i].cuda_context_after, 0);
        sparsehist_context_free(workers[i].context);
        trial_free(&workers[i].trial);
    }
}

static bool blames_fork(const sparsehist_error *error)
{
    return error->status == SPARSEHIST_ERROR_NO_DEVICE && strstr(error->message, "forked");
}

/* Returns the number of the first expectation that is not met; cmocka cannot fail from a child. */
static int try_cuda_in_child(const struct trial *trial, sparsehist_context *inherited)
{
    ptx.reset();
    sparsehist_error error;
    uint32_t gpus;
    if (trial_run(trial, inherited, &error) != VERDICT_FAILED || !blames_fork(&error))
        return 1;
    if (open_gpu(0, SPARSEHIST_ALGORITHM_AUTO, &error) || !blames_fork(&error))
        return 2;
    if (sparsehist_cuda_count(&gpus, &error) == SPARSEHIST_OK || !blames_fork(&error))
        return 3;
    sparsehist_context_free(inherited);
    if (ptx.counters().calls > 0)
        return 4;
    return trial_run(trial, NULL, &error) == VERDICT_RIGHT ? 0 : 5;
}

static void a_forked_child_is_refused_without_a_runtime_call_and_the_parent_goes_on(void **state)
{
    (void)state;
    struct trial trial = trial_new(&every_path[0], 20, 10);
    sparsehist_context *context = must_open_gpu(0, SPARSEHIST_ALGORITHM_AUTO);
    assert_right(&trial, context);

    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0)
        _exit(try_cuda_in_child(&trial, context));
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), 0);

    assert_right(&trial, context);
    sparsehist_context_free(context);
    trial_free(&trial);
}

static void a_gpu_is_described_as_the_runtime_has_it(void **state)
{
    (void)state;
    PTX_SET(memory, (uint64_t)80 << 30);
    uint32_t gpus = 0;
    sparsehist_cuda_info info = {.size = sizeof info};
    assert_int_equal(sparsehist_cuda_count(&gpus, NULL), SPARSEHIST_OK);
    assert_int_equal(gpus, 2);
    assert_int_equal(sparsehist_cuda_describe(1, &info, NULL), SPARSEHIST_OK);
    assert_string_equal(info.name, "PTX interpreter");
    assert_int_equal(info.compute_capability, 90);
    assert_int_equal(info.memory, (uint64_t)80 << 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        INTERPRETED_TEST(the_callers_gpu_stays_current_through_work_failure_and_closing),
        INTERPRETED_TEST(threads_work_on_two_gpus_at_once_and_keep_no_cuda_context),
        INTERPRETED_TEST(a_forked_child_is_refused_without_a_runtime_call_and_the_parent_goes_on),
        INTERPRETED_TEST(a_gpu_is_described_as_the_runtime_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
