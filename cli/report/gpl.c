/* A GIMP palette of the most common colours. */
#include <stdlib.h>
#include <string.h>

#include "base/ranking.h"
#include "listing.h"
#include "style.h"
#include "swatch.h"

enum {
    DEFAULT_COLORS = 256
};

bool print_gpl(FILE *stream, const struct listing *listing)
{
    const sparsehist_series *series = sparsehist_histogram_series(listing->histogram, 0);
    struct ranking rows = {0};
    /* Colours that differ only in alpha, or in less than 8 bits can show, are listed once. */
    uint8_t *listed = calloc((1 << 24) / 8, 1);
    uint64_t top = listing->options->top ? listing->options->top : DEFAULT_COLORS;
    if (!listed || !ranking_select(&rows, series, top)) {
        free(listed);
        return false;
    }
    const char *file = listing->subject.file ? listing->subject.file : "sparsehist";
    const char *slash = strrchr(file, '/');
    fputs("GIMP Palette\nName: ", stream);
    print_escaped(stream, ESCAPE_TERMINAL, slash && slash[1] ? slash + 1 : file);
    fputs("\nColumns: 16\n#\n", stream);
    struct swatches swatches = swatches_of(listing->histogram);
    for (uint64_t position = 0; position < rows.count; position++) {
        uint64_t row = ranking_at(&rows, position);
        uint32_t color = swatch_of(&swatches, row);
        if (listed[color / 8] >> color % 8 & 1)
            continue;
        listed[color / 8] |= (uint8_t)(1 << color % 8);
        fprintf(stream, "%3u %3u %3u\t#%06x %.3g%%\n", color >> 16, color >> 8 & 255, color & 255,
                color, 100 * (double)series->counts[row] / (double)series->total);
    }
    ranking_free(&rows);
    free(listed);
    return true;
}
