#pragma once

#include "gpu/analysis/order/launch_footprint.h"
#include "gpu/analysis/order/operations.h"
#include "gpu/analysis/sparse_array.h"

#include <map>

namespace blockscope {

/// Remembers who touched each byte of global memory last, for each stream and each place in the source. That
/// is enough: whoever follows the last of a stream follows the others too.
///
/// A launch is kept in outline until a concurrent operation comes near, and only then access by access.
class StreamShadow {
public:
    struct Latest {
        EventIndex newest = kNoEvent;
        /// The newest store of another value than that one's.
        EventIndex unlike = kNoEvent;
    };
    /// What one site, or the transfers of one line, did to one buffer on one stream.
    struct Layer {
        /// Null for transfers.
        const Site* site = nullptr;
        bool writes = false;
        std::uint32_t newestNumber = 0;
        ByteRange extent{std::numeric_limits<std::size_t>::max(), 0};
        /// By offset, in units of the site's size.
        SparseArray<Latest> accesses;
        /// Indexes into `ProgramRun::transfers`.
        RangeMap transfers;
    };
    /// A layer, and from where on its contents are unordered with the operation that asked.
    struct ConcurrentLayer {
        Layer* layer = nullptr;
        std::uint32_t firstNumber = 0;
        EventIndex firstEvent = 0;
    };

    explicit StreamShadow(const Trace& trace) : m_trace(trace) {}

    void addLaunch(const Operation& launch, const LaunchFootprint& footprint);
    void addTransfer(const Operation& operation);
    /// All layers that may race with an access to `extent` by the operation of `clock`.
    [[nodiscard]] std::vector<ConcurrentLayer> concurrentLayers(BufferId buffer, ByteRange extent,
                                                                bool writes, const StreamClock& clock);
    void clear();

private:
    /// What one stream did to one buffer.
    struct Track {
        std::uint32_t newestNumber = 0;
        /// The numbers of the newest operations whose extents hold each byte.
        RangeMap reads;
        RangeMap writes;
        std::map<SiteId, Layer> sites;
        /// By file, line and whether they write.
        std::map<std::tuple<std::string_view, std::uint32_t, bool>, Layer> calls;
    };

    Track& outline(const StreamPlace& place, BufferId buffer, ByteRange extent, bool writes);
    void fillIn(StreamId stream);
    [[nodiscard]] EventIndex firstEventFrom(std::uint32_t number) const;

    const Trace& m_trace;
    std::map<BufferId, std::map<StreamId, Track>> m_tracks;
    /// The launches that are not in the layers yet, oldest first.
    std::map<StreamId, std::vector<Operation>> m_outlined;
};

} // namespace blockscope
