#include "input.h"

#include <errno.h>
#include <string.h>

bool input_open(struct input *input, const char *path, struct failure *failure)
{
    bool is_standard = strcmp(path, "-") == 0;
    *input = (struct input){.name = is_standard ? "standard input" : path, .failure = failure};
    input->stream = is_standard ? stdin : fopen(path, "rbe");
    if (!input->stream || fstat(fileno(input->stream), &input->identity) != 0)
        return fail_errno(failure, input->name, "open", errno);

    input->head_size = fread(input->head, 1, sizeof input->head, input->stream);
    if (ferror(input->stream))
        return fail_errno(failure, input->name, "read", errno);
    if (input->head_size == 0)
        return fail(failure, input->name, "the file is empty");
    return true;
}

void input_close(struct input *input)
{
    if (input->stream && input->stream != stdin)
        fclose(input->stream);
    input->stream = NULL;
}

static size_t read_up_to(struct input *input, uint8_t *bytes, size_t capacity)
{
    size_t size = 0;
    while (size < capacity && input->position < input->head_size)
        bytes[size++] = input->head[input->position++];
    size_t fresh = fread(bytes + size, 1, capacity - size, input->stream);
    input->position += fresh;
    return size + fresh;
}

static bool fail_short_read(struct input *input)
{
    if (ferror(input->stream))
        return fail_errno(input->failure, input->name, "read", errno);
    return fail(input->failure, input->name, "truncated: the file ends before the image does");
}

bool input_read(struct input *input, void *bytes, size_t size)
{
    return read_up_to(input, bytes, size) == size || fail_short_read(input);
}

size_t input_read_some(struct input *input, void *bytes, size_t capacity)
{
    size_t size = read_up_to(input, bytes, capacity);
    if (size == 0)
        fail_short_read(input);
    return size;
}

bool input_expect(struct input *input, uint64_t size)
{
    uint64_t length = (uint64_t)input->identity.st_size;
    bool is_known = S_ISREG(input->identity.st_mode) && length >= input->position;
    return !is_known || length - input->position >= size || fail_short_read(input);
}
