#include "sheet.h"
#include "style.h"

static bool print_for_programs(FILE *stream, const struct listing *listing)
{
    struct batcher batcher;
    batcher_start_on(&batcher, stream);
    if (listing->subject.format == SPARSEHIST_TEXT_JSON) {
        for (unsigned side = 0; side < 2; side++) {
            batcher_print(&batcher, side == 0 ? "{\"files\": [\"" : "\", \"");
            batcher_add_escaped(&batcher, ESCAPE_JSON, listing->options->inputs[side]);
        }
        batcher_print(&batcher, "\"], \"key\": \"%s\", \"comparisons\": ",
                      histogram_key_name(listing->histogram));
        sheet_add_json(&batcher, listing->sheet);
        batcher_print(&batcher, "}\n");
    } else {
        sheet_add_separated(&batcher, listing->sheet, listing);
    }
    batcher_flush(&batcher);
    return true;
}

static bool print_for_people(FILE *stream, const struct listing *listing)
{
    for (unsigned side = 0; side < 2; side++) {
        print_escaped(stream, ESCAPE_TERMINAL, listing->options->inputs[side]);
        fputs(side == 0 ? " and " : "\n", stream);
    }
    sheet_print_table(stream, listing->sheet, listing);
    return true;
}

const struct text_format comparison_formats[] = {
    {"table", print_for_people, SPARSEHIST_TEXT_JSON, false},
    {"csv", print_for_programs, SPARSEHIST_TEXT_CSV, false},
    {"tsv", print_for_programs, SPARSEHIST_TEXT_TSV, false},
    {"json", print_for_programs, SPARSEHIST_TEXT_JSON, false},
    {0},
};
