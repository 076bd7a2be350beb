#include "curve.h"
#include "lookup.h"
#include "operation.h"
#include "percentile.h"

#define DEFAULT_LOW_PERCENT 0.5
#define DEFAULT_HIGH_PERCENT 99.5

/* t = clamp((v - low) / (high - low)) */
static sparsehist_status draw_stretch(const struct drawing *drawing, struct channel_curve *curve,
                                      sparsehist_error *error)
{
    struct ramp ramp;
    if (!range_in_tally(drawing->parameters, drawing->mapping->input, drawing->mapping->white,
                        drawing->tally, &ramp))
        return SPARSEHIST_OK;
    return lookup_build_ramp(curve, drawing->mapping, ramp, error);
}

sparsehist_status sparsehist_curve_stretch(const sparsehist_histogram *histogram,
                                           const sparsehist_view *format,
                                           const sparsehist_range *range,
                                           const sparsehist_curve_options *options,
                                           sparsehist_curve **curve, sparsehist_error *error)
{
    if (curve)
        *curve = NULL;
    sparsehist_range checked;
    sparsehist_status status =
        range_read(range, DEFAULT_LOW_PERCENT, DEFAULT_HIGH_PERCENT, &checked, error);
    struct curve_kind kind = {draw_stretch, .parameters = &checked};
    return status ? status : curve_new(kind, histogram, format, options, curve, error);
}

static sparsehist_status draw(const struct operation *operation,
                              const sparsehist_histogram *histogram, const sparsehist_view *image,
                              sparsehist_curve **curve)
{
    return sparsehist_curve_stretch(histogram, image, operation->parameters, &operation->options,
                                    curve, operation->error);
}

sparsehist_status sparsehist_stretch(sparsehist_context *context, const sparsehist_view *source,
                                     const sparsehist_view *destination,
                                     const sparsehist_range *range,
                                     const sparsehist_curve_options *options,
                                     sparsehist_error *error)
{
    struct operation operation = {draw, range, SPARSEHIST_OPERATION_STRETCH, .context = context,
                                  .error = error};
    return operation_run(operation, source, destination, options);
}
