#include "paths.h"

#include <stdio.h>
#include <string.h>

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
