/* The loop over a series' keys, which every kernel that reads pixels to count them is built on. */
#ifndef SPARSEHIST_CUDA_EXTRACT_CUH
#define SPARSEHIST_CUDA_EXTRACT_CUH

#include "extract.h"
#include "kernel.cuh"

constexpr unsigned ANY_PARTS = 0;

template <sparsehist_type TYPE, unsigned PARTS> struct KeyReader {
    /* Calls visit(pixel, key) for this thread's share of the pixels that count. Returns whether
     * any pixel of its share had a NaN. */
    template <typename Visit> __device__ static bool for_each(const KeySource &source, Visit visit)
    {
        bool saw_nan = false;
        for (uint32_t pixel = thread_index(); pixel < source.pixels.count;
             pixel += thread_count()) {
            uint64_t key = 0;
            key_outcome outcome = read(source, pixel, key);
            saw_nan |= outcome == KEY_NAN;
            if (outcome == KEY_VALID && !is_hidden(source, pixel))
                visit(pixel, key);
        }
        return saw_nan;
    }

  private:
    __device__ static sparsehist_type type_of(const KeySource &source)
    {
        return TYPE == ANY_TYPE ? source.recipe.type : TYPE;
    }

    __device__ static key_outcome read(const KeySource &source, uint32_t pixel, uint64_t &key)
    {
        const key_recipe &recipe = source.recipe;
        unsigned parts = PARTS == ANY_PARTS ? recipe.parts : PARTS;
        uint64_t samples[KEY_MAX_PARTS];
        for (unsigned part = 0; part < parts; part++)
            samples[part] =
                load_sample(type_of(source), source.pixels, pixel, recipe.channels[part]);
        key_kind kind = PARTS == 1 ? KEY_PACKED : recipe.kind;
        return make_key(type_of(source), kind, parts, &recipe, samples, &key);
    }

    __device__ static bool is_hidden(const KeySource &source, uint32_t pixel)
    {
        if (source.mask != nullptr && source.mask[pixel] == 0)
            return true;
        sparsehist_type type = type_of(source);
        return source.recipe.skips_transparent &&
               sample_is_zero(type,
                              load_sample(type, source.pixels, pixel, source.recipe.alpha_channel));
    }
};

using AnyKeyReader = KeyReader<ANY_TYPE, ANY_PARTS>;

/* Calls `launch` with the fastest reader for a recipe. */
template <typename Launch> void with_key_reader(const key_recipe &recipe, Launch launch)
{
    if (recipe.type == SPARSEHIST_U8 && recipe.parts == 1)
        launch(KeyReader<SPARSEHIST_U8, 1>{});
    else if (recipe.type == SPARSEHIST_U8 && recipe.parts == 3)
        launch(KeyReader<SPARSEHIST_U8, 3>{});
    else if (recipe.type == SPARSEHIST_U16 && recipe.parts == 1)
        launch(KeyReader<SPARSEHIST_U16, 1>{});
    else if (recipe.type == SPARSEHIST_F32 && recipe.parts == 1)
        launch(KeyReader<SPARSEHIST_F32, 1>{});
    else
        launch(AnyKeyReader{});
}

#endif
