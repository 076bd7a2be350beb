#include "maker_note.h"

#include <string.h>
#include <strings.h>

#include "preview.h"
#include "tags.h"

enum {
    ENTRY_SIZE = 12,
    FIELD_SIZE = 4,
    CANON_FOOTER = 8, /* a TIFF header whose offset is the note's own */
    OLYMPUS_SETTINGS = 0x2020,
    START_OF_IMAGE = 0xd8,
};

/* The tags of previews and of trailers. Each list ends with 0. */
static const uint16_t canon[] = {0x83, 0xb6, 0xd0, 0};
static const uint16_t leica[] = {0x300, 0};
static const uint16_t nikon[] = {0x11, 0};
static const uint16_t olympus[] = {0x81, 0x88, 0x89, 0x100, 0x280, 0x1035, 0x1036, 0x1037, 0};
static const uint16_t olympus_settings[] = {0x100, 0x101, 0x102, 0};
static const uint16_t minolta[] = {0x81, 0x88, 0x89, 0};
static const uint16_t pentax[] = {2, 3, 4, 0x2000, 0};
static const uint16_t sony[] = {0x2001, 0};

struct layout {
    const char *signature;
    size_t signature_size;
    const char *make; /* how it starts */
    enum note_mobility mobility;
    uint8_t directory; /* where it is in the note */
    uint8_t base;      /* of a self-contained note's offsets */
    const uint16_t *stale_tags;
};

#define SIGNED(text) text, sizeof(text) - 1, ""
#define MADE_BY(make) "", 0, make

// clang-format off
static const struct layout layouts[] = {
    {SIGNED("Nikon\0\2"),        NOTE_SELF_CONTAINED, 18, 10, nikon},
    {SIGNED("OLYMPUS\0"),        NOTE_SELF_CONTAINED, 12, 0,  olympus},
    {SIGNED("OM SYSTEM\0"),      NOTE_SELF_CONTAINED, 16, 0,  olympus},
    {SIGNED("PENTAX \0"),        NOTE_SELF_CONTAINED, 10, 0,  pentax},
    {SIGNED("RICOH\0II"),        NOTE_SELF_CONTAINED, 8,  0,  pentax},
    {SIGNED("RICOH\0MM"),        NOTE_SELF_CONTAINED, 8,  0,  pentax},
    {SIGNED("Apple iOS\0"),      NOTE_SELF_CONTAINED, 14, 0,  NULL},
    {SIGNED("FUJIFILM"),         NOTE_SELF_CONTAINED, 12, 0,  NULL},
    {SIGNED("MOT\0"),            NOTE_SELF_CONTAINED, 8,  0,  NULL},
    {SIGNED("HDRP"),             NOTE_SELF_CONTAINED, 0,  0,  NULL},
    {SIGNED("KDK"),              NOTE_SELF_CONTAINED, 0,  0,  NULL},
    {SIGNED("RECONYX"),          NOTE_SELF_CONTAINED, 0,  0,  NULL},
    {SIGNED("[ae_dbg_info:"),    NOTE_SELF_CONTAINED, 0,  0,  NULL},
    {SIGNED("Panasonic\0"),      NOTE_MOVABLE,        12, 0,  NULL},
    {SIGNED("SONY DSC "),        NOTE_MOVABLE,        12, 0,  sony},
    {SIGNED("SONY CAM "),        NOTE_MOVABLE,        12, 0,  sony},
    {SIGNED("OLYMP\0"),          NOTE_FIXED,          8,  0,  olympus},
    {SIGNED("EPSON\0"),          NOTE_FIXED,          8,  0,  olympus},
    {SIGNED("AOC\0"),            NOTE_FIXED,          6,  0,  pentax},
    {SIGNED("QVC\0"),            NOTE_FIXED,          6,  0,  pentax},
    {SIGNED("LEICA\0\2"),        NOTE_FIXED,          8,  0,  leica},
    {MADE_BY("Canon"),           NOTE_MOVABLE,        0,  0,  canon},
    {MADE_BY("SONY"),            NOTE_MOVABLE,        0,  0,  sony},
    {MADE_BY("DJI"),             NOTE_MOVABLE,        0,  0,  NULL},
    {MADE_BY("Minolta"),         NOTE_FIXED,          0,  0,  minolta},
    {MADE_BY("Konica Minolta"),  NOTE_FIXED,          0,  0,  minolta},
};
// clang-format on

static bool starts_with(const struct maker_note *note, const char *signature, size_t size)
{
    return note->size >= size && memcmp(note->data, signature, size) == 0;
}

static struct layout layout_of(const struct maker_note *note)
{
    const char *make = note->make ? note->make : "";
    for (const struct layout *layout = layouts; layout < layouts + sizeof layouts / sizeof *layouts;
         layout++) {
        if (starts_with(note, layout->signature, layout->signature_size) &&
            strncasecmp(make, layout->make, strlen(layout->make)) == 0)
            return *layout;
    }
    return (struct layout){.mobility = NOTE_FIXED};
}

struct directory {
    uint8_t *entries; /* NULL if there is no whole directory */
    size_t count;
    bool is_big_endian;
};

/* Editors change the byte order around a note, so the order that gives fewer entries is its own. */
static struct directory directory_at(const struct maker_note *note, uint64_t place)
{
    if (place > note->size || note->size - place < 2)
        return (struct directory){0};
    uint8_t *start = note->data + place;
    bool is_big_endian = start[0] == start[1] ? note->is_big_endian : start[0] < start[1];
    size_t count = number_load(start, 2, is_big_endian);
    return count * ENTRY_SIZE <= note->size - place - 2
               ? (struct directory){start + 2, count, is_big_endian}
               : (struct directory){0};
}

struct entry {
    uint16_t code;
    uint64_t size;  /* of its values */
    uint64_t field; /* their offset, if they do not fit in it */
};

static struct entry entry_at(struct directory directory, size_t index)
{
    const uint8_t *entry = directory.entries + index * ENTRY_SIZE;
    bool is_big_endian = directory.is_big_endian;
    return (struct entry){(uint16_t)number_load(entry, 2, is_big_endian),
                          tag_type_size((uint16_t)number_load(entry + 2, 2, is_big_endian)) *
                              number_load(entry + 4, 4, is_big_endian),
                          number_load(entry + 8, 4, is_big_endian)};
}

/* Whether `size` bytes at `place` are in the note, after the directory. */
static bool follows(const struct maker_note *note, struct directory directory, uint64_t place,
                    uint64_t size)
{
    return place >= (size_t)(directory.entries - note->data) + directory.count * ENTRY_SIZE &&
           place <= note->size && size <= note->size - place;
}

static bool is_listed(const uint16_t *codes, uint16_t code)
{
    while (*codes && *codes != code)
        codes++;
    return *codes != 0;
}

/* `shift` takes an offset to a place in the note, modulo 2^64. An editor may have moved the note
 * and left its offsets, so only values that start as a JPEG does are wiped. */
static void remove_entries(const struct maker_note *note, struct directory directory,
                           uint64_t shift, const uint16_t *codes)
{
    size_t kept = 0;
    uint64_t budget = note->size; /* entries may share their values to do harm */
    for (size_t i = 0; i < directory.count; i++) {
        struct entry entry = entry_at(directory, i);
        if (!is_listed(codes, entry.code) || entry.field == 0) {
            memmove(directory.entries + kept++ * ENTRY_SIZE, directory.entries + i * ENTRY_SIZE,
                    ENTRY_SIZE);
        } else if (entry.size > FIELD_SIZE && entry.size <= budget &&
                   follows(note, directory, entry.field + shift, entry.size) &&
                   note->data[entry.field + shift + 1] == START_OF_IMAGE) {
            memset(note->data + (entry.field + shift), 0, entry.size);
            budget -= entry.size;
        }
    }
    if (kept == directory.count)
        return;
    memset(directory.entries + kept * ENTRY_SIZE, 0, (directory.count - kept) * ENTRY_SIZE);
    number_store(directory.entries - 2, kept, 2, directory.is_big_endian);
}

void maker_note_drop_previews(const struct maker_note *note)
{
    wipe_previews(note->data, note->size);
    /* Samsung's has no directory; the preview's offset and size follow the version. */
    if (note->size >= 16 && starts_with(note, "STMN", 4))
        memset(note->data + 8, 0, 8);
    /* This one of Leica's counts from the start of the file, or points into a trailer. */
    if (starts_with(note, "LEICA\0\2\xff", 8))
        memset(note->data + 8, 0, note->size - 8);

    struct layout layout = layout_of(note);
    if (!layout.stale_tags)
        return;
    uint64_t shift = layout.mobility == NOTE_SELF_CONTAINED ? layout.base : -note->offset;
    struct directory directory = directory_at(note, layout.directory);
    for (size_t i = 0; layout.stale_tags == olympus && i < directory.count; i++) {
        struct entry entry = entry_at(directory, i);
        if (entry.code == OLYMPUS_SETTINGS) {
            remove_entries(note, directory_at(note, entry.field + shift), shift, olympus_settings);
            break;
        }
    }
    remove_entries(note, directory, shift, layout.stale_tags);
}

static bool is_text(const struct maker_note *note)
{
    size_t place = 0;
    while (place < note->size &&
           (note->data[place] >= ' ' || (note->data[place] >= '\t' && note->data[place] <= '\r')))
        place++;
    while (place < note->size && note->data[place] == 0)
        place++;
    return place == note->size;
}

enum note_mobility maker_note_mobility(const struct maker_note *note)
{
    struct layout layout = layout_of(note);
    if (layout.mobility == NOTE_SELF_CONTAINED || is_text(note))
        return NOTE_SELF_CONTAINED;
    struct directory directory = directory_at(note, layout.directory);
    bool is_movable = layout.mobility == NOTE_MOVABLE && directory.entries &&
                      directory.is_big_endian == note->is_big_endian;
    for (size_t i = 0; is_movable && i < directory.count; i++) {
        struct entry entry = entry_at(directory, i);
        is_movable = entry.size <= FIELD_SIZE ||
                     follows(note, directory, entry.field - note->offset, entry.size);
    }
    return is_movable ? NOTE_MOVABLE : NOTE_FIXED;
}

void maker_note_move(const struct maker_note *note, uint64_t offset)
{
    if (offset + note->size > UINT32_MAX) {
        memset(note->data, 0, note->size);
        return;
    }
    struct directory directory = directory_at(note, layout_of(note).directory);
    for (size_t i = 0; i < directory.count; i++) {
        struct entry entry = entry_at(directory, i);
        if (entry.size > FIELD_SIZE)
            number_store(directory.entries + i * ENTRY_SIZE + 8,
                         entry.field - note->offset + offset, FIELD_SIZE, directory.is_big_endian);
    }
    if (note->size < CANON_FOOTER)
        return;
    uint8_t *footer = note->data + note->size - CANON_FOOTER;
    if (memcmp(footer, note->is_big_endian ? "MM\0*" : "II*\0", 4) == 0) {
        uint64_t before = number_load(footer + 4, FIELD_SIZE, note->is_big_endian);
        number_store(footer + 4, before - note->offset + offset, FIELD_SIZE, note->is_big_endian);
    }
}
