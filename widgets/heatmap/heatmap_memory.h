#pragma once

#include "widgets/heatmap/heatmap_index.h"

namespace blockscope {

/// One copy of a buffer at one moment of a run. A cell costs a search among its own writes, whatever the
/// moment, so scrubbing backwards is as quick as playing.
class MemoryAtMoment {
public:
    /// `moment` is empty for the end. Throws `Cancelled`.
    MemoryAtMoment(HeatmapIndex& index, const BufferCopy& copy, std::optional<Moment> moment,
                   const std::stop_token& stop);

    [[nodiscard]] CellNow at(std::size_t cell) const;
    [[nodiscard]] CellFacts finalFacts(std::size_t cell) const { return m_run->factsIn(m_map, m_id, cell); }
    [[nodiscard]] const std::optional<Moment>& moment() const { return m_moment; }
    [[nodiscard]] bool hasHappened(EventIndex event) const {
        return !m_moment || m_moment->includes(event, m_run->trace.events[event]);
    }
    /// `events` are in log order.
    [[nodiscard]] std::size_t countHappened(std::span<const EventIndex> events) const;
    /// The launch under way, or the last at the end; 0 for shared memory.
    [[nodiscard]] std::uint32_t launch() const { return m_launch; }
    /// Some writes to it may be missing from the log.
    [[nodiscard]] bool missesWrites() const { return m_missesWrites; }

    /// Nothing but the logged writes still to come will change it. Mid-run only.
    [[nodiscard]] bool endsByLog() const { return m_endsByLog; }
    /// It is the shared memory of a block of which the log lacks what came before this moment.
    [[nodiscard]] bool isUnlogged() const { return m_isUnlogged; }

private:
    [[nodiscard]] CellNow atEnd(std::size_t cell) const;
    [[nodiscard]] CellNow atLaunchStart(std::size_t cell) const;

    RunPointer m_run;
    BufferId m_id;
    const Buffer* m_buffer;
    const CellMap* m_map;
    std::span<const std::byte> m_finalValues;
    std::optional<Moment> m_moment;
    std::uint32_t m_launch = 0;
    bool m_missesWrites = false;
    bool m_isUnlogged = false;
    /// The rest are set mid-run only.
    std::shared_ptr<const CellLog> m_log;
    std::shared_ptr<const BufferAtLaunch> m_start;
    EventIndex m_launchStart = 0;
    /// The host may have changed it unseen, as it can managed memory.
    bool m_driftsUnseen = false;
    bool m_endsByLog = false;
};

} // namespace blockscope
