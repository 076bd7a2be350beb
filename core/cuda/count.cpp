#include "count.h"

#include <cstdlib>

namespace
{

enum method count_series(Workspace &work, const KeySource &source, sparsehist_algorithm algorithm,
                         struct tally &tally)
{
    Survey survey = survey_keys(work, source);
    tally.saw_nan = survey.saw_nan;
    enum method method = plan_method(algorithm, survey.range.bits(), survey.keys);
    if (survey.keys == 0)
        return method;
    switch (method) {
    case METHOD_TABLE:
        count_by_table(work, source, survey, tally);
        break;
    case METHOD_SORT:
        count_by_sort(work, source, survey, tally);
        break;
    case METHOD_PAPER:
        count_as_published(work, source, survey, tally);
        break;
    }
    return method;
}

} // namespace

enum method count_block(Workspace &work, const count_job &job, const struct block &block,
                        struct tally *tallies)
{
    Pixels pixels = upload_source(work, block, job.recipes[0].type);
    const uint8_t *mask = upload_mask(work, block);
    auto count = [&](uint32_t series) {
        KeySource source{pixels, mask, job.recipes[series]};
        return count_series(work, source, job.algorithm, tallies[series]);
    };
    enum method first = count(0);
    for (uint32_t series = 1; series < job.recipe_count; series++)
        count(series);
    return first;
}

void reserve_rows(struct tally &tally, size_t rows)
{
    tally.keys = static_cast<uint64_t *>(malloc(rows * sizeof *tally.keys));
    tally.counts = static_cast<uint64_t *>(malloc(rows * sizeof *tally.counts));
    if (tally.keys == nullptr || tally.counts == nullptr)
        throw std::bad_alloc();
}
