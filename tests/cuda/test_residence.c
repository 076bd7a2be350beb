/* What travels for a whole operation, memory that is not where a view says, and `auto`. */
#include "interpreter.h"

#include "backend/cost_model.h"

#include <cuda_runtime_api.h>

static struct ptx_counters cost_of(const struct job *job, uint64_t width, uint64_t height)
{
    struct trial trial = trial_new(job, width, height);
    sparsehist_context *context = must_open_gpu(0, job->algorithm);
    ptx.reset();
    assert_right(&trial, context);
    struct ptx_counters cost = ptx.counters();
    sparsehist_context_free(context);
    trial_free(&trial);
    return cost;
}

static void pixels_travel_once_for_all_passes(void **state)
{
    (void)state;
    const uint64_t bytes = sizeof(uint64_t[60][100]);
    for (enum operation operation = EQUALIZE; operation <= CLAHE; operation++) {
        const struct job job = {"few values", SPARSEHIST_U64, 1, .random_bits = 2,
                                .operation = operation};
        assert_in_range(cost_of(&job, 100, 60).uploaded, bytes, bytes + bytes / 2);
    }
}

static void equalize_sends_no_histogram_and_no_lut_over_the_bus(void **state)
{
    (void)state;
    const struct job jobs[] = {
        {"grey", SPARSEHIST_U8, 1, .random_bits = 7, .operation = EQUALIZE},
        {"colour", SPARSEHIST_U16, 3, .random_bits = 16, .operation = EQUALIZE},
        {"signed", SPARSEHIST_I16, 3, .random_bits = 16, .operation = EQUALIZE},
        {"batch", SPARSEHIST_U8, 2, .random_bits = 5, .operation = EQUALIZE, .pages = 3},
    };
    for (const struct job *job = jobs; job < jobs + sizeof jobs / sizeof *jobs; job++) {
        uint64_t pixels = sparsehist_type_size(job->type) * job->channels * 40 * 30;
        pixels *= job->pages ? job->pages : 1;
        struct ptx_counters cost = cost_of(job, 40, 30);
        assert_int_equal(cost.downloaded, pixels);
        /* Besides the pixels, a few key specs: less than the smallest LUT. */
        assert_in_range(cost.uploaded, pixels, pixels + 255);
    }
}

/* Another context cannot reach a resident curve, so the counts come to the host after all. */
static void a_fork_applies_a_curve_that_was_built_on_the_gpu(void **state)
{
    (void)state;
    uint8_t pixels[] = {7, 9, 8, 7}, own[4], forked[4];
    sparsehist_view from = {sizeof from, SPARSEHIST_U8, .data = pixels, .width = 4, .height = 1};
    sparsehist_view to = from;
    sparsehist_context *context = must_open_gpu(0, SPARSEHIST_ALGORITHM_AUTO);
    sparsehist_transform *transform, *fork;
    assert_false(sparsehist_transform_new(context, &from, NULL, &transform, NULL));
    assert_false(sparsehist_transform_add(transform, &from, 0, 0, NULL));
    assert_false(sparsehist_transform_end_pass(transform, NULL));
    assert_int_equal(ptx.counters().downloaded, 0);
    assert_false(sparsehist_transform_fork(transform, NULL, &fork, NULL));
    to.data = forked;
    assert_false(sparsehist_transform_apply(fork, &from, &to, 0, 0, NULL));
    to.data = own;
    assert_false(sparsehist_transform_apply(transform, &from, &to, 0, 0, NULL));
    assert_memory_equal(own, ((uint8_t[]){0, 255, 128, 0}), 4);
    assert_memory_equal(forked, own, 4);
    sparsehist_transform_free(fork);
    sparsehist_transform_free(transform);
    sparsehist_context_free(context);
}

static void a_batch_takes_no_more_launches_than_two_images(void **state)
{
    (void)state;
    struct job jobs[] = {
        {"table", SPARSEHIST_U8, 3, .random_bits = 8, .planar = true, .operation = EQUALIZE},
        {"sort", SPARSEHIST_U32, 1, .random_bits = 20, .operation = EQUALIZE},
        {"tiles", SPARSEHIST_U8, 1, .random_bits = 8, .operation = CLAHE},
    };
    for (struct job *job = jobs; job < jobs + sizeof jobs / sizeof *jobs; job++) {
        job->pages = 2;
        uint64_t launches = cost_of(job, 10, 9).launches;
        job->pages = 20;
        assert_int_equal(cost_of(job, 10, 9).launches, launches);
    }
}

static void assert_refused(sparsehist_context *context, void *data, const char *words)
{
    sparsehist_view view = {sizeof view, SPARSEHIST_U16, .data = data,
                            .width = 2,  .height = 1,    .memory = SPARSEHIST_MEMORY_CUDA};
    sparsehist_error error;
    assert_int_equal(sparsehist_equalize(context, &view, &view, NULL, &error),
                     SPARSEHIST_ERROR_ARGUMENT);
    assert_mentions(&error, words);
    sparsehist_context_free(context);
}

static void memory_that_a_kernel_could_not_use_is_refused(void **state)
{
    (void)state;
    uint16_t on_host[2] = {0};
    assert_refused(NULL, on_host, "is not");

    void *on_gpu;
    assert_int_equal(cudaMalloc(&on_gpu, 8), cudaSuccess);
    assert_refused(must_open_gpu(1, SPARSEHIST_ALGORITHM_AUTO), on_gpu,
                   "on GPU 0, and the work on GPU 1");
    assert_refused(NULL, (uint8_t *)on_gpu + 1, "aligned");
    sparsehist_context *cpu;
    sparsehist_context_options options = {.size = sizeof options, .device = SPARSEHIST_DEVICE_CPU};
    assert_int_equal(sparsehist_context_new(&options, &cpu, NULL), SPARSEHIST_OK);
    assert_refused(cpu, on_gpu, "the device is the CPU");
    assert_int_equal(cudaFree(on_gpu), cudaSuccess);
}

static void a_key_that_the_histogram_lacks_is_noticed_on_the_gpu(void **state)
{
    (void)state;
    int64_t labels[] = {5, 9};
    sparsehist_view view = {sizeof view, SPARSEHIST_I64, .data = labels, .width = 2, .height = 1};
    sparsehist_context *context = must_open_gpu(0, SPARSEHIST_ALGORITHM_AUTO);
    sparsehist_histogram *histogram;
    sparsehist_joint *joint;
    assert_int_equal(sparsehist_count(context, &view, NULL, &histogram, NULL), SPARSEHIST_OK);
    assert_int_equal(sparsehist_joint_new(context, histogram, histogram, NULL, &joint, NULL),
                     SPARSEHIST_OK);
    labels[1] = 7;
    assert_int_equal(sparsehist_joint_add(joint, &view, &view, NULL), SPARSEHIST_ERROR_MISMATCH);
    sparsehist_joint_free(joint);
    sparsehist_histogram_free(histogram);
    sparsehist_context_free(context);
}

static void auto_starts_cuda_only_for_long_sorts_on_few_threads(void **state)
{
    (void)state;
    assert_false(is_faster_on_gpu((struct workload){STAGE_TABLE, 1e15, 1e15, 1, true}));
    assert_false(is_faster_on_gpu((struct workload){STAGE_SORT_FLOATS, 5e7, 2e8, 1, false}));
    assert_false(is_faster_on_gpu((struct workload){STAGE_SORT_FLOATS, 1e10, 4e10, 16, false}));
    assert_true(is_faster_on_gpu((struct workload){STAGE_SORT_FLOATS, 1e8, 4e8, 1, false}));
    assert_true(is_faster_on_gpu((struct workload){STAGE_SORT_FLOATS, 1e6, 4e6, 1, true}));
}

static int stop_after_three(void *blocks, uint64_t done, uint64_t total)
{
    (void)done;
    (void)total;
    return ++*(unsigned *)blocks == 3;
}

/* The view is long enough for `auto` to start CUDA, and is cancelled after its first blocks. */
static void under_auto_the_cpu_takes_over_from_any_failing_call(void **state)
{
    (void)state;
    float row[] = {0.5F, 0.25F, 0.5F};
    sparsehist_view view = {sizeof view,
                            SPARSEHIST_F32,
                            .flags = SPARSEHIST_VIEW_EXACT_STRIDES,
                            .data = row,
                            .width = 3,
                            .height = 1 << 30,
                            .x_stride = sizeof *row};
    unsigned blocks;
    sparsehist_context_options options = {sizeof options, .threads = 1, .block_pixels = 6,
                                          .progress = stop_after_three, .user_data = &blocks};
    uint64_t calls = 0;
    uint64_t fallbacks = 0;
    for (uint64_t call = 0; call <= calls; call++) {
        ptx.reset();
        PTX_SET(fail_call, call);
        blocks = 0;
        sparsehist_context *context;
        sparsehist_histogram *histogram;
        assert_int_equal(sparsehist_context_new(&options, &context, NULL), SPARSEHIST_OK);
        assert_int_equal(sparsehist_count(context, &view, NULL, &histogram, NULL),
                         SPARSEHIST_ERROR_CANCELLED);
        const sparsehist_report *report = sparsehist_context_report(context);
        assert_string_equal(report->device, *report->fallback ? "cpu" : "cuda:0");
        fallbacks += *report->fallback != '\0';
        calls = call == 0 ? ptx.counters().calls : calls;
        sparsehist_context_free(context);
    }
    assert_true(fallbacks > calls / 2);
}

/* Once the GPU is open, a few thousand floats repay it. */
static void under_auto_a_failure_midway_still_gives_the_right_result(void **state)
{
    (void)state;
    const struct job job = {"floats", SPARSEHIST_F32, 1, .random_bits = 4, .operation = EQUALIZE};
    struct trial trial = trial_new(&job, 130, 130);
    void *on_gpu;
    assert_int_equal(cudaMalloc(&on_gpu, 4), cudaSuccess);
    assert_int_equal(cudaMemcpyAsync(on_gpu, &(float){0}, 4, cudaMemcpyHostToDevice, NULL),
                     cudaSuccess);
    sparsehist_view opener = {sizeof opener, SPARSEHIST_F32, .data = on_gpu,
                              .width = 1,    .height = 1,    .memory = SPARSEHIST_MEMORY_CUDA};
    uint64_t calls = 0;
    for (unsigned fifths = 0; fifths < 5; fifths++) {
        sparsehist_context *context;
        sparsehist_context_options options = {sizeof options, .threads = 1};
        assert_int_equal(sparsehist_context_new(&options, &context, NULL), SPARSEHIST_OK);
        assert_int_equal(sparsehist_equalize(context, &opener, &opener, NULL, NULL), SPARSEHIST_OK);
        ptx.reset();
        PTX_SET(fail_call, calls * fifths / 5);
        assert_right(&trial, context);
        calls = fifths == 0 ? ptx.counters().calls : calls;
        PTX_SET(fail_call, 0);
        assert_string_equal(sparsehist_context_report(context)->device,
                            fifths == 0 ? "cuda:0" : "cpu");
        sparsehist_context_free(context);
    }
    assert_int_equal(cudaFree(on_gpu), cudaSuccess);
    trial_free(&trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        INTERPRETED_TEST(pixels_travel_once_for_all_passes),
        INTERPRETED_TEST(equalize_sends_no_histogram_and_no_lut_over_the_bus),
        INTERPRETED_TEST(a_fork_applies_a_curve_that_was_built_on_the_gpu),
        INTERPRETED_TEST(a_batch_takes_no_more_launches_than_two_images),
        INTERPRETED_TEST(memory_that_a_kernel_could_not_use_is_refused),
        INTERPRETED_TEST(a_key_that_the_histogram_lacks_is_noticed_on_the_gpu),
        INTERPRETED_TEST(auto_starts_cuda_only_for_long_sorts_on_few_threads),
        INTERPRETED_TEST(under_auto_the_cpu_takes_over_from_any_failing_call),
        INTERPRETED_TEST(under_auto_a_failure_midway_still_gives_the_right_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
