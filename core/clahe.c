/* Contrast-limited adaptive equalization in one call. */
#include "operation.h"
#include "tiler.h"

static sparsehist_status draw(const struct operation *operation,
                              const sparsehist_histogram *histogram, const sparsehist_view *image,
                              sparsehist_curve **curve)
{
    sparsehist_error *error = operation->error;
    sparsehist_tiler *tiler;
    sparsehist_status status =
        sparsehist_tiler_new(operation->context, histogram, image, operation->parameters,
                             &operation->options, &tiler, error);
    if (!status)
        status = sparsehist_tiler_add(tiler, image, 0, 0, error);
    if (!status)
        status = sparsehist_tiler_finish(tiler, curve, error);
    sparsehist_tiler_free(tiler);
    return status;
}

static sparsehist_status draw_pages(const struct operation *operation, struct pages *pages)
{
    sparsehist_error *error = operation->error;
    sparsehist_tiler *tilers[BLOCK_MAX_PAGES] = {0};
    sparsehist_status status = SPARSEHIST_OK;
    uint32_t page = 0;
    do {
        pages->failed = page;
        status =
            sparsehist_tiler_new(operation->context, pages->histograms[page], pages->image,
                                 operation->parameters, &operation->options, &tilers[page], error);
    } while (!status && ++page < pages->block.pages);
    if (!status)
        status = tilers_add_pages(tilers, &pages->block, error);
    for (page = 0; page < pages->block.pages; page++) {
        if (!status)
            status = sparsehist_tiler_finish(tilers[page], &pages->curves[page], error);
        sparsehist_tiler_free(tilers[page]);
    }
    return status;
}

static uint64_t tile_bins(const struct operation *operation, const sparsehist_view *page)
{
    return tiler_bins(page, operation->parameters, &operation->options);
}

sparsehist_status sparsehist_clahe(sparsehist_context *context, const sparsehist_view *source,
                                   const sparsehist_view *destination,
                                   const sparsehist_clahe_options *clahe,
                                   const sparsehist_curve_options *options, sparsehist_error *error)
{
    struct operation operation = {.draw = draw,
                                  .parameters = clahe,
                                  .kind = SPARSEHIST_OPERATION_CLAHE,
                                  .draw_pages = draw_pages,
                                  .tile_bins = tile_bins,
                                  .context = context,
                                  .error = error};
    return operation_run(operation, source, destination, options);
}
