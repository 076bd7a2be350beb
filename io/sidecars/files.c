/* Reading an input's sidecars, and giving an output its own. */
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/number.h"
#include "io/meta/gdal.h"
#include "io/sidecars.h"
#include "names.h"

#define SPACES " \t\r\n"

/* Messages outlive a sidecar's path, so they blame its image. */
static bool fail_beside(struct failure *failure, const char *image, const char *action,
                        const char *sidecar)
{
    return fail(failure, image, "cannot %s %s: %s", action, path_leaf(sidecar), strerror(errno));
}

/* Sets errno on failure. */
static bool read_whole(const char *path, struct bytes *text)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char part[4096];
    for (size_t size = sizeof part; size == sizeof part && !text->failed;) {
        size = fread(part, 1, sizeof part, file);
        bytes_add(text, part, size);
    }
    int code = text->failed ? ENOMEM : ferror(file) ? errno : 0;
    fclose(file);
    errno = code;
    return code == 0;
}

/* Six lines that are not blank, of a matrix that GDAL does not take for empty. */
static bool is_world_file(const char *text)
{
    bool is_set[6];
    for (size_t i = 0; i < sizeof is_set; i++, text += strcspn(text, "\r\n")) {
        text += strspn(text, SPACES);
        if (!*text)
            return false;
        sparsehist_number number = gdal_parse_nodata(text);
        is_set[i] = number.kind && number_as_double(number) != 0;
    }
    return (is_set[0] || is_set[2]) && (is_set[1] || is_set[3]);
}

/* GDAL takes the first that makes sense. Where none does, another program may still read the first.
 * Sets errno, and leaves the culprit in `path`, on failure. */
static bool choose_world_file(const struct bytes *found, struct bytes *path, struct bytes *text)
{
    FOR_PATHS (each, found) {
        struct bytes own = {0};
        bool is_read = read_whole(each, &own);
        int code = errno;
        bool is_last = !is_read || is_world_file(bytes_text(&own));
        if (is_last || path->size == 0) {
            bytes_free(text);
            *text = own;
            path->size = 0;
            bytes_print(path, "%s", each);
        } else {
            bytes_free(&own);
        }
        errno = code;
        if (is_last)
            return is_read;
    }
    return true;
}

static bool read_pam(struct pam *pam, const char *path, const struct reader *reader)
{
    if (!read_whole(path, &pam->text))
        return fail_beside(reader->input->failure, reader->input->name, "read", path);
    const char *text = bytes_text(&pam->text);
    /* A full disk or a crash leaves an empty one, which has nothing to lose. */
    if (!text[strspn(text, SPACES)] || xml_parse(&pam->xml, text, pam->text.size))
        return true;
    if (pam->xml.is_out_of_memory)
        return reader_fail_memory(reader);
    char place[32] = "";
    if (pam->xml.line)
        snprintf(place, sizeof place, "line %lu: ", pam->xml.line);
    struct input *input = reader->input;
    if (!reader->options.ignores_nodata)
        return fail_because(input->failure,
                            reader->options.is_mask ? CAUSE_OTHER : CAUSE_BROKEN_AUX, input->name,
                            "cannot read %s, which may hold its nodata: %s%s; mend or remove it",
                            path_leaf(path), place, pam->xml.error);
    add_warning(input->failure, input->name,
                "cannot read %s, so all that it says is left out: %s%s", path_leaf(path), place,
                pam->xml.error);
    xml_free(&pam->xml);
    pam->xml = (struct xml){0};
    bytes_free(&pam->text);
    return true;
}

/* Looks for the kinds that are still missing. */
static void find_beside(const char *image, const struct format *format, struct bytes *aux,
                        struct bytes *mask, struct bytes *worlds)
{
    if (aux->size == 0)
        find_sidecars(image, ".aux.xml", false, aux);
    if (mask->size == 0)
        find_sidecars(image, ".msk", false, mask);
    if (worlds->size == 0)
        find_world_files(image, format, false, worlds);
}

bool sidecars_read(struct sidecars *sidecars, const char *path, const struct reader *reader)
{
    const struct format *format = reader->description.format;
    *sidecars = (struct sidecars){.image = reader->input->identity};
    if (is_standard_stream(path) || !S_ISREG(sidecars->image.st_mode) ||
        !format_has_sidecars(format))
        return true;
    struct bytes aux = {0};
    struct bytes worlds = {0};
    find_beside(path, format, &aux, &sidecars->mask_path, &worlds);
    struct stat entry;
    char target[PATH_MAX];
    if (lstat(path, &entry) == 0 && S_ISLNK(entry.st_mode) && realpath(path, target))
        find_beside(target, format, &aux, &sidecars->mask_path, &worlds);
    bool is_read = (aux.size == 0 || read_pam(&sidecars->pam, bytes_text(&aux), reader)) &&
                   (choose_world_file(&worlds, &sidecars->world_path, &sidecars->world) ||
                    fail_beside(reader->input->failure, reader->input->name, "read",
                                bytes_text(&sidecars->world_path)));
    if (aux.failed || worlds.failed || sidecars->mask_path.failed || sidecars->world_path.failed)
        is_read = reader_fail_memory(reader);
    bytes_free(&aux);
    bytes_free(&worlds);
    return is_read;
}

void sidecars_free(struct sidecars *sidecars)
{
    xml_free(&sidecars->pam.xml);
    bytes_free(&sidecars->pam.text);
    bytes_free(&sidecars->world);
    bytes_free(&sidecars->world_path);
    bytes_free(&sidecars->mask_path);
}

/* ---- The output's ---- */

bool sidecars_suit(const struct format *format, const struct output *output)
{
    return output->atomic.stream && format_has_sidecars(format);
}

/* A sidecar that is written, and has yet to take its name. */
struct pending {
    struct pending *next;
    struct output output;
    char path[];
};

struct update {
    const struct sidecars *from;
    const struct sidecar_plan *plan;
    struct output *image;
    bool replaces;
    bool is_in_place;
    struct pending *pending;
    struct bytes stale;  /* paths */
    struct failure *own; /* of the pending files */
};

static bool is_file(const char *path, const struct stat *file)
{
    struct stat found;
    return stat(path, &found) == 0 && is_same_file(&found, file);
}

static bool are_same_file(const char *a, const char *b)
{
    struct stat file;
    return stat(a, &file) == 0 && is_file(b, &file);
}

static bool blame_image(const struct update *update)
{
    return fail(update->image->failure, update->image->name, "%s: %s",
                update->own->file ? path_leaf(update->own->file) : "a sidecar",
                update->own->message);
}

/* NULL after a failure. */
static struct output *start_sidecar(struct update *update, const char *name, const char *ending)
{
    size_t size = strlen(name) + strlen(ending) + 1;
    struct pending *file = calloc(1, sizeof *file + size);
    update->own = update->own ? update->own : calloc(1, sizeof *update->own);
    if (!file || !update->own) {
        free(file);
        fail_memory(update->image->failure, update->image->name);
        return NULL;
    }
    snprintf(file->path, size, "%s%s", name, ending);
    file->next = update->pending;
    update->pending = file;
    struct stat old;
    if (lstat(file->path, &old) == 0 && S_ISDIR(old.st_mode))
        fail_errno(update->own, file->path, "write", EISDIR);
    else if (output_open_in_tree(&file->output, file->path, true, update->own))
        return &file->output;
    blame_image(update);
    return NULL;
}

static bool add_text(struct update *update, const char *name, const char *ending,
                     const struct bytes *text)
{
    struct output *output = start_sidecar(update, name, ending);
    return output && ((output_write(output, bytes_text(text), text->size) &&
                       flush_checked(output->stream, output->name, update->own)) ||
                      blame_image(update));
}

static bool add_copy(struct update *update, const char *name, const char *ending, const char *from)
{
    struct output *output = start_sidecar(update, name, ending);
    if (!output)
        return false;
    struct input input;
    char part[1 << 14];
    bool is_copied = input_open(&input, from, update->own);
    for (uint64_t left = input.size, size; is_copied && left > 0; left -= size) {
        size = min_u64(left, sizeof part);
        is_copied = input_read(&input, part, size) && output_write(output, part, size);
    }
    input_close(&input);
    return (is_copied && flush_checked(output->stream, output->name, update->own)) ||
           blame_image(update);
}

/* With their own sidecars: overviews have statistics, and masks have overviews. Spares `kept`. */
static void mark_stale(struct update *update, const char *name, const char *ending,
                       const char *kept)
{
    struct bytes found = {0};
    find_sidecars(name, ending, update->replaces, &found);
    FOR_PATHS (path, &found) {
        if (is_file(path, &update->from->image) || are_same_file(path, kept))
            continue;
        bytes_add(&update->stale, path, strlen(path) + 1);
        mark_stale(update, path, ".ovr", "");
        mark_stale(update, path, ".aux.xml", "");
    }
    update->stale.failed |= found.failed;
    bytes_free(&found);
}

static bool update_mask(struct update *update, const char *name)
{
    const char *own = bytes_text(&update->from->mask_path);
    struct bytes found = {0};
    find_sidecars(name, ".msk", update->replaces, &found);
    const struct msk *new_mask = &update->plan->new_mask;
    bool is_there = (update->is_in_place || update->plan->carries_mask) && *own &&
                    !msk_is_open(new_mask) && are_same_file(bytes_text(&found), own);
    bytes_free(&found);
    mark_stale(update, name, ".msk", is_there ? own : "");
    if (msk_is_open(new_mask)) {
        struct output *output = start_sidecar(update, name, ".msk");
        return output && (msk_write(new_mask, output) || blame_image(update));
    }
    return is_there || !update->plan->carries_mask || add_copy(update, name, ".msk", own);
}

/* A world file goes by the stem of a name, which other images can share. */
static bool is_of_another(const struct update *update, const char *path, const char *name,
                          struct bytes *owner)
{
    return find_other_owner(path, name, owner) ||
           (!update->is_in_place && are_same_file(path, bytes_text(&update->from->world_path)));
}

static bool replace_world_files(struct update *update, const char *name, const struct bytes *found)
{
    struct failure *failure = update->image->failure;
    const bool carries = update->plan->carries_world;
    struct bytes target = {0};
    name_world_file(name, update->plan->format, &target);
    bool is_done = !target.failed || fail_memory(failure, update->image->name);
    FOR_PATHS (path, found) {
        struct bytes owner = {0};
        bool is_target = strcasecmp(path, bytes_text(&target)) == 0;
        bool is_shared = is_of_another(update, path, name, &owner);
        const char *whose = owner.size ? path_leaf(bytes_text(&owner)) : "another image";
        /* Beside a new name, a .wld may be of an image of any kind. */
        is_shared |= !update->replaces && !is_target && !strcasecmp(path_extension(path), "wld");
        if (!is_shared)
            bytes_add(&update->stale, path, strlen(path) + 1);
        else if (carries && is_target)
            is_done = fail(failure, update->image->name,
                           "its world file would replace %s, which places %s; choose another name",
                           path_leaf(path), whose);
        else if (!carries)
            add_warning(failure, update->image->name,
                        "GIS programs will take %s, of %s, for its own", path_leaf(path), whose);
        bytes_free(&owner);
    }
    is_done =
        is_done && (!carries || add_text(update, bytes_text(&target), "", &update->from->world));
    bytes_free(&target);
    return is_done;
}

static bool update_world_files(struct update *update, const char *name)
{
    const struct bytes *wanted = &update->from->world;
    const bool carries = update->plan->carries_world;
    struct bytes found = {0};
    struct bytes path = {0};
    struct bytes text = {0};
    find_world_files(name, update->plan->format, update->replaces || carries, &found);
    bool is_there = carries && found.size > 0 && choose_world_file(&found, &path, &text) &&
                    text.size == wanted->size &&
                    memcmp(bytes_text(&text), bytes_text(wanted), text.size) == 0;
    bool is_done = is_there || replace_world_files(update, name, &found);
    update->stale.failed |= found.failed;
    bytes_free(&found);
    bytes_free(&path);
    bytes_free(&text);
    return is_done;
}

/* Whether the file says nothing, or just what was read. */
static bool holds_only(const char *path, const struct bytes *known)
{
    struct bytes text = {0};
    bool is_same = read_whole(path, &text) &&
                   (strspn(bytes_text(&text), SPACES) == text.size ||
                    (text.size == known->size && memcmp(text.data, known->data, text.size) == 0));
    bytes_free(&text);
    return is_same;
}

static bool is_copy_of(const char *path, const char *original)
{
    struct bytes text = {0};
    bool is_same =
        are_same_file(path, original) || (read_whole(original, &text) && holds_only(path, &text));
    bytes_free(&text);
    return is_same;
}

/* In place, the sidecars under each name of the image are the input's. One that was not read, as it
 * is broken or lies at the other end of a link, would be lost. */
static bool expect_all_read(const struct update *update, const char *name)
{
    const struct sidecars *from = update->from;
    struct bytes aux = {0};
    struct bytes mask = {0};
    struct bytes worlds = {0};
    struct bytes world = {0};
    struct bytes text = {0};
    find_beside(name, update->plan->format, &aux, &mask, &worlds);
    choose_world_file(&worlds, &world, &text);
    const struct bytes *unread =
        aux.size && !holds_only(bytes_text(&aux), &from->pam.text)                  ? &aux
        : mask.size && !is_copy_of(bytes_text(&mask), bytes_text(&from->mask_path)) ? &mask
        : world.size && !holds_only(bytes_text(&world), &from->world)               ? &world
                                                                                    : NULL;
    if (unread)
        fail(update->image->failure, update->image->name,
             "%s was not read, and would be lost; remove it, or write elsewhere",
             bytes_text(unread));
    bytes_free(&aux);
    bytes_free(&mask);
    bytes_free(&worlds);
    bytes_free(&world);
    bytes_free(&text);
    return !unread;
}

static bool expect_unused(const struct update *update, const char *path)
{
    const struct sidecar_plan *plan = update->plan;
    for (size_t i = 0; i < sizeof plan->spared / sizeof *plan->spared; i++) {
        if (plan->spared[i] && are_same_file(path, plan->spared[i]))
            return fail_because(update->image->failure, CAUSE_SIDECAR_IN_USE, update->image->name,
                                "%s, which this run reads, would be lost as its outdated sidecar",
                                path_leaf(path));
    }
    return true;
}

static bool spares_files_in_use(const struct update *update)
{
    bool spares = true;
    FOR_PATHS (path, &update->stale)
        spares = spares && expect_unused(update, path);
    for (const struct pending *file = update->pending; file; file = file->next)
        spares = spares && expect_unused(update, file->path);
    return spares;
}

static bool prepare(struct update *update, const char *name)
{
    const struct bytes *aux = &update->plan->aux;
    if (update->is_in_place && !expect_all_read(update, name))
        return false;
    mark_stale(update, name, ".ovr", "");
    mark_stale(update, name, ".aux.xml", "");
    return update_world_files(update, name) && update_mask(update, name) &&
           (aux->size == 0 || add_text(update, name, ".aux.xml", aux)) &&
           (!update->stale.failed || fail_memory(update->image->failure, update->image->name));
}

static bool apply(struct update *update, bool syncs)
{
    FOR_PATHS (path, &update->stale) {
        bool is_replaced = false;
        for (const struct pending *file = update->pending; file; file = file->next)
            is_replaced |= are_one_file(path, file->path);
        if (!is_replaced && unlink(path) != 0 && errno != ENOENT)
            return fail_beside(update->image->failure, update->image->name, "remove the outdated",
                               path);
    }
    for (struct pending *file = update->pending; file; file = file->next) {
        if (!output_commit(&file->output, syncs))
            return blame_image(update);
    }
    return true;
}

bool sidecars_commit(const struct sidecars *from, const struct sidecar_plan *plan,
                     struct output *output, bool syncs)
{
    if (!plan->format || !sidecars_suit(plan->format, output))
        return output_commit(output, syncs);
    const char *target = output->atomic.target; /* another name, if the output is a link */
    struct stat old;
    struct update update = {from, plan, output, .replaces = stat(target, &old) == 0};
    update.is_in_place = update.replaces && is_same_file(&old, &from->image);
    bool is_done = flush_checked(output->stream, output->name, output->failure) &&
                   prepare(&update, target) &&
                   (strcmp(target, output->name) == 0 || prepare(&update, output->name)) &&
                   spares_files_in_use(&update);
    /* A new image comes last, so that a resumed run, which skips it, has missed nothing. An old one
     * keeps its sidecars for as long as it exists. */
    is_done = is_done && (update.replaces ? output_commit(output, syncs) && apply(&update, syncs)
                                          : apply(&update, syncs) && output_commit(output, syncs));
    for (struct pending *file = update.pending, *next; file; file = next) {
        next = file->next;
        output_close(&file->output);
        free(file);
    }
    bytes_free(&update.stale);
    free(update.own);
    return is_done;
}
