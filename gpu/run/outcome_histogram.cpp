#include "gpu/run/outcome_histogram.h"

#include "gpu/support/text_layout.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <set>

namespace blockscope {
namespace {

constexpr std::size_t kMostSingleNumbers = 8;
constexpr double kMostBins = 10;
constexpr std::size_t kMostOutputBars = 8;

/// In the order in which they first came up.
std::vector<TrialOutcome> distinctOutcomes(std::span<const Trial> trials) {
    std::vector<TrialOutcome> distinct;
    std::set<std::tuple<OutcomeKind, std::optional<double>, std::string_view>> seen;
    const auto note = [&](const TrialOutcome& outcome) {
        if (seen.emplace(outcome.kind, outcome.number, outcome.text).second)
            distinct.push_back(outcome);
    };
    for (const Trial& trial : trials) {
        note(trial.logged);
        std::ranges::for_each(trial.plain, note);
    }
    return distinct;
}

OutcomeRange rangeOfOnly(const TrialOutcome& outcome) {
    return {outcome.kind, outcome.text, outcome.number, outcome.number};
}

bool isWholeNumber(double number) {
    return number == std::trunc(number) && std::abs(number) < 1e15;
}

/// With enough digits to tell it from a number that is `width` away.
std::string binEdgeText(double edge, double width) {
    if (isWholeNumber(edge))
        return withThousands(static_cast<std::int64_t>(edge));
    const double digits = std::clamp(std::ceil(std::log10(std::abs(edge) / width)) + 2, 3.0, 17.0);
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), edge,
                                       std::chars_format::general, static_cast<int>(digits))
                             .ptr};
}

/// Their widths are powers of two, so that wider bins are made of whole narrower ones.
std::vector<OutcomeBar> binnedBars(const std::vector<TrialOutcome>& rising) {
    const double least = *rising.front().number;
    const double most = *rising.back().number;
    const bool areWhole =
        std::ranges::all_of(rising, [](const auto& each) { return isWholeNumber(*each.number); });
    double width =
        std::exp2(std::floor(std::log2(std::max({most / kMostBins - least / kMostBins, std::abs(most) * 1e-15,
                                                 areWhole ? 1 : std::numeric_limits<double>::min()}))));
    while (std::floor(most / width) - std::floor(least / width) >= kMostBins)
        width *= 2;
    std::vector<OutcomeBar> bars;
    const OutcomeKind kind = rising.front().kind;
    const double first = std::floor(least / width);
    for (int bin = 0; first + bin <= std::floor(most / width); ++bin) {
        const double end = (first + bin + 1) * width;
        const double start = std::max((first + bin) * width, kind == OutcomeKind::WrongCells ? 1 : -HUGE_VAL);
        const double last = areWhole ? end - 1 : end;
        bars.push_back({.range = {kind, {}, start, std::nextafter(end, -HUGE_VAL)},
                        .label = binEdgeText(start, width),
                        .detail = last == start ? "" : "to " + binEdgeText(last, width)});
    }
    return bars;
}

std::vector<OutcomeBar> wrongBars(std::vector<TrialOutcome> wrong, const Trial& any) {
    std::ranges::sort(wrong, {}, [](const TrialOutcome& each) { return *each.number; });
    std::vector<OutcomeBar> bars;
    if (wrong.size() > kMostSingleNumbers)
        bars = binnedBars(wrong);
    else
        for (const TrialOutcome& each : wrong)
            bars.push_back({.range = rangeOfOnly(each),
                            .label = isWholeNumber(*each.number) ? binEdgeText(*each.number, 1) : each.text});
    for (OutcomeBar& bar : bars) {
        const std::string numbers = bar.label + (bar.detail.empty() ? "" : " " + bar.detail);
        bar.name = !any.cell.empty() ? any.cell + " = " + numbers
                                     : numbers + (numbers == "1" ? " wrong cell" : " wrong cells");
        if (wrong.size() <= kMostSingleNumbers)
            bar.detail = "wrong";
    }
    return bars;
}

/// At its place among the numbers.
void insertRightBar(std::vector<OutcomeBar>& bars, const Trial& any) {
    double value = 0;
    std::from_chars(any.expected.data(), any.expected.data() + any.expected.size(), value);
    const std::string label = isWholeNumber(value) ? binEdgeText(value, 1) : any.expected;
    const auto above =
        std::ranges::find_if(bars, [&](const OutcomeBar& bar) { return *bar.range.least > value; });
    bars.insert(above, {.range = {OutcomeKind::Right},
                        .label = label,
                        .detail = "right",
                        .name = any.cell.empty() ? "right" : any.cell + " = " + label + " (right)"});
}

/// The lines in which `output` is not like all the others, or else its last.
std::string distinguishingLines(const std::string& output, const std::vector<TrialOutcome>& all) {
    constexpr std::size_t kLongestLabel = 160;
    const std::vector<std::string_view> lines = textLines(output);
    std::vector<bool> varies(lines.size());
    for (const TrialOutcome& other : all) {
        const std::vector<std::string_view> theirs = textLines(other.text);
        for (std::size_t i = 0; i < lines.size(); ++i)
            varies[i] = varies[i] || i >= theirs.size() || theirs[i] != lines[i];
    }
    std::string differing;
    std::string last = "no output";
    for (std::size_t i = 0; i < lines.size(); ++i) {
        if (lines[i].empty())
            continue;
        last = lines[i];
        differing += varies[i] ? (differing.empty() ? "" : " | ") + last : "";
    }
    return clipped(differing.empty() ? last : differing, kLongestLabel);
}

std::vector<OutcomeBar> outputBars(std::vector<TrialOutcome> outputs) {
    // The first to come up keep their bars, so that those stay what they were.
    const std::size_t others = outputs.size() > kMostOutputBars ? outputs.size() - kMostOutputBars + 1 : 0;
    outputs.resize(outputs.size() - others);
    std::vector<OutcomeBar> bars;
    for (const TrialOutcome& output : outputs) {
        const std::string label = distinguishingLines(output.text, outputs);
        const std::string status = "exit " + binEdgeText(output.number.value_or(0), 1);
        bars.push_back({rangeOfOnly(output), label, status, label + " (" + status + ")"});
    }
    // Shorter first, so that 9 comes before 10.
    std::ranges::stable_sort(bars, {},
                             [](const OutcomeBar& bar) { return std::pair(bar.label.size(), bar.label); });
    if (others > 0) {
        const std::string label = counted(others, "other output");
        bars.push_back({{OutcomeKind::Exited}, label, "", label});
    }
    return bars;
}

OutcomeBar namedBar(const TrialOutcome& outcome, const Trial& any) {
    if (outcome.kind == OutcomeKind::WrongValue)
        return {rangeOfOnly(outcome), outcome.text, "wrong", any.cell + " = " + outcome.text};
    std::string label(nameOf(outcome.kind));
    if (outcome.kind != OutcomeKind::TimeOut)
        std::ranges::replace(label, '-', ' ');
    const std::string signal = outcome.number ? "signal " + binEdgeText(*outcome.number, 1) : "";
    return {rangeOfOnly(outcome), label, signal, signal.empty() ? label : label + " (" + signal + ")"};
}

std::vector<OutcomeBar> emptyBarsFor(std::span<const Trial> trials) {
    std::vector<TrialOutcome> wrong;
    std::vector<TrialOutcome> outputs;
    std::vector<TrialOutcome> named;
    for (const TrialOutcome& each : distinctOutcomes(trials)) {
        if (each.number && (each.kind == OutcomeKind::WrongValue || each.kind == OutcomeKind::WrongCells))
            wrong.push_back(each);
        else if (each.kind != OutcomeKind::Right)
            (each.kind == OutcomeKind::Exited ? outputs : named).push_back(each);
    }
    const Trial& any = trials.front();
    std::vector<OutcomeBar> bars = wrongBars(wrong, any);
    if (any.checkedCells > 0)
        insertRightBar(bars, any);
    std::ranges::move(outputBars(outputs), std::back_inserter(bars));
    std::ranges::stable_sort(named, {}, &TrialOutcome::kind);
    for (const TrialOutcome& each : named)
        bars.push_back(namedBar(each, any));
    return bars;
}

} // namespace

std::size_t OutcomeHistogram::barOf(const TrialOutcome& outcome) const {
    return std::ranges::find_if(bars, [&](const OutcomeBar& bar) { return bar.range.holds(outcome); }) -
           bars.begin();
}

OutcomeHistogram histogramOf(std::span<const Trial> trials) {
    if (trials.empty())
        return {};
    const Trial& any = trials.front();
    OutcomeHistogram histogram{.bars = emptyBarsFor(trials),
                               .axis = !any.cell.empty() ? "value of " + any.cell
                                       : any.checkedCells > 0
                                           ? "wrong cells, of " + withThousands(any.checkedCells)
                                           : ""};
    std::vector<OutcomeBar>& bars = histogram.bars;
    for (const Trial& trial : trials) {
        ++histogram.logged;
        if (const std::size_t bar = histogram.barOf(trial.logged); bar < bars.size()) {
            ++bars[bar].logged;
            bars[bar].withFindings += trial.findings.empty() ? 0 : 1;
            bars[bar].seed = bars[bar].seed.value_or(trial.seed);
        }
        for (const TrialOutcome& outcome : trial.plain) {
            ++histogram.plain;
            if (const std::size_t bar = histogram.barOf(outcome); bar < bars.size())
                ++bars[bar].plain;
        }
    }
    return histogram;
}

} // namespace blockscope
