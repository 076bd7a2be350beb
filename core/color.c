#include "color.h"

#include "base/error.h"
#include "base/labels.h"
#include "base/sized.h"

sparsehist_key color_key(sparsehist_color color)
{
    if (color == SPARSEHIST_COLOR_VALUE)
        return SPARSEHIST_KEY_VALUE;
    return color == SPARSEHIST_COLOR_LUMA ? SPARSEHIST_KEY_LUMA : SPARSEHIST_KEY_CHANNELS;
}

const char *like_name(sparsehist_like like)
{
    static const char *const names[] = {"sparsehist", "OpenCV", "Pillow", "scikit-image"};
    return names[like];
}

static sparsehist_color default_color(sparsehist_operation operation, const struct format *format,
                                      struct selection channels)
{
    if (!format->is_rgb || channels.count < format->color_channels ||
        operation == SPARSEHIST_OPERATION_MATCH)
        return SPARSEHIST_COLOR_CHANNELS;
    return operation == SPARSEHIST_OPERATION_STRETCH || type_is_signed(format->type)
               ? SPARSEHIST_COLOR_LINKED
               : SPARSEHIST_COLOR_VALUE;
}

static sparsehist_status check_brightness(const struct coloring *coloring,
                                          const struct format *format, sparsehist_error *error)
{
    const char *name = color_name(coloring->color);
    if (!format->is_rgb)
        return FAIL_UNSUITED(error, "colour mode %s needs RGB or grey, not %u other channels", name,
                             format->color_channels);
    if (type_is_signed(format->type))
        return FAIL_UNSUITED(error, "colour mode %s needs unsigned or float samples, not %s", name,
                             sparsehist_type_name(format->type));
    if (coloring->channels.count < format->color_channels)
        return FAIL_UNSUITED(error, "colour mode %s changes whole pixels, not chosen channels",
                             name);
    return SPARSEHIST_OK;
}

sparsehist_status curve_options_read(const sparsehist_curve_options *given,
                                     sparsehist_curve_options *options, sparsehist_error *error)
{
    sparsehist_status status =
        SIZED_READ(sparsehist_curve_options, reserved, given, options, error);
    options->size = sizeof *options;
    if (status)
        return status;
    if (options->color > SPARSEHIST_COLOR_CHANNELS)
        return FAIL_ARGUMENT(error, "%u is not a colour mode", options->color);
    if (options->output_type && !type_exists(options->output_type))
        return FAIL_ARGUMENT(error, "%u is not a sample type", options->output_type);
    if (options->like > SPARSEHIST_LIKE_SKIMAGE)
        return FAIL_ARGUMENT(error, "%u is not a library to be like", options->like);
    if (options->scope > SPARSEHIST_SCOPE_PAGE)
        return FAIL_ARGUMENT(error, "%u is not a scope", options->scope);
    if (options->reserved)
        return FAIL_ARGUMENT(error, "sparsehist_curve_options.reserved must be 0");
    return SPARSEHIST_OK;
}

static sparsehist_status settle(const sparsehist_curve_options *options,
                                const struct format *format, sparsehist_color implied,
                                sparsehist_operation operation, struct coloring *coloring,
                                sparsehist_error *error)
{
    sparsehist_curve_options given;
    sparsehist_status status = curve_options_read(options, &given, error);
    if (status)
        return status;
    status = selection_read(format, format->color_channels, given.channels, given.channel_count,
                            &coloring->channels, error);
    if (status)
        return status;

    coloring->output = given.output_type ? given.output_type : format->type;
    coloring->color = given.color ? given.color : given.like ? SPARSEHIST_COLOR_CHANNELS : implied;
    coloring->like = given.like;
    if (coloring->color == SPARSEHIST_COLOR_AUTO)
        coloring->color = default_color(operation, format, coloring->channels);
    coloring->by_brightness =
        color_key(coloring->color) != SPARSEHIST_KEY_CHANNELS && !format_is_grey(format);
    return coloring->by_brightness ? check_brightness(coloring, format, error) : SPARSEHIST_OK;
}

sparsehist_status coloring_read(const sparsehist_curve_options *options,
                                const struct format *format, sparsehist_color implied,
                                struct coloring *coloring, sparsehist_error *error)
{
    return settle(options, format, implied, SPARSEHIST_OPERATION_EQUALIZE, coloring, error);
}

sparsehist_status coloring_for(sparsehist_operation operation,
                               const sparsehist_curve_options *options, const struct format *format,
                               struct coloring *coloring, sparsehist_error *error)
{
    if (operation > SPARSEHIST_OPERATION_CLAHE)
        return FAIL_ARGUMENT(error, "%u is not an operation", operation);
    return settle(options, format, SPARSEHIST_COLOR_AUTO, operation, coloring, error);
}
