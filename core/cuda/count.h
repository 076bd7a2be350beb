/* Counting a block, and the three methods that can do it. */
#ifndef SPARSEHIST_CUDA_COUNT_H
#define SPARSEHIST_CUDA_COUNT_H

#include "extract.h"

/* Fills a tally for each page and recipe, and returns the method that made the first. */
enum method count_block(Workspace &work, const count_job &job, const struct block &block,
                        struct tally *tallies);

/* Each fills the rows of the tallies. A survey has found at least one key, and the published steps
 * take one page. */
void count_by_table(Workspace &work, const KeySource &source, const KeyRange &range,
                    Tallies tallies);
void count_by_sort(Workspace &work, const KeySource &source, const Survey &survey, Tallies tallies);
void count_as_published(Workspace &work, const KeySource &source, const Survey &survey,
                        struct tally &tally);

/* Fails if the current card cannot run this module's code. */
cudaError_t load_a_kernel();

/* Makes room in an empty tally for `rows` calls of add_row(). */
void reserve_rows(struct tally &tally, size_t rows);

inline void add_row(struct tally &tally, uint64_t key, uint64_t count)
{
    tally.keys[tally.distinct] = key;
    tally.counts[tally.distinct] = count;
    tally.distinct++;
    tally.total += count;
}

#endif
