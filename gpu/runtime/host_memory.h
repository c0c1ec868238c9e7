#pragma once

#include "gpu/platform/memory_file.h"
#include "gpu/record/recorder.h"
#include "gpu/runtime/client/wire.h"
#include "gpu/support/index_set.h"

namespace blockscope::runtime {

/// The host's side of managed and pinned memory. Each such buffer is an ordinary one on the device, and a
/// part of a file that the program maps at the same address. Between launches the file is the truth.
///
/// Only what changes is copied. Pages that the device has been given are write-protected in the program, so
/// host code's next write to them faults, which makes the chunk around it dirty and writable again.
class HostMemory {
public:
    HostMemory(Recorder& recorder, MemoryFile& file) : m_recorder(recorder), m_file(file) {}

    /// Gives a buffer a host side of zeros. Returns its place in the file.
    std::uint64_t add(BufferId buffer);
    /// Says that a buffer stands in for the registered memory at `address`.
    void standInFor(BufferId buffer, wire::Address address);
    /// Brings the device's side up to date for the last time.
    void remove(BufferId buffer);
    /// Empty if the buffer has no host side.
    [[nodiscard]] std::span<const std::byte> bytesOf(BufferId buffer) const;
    /// For a copy or a memset.
    void write(BufferId buffer, std::uint64_t offsetBytes, std::span<const std::byte> bytes);
    /// Lets host code write the byte at which it faulted, and returns the pages that this opens.
    [[nodiscard]] IndexSet::Range allowWrite(BufferId buffer, std::uint64_t offsetBytes);
    /// Appends how the program must protect `pages`, or else the whole buffer, for its writes to be noticed.
    void addProtections(BufferId buffer, std::optional<IndexSet::Range> pages,
                        std::vector<wire::Guard>& guards) const;

    /// For any buffer. A kernel may follow a pointer to registered memory, so on the device that points at
    /// the stand-in.
    void writeToDevice(BufferId buffer, std::uint64_t offsetBytes, std::span<const std::byte> bytes);
    void readFromDevice(BufferId buffer, std::uint64_t offsetBytes, std::span<std::byte> bytes);

    /// Notes the pointers in bytes that the device can read. Most pinned memory only stages copies, and a
    /// buffer that no kernel can know of need not be kept equal.
    void notePointersIn(std::span<const std::byte> bytes);
    /// Gives the device what the host has changed, and returns those buffers. First `protect` is called with
    /// those whose protections change, so that no write by another host thread can slip in between.
    std::vector<BufferId> pushChanges(const std::function<void(const std::vector<BufferId>&)>& protect);
    /// Gives the host all that the device holds in a buffer, which kernels know of from then on.
    void takeFromDevice(BufferId buffer);
    /// Gives the host the bytes that a launch has written. Host code must not have run since `pushChanges`.
    void pullChanges(BufferId buffer, const IndexSet& written);

private:
    struct Side {
        MemoryFile::Part part;
        /// The bytes that host code may write unnoticed, and those that the device may lack, which include
        /// them.
        IndexSet writable;
        IndexSet dirty;
        /// What the last fault opened.
        IndexSet::Range lastOpened;

        [[nodiscard]] std::uint64_t endOfPages() const;
        /// The chunks that hold `bytes`.
        [[nodiscard]] IndexSet::Range chunksOf(IndexSet::Range bytes) const;
    };

    /// Where the pointers into a range, or just past it, go. By the range's start.
    struct Translation {
        std::uint64_t sizeBytes = 0;
        wire::Address to = 0;
    };
    using Translations = std::map<wire::Address, Translation>;

    /// Calls `replace` with the place in `bytes` of each aligned pointer that has a translation, and with
    /// that.
    template <typename Replace>
    static void translate(const Translations& translations, std::uint64_t offsetBytes,
                          std::span<const std::byte> bytes, Replace replace);
    void markDirty(BufferId buffer, Side& side, IndexSet::Range bytes);
    void markKnown(BufferId buffer);
    void push(BufferId buffer, Side& side);

    Recorder& m_recorder;
    MemoryFile& m_file;
    std::map<BufferId, Side> m_sides;
    /// Those that no kernel can know of, and the others that have dirty bytes.
    std::set<BufferId> m_unknown;
    std::set<BufferId> m_dirty;
    Translations m_toStandIns;
    /// Only for those to which a pointer has been translated.
    Translations m_toRegistered;
    std::size_t m_faultsSincePush = 0;
};

} // namespace blockscope::runtime
