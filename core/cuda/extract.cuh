/* The loop over a series' keys, which every kernel that reads pixels to count them is built on. */
#ifndef SPARSEHIST_CUDA_EXTRACT_CUH
#define SPARSEHIST_CUDA_EXTRACT_CUH

#include "cuda/extract.h"
#include "cuda/kernel.cuh"

constexpr unsigned ANY_PARTS = 0;

template <sparsehist_type TYPE, unsigned PARTS> struct KeyReader {
    /* Calls visit(pixel, key) for this thread's share of the page's pixels that count. Returns
     * whether any pixel of its share had a NaN. */
    template <typename Visit> __device__ static bool for_each(const KeySource &source, Visit visit)
    {
        uint32_t done = 0;
        if constexpr (PARTS == 1 && (TYPE == SPARSEHIST_U8 || TYPE == SPARSEHIST_U16))
            done = for_each_in_vectors(source, visit);
        bool saw_nan = false;
        for (uint32_t pixel = done + thread_index(); pixel < source.pixels.count;
             pixel += thread_count()) {
            uint64_t key = 0;
            key_outcome outcome = read(source, pixel, key);
            saw_nan |= outcome == KEY_NAN;
            if (outcome == KEY_VALID && !is_hidden(source, pixel))
                visit(pixel, key);
        }
        return saw_nan;
    }

    __device__ static bool counts(const KeySource &source, uint32_t pixel, uint64_t &key)
    {
        return read(source, pixel, key) == KEY_VALID && !is_hidden(source, pixel);
    }

    __device__ static sparsehist_type type_of(const KeySource &source)
    {
        return TYPE == ANY_TYPE ? source.spec.type : TYPE;
    }

    __device__ static key_outcome read(const KeySource &source, uint32_t pixel, uint64_t &key)
    {
        const key_spec &spec = source.spec;
        unsigned parts = PARTS == ANY_PARTS ? spec.parts : PARTS;
        uint64_t samples[KEY_MAX_PARTS];
        for (unsigned part = 0; part < parts; part++)
            samples[part] = load_sample(type_of(source), source.pixels, pixel, spec.channels[part]);
        /* Only the general reader has the code for a transfer. */
        key_kind kind = PARTS == ANY_PARTS                      ? spec.kind
                        : PARTS == 1 || spec.kind == KEY_PACKED ? KEY_PACKED
                        : spec.kind == KEY_LUMA                 ? KEY_LUMA
                                                                : KEY_VALUE;
        return make_key(type_of(source), kind, parts, &spec, samples, &key);
    }

  private:
    /* Loads of one or two bytes cannot keep the memory busy. Returns how many pixels this covers.
     */
    template <typename Visit>
    __device__ static uint32_t for_each_in_vectors(const KeySource &source, Visit visit)
    {
        constexpr uint32_t BITS = TYPE == SPARSEHIST_U8 ? 8 : 16;
        constexpr uint32_t IN_WORD = 32 / BITS;
        const key_spec &spec = source.spec;
        const uint8_t *start = address_of(source.pixels, 0, spec.channels[0]);
        if (source.pixels.pixel_stride != BITS / 8 || source.mask.data != nullptr ||
            spec.skips_transparent || reinterpret_cast<uintptr_t>(start) % sizeof(uint4) != 0)
            return 0;

        uint32_t vectors = source.pixels.count / (4 * IN_WORD);
        uint32_t nodata = spec.nodata.present ? static_cast<uint32_t>(spec.nodata.key) : ~0U;
        for (uint32_t index = thread_index(); index < vectors; index += thread_count()) {
            uint4 vector = reinterpret_cast<const uint4 *>(start)[index];
            const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
            for (uint32_t i = 0; i < 4 * IN_WORD; i++) {
                uint32_t sample = words[i / IN_WORD] >> i % IN_WORD * BITS & ((1U << BITS) - 1);
                if (sample != nodata)
                    visit(index * 4 * IN_WORD + i, sample);
            }
        }
        return vectors * 4 * IN_WORD;
    }

    __device__ static bool is_hidden(const KeySource &source, uint32_t pixel)
    {
        if (is_masked(source.mask, pixel))
            return true;
        sparsehist_type type = type_of(source);
        return source.spec.skips_transparent &&
               sample_is_zero(type,
                              load_sample(type, source.pixels, pixel, source.spec.alpha_channel));
    }
};

using AnyKeyReader = KeyReader<ANY_TYPE, ANY_PARTS>;

/* Calls `launch` with the fastest reader for a key spec. */
template <typename Launch> void with_key_reader(const key_spec &spec, Launch launch)
{
    if (spec.type == SPARSEHIST_U8 && spec.parts == 1)
        launch(KeyReader<SPARSEHIST_U8, 1>{});
    else if (spec.type == SPARSEHIST_U8 && spec.parts == 3 && spec.kind != KEY_WORKING_LUMA)
        launch(KeyReader<SPARSEHIST_U8, 3>{});
    else if (spec.type == SPARSEHIST_U16 && spec.parts == 1)
        launch(KeyReader<SPARSEHIST_U16, 1>{});
    else if (spec.type == SPARSEHIST_F32 && spec.parts == 1)
        launch(KeyReader<SPARSEHIST_F32, 1>{});
    else
        launch(AnyKeyReader{});
}

#endif
