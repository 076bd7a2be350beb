/* Which text format is asked for, and whether it suits. */
#include <string.h>

#include "output.h"
#include "text/swatch.h"
#include "text_command.h"

#define NO_ORDER "whole colours have no order for --bins, --range or --cumulative"

bool choose_text_format(const struct text_format *formats, const struct options *options,
                        const struct text_format **format, struct failure *failure)
{
    const char *extension = options->output ? path_extension(options->output) : NULL;
    const char *name = options->format ? options->format : extension;
    *format = name ? text_format_named(formats, name) : NULL;
    if (*format || !name)
        return true;
    char names[64] = "";
    for (const struct text_format *each = formats; each->name; each++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s",
                 each == formats ? ""
                 : each[1].name  ? ", "
                                 : " or ",
                 each->name);
    if (options->format)
        return fail_usage(failure, NULL, "--format takes %s, not '%s'", names, name);
    return fail_usage(failure, options->output, "unknown extension; use --format %s", names);
}

bool choose_histogram_format(const struct options *options, const struct text_format **format,
                             struct failure *failure)
{
    if (!choose_text_format(histogram_formats, options, format, failure))
        return false;
    bool is_plot = *format && (*format)->print == print_svg;
    const char *fault = NULL;
    if (options->distinct + (options->top > 0) + (options->bins > 0) > 1)
        fault = "--distinct, --top and --bins exclude each other";
    else if (!is_plot && (options->log || options->cumulative))
        fault = "--log and --cumulative are for plots; use -o FILE.svg or --format svg";
    else if (options->range && !options->bins && !is_plot)
        fault = "--range needs --bins or a plot";
    else if (options->top && (options->range || options->cumulative))
        fault = "--top excludes --range and --cumulative";
    else if (options->distinct && *format && (*format)->holds_one)
        fault = "--distinct makes no plot and no palette";
    else if (options->key == SPARSEHIST_KEY_COLOR &&
             (options->bins || options->range || options->cumulative))
        fault = NO_ORDER;
    return !fault || fail_usage(failure, NULL, "%s", fault);
}

/* What only the histogram can tell, since it may be a saved one. NULL if all is well. */
static const char *check_listing(const struct text_format *format, const struct listing *listing)
{
    const struct options *options = listing->options;
    bool is_color = sparsehist_histogram_key(listing->histogram) == SPARSEHIST_KEY_COLOR;
    if (is_color && text_format_named(statistics_formats, format->name) == format)
        return "whole colours have no statistics";
    if (is_color && (options->bins || options->range || options->cumulative))
        return NO_ORDER;
    if (format->print == print_gpl && !has_swatches(listing->histogram))
        return "a palette needs whole grey, RGB or CMYK colours";
    if (format->print == print_svg && options->top &&
        sparsehist_histogram_series_count(listing->histogram) > 1)
        return "a plot of the top values shows one histogram; use --channel or --key";

    return NULL;
}

bool print_listing(const struct printer *printer, struct listing *listing, const char *name,
                   struct failure *failure)
{
    const char *objection = check_listing(printer->format, listing);
    if (objection)
        return fail(failure, name, "%s", objection);
    listing->subject.size = sizeof listing->subject;
    listing->subject.format = printer->format->saved_as;
    listing->subject.flags |= printer->flags;
    listing->subject.top = listing->options->top;
    if (printer->progress)
        progress_pause(printer->progress);
    bool is_printed =
        printer->format->print(printer->stream, listing) || fail_memory(failure, name);
    if (printer->progress)
        progress_resume(printer->progress);
    listing->subject.flags |= SPARSEHIST_SAVE_NO_HEADER;
    return is_printed;
}
