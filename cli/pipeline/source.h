/* An input as the options have it: the chosen pages, with the user's corrections. */
#ifndef CLI_PIPELINE_SOURCE_H
#define CLI_PIPELINE_SOURCE_H

#include "io/reader.h"
#include "saved.h"

struct source {
    const struct options *options;
    struct input input;
    sparsehist_histogram *saved; /* if the input is one; all that follows is then zero */
    struct reader reader;
    uint64_t page_count; /* that are chosen */
    uint64_t pixels;
    uint64_t end; /* of the pages to visit. An array without pixels has one, with no rows */
};

/* Reads the header and checks the options against it. Call source_close() whatever the result. */
bool source_open(struct source *source, const struct executor *executor,
                 const struct options *options, struct failure *failure);
void source_close(struct source *source);

/* The first chosen page from `page` on; `end` if there is none. */
uint64_t source_seek_page(const struct source *source, uint64_t page);

#define FOR_PAGES(page, source, first, last_end)                               \
    for (uint64_t page = source_seek_page(source, first); (page) < (last_end); \
         (page) = source_seek_page(source, (page) + 1))

struct image source_image(const struct source *source, uint64_t page);

/* To be read: 0 if the page has no pixels. */
uint64_t source_rows(const struct source *source, uint64_t page);

/* The format of a page's samples, for the library. */
sparsehist_view source_format(const struct source *source, const struct image *image);

#endif
