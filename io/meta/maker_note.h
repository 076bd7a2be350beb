/* Makers' notes in EXIF. Most are a directory of tags after a signature. Its offsets count from the
 * note itself, or from the TIFF header, so that they break when the note moves. The layouts and
 * tags are as ExifTool's MakerNotes.pm and its tables for each maker have them. */
#ifndef IO_META_MAKER_NOTE_H
#define IO_META_MAKER_NOTE_H

#include "io/util/bytes.h"

struct maker_note {
    uint8_t *data;
    size_t size;
    uint64_t offset;    /* from the TIFF header */
    bool is_big_endian; /* as that header says */
    const char *make;
};

/* Wipes the previews that it holds, and removes the tags that locate them, or anything else that
 * lies after the image. */
void maker_note_drop_previews(const struct maker_note *note);

enum note_mobility {
    NOTE_FIXED, /* it is true only where it is, for all that is known */
    NOTE_SELF_CONTAINED,
    NOTE_MOVABLE, /* by maker_note_move(), into a file of the same byte order */
};

enum note_mobility maker_note_mobility(const struct maker_note *note);

/* Makes the offsets of a movable note true at `offset`. It needs no `make`. */
void maker_note_move(const struct maker_note *note, uint64_t offset);

#endif
