#include "paths.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *path_join(const char *folder, const char *name)
{
    bool needs_slash = *folder && *name && folder[strlen(folder) - 1] != '/';
    char *path;
    return asprintf(&path, "%s%s%s", folder, needs_slash ? "/" : "", name) < 0 ? NULL : path;
}

char *path_absolute(const char *path, const char *current_folder)
{
    char *whole = path_join(*path == '/' ? "" : current_folder, path);
    if (!whole)
        return NULL;
    size_t end = 0;
    for (const char *part = whole; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        if (length == 2 && memcmp(part, "..", 2) == 0) {
            while (end > 0 && whole[--end] != '/')
                continue;
        } else if (length != 1 || *part != '.') {
            whole[end++] = '/';
            memmove(whole + end, part, length);
            end += length;
        }
        part += length;
    }
    whole[end] = '\0';
    return whole;
}

const char *path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}

size_t path_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

enum {
    MAX_LINKS = 40 /* that Linux follows */
};

/* Follows the links in as much of the first `length` bytes as exists. */
static char *resolve(const char *path, size_t length)
{
    for (;;) {
        char *start = length ? strndup(path, length) : strdup(".");
        char *real = start ? realpath(start, NULL) : NULL;
        free(start);
        char *whole = real ? path_absolute(path + length + strspn(path + length, "/"), real) : NULL;
        bool is_found = real != NULL;
        free(real);
        if (is_found || length == 0)
            return whole;
        while (--length > 0 && path[length - 1] != '/')
            continue;
    }
}

char *entry_path(const char *path)
{
    return resolve(path, path_folder_length(path));
}

char *target_path(const char *path)
{
    return resolve(path, strlen(path));
}

bool is_same_entry(const char *a, const char *b)
{
    if (strcmp(a + path_folder_length(a), b + path_folder_length(b)) != 0)
        return false;
    char *first = entry_path(a);
    char *second = entry_path(b);
    bool is_same = first && second && strcmp(first, second) == 0;
    free(first);
    free(second);
    return is_same;
}

bool leads_through(const char *path, const char *entry)
{
    char step[2 * PATH_MAX];
    char link[PATH_MAX];
    if (strlen(path) >= PATH_MAX)
        return false;
    memcpy(step, path, strlen(path) + 1);
    for (int links = 0; !is_same_entry(step, entry); links++) {
        ssize_t length = readlink(step, link, sizeof link - 1);
        if (length <= 0 || links == MAX_LINKS)
            return false;
        link[length] = '\0';
        memcpy(step + (*link == '/' ? 0 : path_folder_length(step)), link, (size_t)length + 1);
    }
    return true;
}
