/* Google's forms, and those of most other makers, locate the video from the end of the file. So
 * does Samsung's, through a directory of blocks that ends the file, in little-endian numbers:
 *
 *     block:      0 (2), type (2), length of the name (4), name, data
 *     directory:  "SEFH", version (4), count (4), entries, size up to here (4), "SEFT"
 *     entry:      0 (2), type (2), bytes from the block to the directory (4), its size (4)
 */
#include "trailer.h"

#include <errno.h>
#include <string.h>

enum {
    PIECE = 1 << 15,
    BOX_HEAD = 12, /* a size, "ftyp" and a brand */
    SEF_HEAD = 12,
    SEF_ENTRY = 12,
    SEF_FOOT = 8,
    BLOCK_HEAD = 8,
    MAX_BLOCKS = 256,
    MAX_NOTE = 512, /* a block of this size holds no picture */
    BLOCK_SOUND = 0x0100,
    BLOCK_PANORAMA_VIDEO = 0x0201,
    BLOCK_VIDEO = 0x0a30, /* and 15 more types that go with it */
};

struct range {
    uint64_t start;
    uint64_t size;
};

struct search {
    struct trailer *trailer;
    struct input *input;
    uint64_t start;
    uint64_t end;
    bool has_failed;
};

/* False if the bytes are not all in the trailer. */
static bool fetch(struct search *search, uint64_t offset, void *bytes, size_t size)
{
    if (offset < search->start || offset > search->end || size > search->end - offset)
        return false;
    struct scratch *copy = &search->trailer->copy;
    search->has_failed |= !(copy->stream ? scratch_read(copy, offset, bytes, size)
                                         : input_read_at(search->input, offset, bytes, size));
    return !search->has_failed;
}

static void keep(struct trailer *trailer, struct range range)
{
    bytes_add(&trailer->ranges, &range, sizeof range);
}

/* ---- Samsung's ---- */

static bool is_block_kept(uint64_t type, const uint8_t *block, uint64_t size)
{
    if (type >> 4 == BLOCK_VIDEO >> 4 || type == BLOCK_SOUND || type == BLOCK_PANORAMA_VIDEO)
        return true;
    /* The notes of a portrait, which are named after the shot, claim its depth map. */
    return size <= MAX_NOTE && !memmem(block, size, "\xff\xd8\xff", 3) &&
           !memmem(block, size, "Depth", 5) && !memmem(block, size, "DualShot", 8);
}

static void write_directory(struct trailer *trailer, const uint8_t *head, struct bytes entries,
                            uint64_t total)
{
    struct bytes *out = &trailer->ending;
    bytes_add(out, head, 8);
    bytes_add_number(out, entries.size / SEF_ENTRY, 4, false);
    for (size_t place = 0; place < entries.size; place += SEF_ENTRY) {
        number_store(entries.data + place + 4, total, 4, false);
        total -= number_load(entries.data + place + 8, 4, false);
    }
    bytes_add(out, entries.data, entries.size);
    bytes_add_number(out, out->size, 4, false);
    bytes_add(out, "SEFT", 4);
    out->failed |= entries.failed;
}

/* If the blocks hold no video, the search is narrowed to what lies before them. */
static bool find_in_blocks(struct search *search)
{
    uint8_t foot[SEF_FOOT];
    uint8_t directory[SEF_HEAD + MAX_BLOCKS * SEF_ENTRY];
    if (!fetch(search, search->end - SEF_FOOT, foot, SEF_FOOT) || memcmp(foot + 4, "SEFT", 4) != 0)
        return false;
    uint64_t size = number_load(foot, 4, false);
    uint64_t place = search->end - SEF_FOOT - size;
    if (size < SEF_HEAD || size > sizeof directory || !fetch(search, place, directory, size) ||
        memcmp(directory, "SEFH", 4) != 0)
        return false;

    struct trailer *trailer = search->trailer;
    struct bytes entries = {0};
    uint64_t count = min_u64(number_load(directory + 8, 4, false), (size - SEF_HEAD) / SEF_ENTRY);
    uint64_t total = 0, first = place, video = 0;
    for (const uint8_t *entry = directory + SEF_HEAD; count > 0; count--, entry += SEF_ENTRY) {
        uint64_t type = number_load(entry + 2, 2, false);
        uint64_t distance = number_load(entry + 4, 4, false);
        struct range range = {place - distance, number_load(entry + 8, 4, false)};
        uint8_t block[MAX_NOTE];
        /* Blocks that overlap could make the output far larger than the input. */
        if (range.size < BLOCK_HEAD || range.size > distance ||
            total + range.size > min_u64(place - search->start, UINT32_MAX) ||
            !fetch(search, range.start, block, min_u64(range.size, MAX_NOTE)))
            continue;
        first = min_u64(first, range.start);
        if (!is_block_kept(type, block, range.size))
            continue;
        uint64_t head = BLOCK_HEAD + number_load(block + 4, 4, false);
        if (head < range.size && (type == BLOCK_VIDEO || (type == BLOCK_PANORAMA_VIDEO && !video)))
            video = total + head;
        keep(trailer, range);
        bytes_add(&entries, entry, SEF_ENTRY);
        total += range.size;
    }
    if (video > 0) {
        write_directory(trailer, directory, entries, total);
        trailer->video_padding = video;
        trailer->video_size = total - video + trailer->ending.size;
    } else {
        bytes_free(&trailer->ranges);
        search->end = first;
    }
    bytes_free(&entries);
    return video > 0;
}

/* ---- The others ---- */

/* HEIF and AVIF pictures start with the same box. */
static bool starts_video(const uint8_t box[BOX_HEAD])
{
    return memcmp(box + 4, "ftyp", 4) == 0 && number_load(box, 4, true) <= UINT8_MAX &&
           memcmp(box + 8, "hei", 3) != 0 && memcmp(box + 8, "mif", 3) != 0 &&
           memcmp(box + 8, "avif", 4) != 0;
}

/* Editors leave stale claims behind, and some makers make none. `search->end` if there is no video.
 */
static uint64_t find_start(struct search *search, uint64_t claimed)
{
    uint8_t piece[PIECE];
    bool may_hold = fetch(search, claimed, piece, BOX_HEAD);
    if (may_hold && starts_video(piece))
        return claimed;
    may_hold = may_hold && memcmp(piece, "\xff\xd8", 2) != 0;
    for (uint64_t at = search->start; at + BOX_HEAD <= search->end; at += PIECE - BOX_HEAD + 1) {
        size_t size = min_u64(search->end - at, PIECE);
        if (!fetch(search, at, piece, size))
            break;
        for (size_t i = 0; i + BOX_HEAD <= size; i++) {
            if (starts_video(piece + i))
                return at + i;
        }
    }
    return may_hold ? claimed : search->end;
}

static bool copy_from_pipe(struct search *search, const uint8_t *ahead)
{
    struct input *input = search->input;
    struct scratch *copy = &search->trailer->copy;
    uint8_t piece[PIECE];
    size_t size = input->position - search->start;
    search->start = search->end = 0;
    if (size == 0) {
        size = input_read_up_to(input, piece, PIECE);
        ahead = piece;
    }
    if (size > 0 && !scratch_open(copy, SIZE_UNKNOWN, input->name, input->failure))
        return false;
    for (; size > 0; size = input_read_up_to(input, piece, PIECE), ahead = piece) {
        if (!scratch_write(copy, search->end, ahead, size))
            return false;
        search->end += size;
    }
    return !ferror(input->stream) || input_fail_truncated(input);
}

bool jpeg_find_video(struct reader *reader, uint64_t claimed_size, const uint8_t *ahead)
{
    struct input *input = reader->input;
    struct trailer *trailer = &reader->metadata.trailer;
    struct search search = {trailer, input, trailer->start, max_u64(input->size, trailer->start),
                            false};
    if (!input->is_seekable && !copy_from_pipe(&search, ahead))
        return false;
    trailer->stream = input->is_seekable ? input->stream : trailer->copy.stream;
    uint64_t claimed = search.end - claimed_size;
    if (!find_in_blocks(&search)) {
        uint64_t start = find_start(&search, claimed);
        uint8_t next[3];
        bool picture_follows = claimed_size < search.end - start &&
                               fetch(&search, start + claimed_size, next, sizeof next) &&
                               memcmp(next, "\xff\xd8\xff", sizeof next) == 0;
        trailer->video_size = picture_follows ? claimed_size : search.end - start;
        keep(trailer, (struct range){start, trailer->video_size});
    }
    return !search.has_failed;
}

bool jpeg_write_trailer(struct writer *writer)
{
    const struct trailer *trailer = &writer->metadata->trailer;
    const struct range *ranges = (const struct range *)trailer->ranges.data;
    uint8_t piece[PIECE];
    for (size_t i = 0; i < trailer->ranges.size / sizeof *ranges; i++) {
        for (uint64_t done = 0; done < ranges[i].size; done += PIECE) {
            size_t size = min_u64(ranges[i].size - done, PIECE);
            if (!read_fully(trailer->stream, ranges[i].start + done, piece, size))
                return fail_errno(writer->failure, writer->options.blamed, "read",
                                  errno ? errno : EIO);
            if (!output_write(writer->output, piece, size))
                return false;
        }
    }
    return trailer->ending.size == 0 ||
           output_write(writer->output, trailer->ending.data, trailer->ending.size);
}
