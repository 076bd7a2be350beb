/* A probe may look anywhere, in a pipe too, and the reader still gets every byte. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

/* It is cmocka's macro, and ours. */
#undef fail

#include "io/input.h"

enum {
    SIZE = 10000
};

static uint8_t content[SIZE];
static struct failure failure;

static void open_content(struct input *input, bool is_pipe)
{
    for (size_t i = 0; i < SIZE; i++)
        content[i] = (uint8_t)(i % 251);
    int ends[2];
    if (is_pipe)
        assert_int_equal(pipe(ends), 0);
    else
        ends[1] = dup(ends[0] = memfd_create("input", 0));
    assert_int_equal(write(ends[1], content, SIZE), SIZE);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", ends[0]);
    assert_true(input_open(input, path, &failure));
    assert_int_equal(input->is_seekable, !is_pipe);
    close(ends[0]);
    close(ends[1]);
}

static void expect_peek(struct input *input, uint64_t offset)
{
    uint8_t mark[4];
    assert_true(input_peek(input, offset, mark, sizeof mark));
    assert_memory_equal(mark, content + offset, sizeof mark);
}

static void expect_content_and_close(struct input *input)
{
    uint8_t found[SIZE + 1];
    assert_int_equal(input_read_up_to(input, found, sizeof found), SIZE);
    assert_memory_equal(found, content, SIZE);
    assert_int_equal(failure.cause, CAUSE_NONE);
    input_close(input);
}

static void peeking_consumes_nothing(void **state)
{
    (void)state;
    for (unsigned way = 0; way < 3; way++) {
        struct input input;
        open_content(&input, way > 0);
        expect_peek(&input, 128);
        expect_peek(&input, INPUT_HEAD - 2);
        expect_peek(&input, SIZE - 1000);
        if (way == 1)
            assert_true(input_make_seekable(&input));
        input_stop_recording(&input);
        expect_peek(&input, 128);
        expect_content_and_close(&input);
    }
}

static void peeking_beyond_the_end_is_no_failure(void **state)
{
    (void)state;
    for (unsigned is_pipe = 0; is_pipe < 2; is_pipe++) {
        struct input input;
        uint8_t mark[4];
        open_content(&input, is_pipe);
        assert_false(input_peek(&input, SIZE - 3, mark, sizeof mark));
        assert_false(input_peek(&input, UINT64_MAX - 1, mark, sizeof mark));
        expect_peek(&input, SIZE - 4);
        expect_content_and_close(&input);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peeking_consumes_nothing),
        cmocka_unit_test(peeking_beyond_the_end_is_no_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
