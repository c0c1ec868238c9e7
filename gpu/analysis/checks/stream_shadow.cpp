#include "gpu/analysis/checks/stream_shadow.h"

#include "gpu/analysis/footprint.h"

#include <utility>

namespace blockscope {
namespace {

/// An outline with more pieces than this in the way is taken to be near, which is never wrong.
constexpr int kMostPiecesSearched = 64;

bool comesNear(const RangeMap& outline, ByteRange extent, std::uint32_t firstNumber) {
    int searched = 0;
    return outline.anyIn(extent, [&](ByteRange, std::uint32_t number) {
        return number >= firstNumber || ++searched == kMostPiecesSearched;
    });
}

} // namespace

StreamShadow::Track& StreamShadow::outline(const StreamPlace& place, BufferId buffer, ByteRange extent,
                                           bool writes) {
    Track& track = m_tracks[buffer][place.stream];
    track.newestNumber = place.number;
    (writes ? track.writes : track.reads).assign(extent, place.number);
    return track;
}

void StreamShadow::addLaunch(const Operation& launch, const LaunchFootprint& footprint) {
    for (const Touch& touch : footprint.touches)
        outline(*launch.place, touch.buffer, touch.extent, m_trace.events[touch.first].writes());
    m_outlined[launch.place->stream].push_back(launch);
}

void StreamShadow::addTransfer(const Operation& operation) {
    const Transfer& transfer = *operation.transfer;
    Layer& layer = outline(transfer.place, transfer.buffer, extentOf(transfer), transfer.writes)
                       .calls[{transfer.position.file, transfer.position.line, transfer.writes}];
    layer.writes = transfer.writes;
    layer.newestNumber = transfer.place.number;
    layer.extent = layer.extent.joined(extentOf(transfer));
    forEachRow(transfer, [&](ByteRange row) { layer.transfers.assign(row, operation.index); });
}

void StreamShadow::fillIn(StreamId stream) {
    for (const Operation& operation : std::exchange(m_outlined[stream], {})) {
        Layer* layer = nullptr;
        std::uint32_t layerKey = 0;
        for (const Event& event : m_trace.eventsOf(m_trace.launches[operation.index])) {
            if (!isUserGlobalAccess(m_trace, event))
                continue;
            const Site& site = m_trace.siteOf(event);
            if (layer == nullptr || layerKey != touchKeyOf(event.buffer, event.site)) {
                layerKey = touchKeyOf(event.buffer, event.site);
                layer = &m_tracks[event.buffer][stream].sites[event.site];
                layer->site = &site;
                layer->writes = event.writes();
                layer->newestNumber = operation.place->number;
            }
            layer->extent = layer->extent.joined(extentOf(event, site));
            Latest& latest = layer->accesses[event.offsetBytes >> std::countr_zero(site.sizeBytes)];
            if (event.kind == EventKind::Store && latest.newest != kNoEvent &&
                m_trace.events[latest.newest].written() != event.written())
                latest.unlike = latest.newest;
            latest.newest = static_cast<EventIndex>(&event - m_trace.events.data());
        }
    }
}

EventIndex StreamShadow::firstEventFrom(std::uint32_t number) const {
    const auto launch = std::ranges::partition_point(
        m_trace.launches, [&](const Launch& each) { return each.place && each.place->number < number; });
    return launch == m_trace.launches.end() ? kNoEvent : launch->firstEvent;
}

std::vector<StreamShadow::ConcurrentLayer>
StreamShadow::concurrentLayers(BufferId buffer, ByteRange extent, bool writes, const StreamClock& clock) {
    std::vector<ConcurrentLayer> concurrentOnes;
    for (auto& [stream, track] : m_tracks[buffer]) {
        const std::uint32_t firstNumber = clock.of(stream);
        if (track.newestNumber < firstNumber || !(comesNear(track.writes, extent, firstNumber) ||
                                                  (writes && comesNear(track.reads, extent, firstNumber))))
            continue;
        fillIn(stream);
        const EventIndex firstEvent = firstEventFrom(firstNumber);
        const auto consider = [&](Layer& layer) {
            if (layer.newestNumber >= firstNumber && (writes || layer.writes) &&
                layer.extent.overlaps(extent))
                concurrentOnes.push_back({&layer, firstNumber, firstEvent});
        };
        for (auto& [site, layer] : track.sites)
            consider(layer);
        for (auto& [call, layer] : track.calls)
            consider(layer);
    }
    return concurrentOnes;
}

void StreamShadow::clear() {
    m_tracks.clear();
    m_outlined.clear();
}

} // namespace blockscope
