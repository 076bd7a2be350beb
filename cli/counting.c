#include "counting.h"

bool check_counting_options(const struct options *options, struct failure *failure)
{
    bool mixes_channels =
        options->key == SPARSEHIST_KEY_LUMA || options->key == SPARSEHIST_KEY_VALUE;
    if ((mixes_channels || options->counts_indices) && options->channels)
        return fail_usage(failure, NULL, "--channel needs --key channels or --key color");
    return true;
}

static bool create_counter(struct pipeline *pipeline, struct group *group)
{
    static const uint32_t index_channel = 0;
    bool counts_indices = pipeline->options->counts_indices;
    sparsehist_count_options wanted = {
        .size = sizeof wanted,
        .key = pipeline->options->key,
        .channels = counts_indices ? &index_channel : (const uint32_t *)pipeline->channels.data,
        .channel_count = counts_indices ? 1 : pipeline->channels.size / sizeof(uint32_t),
    };
    sparsehist_view format = source_format(&pipeline->source, &group->image);
    sparsehist_error error;
    return sparsehist_counter_new(pipeline->worker->context, &format, &wanted, &group->counter,
                                  &error) == SPARSEHIST_OK ||
           pipeline_fail(pipeline, &error);
}

bool count_round(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline_group_count(pipeline); i++) {
        if (!create_counter(pipeline, pipeline_group(pipeline, i)))
            return false;
    }
    return pipeline_count(pipeline);
}

const sparsehist_histogram *count_whole(struct pipeline *pipeline)
{
    if (pipeline->source.saved)
        return pipeline->source.saved;
    return pipeline_one_round(pipeline) && count_round(pipeline)
               ? pipeline_group(pipeline, 0)->histogram
               : NULL;
}

void hand_over_histogram(struct pipeline *pipeline, sparsehist_histogram **histogram,
                         struct image *image)
{
    struct group *group = pipeline->source.saved ? NULL : pipeline_group(pipeline, 0);
    sparsehist_histogram **place = group ? &group->histogram : &pipeline->source.saved;
    *histogram = *place;
    *place = NULL;
    *image = group ? group->image : (struct image){0};
}
