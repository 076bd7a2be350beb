#include "preview.h"

#include <string.h>

enum {
    HUFFMAN_TABLES = 0xc4,
    FIRST_FRAME = 0xc0,
    LAST_FRAME = 0xc3,
    FIRST_RESTART = 0xd0,
    START_OF_IMAGE = 0xd8,
    END_OF_IMAGE = 0xd9,
    START_OF_SCAN = 0xda,
    MAX_SEGMENTS = 32, /* before the scan; this keeps the search linear */
};

/* 0 unless a whole one is there. */
static size_t segment_size(const uint8_t *at, const uint8_t *end)
{
    if (end - at < 4 || at[0] != 0xff || at[1] < FIRST_FRAME || at[1] == 0xff)
        return 0;
    size_t size = 2 + number_load(at + 2, 2, true);
    return size >= 4 && size <= (size_t)(end - at) ? size : 0;
}

/* Where the first scan's data start, or NULL if these are not a JPEG's segments. */
static uint8_t *past_header(uint8_t *at, const uint8_t *end)
{
    bool has_frame = false;
    for (size_t count = 0, size; count < MAX_SEGMENTS && (size = segment_size(at, end)); count++) {
        if (at[1] == START_OF_SCAN)
            return has_frame ? at + size : NULL;
        has_frame |= at[1] <= LAST_FRAME;
        at += size;
    }
    return NULL;
}

/* The first marker that does not belong among scans, or `end`. */
static uint8_t *past_scans(uint8_t *at, uint8_t *end)
{
    while (end - at >= 2) {
        bool is_data = at[0] != 0xff || at[1] == 0 || at[1] == 0xff ||
                       (at[1] >= FIRST_RESTART && at[1] < START_OF_IMAGE);
        size_t size = is_data                                             ? 1
                      : at[1] == HUFFMAN_TABLES || at[1] == START_OF_SCAN ? segment_size(at, end)
                                                                          : 0;
        if (size == 0)
            return at;
        at += size;
    }
    return end;
}

bool wipe_previews(uint8_t *block, size_t size)
{
    bool has_found = false;
    /* Minolta and Sony overwrite the first byte, so the search is for the second. */
    for (size_t place = 1; place < size; place++) {
        uint8_t *end = block + size;
        uint8_t *scan = block[place] == START_OF_IMAGE ? past_header(block + place + 1, end) : NULL;
        if (!scan)
            continue;
        uint8_t *start = block + place - (block[place - 1] == 0xff);
        uint8_t *stop = past_scans(scan, end);
        /* What follows a preview without an end may be other tags' values. */
        bool is_whole = stop < end && stop[1] == END_OF_IMAGE;
        memset(start, 0, (size_t)((is_whole ? stop + 2 : scan) - start));
        place = (size_t)(stop - block);
        has_found = true;
    }
    return has_found;
}
