/* Checking a result, then timing the work that made it. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <functional>

enum class Outcome {
    NOT_RUN,
    TIMED,
    NO_ROOM,
    DIFFERS
};

struct Timing {
    Outcome outcome = Outcome::NOT_RUN;
    double seconds = 0;
};

/* One method's times, by where the keys start and the histogram ends. */
struct Timings {
    Timing resident;     /* device to host */
    Timing no_copy_back; /* device to device */
    Timing from_host;    /* host to host */
};

/* Returns only when the GPU has finished. */
using Work = std::function<void()>;

double seconds_of(const Work &work);

struct Stopwatch {
    bool repeats; /* otherwise the run that is checked is the one that is timed */

    /* A first run warms up and is checked; the time is the median of those that follow. */
    Timing time(const Work &work, const std::function<bool()> &is_right) const;
};

#endif
