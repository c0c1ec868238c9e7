#include "gpu/sim/execution.h"

#include "gpu/ptx/syntax/names.h"
#include "gpu/sim/request_log.h"
#include "gpu/trace/event_storage.h"

#include <utility>

namespace blockscope::sim {

void Execution::equip(Warp& warp) {
    if (!spareMemory.empty()) {
        static_cast<WarpMemory&>(warp) = std::move(spareMemory.back());
        spareMemory.pop_back();
    }
    warp.rows.assign(program.rowCount, {});
    warp.local.zero();
    warp.polls.assign(program.pollCount, {});
    warp.cycles.assign(kWarpSize, {});
    ThreadPlace place{
        .config = request.config, .block = warp.block->index, .sm = warp.block->sm, .smCount = model.smCount};
    forEachLane(warp.live, [&](unsigned lane) {
        place.indexInBlock = warp.indexInBlock * kWarpSize + lane;
        for (const auto& [read, row] : program.specials)
            warp.rows[row][lane] = read(place);
    });
}

void Execution::log(Warp& warp, unsigned lane, Event event) {
    ++activity;
    if (request.mode == LaunchMode::Plain && event.wasSkipped())
        end(LaunchEnd::Trapped, "an access was out of bounds or misaligned");
    event.phase = warp.threads[lane].phase;
    if (summarizer
            ? event.touchesMemory() || summarizer->noteEvent(warp, lane, event)
            : request.mode == LaunchMode::Logged || (request.mode == LaunchMode::Checked &&
                                                     event.isTrouble() && event.kind != EventKind::Print))
        append(warp, lane, event);
}

void Execution::append(const Warp& warp, unsigned lane, Event event) {
    if (result.events.size() >= request.options.maxEvents) {
        ++result.droppedEvents;
        end(LaunchEnd::LogFull);
        return;
    }
    reserveEvents(result.events, result.events.size() + 1, request.options.maxEvents);
    event.time = step;
    event.thread = ThreadId{firstThreadOf(warp) + lane};
    event.sm = warp.block->sm;
    result.events.push_back(event);
}

void Execution::logEach(Warp& warp, LaneMask lanes, SiteId site, std::uint64_t value) {
    RequestLog events(*this, warp, site, program.kernel->site(site).kind);
    forEachLane(lanes, [&](unsigned lane) {
        ++warp.epoch[lane];
        events.add(lane, value);
    });
}

void Execution::end(LaunchEnd how, std::string detail) {
    if (std::exchange(hasEnded, true))
        return;
    result.end = how;
    result.detail = std::move(detail);
}

std::string Execution::placeOf(const Op& op) const {
    const ptx::FlatKernel& flat = program.kernel->flat();
    return ptx::placeOf(flat.code[&op - program.ops.data()], flat.files);
}

void Execution::stagger(Warp& warp) {
    constexpr std::uint32_t kLongestDelayTurns = 15;
    if (schedule == Schedule::Staggered)
        warp.idleTurns = (summarizer ? warp.block->random : random).below(kLongestDelayTurns + 1);
}

} // namespace blockscope::sim
