#include "output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* /dev/stdout may lead to a regular file that the shell opened, perhaps to append to. */
static bool is_standard_output(const struct stat *file)
{
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(file, &standard);
}

/* `existing` is NULL if there is no such file yet. Sets errno on failure. */
static FILE *open_stream(struct draft *draft, const char *path, const struct stat *existing)
{
    if (existing && is_standard_output(existing))
        return stdout;
    if (existing && !S_ISREG(existing->st_mode))
        return fopen(path, "wbe");
    if (existing && access(path, W_OK) != 0)
        return NULL;
    return draft_open(draft, path, existing) ? draft->stream : NULL;
}

bool output_open(struct output *output, const char *path, const struct stat *protected,
                 struct failure *failure)
{
    bool is_standard = strcmp(path, "-") == 0;
    *output = (struct output){.name = is_standard ? "standard output" : path, .failure = failure};

    struct stat file;
    bool exists = (is_standard ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) == 0;
    if (!exists && errno != ENOENT)
        return fail_errno(failure, output->name, "write", errno);
    if (exists && protected && S_ISREG(file.st_mode) && is_same_file(&file, protected))
        return fail(failure, output->name, "this is the input; use --force to replace it");

    output->stream = open_stream(&output->draft, path, exists ? &file : NULL);
    if (!output->stream)
        return fail_errno(failure, output->name, "write", errno);
    output->is_terminal = isatty(fileno(output->stream));
    return true;
}

bool output_write(struct output *output, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, output->stream) == size ||
           fail_errno(output->failure, output->name, "write", errno);
}

bool flush_checked(FILE *stream, const char *name, struct failure *failure)
{
    return (fflush(stream) == 0 && !ferror(stream)) || fail_errno(failure, name, "write", errno);
}

bool output_commit(struct output *output)
{
    if (!flush_checked(output->stream, output->name, output->failure))
        return false;
    if (!output->draft.stream)
        return true;
    output->stream = NULL;
    return draft_publish(&output->draft) ||
           fail_errno(output->failure, output->name, "write", errno);
}

void output_close(struct output *output)
{
    if (output->stream && output->stream != stdout && output->stream != output->draft.stream)
        fclose(output->stream);
    output->stream = NULL;
    draft_close(&output->draft);
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && dot[1] && !strchr(dot, '/') ? dot + 1 : NULL;
}
