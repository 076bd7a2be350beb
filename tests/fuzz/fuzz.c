/* The entry for libFuzzer. SPARSEHIST_FUZZ says what the bytes are: options, a histogram, or
 * otherwise an image. A file goes through the whole command, so that metadata is carried too. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "arguments.h"
#include "bytes.h"
#include "program.h"

enum {
    MOST_WORDS = 32
};

static void parse_lines(char *lines)
{
    char *words[MOST_WORDS + 1] = {0};
    for (size_t i = 0; i < MOST_WORDS && lines; i++)
        words[i] = strsep(&lines, "\n");
    const char *inputs[MOST_WORDS];
    const struct command *command = NULL;
    struct options options = {.inputs = inputs};
    struct failure failure = {0};
    if (parse_arguments(words, &command, &options, &failure) != (failure.status == STATUS_DONE))
        abort();
}

/* A changed chunk would get no further than its checksum. */
static void mend_png(uint8_t *bytes, size_t size)
{
    for (size_t start = 8; start + 12 <= size && memcmp(bytes, "\x89PNG", 4) == 0;) {
        uint64_t length = number_load(bytes + start, 4, true);
        if (length > size - start - 12)
            return;
        number_store(bytes + start + 8 + length, crc32_z(0, bytes + start + 4, 4 + length), 4,
                     true);
        start += 12 + length;
    }
}

/* The size chooses the command, so that a saved case needs nothing beside it. */
static void run_on_file(const uint8_t *bytes, size_t size, bool is_histogram)
{
    static char *const for_images[][3] = {
        {"equalize", "-q", "-q"},
        {"equalize", "--format=png", "--depth=u8"},
        {"stretch", "--format=tiff", "--color=channels"},
        {"clahe", "--format=jpeg", "--depth=u8"},
        {"count", "--key=color", "--format=json"},
    };
    static char *const for_histograms[][3] = {
        {"stats", "-q", "-q"},
        {"count", "--format=svg", "-q"},
        {"count", "--format=table", "-q"},
        {"count", "--format=json", "--type=u16"},
        {"count", "--format=csv", "--top=3"},
    };
    char *const *chosen = (is_histogram ? for_histograms : for_images)[size % 5];
    int file = memfd_create("case", 0);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    char *words[] = {"sparsehist",
                     chosen[0],
                     chosen[1],
                     chosen[2],
                     path,
                     "-o",
                     "/dev/null",
                     "--device=cpu",
                     "-j1",
                     "--max-pixels=20000",
                     "--max-memory=4M",
                     NULL};
    int status = run_program(sizeof words / sizeof *words - 1, words);
    if (status != STATUS_DONE && status != STATUS_FILE)
        abort();
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *target = getenv("SPARSEHIST_FUZZ");
    uint8_t *bytes = calloc(size + 1, 1);
    if (!bytes || !target)
        abort();
    memcpy(bytes, data, size);
    mend_png(bytes, size);
    if (strcmp(target, "options") == 0)
        parse_lines((char *)bytes);
    else
        run_on_file(bytes, size, strcmp(target, "histogram") == 0);
    free(bytes);
    return 0;
}
