/* OpenCV's CLAHE: a padded page, a bin for each value and a LUT for each tile. */
#include "base/error.h"
#include "curve/compat/compat.h"

#include <stdlib.h>

static sparsehist_status prepare(struct curve_spec *spec, sparsehist_error *error)
{
    sparsehist_type type = spec->format.type;
    sparsehist_status status =
        compat_prepare(spec,
                       (struct signature){type == SPARSEHIST_U8 || type == SPARSEHIST_U16,
                                          "u8 or u16", SPARSEHIST_COLOR_CHANNELS, type},
                       error);
    if (!status && !(spec->clahe.clip >= 0))
        return FAIL_ARGUMENT(error, "the clip limit must be above 0");
    if (!status && (spec->clahe.bins || spec->range.kind))
        return FAIL_ARGUMENT(error, "OpenCV has a bin for each value, and no range");
    return status;
}

static sparsehist_status lay_out(const struct curve_spec *spec, uint64_t width, uint64_t height,
                                 struct tile_grid *grid, sparsehist_error *error)
{
    uint32_t columns = spec->clahe.columns;
    uint32_t rows = spec->clahe.rows;
    /* If either side does not divide, both grow: one that does divide by a pixel a tile. */
    bool grows = width % columns || height % rows;
    *grid = (struct tile_grid){{(width / columns + grows) * columns, columns},
                               {(height / rows + grows) * rows, rows},
                               (uint32_t)type_last_key(spec->format.type) + 1};
    return (width | height) > INT32_MAX
               ? FAIL_UNSUITED(error, "OpenCV's images have fewer than 2^31 pixels a side")
               : SPARSEHIST_OK;
}

/* BORDER_REFLECT_101: a mirror at each edge pixel, which is not repeated. */
static uint64_t pad(uint64_t size, uint64_t pixel)
{
    uint64_t period = 2 * (size - 1);
    uint64_t phase = period ? pixel % period : 0;
    return phase < size ? phase : period - phase;
}

static sparsehist_status build(const struct curve_input *input, struct channel_curve *curve,
                               sparsehist_error *error)
{
    struct tile_grid grid = input->spec->grid;
    curve->form = CURVE_OPENCV_TILES;
    curve->opencv = (struct opencv_tiles){
        grid.x,
        grid.y,
        {grid.bins, .is_per_value = true},
        1.0F / (float)tile_start(grid.x, 1),
        1.0F / (float)tile_start(grid.y, 1),
        calloc((size_t)grid.x.tiles * grid.y.tiles * grid.bins, sizeof(uint16_t))};
    return curve->opencv.luts ? SPARSEHIST_OK : FAIL_MEMORY(error);
}

static void build_tile(struct channel_curve *curve, uint32_t column, uint32_t row,
                       const uint64_t *counts, double clip)
{
    const struct opencv_tiles *tiles = &curve->opencv;
    opencv_clipped_cdf(counts, tiles->binning.bins,
                       tile_start(tiles->x, 1) * tile_start(tiles->y, 1), clip,
                       tiles->luts + opencv_lut_offset(tiles, column, row));
}

static const struct tile_method method = {lay_out, pad, build_tile};
const struct curve_kind opencv_clahe_curve = {build, prepare, compat_check, .tiles = &method};
