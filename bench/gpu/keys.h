/* Seeded keys, and a checksum of their histogram. unique.py computes the same two. */
#ifndef BENCH_KEYS_H
#define BENCH_KEYS_H

#include <cstddef>
#include <cstdint>
#include <vector>

/* Output `number` of the generator SplitMix64. */
inline uint64_t scramble(uint64_t number)
{
    uint64_t bits = number * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

template <typename Key> std::vector<Key> random_keys(size_t count, unsigned bits)
{
    std::vector<Key> keys(count);
    for (size_t i = 0; i < count; i++)
        keys[i] = static_cast<Key>(scramble(i + 1) >> (64 - bits));
    return keys;
}

/* Depends on each row's value, count and place. */
struct Checksum {
    uint64_t rows = 0;
    uint64_t sum = 0;

    void add_row(int64_t value, uint64_t count)
    {
        sum += ++rows * scramble((count << 32) + static_cast<uint32_t>(value));
    }
};

inline uint64_t checksum_of_table(const std::vector<uint32_t> &counts)
{
    Checksum checksum;
    for (size_t value = 0; value < counts.size(); value++)
        if (counts[value])
            checksum.add_row(static_cast<int64_t>(value), counts[value]);
    return checksum.sum;
}

#endif
