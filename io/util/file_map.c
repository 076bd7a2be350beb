#include "file_map.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    MAX_RESIDENT = 16 << 20
};

bool file_map_open(struct file_map *map, FILE *stream, uint64_t size, const char *name,
                   struct failure *failure)
{
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(stream), 0);
    if (bytes == MAP_FAILED)
        return fail_errno(failure, name, "map into memory", errno);
    *map = (struct file_map){.bytes = bytes, .size = size};
    return true;
}

void file_map_touch(struct file_map *map, uint64_t bytes)
{
    map->touched += bytes;
    if (map->touched < MAX_RESIDENT || map->size <= MAX_RESIDENT)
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
