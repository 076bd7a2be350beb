/* A file appears whole or not at all, and nothing else stays in its folder. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "io/atomic_file.h"

static void write_text(struct atomic_file *file, const char *path, enum atomic_mode mode,
                       const char *text)
{
    *file = (struct atomic_file){0};
    assert_true(atomic_file_open(file, path, mode, NULL));
    assert_true(fputs(text, file->stream) >= 0 && fflush(file->stream) == 0);
}

static void replace(const char *path, enum atomic_mode mode, const char *text)
{
    struct atomic_file file;
    write_text(&file, path, mode, text);
    assert_true(atomic_file_commit(&file));
    atomic_file_close(&file);
}

static void expect_text(const char *path, const char *text)
{
    char found[16];
    FILE *stream = fopen(path, "r");
    assert_non_null(stream);
    assert_string_equal(fgets(found, sizeof found, stream), text);
    fclose(stream);
}

static void the_old_file_stays_until_the_commit(void **state)
{
    (void)state;
    struct atomic_file file;
    replace("file", ATOMIC_CREATE, "old");
    write_text(&file, "file", ATOMIC_REPLACE, "abandoned");
    expect_text("file", "old");
    atomic_file_close(&file);
    expect_text("file", "old");
    replace("file", ATOMIC_REPLACE, "new");
    expect_text("file", "new");
    assert_int_equal(unlink("file"), 0);
}

static void creating_loses_to_a_file_that_came_meanwhile(void **state)
{
    (void)state;
    struct atomic_file file;
    write_text(&file, "file", ATOMIC_CREATE, "late");
    replace("file", ATOMIC_CREATE, "early");
    assert_false(atomic_file_commit(&file));
    assert_int_equal(errno, EEXIST);
    atomic_file_close(&file);
    expect_text("file", "early");
    assert_int_equal(unlink("file"), 0);
}

static void a_link_is_followed_or_replaced(void **state)
{
    (void)state;
    assert_int_equal(symlink("file", "link"), 0);
    replace("link", ATOMIC_FOLLOW_LINKS, "through");
    replace("link", ATOMIC_REPLACE, "instead");
    expect_text("file", "through");
    expect_text("link", "instead");
    assert_true(unlink("file") == 0 && unlink("link") == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_old_file_stays_until_the_commit),
        cmocka_unit_test(creating_loses_to_a_file_that_came_meanwhile),
        cmocka_unit_test(a_link_is_followed_or_replaced),
    };
    char folder[] = "/tmp/atomic-file-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + (rmdir(folder) != 0); /* which fails if anything is left */
}
