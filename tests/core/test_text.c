/* Saving and loading through callbacks. The command's tests cover the spellings. */
#include "expect.h"

#include <string.h>

struct text {
    char bytes[1024];
    size_t size;
    size_t position;
    bool fails_at_end;
};

static int append(void *user_data, const char *bytes, size_t size)
{
    struct text *text = user_data;
    if (text->fails_at_end || size >= sizeof text->bytes - text->size)
        return 1;
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    return 0;
}

static int64_t give_one_byte(void *user_data, void *bytes, size_t capacity)
{
    struct text *text = user_data;
    assert_true(capacity > 0);
    if (text->position == text->size)
        return text->fails_at_end ? -1 : 0;
    *(char *)bytes = text->bytes[text->position++];
    return 1;
}

static struct text saved(sparsehist_text_format format)
{
    static int16_t pixels[] = {-3, 7, -3, 9};
    sparsehist_histogram *histogram = must_count(ROW(I16, pixels, 2), SPARSEHIST_KEY_CHANNELS);
    struct text text = {0};
    assert_ok(sparsehist_histogram_save(histogram, OPTIONS(save, .format = format), append, &text,
                                        &error));
    sparsehist_histogram_free(histogram);
    return text;
}

static void each_format_reads_back_from_a_trickle(void **state)
{
    (void)state;
    for (sparsehist_text_format format = 0; format <= SPARSEHIST_TEXT_TSV; format++) {
        struct text text = saved(format);
        sparsehist_histogram *loaded;
        assert_ok(sparsehist_histogram_load(NULL, give_one_byte, &text, &loaded, &error));
        bool is_json = format == SPARSEHIST_TEXT_JSON;
        assert_int_equal(sparsehist_histogram_is_guessed(loaded), !is_json);
        assert_int_equal(sparsehist_histogram_type(loaded),
                         is_json ? SPARSEHIST_I16 : SPARSEHIST_I64);
        assert_rows(loaded, "-3:2 | 7:1 9:1");
    }
}

static void json_that_is_cut_anywhere_is_an_error(void **state)
{
    (void)state;
    struct text text = saved(SPARSEHIST_TEXT_JSON);
    for (text.size -= 2; text.size > 0; text.size--) {
        sparsehist_histogram *loaded;
        text.position = 0;
        assert_fails(sparsehist_histogram_load(NULL, give_one_byte, &text, &loaded, &error), FORMAT,
                     "truncated");
        assert_null(loaded);
    }
}

static void a_failing_callback_is_an_error_and_not_the_end(void **state)
{
    (void)state;
    struct text text = saved(SPARSEHIST_TEXT_CSV);
    sparsehist_histogram *loaded;
    assert_ok(sparsehist_histogram_load(NULL, give_one_byte, &text, &loaded, &error));
    text.fails_at_end = true;
    assert_fails(sparsehist_histogram_save(loaded, NULL, append, &text, &error), IO, "written");
    sparsehist_histogram_free(loaded);
    text.position = 0;
    assert_fails(sparsehist_histogram_load(NULL, give_one_byte, &text, &loaded, &error), IO,
                 "read");
    assert_null(loaded);
}

static void wrong_arguments_are_refused(void **state)
{
    (void)state;
    struct text text = saved(SPARSEHIST_TEXT_JSON);
    sparsehist_histogram *loaded;
    assert_fails(sparsehist_histogram_load(NULL, NULL, NULL, &loaded, &error), ARGUMENT, "NULL");
    assert_fails(sparsehist_histogram_load(OPTIONS(load, .type = SPARSEHIST_I32), give_one_byte,
                                           &text, &loaded, &error),
                 FORMAT, "of i16 samples, not i32");
    assert_fails(sparsehist_histogram_save(NULL, NULL, append, &text, &error), ARGUMENT, "NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_reads_back_from_a_trickle),
        cmocka_unit_test(json_that_is_cut_anywhere_is_an_error),
        cmocka_unit_test(a_failing_callback_is_an_error_and_not_the_end),
        cmocka_unit_test(wrong_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
