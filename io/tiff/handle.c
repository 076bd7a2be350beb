#include "handle.h"

#include <string.h>

#include "io/image.h"

static tmsize_t read_bytes(thandle_t user, void *bytes, tmsize_t wanted)
{
    struct tiff_handle *handle = user;
    uint64_t offset = saturating_sum(handle->position, handle->shift);
    uint64_t left = offset < handle->input->size ? handle->input->size - offset : 0;
    size_t size = min_u64((uint64_t)wanted, left);
    handle->hit_end |= size < (size_t)wanted;
    if (size > 0 && !input_read_at(handle->input, offset, bytes, size))
        return -1;
    handle->position += size;
    return (tmsize_t)size;
}

static tmsize_t refuse_write(thandle_t user, void *bytes, tmsize_t size)
{
    (void)user, (void)bytes, (void)size;
    return -1;
}

static toff_t file_size(thandle_t user)
{
    const struct tiff_handle *handle = user;
    return handle->input->size;
}

static toff_t seek(thandle_t user, toff_t offset, int whence)
{
    struct tiff_handle *handle = user;
    uint64_t origin = whence == SEEK_CUR   ? handle->position
                      : whence == SEEK_END ? file_size(user)
                                           : 0;
    return handle->position = origin + offset;
}

static int leave_open(thandle_t user)
{
    (void)user;
    return 0;
}

static int lend_map(thandle_t user, void **bytes, toff_t *size)
{
    const struct tiff_handle *handle = user;
    if (!handle->map)
        return 0;
    *bytes = handle->map->bytes;
    *size = handle->map->size;
    return 1;
}

static void keep_map(thandle_t user, void *bytes, toff_t size)
{
    (void)user, (void)bytes, (void)size;
}

__attribute__((format(printf, 4, 0))) static int
on_error(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments)
{
    (void)tiff, (void)module;
    struct tiff_handle *handle = user;
    if (!*handle->message)
        vsnprintf(handle->message, sizeof handle->message, format, arguments);
    return 1;
}

/* After these, the decoders for JPEG, fax and PackBits go on with pixels that they make up. */
static bool tells_of_damage(const char *warning)
{
    static const char *const signs[] = {"remature", "Corrupt JPEG", "Improper JPEG",
                                        "length mismatch", "lack of data"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        if (strstr(warning, signs[i]))
            return !strstr(warning, "extraneous");
    }
    return false;
}

__attribute__((format(printf, 4, 0))) static int
on_warning(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments)
{
    (void)tiff, (void)module;
    struct tiff_handle *handle = user;
    char warning[sizeof handle->message];
    vsnprintf(warning, sizeof warning, format, arguments);
    if (handle->is_decoding && !*handle->message && tells_of_damage(warning))
        memcpy(handle->message, warning, sizeof warning);
    return 1;
}

bool tiff_handle_check(struct tiff_handle *handle, bool succeeded)
{
    struct input *input = handle->input;
    if (succeeded && !(handle->is_decoding && *handle->message))
        return true;
    if (handle->hit_end)
        return input_fail_truncated(input);
    const char *reason = handle->message + strspn(handle->message, ": ");
    return fail(input->failure, input->name, "cannot read this TIFF: %s",
                *reason ? reason : "its pixels do not decode");
}

bool tiff_handle_open(struct tiff_handle *handle, uint64_t directory_offset)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return fail_memory(handle->input->failure, handle->input->name);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, handle);
    /* h: go straight to the directory. C: cut one long uncompressed strip into short ones. */
    handle->tiff = TIFFClientOpenExt("", "rhC", handle, read_bytes, refuse_write, seek, leave_open,
                                     file_size, lend_map, keep_map, options);
    TIFFOpenOptionsFree(options);
    if (!tiff_handle_check(handle,
                           handle->tiff && TIFFSetSubDirectory(handle->tiff, directory_offset)))
        return false;
    /* What it said of tags that it then did without is no reason to stop. */
    *handle->message = '\0';
    handle->hit_end = false;
    return true;
}

bool tiff_handle_reverses_bits(const struct tiff_handle *handle)
{
    uint16_t order;
    return TIFFGetField(handle->tiff, TIFFTAG_FILLORDER, &order) && order == FILLORDER_LSB2MSB;
}

void tiff_handle_close(struct tiff_handle *handle)
{
    if (handle->tiff)
        TIFFClose(handle->tiff);
    handle->tiff = NULL;
}
