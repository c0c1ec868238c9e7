#pragma once

#include "gpu/device/scratch.h"

#include <deque>
#include <functional>
#include <set>

namespace blockscope {

/// Keeps enough of what a device's buffers held to undo the present launch, and to make a recent one again.
/// A launch costs time for the part of a buffer that it wrote, and not for the whole.
class MemoryHistory {
public:
    /// Where each buffer that has not been freed lies.
    using Addresses = std::map<BufferId, DevicePointer>;

    MemoryHistory(Device& device, const Addresses& addresses) : m_device(device), m_addresses(addresses) {}

    /// Call it before a launch, with the buffers that it may write.
    void backUp(const std::set<BufferId>& buffers);
    /// Gives those buffers what they held then.
    void rollBack(const std::set<BufferId>& buffers);
    /// Call it for each buffer that launch `launch` has written.
    void noteLaunchWrite(std::uint32_t launch, BufferId buffer, IndexSet::Range bytes, bool mayBeReplayed);
    /// Call it before the host writes. `launches` have been made so far.
    void noteHostWrite(std::uint32_t launches, BufferId buffer, IndexSet::Range bytes, bool mayBeReplayed);
    /// For writes of which nobody knows where they went.
    void forgetBackups() { m_backups.clear(); }
    void forget(BufferId buffer);
    /// The launches before this one will not be replayed.
    void forgetBefore(std::uint32_t launch);
    /// Room for the past, beyond a fixed amount.
    void setExtraRoom(std::uint64_t sizeBytes) { m_extraRoomBytes = sizeBytes; }

    [[nodiscard]] bool reachesBack(std::uint32_t launch) const { return launch >= m_oldestLaunch; }
    /// Calls `replay` with memory as launch `launch` found it, and then restores the present. `replay` may
    /// write the buffers `written`.
    void rewound(std::uint32_t launch, const std::set<BufferId>& written,
                 const std::function<void()>& replay);

private:
    /// A copy of some device memory. A small one lies on the host, since a GPU hands out large pages.
    class Copy {
    public:
        Copy(Device& device, DevicePointer from, std::uint64_t sizeBytes);
        /// A part of `other`.
        Copy(const Copy& other, IndexSet::Range part);

        /// `begin` is where the copy's first byte belongs.
        void update(DevicePointer begin, IndexSet::Range part);
        void restore(DevicePointer begin) const;
        [[nodiscard]] std::uint64_t sizeBytes() const { return m_onHost.size() + m_onDevice.sizeBytes(); }

    private:
        Copy(Device& device, std::uint64_t sizeBytes);

        Device* m_device;
        Bytes m_onHost;
        Scratch m_onDevice;
    };
    struct Backup {
        Copy contents;
        /// What has been written since.
        IndexSet stale;
    };
    /// What a write replaced. To apply it is part of going back to any launch up to `launch`.
    struct Undo {
        std::uint32_t launch = 0;
        BufferId buffer{};
        std::uint64_t offsetBytes = 0;
        Copy contents;
    };

    [[nodiscard]] Copy copyOf(BufferId buffer);
    void markStale(BufferId buffer, IndexSet::Range bytes);
    void push(Undo undo);
    void trim();

    Device& m_device;
    const Addresses& m_addresses;
    std::map<BufferId, Backup> m_backups;
    /// The oldest first.
    std::deque<Undo> m_undos;
    /// Large copies that were dropped since the last `backUp`. To use one again is far quicker than to get
    /// new pages.
    std::vector<Copy> m_spares;
    std::uint64_t m_undoBytes = 0;
    std::uint64_t m_extraRoomBytes = 0;
    std::uint32_t m_oldestLaunch = 0;
};

} // namespace blockscope
