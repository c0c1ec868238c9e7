#include "gpu/runtime/snapshots.h"

#include <utility>

namespace blockscope::runtime {
namespace {

constexpr std::uint64_t kMostSnapshotBytes = 256 << 20;
constexpr std::size_t kMostSnapshots = 20'000;

} // namespace

void Snapshots::take(bool isAfter) {
    for (const BufferId id : std::exchange(m_changed, {})) {
        const Buffer& buffer = m_recorder.trace().buffer(id);
        // A new buffer has no `before` yet, and this launch will give it one.
        if (m_isFull || buffer.freedAfterLaunches || buffer.before.empty())
            continue;
        Bytes contents = m_recorder.read(id);
        const auto last = m_lastOf.find(id);
        if (contents == (last == m_lastOf.end() ? buffer.before : m_snapshots[last->second].contents))
            continue;
        m_sizeBytes += contents.size();
        m_isFull = m_sizeBytes > kMostSnapshotBytes || m_snapshots.size() == kMostSnapshots;
        m_lastOf[id] = m_snapshots.size();
        m_snapshots.push_back({id, m_launchesCovered, isAfter, std::move(contents)});
    }
    if (isAfter && !m_isFull)
        ++m_launchesCovered;
}

void Snapshots::moveInto(ProgramRun& run) {
    std::erase_if(m_snapshots, [this](const Snapshot& each) { return each.launch >= m_launchesCovered; });
    run.snapshots = std::move(m_snapshots);
    run.snapshotLaunches = m_launchesCovered;
}

} // namespace blockscope::runtime
