#include "report.h"

#include <cstdio>

void print_table_head(const char *title, const char *explanation, const Cells &columns)
{
    printf("\n## %s\n\n%s\n\n", title, explanation);
    print_row(columns);
    print_row(Cells(columns.size(), "---"));
}

void print_row(const Cells &cells)
{
    for (const std::string &cell : cells)
        printf("| %s ", cell.c_str());
    puts("|");
    (void)fflush(stdout);
}

std::string fixed(double number, int decimals)
{
    char text[64];
    (void)snprintf(text, sizeof text, "%.*f", decimals, number);
    return text;
}

std::string power_of_two(unsigned exponent)
{
    return "2^" + std::to_string(exponent);
}

std::string ratio_cell(Ratio ratio)
{
    return ratio ? fixed(*ratio, 2) : "-";
}

Ratio speedup(Timing ours, Timing other)
{
    if (ours.outcome != Outcome::TIMED || other.outcome != Outcome::TIMED)
        return std::nullopt;
    return other.seconds / ours.seconds;
}

std::string Report::cell(Timing timing)
{
    switch (timing.outcome) {
    case Outcome::TIMED:
        return fixed(1000 * timing.seconds, timing.seconds < 0.01 ? 3 : 1);
    case Outcome::NO_ROOM:
        return "no room";
    case Outcome::DIFFERS:
        differing++;
        return "**DIFFERS**";
    default:
        return "-";
    }
}

void Report::add_target(const std::string &what, Ratio measured, double wanted)
{
    targets.push_back({what, measured, wanted});
}

void Report::print_targets(bool judges) const
{
    if (targets.empty())
        return;
    print_table_head("Targets", "Keys are resident, and every time includes the copy back.",
                     {"ratio", "wanted", "measured", "verdict"});
    for (const auto &[what, measured, wanted] : targets) {
        const char *verdict = !measured             ? "not measured"
                              : !judges             ? "not judged"
                              : *measured >= wanted ? "met"
                                                    : "**missed**";
        print_row({what, fixed(wanted, 2), ratio_cell(measured), verdict});
    }
}
