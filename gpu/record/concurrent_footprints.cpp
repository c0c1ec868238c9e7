#include "gpu/record/concurrent_footprints.h"

#include <algorithm>

namespace blockscope {
namespace {

/// More pairs of two origins would only add cases to the same findings.
constexpr std::uint32_t kMostOverlapsPerOrigin = 16;
constexpr std::size_t kMostOverlaps = 256;
/// A loop that takes turns with its buffers repeats itself within so many operations.
constexpr std::size_t kEntriesCompared = 8;

IndexSet conflictsOf(const Footprint& a, const Footprint& b) {
    const auto oneWay = [](const Footprint& x, const Footprint& y) {
        return (x.written & y.read) | (x.written & y.atomic) | (x.atomic & y.read);
    };
    return (a.written & b.written) | oneWay(a, b) | oneWay(b, a);
}

bool isEmpty(const Footprint& footprint) {
    return footprint.read.isEmpty() && footprint.written.isEmpty() && footprint.atomic.isEmpty();
}

} // namespace

std::vector<ConcurrentFootprints::Overlap> ConcurrentFootprints::overlapsOf(BufferId buffer,
                                                                            const Footprint& footprint,
                                                                            const StreamPlace& place,
                                                                            const StreamClock& clock) const {
    std::vector<Overlap> overlaps;
    const auto users = m_buffers.find(buffer);
    if (users == m_buffers.end() || conflictsOf(users->second.all, footprint).isEmpty())
        return overlaps;

    std::map<std::uint32_t, std::uint32_t> byOrigin;
    std::size_t found = 0;
    for (auto stream = users->second.streams.rbegin(); stream != users->second.streams.rend(); ++stream)
        for (auto entry = stream->second.rbegin();
             entry != stream->second.rend() && entry->number >= clock.of(stream->first); ++entry) {
            // The two halves of one copy share their number.
            IndexSet bytes =
                entry->number == place.number ? IndexSet() : conflictsOf(entry->footprint, footprint);
            if (bytes.isEmpty())
                continue;
            if (++byOrigin[entry->operation.origin] <= kMostOverlapsPerOrigin)
                overlaps.push_back({entry->operation, std::move(bytes)});
            if (++found == kMostOverlaps)
                return overlaps;
        }
    return overlaps;
}

void ConcurrentFootprints::add(BufferId buffer, Footprint footprint, const StreamPlace& place,
                               const Operation& operation) {
    Users& users = m_buffers[buffer];
    std::deque<Entry>& entries = users.streams[place.stream];
    // Whatever is concurrent with an older operation of this stream is concurrent with this one too.
    const auto recent =
        entries.end() - static_cast<std::ptrdiff_t>(std::min(entries.size(), kEntriesCompared));
    for (const auto part : {&Footprint::read, &Footprint::written, &Footprint::atomic}) {
        users.all.*part |= footprint.*part;
        for (auto entry = recent; entry != entries.end(); ++entry)
            if (entry->operation.origin == operation.origin)
                entry->footprint.*part = entry->footprint.*part - footprint.*part;
    }
    entries.erase(
        std::remove_if(recent, entries.end(), [](const Entry& entry) { return isEmpty(entry.footprint); }),
        entries.end());
    entries.push_back({place.number, operation, std::move(footprint)});
}

void ConcurrentFootprints::forgetBefore(std::uint32_t number) {
    for (auto& [buffer, users] : m_buffers)
        std::erase_if(users.streams,
                      [number](const auto& stream) { return stream.second.back().number < number; });
    std::erase_if(m_buffers, [](const auto& users) { return users.second.streams.empty(); });
}

} // namespace blockscope
