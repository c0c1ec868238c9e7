#include "gpu/run/sweep.h"

#include "gpu/support/text_layout.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace blockscope {
namespace {

constexpr std::uint32_t kFirstRunsEach = 4;
constexpr int kCoarseValues = 9;
constexpr int kSpreadCostValues = 17;
constexpr std::size_t kMostSweepValues = 32;
/// The value at which runs first fail matters more than any other step.
constexpr double kLeavesZeroBonus = 1;

/// Chance moves a share between 0 and 1 about, but never off one that is truly 0 or 1.
double changeBetween(std::optional<double> a, std::optional<double> b) {
    if (!a || !b)
        return 0;
    const bool leavesAnEnd = *a == 0 || *b == 0 || *a == 1 || *b == 1;
    const double change = std::abs(*a - *b);
    return change >= (leavesAnEnd ? 0.2 : 0.55) ? change + (*a == 0 || *b == 0 ? kLeavesZeroBonus : 0) : 0;
}

double failureChange(const SweepPoint& a, const SweepPoint& b) {
    return std::max(changeBetween(a.tally.logged.failedShare(), b.tally.logged.failedShare()),
                    changeBetween(a.tally.plain.failedShare(), b.tally.plain.failedShare()));
}

/// The grid is resident all at once at one of the two, and not at the other.
bool residencyChanges(const SweepPoint& a, const SweepPoint& b) {
    return a.residentBlocks > 0 && b.residentBlocks > 0 &&
           (a.blocks <= a.residentBlocks) != (b.blocks <= b.residentBlocks);
}

std::vector<SweepPoint> pointsWithRuns(std::vector<SweepPoint> points) {
    std::erase_if(points, [](const SweepPoint& point) { return point.tally.logged.runs == 0; });
    return points;
}

/// The steepest step of one curve, if it has any.
std::string stepSummary(std::vector<SweepPoint> points, ResultCount TrialTally::*runs,
                        const std::string& id) {
    const auto shareAt = [runs](const SweepPoint& point) { return (point.tally.*runs).failedShare(); };
    std::erase_if(points, [&](const SweepPoint& point) { return !shareAt(point); });
    double steepest = 0;
    std::string summary;
    for (std::size_t i = 1; i < points.size(); ++i) {
        const double change = changeBetween(shareAt(points[i - 1]), shareAt(points[i]));
        if (change <= steepest)
            continue;
        steepest = change;
        summary = " in " + percentText(*shareAt(points[i - 1])) + " at " + id + " = " +
                  withThousands(points[i - 1].value) + ", in " + percentText(*shareAt(points[i])) + " at " +
                  withThousands(points[i].value);
    }
    return summary;
}

} // namespace

std::optional<double> SweepPoint::costBy(CostMeasure measure) const {
    const auto found = cost.find(std::string(nameOf(measure)));
    return found == cost.end() ? std::nullopt : std::optional(found->second);
}

Sweep::Sweep(Setting range, std::uint32_t runsEach, std::uint32_t smCount, std::optional<CostMeasure> measure)
    : m_range(std::move(range)), m_runsEach(runsEach), m_smCount(smCount), m_measure(measure) {
    for (const std::int64_t value : {m_range.min, m_range.value, m_range.max})
        insert(value);
}

bool Sweep::insert(std::int64_t value) {
    const std::int64_t stop = m_range.valueAt(m_range.positionOf(value));
    const auto place = std::ranges::lower_bound(m_points, stop, {}, &SweepPoint::value);
    if (m_points.size() >= kMostSweepValues || (place != m_points.end() && place->value == stop))
        return false;
    m_points.insert(place, SweepPoint{stop});
    return true;
}

std::uint32_t Sweep::runsWantedAt(const SweepPoint& point) const {
    // Each further run would take as long, and meet the same limit.
    const ResultCount& logged = point.tally.logged;
    const bool metLimit =
        logged.kinds.contains(OutcomeKind::TimeOut) || logged.kinds.contains(OutcomeKind::CutShort);
    return metLimit || point.problem ? logged.runs : m_runsEach;
}

const SweepPoint* Sweep::next() const {
    const SweepPoint* neediest = nullptr;
    for (const SweepPoint& point : m_points)
        if (const std::uint32_t runs = point.tally.logged.runs;
            runs < runsWantedAt(point) && (neediest == nullptr || runs < neediest->tally.logged.runs))
            neediest = &point;
    return neediest;
}

std::uint32_t Sweep::runsLeft() const {
    std::uint32_t left = 0;
    for (const SweepPoint& point : m_points)
        left += runsWantedAt(point) - point.tally.logged.runs;
    return left;
}

void Sweep::add(const Trial& trial) {
    SweepPoint& point = m_points.at(next() - m_points.data());
    m_trials.push_back(trial);
    point.tally.add(trial);
    point.cost = trial.cost;
    point.blocks = trial.blocks;
    point.residentBlocks = trial.residentBlocks;
    if (isFailure(trial.logged) && !point.failingSeed)
        point.failingSeed = trial.seed;
    refine();
}

void Sweep::leaveOut(const std::string& problem) {
    // A compiler's first error is on the line after the one that says that it failed.
    const std::vector<std::string_view> lines = textLines(problem);
    m_points.at(next() - m_points.data()).problem =
        lines.size() > 1 ? std::string(lines[0]) + " " + std::string(lines[1]) : problem;
    if (!m_trials.empty())
        refine();
}

std::string Sweep::leftOutSummary() const {
    std::vector<std::string> values;
    for (const SweepPoint& point : m_points)
        if (point.problem)
            values.push_back(withThousands(point.value));
    return values.empty() ? "" : "left out: " + m_range.id + " = " + listed(values, "and");
}

bool Sweep::takesEveryValue() const {
    return m_measure && m_range.stopCount() <= static_cast<int>(kMostSweepValues);
}

bool Sweep::isLogarithmic() const {
    constexpr std::int64_t kWidestEvenRatio = 31;
    return m_range.min > 0 &&
           (m_range.doubling || (!takesEveryValue() && m_range.max / m_range.min > kWidestEvenRatio));
}

std::int64_t Sweep::valueBetween(std::int64_t low, std::int64_t high, double share) const {
    const auto from = static_cast<double>(low);
    const auto to = static_cast<double>(high);
    return std::llround(isLogarithmic() ? from * std::pow(to / from, share) : std::lerp(from, to, share));
}

bool Sweep::areNeighbours(const SweepPoint& low, const SweepPoint& high) const {
    return m_range.positionOf(high.value) - m_range.positionOf(low.value) <= 1;
}

void Sweep::refine() {
    if (const SweepPoint* neediest = next(); neediest && neediest->tally.logged.runs < kFirstRunsEach)
        return;
    if (m_measure) {
        m_spread = true;
        const bool takesAll = takesEveryValue();
        const int count = takesAll ? m_range.stopCount() : kSpreadCostValues;
        for (int i = 1; i < count - 1; ++i)
            insert(takesAll ? m_range.valueAt(i) : valueBetween(m_range.min, m_range.max, i / (count - 1.0)));
        return;
    }
    bool grew = false;
    if (!std::exchange(m_spread, true))
        for (int i = 1; i < kCoarseValues - 1; ++i)
            grew |= insert(valueBetween(m_range.min, m_range.max, i / (kCoarseValues - 1.0)));
    if (grew)
        return;
    for (const SweepMark& mark : blockCountMarks()) {
        const int nearest = m_range.positionOf(mark.value);
        const int below = nearest - (m_range.valueAt(nearest) > mark.value ? 1 : 0);
        grew |= insert(m_range.valueAt(below));
        grew |= insert(m_range.valueAt(below + 1));
    }
    if (grew)
        return;
    double steepest = 0;
    std::int64_t middle = 0;
    for (std::size_t i = 1; i < m_points.size(); ++i) {
        const SweepPoint& low = m_points[i - 1];
        const SweepPoint& high = m_points[i];
        const double change = std::max(
            {failureChange(low, high), changeBetween(low.tally.findingShare(), high.tally.findingShare()) / 2,
             residencyChanges(low, high) ? 0.1 : 0});
        if (change <= steepest || areNeighbours(low, high))
            continue;
        steepest = change;
        middle = std::clamp(valueBetween(low.value, high.value, 0.5),
                            m_range.valueAt(m_range.positionOf(low.value) + 1),
                            m_range.valueAt(m_range.positionOf(high.value) - 1));
    }
    if (steepest > 0)
        insert(middle);
}

std::vector<SweepPoint> Sweep::pointsWithCost() const {
    std::vector<SweepPoint> points = m_points;
    std::erase_if(points,
                  [this](const SweepPoint& point) { return !m_measure || !point.costBy(*m_measure); });
    return points;
}

bool Sweep::showsChange() const {
    if (m_measure) {
        const std::vector<SweepPoint> costed = pointsWithCost();
        return std::ranges::any_of(costed, [&](const SweepPoint& point) {
            return point.costBy(*m_measure) != costed.front().costBy(*m_measure);
        });
    }
    const std::vector<SweepPoint> points = pointsWithRuns(m_points);
    for (std::size_t i = 1; i < points.size(); ++i)
        if (failureChange(points[i - 1], points[i]) >= kLeavesZeroBonus + 0.5)
            return true;
    return false;
}

/// The parameter counts blocks wherever the grid grows by as much as it does.
std::vector<SweepMark> Sweep::blockCountMarks() const {
    const std::vector<SweepPoint> points = pointsWithRuns(m_points);
    std::optional<SweepMark> sms;
    std::optional<SweepMark> resident;
    for (std::size_t i = 1; i < points.size(); ++i) {
        const SweepPoint& low = points[i - 1];
        const SweepPoint& high = points[i];
        if (high.blocks - low.blocks != static_cast<std::uint64_t>(high.value - low.value))
            continue;
        const auto mark = [&](std::optional<SweepMark>& found, std::uint32_t blocks, const char* noun) {
            if (blocks > 0 && low.blocks <= blocks && blocks <= high.blocks)
                found = {low.value + static_cast<std::int64_t>(blocks - low.blocks), counted(blocks, noun)};
        };
        mark(sms, m_smCount, "SM");
        // A launch that was refused has no such number.
        if (high.residentBlocks == low.residentBlocks || high.residentBlocks == 0)
            mark(resident, low.residentBlocks, "resident block");
    }
    if (sms && resident && sms->value == resident->value)
        return {{sms->value, sms->label + ", " + resident->label}};
    std::vector<SweepMark> found;
    for (const auto& each : {sms, resident})
        if (each)
            found.push_back(*each);
    return found;
}

std::vector<SweepMark> Sweep::marks() const {
    if (m_measure)
        return {};
    std::vector<SweepMark> found = blockCountMarks();
    for (std::size_t i = 1; found.empty() && i < m_points.size(); ++i) {
        const SweepPoint& low = m_points[i - 1];
        const SweepPoint& high = m_points[i];
        if (areNeighbours(low, high) && residencyChanges(low, high))
            found.push_back(
                low.blocks <= low.residentBlocks
                    ? SweepMark{low.value, "all blocks resident up to " + withThousands(low.value)}
                    : SweepMark{high.value, "all blocks resident from " + withThousands(high.value)});
    }
    return found;
}

TrialTally Sweep::tally() const {
    TrialTally all;
    for (const SweepPoint& point : m_points)
        all.add(point.tally);
    return all;
}

std::string Sweep::summary() const {
    const TrialTally all = tally();
    // What the kernel does without the log is what the class came for.
    if (const std::string step = stepSummary(m_points, &TrialTally::plain, m_range.id); !step.empty())
        return "plain: " + all.plain.failureWords() + step;
    const std::string which = all.plain.runs > 0 ? "logged: " : "";
    if (const std::string step = stepSummary(m_points, &TrialTally::logged, m_range.id); !step.empty())
        return which + all.logged.failureWords() + step;
    const auto runs = all.plain.runs > 0 ? all.plain : all.logged;
    const std::string result = resultSummary(runs);
    return result.empty() ? "" : (all.plain.runs > 0 ? "plain: " : "") + result + " runs";
}

std::string Sweep::costSummary() const {
    const std::vector<SweepPoint> points = pointsWithCost();
    if (points.empty())
        return {};
    const auto costAt = [this](const SweepPoint& point) { return point.costBy(*m_measure).value_or(0); };
    const auto least = std::ranges::min_element(points, {}, costAt);
    const auto most = std::ranges::max_element(points, {}, costAt);
    const SweepPoint& first = *std::min(least, most);
    const SweepPoint& last = *std::max(least, most);
    const std::string start = measureText(*m_measure, costAt(first));
    if (least == most && points.size() > 1)
        return start + " whatever " + m_range.id + " is";
    const std::string ratio = ratioText(costAt(last), costAt(first));
    return start + " at " + m_range.id + " = " + withThousands(first.value) +
           (least == most
                ? ""
                : " and " + measureText(*m_measure, costAt(last)) + " at " + withThousands(last.value)) +
           (ratio.empty() ? "" : " (" + ratio + ")");
}

std::vector<Setting> sweepCandidates(const Variant& variant, const Settings& settings) {
    const auto sizes = [&variant](const Setting& slider, std::vector<Expression> LaunchPlan::*extent) {
        return std::ranges::any_of(variant.launches, [&](const LaunchPlan& launch) {
            return std::ranges::any_of(launch.*extent,
                                       [&](const Expression& size) { return size.uses(slider.id); });
        });
    };
    std::vector<Setting> sliders = settings.sliders;
    std::erase_if(sliders, [](const Setting& slider) { return slider.stopCount() < 2 || slider.isMinor; });
    std::ranges::stable_sort(sliders, {}, [&](const Setting& slider) {
        return sizes(slider, &LaunchPlan::block) ? 1 : sizes(slider, &LaunchPlan::grid) ? 0 : 2;
    });
    return sliders;
}

} // namespace blockscope
