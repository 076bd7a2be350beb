/* The table of whole operations, pixels to pixels: what `auto` has to choose between. */
#include "device_array.h"
#include "library.h"
#include "sections.h"

#include <algorithm>

namespace
{

enum class Operation {
    EQUALIZE,
    CLAHE
};

/* Square images, each with a histogram of its own. */
struct Job {
    const char *name;
    Operation operation;
    unsigned bits;
    unsigned side;
    unsigned channels = 1;
    unsigned images = 1;

    size_t samples() const
    {
        return size_t{side} * side * channels * images;
    }
};

template <typename Sample>
void run(const Context &context, const Job &job, const Sample *from, Sample *to,
         sparsehist_memory memory)
{
    sparsehist_view source = view_of(from, job.side, memory);
    source.height = job.side;
    source.channels = job.channels;
    source.pages = job.images;
    sparsehist_view destination = source;
    destination.data = to;
    sparsehist_curve_options options{};
    options.size = sizeof options;
    options.scope = job.images > 1 ? SPARSEHIST_SCOPE_PAGE : SPARSEHIST_SCOPE_VIEW;
    sparsehist_error error;
    check(job.operation == Operation::CLAHE
              ? sparsehist_clahe(context.get(), &source, &destination, nullptr, &options, &error)
              : sparsehist_equalize(context.get(), &source, &destination, &options, &error),
          error);
}

template <typename Sample> Cells time_job(Bench &bench, const Job &job)
{
    auto pixels = random_keys<Sample>(job.samples(), job.bits);
    std::vector<Sample> expected(pixels.size()), result(pixels.size());
    Context cpu = new_context(SPARSEHIST_DEVICE_CPU), cuda = new_context(SPARSEHIST_DEVICE_CUDA);
    run(cpu, job, pixels.data(), expected.data(), SPARSEHIST_MEMORY_HOST);

    auto time_from_host = [&](const Context &context) {
        std::fill(result.begin(), result.end(), Sample{});
        return bench.stopwatch.time(
            [&] { run(context, job, pixels.data(), result.data(), SPARSEHIST_MEMORY_HOST); },
            [&] { return result == expected; });
    };
    DeviceArray<Sample> source(pixels), destination(result);
    Timing resident = bench.stopwatch.time(
        [&] { run(cuda, job, source.data(), destination.data(), SPARSEHIST_MEMORY_CUDA); },
        [&] {
            destination.download(result, result.size());
            return result == expected;
        });
    Timing from_host = time_from_host(cuda), on_cpu = time_from_host(cpu);
    return {bench.report.cell(resident), bench.report.cell(from_host), bench.report.cell(on_cpu),
            ratio_cell(speedup(from_host, on_cpu))};
}

template <typename Sample> void print_job(Bench &bench, const Job &job)
{
    std::string side = std::to_string(job.side);
    std::string name = std::string(job.name) + ", " +
                       (job.images > 1 ? std::to_string(job.images) + " of " : "") + side + "x" +
                       side;
    if_there_is_room(name, 8 * sizeof(Sample) * job.samples(), [&] {
        Cells cells = time_job<Sample>(bench, job);
        cells.insert(cells.begin(), name);
        print_row(cells);
    });
}

} // namespace

void report_pipelines(Bench &bench)
{
    print_table_head("Whole operations",
                     "Random pixels, with CUDA already started. Resident pixels stay on the GPU; "
                     "those from the host go back to it. The CPU may use every thread.",
                     {"operation", "CUDA, resident", "CUDA, from the host", "CPU",
                      "CUDA from the host over CPU"});
    const Sizes &sizes = bench.sizes;
    for (unsigned side : sizes.image_sides) {
        print_job<uint8_t>(bench, {"equalize u8", Operation::EQUALIZE, 8, side});
        print_job<uint16_t>(bench, {"equalize u16", Operation::EQUALIZE, 16, side});
        print_job<float>(bench, {"equalize f32", Operation::EQUALIZE, 24, side});
        print_job<uint8_t>(bench, {"CLAHE u8", Operation::CLAHE, 8, side});
        print_job<uint16_t>(bench, {"CLAHE u16", Operation::CLAHE, 16, side});
    }
    print_job<uint8_t>(bench, {"equalize each RGB u8 image", Operation::EQUALIZE, 8,
                               sizes.batch_side, 3, sizes.batch_images});
}
