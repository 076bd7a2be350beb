/* Prints what one core of this machine cannot beat: bytes read a second, and table increments a
 * second. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    ROUNDS = 9,
    READ_BYTES = 1 << 28,
    KEYS = 1 << 12,
    TABLE_SIZE = 1 << 12,
    REPEATS = 1 << 12
};

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The C library's search uses the widest vectors there are. */
static double bytes_a_second(const uint8_t *ones)
{
    double start = seconds_now();
    const void *volatile found = memchr(ones, 0, READ_BYTES);
    return found ? 0 : READ_BYTES / (seconds_now() - start);
}

/* The keys ascend, and all lies in the nearest cache. */
static double increments_a_second(const uint16_t *keys)
{
    static uint32_t table[TABLE_SIZE];
    double start = seconds_now();
    for (size_t repeat = 0; repeat < REPEATS; repeat++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < KEYS; i++)
            table[keys[i]]++;
        __asm__ volatile("" : : "r"(table) : "memory"); /* so that no repeat is left out */
    }
    return (double)REPEATS * KEYS / (seconds_now() - start);
}

int main(void)
{
    uint8_t *ones = malloc(READ_BYTES);
    if (!ones)
        return EXIT_FAILURE;
    memset(ones, 1, READ_BYTES);
    uint16_t keys[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = (uint16_t)i;
    __asm__ volatile("" : : "r"(keys) : "memory"); /* so that the compiler forgets them */
    double best[2] = {0};
    for (size_t round = 0; round < ROUNDS; round++) {
        const double found[2] = {bytes_a_second(ones), increments_a_second(keys)};
        for (size_t i = 0; i < 2; i++)
            best[i] = found[i] > best[i] ? found[i] : best[i];
    }
    free(ones);
    return printf("%.0f %.0f\n", best[0], best[1]) < 0;
}
