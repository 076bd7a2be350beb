#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "text/style.h"

void report(const char *file, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    fputs("sparsehist: ", stderr);
    if (file) {
        print_escaped(stderr, ESCAPE_TERMINAL, file);
        fputs(": ", stderr);
    }
    print_escaped(stderr, ESCAPE_TERMINAL, message);
    fputc('\n', stderr);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void stopwatch_start(struct stopwatch *stopwatch)
{
    *stopwatch = (struct stopwatch){.latest = now()};
}

void stopwatch_lap(struct stopwatch *stopwatch, enum stage stage)
{
    double time = now();
    stopwatch->seconds[stage] += time - stopwatch->latest;
    stopwatch->ran[stage] = true;
    stopwatch->latest = time;
}

static void report_times(const char *file, const struct stopwatch *stopwatch)
{
    static const char *const names[STAGES] = {"start", "read", "count", "curve", "apply", "write"};
    char stages[STAGES * 48] = "";
    int length = 0;
    double total = 0;
    for (int stage = 0; stage < STAGES; stage++) {
        if (!stopwatch->ran[stage])
            continue;
        total += stopwatch->seconds[stage];
        length += snprintf(stages + length, sizeof stages - (size_t)length, "%s %.1f ms, ",
                           names[stage], stopwatch->seconds[stage] * 1e3);
    }
    report(file, "%stotal %.1f ms", stages, total * 1e3);
}

void report_run(const char *file, const sparsehist_report *run, const struct stopwatch *stopwatch)
{
    report(file, "device %s, algorithm %s, CPU kernels %s, threads %u", run->device,
           *run->algorithm ? run->algorithm : "none", run->cpu_kernels, run->threads);
    if (*run->fallback)
        report(file, "fell back to the CPU: %s", run->fallback);
    report_times(file, stopwatch);
}
