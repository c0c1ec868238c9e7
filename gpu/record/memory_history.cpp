#include "gpu/record/memory_history.h"

#include "gpu/device/address_space.h"
#include "gpu/support/phase_timer.h"

namespace blockscope {
namespace {

constexpr std::uint64_t kLargestHostCopyBytes = 1 << 20;
constexpr std::uint64_t kUndoRoomBytes = 96 << 20;
constexpr std::size_t kMostUndos = 4096;
constexpr std::size_t kMostSpares = 4;

} // namespace

MemoryHistory::Copy::Copy(Device& device, std::uint64_t sizeBytes) : m_device(&device) {
    if (sizeBytes <= kLargestHostCopyBytes)
        m_onHost.resize(sizeBytes);
    else
        m_onDevice = Scratch(device, sizeBytes);
}

MemoryHistory::Copy::Copy(Device& device, DevicePointer from, std::uint64_t sizeBytes)
    : Copy(device, sizeBytes) {
    update(from, {0, sizeBytes});
}

MemoryHistory::Copy::Copy(const Copy& other, IndexSet::Range part)
    : Copy(*other.m_device, part.end - part.begin) {
    if (other.m_onDevice.sizeBytes() > 0)
        update(other.m_onDevice.at(part.begin), {0, sizeBytes()});
    else
        std::copy_n(other.m_onHost.data() + part.begin, sizeBytes(), m_onHost.data());
}

void MemoryHistory::Copy::update(DevicePointer begin, IndexSet::Range part) {
    if (m_onDevice.sizeBytes() > 0)
        m_device->copy(m_onDevice.at(part.begin), begin + part.begin, part.end - part.begin);
    else
        m_device->read(begin + part.begin, std::span(m_onHost).subspan(part.begin, part.end - part.begin));
}

void MemoryHistory::Copy::restore(DevicePointer begin) const {
    if (m_onDevice.sizeBytes() > 0)
        m_device->copy(begin, m_onDevice.at(0), sizeBytes());
    else
        m_device->write(begin, m_onHost);
}

MemoryHistory::Copy MemoryHistory::copyOf(BufferId buffer) {
    const AddressSpace& space = m_device.addressSpace();
    const DevicePointer begin = m_addresses.at(buffer);
    const std::uint64_t sizeBytes = space.allocations()[space.numberOf(begin)].sizeBytes;
    const auto spare = std::ranges::find(m_spares, sizeBytes, &Copy::sizeBytes);
    if (spare == m_spares.end()) {
        m_spares.clear();
        return {m_device, begin, sizeBytes};
    }
    Copy copy = std::move(*spare);
    m_spares.erase(spare);
    copy.update(begin, {0, sizeBytes});
    return copy;
}

void MemoryHistory::backUp(const std::set<BufferId>& buffers) {
    const PhaseTimer timer("backups");
    trim();
    for (const BufferId buffer : buffers) {
        const auto backup = m_backups.find(buffer);
        if (backup == m_backups.end())
            m_backups.emplace(buffer, Backup{copyOf(buffer)});
        else
            std::exchange(backup->second.stale, {}).forEachRange([&](IndexSet::Range part) {
                backup->second.contents.update(m_addresses.at(buffer), part);
            });
    }
    m_spares.clear();
}

void MemoryHistory::rollBack(const std::set<BufferId>& buffers) {
    for (const BufferId buffer : buffers)
        m_backups.at(buffer).contents.restore(m_addresses.at(buffer));
}

void MemoryHistory::markStale(BufferId buffer, IndexSet::Range bytes) {
    constexpr std::size_t kMostRuns = 64;
    const auto backup = m_backups.find(buffer);
    if (backup == m_backups.end())
        return;
    IndexSet& stale = backup->second.stale |= IndexSet(bytes.begin, bytes.end);
    if (stale.runs().size() > kMostRuns)
        stale = IndexSet(stale.extent().begin, stale.extent().end);
}

void MemoryHistory::noteLaunchWrite(std::uint32_t launch, BufferId buffer, IndexSet::Range bytes,
                                    bool mayBeReplayed) {
    if (!mayBeReplayed)
        forgetBefore(launch + 1);
    else if (Copy& backup = m_backups.at(buffer).contents; 2 * (bytes.end - bytes.begin) < backup.sizeBytes())
        push({launch, buffer, bytes.begin, Copy(backup, bytes)});
    else
        push({launch, buffer, 0, std::move(m_backups.extract(buffer).mapped().contents)});
    markStale(buffer, bytes);
}

void MemoryHistory::noteHostWrite(std::uint32_t launches, BufferId buffer, IndexSet::Range bytes,
                                  bool mayBeReplayed) {
    markStale(buffer, bytes);
    if (!mayBeReplayed || m_oldestLaunch >= launches)
        return;
    push({launches - 1, buffer, bytes.begin,
          Copy(m_device, m_addresses.at(buffer) + bytes.begin, bytes.end - bytes.begin)});
    trim();
}

void MemoryHistory::push(Undo undo) {
    m_undoBytes += undo.contents.sizeBytes();
    m_undos.push_back(std::move(undo));
}

void MemoryHistory::trim() {
    while (m_undoBytes > kUndoRoomBytes + m_extraRoomBytes || m_undos.size() > kMostUndos)
        forgetBefore(m_undos.front().launch + 1);
}

void MemoryHistory::forget(BufferId buffer) {
    m_backups.erase(buffer);
    m_spares.clear();
    for (const Undo& undo : m_undos)
        m_undoBytes -= undo.buffer == buffer ? undo.contents.sizeBytes() : 0;
    std::erase_if(m_undos, [buffer](const Undo& undo) { return undo.buffer == buffer; });
}

void MemoryHistory::forgetBefore(std::uint32_t launch) {
    m_oldestLaunch = std::max(m_oldestLaunch, launch);
    for (; !m_undos.empty() && m_undos.front().launch < launch; m_undos.pop_front()) {
        Copy& dropped = m_undos.front().contents;
        m_undoBytes -= dropped.sizeBytes();
        if (dropped.sizeBytes() > kLargestHostCopyBytes && m_spares.size() < kMostSpares)
            m_spares.push_back(std::move(dropped));
    }
}

void MemoryHistory::rewound(std::uint32_t launch, const std::set<BufferId>& written,
                            const std::function<void()>& replay) {
    const auto first = std::ranges::lower_bound(m_undos, launch, {}, &Undo::launch);
    std::set<BufferId> changed = written;
    for (auto undo = first; undo != m_undos.end(); ++undo)
        changed.insert(undo->buffer);
    std::vector<std::pair<DevicePointer, Copy>> present;
    present.reserve(changed.size());
    for (const BufferId buffer : changed)
        present.emplace_back(m_addresses.at(buffer), copyOf(buffer));
    for (auto undo = m_undos.end(); undo != first;) {
        --undo;
        undo->contents.restore(m_addresses.at(undo->buffer) + undo->offsetBytes);
    }
    replay();
    for (const auto& [address, contents] : present)
        if (!m_device.isLost())
            contents.restore(address);
}

} // namespace blockscope
