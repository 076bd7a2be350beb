#include "names.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <strings.h>

#include "io/sidecars.h"

enum {
    ENTRIES_A_SEARCH = 1000, /* GDAL lists no more of a folder, and then tries two spellings */
    MAX_EXTENSION = 16,
    MAX_WORLD_ENDINGS = 4
};

/* Of the images that GDAL reads world files for. */
static const char *const image_extensions[] = {"tif", "tiff", "png", "jpg", "jpeg", "jpe",  "pgm",
                                               "ppm", "pnm",  "pbm", "pam", "gif",  "bmp",  "jp2",
                                               "j2k", "ecw",  "sid", "img", "bil",  "webp", "btf"};

enum {
    IMAGE_EXTENSIONS = sizeof image_extensions / sizeof *image_extensions
};

/* PGM and the like are kinds of PNM, whose code is always linked. */
static bool is_pnm(const struct format *format)
{
    return format && !format->package && format->decoder == format_named("pnm")->decoder;
}

bool format_has_sidecars(const struct format *format)
{
    return format == format_named("tiff") || format == format_named("png") ||
           format == format_named("jpeg") || is_pnm(format);
}

/* With their dots, in lower case. */
struct world_endings {
    size_t count;
    char endings[MAX_WORLD_ENDINGS][MAX_EXTENSION + 3];
};

static struct world_endings world_endings(const char *extension, const struct format *format)
{
    struct world_endings all = {0};
    size_t length = extension ? strlen(extension) : 0;
    if (length >= 2 && length <= MAX_EXTENSION && !is_pnm(format)) {
        snprintf(all.endings[0], sizeof *all.endings, ".%c%cw", *extension, extension[length - 1]);
        snprintf(all.endings[1], sizeof *all.endings, ".%.*sw", MAX_EXTENSION, extension);
        for (all.count = 0; all.count < 2; all.count++) {
            for (char *letter = all.endings[all.count]; *letter; letter++)
                *letter = (char)tolower((unsigned char)*letter);
        }
    }
    if (format == format_named("jpeg"))
        memcpy(all.endings[all.count++], ".jpw", sizeof ".jpw");
    memcpy(all.endings[all.count++], ".wld", sizeof ".wld");
    return all;
}

static size_t stem_length(const char *path)
{
    const char *extension = path_extension(path);
    return extension ? (size_t)(extension - 1 - path) : strlen(path);
}

/* Of the image's name, if a sidecar's ending follows it; otherwise 0. */
static size_t length_before_ending(const char *path)
{
    static const char *const endings[] = {".aux.xml", ".msk", ".ovr"};
    size_t length = strlen(path);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        size_t ending = strlen(endings[i]);
        if (length > ending && strcasecmp(path + length - ending, endings[i]) == 0)
            return length - ending;
    }
    return 0;
}

static bool may_be_world_file(const char *path)
{
    const char *extension = path_extension(path);
    return extension && (strcasecmp(extension, "wld") == 0 ||
                         tolower((unsigned char)extension[strlen(extension) - 1]) == 'w');
}

/* ---- Listings. They find any spelling, and spare a batch a dozen failed calls for each file ----
 */

struct listing {
    const char *folder; /* empty, or with its last slash */
    uint64_t searches;
    bool is_whole;
    struct bytes text;  /* the names; none if no name can be a sidecar's */
    const char **names; /* in order, whatever their case */
    size_t count;
};

static int compare_folders(const void *a, const void *b)
{
    return strcmp(((const struct listing *)a)->folder, ((const struct listing *)b)->folder);
}

static int compare_names(const void *a, const void *b)
{
    const char *first = *(const char *const *)a;
    const char *second = *(const char *const *)b;
    int order = strcasecmp(first, second);
    return order ? order : strcmp(second, first);
}

/* Leaves it empty, and not whole, if there are more than `limit` entries. */
static void list_folder(struct listing *listing, uint64_t limit)
{
    DIR *folder = opendir(*listing->folder ? listing->folder : ".");
    if (!folder)
        return;
    size_t count = 0;
    bool has_sidecars = false;
    for (const struct dirent *entry; count <= limit && (errno = 0, entry = readdir(folder));
         count++) {
        bytes_add(&listing->text, entry->d_name, strlen(entry->d_name) + 1);
        has_sidecars |= length_before_ending(entry->d_name) || may_be_world_file(entry->d_name);
    }
    listing->is_whole = count <= limit && !errno && !listing->text.failed;
    closedir(folder);
    if (listing->is_whole && has_sidecars) {
        listing->names = (const char **)calloc(count, sizeof *listing->names);
        listing->is_whole = listing->names != NULL;
    }
    if (!listing->names) {
        bytes_free(&listing->text);
        return;
    }
    FOR_PATHS (name, &listing->text)
        listing->names[listing->count++] = name;
    qsort((void *)listing->names, listing->count, sizeof *listing->names, compare_names);
}

/* NULL unless it is whole, after which it never changes. A huge folder is listed only once enough
 * searches have been made in it to repay that. */
static const struct listing *listing_beside(const char *path)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *listings;
    size_t length = (size_t)(path_leaf(path) - path);
    struct listing *fresh = calloc(1, sizeof *fresh + length + 1);
    if (!fresh)
        return NULL;
    fresh->folder = memcpy(fresh + 1, path, length);
    pthread_mutex_lock(&lock);
    struct listing **place = (struct listing **)tsearch(fresh, &listings, compare_folders);
    struct listing *listing = place ? *place : NULL;
    if (listing && !listing->is_whole) {
        uint64_t searches = ++listing->searches;
        bool is_due = searches == 1 || (searches >= 64 && (searches & (searches - 1)) == 0);
        if (is_due)
            list_folder(listing, ENTRIES_A_SEARCH * divide_up(searches, 16));
    }
    const struct listing *whole = listing && listing->is_whole ? listing : NULL;
    pthread_mutex_unlock(&lock);
    if (listing != fresh)
        free(fresh);
    return whole;
}

static void add_if_file(struct bytes *found, const char *path)
{
    FOR_PATHS (known, found) {
        if (strcmp(known, path) == 0)
            return;
    }
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode))
        bytes_add(found, path, strlen(path) + 1);
}

/* The files that are called as the first `kept` bytes of `path` and then `ending`, in any case. */
static void find_spellings(const char *path, size_t kept, const char *ending, bool is_fresh,
                           struct bytes *found)
{
    char name[PATH_MAX];
    size_t length = kept + strlen(ending);
    if (length >= sizeof name)
        return;
    memcpy(name, path, kept);
    memcpy(name + kept, ending, length - kept + 1);
    char *leaf = name + (path_leaf(name) - name);
    const struct listing *listing = listing_beside(path);
    size_t count = listing ? listing->count : 0;
    size_t first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = (first + end) / 2;
        if (strcasecmp(listing->names[middle], leaf) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    if (listing && !is_fresh && (first == count || strcasecmp(listing->names[first], leaf) != 0))
        return;
    add_if_file(found, name);
    for (char *letter = name + kept; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    add_if_file(found, name);
    for (; first < count && strcasecmp(listing->names[first], leaf) == 0; first++) {
        memcpy(leaf, listing->names[first], strlen(leaf));
        add_if_file(found, name);
    }
}

/* ---- Owners ---- */

bool are_one_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return strcmp(a, b) == 0 || (strcasecmp(a, b) == 0 && stat(a, &first) == 0 &&
                                 stat(b, &second) == 0 && is_same_file(&first, &second));
}

bool find_other_owner(const char *sidecar, const char *image, struct bytes *owner)
{
    struct bytes found = {0};
    size_t kept = length_before_ending(sidecar);
    if (kept > 0) {
        find_spellings(sidecar, kept, "", true, &found);
    } else if (may_be_world_file(sidecar)) {
        kept = stem_length(sidecar);
        for (size_t i = 0; i < IMAGE_EXTENSIONS; i++) {
            const char *extension = image_extensions[i];
            struct world_endings own = world_endings(extension, format_named(extension));
            char ending[MAX_EXTENSION];
            snprintf(ending, sizeof ending, ".%s", extension);
            for (size_t k = 0; k < own.count; k++) {
                if (strcasecmp(sidecar + kept, own.endings[k]) == 0)
                    find_spellings(sidecar, kept, ending, true, &found);
            }
        }
    }
    bool is_found = false;
    FOR_PATHS (path, &found) {
        /* Where a.tif and A.tif both exist, each has only the sidecars that are spelled like it. */
        if (is_found || (image && (strncmp(path, sidecar, kept) != 0 || are_one_file(path, image))))
            continue;
        is_found = true;
        if (owner)
            bytes_print(owner, "%s", path);
    }
    bytes_free(&found);
    return is_found;
}

bool is_sidecar(const char *path)
{
    if (find_other_owner(path, NULL, NULL))
        return true;
    /* Such as a.tif.msk.ovr, after its mask has gone. */
    size_t kept = length_before_ending(path);
    char *rest = kept > 0 ? strndup(path, kept) : NULL;
    bool is_found = rest && length_before_ending(rest) && is_sidecar(rest);
    free(rest);
    return is_found;
}

static void find_own(const char *image, size_t kept, const char *ending, bool is_fresh,
                     struct bytes *found)
{
    struct bytes all = {0};
    find_spellings(image, kept, ending, is_fresh, &all);
    FOR_PATHS (path, &all) {
        /* A.TFW serves a.tif, unless there is an A.tif. */
        if (strncmp(path, image, kept) == 0 || !find_other_owner(path, image, NULL))
            bytes_add(found, path, strlen(path) + 1);
    }
    found->failed |= all.failed;
    bytes_free(&all);
}

void find_sidecars(const char *image, const char *ending, bool is_fresh, struct bytes *found)
{
    find_own(image, strlen(image), ending, is_fresh, found);
}

void find_world_files(const char *image, const struct format *format, bool is_fresh,
                      struct bytes *found)
{
    struct world_endings own = world_endings(path_extension(image), format);
    for (size_t i = 0; i < own.count; i++)
        find_own(image, stem_length(image), own.endings[i], is_fresh, found);
}

void name_world_file(const char *image, const struct format *format, struct bytes *path)
{
    struct world_endings own = world_endings(path_extension(image), format);
    bytes_print(path, "%.*s%s", (int)stem_length(image), image, own.endings[0]);
}
