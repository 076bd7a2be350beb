#include "team.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/arithmetic.h"

enum {
    /* Of the memory that there is, for each thread that is allowed. */
    BYTES_PER_THREAD = 64 << 20,
    BYTES_PER_LZMA_THREAD = 256 << 20 /* its encoder takes 94 MiB, however small the chunk */
};

/* The number after `label` at the start of a line; UINT64_MAX if there is none, as for "max". */
static uint64_t read_number(const char *folder, const char *file, const char *label)
{
    char path[2 * PATH_MAX];
    FILE *stream = snprintf(path, sizeof path, "%s/%s", folder, file) < (int)sizeof path
                       ? fopen(path, "re")
                       : NULL;
    uint64_t found = UINT64_MAX;
    for (char line[128]; stream && found == UINT64_MAX && fgets(line, sizeof line, stream);) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        const char *digits = line + strlen(label);
        digits += strspn(digits, " \t");
        uint64_t number;
        found = parse_digits(&digits, &number) ? number : found;
    }
    if (stream)
        fclose(stream);
    return found;
}

/* The lowest limit of a control group and those above it. A container may have only its own part of
 * the tree mounted at `root`, so the group is the longest end of its path that is there. */
static uint64_t limit_of_group(const char *root, const char *group, const char *file)
{
    char folder[PATH_MAX + 128];
    do {
        snprintf(folder, sizeof folder, "%s%s", root, group);
        group += *group ? 1 + strcspn(group + 1, "/") : 0;
    } while (strlen(folder) > strlen(root) && access(folder, F_OK) != 0);
    uint64_t limit = read_number(folder, file, "");
    while (strlen(folder) > strlen(root)) {
        *strrchr(folder, '/') = '\0';
        limit = min_u64(limit, read_number(folder, file, ""));
    }
    return limit;
}

/* A line is "ID:CONTROLLERS:PATH". Version 2 names no controllers, and version 1 is mounted under
 * their list. */
static uint64_t limit_of_line(char *line)
{
    line[strcspn(line, "\n")] = '\0';
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line || *line != '/' || strlen(controllers) > 100)
        return UINT64_MAX;
    if (!*controllers)
        return limit_of_group("/sys/fs/cgroup", line, "memory.max");
    char root[128];
    snprintf(root, sizeof root, "/sys/fs/cgroup/%.100s", controllers);
    return strstr(controllers, "memory") ? limit_of_group(root, line, "memory.limit_in_bytes")
                                         : UINT64_MAX;
}

static uint64_t limit_of_groups(void)
{
    uint64_t limit = UINT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);)
        limit = min_u64(limit, limit_of_line(line));
    if (groups)
        fclose(groups);
    return limit;
}

/* Lowers the memory to what `ulimit` allows, of which the program has `used` some by now. */
static void apply_limit(struct memory *memory, int resource, const char *used)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return;
    uint64_t kibibytes = read_number("/proc/self", "status", used);
    uint64_t taken = kibibytes == UINT64_MAX ? 0 : min_u64(kibibytes * 1024, limit.rlim_cur);
    memory->total = min_u64(memory->total, limit.rlim_cur);
    memory->address_space = min_u64(memory->address_space, limit.rlim_cur - taken);
}

struct memory memory_available(void)
{
    long pages = sysconf(_SC_PHYS_PAGES);
    uint64_t physical = pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : UINT64_MAX;
    struct memory memory = {min_u64(physical, limit_of_groups()), UINT64_MAX};
    apply_limit(&memory, RLIMIT_AS, "VmSize:");
    apply_limit(&memory, RLIMIT_DATA, "VmData:");
    return memory;
}

/* By itself the C library reserves a heap of 64 MiB for a thread, and a stack of 8 MiB. */
static void spare_address_space(uint64_t bytes)
{
#ifdef __GLIBC__
    mallopt(M_ARENA_MAX, (int)min_u64(1 + bytes / (32 * (uint64_t)BYTES_PER_THREAD), 256));
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return;
    if (pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES) == 0)
        pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
#else
    (void)bytes;
#endif
}

uint32_t threads_that_fit(struct memory memory, uint32_t wanted, const char *compression)
{
    if (memory.address_space != UINT64_MAX)
        spare_address_space(memory.address_space);
    bool is_lzma = compression && strcasecmp(compression, "lzma") == 0;
    uint64_t fitting = min_u64(memory.total, memory.address_space) /
                       (is_lzma ? BYTES_PER_LZMA_THREAD : BYTES_PER_THREAD);
    return (uint32_t)max_u64(min_u64(wanted, fitting), 1);
}

struct size_text size_as_text(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0 ? 1 : 0, amount, units[unit]);
    return size;
}

void limit_idle_memory(uint64_t bytes)
{
#ifdef M_MMAP_THRESHOLD
    int kept = (int)min_u64(max_u64(bytes, 1 << 18), 16 << 20);
    mallopt(M_MMAP_THRESHOLD, kept / 2);
    mallopt(M_TRIM_THRESHOLD, kept);
#endif
}
