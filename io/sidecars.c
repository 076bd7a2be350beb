#include "sidecars.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "output.h"

/* The first ending, of a list that NULL ends, under which a file exists. One that starts with a
 * dot is added to the name, and any other replaces its extension. */
static const char *find_sidecar(const char *path, const char *const *endings)
{
    const char *extension = path_extension(path);
    for (; *endings && strcmp(path, "-") != 0; endings++) {
        int kept =
            (int)(**endings == '.' || !extension ? strlen(path) : (size_t)(extension - path));
        char name[PATH_MAX];
        if (snprintf(name, sizeof name, "%.*s%s", kept, path, *endings) < PATH_MAX &&
            access(name, F_OK) == 0)
            return *endings + (**endings == '.');
    }
    return NULL;
}

bool is_sidecar(const char *path)
{
    static const char *const endings[] = {".aux.xml", ".msk", ".ovr"};
    size_t length = strlen(path);
    for (size_t i = 0; i < sizeof endings / sizeof *endings && length < PATH_MAX; i++) {
        size_t kept = length - strlen(endings[i]);
        if (length <= strlen(endings[i]) || strcasecmp(path + kept, endings[i]) != 0)
            continue;
        char image[PATH_MAX];
        struct stat found;
        snprintf(image, sizeof image, "%.*s", (int)kept, path);
        return (stat(image, &found) == 0 && S_ISREG(found.st_mode)) || is_sidecar(image);
    }
    return false;
}

void warn_of_sidecars(const char *input, const char *output, struct failure *failure)
{
    static const char *const unread[] = {"tfw", "pgw", "jgw", "wld", ".msk", ".aux.xml", NULL};
    static const char *const stale[] = {".ovr", ".msk", ".aux.xml", NULL};
    const char *ending = find_sidecar(input, unread);
    if (ending)
        add_warning(failure, input, "the .%s file beside it is neither read nor copied", ending);
    ending = find_sidecar(output, stale);
    if (ending)
        add_warning(failure, output, "the .%s file beside it is of an older image; remove it",
                    ending);
}
