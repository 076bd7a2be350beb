#include "base/error.h"
#include "curve.h"
#include "dispatch.h"

struct use {
    const struct mapping *mapping;
    uint64_t x;
    uint64_t y;
    uint64_t pixels;
};

static sparsehist_status map_one(sparsehist_context *context, const struct block *block, void *data,
                                 sparsehist_error *error)
{
    const struct use *use = data;
    struct block placed = *block;
    placed.x += use->x;
    placed.y += use->y;
    return dispatch_map(context, &use->mapping, &placed, use->pixels, error);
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
        status = for_each_block(context, context_walk(context, &from, &to, curve->page_width > 0),
                                map_one, &(struct use){&curve->mapping, x, y, from.pixels}, error);
    sparsehist_context_free(own_context);
    return status;
}
