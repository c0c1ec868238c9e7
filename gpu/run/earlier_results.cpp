#include "gpu/run/earlier_results.h"

#include "gpu/platform/whole_file.h"
#include "gpu/record/recorder.h"
#include "gpu/run/expected_values.h"
#include "gpu/run/program_outputs.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <map>
#include <utility>

namespace blockscope {
namespace {

constexpr std::uint64_t kMostEarlierBytes = 256 * kMiB;
constexpr std::size_t kMostEarlierResults = 4096;
constexpr std::string_view kEarlierSuffix = " (earlier)";

Buffer cellsOf(const Buffer& buffer, std::span<const std::byte> contents, const IndexSet& bytes) {
    Bytes values;
    (bytes & IndexSet(0, contents.size())).forEachRange([&](IndexSet::Range range) {
        std::ranges::copy(contents.subspan(range.begin, range.end - range.begin), std::back_inserter(values));
    });
    values.resize(values.size() - values.size() % sizeOf(buffer.type));
    Buffer cells{.name = buffer.name,
                 .type = buffer.type,
                 .shape = {values.size() / sizeOf(buffer.type)},
                 .internal = true};
    cells.before = cells.after = std::move(values);
    return cells;
}

/// In their order, without those that repeat a buffer's last. Empty if some cannot be had.
std::optional<std::vector<Buffer>> earlierResultsOf(const Trace& trace, const Rerun& rerun) {
    std::multimap<std::uint32_t, EarlierResult> wanted;
    for (const EarlierResult& result : outputsOf(trace).earlier) {
        if (!result.launch)
            return std::nullopt;
        wanted.emplace(*result.launch, result);
    }
    std::vector<Buffer> results;
    std::map<BufferId, SharedBytes> last;
    std::uint64_t sizeBytes = 0;
    const auto fits = [&] { return sizeBytes <= kMostEarlierBytes && results.size() <= kMostEarlierResults; };
    const auto collect = [&](std::uint32_t launch, Recorder& recorder) {
        for (auto [at, end] = wanted.equal_range(launch); at != end && fits(); ++at) {
            const BufferId id = at->second.buffer;
            if (!recorder.liveBuffers().contains(id))
                continue;
            Buffer cells = cellsOf(trace.buffer(id), recorder.read(id), at->second.bytes);
            if (cells.after.empty() || std::exchange(last[id], cells.after) == cells.after)
                continue;
            sizeBytes += cells.after.size();
            results.push_back(std::move(cells));
        }
    };
    if (!wanted.empty())
        static_cast<void>(rerun(collect));
    return fits() ? std::optional(std::move(results)) : std::nullopt;
}

bool holds(const Buffer& own, const Buffer& wanted) {
    if (own.after.size() != wanted.expected.size())
        return false;
    for (std::size_t cell = 0; cell < wanted.cellCount(); ++cell)
        if (wanted.isWrong(own.after, cell))
            return false;
    return true;
}

} // namespace

void keepEarlierResults(Trace& reference, const Rerun& rerun) {
    // One without contents stands for those that cannot be had.
    for (Buffer& result :
         earlierResultsOf(reference, rerun)
             .value_or(std::vector{Buffer{.name = "buffer", .shape = {1}, .internal = true}})) {
        result.expected = result.after;
        setTolerance(result, result.expected);
        result.name += kEarlierSuffix;
        reference.buffers.push_back(std::move(result));
    }
}

AnswerVerdict compareEarlierResults(const Trace& own, const Trace& reference, const Rerun& rerun) {
    using Kind = PrintedAnswer::Kind;
    std::vector<const Buffer*> wanted;
    for (const Buffer& buffer : reference.buffers)
        if (buffer.internal && buffer.name.ends_with(kEarlierSuffix))
            wanted.push_back(&buffer);
    if (wanted.empty())
        return {};
    auto results = wanted.front()->isChecked() ? earlierResultsOf(own, rerun) : std::nullopt;
    if (!results)
        return {Kind::Unknown, "Results are overwritten by later ones, and cannot all be kept for comparing. "
                               "Give each a buffer of its own, or make fewer."};
    const bool isInStep = std::ranges::equal(
        *results, wanted, [](const Buffer& a, const Buffer* b) { return a.after.size() == b->after.size(); });
    for (const ProgramOutput& output : outputsOf(own).outputs)
        results->push_back(cellsOf(own.buffer(output.buffer), own.buffer(output.buffer).after, output.bytes));
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const Buffer& theirs = *wanted[i];
        // A buffer that was only cleared is no result.
        if (std::ranges::all_of(theirs.after, [](std::byte each) { return each == std::byte{}; }) &&
            !isInStep)
            continue;
        if (isInStep ? holds((*results)[i], theirs)
                     : std::ranges::any_of(*results, [&](const Buffer& each) { return holds(each, theirs); }))
            continue;
        const std::string name = theirs.name.substr(0, theirs.name.size() - kEarlierSuffix.size());
        const std::string subject =
            "The reference reuses " + name + ". Of its earlier results, number " + std::to_string(i + 1);
        const bool mayDiffer =
            std::ranges::any_of(reference.sites, &Site::observes) ||
            std::ranges::any_of(own.sites, &Site::observes) ||
            roleOf(reference, reference.findBuffer(name).value(), theirs.cellCount()).isIntermediate();
        if (!isInStep || mayDiffer)
            return {Kind::Unknown,
                    subject + " has no equal in this program. It may be only a step on the way."};
        return {Kind::Different,
                subject + " differs from this program's in " +
                    counted(static_cast<std::int64_t>(theirs.countWrong((*results)[i].after)), "cell") + "."};
    }
    return {Kind::Same};
}

} // namespace blockscope
