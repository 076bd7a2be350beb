#include "context.h"
#include "curve.h"
#include "error.h"

static sparsehist_status map_blocks(sparsehist_context *context, const struct mapping *mapping,
                                    const struct view *source, const struct view *destination,
                                    sparsehist_error *error)
{
    struct walk walk = context_walk(context, source, destination);
    struct block block;
    sparsehist_status status = SPARSEHIST_OK;
    while (!status && walk_next(&walk, &block)) {
        status = context_map(context, mapping, &block, error);
        if (!status)
            status = context_tell_progress(context, &walk, error);
    }
    return status;
}

sparsehist_status sparsehist_apply(sparsehist_context *context, const sparsehist_curve *curve,
                                   const sparsehist_view *source,
                                   const sparsehist_view *destination, sparsehist_error *error)
{
    if (!curve)
        return FAIL_ARGUMENT(error, "the curve is NULL");
    struct view from;
    struct view to;
    sparsehist_status status = view_read(source, &from, error);
    if (!status)
        status = format_expect(&curve->format, &from.format, error);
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
        status = map_blocks(context, &curve->mapping, &from, &to, error);
    sparsehist_context_free(own_context);
    return status;
}
