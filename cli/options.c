#include "options.h"

#include <string.h>

#include "parse.h"

static const char *const key_words[] = {
    [SPARSEHIST_KEY_CHANNELS] = "channels",
    [SPARSEHIST_KEY_LUMA] = "luma",
    [SPARSEHIST_KEY_VALUE] = "value",
    [SPARSEHIST_KEY_COLOR] = "color",
};

const char *key_word(sparsehist_key key)
{
    return key_words[key];
}

/* The index of `word`, or -1. */
static int find_word(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (words[i] && strcmp(word, words[i]) == 0)
            return (int)i;
    }
    return -1;
}

#define FIND_WORD(word, words) find_word(word, words, sizeof(words) / sizeof *(words))

static bool set_key(struct options *options, const char *value)
{
    int found = FIND_WORD(value, key_words);
    options->key = found;
    return found >= 0;
}

static bool set_color(struct options *options, const char *value)
{
    static const char *const words[] = {
        [SPARSEHIST_COLOR_VALUE] = "value",
        [SPARSEHIST_COLOR_LUMA] = "luma",
        [SPARSEHIST_COLOR_LINKED] = "linked",
        [SPARSEHIST_COLOR_CHANNELS] = "channels",
    };
    int found = FIND_WORD(value, words);
    options->color = found;
    return found >= 0;
}

static bool set_algorithm(struct options *options, const char *value)
{
    static const char *const words[] = {
        [SPARSEHIST_ALGORITHM_AUTO] = "auto",
        [SPARSEHIST_ALGORITHM_SPARSE] = "sparse",
        [SPARSEHIST_ALGORITHM_PAPER] = "paper",
    };
    int found = FIND_WORD(value, words);
    options->algorithm = found;
    return found >= 0;
}

static bool set_device(struct options *options, const char *value)
{
    static const char *const words[] = {
        [SPARSEHIST_DEVICE_AUTO] = "auto",
        [SPARSEHIST_DEVICE_CPU] = "cpu",
        [SPARSEHIST_DEVICE_CUDA] = "cuda",
    };
    static const char numbered[] = "cuda:";
    uint64_t index = 0;
    bool is_numbered = strncmp(value, numbered, strlen(numbered)) == 0 &&
                       parse_whole(value + strlen(numbered), 0, UINT32_MAX, &index);
    int found = is_numbered ? SPARSEHIST_DEVICE_CUDA : FIND_WORD(value, words);
    options->device = found;
    options->device_index = (uint32_t)index;
    return found >= 0;
}

static bool set_alpha(struct options *options, const char *value)
{
    static const char *const words[] = {[ALPHA_LAST] = "last", [ALPHA_NONE] = "none"};
    int found = FIND_WORD(value, words);
    options->alpha = found;
    return found >= 0;
}

static bool set_transparent(struct options *options, const char *value)
{
    options->counts_transparent = strcmp(value, "count") == 0;
    return options->counts_transparent || strcmp(value, "skip") == 0;
}

static bool set_depth(struct options *options, const char *value)
{
    for (options->depth = SPARSEHIST_U8; sparsehist_type_name(options->depth); options->depth++) {
        if (strcmp(value, sparsehist_type_name(options->depth)) == 0)
            return true;
    }
    return false;
}

static bool set_nodata(struct options *options, const char *value)
{
    options->nodata = (sparsehist_number){0};
    return strcmp(value, "none") == 0 || parse_number(value, &options->nodata);
}

static bool set_channels(struct options *options, const char *value)
{
    bool chosen[MOST_CHANNELS] = {false};
    for (;; value++) {
        uint64_t channel;
        if (!parse_digits(&value, &channel) || channel >= MOST_CHANNELS)
            return false;
        chosen[channel] = true;
        if (*value != ',')
            break;
    }
    options->channel_count = 0;
    for (uint32_t channel = 0; channel < MOST_CHANNELS; channel++) {
        if (chosen[channel])
            options->channels[options->channel_count++] = channel;
    }
    return *value == '\0';
}

static bool set_quality(struct options *options, const char *value)
{
    uint64_t quality = 0;
    bool is_valid = parse_whole(value, 1, 100, &quality);
    options->quality = (unsigned)quality;
    return is_valid;
}

static bool set_threads(struct options *options, const char *value)
{
    uint64_t threads = 0;
    bool is_valid = parse_whole(value, 1, UINT32_MAX, &threads);
    options->threads = (uint32_t)threads;
    return is_valid;
}

static bool set_top(struct options *options, const char *value)
{
    return parse_whole(value, 1, UINT64_MAX, &options->top);
}

static bool set_max_pixels(struct options *options, const char *value)
{
    return parse_whole(value, 1, UINT64_MAX, &options->max_pixels);
}

static bool set_max_memory(struct options *options, const char *value)
{
    return parse_size(value, &options->max_memory);
}

static bool set_output(struct options *options, const char *value)
{
    options->output = value;
    return *value != '\0';
}

/* Each command knows its own formats. */
static bool set_format(struct options *options, const char *value)
{
    options->format = value;
    return true;
}

#define DEFINE_FLAG(field)                                              \
    static bool set_##field(struct options *options, const char *value) \
    {                                                                   \
        (void)value;                                                    \
        options->field = true;                                          \
        return true;                                                    \
    }

DEFINE_FLAG(distinct)
DEFINE_FLAG(force)
DEFINE_FLAG(quiet)
DEFINE_FLAG(verbose)
DEFINE_FLAG(help)
DEFINE_FLAG(version)

#define POSITIVE "a whole number from 1"
#define CHANNEL_LIST "channel numbers from 0 to 15, such as 0,2"

const struct option_spec option_specs[] = {
    {"Histogram", FOR_COUNT, 0, "key", "KEY", set_key, "channels, luma, value or color",
     "what to count:\n"
     "  channels  each channel by itself (default)\n"
     "  luma      weighted brightness\n"
     "  value     the largest of red, green and blue\n"
     "  color     whole pixels"},
    {"Histogram", FOR_COUNT, 0, "channel", "N[,N]", set_channels, CHANNEL_LIST,
     "only these channels, from 0"},
    {"Histogram", FOR_COUNT, 0, "top", "N", set_top, POSITIVE, "only the N most common values"},
    {"Histogram", FOR_COUNT, 0, "distinct", NULL, set_distinct, NULL,
     "only the number of distinct values"},

    {"Curve", FOR_EQUALIZE, 0, "color", "MODE", set_color, "value, luma, linked or channels",
     "how the curve meets colour:\n"
     "  value     scale pixels, keep hue (default for RGB)\n"
     "  luma      shift pixels by their brightness\n"
     "  linked    one curve for all channels\n"
     "  channels  a curve for each channel"},
    {"Curve", FOR_EQUALIZE, 0, "channel", "N[,N]", set_channels, CHANNEL_LIST,
     "change only these channels, from 0"},

    {"Samples", FOR_FILES, 0, "nodata", "V|none", set_nodata, "a number or none",
     "leave out samples of this value"},
    {"Samples", FOR_FILES, 0, "transparent", "HOW", set_transparent, "skip or count",
     "skip (default) or count pixels of alpha 0"},
    {"Samples", FOR_FILES, 0, "alpha", "last|none", set_alpha, "last or none",
     "whether the last channel is alpha"},

    {"Output", FOR_COUNT, 'o', "output", "FILE", set_output, "a file name",
     "write here, not to standard output"},
    {"Output", FOR_COUNT, 0, "format", "FORMAT", set_format, NULL,
     "table, csv, tsv or json (default: by extension)"},
    {"Output", FOR_EQUALIZE, 'o', "output", "FILE", set_output, "a file name",
     "write here; - is standard output"},
    {"Output", FOR_EQUALIZE, 0, "format", "FORMAT", set_format, NULL,
     "png, jpeg or npy (default: by extension)"},
    {"Output", FOR_EQUALIZE, 0, "depth", "TYPE", set_depth,
     "u8, i8, u16, i16, u32, i32, u64, i64, f16, f32 or f64",
     "u8, u16, f32, ... (default: the input's type)"},
    {"Output", FOR_EQUALIZE, 0, "quality", "N", set_quality, "a whole number from 1 to 100",
     "JPEG quality, 1 to 100 (default 95)"},
    {"Output", FOR_FILES, 0, "force", NULL, set_force, NULL,
     "allow the output to replace the input"},

    {"Running", FOR_ALL, 0, "device", "DEVICE", set_device, "auto, cpu, cuda or cuda:N",
     "auto (default), cpu, cuda or cuda:N"},
    {"Running", FOR_ALL, 0, "algorithm", "NAME", set_algorithm, "auto, sparse or paper",
     "auto (default), sparse (always sorts) or\n"
     "paper (the published steps; needs CUDA)"},
    {"Running", FOR_ALL, 'j', "threads", "N", set_threads, POSITIVE,
     "at most N threads (default: one a core)"},
    {"Running", FOR_FILES, 0, "max-pixels", "N", set_max_pixels, POSITIVE,
     "refuse larger images (default 2^35)"},
    {"Running", FOR_FILES, 0, "max-memory", "SIZE", set_max_memory, "a size such as 512M or 4G",
     "memory for pixels, such as 4G (default: all)"},

    {"Messages", FOR_ALL, 'q', "quiet", NULL, set_quiet, NULL, "print no warnings"},
    {"Messages", FOR_ALL, 'v', "verbose", NULL, set_verbose, NULL,
     "say what ran, and the time per stage"},
    {"Messages", FOR_ALL, 'h', "help", NULL, set_help, NULL, "show this help"},
    {"Messages", FOR_ALL, 0, "version", NULL, set_version, NULL, "show the version"},
    {0},
};
