#include "gpu/record/suspects.h"

#include "gpu/analysis/launch_analysis.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/device/kernel.h"
#include "gpu/record/suspect_logs.h"
#include "gpu/support/error.h"
#include "gpu/support/timed_stop.h"
#include "gpu/support/wording.h"

namespace blockscope {
namespace {

constexpr std::uint64_t kLongestReplayEvents = 48'000'000;
constexpr const char* kOutOfTime = "the time limit came before they were checked. Raise --timeout";
/// The first log may be so many times as long as what can be kept, which counts as at least
/// `kShortestLogTried`.
constexpr std::uint64_t kLongestLogTried = 2;
constexpr std::uint64_t kShortestLogTried = 10'000;
/// What a case is expected to add to a log.
constexpr std::uint64_t kEventsPerCase = 16;
/// A buffer whose warning may hide an error is searched in one more log, which is so many times shorter.
constexpr std::uint64_t kShorteningAfterWarning = 3;
constexpr std::uint64_t kEventsForOtherPairs = 200'000;
/// In words of a bitmap.
constexpr std::uint64_t kUnwrittenSampleSize = 256;

class Judge {
public:
    Judge(const Trace& trace, const Launch& launch, const Kernel& kernel, const Suspects& suspects,
          const WantedDetail& wanted, const Replay& replay, std::stop_token stop)
        : m_trace{.run = trace.run,
                  .sources = trace.sources,
                  .buffers = trace.buffers,
                  .sites = trace.sites,
                  .launches = {launch},
                  .intendedRaces = trace.intendedRaces},
          m_launch(m_trace.launches.front()), m_kernel(kernel), m_suspects(suspects), m_wanted(wanted),
          m_replay(replay), m_stop(std::move(stop)) {
        m_launch.place.reset();
        m_launch.unwritten.clear();
        m_launch.firstEvent = 0;
        m_launch.end = LaunchEnd::Finished;
        m_expectedEnd = launch.end;
        m_evidence.conflictsAreRaces = !suspects.shadow.hasPartialBarriers && !kernel.observesWrites();
    }

    /// The first replay is checked whatever the time, so that the start of a launch can still prove a
    /// finding.
    void judgeInTime() {
        const TimedStop limit(m_stop, m_wanted.time);
        m_limit = limit.token();
        try {
            judge();
        } catch (const Cancelled&) {
            if (m_stop.stop_requested())
                throw;
            m_isOutOfTime = true;
            m_evidence.logsEveryCase = false;
            giveUp(kOutOfTime);
        }
        m_limit = {};
    }

    Evidence take() {
        const bool isTooLong = m_evidence.events.size() > m_wanted.mostSuspectEvents;
        m_evidence.logsEveryCase &= !isTooLong && !m_needsOneLog;
        LogFilter filter = m_evidence.logsEveryCase ? m_logged : m_examples;
        filter.wholeBlocks = m_wanted.wholeBlocks;
        const std::uint64_t mostEvents =
            m_wanted.mostWholeEvents +
            std::min<std::uint64_t>(m_evidence.events.size(), m_wanted.mostSuspectEvents);
        const bool isReplaced = (!filter.wholeBlocks.isEmpty() && replaceLog(filter, mostEvents)) ||
                                (m_needsOneLog && logAllExamples());
        if (m_needsOneLog && !isReplaced)
            giveUp("no replay showed them beside its other findings. Fix those, and run it again");
        if (isTooLong && !isReplaced)
            m_logs.keepExamples(m_evidence.events, m_examples, m_readers, m_kernel.ordersBlocks());
        return std::move(m_evidence);
    }

private:
    using FindingKey = std::tuple<FindingKind, Severity, BufferId, std::uint32_t, std::uint32_t, bool>;

    void judge() {
        LogFilter all{m_suspects.shadow.conflicts, {}, m_suspects.shadow.conflictBlocks};
        add(all.watched, m_suspects.unwritten);
        std::uint64_t cases = m_suspects.shadow.conflictCount;
        for (const auto& [buffer, bytes] : m_suspects.unwritten)
            cases += bytes.count() / sizeof(int);
        all = m_logs.withBlocks(all);
        // A log of every case is of use only if it can be kept.
        const std::uint64_t mostEvents =
            std::min(m_wanted.replayEvents,
                     kLongestLogTried * std::max(m_wanted.mostSuspectEvents, kShortestLogTried));
        if (cases > mostEvents / kEventsPerCase || !check(all, mostEvents)) {
            m_evidence.logsEveryCase = false;
            checkExamples();
            checkInParts(all);
        }
        // On a GPU the replay may have put its conflicts elsewhere, where they were not logged.
        if (m_evidence.buffers.empty() && !m_elsewhere.empty()) {
            LogFilter everything{.sharedBlocks = m_logs.allBlocks()};
            for (const BufferId buffer : m_elsewhere)
                everything.watched[buffer] = IndexSet(0, m_trace.buffer(buffer).sizeBytes());
            checkInParts(m_logs.withBlocks(everything));
        }
        if (m_evidence.buffers.empty() && m_evidence.conflictsAreRaces && !m_hasConflictRecurred &&
            m_suspects.shadow.conflictCount > 0)
            giveUp("they did not come again when it was replayed, so it may race only now and then. Run it "
                   "again");
        m_evidence.logsEveryCase |= m_known.empty();
    }

    void giveUp(const std::string& reason) {
        if (m_evidence.undecided.empty())
            m_evidence.undecided = "Some accesses of " + kernelPhrase(m_launch) +
                                   " may race or read unwritten memory, but " + reason + ".";
    }

    /// Leaves the log in `m_trace`, and returns true if it is whole.
    bool replay(const LogFilter& part, std::uint64_t mostEvents) {
        m_trace.events = {};
        if (m_replays++ > 0 && m_limit.stop_requested())
            throw Cancelled();
        LaunchResult result = m_replay(m_logs.widened(part), mostEvents);
        const bool isWhole = result.end != LaunchEnd::LogFull &&
                             (result.end != LaunchEnd::TimedOut || m_expectedEnd == LaunchEnd::TimedOut);
        m_isOutOfTime = result.end == LaunchEnd::TimedOut;
        if (m_isOutOfTime && !isWhole)
            giveUp(kOutOfTime);
        m_hasConflictRecurred |= result.shadow.conflictCount > 0 || m_isOutOfTime;
        for (const auto& [buffer, bytes] : result.shadow.conflicts) {
            const auto known = m_suspects.shadow.conflicts.find(buffer);
            if (known == m_suspects.shadow.conflicts.end() || !known->second.includes(bytes) ||
                (m_logs.isShared(buffer) &&
                 !m_suspects.shadow.conflictBlocks.includes(result.shadow.conflictBlocks)))
                m_elsewhere.insert(buffer);
        }
        m_trace.events = std::move(result.events);
        // The first execution has logged the trouble.
        std::erase_if(m_trace.events, [&](const Event& event) {
            return event.isTrouble() || m_logs.isUnjudgedRead(event, part);
        });
        m_launch.summary.value().logsEveryCase = isWhole && m_evidence.logsEveryCase;
        m_launch.eventCount = static_cast<std::uint32_t>(m_trace.events.size());
        const bool hasEveryWrite = isWhole && result.end == LaunchEnd::Finished;
        m_logs.markReads(m_trace.events, part, hasEveryWrite);
        return isWhole;
    }

    /// The findings of the log in `m_trace`, each with its example.
    std::map<FindingKey, std::vector<EventIndex>> findings() {
        std::map<FindingKey, std::vector<EventIndex>> found;
        for (Finding& finding : findRacesAndUninitializedReads(
                 m_trace, m_replays > 1 && m_limit.stop_possible() ? m_limit : m_stop)) {
            const auto lineOf = [&](EventIndex event) {
                return m_trace.siteOf(m_trace.events[event]).position.line;
            };
            const std::uint32_t first = lineOf(finding.example.front());
            const std::uint32_t last = lineOf(finding.example.back());
            found[{finding.kind, finding.severity, m_trace.events[finding.example.front()].buffer,
                   std::min(first, last), std::max(first, last), finding.isIntended}] =
                std::move(finding.example);
        }
        return found;
    }

    /// Returns true if the log was whole. The start of a log can prove a finding too.
    bool check(const LogFilter& part, std::uint64_t mostEvents) {
        if (m_isOutOfTime)
            return false;
        const bool isWhole = replay(part, mostEvents);
        m_watchedShare = shareOnWatchedBytes(part);
        const auto found = findings();
        std::size_t known = 0;
        const std::size_t knownBefore = m_known.size();
        for (const auto& [key, example] : found) {
            known += m_known.insert(key).second ? 0 : 1;
            if (const bool isIntended = std::get<bool>(key); isIntended)
                continue;
            m_evidence.buffers.insert(std::get<BufferId>(key));
            if (std::get<Severity>(key) == Severity::Error || !hasRacingPlainStore(std::get<BufferId>(key)))
                m_settled.insert(std::get<BufferId>(key));
        }
        if (known == found.size())
            return isWhole;
        // This log takes the place of the last, and has all findings so far only if it has those of that one.
        m_needsOneLog = known < knownBefore;
        if (!m_needsOneLog)
            m_examples = {};
        m_readers.clear();
        for (const auto& [key, example] : found)
            for (const EventIndex event : example)
                addExample(m_trace.events[event], std::get<FindingKind>(key));
        m_evidence.events = std::move(m_trace.events);
        m_logged = part;
        return isWhole;
    }

    void addExample(const Event& access, FindingKind kind) {
        m_logs.watch(m_examples, access);
        if (kind == FindingKind::UninitializedRead)
            m_readers.insert(access.thread);
    }

    [[nodiscard]] double shareOnWatchedBytes(const LogFilter& part) const {
        constexpr std::size_t kStep = 61;
        std::size_t watched = 0;
        for (std::size_t i = 0; i < m_trace.events.size(); i += kStep)
            watched +=
                m_trace.events[i].isAccess() && part.watched.contains(m_trace.events[i].buffer) ? kStep : 0;
        return static_cast<double>(watched) / static_cast<double>(m_trace.events.size() + 1);
    }

    /// True if the buffer has a race, and two lines that use it, of which one writes, are in none.
    [[nodiscard]] bool hasUnlistedPair(BufferId buffer) const {
        std::map<std::uint32_t, bool> writesByLine;
        for (const SiteUse& use : m_launch.uses())
            if (const Site& site = m_trace.sites[indexOf(use.site)]; use.buffer == buffer)
                writesByLine[site.position.line] |= site.writes();
        const auto readers =
            std::ranges::count_if(writesByLine, [](const auto& each) { return !each.second; });
        const auto listed = std::ranges::count_if(m_known, [buffer](const FindingKey& key) {
            return std::get<BufferId>(key) == buffer && std::get<3>(key) != std::get<4>(key);
        });
        return m_evidence.buffers.contains(buffer) &&
               2 * listed <
                   std::ssize(writesByLine) * (std::ssize(writesByLine) - 1) - readers * (readers - 1);
    }

    void checkExamples() {
        LogFilter conflicts;
        for (const shadow::Conflict& example : m_suspects.shadow.examples) {
            conflicts.watched[example.buffer()] |=
                IndexSet(example.offsetBytes, example.offsetBytes + example.granuleBytes);
            for (const std::uint32_t thread : {example.thread, example.otherThread}) {
                const std::uint64_t block = thread / m_launch.threadsPerBlock();
                (m_logs.isShared(example.buffer()) ? conflicts.sharedBlocks : conflicts.globalBlocks) |=
                    IndexSet(block, block + 1);
            }
        }
        // Where every block logs its synchronization, examples on all suspect cells cost as much as all
        // cases.
        if (!conflicts.watched.empty() &&
            (!m_kernel.ordersBlocks() || conflicts.watched != m_suspects.shadow.conflicts))
            check(conflicts, m_wanted.replayEvents);
        // A shadow word keeps one site, so another pair of lines may have no example. Those of the same
        // blocks are quickly found.
        for (auto& [buffer, bytes] : conflicts.watched)
            if (const auto all = m_suspects.shadow.conflicts.find(buffer);
                all != m_suspects.shadow.conflicts.end())
                bytes = all->second;
        std::erase_if(conflicts.watched, [this](const auto& each) { return !hasUnlistedPair(each.first); });
        if (!conflicts.watched.empty() && !m_kernel.ordersBlocks())
            check(conflicts, std::min(m_wanted.replayEvents, kEventsForOtherPairs));
        LogFilter unwritten;
        for (const auto& [buffer, bytes] : m_suspects.unwritten)
            unwritten.watched[buffer] = bytes.sample(kUnwrittenSampleSize);
        if (!unwritten.watched.empty())
            check(m_logs.withBlocks(unwritten), m_wanted.replayEvents);
    }

    /// Only the race of two plain stores is a warning for some values and an error for others. Other races
    /// have an example for each severity.
    [[nodiscard]] bool hasRacingPlainStore(BufferId buffer) const {
        return std::ranges::any_of(m_suspects.shadow.examples, [&](const shadow::Conflict& each) {
            const Site& site = m_trace.sites.at(indexOf(each.site()));
            return each.buffer() == buffer && site.kind == EventKind::Store &&
                   site.ordering == Ordering::Weak;
        });
    }

    void searchBehindWarnings(const LogFilter& part) {
        if (check(part, m_wanted.replayEvents / kShorteningAfterWarning))
            return;
        for (const auto& [buffer, bytes] : part.watched)
            if (m_settled.insert(buffer).second)
                giveUp(
                    "beside the races on " + m_trace.buffer(buffer).name +
                    " that are warnings, they are too many to check. Fix those, or make the problem smaller");
    }

    void checkInParts(const LogFilter& all) {
        std::uint64_t mostEvents = m_wanted.replayEvents;
        // By buffer: the bytes, in all of its copies, of the smallest part that was too large.
        std::map<BufferId, double> tooLarge;

        for (std::vector<LogFilter> parts{all}; !parts.empty() && !m_isOutOfTime;) {
            LogFilter part = std::move(parts.back());
            parts.pop_back();
            std::erase_if(part.watched, [&](const auto& each) { return m_settled.contains(each.first); });
            if (part.watched.empty())
                continue;
            part = m_logs.withBlocks(part);
            const std::vector<LogFilter> halves = m_logs.halvesOf(part);
            const auto& [buffer, bytes] = *part.watched.begin();
            const double size = static_cast<double>(bytes.count()) *
                                static_cast<double>(std::max<std::uint64_t>(1, part.sharedBlocks.count()));
            const bool isKnownTooLarge =
                !halves.empty() && tooLarge.contains(buffer) && size > 0.7 * tooLarge[buffer];
            if (std::ranges::all_of(part.watched, [&](const auto& each) {
                    return m_evidence.buffers.contains(each.first);
                })) {
                searchBehindWarnings(part);
                continue;
            }
            if (!isKnownTooLarge && check(part, mostEvents))
                continue;
            // To watch fewer cells does not shorten a log that is mostly synchronization.
            const bool isFixedCost = !isKnownTooLarge && m_watchedShare < 0.5 &&
                                     (m_kernel.ordersBlocks() || !m_logs.isShared(buffer));
            if (!halves.empty() && !isFixedCost) {
                if (!isKnownTooLarge && part.watched.size() == 1)
                    tooLarge[buffer] = size;
                parts.insert(parts.end(), halves.begin(), halves.end());
            } else if (mostEvents < kLongestReplayEvents) {
                mostEvents *= 4;
                parts.push_back(std::move(part));
            } else if (!m_settled.contains(buffer)) {
                giveUp("to check them takes a log of over " + counted(kLongestReplayEvents, "event") +
                       ". Make the problem smaller");
                return;
            }
        }
    }

    /// Takes the log of another replay, unless that has lost a finding.
    bool replaceLog(const LogFilter& filter, std::uint64_t mostEvents) {
        if (m_isOutOfTime)
            return false;
        m_wasWhole = replay(filter, mostEvents);
        if (!m_known.empty() &&
            (findings().size() < m_known.size() || (!m_wasWhole && m_evidence.logsEveryCase)))
            return false;
        m_evidence.events = std::move(m_trace.events);
        return true;
    }

    /// Makes one log that shows the findings of several.
    bool logAllExamples() {
        for (std::uint64_t mostEvents = m_wanted.replayEvents; mostEvents <= kLongestReplayEvents;
             mostEvents *= 4) {
            if (replaceLog(m_examples, mostEvents))
                return true;
            if (m_wasWhole || m_isOutOfTime)
                break;
        }
        return false;
    }

    /// The launch alone, with the log of the last replay.
    Trace m_trace;
    Launch& m_launch;
    LaunchEnd m_expectedEnd;
    const Kernel& m_kernel;
    const Suspects& m_suspects;
    const WantedDetail& m_wanted;
    const Replay& m_replay;
    std::stop_token m_stop;
    /// While it judges: `m_stop`, or the time limit.
    std::stop_token m_limit;
    int m_replays = 0;
    SuspectLogs m_logs{m_trace, m_launch, m_suspects};

    Evidence m_evidence;
    std::set<FindingKey> m_known;
    /// The buffers that have a finding, and are searched no further.
    std::set<BufferId> m_settled;
    /// What gave the evidence's log; and the cells and blocks of the findings' examples.
    LogFilter m_logged;
    LogFilter m_examples;
    /// The threads of the examples of uninitialized reads.
    std::set<ThreadId> m_readers;
    /// The findings came from several logs.
    bool m_needsOneLog = false;
    std::set<BufferId> m_elsewhere;
    bool m_hasConflictRecurred = false;
    bool m_isOutOfTime = false;
    bool m_wasWhole = false;
    /// Of the last log's events.
    double m_watchedShare = 0;
};

} // namespace

Evidence judgeSuspects(const Trace& trace, const Launch& launch, const Kernel& kernel,
                       const Suspects& suspects, const WantedDetail& wanted, const Replay& replay,
                       const std::stop_token& stop) {
    Judge judge(trace, launch, kernel, suspects, wanted, replay, stop);
    if (!suspects.isEmpty())
        judge.judgeInTime();
    return judge.take();
}

} // namespace blockscope
