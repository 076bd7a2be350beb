#include "image/format.h"

#include "base/error.h"
#include "base/sized.h"

#include <inttypes.h>

#define KNOWN_FLAGS                                                                     \
    (SPARSEHIST_VIEW_COUNT_TRANSPARENT | SPARSEHIST_VIEW_EXACT_STRIDES |                \
     SPARSEHIST_VIEW_KEEP_MASKED | SPARSEHIST_VIEW_HAS_NAN | SPARSEHIST_VIEW_INVERTED | \
     SPARSEHIST_VIEW_LINEAR | SPARSEHIST_VIEW_COUNT_NODATA)

static sparsehist_status check_fields(const sparsehist_view *view, sparsehist_error *error)
{
    if (!type_exists(view->type))
        return FAIL_ARGUMENT(error, "%u is not a sample type", view->type);
    if (view->model > SPARSEHIST_MODEL_INDEX)
        return FAIL_ARGUMENT(error, "%u is not a colour model", view->model);
    if (view->alpha > SPARSEHIST_ALPHA_STRAIGHT)
        return FAIL_ARGUMENT(error, "%u is not a kind of alpha", view->alpha);
    if (view->memory > SPARSEHIST_MEMORY_CUDA || view->mask_memory > SPARSEHIST_MEMORY_CUDA)
        return FAIL_ARGUMENT(error, "%u is not a kind of memory", view->memory | view->mask_memory);
    if (view->flags & ~(uint32_t)KNOWN_FLAGS)
        return FAIL_ARGUMENT(error, "the view has unknown flags: %#x", view->flags);
    if (view->nodata.kind > SPARSEHIST_NUMBER_FLOAT || view->nodata.reserved)
        return FAIL_ARGUMENT(error, "the view's nodata is not a number");
    if (view->white && (!type_is_unsigned(view->type) || view->white > type_last_key(view->type)))
        return FAIL_ARGUMENT(error, "white cannot be %" PRIu64 " in %s samples", view->white,
                             sparsehist_type_name(view->type));
    return SPARSEHIST_OK;
}

sparsehist_status format_read(const sparsehist_view *view, struct format *format,
                              sparsehist_error *error)
{
    if (!view)
        return FAIL_ARGUMENT(error, "the view is NULL");
    sparsehist_view given;
    sparsehist_status status = SIZED_READ(sparsehist_view, mask_memory, view, &given, error);
    if (!status)
        status = check_fields(&given, error);
    if (status)
        return status;

    bool has_alpha = given.alpha != SPARSEHIST_ALPHA_NONE;
    bool is_bgr = given.model == SPARSEHIST_MODEL_BGR;
    uint32_t channels = given.channels ? given.channels : 1;
    uint32_t color_channels = channels - has_alpha;
    if (color_channels == 0)
        return FAIL_ARGUMENT(error, "a view with alpha needs at least two channels");
    if (is_bgr && color_channels != 3)
        return FAIL_ARGUMENT(error, "BGR needs three colour channels, not %u", color_channels);
    *format = (struct format){
        .type = given.type,
        .channels = channels,
        .color_channels = color_channels,
        .model = given.model,
        .has_nan = type_is_float(given.type) && given.flags & SPARSEHIST_VIEW_HAS_NAN,
        .is_inverted = given.flags & SPARSEHIST_VIEW_INVERTED,
        .is_linear = given.flags & SPARSEHIST_VIEW_LINEAR,
        .skips_transparent = has_alpha && !(given.flags & SPARSEHIST_VIEW_COUNT_TRANSPARENT),
        .is_rgb = color_channels == 3 && given.model < SPARSEHIST_MODEL_BANDS,
        .rgb = {is_bgr ? 2 : 0, 1, is_bgr ? 0 : 2},
        .white = given.white ? given.white : type_last_key(given.type),
        .reserved = nodata_of_number(given.type, given.nodata),
    };
    if (!(given.flags & SPARSEHIST_VIEW_COUNT_NODATA))
        format->nodata = format->reserved;
    return SPARSEHIST_OK;
}

sparsehist_view format_as_view(const struct format *format)
{
    bool has_alpha = format->color_channels < format->channels;
    return (sparsehist_view){
        .size = sizeof(sparsehist_view),
        .type = format->type,
        .channels = format->channels,
        .model = format->model,
        .alpha = has_alpha ? SPARSEHIST_ALPHA_STRAIGHT : SPARSEHIST_ALPHA_NONE,
        .flags = format->is_inverted ? SPARSEHIST_VIEW_INVERTED : 0,
        .white = format->white == type_last_key(format->type) ? 0 : format->white,
    };
}

sparsehist_status format_expect(const struct format *expected, const struct format *found,
                                sparsehist_error *error)
{
    if (found->type != expected->type)
        return FAIL_MISMATCH(error, "the samples are %s where %s was expected",
                             sparsehist_type_name(found->type),
                             sparsehist_type_name(expected->type));
    if (found->channels != expected->channels)
        return FAIL_MISMATCH(error, "the number of channels is %u where %u was expected",
                             found->channels, expected->channels);
    const char *difference = NULL;
    if (found->color_channels != expected->color_channels ||
        found->skips_transparent != expected->skips_transparent)
        difference = "alpha";
    else if (found->is_rgb != expected->is_rgb || found->rgb[0] != expected->rgb[0])
        difference = "colour model";
    else if (found->white != expected->white)
        difference = "white";
    else if (found->is_inverted != expected->is_inverted)
        difference = "flag INVERTED";
    else if (found->nodata.present != expected->nodata.present ||
             found->nodata.key != expected->nodata.key)
        difference = "nodata";
    if (difference)
        return FAIL_MISMATCH(error, "the view's %s differs from the expected format's", difference);
    return SPARSEHIST_OK;
}

sparsehist_status selection_read(const struct format *format, uint32_t available,
                                 const uint32_t *channels, uint64_t channel_count,
                                 struct selection *selection, sparsehist_error *error)
{
    *selection = (struct selection){.count = available};
    if (channel_count == 0)
        return SPARSEHIST_OK;
    if (!channels)
        return FAIL_ARGUMENT(error, "channel_count is set but channels is NULL");
    for (uint64_t i = 0; i < channel_count; i++) {
        if (i > 0 && channels[i] <= channels[i - 1])
            return FAIL_ARGUMENT(error, "the chosen channels must ascend, without repeats");
        if (channels[i] >= format->channels)
            return FAIL_UNSUITED(error, "there is no channel %u: the last is %u", channels[i],
                                 format->channels - 1);
        if (channels[i] >= available)
            return FAIL_UNSUITED(error, "channel %u is alpha, which keeps its values", channels[i]);
    }
    *selection = (struct selection){channels, (uint32_t)channel_count};
    return SPARSEHIST_OK;
}
