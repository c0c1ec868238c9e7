#pragma once

#include "gpu/record/recorder.h"

namespace blockscope::runtime {

/// Keeps what buffers held around each launch, for as many launches as fit in a bounded room.
class Snapshots {
public:
    explicit Snapshots(Recorder& recorder)
        : m_recorder(recorder), m_isFull(!recorder.options().keepsContents) {}

    void noteChange(BufferId buffer) { m_changed.insert(buffer); }
    /// Call these around each launch.
    void takeBefore() { take(false); }
    void takeAfter() { take(true); }

    void moveInto(ProgramRun& run);

private:
    void take(bool isAfter);

    Recorder& m_recorder;
    bool m_isFull;
    std::set<BufferId> m_changed;
    std::vector<Snapshot> m_snapshots;
    /// Index into `m_snapshots` of each buffer's last.
    std::map<BufferId, std::size_t> m_lastOf;
    std::uint64_t m_sizeBytes = 0;
    std::uint32_t m_launchesCovered = 0;
};

} // namespace blockscope::runtime
