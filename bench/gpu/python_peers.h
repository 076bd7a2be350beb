/* The times that unique.py took, in a process of its own. */
#ifndef BENCH_PYTHON_PEERS_H
#define BENCH_PYTHON_PEERS_H

#include "timing.h"

#include <cstdint>
#include <string>
#include <vector>

struct PythonRun {
    std::string peer;
    std::string version;
    unsigned bits = 0;
    unsigned log_keys = 0;
    uint64_t checksum = 0;
    Timings timings;
};

std::vector<PythonRun> read_python_runs(const char *path);

#endif
