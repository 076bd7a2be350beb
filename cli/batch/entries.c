#include "entries.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "paths.h"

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
