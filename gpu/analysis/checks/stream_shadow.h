#pragma once

#include "gpu/analysis/order/launch_footprint.h"
#include "gpu/analysis/order/operation_lists.h"
#include "gpu/analysis/sparse_array.h"

#include <map>

namespace blockscope {

/// Remembers which operations touched each byte of global memory, for each place in the source.
///
/// Launches are kept in outline until two concurrent operations come near each other in a buffer, and only
/// then access by access.
class StreamShadow {
public:
    using Link = OperationLists::Link;
    /// What one site, or the transfers of one line, did to one buffer.
    struct Layer {
        /// Null for transfers.
        const Site* site = nullptr;
        bool writes = false;
        /// For the caller to set.
        bool hasRaced = false;
        std::uint32_t newestNumber = 0;
        ByteRange extent{std::numeric_limits<std::size_t>::max(), 0};
        /// Lists of events, by offset in units of the site's size.
        SparseArray<Link> accesses;
        /// Lists of indexes into `ProgramRun::transfers`.
        RangeMap transfers;
    };

    StreamShadow(const Trace& trace, OperationLists& lists) : m_trace(trace), m_lists(lists) {}

    void addLaunch(const Operation& launch, const LaunchFootprint& footprint);
    void addTransfer(const Operation& operation);
    /// All layers that may race with an access to `extent` by `operation`.
    [[nodiscard]] std::vector<Layer*> layersNear(BufferId buffer, ByteRange extent, bool writes,
                                                 const Operation& operation);
    void clear();

private:
    struct OfBuffer {
        /// The outline: lists of the operations whose extents hold each byte. Unused once `isDetailed`.
        RangeMap reads;
        RangeMap writes;
        bool isDetailed = false;
        std::map<SiteId, Layer> sites;
        /// By file, line and whether they write.
        std::map<std::tuple<std::string_view, std::uint32_t, bool>, Layer> calls;
    };

    OfBuffer& outline(const Operation& operation, BufferId buffer, ByteRange extent, bool writes);
    [[nodiscard]] bool comesNear(const RangeMap& outline, ByteRange extent, const Operation& operation);
    void addAccess(Layer& layer, const Operation& launch, EventIndex index);
    void fillIn();

    const Trace& m_trace;
    OperationLists& m_lists;
    std::map<BufferId, OfBuffer> m_buffers;
    /// The launches that are not in the layers yet, oldest first.
    std::vector<const Operation*> m_outlined;
};

} // namespace blockscope
