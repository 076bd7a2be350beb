#include "team.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/arithmetic.h"

/* The lowest limit of a control group and those above it. In a container the path may name more
 * than is mounted, and then the top holds the limit. */
static uint64_t limit_of_group(const char *root, char *group, const char *file)
{
    uint64_t limit = UINT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s%s/%s", root, group, file);
        FILE *stream = fopen(path, "re");
        char line[32];
        const char *digits = stream ? fgets(line, sizeof line, stream) : NULL;
        uint64_t bytes;
        if (digits && parse_digits(&digits, &bytes))
            limit = min_u64(limit, bytes);
        if (stream)
            fclose(stream);
    }
    return limit;
}

static uint64_t limit_of_groups(void)
{
    uint64_t limit = UINT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        char *version_1 = strstr(line, ":memory:");
        if (strncmp(line, "0::", 3) == 0)
            limit = min_u64(limit, limit_of_group("/sys/fs/cgroup", line + 3, "memory.max"));
        else if (version_1)
            limit = min_u64(limit, limit_of_group("/sys/fs/cgroup/memory", version_1 + 8,
                                                  "memory.limit_in_bytes"));
    }
    if (groups)
        fclose(groups);
    return limit;
}

uint64_t memory_available(void)
{
    long pages = sysconf(_SC_PHYS_PAGES);
    uint64_t limit = pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : UINT64_MAX;
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0)
        limit = min_u64(limit, address_space.rlim_cur);
    return min_u64(limit, limit_of_groups());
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
