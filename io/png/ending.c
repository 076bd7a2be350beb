/* The chunks after the pixels. Those were whole and their checksums held, so the file is read
 * however it ends. */
#include "chunks.h"

#include <isa-l/crc.h>
#include <string.h>

enum {
    HEAD = 8,
    CRC = 4,
    PIECE = 1 << 14,
};

bool png_is_chunk_name(const uint8_t name[4])
{
    bool is_name = true;
    for (size_t i = 0; i < 4; i++)
        is_name &= (name[i] | 0x20) >= 'a' && (name[i] | 0x20) <= 'z';
    return is_name;
}

/* Keeps the body in `data` unless that is NULL. False if the file ends first. */
static bool read_body(struct input *input, const uint8_t head[HEAD], struct bytes *data,
                      bool *is_valid)
{
    uint8_t piece[PIECE];
    uint32_t crc = crc32_gzip_refl(0, head + 4, 4);
    for (uint64_t left = number_load(head, 4, true), size; left > 0; left -= size) {
        size = min_u64(left, PIECE);
        if (input_read_up_to(input, piece, size) < size)
            return false;
        crc = crc32_gzip_refl(crc, piece, size);
        if (data)
            bytes_add(data, piece, size);
    }
    bool is_whole = input_read_up_to(input, piece, CRC) == CRC;
    *is_valid = is_whole && number_load(piece, CRC, true) == crc;
    return is_whole;
}

static bool take_late_chunk(struct reader *reader, const uint8_t head[HEAD], bool is_wanted)
{
    struct input *input = reader->input;
    if (is_wanted && number_load(head, 4, true) > PNG_MAX_CHUNK) {
        add_warning(input->failure, input->name,
                    "a chunk was left out: %.4s: chunk data is too large", head + 4);
        is_wanted = false;
    }
    struct bytes data = {0};
    bool is_valid = false;
    bool is_whole = read_body(input, head, is_wanted ? &data : NULL, &is_valid);
    reader->metadata.extras.failed |= data.failed;
    if (is_valid && !data.failed)
        png_take_chunk(reader, head + 4, data.data, data.size);
    bytes_free(&data);
    return is_whole;
}

bool png_read_ending(struct reader *reader)
{
    static const char end[] = "\0\0\0\0IEND";
    struct input *input = reader->input;
    for (;;) {
        uint8_t head[HEAD];
        size_t size = input_read_up_to(input, head, HEAD);
        if (memcmp(head, end, size) == 0)
            break;
        const uint8_t *name = head + 4;
        bool is_chunk = size == HEAD && png_is_chunk_name(name);
        if (is_chunk && memcmp(name, "IEND", 4) == 0)
            break;
        bool is_known = is_chunk && (memcmp(name, "IDAT", 4) == 0 || memcmp(name, "PLTE", 4) == 0 ||
                                     memcmp(name, "tRNS", 4) == 0);
        if (is_chunk && !is_known && *name < 'a')
            return reader_fail(reader, "corrupt PNG: %.4s: unhandled critical chunk", name);
        if (!is_chunk || !take_late_chunk(reader, head, !is_known && !reader->is_rereading)) {
            add_warning(input->failure, input->name,
                        "the file is cut or damaged after its pixels; metadata may be missing");
            break;
        }
    }
    return !ferror(input->stream) || input_fail_truncated(input);
}
