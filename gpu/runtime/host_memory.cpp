#include "gpu/runtime/host_memory.h"

#include "gpu/support/error.h"

#include <algorithm>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace blockscope::runtime {
namespace {

/// Calls `visit` with the offset and size of each page in which two buffers of one size differ.
template <typename Visit>
void forEachChangedPage(std::span<const std::byte> a, std::span<const std::byte> b, Visit visit) {
    for (std::size_t offset = 0; offset < a.size(); offset += pageBytes()) {
        const std::size_t size = std::min<std::size_t>(pageBytes(), a.size() - offset);
        if (std::memcmp(a.data() + offset, b.data() + offset, size) != 0)
            visit(offset, size);
    }
}

} // namespace

std::uint64_t pageBytes() {
    static const auto size = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
    return size;
}

void HostMemory::Unmap::operator()(std::byte* bytes) const {
    munmap(bytes, sizeBytes);
}

HostMemory::HostMemory(Recorder& recorder)
    : m_recorder(recorder), m_file(memfd_create("host-memory", MFD_CLOEXEC)) {}

std::uint64_t HostMemory::add(BufferId buffer) {
    const std::size_t sizeBytes = m_recorder.trace().buffer(buffer).sizeBytes();
    const std::uint64_t offset = m_fileBytes;
    m_fileBytes += (sizeBytes + pageBytes() - 1) / pageBytes() * pageBytes();
    void* const mapped = ftruncate(m_file.number(), static_cast<off_t>(m_fileBytes)) != 0
                             ? MAP_FAILED
                             : mmap(nullptr, sizeBytes, PROT_READ | PROT_WRITE, MAP_SHARED, m_file.number(),
                                    static_cast<off_t>(offset));
    if (mapped == MAP_FAILED)
        throw Error("there is no room for more managed or pinned memory", "Make the problem smaller.");
    m_sides.emplace(buffer, Side{{static_cast<std::byte*>(mapped), {sizeBytes}}, offset});
    // The trace takes its contents from the device.
    if (!m_recorder.options().keepsContents)
        m_unknown.insert(buffer);
    return offset;
}

void HostMemory::remove(BufferId buffer) {
    auto entry = m_sides.extract(buffer);
    if (!entry)
        return;
    Side& side = entry.mapped();
    if (m_recorder.options().keepsContents)
        push(buffer, side);
    m_unknown.erase(buffer);
    fallocate(m_file.number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              static_cast<off_t>(side.fileOffset), static_cast<off_t>(side.bytes().size()));
}

std::span<std::byte> HostMemory::bytesOf(BufferId buffer) const {
    const auto found = m_sides.find(buffer);
    return found == m_sides.end() ? std::span<std::byte>() : found->second.bytes();
}

void HostMemory::notePointersIn(std::span<const std::byte> bytes) {
    // A pointer may be moved before its buffer's start, as for indexing from 1.
    constexpr std::uint64_t kSlackBytes = 1 << 30;
    for (std::size_t offset = 0; offset + sizeof(std::uint64_t) <= bytes.size() && !m_unknown.empty();
         offset += sizeof(std::uint64_t)) {
        const auto word = readAs<std::uint64_t>(bytes, offset);
        for (const std::uint64_t address : {word, word + kSlackBytes})
            if (const auto place = m_recorder.locate(address))
                m_unknown.erase(place->buffer);
    }
}

bool HostMemory::push(BufferId buffer, Side& side) {
    const std::span<const std::byte> bytes = side.bytes();
    std::size_t begin = bytes.size();
    std::size_t end = 0;
    const auto take = [&](std::size_t offset, std::size_t size) {
        std::memcpy(side.onDevice.data() + offset, bytes.data() + offset, size);
        notePointersIn(bytes.subspan(offset, size));
        begin = std::min(begin, offset);
        end = offset + size;
    };
    if (side.onDevice.empty()) {
        side.onDevice.resize(bytes.size());
        take(0, bytes.size());
    } else {
        forEachChangedPage(bytes, side.onDevice, take);
    }
    if (begin < end)
        m_recorder.device().write(DevicePointer{indexOf(m_recorder.addressOf(buffer)) + begin},
                                  std::span(side.onDevice).subspan(begin, end - begin));
    return begin < end;
}

std::vector<BufferId> HostMemory::pushChanges() {
    std::vector<BufferId> changed;
    // One buffer may point at another.
    for (std::size_t unknown = m_unknown.size() + 1; unknown != m_unknown.size();) {
        unknown = m_unknown.size();
        for (auto& [buffer, side] : m_sides)
            if (!m_unknown.contains(buffer) && push(buffer, side))
                changed.push_back(buffer);
    }
    return changed;
}

void HostMemory::takeFromDevice(BufferId buffer) {
    Side& side = m_sides.at(buffer);
    side.onDevice = m_recorder.read(buffer);
    std::ranges::copy(side.onDevice, side.bytes().begin());
    m_unknown.erase(buffer);
}

void HostMemory::pullChanges(BufferId buffer) {
    const auto found = m_sides.find(buffer);
    if (found == m_sides.end() || found->second.onDevice.empty())
        return;
    Side& side = found->second;
    Bytes now = m_recorder.read(buffer);
    // Byte by byte, since another host thread may have written the rest meanwhile.
    forEachChangedPage(now, side.onDevice, [&](std::size_t offset, std::size_t size) {
        for (std::size_t i = offset; i < offset + size; ++i)
            if (now[i] != side.onDevice[i])
                side.bytes()[i] = now[i];
    });
    side.onDevice = std::move(now);
}

} // namespace blockscope::runtime
