#include "gpu/cuda/log_protocol.h"

#include "gpu/support/parallel.h"
#include "gpu/support/phase_timer.h"

#include <algorithm>
#include <bit>

namespace blockscope::cuda {
namespace {

struct LogSurvey {
    std::uint64_t earliestTime = ~std::uint64_t{0};
    bool hasTrap = false;
};

LogSurvey surveyLog(std::span<const Event> events) {
    const auto surveyPiece = [events](std::size_t begin, std::size_t end) {
        LogSurvey piece;
        for (const Event& event : events.subspan(begin, end - begin))
            piece = {std::min(piece.earliestTime, event.time),
                     piece.hasTrap || event.kind == EventKind::Trap};
        return piece;
    };
    LogSurvey all;
    for (const LogSurvey& piece : inPieces(events.size(), surveyPiece))
        all = {std::min(all.earliestTime, piece.earliestTime), all.hasTrap || piece.hasTrap};
    return all;
}

LaunchEnd endOf(const LaunchRequest& request, const LaunchResult& result, std::uint64_t blocksDone,
                const Stop& stop, bool hasTrapped) {
    if (hasTrapped)
        return LaunchEnd::Trapped;
    if (result.droppedEvents > 0)
        return LaunchEnd::LogFull;
    // The kernel may have ended by itself just as it was told to stop.
    const bool isSummarized = request.mode == LaunchMode::Summarized;
    const auto endedThreads = [&] {
        return static_cast<std::uint64_t>(
            std::ranges::count(result.events, EventKind::ThreadEnd, &Event::kind));
    };
    if (stop.cause == StopCause::None ||
        (isSummarized ? blocksDone == request.config.grid.count()
                      : endedThreads() == request.config.grid.count() * request.config.block.count()))
        return LaunchEnd::Finished;
    if (isSummarized && (stop.madeLateProgress || blocksDone != stop.blocksDone))
        return LaunchEnd::TimedOut;
    // A GPU that is busy with another process looks quiet too. Then a thread does something new after the
    // stop, or the kernel leaves although no thread was spinning.
    const auto late =
        std::span(result.events).subspan(std::min<std::size_t>(stop.cursor, result.events.size()));
    const bool allRepeated = std::ranges::all_of(
        late, [](const Event& event) { return event.kind == EventKind::Stopped && event.value == 1; });
    const bool isProved =
        stop.cause == StopCause::NoProgress && allRepeated && (!late.empty() || !stop.hasEnded);
    return isProved ? LaunchEnd::Hung : LaunchEnd::TimedOut;
}

} // namespace

std::unique_ptr<ControlBlock> makeControlBlock(const AddressSpace& space, const LogArguments& log,
                                               const shadow::State& state) {
    auto control = std::make_unique<ControlBlock>();
    control->log = std::bit_cast<Event*>(log.log);
    control->logCapacity = log.capacity;
    control->shadow = state;
    std::ranges::copy(space.allocations(), control->allocations.begin());
    std::ranges::copy(space.owners(), control->owners.begin());
    return control;
}

LogArguments makeLogArguments(const AddressSpace& space, const LaunchOptions& options, DevicePointer control,
                              DevicePointer log, std::uint64_t capacity) {
    return {.control = indexOf(control),
            .log = indexOf(log),
            .capacity = capacity,
            .addressBase = space.base(),
            .jitterNs = options.jitterNs,
            .seed = static_cast<std::uint32_t>(options.seed * 0x9e3779b97f4a7c15 >> 32)};
}

LaunchResult interpretLog(const LaunchRequest& request, std::vector<Event> events, std::uint64_t cursor,
                          std::uint64_t blocksDone, const Stop& stop) {
    const PhaseTimer timer("decoding");
    LaunchResult result{.events = std::move(events)};
    result.droppedEvents = cursor - result.events.size();
    const LogSurvey survey = surveyLog(result.events);
    inPieces(request.mode == LaunchMode::Summarized ? 0 : result.events.size(),
             [&](std::size_t begin, std::size_t end) {
                 for (Event& event : std::span(result.events).subspan(begin, end - begin))
                     event.time -= survey.earliestTime;
             });
    result.end = endOf(request, result, blocksDone, stop, survey.hasTrap);
    return result;
}

void addWarpWaits(const LaunchRequest& request, const decltype(ControlBlock::warpWaits)& waits,
                  LaunchResult& result) {
    const auto isStop = [](const Event& event) { return event.kind == EventKind::Stopped; };
    const bool isMismatch = waits.back().place != 0 && result.end == LaunchEnd::Finished;
    if (!isMismatch && (result.end != LaunchEnd::Hung || std::ranges::any_of(result.events, isStop)))
        return;
    std::erase_if(result.events, isStop);
    result.end = LaunchEnd::Hung;
    const std::uint64_t time = result.events.empty() ? 0 : result.events.back().time;
    for (const ControlBlock::WarpWait& wait : std::span(waits).last(isMismatch ? 1 : waits.size())) {
        const auto thread = static_cast<std::uint32_t>(wait.place);
        const std::uint32_t first = thread - thread % request.config.block.count() % kWarpSize;
        for (std::uint32_t lanes = wait.place != 0 ? wait.present & wait.mask : 0; lanes != 0;
             lanes &= lanes - 1)
            result.events.push_back({.time = time,
                                     .value = wait.mask,
                                     .value2 = wait.mask & ~wait.present,
                                     .thread = ThreadId{first + std::countr_zero(lanes)},
                                     .site = static_cast<SiteId>(wait.place >> 32),
                                     .kind = EventKind::Fault});
    }
}

} // namespace blockscope::cuda
