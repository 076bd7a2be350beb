#include "sheet.h"
#include "style.h"

static const char *file_of(const struct listing *listing, unsigned side)
{
    return side == 0 ? listing->options->inputs[0] : listing->subject.file;
}

static bool print_as_data(FILE *stream, const struct listing *listing)
{
    struct buffered_writer out;
    buffered_start_on(&out, stream);
    if (listing->subject.format == SPARSEHIST_TEXT_JSON) {
        for (unsigned side = 0; side < 2; side++) {
            buffered_print(&out, side == 0 ? "{\"files\": [\"" : "\", \"");
            buffered_add_escaped(&out, ESCAPE_JSON, file_of(listing, side));
        }
        buffered_print(&out, "\"], \"key\": \"%s\", \"comparisons\": ",
                       histogram_key_name(listing->histogram));
        sheet_add_json(&out, listing->sheet);
        buffered_print(&out, "}\n");
    } else {
        sheet_add_separated(&out, listing->sheet, listing);
    }
    buffered_flush(&out);
    return true;
}

static bool print_as_table(FILE *stream, const struct listing *listing)
{
    for (unsigned side = 0; side < 2; side++) {
        print_escaped(stream, ESCAPE_TERMINAL, file_of(listing, side));
        fputs(side == 0 ? " and " : "\n", stream);
    }
    sheet_print_table(stream, listing->sheet, listing);
    return true;
}

const struct text_format comparison_formats[] = {
    {"table", print_as_table, SPARSEHIST_TEXT_JSON, false},
    {"csv", print_as_data, SPARSEHIST_TEXT_CSV, false},
    {"tsv", print_as_data, SPARSEHIST_TEXT_TSV, false},
    {"json", print_as_data, SPARSEHIST_TEXT_JSON, false},
    {0},
};
