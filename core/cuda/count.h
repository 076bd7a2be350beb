/* Counting a block, and the three methods that can do it. */
#ifndef SPARSEHIST_CUDA_COUNT_H
#define SPARSEHIST_CUDA_COUNT_H

#include "cuda/extract.h"

/* As in struct backend. Returns the method that counted the first series. */
enum method count_block(Workspace &work, const count_job &job, const struct block &block,
                        histogram_handle &histogram);

/* A resident histogram is a table for each page and series: a counter for each key, and one more
 * that is set if there is a NaN. 32 bits would do for one block, but not for all. */
using ResidentCount = unsigned long long;

inline size_t table_length(const count_job &job)
{
    return (size_t{1} << key_bits(job.specs)) + 1;
}

/* `tables` is the first page's for the source's series. */
void add_to_tables(Workspace &work, const KeySource &source, ResidentCount *tables,
                   size_t page_stride);
void read_tables(Workspace &work, const count_job &job, uint32_t pages,
                 const histogram_handle &histogram);

/* Each fills the rows of `hists`. A key range scan has found at least one key, and the published
 * steps take one page. */
void count_by_table(Workspace &work, const KeySource &source, const KeyRange &range,
                    PageCounts hists);
void count_by_sort(Workspace &work, const KeySource &source, const KeyScan &scan, PageCounts hists);
void count_as_published(Workspace &work, const KeySource &source, const KeyScan &scan,
                        struct key_counts &hist);

/* Fails if the current GPU cannot run this module's code. */
cudaError_t load_a_kernel();

/* Makes room in empty counts for `rows` calls of add_row(). */
void reserve_rows(struct key_counts &hist, size_t rows);

inline void add_row(struct key_counts &hist, uint64_t key, uint64_t count)
{
    hist.keys[hist.distinct] = key;
    hist.counts[hist.distinct] = count;
    hist.distinct++;
    hist.total += count;
}

#endif
