#include "gpu/analysis/checks/stream_shadow.h"

#include "gpu/analysis/footprint.h"

#include <utility>

namespace blockscope {
namespace {

/// An outline with more pieces than this in one extent is given up, which is never wrong.
constexpr int kMostOutlinePieces = 256;

} // namespace

StreamShadow::OfBuffer& StreamShadow::outline(const Operation& operation, BufferId buffer, ByteRange extent,
                                              bool writes) {
    OfBuffer& shadow = m_buffers[buffer];
    RangeMap& lists = writes ? shadow.writes : shadow.reads;
    int pieces = 0;
    shadow.isDetailed = shadow.isDetailed ||
                        lists.anyIn(extent, [&](ByteRange, Link) { return ++pieces == kMostOutlinePieces; });
    if (!shadow.isDetailed)
        m_lists.push(lists, extent, operation, 0);
    return shadow;
}

bool StreamShadow::comesNear(const RangeMap& outline, ByteRange extent, const Operation& operation) {
    int pieces = 0;
    return outline.anyIn(extent, [&](ByteRange, Link list) {
        return m_lists.firstConcurrent(list, operation) != 0 || ++pieces == kMostOutlinePieces;
    });
}

void StreamShadow::addLaunch(const Operation& launch, const LaunchFootprint& footprint) {
    for (const Touch& touch : footprint.touches)
        outline(launch, touch.buffer, touch.extent, m_trace.events[touch.first].writes());
    m_outlined.push_back(&launch);
}

void StreamShadow::addTransfer(const Operation& operation) {
    const Transfer& transfer = *operation.transfer;
    Layer& layer = outline(operation, transfer.buffer, extentOf(transfer), transfer.writes)
                       .calls[{transfer.position.file, transfer.position.line, transfer.writes}];
    layer.writes = transfer.writes;
    layer.newestNumber = transfer.place.number;
    layer.extent = layer.extent.joined(extentOf(transfer));
    forEachRow(transfer,
               [&](ByteRange row) { m_lists.push(layer.transfers, row, operation, operation.index); });
}

void StreamShadow::addAccess(Layer& layer, const Operation& launch, EventIndex index) {
    const Event& event = m_trace.events[index];
    layer.extent = layer.extent.joined(extentOf(event, *layer.site));
    Link& list = layer.accesses[event.offsetBytes >> std::countr_zero(layer.site->sizeBytes)];
    const bool isAlike = list == 0 || event.kind != EventKind::Store ||
                         m_trace.events[m_lists[list].item].written() == event.written();
    if (isAlike && m_lists[list].operation == &launch) {
        m_lists[list].item = index;
        return;
    }
    const Link unlike = isAlike ? m_lists[list].unlike : list;
    list = m_lists.push(list, launch, index);
    m_lists[list].unlike = unlike;
}

void StreamShadow::fillIn() {
    for (const Operation* operation : std::exchange(m_outlined, {})) {
        Layer* layer = nullptr;
        std::uint32_t layerKey = 0;
        const Launch& launch = m_trace.launches[operation->index];
        for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount; ++index) {
            const Event& event = m_trace.events[index];
            if (!isUserGlobalAccess(m_trace, event))
                continue;
            if (layer == nullptr || layerKey != touchKeyOf(event.buffer, event.site)) {
                layerKey = touchKeyOf(event.buffer, event.site);
                layer = &m_buffers[event.buffer].sites[event.site];
                layer->site = &m_trace.siteOf(event);
                layer->writes = event.writes();
                layer->newestNumber = operation->place->number;
            }
            addAccess(*layer, *operation, index);
        }
    }
}

std::vector<StreamShadow::Layer*> StreamShadow::layersNear(BufferId buffer, ByteRange extent, bool writes,
                                                           const Operation& operation) {
    OfBuffer& shadow = m_buffers[buffer];
    shadow.isDetailed = shadow.isDetailed || comesNear(shadow.writes, extent, operation) ||
                        (writes && comesNear(shadow.reads, extent, operation));
    if (!shadow.isDetailed)
        return {};
    fillIn();
    std::vector<Layer*> layers;
    const auto consider = [&](Layer& layer) {
        if (layer.newestNumber >= operation.clock->settled() && (writes || layer.writes) &&
            layer.extent.overlaps(extent))
            layers.push_back(&layer);
    };
    for (auto& [site, layer] : shadow.sites)
        consider(layer);
    for (auto& [call, layer] : shadow.calls)
        consider(layer);
    return layers;
}

void StreamShadow::clear() {
    m_buffers.clear();
    m_outlined.clear();
}

} // namespace blockscope
