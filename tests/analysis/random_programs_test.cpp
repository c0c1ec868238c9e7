#include "gpu/analysis/checks/race_checker.h"
#include "gpu/analysis/footprint.h"
#include "tests/analysis/merged_races.h"
#include "tests/analysis/program_sketch.h"

#include <bitset>
#include <gmock/gmock.h>
#include <random>
#include <set>

namespace blockscope::proof {
namespace {

constexpr std::uint32_t kProgramBufferBytes = 48;
constexpr std::size_t kMostAccesses = 192;

/// Kernels have one thread, so every race is between operations.
class RandomProgram : public ProgramSketch {
public:
    RandomProgram(std::uint64_t seed, bool hasFlags) : m_random(seed), m_hasFlags(hasFlags) {
        allocate("old", kProgramBufferBytes / 4);
        allocate("fresh", kProgramBufferBytes / 4, false);
        allocate("flags", kProgramBufferBytes / 4);
        const std::uint32_t streams = 1 + below(seed % 2 == 0 ? 4 : 16);
        for (std::uint32_t call = 2 + below(24); call > 0; --call) {
            const std::uint32_t stream = below(streams);
            const std::uint32_t choice = below(20);
            if (choice < 10)
                addLaunch(stream);
            else if (choice < 15)
                addTransfer(stream);
            else if (choice < 18)
                makeWait(stream, below(streams));
            else
                choice == 18 ? synchronize(stream) : synchronize();
        }
    }

private:
    std::uint32_t below(std::uint32_t end) { return m_random() % end; }

    void addLaunch(std::uint32_t stream) {
        using enum EventKind;
        static const std::vector<Step> unsynchronized{
            {.line = 1, .kind = Load},
            {.line = 2, .kind = Load, .sizeBytes = 16},
            {.line = 3, .kind = Store},
            {.line = 4, .kind = Store, .sizeBytes = 1},
            {.line = 5, .kind = Store, .sizeBytes = 8},
            {.line = 6, .kind = Store, .ordering = Ordering::Volatile},
            {.line = 7, .kind = Atomic, .ordering = Ordering::Relaxed, .resultIsUsed = false},
            {.line = 8,
             .kind = Atomic,
             .ordering = Ordering::Relaxed,
             .scope = Scope::Block,
             .resultIsUsed = false}};
        static const std::vector<Step> signals{{.line = 9, .kind = Store, .ordering = Ordering::Release},
                                               {.line = 10, .kind = Load, .ordering = Ordering::Acquire}};
        std::vector<Step> steps(below(7));
        for (Step& step : steps) {
            const bool isSignal = m_hasFlags && below(2) == 0;
            step = isSignal ? signals[below(2)] : unsynchronized[below(8)];
            step.buffer = static_cast<BufferId>(isSignal ? 2 : below(2));
            step.offsetBytes = below(isSignal ? 2 : kProgramBufferBytes / step.sizeBytes) * step.sizeBytes;
            step.value = 1 + below(2);
        }
        launch("kernel", stream, steps);
    }

    void addTransfer(std::uint32_t stream) {
        const auto buffer = static_cast<BufferId>(below(2));
        const std::uint32_t kind = below(5);
        hostLine = 100 + below(2) * 10 + kind / 2;
        Transfer& transfer = kind < 2   ? copyTo(buffer, below(24), 1 + below(8), stream)
                             : kind < 4 ? copyFrom(buffer, below(24), 1 + below(8), stream)
                                        : readOnHost(buffer, below(24), 1 + below(8));
        transfer.rows = 1 + below(2);
        transfer.pitchBytes = transfer.rowBytes + below(8);
    }

    std::mt19937_64 m_random;
    bool m_hasFlags;
};

/// An access or a transfer.
struct Access {
    const StreamPlace* place = nullptr;
    const Event* event = nullptr;
    const Transfer* transfer = nullptr;
    BufferId buffer{};
    std::uint32_t line = 0;
    bool writes = false;
    std::bitset<kProgramBufferBytes> bytes;
    /// The accesses that happen before it.
    std::bitset<kMostAccesses> after;
};

std::vector<Access> accessesOf(const Trace& trace, const ProgramRun& program) {
    std::vector<Access> accesses;
    for (const Launch& launch : trace.launches) {
        for (const Event& event : trace.eventsOf(launch)) {
            if (!event.isAccess() || !launch.place)
                continue;
            const Site& site = trace.siteOf(event);
            accesses.push_back({&*launch.place, &event, nullptr, event.buffer, site.position.line,
                                event.writes(), std::uint64_t{site.usedBytes} << event.offsetBytes});
        }
    }
    for (const Transfer& transfer : program.transfers) {
        Access access{&transfer.place,        nullptr,        &transfer, transfer.buffer,
                      transfer.position.line, transfer.writes};
        for (std::uint64_t byte = 0; byte < transfer.rows * transfer.rowBytes; ++byte)
            access.bytes.set(transfer.offsetBytes + byte / transfer.rowBytes * transfer.pitchBytes +
                             byte % transfer.rowBytes);
        accesses.push_back(access);
    }
    std::ranges::stable_sort(accesses, {}, [](const Access& access) { return access.place->number; });
    return accesses;
}

/// A sketch names all that a place follows.
bool follows(const StreamPlace& later, const StreamPlace& earlier) {
    return earlier.number < later.settled || std::ranges::any_of(later.after, [&](const StreamMark& mark) {
               return mark.stream == earlier.stream && earlier.number < mark.below;
           });
}

/// Every edge and its closure. An acquire reads the last release of its flag.
void orderAccesses(std::vector<Access>& accesses) {
    for (std::size_t b = 0; b < accesses.size(); ++b) {
        bool acquires = accesses[b].line == 10;
        for (std::size_t a = b; a-- > 0;) {
            const bool isRead = acquires && accesses[a].line == 9 && accesses[a].bytes == accesses[b].bytes;
            acquires &= !isRead;
            const bool isHostCode = accesses[a].transfer != nullptr && accesses[a].transfer->call.empty();
            if (isRead || isHostCode || accesses[a].place == accesses[b].place ||
                follows(*accesses[b].place, *accesses[a].place))
                (accesses[b].after |= isHostCode ? std::bitset<kMostAccesses>() : accesses[a].after).set(a);
        }
    }
}

std::optional<Severity> severityOf(const Trace& trace, const Access& a, const Access& b) {
    if (a.buffer != b.buffer || (a.bytes & b.bytes).none() || (!a.writes && !b.writes))
        return std::nullopt;
    if (a.event != nullptr && b.event != nullptr)
        return severityIfUnordered(trace, *a.event, *b.event, false);
    const Event* event = a.event != nullptr ? a.event : b.event;
    if (event == nullptr)
        return Severity::Error;
    const Transfer& transfer = *(a.transfer != nullptr ? a.transfer : b.transfer);
    const Site& site = trace.siteOf(*event);
    const bool isMild = (site.isAtomic() && !transfer.writes) ||
                        (site.ordering == Ordering::Volatile && transfer.call.empty());
    return isMild ? Severity::Warning : Severity::Error;
}

struct ProgramTruth {
    /// By kind, buffer and lines: the worst severity and the count.
    std::map<std::tuple<FindingKind, BufferId, std::uint32_t, std::uint32_t>,
             std::pair<Severity, std::uint64_t>>
        groups;
    std::map<std::pair<BufferId, std::size_t>, Severity> cells;
};

bool isUninitialized(const std::vector<Access>& accesses, std::size_t read) {
    const Access& access = accesses[read];
    if (access.event == nullptr || !access.event->reads() || access.buffer != BufferId{1})
        return false;
    for (std::size_t index = 0; index < accesses.size(); ++index) {
        const Access& other = accesses[index];
        const bool bothUpdate = access.writes && other.event != nullptr && other.event->reads();
        if (index != read && other.writes && other.buffer == access.buffer &&
            (other.bytes & access.bytes).any() && (index < read || (!other.after[read] && !bothUpdate)))
            return false;
    }
    return true;
}

ProgramTruth truthOf(const Trace& trace, const ProgramRun& program) {
    std::vector<Access> accesses = accessesOf(trace, program);
    orderAccesses(accesses);
    ProgramTruth truth;
    for (std::size_t b = 0; b < accesses.size(); ++b) {
        const Access& later = accesses[b];
        if (isUninitialized(accesses, b))
            ++truth.groups
                  .try_emplace({FindingKind::UninitializedRead, later.buffer, later.line, later.line},
                               Severity::Error, 0)
                  .first->second.second;
        std::set<std::uint32_t> countedLines;
        for (std::size_t a = 0; a < b; ++a) {
            const auto severity = later.after[a] ? std::nullopt : severityOf(trace, accesses[a], later);
            if (!severity)
                continue;
            const auto [low, high] = std::minmax(accesses[a].line, later.line);
            auto& [worst, count] = truth.groups[{FindingKind::Race, later.buffer, low, high}];
            worst = std::max(worst, *severity);
            count += countedLines.insert(accesses[a].line).second ? 1 : 0;
            for (std::size_t byte = 0; byte < kProgramBufferBytes; ++byte)
                if (accesses[a].bytes[byte] && later.bytes[byte])
                    truth.cells[{later.buffer, byte / 4}] =
                        std::max(truth.cells[{later.buffer, byte / 4}], *severity);
        }
    }
    return truth;
}

ProgramTruth claimsOf(const Analysis& analysis) {
    ProgramTruth claims;
    for (const Finding& finding : analysis.findings) {
        const auto [low, high] = std::minmax(finding.sites.front().line, finding.sites.back().line);
        if (!finding.isMerged())
            claims.groups[{finding.kind, finding.buffer.value_or(kNoBuffer), low, high}] = {finding.severity,
                                                                                            finding.count};
    }
    for (const auto& [copy, map] : analysis.cells)
        for (std::size_t cell = 0; cell < map.cells.size(); ++cell)
            if (const auto race = map.cells[cell].race)
                claims.cells[{copy.buffer, cell}] = *race;
    return claims;
}

TEST(RandomPrograms, AnalysisAgreesWithEveryPairCompared) {
    int racy = 0;
    for (std::uint64_t seed = 0; seed < 5000; ++seed) {
        RandomProgram sketch(seed, false);
        ProgramTruth truth = truthOf(sketch.trace, sketch.program());
        const Analysis analysis = analyze(sketch.trace);
        const ProgramTruth claims = claimsOf(analysis);
        eraseMergedPairs(analysis, claims.groups, truth.groups);
        ASSERT_EQ(claims.groups, truth.groups) << "seed " << seed;
        ASSERT_EQ(claims.cells, truth.cells) << "seed " << seed;
        ASSERT_EQ(analysis.incompleteReasons.size(), sketch.trace.launches.empty() ? 1 : 0)
            << "seed " << seed;
        ASSERT_EQ(analyze(sketch.trace, {}, Depth::Findings).findings, analysis.findings) << "seed " << seed;
        racy += truth.cells.empty() ? 0 : 1;
    }
    EXPECT_THAT(racy, testing::AllOf(testing::Gt(1000), testing::Lt(4000)));
}

TEST(RandomPrograms, WithFlagsNoRaceIsInventedAndNoneIsCalledClean) {
    int undecided = 0;
    for (std::uint64_t seed = 0; seed < 5000; ++seed) {
        RandomProgram sketch(seed, true);
        ProgramTruth truth = truthOf(sketch.trace, sketch.program());
        const Analysis analysis = analyze(sketch.trace);
        ProgramTruth claims = claimsOf(analysis);
        eraseMergedPairs(analysis, claims.groups, truth.groups);
        for (const auto& [key, group] : claims.groups)
            ASSERT_TRUE(truth.groups.contains(key) && group.second <= truth.groups.at(key).second)
                << "seed " << seed;
        // A write in another stream counts for a read of unwritten memory, even if a flag puts it after that.
        for (ProgramTruth* each : {&claims, &truth})
            std::erase_if(each->groups, [](const auto& group) {
                return std::get<FindingKind>(group.first) != FindingKind::Race;
            });
        ASSERT_TRUE(!analysis.incompleteReasons.empty() || claims.groups == truth.groups) << "seed " << seed;
        undecided += analysis.incompleteReasons.empty() ? 0 : 1;
    }
    EXPECT_GT(undecided, 50);
}

} // namespace
} // namespace blockscope::proof
