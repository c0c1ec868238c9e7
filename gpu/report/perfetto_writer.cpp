#include "gpu/report/perfetto_writer.h"

#include "gpu/analysis/wording/phrases.h"
#include "gpu/formats/json_fields.h"
#include "gpu/report/block_slots.h"
#include "gpu/support/text_layout.h"

namespace blockscope {
namespace {

using json::Json;

/// The format knows processes and threads only.
struct PerfettoTrack {
    std::uint64_t pid = 0;
    std::uint64_t tid = 0;
};

// Perfetto takes ids for the system's, so no two tracks share a tid, and no tid is also a pid.
constexpr std::uint64_t kRunPid = 1;
constexpr std::uint64_t kFirstSmPid = 10;
constexpr PerfettoTrack kLaunchTrack{kRunPid, 2};
constexpr PerfettoTrack kFindingTrack{kRunPid, 3};
constexpr std::uint64_t kFirstSlotTid = 100'000;
/// Room for the block's own track and 32 warps.
constexpr std::uint64_t kTidsPerSlot = 100;

/// As it stands between the quotes of a JSON string.
std::string jsonEscaped(const std::string& text) {
    const std::string quoted = json::toText(text);
    return quoted.substr(1, quoted.size() - 2);
}

/// Slices of one track must nest. They do here, since times are whole numbers and a request lasts one.
class PerfettoWriter {
public:
    PerfettoWriter(const Trace& trace, const Analysis& analysis, ExportStream& out)
        : m_trace(trace), m_analysis(analysis), m_slots(trace, analysis), m_out(out) {
        for (const Site& site : trace.sites)
            m_places.push_back(site.position.line == 0
                                   ? ""
                                   : jsonEscaped(placeText(site.position.file, site.position.line)));
        for (const Buffer& buffer : trace.buffers)
            m_bufferNames.push_back(jsonEscaped(buffer.name));
    }

    void write(const std::string& label) {
        m_out << R"({"traceEvents":[)";
        nameTracks(label);
        const Json facts = runFacts(label);
        writeLaunches(facts);
        writeBlocks();
        for (std::uint32_t launch = 0; launch < m_trace.launches.size(); ++launch)
            writeRequests(launch);
        // Last, so that an example is the innermost slice of its moment, which is where an arrow binds.
        for (std::size_t index = 0; index < m_analysis.findings.size(); ++index)
            writeFinding(index);
        m_out << "\n],\n"
              << R"("displayTimeUnit":"ns","otherData":)" << json::toText(facts) << "}\n";
    }

private:
    [[nodiscard]] PerfettoTrack slotTrack(std::uint32_t slot) const {
        return {kFirstSmPid + m_slots.slots()[slot].sm, kFirstSlotTid + slot * kTidsPerSlot};
    }

    [[nodiscard]] PerfettoTrack warpTrack(std::uint32_t number, ThreadId thread) const {
        const Launch& launch = m_trace.launches[number];
        PerfettoTrack track = slotTrack(m_slots.stayOf(number, launch.blockOf(thread)).slot);
        track.tid += 1 + launch.indexInBlock(thread) / kWarpSize;
        return track;
    }

    /// The format counts microseconds. A step of the simulator passes for one.
    void writeTime(std::string_view key, std::uint64_t time) {
        m_out << ",\"" << key << "\":";
        if (m_trace.run.backend == Backend::Gpu)
            m_out << time / 1000 << '.' << time / 100 % 10 << time / 10 % 10 << time % 10;
        else
            m_out << time;
    }

    /// Leaves the record open.
    void begin(char phase, PerfettoTrack track) {
        m_out.advance(m_eventsDone);
        m_out << (std::exchange(m_isFirst, false) ? "\n" : ",\n") << R"({"ph":")" << phase << R"(","pid":)"
              << track.pid << R"(,"tid":)" << track.tid;
    }

    void end(std::string_view category, const std::string& name, const Json& arguments) {
        m_out << R"(,"cat":")" << category << R"(","name":)" << json::toText(name) << R"(,"args":)"
              << json::toText(arguments) << '}';
    }

    void beginSlice(PerfettoTrack track, TimeSpan time) {
        begin('X', track);
        writeTime("ts", time.begin);
        writeTime("dur", time.end - time.begin);
    }

    void beginInstant(PerfettoTrack track, std::uint64_t time) {
        begin('i', track);
        writeTime("ts", time);
        m_out << R"(,"s":"t")";
    }

    /// A tid of 0 names the process.
    void nameTrack(PerfettoTrack track, const std::string& name) {
        const std::string kind = track.tid == 0 ? "process" : "thread";
        begin('M', track);
        end("__metadata", kind + "_name", {{"name", name}});
        begin('M', track);
        end("__metadata", kind + "_sort_index", {{"sort_index", track.tid == 0 ? track.pid : track.tid}});
    }

    void nameTracks(const std::string& label) {
        nameTrack({kRunPid}, label);
        nameTrack(kLaunchTrack, "Launches");
        nameTrack(kFindingTrack, "Findings: " + findingsSummary(m_analysis));
        for (std::uint32_t index = 0; index < m_slots.slots().size(); ++index) {
            const BlockSlots::Slot& slot = m_slots.slots()[index];
            const PerfettoTrack track = slotTrack(index);
            if (slot.number == 0)
                nameTrack({track.pid}, "SM " + std::to_string(slot.sm));
            const std::string name = slot.onlyBlock ? "block " + std::to_string(indexOf(*slot.onlyBlock))
                                                    : "slot " + std::to_string(slot.number);
            nameTrack(track, name);
            for (std::uint32_t warp = 0; warp < slot.warps; ++warp)
                nameTrack({track.pid, track.tid + 1 + warp}, name + ", warp " + std::to_string(warp));
        }
    }

    [[nodiscard]] Json runFacts(const std::string& label) const {
        Json parameters = Json::object();
        for (const ParameterValue& parameter : m_trace.subject.parameters)
            parameters[parameter.id] = parameter.value;
        return {{"source", label},
                {"scenario", m_trace.subject.scenario},
                {"variant", m_trace.subject.variant},
                {"parameters", parameters},
                {"build", nameOf(m_trace.run.build)},
                {"seed", m_trace.run.seed},
                {"time", m_trace.run.backend == Backend::Gpu
                             ? "The GPU's timer, which proves no order"
                             : "Steps of the simulator, each shown as a microsecond"},
                {"result", resultSummary(m_analysis)},
                {"plain_runs", plainRunsSummary(m_trace.plainRuns)},
                {"findings", findingsSummary(m_analysis)},
                {"incomplete_reasons", m_analysis.incompleteReasons}};
    }

    void placeLaunches() {
        std::vector<std::optional<TimeSpan>> spans(m_trace.launches.size());
        for (std::size_t number = 0; number < spans.size(); ++number)
            if (const std::optional<LaunchSummary>& summary = m_trace.launches[number].summary)
                spans[number] = {summary->beginTime, summary->endTime};
        for (const BlockSlots::Stay& stay : m_slots.stays()) {
            const TimeSpan sofar = spans[stay.launch].value_or(stay.time);
            spans[stay.launch] = {std::min(sofar.begin, stay.time.begin), std::max(sofar.end, stay.time.end)};
        }
        // A launch with no events takes no time, and two may meet within one tick.
        std::uint64_t now = 0;
        for (const std::optional<TimeSpan>& span : spans) {
            const TimeSpan own = span.value_or(TimeSpan{});
            m_launchTimes.push_back({std::max(now, own.begin), std::max(now, own.end)});
            now = m_launchTimes.back().end;
        }
    }

    void writeLaunches(const Json& facts) {
        placeLaunches();
        const Subject& subject = m_trace.subject;
        beginSlice(kLaunchTrack, {0, (m_launchTimes.empty() ? 0 : m_launchTimes.back().end) + 1});
        end("run",
            subject.scenario + (subject.variant.empty() ? "" : " / " + subject.variant) +
                " · result: " + resultSummary(m_analysis),
            facts);
        const auto sizeJson = [](const Dim3& size) { return Json{size.x, size.y, size.z}; };
        for (std::size_t number = 0; number < m_trace.launches.size(); ++number) {
            const Launch& launch = m_trace.launches[number];
            beginSlice(kLaunchTrack, m_launchTimes[number]);
            end("launch", kernelPhrase(launch),
                {{"launch", number + 1},
                 {"grid", sizeJson(launch.config.grid)},
                 {"block", sizeJson(launch.config.block)},
                 {"end", nameOf(launch.end)},
                 {"dropped_events", launch.droppedEvents}});
        }
        for (const std::string& reason : m_analysis.incompleteReasons) {
            beginInstant(kFindingTrack, 0);
            end("incomplete", "incomplete", {{"reason", reason}});
        }
    }

    void writeBlocks() {
        for (const BlockSlots::Stay& stay : m_slots.stays()) {
            beginSlice(slotTrack(stay.slot), stay.time);
            end("block", blockPhrase(m_trace.launches[stay.launch], stay.block),
                {{"launch", stay.launch + 1}});
        }
        for (const BlockSpan& span : m_analysis.blocks) {
            const PerfettoTrack track = slotTrack(m_slots.stayOf(span.launch, span.block).slot);
            // Named barriers may be waited at together.
            std::uint64_t now = 0;
            for (const TimeSpan& wait : span.barrierWaits) {
                if (wait.end < now)
                    continue;
                beginSlice(track, {std::max(now, wait.begin), wait.end + 1});
                m_out << R"(,"cat":"wait","name":"wait at barrier"})";
                now = wait.end + 1;
            }
        }
    }

    void writeRequests(std::uint32_t number) {
        const Launch& launch = m_trace.launches[number];
        const auto warpOf = [&launch](const Event& event) {
            return std::pair(launch.blockOf(event.thread), launch.indexInBlock(event.thread) / kWarpSize);
        };
        for (std::span<const Event> rest = m_trace.eventsOf(launch); !rest.empty();) {
            const Event& first = rest.front();
            const auto follows = [&](const Event& event) {
                return event.flags == (first.flags & ~kStartsRequest) && event.site == first.site &&
                       event.kind == first.kind && event.buffer == first.buffer && event.time == first.time &&
                       warpOf(event) == warpOf(first);
            };
            const auto lanes = std::find_if_not(rest.begin() + 1, rest.end(), follows) - rest.begin();
            writeRequest(number, rest.first(lanes));
            rest = rest.subspan(lanes);
            m_eventsDone += lanes;
        }
    }

    /// Writes the least and the most that `valueOf` gives for the lanes.
    template <typename ValueOf>
    void writeRange(std::string_view key, std::span<const Event> lanes, ValueOf valueOf) {
        std::int64_t least = valueOf(lanes.front());
        std::int64_t most = least;
        for (const Event& lane : lanes) {
            least = std::min<std::int64_t>(least, valueOf(lane));
            most = std::max<std::int64_t>(most, valueOf(lane));
        }
        m_out << ",\"" << key << "\":\"" << least;
        if (most != least)
            m_out << ".." << most;
        m_out << '"';
    }

    void writeRequest(std::uint32_t number, std::span<const Event> lanes) {
        const Launch& launch = m_trace.launches[number];
        const Event& first = lanes.front();
        const bool hasBuffer = first.isAccess() && first.buffer != kNoBuffer;
        beginSlice(warpTrack(number, first.thread), {first.time, first.time + 1});
        m_out << R"(,"cat":"request","name":")" << nameOf(first.kind);
        if (hasBuffer)
            m_out << ' ' << m_bufferNames[indexOf(first.buffer)];
        if (first.wasSkipped())
            m_out << ((first.flags & kOutOfBounds) != 0 ? " (out of bounds)" : " (misaligned)");
        m_out << R"(","args":{"event":)" << m_eventsDone << R"(,"lanes":)" << lanes.size();
        writeRange("threads", lanes,
                   [&launch](const Event& lane) { return launch.indexInBlock(lane.thread); });
        if (hasBuffer) {
            // Unlike a division, a shift rounds down before the buffer's start too.
            const int shift = std::countr_zero(sizeOf(m_trace.buffer(first.buffer).type));
            writeRange("cells", lanes, [shift](const Event& lane) { return lane.offsetBytes >> shift; });
        }
        if (const std::string& place = m_places[indexOf(first.site)]; !place.empty())
            m_out << R"(,"line":")" << place << '"';
        m_out << "}}";
    }

    void writeFinding(std::size_t index) {
        const Finding& finding = m_analysis.findings[index];
        Json lines = Json::array();
        for (const FindingSite& site : finding.sites)
            lines.push_back(placeText(site.file, site.line) + " " + site.role);
        const Json facts{{"finding", index + 1}, {"kind", nameOf(finding.kind)}, {"count", finding.count},
                         {"lines", lines},       {"message", finding.message},   {"advice", finding.advice}};
        const std::string title = std::string(nameOf(finding.severity)) + ": " + finding.title;

        // An arrow must run forward in time, which on a GPU the log need not.
        std::vector<EventIndex> example = finding.example;
        std::ranges::stable_sort(example, {},
                                 [this](EventIndex event) { return m_trace.events[event].time; });
        beginInstant(kFindingTrack, !example.empty() ? m_trace.events[example.back()].time
                                    : !finding.launches.empty()
                                        ? m_launchTimes[finding.launches.front()].begin
                                        : 0);
        end("finding", title, facts);
        for (std::size_t step = 0; step < example.size(); ++step) {
            const Event& event = m_trace.events[example[step]];
            const PerfettoTrack track = warpTrack(m_trace.launchIndexOf(example[step]), event.thread);
            beginSlice(track, {event.time, event.time + 1});
            end("example",
                std::string(nameOf(finding.kind)) + ": " +
                    (event.isAccess() ? accessPhrase(m_trace, example[step])
                                      : threadPhrase(m_trace, example[step])),
                {{"finding", index + 1}, {"event", example[step]}, {"message", finding.message}});
            if (example.size() < 2)
                continue;
            begin(step == 0 ? 's' : step + 1 < example.size() ? 't' : 'f', track);
            writeTime("ts", event.time);
            m_out << R"(,"id":)" << index + 1 << R"(,"bp":"e")";
            end("finding", title, Json::object());
        }
    }

    const Trace& m_trace;
    const Analysis& m_analysis;
    BlockSlots m_slots;
    ExportStream& m_out;
    /// Escaped once, by site and by buffer.
    std::vector<std::string> m_places;
    std::vector<std::string> m_bufferNames;
    std::vector<TimeSpan> m_launchTimes;
    std::size_t m_eventsDone = 0;
    bool m_isFirst = true;
};

} // namespace

void writePerfetto(const Trace& trace, const Analysis& analysis, const std::string& label,
                   ExportStream& out) {
    PerfettoWriter(trace, analysis, out).write(label);
}

} // namespace blockscope
