#include "image_command.h"

#include <signal.h>

#include "batch/set.h"
#include "curves.h"
#include "pipeline/pipeline.h"
#include "pipeline/render.h"

struct run {
    const struct image_command *command;
    struct batch *batch;
    struct set set;
    struct given given;
};

static bool check_options(const char *name, const struct options *options, struct failure *failure)
{
    if (!options->output)
        return fail_usage(failure, NULL, "%s needs -o FILE, or -o - for standard output", name);
    bool mixes_channels =
        options->color == SPARSEHIST_COLOR_VALUE || options->color == SPARSEHIST_COLOR_LUMA;
    if (mixes_channels && options->channels)
        return fail_usage(failure, NULL, "--channel needs --color channels or --color linked");
    const char *unlike = options->color         ? "--color"
                         : options->nodata.kind ? "--nodata"
                         : options->mask        ? "--mask"
                         : options->histogram   ? "--histogram"
                                                : NULL;
    if (options->compat && unlike)
        return fail_usage(failure, NULL, "--like follows the library's own rule, which has no %s",
                          unlike);
    if (options->histogram && options->scope == SCOPE_ALL)
        return fail_usage(failure, NULL, "--histogram and --scope all exclude each other");
    if (options->histogram && options->mask)
        return fail_usage(failure, NULL, "--histogram leaves nothing to count under --mask");
    return true;
}

/* An integer output reserves a value for NaN only if there is any, which a histogram from elsewhere
 * cannot tell. */
static bool may_lose_nan(const struct pipeline *pipeline)
{
    const struct options *options = pipeline->options;
    bool has_floats = false;
    FOR_PAGES (page, &pipeline->source, 0, options->histogram ? pipeline->source.end : 0)
        has_floats |= type_is_float(source_image(&pipeline->source, page).type);
    return has_floats && options->depth && !type_is_float(options->depth);
}

static bool run_round(struct run *run, struct pipeline *pipeline, struct writer *writer,
                      bool counts)
{
    const struct image_command *command = run->command;
    bool is_done = (!counts || create_counters(command, pipeline)) &&
                   (!pipeline->is_read_twice || pipeline_count(pipeline));
    for (size_t i = 0; is_done && command->draw && i < pipeline_group_count(pipeline); i++)
        is_done = draw_group_curve(command, pipeline, &run->given, pipeline_group(pipeline, i));
    struct blocks blocks = {.pipeline = pipeline, .is_second_pass = true};
    FOR_PAGES (page, &pipeline->source, pipeline->first_page, is_done ? pipeline->end_page : 0)
        is_done = (!command->draw_page || draw_page_curve(command, blocks, &run->given, page)) &&
                  render_page(&blocks, writer, page);
    return is_done;
}

static bool process(struct run *run, const struct format *format, struct pipeline *pipeline)
{
    const struct format *own_format = pipeline->source.reader.description.format;
    bool has_tiles = run->command->draw_page != NULL;
    bool counts = !run->given.histogram || may_lose_nan(pipeline);
    pipeline->is_read_twice =
        counts || has_tiles ||
        (own_format->abilities & HAS_LATE_METADATA && !pipeline->options->strip);
    pipeline->passes = 1 + pipeline->is_read_twice + has_tiles;
    struct writer writer = {0};
    bool is_done = options_suit_all_pages(run->command, pipeline) &&
                   render_open(pipeline, format ? format : own_format, &writer);
    while (is_done && pipeline_next_round(pipeline))
        is_done = run_round(run, pipeline, &writer, counts);
    is_done = is_done && pipeline->failure->cause == CAUSE_NONE && writer_finish(&writer) &&
              pipeline_finish(pipeline);
    writer_close(&writer);
    return is_done;
}

struct options options_for_compat(const struct options *options)
{
    struct options own = *options;
    own.overrides_nodata |= options->compat != SPARSEHIST_LIKE_NONE;
    own.counts_transparent |= options->compat != SPARSEHIST_LIKE_NONE;
    return own;
}

static bool write_file(struct job *job, void *shared)
{
    struct run *run = shared;
    struct options options = options_for_compat(&job->options);
    options.depth = options.depth ? options.depth : run->command->output_type;
    const struct format *format;
    struct pipeline pipeline = {0};
    bool is_open = render_choose_format(&options, &format, &job->failure) &&
                   pipeline_open(&pipeline, job->worker, &options, &job->failure);
    if (is_open && options.compat == SPARSEHIST_LIKE_SKIMAGE && !options.depth) {
        struct image first = source_image(&pipeline.source, source_seek_page(&pipeline.source, 0));
        options.depth = run->command->skimage_type(&first);
    }
    bool is_done = is_open && process(run, format, &pipeline);
    pipeline_close(&pipeline);
    return is_done;
}

static bool count_file(struct job *job, void *shared)
{
    const struct run *run = shared;
    if (!job->file->is_regular)
        return fail(&job->failure, job->file->path,
                    "--scope all reads each file twice, and this is a pipe");
    struct options options = options_for_compat(&job->options);
    options.depth = options.depth ? options.depth : run->command->output_type;
    struct pipeline pipeline;
    bool is_open = pipeline_open(&pipeline, job->worker, &options, &job->failure);
    pipeline.divides_alpha = true;
    bool is_done = is_open && options_suit_all_pages(run->command, &pipeline) &&
                   pipeline_one_round(&pipeline) && create_counters(run->command, &pipeline) &&
                   pipeline_count(&pipeline);
    if (is_done)
        hand_over_histogram(&pipeline, &job->histogram, &job->image);
    pipeline_close(&pipeline);
    return is_done;
}

static void add_to_set(struct job *job, void *shared)
{
    struct run *run = shared;
    set_add(&run->set, job, run->batch->failure);
}

/* Files that are skipped count too, so that a resumed run draws the same curve. */
static bool count_set(struct run *run)
{
    struct batch *batch = run->batch;
    bool has_work = false;
    for (size_t i = 0; i < files_count(&batch->files); i++)
        has_work |= file_at(&batch->files, i)->precheck == PRECHECK_NONE;
    struct task task = {"counting ", count_file, add_to_set, run, .is_preliminary = true};
    return !has_work ||
           (batch_run(batch, &task) && set_take(&run->set, &run->given.histogram, batch->failure));
}

bool open_image_batch(struct batch *batch, const char *name, const struct options *options,
                      struct failure *failure)
{
    *batch = (struct batch){options, .failure = failure};
    const struct format *format = NULL;
    return check_options(name, options, failure) &&
           (!options->format || (render_choose_format(options, &format, failure) &&
                                 render_check_options(options, format, failure))) &&
           batch_open(batch, (struct input_policy){.mirrors = true}, options, failure) &&
           (batch->files.is_many || (render_choose_format(options, &format, failure) &&
                                     (!format || render_check_options(options, format, failure))));
}

void run_image_batch(const struct image_command *command, struct batch *batch)
{
    const struct options *options = batch->options;
    struct run run = {command, batch, .given.lock = PTHREAD_MUTEX_INITIALIZER};
    bool is_set = options->scope == SCOPE_ALL && batch->files.is_many && !options->dry_run;
    /* Half an image is of no use to a reader that leaves, so that is a write error. */
    if (!options->dry_run)
        signal(SIGPIPE, SIG_IGN);
    if ((!options->histogram ||
         saved_load(options->histogram, 0, &run.given.histogram, batch->failure)) &&
        batch_start(batch) && (!is_set || count_set(&run)))
        batch_run(batch, &(struct task){is_set ? "writing  " : "", write_file, .shared = &run});
    set_free(&run.set);
    given_free(&run.given);
}

bool run_image_command(const struct image_command *command, const struct options *options,
                       struct failure *failure)
{
    struct batch batch;
    if (open_image_batch(&batch, command->name, options, failure))
        run_image_batch(command, &batch);
    return batch_close(&batch);
}
