#include "count.h"

#include <cstdlib>

namespace
{

/* A batch's tables all cross the bus, and repay that later than one does. */
constexpr uint32_t BATCH_TABLE_PENALTY = 16;

enum method method_for(sparsehist_algorithm algorithm, const KeyRange &range, uint64_t keys,
                       uint32_t pages)
{
    return plan_method(algorithm, range.bits(),
                       pages > 1 ? keys / pages / BATCH_TABLE_PENALTY : keys);
}

enum method count_series(Workspace &work, const KeySource &source, sparsehist_algorithm algorithm,
                         Tallies tallies)
{
    /* A survey would be a second pass over the pixels, for a table that is small anyway. */
    KeyRange whole = KeyRange::of_bits(key_bits(&source.recipe));
    if (method_for(algorithm, whole, uint64_t{source.pixels.count} * source.pages, source.pages) ==
        METHOD_TABLE) {
        count_by_table(work, source, whole, tallies);
        return METHOD_TABLE;
    }

    Survey survey = survey_keys(work, source, tallies);
    enum method method = method_for(algorithm, survey.range, survey.keys, source.pages);
    if (survey.keys == 0)
        return method;
    if (method == METHOD_TABLE) {
        count_by_table(work, source, survey.range, tallies);
    } else if (source.pages > 1 &&
               (method == METHOD_PAPER || survey.sorted_bits(source.pages) > 64)) {
        for (uint32_t page = 0; page < source.pages; page++)
            count_series(work, source.page(page), algorithm, {&tallies[page], 0});
    } else if (method == METHOD_SORT) {
        count_by_sort(work, source, survey, tallies);
    } else {
        count_as_published(work, source, survey, tallies[0]);
    }
    return method;
}

} // namespace

enum method count_block(Workspace &work, const count_job &job, const struct block &block,
                        struct tally *tallies)
{
    KeySource source{
        source_of(work, block, job.recipes[0].type), mask_of(work, block), block.pages, {}};
    auto count = [&](uint32_t series) {
        source.recipe = job.recipes[series];
        return count_series(work, source, job.algorithm, {tallies + series, job.recipe_count});
    };
    enum method first = count(0);
    for (uint32_t series = 1; series < job.recipe_count; series++)
        count(series);
    return first;
}

void reserve_rows(struct tally &tally, size_t rows)
{
    if (rows == 0)
        return;
    tally.keys = static_cast<uint64_t *>(malloc(rows * sizeof *tally.keys));
    tally.counts = static_cast<uint64_t *>(malloc(rows * sizeof *tally.counts));
    if (tally.keys == nullptr || tally.counts == nullptr)
        throw std::bad_alloc();
}
