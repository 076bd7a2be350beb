/* The tables of counting alone. */
#include "library.h"
#include "peers.h"
#include "sections.h"

#include <algorithm>

namespace
{

/* The speed-up over a sequential loop in the last column of the paper's Table 2. */
constexpr double PUBLISHED_SPEEDUP = 2.89;

/* A generous bound for keys that are mostly distinct: the keys, their rows, and a merge's copy. */
constexpr size_t HOST_BYTES_A_WIDE_KEY = 48;

template <typename Key>
Timings time_ours(Stopwatch stopwatch, const Input<Key> &input, sparsehist_algorithm algorithm)
{
    Context context = new_context(SPARSEHIST_DEVICE_CUDA, algorithm);
    auto time = [&](const Key *keys, sparsehist_memory memory) {
        sparsehist_view view = view_of(keys, input.on_host.size(), memory);
        Histogram histogram;
        auto work = [&] {
            histogram.reset();
            histogram = count(context, view);
        };
        return stopwatch.time(work, [&] { return checksum_of(histogram) == input.checksum; });
    };
    return {time(input.on_device.data(), SPARSEHIST_MEMORY_CUDA), Timing{},
            time(input.on_host.data(), SPARSEHIST_MEMORY_HOST)};
}

template <typename Key> uint64_t checksum_on_cpu(const std::vector<Key> &keys)
{
    return checksum_of(count(new_context(SPARSEHIST_DEVICE_CPU),
                             view_of(keys.data(), keys.size(), SPARSEHIST_MEMORY_HOST)));
}

Timing time_sequential_loop(Stopwatch stopwatch, const Input<int32_t> &input, size_t bins)
{
    std::vector<uint32_t> counts(bins);
    auto work = [&] {
        std::fill(counts.begin(), counts.end(), 0);
        for (int32_t key : input.on_host)
            counts[key]++;
    };
    return stopwatch.time(work, [&] { return checksum_of_table(counts) == input.checksum; });
}

void print_paper_row(Bench &bench, unsigned log_keys)
{
    auto keys = random_keys<int32_t>(size_t{1} << log_keys, log_keys - 2);
    DeviceArray<int32_t> on_device(keys);
    Input<int32_t> input{keys, on_device, checksum_on_cpu(keys)};
    Timing loop = time_sequential_loop(bench.stopwatch, input, keys.size() / 4);
    Timings paper = time_ours(bench.stopwatch, input, SPARSEHIST_ALGORITHM_PAPER);
    Timings tuned = time_ours(bench.stopwatch, input, SPARSEHIST_ALGORITHM_AUTO);
    Timings thrust = time_thrust(bench.stopwatch, input);

    Cells cells{power_of_two(log_keys)};
    for (Timing timing : {loop, paper.resident, tuned.resident, thrust.resident,
                          thrust.no_copy_back, paper.from_host, tuned.from_host, thrust.from_host})
        cells.push_back(bench.report.cell(timing));
    Ratio over_loop = speedup(tuned.resident, loop);
    cells.push_back(ratio_cell(over_loop));
    print_row(cells);
    if (log_keys == bench.sizes.paper_largest)
        bench.report.add_target(cells[0] + " keys: tuned over the sequential loop", over_loop,
                                PUBLISHED_SPEEDUP);
}

Cells method_columns(const char *last)
{
    return {"keys", "method", "resident", "resident, no copy back", "from the host", last};
}

void print_method(Report &report, const std::string &keys, const std::string &method,
                  const Timings &timings, Ratio last)
{
    print_row({keys, method, report.cell(timings.resident), report.cell(timings.no_copy_back),
               report.cell(timings.from_host), ratio_cell(last)});
}

std::string name_of(unsigned log_keys, unsigned bits)
{
    return power_of_two(log_keys) + " of " + std::to_string(bits) + " bits";
}

void print_wide_rows(Bench &bench, unsigned log_keys, unsigned bits)
{
    auto keys = random_keys<int32_t>(size_t{1} << log_keys, bits);
    DeviceArray<int32_t> on_device(keys);
    Input<int32_t> input{keys, on_device, checksum_on_cpu(keys)};
    std::string name = name_of(log_keys, bits);
    Timings tuned = time_ours(bench.stopwatch, input, SPARSEHIST_ALGORITHM_AUTO);
    auto print = [&](const std::string &method, const Timings &timings) {
        Ratio ratio = speedup(tuned.resident, timings.resident);
        print_method(bench.report, name, method, timings, ratio);
        return ratio;
    };
    auto add_target = [&](const char *method, Ratio ratio, double wanted_on_24_bits) {
        bench.report.add_target(name + ": tuned over " + method, ratio,
                                bits == 24 ? wanted_on_24_bits : 1);
    };

    print("tuned", tuned);
    Timings paper = time_ours(bench.stopwatch, input, SPARSEHIST_ALGORITHM_PAPER);
    add_target("paper", print("paper", paper), 2);
    print("Thrust", time_thrust(bench.stopwatch, input));
    for (const char *peer : {"cupy.unique", "torch.unique"}) {
        Ratio ratio;
        for (const PythonRun &run : bench.python_runs) {
            if (run.peer != peer || run.bits != bits || run.log_keys != log_keys)
                continue;
            Timing wrong{Outcome::DIFFERS};
            ratio = print(run.peer + " " + run.version,
                          run.checksum == input.checksum ? run.timings : Timings{wrong, {}, {}});
        }
        add_target(peer, ratio, 1.5);
    }
}

template <typename Key> void print_narrow_rows(Bench &bench, unsigned log_keys, unsigned bits)
{
    std::string name = name_of(log_keys, bits) + " in " + sparsehist_type_name(TYPE_OF<Key>);
    size_t bytes = sizeof(Key) << log_keys;
    if_there_is_room(name, bytes, [&] {
        auto keys = random_keys<Key>(size_t{1} << log_keys, bits);
        DeviceArray<Key> on_device(keys);
        Input<Key> input{keys, on_device, checksum_on_cpu(keys)};
        Timing one_read{Outcome::TIMED, static_cast<double>(bytes) / bench.bandwidth};

        Timings tuned = time_ours(bench.stopwatch, input, SPARSEHIST_ALGORITHM_AUTO);
        Ratio share = speedup(tuned.resident, one_read);
        print_method(bench.report, name, "tuned", tuned, share);
        bench.report.add_target(name + ": share of memory bandwidth", share, 0.5);

        Timings cub = time_cub(bench.stopwatch, input, bits);
        print_method(bench.report, name, "cub::DeviceHistogram", cub,
                     speedup(cub.resident, one_read));
    });
}

} // namespace

void report_paper(Bench &bench)
{
    print_table_head("The paper's Table 2",
                     "n random i32 keys in n/4 bins. The loop fills a table on one CPU core. "
                     "Thrust is `sort`, then `reduce_by_key`.",
                     {"n", "loop", "paper, resident", "tuned, resident", "Thrust, resident",
                      "Thrust, no copy back", "paper, from the host", "tuned, from the host",
                      "Thrust, from the host", "tuned over loop"});
    for (unsigned log_keys : bench.sizes.paper_keys)
        if_there_is_room(power_of_two(log_keys), HOST_BYTES_A_WIDE_KEY / 2 << log_keys,
                         [&] { print_paper_row(bench, log_keys); });
}

void report_wide_keys(Bench &bench)
{
    print_table_head("Wide keys",
                     "Random i32 keys. CuPy and PyTorch return counts too, and appear if "
                     "`unique.py` found them.",
                     method_columns("tuned over it, resident"));
    for (unsigned bits : {24, 32})
        for (unsigned log_keys : bench.sizes.wide_keys)
            if_there_is_room(name_of(log_keys, bits), HOST_BYTES_A_WIDE_KEY << log_keys,
                             [&] { print_wide_rows(bench, log_keys, bits); });
}

void report_narrow_keys(Bench &bench)
{
    print_table_head("Narrow keys",
                     "Random keys. CUB is told their range; we are not. The share is the keys' "
                     "bytes a second, resident, over the memory bandwidth above. Keys that fit in "
                     "the GPU's cache may be read from there.",
                     method_columns("share of bandwidth"));
    for (unsigned log_keys : bench.sizes.narrow_keys) {
        print_narrow_rows<uint8_t>(bench, log_keys, 8);
        print_narrow_rows<uint16_t>(bench, log_keys, 12);
        print_narrow_rows<uint16_t>(bench, log_keys, 16);
    }
}
