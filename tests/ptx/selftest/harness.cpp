/* Runs the tests of the file whose name is given, or of all. */
#include "harness.h"

#include <cstdio>
#include <cstring>
#include <random>

namespace
{

struct Test {
    const char *file;
    const char *name;
    void (*run)();
};

std::vector<Test> &tests()
{
    static std::vector<Test> all;
    return all;
}

int failures;

bool passes(const Test &test, ptx_settings settings)
{
    int failures_before = failures;
    ptx_set_settings(settings);
    ptx_reset();
    test.run();
    cudaDeviceSynchronize();
    ptx_counters counters = ptx_get_counters();
    CHECK(counters.faults == 0);
    CHECK(counters.allocations == 0 && counters.bytes == 0 && counters.handles == 0);
    return failures == failures_before;
}

} // namespace

bool add_test(const char *file, const char *name, void (*run)())
{
    tests().push_back({file, name, run});
    return true;
}

void fail(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    failures++;
}

bool faulted(const char *words)
{
    return cudaDeviceSynchronize() != cudaSuccess && strstr(ptx_first_fault(), words);
}

bool caught(const char *words)
{
    bool found = faulted(words);
    ptx_reset();
    return found;
}

std::vector<uint64_t> random_values(size_t count)
{
    std::mt19937_64 generator(count);
    std::vector<uint64_t> values(count);
    for (uint64_t &value : values)
        value = generator();
    return values;
}

int main(int argc, char **argv)
{
    ptx_settings forward = ptx_get_settings();
    ptx_settings backward = forward;
    forward.reverse = false;
    backward.reverse = true;
    int count = 0;
    for (const Test &test : tests()) {
        if (argc > 1 && !strstr(test.file, argv[1]))
            continue;
        bool passed = passes(test, forward) && passes(test, backward);
        fprintf(stderr, "%s %s\n", passed ? "ok    " : "FAILED", test.name);
        count++;
    }
    return failures > 0 || count == 0;
}
