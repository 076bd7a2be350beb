#include "context.h"
#include "curve.h"
#include "error.h"

static sparsehist_status map_blocks(sparsehist_context *context, const sparsehist_curve *curve,
                                    const struct view *source, const struct view *destination,
                                    uint64_t x, uint64_t y, sparsehist_error *error)
{
    bool has_tiles = curve->page_width > 0;
    if (has_tiles && context_requires_cuda(context))
        return FAIL(error, SPARSEHIST_ERROR_NO_DEVICE, "CLAHE runs only on the CPU");
    struct walk walk = context_walk(context, source, destination, has_tiles);
    struct block block;
    sparsehist_status status = SPARSEHIST_OK;
    while (!status && walk_next(&walk, &block)) {
        block.x += x;
        block.y += y;
        status = context_map(context, &curve->mapping, &block, error);
        if (!status)
            status = context_tell_progress(context, &walk, error);
    }
    return status;
}

sparsehist_status sparsehist_apply(sparsehist_context *context, const sparsehist_curve *curve,
                                   const sparsehist_view *source,
                                   const sparsehist_view *destination, sparsehist_error *error)
{
    return sparsehist_apply_at(context, curve, source, destination, 0, 0, error);
}

sparsehist_status sparsehist_apply_at(sparsehist_context *context, const sparsehist_curve *curve,
                                      const sparsehist_view *source,
                                      const sparsehist_view *destination, uint64_t x, uint64_t y,
                                      sparsehist_error *error)
{
    if (!curve)
        return FAIL_ARGUMENT(error, "the curve is NULL");
    struct view from;
    struct view to;
    sparsehist_status status = view_read(source, &from, error);
    if (!status)
        status = curve_expect_view(curve, &from, x, y, error);
    if (!status)
        status = view_read_destination(destination, &from, &to, error);
    if (status)
        return status;
    if (to.format.type != curve->mapping.output)
        return FAIL_MISMATCH(error, "the destination is of %s samples but the curve gives %s",
                             sparsehist_type_name(to.format.type),
                             sparsehist_type_name(curve->mapping.output));

    sparsehist_context *own_context;
    status = context_or_default(&context, &own_context, error);
    if (!status)
        status = map_blocks(context, curve, &from, &to, x, y, error);
    sparsehist_context_free(own_context);
    return status;
}
