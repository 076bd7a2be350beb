/* Wide keys that lie close together, such as labels or 12-bit data in 32 bits, need no sort: each
 * thread counts into a table around the first keys that it meets, until one falls too far away. */
#include "attempt.h"
#include "extract.h"
#include "sorter.h"
#include "tally.h"

#include <stdlib.h>

/* A table that outgrows the caches is slower than sorting. */
#define WIDEST_WINDOW ((uint64_t)1 << 20)

struct window {
    uint64_t width;     /* the keys seen may span this many values */
    uint32_t *counters; /* twice as many, from `first_key` on; NULL before the first key */
    uint64_t first_key; /* may have wrapped below zero */
    struct key_range seen;
};

static bool make_room(struct window *window, struct key_range range)
{
    struct key_range *seen = &window->seen;
    seen->low = range.low < seen->low ? range.low : seen->low;
    seen->high = range.high > seen->high ? range.high : seen->high;
    if (seen->high - seen->low >= window->width)
        return false;
    if (!window->counters) {
        window->first_key = seen->low - window->width;
        window->counters = calloc(2 * window->width, sizeof *window->counters);
    }
    return window->counters != NULL;
}

static bool add_span(const struct attempt *job, const struct span *span, struct window *window,
                     struct tally *tally)
{
    uint64_t keys[SPAN_PIXELS];
    size_t count = extract_keys(job->kernels, job->recipe, span, keys, &tally->saw_nan);
    if (count == 0)
        return true;
    unsigned key_bytes = key_bytes_of(job->recipe);
    struct key_range range = job->kernels->key_range(key_bytes, keys, count);
    if (!make_room(window, range))
        return false;
    if (range.low == range.high)
        window->counters[range.low - window->first_key] += count;
    else
        count_keys_from(window->first_key, key_bytes, keys, count, window->counters);
    tally->total += count;
    return true;
}

static bool drain_window(const struct kernels *kernels, struct window *window, struct tally *tally)
{
    if (!window->counters)
        return true;
    size_t size = window->seen.high - window->seen.low + 1;
    if (!tally_reserve(tally, size + DRAIN_SLACK))
        return false;
    kernels->drain_table(window->counters + (window->seen.low - window->first_key), size,
                         window->seen.low, tally);
    tally_trim(tally);
    return true;
}

bool count_in_window(struct attempt *attempt, struct share share, struct tally *tally)
{
    struct window window = {share.pixels / 2 < WIDEST_WINDOW ? share.pixels / 2 : WIDEST_WINDOW,
                            .seen = {UINT64_MAX, 0}};
    bool fits = true;
    for (struct span span; fits && share_next(&share, &span);)
        fits = !atomic_load(&attempt->abandoned) && add_span(attempt, &span, &window, tally);
    fits = fits && drain_window(attempt->kernels, &window, tally);
    free(window.counters);
    return fits;
}
