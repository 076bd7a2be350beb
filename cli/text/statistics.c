/* A histogram's statistics as a table, CSV, TSV or JSON. All print one list of figures. */
#include <math.h>

#include "bytes.h"
#include "listing.h"
#include "number.h"
#include "parse.h"
#include "style.h"

struct figure {
    struct number_text name; /* of a percentile, its number */
    bool is_percentile;
    sparsehist_number value; /* of kind NONE if it is undefined */
    sparsehist_type type;
};

static void add_figure(struct bytes *figures, const char *name, sparsehist_number value,
                       sparsehist_type type)
{
    struct figure figure = {.value = value, .type = type};
    snprintf(figure.name.text, sizeof figure.name.text, "%s", name);
    bytes_add(figures, &figure, sizeof figure);
}

static void add_count(struct bytes *figures, const char *name, uint64_t count)
{
    add_figure(figures, name, (sparsehist_number){SPARSEHIST_NUMBER_UNSIGNED, .as.u = count},
               SPARSEHIST_U64);
}

static void add_real(struct bytes *figures, const char *name, double value)
{
    sparsehist_number_kind kind = isnan(value) ? SPARSEHIST_NUMBER_NONE : SPARSEHIST_NUMBER_FLOAT;
    add_figure(figures, name, (sparsehist_number){kind, .as.f = value}, SPARSEHIST_F64);
}

static void add_series(struct bytes *figures, const struct listing *listing,
                       const sparsehist_series *series)
{
    sparsehist_type type = listing->image->type;
    sparsehist_statistics found = {.size = sizeof found};
    figures->failed |= sparsehist_series_statistics(series, &found, NULL) != SPARSEHIST_OK;
    add_count(figures, "channel", series->channel);
    add_count(figures, "count", series->total);
    add_count(figures, "skipped", series->skipped);
    add_count(figures, "distinct", series->distinct);
    add_figure(figures, "min", found.min, type);
    add_figure(figures, "max", found.max, type);
    add_real(figures, "mean", found.mean);
    add_real(figures, "stddev", found.stddev);
    add_figure(figures, "median", found.median, type);
    add_figure(figures, "mode", found.mode, type);
    add_real(figures, "entropy", found.entropy);
    add_figure(figures, "otsu", found.otsu, type);
    const char *list = listing->options->percentiles;
    for (double percent; list && parse_next_percent(&list, &percent);) {
        struct figure figure = {.is_percentile = true,
                                .value = sparsehist_series_percentile(series, percent),
                                .type = type};
        snprintf(figure.name.text, sizeof figure.name.text, "%.15g", percent);
        bytes_add(figures, &figure, sizeof figure);
    }
}

/* The figures of every series, one row after the other. */
struct sheet {
    struct bytes figures;
    size_t rows;
    size_t columns;
};

static bool fill_sheet(struct sheet *sheet, const struct listing *listing)
{
    *sheet = (struct sheet){.rows = sparsehist_histogram_series_count(listing->histogram)};
    for (uint32_t i = 0; i < sheet->rows; i++)
        add_series(&sheet->figures, listing, sparsehist_histogram_series(listing->histogram, i));
    bool is_filled = !sheet->figures.failed && sheet->rows > 0;
    if (is_filled)
        sheet->columns = sheet->figures.size / sizeof(struct figure) / sheet->rows;
    else
        bytes_free(&sheet->figures);
    return is_filled;
}

static const struct figure *figure_at(const struct sheet *sheet, size_t row, size_t column)
{
    return (const struct figure *)sheet->figures.data + row * sheet->columns + column;
}

static struct number_text text_of(const struct figure *figure, const char *if_undefined)
{
    struct number_text text;
    snprintf(text.text, sizeof text.text, "%s", if_undefined);
    return figure->value.kind ? number_as_text(figure->value, figure->type) : text;
}

static bool print_separated(FILE *stream, const struct listing *listing, char separator)
{
    struct sheet sheet;
    if (!fill_sheet(&sheet, listing))
        return false;
    if (listing->names_pages && !listing->follows_another)
        fprintf(stream, "file%cpage%c", separator, separator);
    for (size_t column = 0; !listing->follows_another && column < sheet.columns; column++) {
        const struct figure *figure = figure_at(&sheet, 0, column);
        fprintf(stream, "%s%s%c", figure->is_percentile ? "p" : "", figure->name.text,
                column + 1 < sheet.columns ? separator : '\n');
    }
    struct bytes lead = listing_lead(listing, separator);
    for (size_t row = 0; row < sheet.rows; row++) {
        fputs(bytes_text(&lead), stream);
        for (size_t column = 0; column < sheet.columns; column++)
            fprintf(stream, "%s%c", text_of(figure_at(&sheet, row, column), "").text,
                    column + 1 < sheet.columns ? separator : '\n');
    }
    bool is_whole = !lead.failed;
    bytes_free(&lead);
    bytes_free(&sheet.figures);
    return is_whole;
}

static bool print_as_csv(FILE *stream, const struct listing *listing)
{
    return print_separated(stream, listing, ',');
}

static bool print_as_tsv(FILE *stream, const struct listing *listing)
{
    return print_separated(stream, listing, '\t');
}

static void print_members(FILE *stream, const struct sheet *sheet, size_t row, bool percentiles)
{
    const char *comma = "";
    for (size_t column = 0; column < sheet->columns; column++) {
        const struct figure *figure = figure_at(sheet, row, column);
        if (figure->is_percentile != percentiles)
            continue;
        const char *quote =
            figure->value.kind == SPARSEHIST_NUMBER_FLOAT && isinf(figure->value.as.f) ? "\"" : "";
        fprintf(stream, "%s\"%s\": %s%s%s", comma, figure->name.text, quote,
                text_of(figure, "null").text, quote);
        comma = ", ";
    }
}

static bool print_as_json(FILE *stream, const struct listing *listing)
{
    struct sheet sheet;
    if (!fill_sheet(&sheet, listing))
        return false;
    fputc('{', stream);
    print_json_subject(stream, listing);
    for (size_t row = 0; row < sheet.rows; row++) {
        fputs(row > 0 ? ", {" : "\"stats\": [{", stream);
        print_members(stream, &sheet, row, false);
        fputs(", \"percentiles\": {", stream);
        print_members(stream, &sheet, row, true);
        fputs("}}", stream);
    }
    fputs("]}\n", stream);
    bytes_free(&sheet.figures);
    return true;
}

enum {
    SERIES_A_TABLE = 4,
    CELL_WIDTH = 15
};

static struct number_text text_for_people(const struct figure *figure, size_t column)
{
    enum {
        LAST_COUNT = 3
    };
    if (column <= LAST_COUNT)
        return count_as_text(figure->value.as.u);
    struct number_text text = text_of(figure, "-");
    if (figure->value.kind == SPARSEHIST_NUMBER_FLOAT)
        snprintf(text.text, sizeof text.text, "%.7g", figure->value.as.f);
    return text;
}

/* A column for each channel, since there are more figures than channels. */
static bool print_as_table(FILE *stream, const struct listing *listing)
{
    struct sheet sheet;
    if (!fill_sheet(&sheet, listing))
        return false;
    print_table_title(stream, listing);
    for (size_t first = 0; first < sheet.rows; first += SERIES_A_TABLE) {
        size_t end = least(first + SERIES_A_TABLE, sheet.rows);
        fprintf(stream, "\n%10s", "");
        for (size_t row = first; row < end; row++) {
            const sparsehist_series *series =
                sparsehist_histogram_series(listing->histogram, (uint32_t)row);
            print_styled(stream, STYLE_BOLD, " %*s", CELL_WIDTH,
                         listing_series_name(listing, series).text);
        }
        for (size_t column = 1; column < sheet.columns; column++) {
            const struct figure *figure = figure_at(&sheet, first, column);
            fprintf(stream, "\n%s%-*s", figure->is_percentile ? "p" : "",
                    10 - figure->is_percentile, figure->name.text);
            for (size_t row = first; row < end; row++)
                fprintf(stream, " %*s", CELL_WIDTH,
                        text_for_people(figure_at(&sheet, row, column), column).text);
        }
        fputc('\n', stream);
    }
    bytes_free(&sheet.figures);
    return true;
}

const struct text_format statistics_formats[TEXT_FORMATS] = {
    {"table", print_as_table, false},
    {"csv", print_as_csv, true},
    {"tsv", print_as_tsv, true},
    {"json", print_as_json, false},
};
