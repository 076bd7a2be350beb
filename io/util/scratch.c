#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_IN_MEMORY = 32 << 20
};

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool fail_scratch(const struct scratch *scratch)
{
    return fail(scratch->failure, scratch->blamed,
                "cannot use a temporary file in %s: %s; set TMPDIR to another folder",
                temporary_folder(), strerror(errno ? errno : EIO));
}

static int open_on_disk(void)
{
    int descriptor = open(temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        return descriptor;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sparsehist-XXXXXX", temporary_folder());
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

bool scratch_open(struct scratch *scratch, uint64_t expected_size, const char *blamed,
                  struct failure *failure)
{
    *scratch = (struct scratch){.blamed = blamed, .failure = failure};
    int descriptor = expected_size <= MAX_IN_MEMORY ? memfd_create("sparsehist", MFD_CLOEXEC) : -1;
    if (descriptor < 0)
        descriptor = open_on_disk();
    if (descriptor < 0)
        return fail_scratch(scratch);
    scratch->stream = fdopen(descriptor, "w+b");
    if (!scratch->stream)
        close(descriptor);
    return scratch->stream || fail_memory(failure, blamed);
}

bool scratch_write(struct scratch *scratch, uint64_t offset, const void *bytes, size_t size)
{
    return write_fully(scratch->stream, offset, bytes, size) || fail_scratch(scratch);
}

bool scratch_read(struct scratch *scratch, uint64_t offset, void *bytes, size_t size)
{
    return read_fully(scratch->stream, offset, bytes, size) || fail_scratch(scratch);
}

void scratch_close(struct scratch *scratch)
{
    if (scratch->stream)
        fclose(scratch->stream);
    scratch->stream = NULL;
}

bool read_fully(FILE *stream, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        errno = 0;
        ssize_t part =
            pread(fileno(stream), (uint8_t *)bytes + done, size - done, (off_t)(offset + done));
        if (part <= 0 && errno != EINTR)
            return false;
        done += part > 0 ? (size_t)part : 0;
    }
    return true;
}

bool write_fully(FILE *stream, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t part = pwrite(fileno(stream), (const uint8_t *)bytes + done, size - done,
                              (off_t)(offset + done));
        if (part < 0 && errno != EINTR)
            return false;
        done += part > 0 ? (size_t)part : 0;
    }
    return true;
}

/* ---- Maps ---- */

enum {
    MAX_RESIDENT = 16 << 20
};

bool file_map_open(struct file_map *map, const struct scratch *scratch, uint64_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(scratch->stream), 0);
    if (bytes == MAP_FAILED)
        return fail_errno(scratch->failure, scratch->blamed, "map into memory", errno);
    *map = (struct file_map){.bytes = bytes, .size = size};
    return true;
}

void file_map_touch(struct file_map *map, uint64_t bytes)
{
    map->touched += bytes;
    if (map->touched < MAX_RESIDENT || !map->bytes)
        return;
    madvise(map->bytes, map->size, MADV_DONTNEED);
    map->touched = 0;
}

void file_map_close(struct file_map *map)
{
    if (map->bytes)
        munmap(map->bytes, map->size);
    map->bytes = NULL;
}
