#include "files.h"
#include "io/output.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/atomic_file.h"
#include "io/format.h"
#include "paths.h"

static void add_file(const struct gathering *gathering, const char *path, const char *name,
                     const struct stat *identity, struct file file)
{
    struct bytes *items = &gathering->files->items;
    file.path = strdup(path);
    file.name = name && file_is_input(&file) ? strdup(name) : NULL;
    file.is_regular = identity && S_ISREG(identity->st_mode);
    if (file.is_regular) {
        file.device = identity->st_dev;
        file.inode = identity->st_ino;
        file.size = (uint64_t)identity->st_size;
    }
    items->failed |= !file.path || (name && file_is_input(&file) && !file.name);
    bytes_add(items, &file, sizeof file);
    if (items->failed) {
        free(file.path);
        free(file.name);
    }
}

void gather_ignored(const struct gathering *gathering, const char *path, enum precheck precheck)
{
    add_file(gathering, path, NULL, NULL, (struct file){.precheck = precheck});
}

static void add_unreadable(const struct gathering *gathering, const char *path, int code)
{
    add_file(gathering, path, NULL, NULL,
             (struct file){.code = code, .precheck = PRECHECK_UNREADABLE});
}

bool is_output_folder(const struct gathering *gathering, const struct stat *folder)
{
    return gathering->has_output_folder && is_same_file(folder, &gathering->output_folder);
}

/* Such a file is taken whatever it holds, so that an empty or garbled one is an error. But macOS
 * keeps a file's attributes in another of the same name after "._". */
static bool is_named_as_input(const struct gathering *gathering, const char *leaf)
{
    const char *extension = path_extension(leaf);
    if (!extension || strncmp(leaf, "._", 2) == 0)
        return false;
    if (!gathering->input_policy.takes_histograms)
        return format_named(extension) != NULL;
    return !strcasecmp(extension, "json") || !strcasecmp(extension, "csv") ||
           !strcasecmp(extension, "tsv");
}

static bool holds_image(const struct gathering *gathering, const char *path)
{
    if (gathering->input_policy.takes_histograms ||
        is_temporary_name(path + path_folder_length(path)))
        return false;
    struct input input;
    struct failure ignored = {0};
    bool is_image = input_open(&input, path, &ignored) && format_of(&input);
    input_close(&input);
    return is_image;
}

/* A folder that is still to be entered, or a file. */
struct entry {
    char *path;
    char *name;
};

static int compare_backwards(const void *a, const void *b)
{
    return strcmp(((const struct entry *)b)->path, ((const struct entry *)a)->path);
}

/* Puts a folder's entries on the stack, so that they come off it in the order of their bytes. */
static void push_entries(const struct gathering *gathering, const char *path, const char *name,
                         struct bytes *stack)
{
    DIR *folder = opendir(path);
    if (!folder) {
        add_unreadable(gathering, path, errno);
        return;
    }
    size_t start = stack->size;
    for (const struct dirent *found; (errno = 0, found = readdir(folder));) {
        if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0)
            continue;
        struct entry entry = {path_join(path, found->d_name),
                              name ? path_join(name, found->d_name) : NULL};
        stack->failed |= !entry.path || (name && !entry.name);
        bytes_add(stack, &entry, sizeof entry);
        if (stack->failed) {
            free(entry.path);
            free(entry.name);
        }
    }
    if (errno)
        add_unreadable(gathering, path, errno);
    closedir(folder);
    if (stack->size > start)
        qsort(stack->data + start, (stack->size - start) / sizeof(struct entry),
              sizeof(struct entry), compare_backwards);
}

/* A link to a folder is not followed: it may loop, or lead to files that count already. */
static void visit(const struct gathering *gathering, struct entry entry, struct bytes *stack)
{
    bool is_named = is_named_as_input(gathering, entry.path + path_folder_length(entry.path));
    struct stat found;
    if (lstat(entry.path, &found) != 0) {
        add_unreadable(gathering, entry.path, errno);
        return;
    }
    bool is_link = S_ISLNK(found.st_mode);
    bool is_dangling = is_link && stat(entry.path, &found) != 0;
    if (is_dangling && is_named)
        add_unreadable(gathering, entry.path, errno);
    else if (S_ISDIR(found.st_mode) && is_output_folder(gathering, &found))
        return;
    else if (S_ISDIR(found.st_mode) && is_link)
        gather_ignored(gathering, entry.path, PRECHECK_LINKED_FOLDER);
    else if (S_ISDIR(found.st_mode))
        push_entries(gathering, entry.path, entry.name, stack);
    else if (S_ISREG(found.st_mode) && (is_named || holds_image(gathering, entry.path)))
        add_file(gathering, entry.path, entry.name, &found, (struct file){.is_found = true});
    else
        gather_ignored(gathering, entry.path, PRECHECK_FOREIGN);
}

static void walk(const struct gathering *gathering, const char *path, const char *name)
{
    struct bytes stack = {0};
    push_entries(gathering, path, name, &stack);
    while (stack.size > 0) {
        struct entry entry;
        stack.size -= sizeof entry;
        memcpy(&entry, stack.data + stack.size, sizeof entry);
        visit(gathering, entry, &stack);
        free(entry.path);
        free(entry.name);
    }
    gathering->files->items.failed |= stack.failed;
    bytes_free(&stack);
}

void gather_named(const struct gathering *gathering, const char *path, const char *name)
{
    struct stat found;
    if (!input_find(path, &found))
        add_unreadable(gathering, path, errno);
    else if (!S_ISDIR(found.st_mode) || is_standard_stream(path))
        add_file(gathering, path, name, &found, (struct file){0});
    else if (gathering->recurses)
        walk(gathering, path, name);
    else
        add_file(gathering, path, NULL, NULL, (struct file){.precheck = PRECHECK_FOLDER});
}
