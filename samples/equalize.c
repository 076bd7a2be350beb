/* Counts and equalizes eight 16-bit pixels.
 *
 *     cc equalize.c $(pkg-config --cflags --libs sparsehist)
 */
#include <inttypes.h>
#include <sparsehist.h>
#include <stdio.h>

int main(void)
{
    uint16_t pixels[] = {52, 50, 900, 52, 51, 50, 52, 52};
    sparsehist_view image = {
        .size = sizeof image, .type = SPARSEHIST_U16, .data = pixels, .width = 4, .height = 2};
    sparsehist_histogram *histogram;
    sparsehist_error error;
    if (sparsehist_equalize(NULL, &image, &image, NULL, &error) != SPARSEHIST_OK ||
        sparsehist_count(NULL, &image, NULL, &histogram, &error) != SPARSEHIST_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const sparsehist_series *grey = sparsehist_histogram_series(histogram, 0);
    for (uint64_t row = 0; row < grey->distinct; row++)
        printf("%" PRIu64 ": %" PRIu64 "\n", sparsehist_series_value(grey, row, 0).as.u,
               grey->counts[row]);
    sparsehist_histogram_free(histogram);
    return 0;
}
