#include "coverage.h"

#include "load/fatbin.h"
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t fingerprint(const char *text, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at + sizeof hash <= size; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, text + at, sizeof word);
        hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15;
    }
    return hash;
}

/* A new file holds zeros, and one that exists keeps its bytes. */
static void *map_file(const char *folder, uint64_t name, const char *suffix, size_t size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%016" PRIx64 ".%s", folder, name, suffix);
    void *bytes = MAP_FAILED;
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file >= 0 && ftruncate(file, (off_t)size) == 0)
        bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED)
        ptx_quit(EXIT_FAILURE, "cannot record coverage in %s: %s", path, strerror(errno));
    close(file);
    return bytes;
}

struct coverage ptx_coverage_open(const void *wrapper)
{
    const char *folder = getenv("SPARSEHIST_PTX_COVERAGE");
    if (!folder || !*folder)
        return (struct coverage){0};

    char *text = ptx_fatbin_text(wrapper);
    size_t size = strlen(text);
    uint64_t name = fingerprint(text, size);
    char *saved = map_file(folder, name, "ptx", size);
    if (memcmp(saved, text, size) != 0)
        memcpy(saved, text, size);
    munmap(saved, size);
    free(text);
    /* One more, as the instruction that ends the last kernel may lie at the end of the text. */
    return (struct coverage){map_file(folder, name, "reached", size + 1), size + 1};
}

void ptx_coverage_close(struct coverage coverage)
{
    if (coverage.reached)
        munmap(coverage.reached, coverage.size);
}
