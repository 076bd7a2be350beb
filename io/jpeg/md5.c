/* As RFC 1321 defines it. */
#include "md5.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    BLOCK = 64
};

static void digest_block(uint32_t state[4], const uint32_t sines[BLOCK], const uint8_t *block)
{
    static const uint8_t shifts[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    for (size_t i = 0; i < BLOCK; i++) {
        const uint32_t mixes[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
        const size_t words[] = {i, 5 * i + 1, 3 * i + 5, 7 * i};
        uint32_t sum = a + mixes[i / 16] + sines[i] +
                       (uint32_t)number_load(block + words[i / 16] % 16 * 4, 4, false);
        unsigned shift = shifts[i / 16][i % 4];
        a = d;
        d = c;
        c = b;
        b += sum << shift | sum >> (32 - shift);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

void md5_text(const uint8_t *data, size_t size, char text[33])
{
    uint32_t sines[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        sines[i] = (uint32_t)(fabs(sin(i + 1)) * 0x1p32);
    uint32_t state[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    size_t left = size % BLOCK;
    for (size_t done = 0; done < size - left; done += BLOCK)
        digest_block(state, sines, data + done);

    uint8_t tail[2 * BLOCK] = {0};
    size_t tail_size = left + 9 <= BLOCK ? BLOCK : 2 * BLOCK;
    memcpy(tail, data + size - left, left);
    tail[left] = 0x80;
    number_store(tail + tail_size - 8, (uint64_t)size * 8, 8, false);
    for (size_t done = 0; done < tail_size; done += BLOCK)
        digest_block(state, sines, tail + done);
    for (size_t i = 0; i < 16; i++)
        snprintf(text + 2 * i, 3, "%02X", state[i / 4] >> i % 4 * 8 & 0xff);
}
