#include "stack.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "io/image.h"
#include "io/util/parse.h"

static bool is_named(const char *line, const char *name)
{
    return strncmp(line, name, strlen(name)) == 0 && line[strlen(name)] == '=';
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

bool imagej_describes(const char *description)
{
    return is_named(description, "ImageJ") || is_named(description, "SCIFIO");
}

bool tifffile_describes(const char *description)
{
    return strncmp(description, "{\"shape\":", 9) == 0 || is_named(description, "shape");
}

uint64_t tifffile_truncated_samples(const char *description)
{
    const char *text = strchr(description, '[');
    if (!text || !tifffile_describes(description) || !strstr(description, "\"truncated\": true"))
        return 0;
    uint64_t samples = 1;
    for (uint64_t length; text += strspn(text, "[, "), parse_digits(&text, &length);)
        samples = saturating_product(samples, length);
    return samples;
}

uint64_t imagej_count(const char *description, const char *name)
{
    for (const char *line = description; *line; line = next_line(line)) {
        const char *digits = line + strcspn(line, "=") + 1;
        uint64_t count;
        if (is_named(line, name) && parse_digits(&digits, &count) && count > 0)
            return count;
    }
    return 1;
}

static bool describes_values(const char *line)
{
    bool is_coefficient = line[0] == 'c' && isdigit((unsigned char)line[1]);
    return is_named(line, "min") || is_named(line, "max") || is_named(line, "cf") ||
           is_coefficient || is_named(line, "vunit") || is_named(line, "zeroclip");
}

static bool counts_pages(const char *line)
{
    return is_named(line, "images") || is_named(line, "slices") || is_named(line, "frames");
}

void imagej_rewrite_description(struct tags *tags, const struct stack_change *change)
{
    const char *old = tags_text(tags, TAG_DESCRIPTION);
    bool is_movie = imagej_count(old, "slices") == 1 && imagej_count(old, "frames") > 1;
    struct bytes text = {0};
    for (const char *line = old; *line; line = next_line(line)) {
        if (!describes_values(line) && !(change->is_part && counts_pages(line)))
            bytes_print(&text, "%.*s\n", (int)strcspn(line, "\n"), line);
        if (line == old && change->is_part)
            bytes_print(&text, "images=%" PRIu64 "\n%s=%" PRIu64 "\n",
                        change->pages * change->planes, is_movie ? "frames" : "slices",
                        change->pages);
    }
    tags_adopt(tags, TAG_DESCRIPTION, TYPE_ASCII, &text);
}

/* The block is a header and then entries, whose sizes a second tag lists. After a signature, the
 * header gives each kind of entry and how many there are. */
struct imagej_block {
    struct bytes header;
    struct bytes entries;
    struct bytes sizes;
};

#define KIND(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

static bool stays_true(uint64_t kind, const struct stack_change *change)
{
    bool names_pages = kind == KIND('l', 'a', 'b', 'l') || kind == KIND('o', 'v', 'e', 'r');
    return kind != KIND('r', 'a', 'n', 'g') && !(change->is_part && names_pages);
}

/* False if the sizes do not fit the block. */
static bool filter_block(struct bytes old, struct bytes sizes, const struct stack_change *change,
                         bool is_big_endian, struct imagej_block *block)
{
    size_t header_size = sizes.size >= 4 ? number_load(sizes.data, 4, IS_BIG_ENDIAN) : 0;
    if (header_size < 4 || header_size > old.size)
        return false;
    bytes_add(&block->header, old.data, 4);
    bytes_extend(&block->sizes, 4);
    size_t place = header_size;
    size_t next_size = 4;
    for (size_t at = 4; at + 8 <= header_size; at += 8) {
        bool stays = stays_true(number_load(old.data + at, 4, is_big_endian), change);
        bytes_add(&block->header, old.data + at, stays ? 8 : 0);
        for (uint64_t left = number_load(old.data + at + 4, 4, is_big_endian); left > 0; left--) {
            size_t size = next_size + 4 <= sizes.size
                              ? number_load(sizes.data + next_size, 4, IS_BIG_ENDIAN)
                              : SIZE_MAX;
            if (size > old.size - place)
                return false;
            bytes_add(&block->sizes, sizes.data + next_size, stays ? 4 : 0);
            bytes_add(&block->entries, old.data + place, stays ? size : 0);
            place += size;
            next_size += 4;
        }
    }
    return block->entries.size > 0 && !block->sizes.failed;
}

void imagej_rewrite_block(struct tags *tags, const struct stack_change *change, bool is_big_endian)
{
    const struct tag *old = tags_find(tags, TAG_IMAGEJ_METADATA);
    const struct tag *sizes = tags_find(tags, TAG_IMAGEJ_SIZES);
    struct imagej_block block = {0};
    if (old && sizes && filter_block(old->values, sizes->values, change, is_big_endian, &block)) {
        number_store(block.sizes.data, block.header.size, 4, IS_BIG_ENDIAN);
        bytes_add(&block.header, block.entries.data, block.entries.size);
    } else {
        block.header.size = block.sizes.size = 0;
    }
    tags->failed |= block.entries.failed;
    tags_adopt(tags, TAG_IMAGEJ_METADATA, TYPE_BYTE, &block.header);
    tags_adopt(tags, TAG_IMAGEJ_SIZES, TYPE_LONG, &block.sizes);
    bytes_free(&block.entries);
}
