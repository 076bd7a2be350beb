#include "files.h"

#include <errno.h>
#include <string.h>

#include "io/input.h"

static bool read_all(FILE *stream, struct bytes *text)
{
    char piece[1 << 14];
    for (size_t size; (size = fread(piece, 1, sizeof piece, stream)) > 0;)
        bytes_add(text, piece, size);
    return !ferror(stream);
}

static void add_name(struct bytes *names, const char *name, size_t length)
{
    /* In a list, "-" is a file like any other. */
    bytes_add(names, "./", length == 1 && *name == '-' ? 2 : 0);
    bytes_add(names, name, length);
    bytes_add(names, "", 1);
}

static void split_lines(const struct bytes *text, struct bytes *names)
{
    for (const char *line = bytes_text(text); *line; line += strspn(line, "\r\n")) {
        line += strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        size_t length = strcspn(line, "\r\n");
        if (strspn(line, " \t") < length)
            add_name(names, line, length);
        line += length;
    }
}

static bool split(const struct bytes *text, bool ends_with_nul, struct bytes *names,
                  const char *list, struct failure *failure)
{
    const char *start = bytes_text(text);
    if (!ends_with_nul && (!strncmp(start, "\xff\xfe", 2) || !strncmp(start, "\xfe\xff", 2)))
        return fail_usage(failure, list, "the list is UTF-16; save it as UTF-8");
    if (!ends_with_nul && strlen(start) < text->size)
        return fail_usage(failure, list, "the list holds NUL bytes; if they end its names, use -0");
    if (!ends_with_nul)
        split_lines(text, names);
    FOR_NAMES (name, text) {
        if (ends_with_nul && *name)
            add_name(names, name, strlen(name));
    }
    return !(text->failed || names->failed) || fail_memory(failure, list);
}

bool list_read(struct bytes *names, const struct options *options, struct failure *failure)
{
    const char *list = input_name(options->files_from);
    FILE *stream = is_standard_stream(options->files_from) ? stdin : fopen(list, "re");
    if (!stream)
        return fail_errno(failure, list, "open", errno);
    struct bytes text = {0};
    bool is_read = (read_all(stream, &text) || fail_errno(failure, list, "read", errno)) &&
                   split(&text, options->null, names, list, failure);
    bytes_free(&text);
    if (stream != stdin)
        fclose(stream);
    return is_read;
}
