/* Adding a file, or all that is in a folder, to the files of a run. */
#ifndef CLI_FOLDER_H
#define CLI_FOLDER_H

#include "files.h"

struct gathering {
    struct files *files;
    struct input_policy input_policy;
    bool recurses;
    bool has_output_folder;
    struct stat output_folder; /* which is never entered */
};

/* Adds what the user named. `name` is the output's under -o, or NULL. Memory that runs short is
 * noted in the files' items. */
void gather_named(const struct gathering *gathering, const char *path, const char *name);

/* Adds a file only to be counted in the summary. */
void gather_ignored(const struct gathering *gathering, const char *path, enum precheck precheck);

bool is_output_folder(const struct gathering *gathering, const struct stat *folder);

#endif
