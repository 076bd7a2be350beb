/* Times the CUDA back end beside its peers and prints a Markdown report. It fails if two results
 * differ; a missed target is only reported. */
#include "sections.h"

#include <cstdio>
#include <cstdlib>
#include <exception>

namespace
{

const char USAGE[] =
    "usage: gpu-bench [--tiny] [--only paper|wide|narrow|pipelines] [--peers FILE]\n"
    "  --tiny   a few keys and one run each, to test this program\n"
    "  --peers  the output of unique.py\n";

const struct Section {
    const char *name;
    void (*report)(Bench &);
} SECTIONS[] = {
    {"paper", report_paper},
    {"wide", report_wide_keys},
    {"narrow", report_narrow_keys},
    {"pipelines", report_pipelines},
};

struct Options {
    bool tiny = false;
    const Section *only = nullptr;
    const char *peers = nullptr;
};

Sizes sizes_for(bool tiny)
{
    Sizes sizes;
    using List = std::vector<unsigned>;
    sizes.paper_keys = tiny ? List{10, 14} : List{10, 12, 14, 16, 18, 20, 22, 24, 26, 28};
    sizes.paper_largest = tiny ? 10 : 20;
    sizes.wide_keys = tiny ? List{9} : List{24, 26};
    sizes.narrow_keys = tiny ? List{14} : List{24, 26, 28};
    sizes.image_sides = tiny ? List{32} : List{512, 2048, 8192};
    sizes.batch_side = tiny ? 8 : 224;
    sizes.batch_images = tiny ? 3 : 256;
    sizes.copy_bytes = size_t{1} << (tiny ? 12 : 29);
    return sizes;
}

const Section *find_section(const std::string &name)
{
    for (const Section &section : SECTIONS)
        if (name == section.name)
            return &section;
    return nullptr;
}

std::optional<Options> parse(int argc, char **argv)
{
    Options options;
    for (int i = 1; i < argc; i++) {
        std::string option = argv[i];
        bool has_value = i + 1 < argc;
        if (option == "--tiny")
            options.tiny = true;
        else if (option == "--peers" && has_value)
            options.peers = argv[++i];
        else if (option == "--only" && has_value && find_section(argv[i + 1]))
            options.only = find_section(argv[++i]);
        else
            return std::nullopt;
    }
    return options;
}

bool run(const Options &options)
{
    Bench bench{sizes_for(options.tiny), Stopwatch{!options.tiny}, {}, {}};
    if (options.peers)
        bench.python_runs = read_python_runs(options.peers);

    puts("# sparsehist on CUDA\n");
    if (options.tiny)
        puts("**This run only tests the benchmark, at tiny sizes. Its times mean nothing.**\n");
    puts("Times are milliseconds by the wall clock: the median of repeated runs, or a single run "
         "where one takes seconds. A first run, not timed, is checked against the CPU. Resident "
         "keys start on the GPU. Our histogram always ends on the host, so the others copy theirs "
         "back too, except where a column says not. \"A over B\" is B's time divided by A's.");
    report_machine(bench);
    for (const Section &section : SECTIONS)
        if (!options.only || options.only == &section)
            section.report(bench);
    bench.report.print_targets(!options.tiny);

    unsigned differences = bench.report.differences();
    if (differences)
        printf("\n**Results that differ from the CPU's: %u.**\n", differences);
    return differences == 0;
}

} // namespace

int main(int argc, char **argv)
{
    try {
        std::optional<Options> options = parse(argc, argv);
        if (options)
            return run(*options) ? EXIT_SUCCESS : EXIT_FAILURE;
        (void)fputs(USAGE, stderr);
        return 2;
    } catch (const std::exception &failure) {
        (void)fprintf(stderr, "gpu-bench: %s\n", failure.what());
        return EXIT_FAILURE;
    }
}
