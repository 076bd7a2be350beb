#include "codec.h"

#include <strings.h>

/* An input is the first that recognizes it. */
static const struct codec codecs[] = {
    {"PNG", {"png"}, &png_decoder, &png_encoder},
    {"JPEG", {"jpeg", "jpg"}, &jpeg_decoder, &jpeg_encoder},
    {"TIFF", {"tiff", "tif"}, &tiff_decoder, &tiff_encoder},
    {"PNM", {"pnm"}, &pnm_decoder, &pnm_encoder},
    {"PBM", {"pbm"}, &pnm_decoder, &pnm_encoder},
    {"PGM", {"pgm"}, &pnm_decoder, &pnm_encoder},
    {"PPM", {"ppm"}, &pnm_decoder, &pnm_encoder},
    {"PAM", {"pam"}, &pnm_decoder, &pnm_encoder},
    {"PFM", {"pfm"}, &pfm_decoder, &pfm_encoder},
    {"NPY", {"npy"}, &npy_decoder, &npy_encoder},
};

enum {
    CODECS = sizeof codecs / sizeof *codecs
};

const struct codec *codec_named(const char *name)
{
    for (size_t i = 0; i < CODECS; i++) {
        const char *const *names = codecs[i].names;
        if (strcasecmp(name, names[0]) == 0 || (names[1] && strcasecmp(name, names[1]) == 0))
            return &codecs[i];
    }
    return NULL;
}

const struct codec *codec_of(const struct input *input)
{
    for (size_t i = 0; i < CODECS; i++) {
        if (codecs[i].decoder->probe(input->head.data, input->head.size))
            return &codecs[i];
    }
    return NULL;
}
