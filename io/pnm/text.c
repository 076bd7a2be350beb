#include "text.h"

#include <inttypes.h>
#include <string.h>

#include "io/util/parse.h"

static bool is_space(int byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* A comment reads as the end of its line. */
static int next_outside_comments(struct input *input)
{
    int byte = input_next_byte(input);
    if (byte != '#')
        return byte;
    while (byte != '\n' && byte != '\r' && byte != EOF)
        byte = input_next_byte(input);
    return byte;
}

int pnm_next_visible(struct input *input)
{
    int byte = ' ';
    while (is_space(byte))
        byte = next_outside_comments(input);
    return byte;
}

bool pnm_read_word(struct reader *reader, struct pnm_word *word)
{
    size_t length = 0;
    int byte = pnm_next_visible(reader->input);
    for (; byte != EOF && !is_space(byte); byte = next_outside_comments(reader->input)) {
        if (length + 1 == sizeof word->text || byte == '\0')
            return reader_fail(reader, "corrupt %s: this is not text",
                               reader->description.format->title);
        word->text[length++] = (char)byte;
    }
    word->text[length] = '\0';
    word->ends_file = byte == EOF;
    return length > 0 || input_fail_truncated(reader->input);
}

bool pnm_read_number(struct reader *reader, const char *what, uint64_t max, uint64_t *number)
{
    struct pnm_word word;
    return pnm_read_word(reader, &word) &&
           (parse_whole(word.text, 1, max, number) ||
            reader_fail(reader, "corrupt %s: the %s is '%s', and must be from 1 to %" PRIu64,
                        reader->description.format->title, what, word.text, max));
}

bool pnm_skip_line_feed(struct input *input, uint64_t raster_size)
{
    uint8_t around[2];
    uint64_t left = input->size - input->position;
    bool is_from_windows = input->head.size >= 4 && memcmp(input->head.data + 2, "\r\n", 2) == 0;
    if (left != raster_size + 1 && !(is_from_windows && left > 0))
        return true;
    return input_read_at(input, input->position - 1, around, 2) &&
           (memcmp(around, "\r\n", 2) != 0 || input_seek(input, input->position + 1));
}
