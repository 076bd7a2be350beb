/* Source lines. A fault in an inlined atomicAdd is blamed on the line that called it. */
#include "decoder.h"

#include <string.h>

static bool is_in_toolkit(const struct decoder *decoder, struct location location)
{
    const char *file = decoder->module->files[location.file];
    return file && strstr(file, "/include/");
}

static struct position parse_position(struct decoder *decoder)
{
    struct position position = {0};
    uint64_t file = ptx_take_number(&decoder->lexer);
    position.location.file = file < decoder->module->file_count ? (uint32_t)file : 0;
    position.location.line = (uint32_t)ptx_take_number(&decoder->lexer);
    position.column = ptx_take_number(&decoder->lexer);
    position.blamed = position.location;
    return position;
}

static struct location blamed_for(const struct decoder *decoder, struct position caller)
{
    for (size_t i = decoder->position_count; i-- > 0;) {
        const struct position *earlier = &decoder->positions[i];
        if (earlier->location.line == caller.location.line &&
            earlier->location.file == caller.location.file && earlier->column == caller.column)
            return earlier->blamed;
    }
    return caller.location;
}

void ptx_decode_location(struct decoder *decoder)
{
    struct position position = parse_position(decoder);
    if (ptx_accept(&decoder->lexer, ",")) {
        ptx_skip_past(&decoder->lexer, "inlined_at");
        struct position caller = parse_position(decoder);
        if (!decoder->kernel->from_library && is_in_toolkit(decoder, position.location))
            position.blamed = blamed_for(decoder, caller);
    }
    APPEND(decoder->positions, decoder->position_count, position);
}

struct location ptx_current_location(const struct decoder *decoder)
{
    size_t count = decoder->position_count;
    return count ? decoder->positions[count - 1].blamed : (struct location){0};
}
