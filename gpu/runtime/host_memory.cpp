#include "gpu/runtime/host_memory.h"

#include "gpu/device/address_space.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <utility>

namespace blockscope::runtime {
namespace {

/// A fault, or a copy between host and device, costs about as much as copying so many bytes.
constexpr std::uint64_t kLeastChunkBytes = 64 << 10;
constexpr std::uint64_t kMostChunksPerBuffer = 1024;
/// Each fault may split a mapping in three, and the system allows some 65,000. Later ones open a whole
/// buffer.
constexpr std::size_t kMostFaultsBetweenLaunches = 8192;

std::uint64_t roundedUp(std::uint64_t number, std::uint64_t step) {
    return (number + step - 1) / step * step;
}

} // namespace

std::uint64_t HostMemory::Side::endOfPages() const {
    return roundedUp(part.bytes().size(), pageBytes());
}

IndexSet::Range HostMemory::Side::chunksOf(IndexSet::Range bytes) const {
    const std::uint64_t chunkBytes =
        roundedUp(std::max(kLeastChunkBytes, part.bytes().size() / kMostChunksPerBuffer), pageBytes());
    return {bytes.begin / chunkBytes * chunkBytes, std::min(roundedUp(bytes.end, chunkBytes), endOfPages())};
}

std::uint64_t HostMemory::add(BufferId buffer) {
    std::optional<MemoryFile::Part> part = m_file.append(m_recorder.trace().buffer(buffer).sizeBytes());
    if (!part)
        throw Error("there is no room for more managed or pinned memory", "Make the problem smaller.");
    Side& side = m_sides.emplace(buffer, Side{std::move(*part)}).first->second;
    side.writable = side.dirty = IndexSet(0, side.endOfPages());
    // A trace that keeps contents takes them from the device.
    (m_recorder.options().keepsContents ? m_dirty : m_unknown).insert(buffer);
    return side.part.fileOffset();
}

void HostMemory::standInFor(BufferId buffer, wire::Address address) {
    m_toStandIns[address] = {bytesOf(buffer).size(), indexOf(m_recorder.addressOf(buffer))};
}

template <typename Replace>
void HostMemory::translate(const Translations& translations, std::uint64_t offsetBytes,
                           std::span<const std::byte> bytes, Replace replace) {
    if (translations.empty())
        return;
    const wire::Address lowest = translations.begin()->first;
    const std::uint64_t spanBytes =
        translations.rbegin()->first + translations.rbegin()->second.sizeBytes - lowest;
    for (std::size_t at = -offsetBytes % sizeof(wire::Address); at + sizeof(wire::Address) <= bytes.size();
         at += sizeof(wire::Address)) {
        wire::Address pointer = 0;
        std::memcpy(&pointer, bytes.data() + at, sizeof pointer);
        if (pointer - lowest > spanBytes)
            continue;
        if (const auto& range = *std::prev(translations.upper_bound(pointer));
            pointer - range.first <= range.second.sizeBytes)
            replace(at, range.second.to + (pointer - range.first), range);
    }
}

void HostMemory::writeToDevice(BufferId buffer, std::uint64_t offsetBytes, std::span<const std::byte> bytes) {
    Bytes translated;
    translate(m_toStandIns, offsetBytes, bytes,
              [&](std::size_t at, wire::Address pointer, const auto& range) {
                  if (translated.empty())
                      translated.assign(bytes.begin(), bytes.end());
                  std::memcpy(&translated[at], &pointer, sizeof pointer);
                  m_toRegistered[range.second.to] = {range.second.sizeBytes, range.first};
              });
    if (!translated.empty())
        bytes = translated;
    notePointersIn(bytes);
    m_recorder.write(buffer, offsetBytes, bytes);
}

void HostMemory::readFromDevice(BufferId buffer, std::uint64_t offsetBytes, std::span<std::byte> bytes) {
    m_recorder.read(buffer, offsetBytes, bytes);
    translate(m_toRegistered, offsetBytes, bytes, [&](std::size_t at, wire::Address pointer, const auto&) {
        std::memcpy(&bytes[at], &pointer, sizeof pointer);
    });
}

void HostMemory::remove(BufferId buffer) {
    std::erase_if(m_toStandIns, [address = indexOf(m_recorder.addressOf(buffer))](const auto& each) {
        return each.second.to == address;
    });
    m_toRegistered.erase(indexOf(m_recorder.addressOf(buffer)));
    auto entry = m_sides.extract(buffer);
    if (entry && m_recorder.options().keepsContents)
        push(buffer, entry.mapped());
    m_unknown.erase(buffer);
    m_dirty.erase(buffer);
}

std::span<const std::byte> HostMemory::bytesOf(BufferId buffer) const {
    const auto found = m_sides.find(buffer);
    return found == m_sides.end() ? std::span<std::byte>() : found->second.part.bytes();
}

void HostMemory::markDirty(BufferId buffer, Side& side, IndexSet::Range bytes) {
    side.dirty |= IndexSet(bytes.begin, bytes.end);
    if (!m_unknown.contains(buffer))
        m_dirty.insert(buffer);
}

void HostMemory::markKnown(BufferId buffer) {
    if (m_unknown.erase(buffer) > 0)
        m_dirty.insert(buffer);
}

void HostMemory::write(BufferId buffer, std::uint64_t offsetBytes, std::span<const std::byte> bytes) {
    Side& side = m_sides.at(buffer);
    std::ranges::copy(bytes, side.part.bytes().subspan(offsetBytes).begin());
    markDirty(buffer, side, side.chunksOf({offsetBytes, offsetBytes + bytes.size()}));
}

IndexSet::Range HostMemory::allowWrite(BufferId buffer, std::uint64_t offsetBytes) {
    Side& side = m_sides.at(buffer);
    IndexSet::Range opened = side.chunksOf({offsetBytes, offsetBytes + 1});
    // A loop over the buffer gets twice as much each time.
    if (const IndexSet::Range last = side.lastOpened; opened.begin == last.end && last.end > 0)
        opened = side.chunksOf({last.end, last.end + 2 * (last.end - last.begin)});
    if (++m_faultsSincePush > kMostFaultsBetweenLaunches)
        opened = {0, side.endOfPages()};
    side.lastOpened = opened;
    side.writable |= IndexSet(opened.begin, opened.end);
    markDirty(buffer, side, opened);
    return opened;
}

void HostMemory::addProtections(BufferId buffer, std::optional<IndexSet::Range> pages,
                                std::vector<wire::Guard>& guards) const {
    const auto found = m_sides.find(buffer);
    if (found == m_sides.end())
        return;
    const Side& side = found->second;
    const IndexSet wanted = pages ? IndexSet(pages->begin, pages->end) : IndexSet(0, side.endOfPages());
    const wire::Address address = indexOf(m_recorder.addressOf(buffer));
    const auto add = [&](const IndexSet& bytes, wire::Guard::Access access) {
        bytes.forEachRange([&](IndexSet::Range range) {
            guards.push_back({{address + range.begin, range.end - range.begin}, access});
        });
    };
    add(wanted - side.writable, wire::Guard::Access::Read);
    add(wanted & side.writable, wire::Guard::Access::All);
}

void HostMemory::notePointersIn(std::span<const std::byte> bytes) {
    // A pointer may be moved before its buffer's start, as for indexing from 1.
    constexpr std::uint64_t kSlackBytes = 1 << 30;
    const std::uint64_t lowest = m_recorder.device().addressSpace().base() - kSlackBytes;
    for (std::size_t offset = 0; offset + sizeof(std::uint64_t) <= bytes.size() && !m_unknown.empty();
         offset += sizeof(std::uint64_t)) {
        std::uint64_t word = 0;
        std::memcpy(&word, bytes.data() + offset, sizeof word);
        if (word - lowest >= AddressSpace::kSpanBytes + kSlackBytes)
            continue;
        for (const std::uint64_t address : {word, word + kSlackBytes})
            if (const auto place = m_recorder.locate(address))
                markKnown(place->buffer);
    }
}

void HostMemory::push(BufferId buffer, Side& side) {
    const std::span<const std::byte> all = side.part.bytes();
    std::exchange(side.dirty, {}).forEachRange([&](IndexSet::Range range) {
        const auto bytes =
            all.subspan(range.begin, std::min<std::uint64_t>(range.end, all.size()) - range.begin);
        writeToDevice(buffer, range.begin, bytes);
    });
}

std::vector<BufferId>
HostMemory::pushChanges(const std::function<void(const std::vector<BufferId>&)>& protect) {
    std::vector<BufferId> changed;
    // One buffer may point at another.
    while (!m_dirty.empty()) {
        std::vector<BufferId> closed;
        for (const BufferId buffer : m_dirty) {
            Side& side = m_sides.at(buffer);
            side.lastOpened = {};
            if (!std::exchange(side.writable, {}).isEmpty())
                closed.push_back(buffer);
        }
        protect(closed);
        for (const BufferId buffer : std::exchange(m_dirty, {})) {
            push(buffer, m_sides.at(buffer));
            changed.push_back(buffer);
        }
    }
    m_faultsSincePush = 0;
    return changed;
}

void HostMemory::takeFromDevice(BufferId buffer) {
    readFromDevice(buffer, 0, m_sides.at(buffer).part.bytes());
    markKnown(buffer);
}

void HostMemory::pullChanges(BufferId buffer, const IndexSet& written) {
    const auto found = m_sides.find(buffer);
    if (found == m_sides.end() || m_unknown.contains(buffer))
        return;
    const std::span<std::byte> all = found->second.part.bytes();
    // What lies between two writes is the same on both sides, so a short gap is copied along.
    const std::vector<IndexSet::Run>& runs = written.runs();
    for (auto run = runs.begin(); run != runs.end(); ++run) {
        const std::uint64_t begin = run->firstWord * IndexSet::kWordBits;
        while (run + 1 != runs.end() &&
               (run[1].firstWord - run->endWord) * IndexSet::kWordBits < kLeastChunkBytes)
            ++run;
        readFromDevice(
            buffer, begin,
            all.subspan(begin,
                        std::min<std::uint64_t>(run->endWord * IndexSet::kWordBits, all.size()) - begin));
    }
}

} // namespace blockscope::runtime
