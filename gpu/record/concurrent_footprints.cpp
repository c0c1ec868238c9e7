#include "gpu/record/concurrent_footprints.h"

#include <algorithm>

namespace blockscope {
namespace {

/// More pairs of two origins would only add cases to the same findings.
constexpr std::uint32_t kMostOverlapsPerOrigin = 16;
constexpr std::size_t kMostOverlaps = 256;
/// A loop that takes turns with its buffers repeats itself within so many operations.
constexpr std::size_t kEntriesCompared = 8;
constexpr std::size_t kPartsPerUnion = 16;
constexpr std::size_t kMostStepsPastOrdered = 64;
/// A set of more runs is scattered, and costly to compute with.
constexpr std::size_t kMostCheapRuns = 4096;
/// Past so many runs, older scattered sets are widened to their extents. That can only add an overlap.
constexpr std::uint64_t kMostKeptRuns = 2'000'000;
constexpr std::array kFootprintParts{&Footprint::read, &Footprint::written, &Footprint::atomic};

IndexSet conflictsOf(const Footprint& a, const Footprint& b) {
    const auto oneWay = [](const Footprint& x, const Footprint& y) {
        return (x.written & y.read) | (x.written & y.atomic) | (x.atomic & y.read);
    };
    return (a.written & b.written) | oneWay(a, b) | oneWay(b, a);
}

bool isScattered(const IndexSet& bytes) {
    return bytes.runs().size() > kMostCheapRuns;
}

void subtractIfCheap(IndexSet& from, const IndexSet& bytes) {
    if (!isScattered(from) || !isScattered(bytes) || from == bytes)
        from = from - bytes;
}

IndexSet widenedIfScattered(const IndexSet& bytes) {
    return isScattered(bytes) ? IndexSet(bytes.extent().begin, bytes.extent().end) : bytes;
}

bool isEmpty(const Footprint& footprint) {
    return footprint.read.isEmpty() && footprint.written.isEmpty() && footprint.atomic.isEmpty();
}

} // namespace

void ConcurrentFootprints::Users::append(Entry entry) {
    entry.newestBelow = std::max(entry.mark.below, entries.empty() ? 0 : entries.back().newestBelow);
    std::vector<std::size_t>& ofStream = recent[entry.mark.stream];
    if (ofStream.size() == kEntriesCompared)
        ofStream.erase(ofStream.begin());
    ofStream.push_back(entries.size());
    entries.push_back(std::move(entry));
    for (std::size_t level = 0, count = entries.size(); count % kPartsPerUnion == 0;
         ++level, count /= kPartsPerUnion) {
        Footprint all;
        for (std::size_t i = count - kPartsPerUnion; i < count; ++i)
            for (const auto part : kFootprintParts)
                all.*part |=
                    widenedIfScattered((level == 0 ? entries[i].footprint : unions[level - 1][i]).*part);
        unions.resize(std::max(unions.size(), level + 1));
        unions[level].push_back(std::move(all));
    }
}

std::size_t ConcurrentFootprints::Users::harmlessBefore(std::size_t end, const Footprint& footprint) const {
    std::size_t harmless = 0;
    for (std::size_t level = 0, size = kPartsPerUnion;
         end % size == 0 && conflictsOf(unions[level][end / size - 1], footprint).isEmpty();
         ++level, size *= kPartsPerUnion)
        harmless = size;
    return harmless;
}

ConcurrentFootprints::Users ConcurrentFootprints::Users::compacted(std::uint32_t settled) && {
    Users kept;
    std::vector<std::size_t> newIndexes;
    for (Entry& entry : entries) {
        newIndexes.push_back(kept.entries.size());
        entry.firstOrdered = newIndexes[entry.firstOrdered];
        if (entry.mark.below > settled && !isEmpty(entry.footprint))
            kept.append(std::move(entry));
    }
    kept.sizeWhenCompacted = kept.entries.size();
    return kept;
}

std::vector<ConcurrentFootprints::Overlap> ConcurrentFootprints::overlapsOf(BufferId buffer,
                                                                            const Footprint& footprint,
                                                                            const StreamPlace& place,
                                                                            const StreamClock& clock) const {
    std::vector<Overlap> overlaps;
    const auto users = m_buffers.find(buffer);
    if (users == m_buffers.end())
        return overlaps;

    const std::vector<Entry>& entries = users->second.entries;
    std::map<std::uint32_t, std::uint32_t> byOrigin;
    std::size_t found = 0;
    for (std::size_t end = entries.size();
         end > 0 && found < kMostOverlaps && entries[end - 1].newestBelow > clock.settled();) {
        const Entry& entry = entries[end - 1];
        const std::size_t harmless = users->second.harmlessBefore(end, footprint);
        // The two halves of one copy share their number.
        const bool isOrdered = clock.holds(entry.mark) || entry.mark.below == place.number + 1;
        end = std::min(end - std::max<std::size_t>(harmless, 1), isOrdered ? entry.firstOrdered : end);
        IndexSet bytes = isOrdered || harmless > 0 ? IndexSet() : conflictsOf(entry.footprint, footprint);
        if (bytes.isEmpty())
            continue;
        ++found;
        if (++byOrigin[entry.operation.origin] <= kMostOverlapsPerOrigin)
            overlaps.push_back({entry.operation, std::move(bytes)});
    }
    return overlaps;
}

void ConcurrentFootprints::add(BufferId buffer, Footprint footprint, const StreamPlace& place,
                               const StreamClock& clock, const Operation& operation) {
    Users& users = m_buffers[buffer];
    if (users.entries.size() >= 2 * users.sizeWhenCompacted + kPartsPerUnion)
        users = std::move(users).compacted(m_settled);
    // Whatever is concurrent with an older operation of this stream is concurrent with this one too.
    std::erase_if(users.recent[place.stream], [&](std::size_t index) {
        Entry& entry = users.entries[index];
        if (entry.operation.origin == operation.origin)
            for (const auto part : kFootprintParts)
                subtractIfCheap(entry.footprint.*part, footprint.*part);
        return isEmpty(entry.footprint);
    });
    if (const std::vector<std::size_t>& recent = users.recent[place.stream];
        recent.size() == kEntriesCompared)
        for (const auto part : kFootprintParts)
            if (IndexSet& bytes = users.entries[recent.front()].footprint.*part;
                isScattered(bytes) && (m_scatteredRuns += bytes.runs().size()) > kMostKeptRuns)
                bytes = widenedIfScattered(bytes);
    std::size_t first = users.entries.size();
    for (std::size_t step = 0;
         step < kMostStepsPastOrdered && first > 0 && clock.holds(users.entries[first - 1].mark); ++step)
        first = users.entries[first - 1].firstOrdered;
    m_end = std::max(m_end, place.number + 1);
    users.append({{place.stream, place.number + 1}, operation, std::move(footprint), first});
}

void ConcurrentFootprints::forgetBefore(std::uint32_t number) {
    m_settled = number;
    if (m_settled < m_end)
        return;
    m_buffers.clear();
    m_scatteredRuns = 0;
}

} // namespace blockscope
