#include "gpu/analysis/checks/uninitialized_reads.h"

#include "gpu/analysis/order/partial_log.h"
#include "gpu/analysis/wording/uninitialized_wording.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

constexpr std::int32_t kBytesPerMask = 16;
constexpr std::int32_t kBytesPerSuspectList = 4;

/// Calls `visit` with the number of each mask of written bytes that an access touches, and its bits in it.
template <typename Visit>
void forEachMask(const Event& access, const Site& site, Visit visit) {
    const std::uint32_t bits = std::uint32_t{site.usedBytes} << access.offsetBytes % kBytesPerMask;
    visit(access.offsetBytes / kBytesPerMask, static_cast<std::uint16_t>(bits));
    if (bits >> kBytesPerMask != 0)
        visit(access.offsetBytes / kBytesPerMask + 1, static_cast<std::uint16_t>(bits >> kBytesPerMask));
}

/// A bit for each of `count` bytes from `first` on that is in the set.
std::uint32_t bytesIn(const IndexSet& set, std::uint64_t first, std::uint32_t count) {
    std::uint32_t bits = 0;
    if (set.intersects({first, first + count}))
        for (std::uint32_t byte = 0; byte < count; ++byte)
            bits |= set.contains(first + byte) ? 1U << byte : 0;
    return bits;
}

} // namespace

void UninitializedReads::begin(const Operation& operation) {
    m_operation = operation;
    if (operation.startsAfresh)
        m_pending.report(m_groups);
    if (operation.hasEarlierConcurrent && !m_pending.isEmpty())
        m_clock = *operation.clock;
    if (operation.transfer != nullptr)
        return noteTransfer(*operation.transfer);
    const Launch& launch = m_trace.launches[operation.index];
    for (const SiteUse& use : launch.uses())
        if (m_trace.sites[indexOf(use.site)].writes())
            m_writtenBySummary.insert(use.buffer);
    if (logsEveryWrite(m_trace, launch))
        return;
    // A sparse log marks the reads that may be uninitialized, and has the writes that bear on them.
    const bool marksReads = launch.summary && launch.end == LaunchEnd::Finished;
    m_hasUnknownWrites |= !marksReads;
    if (operation.hasEarlierConcurrent &&
        (!marksReads || !launch.summary->logsEveryCase || !launch.summary->undecided.empty()))
        m_pending.dismissAll();
}

bool UninitializedReads::isChecked(const Buffer& buffer) const {
    return !buffer.initialized &&
           (buffer.space == MemorySpace::Shared || !m_hasUnknownWrites || !m_pending.isEmpty());
}

void UninitializedReads::noteTransfer(const Transfer& transfer) {
    const Buffer& buffer = m_trace.buffer(transfer.buffer);
    if (!transfer.writes || !isChecked(buffer))
        return;
    Memory& memory = m_memories[{transfer.buffer}];
    forEachRow(transfer, [&](ByteRange row) {
        memory.transferred.assign(row, 0);
        memory.unsetBits.erase(memory.unsetBits.lower_bound(row.begin),
                               memory.unsetBits.lower_bound(row.end));
        if (m_operation.hasEarlierConcurrent)
            m_pending.dismiss(transfer.buffer, row, false, m_clock);
    });
    if (!memory.copiedUnwritten.isEmpty())
        memory.copiedUnwritten = memory.copiedUnwritten - rowsOf(transfer);
    memory.isFull = memory.copiedUnwritten.isEmpty() && memory.transferred.covers({0, buffer.sizeBytes()});
    noteUnwrittenCopy(memory, setOfRuns(transfer.unwritten));
}

void UninitializedReads::noteUnwrittenCopy(Memory& memory, const IndexSet& unwritten) {
    if (unwritten.isEmpty())
        return;
    memory.copiedUnwritten |= unwritten;
    memory.isFull = false;
    const IndexSet::Range extent = unwritten.extent();
    std::vector<std::size_t> masks;
    memory.written.forEachIn(extent.begin / kBytesPerMask, (extent.end + kBytesPerMask - 1) / kBytesPerMask,
                             [&](std::size_t mask, std::uint16_t) { masks.push_back(mask); });
    for (const std::size_t mask : masks)
        memory.written[mask] &=
            static_cast<std::uint16_t>(~bytesIn(unwritten, mask * kBytesPerMask, kBytesPerMask));
}

void UninitializedReads::noteUnsetBits(Memory& memory, const Event& write, const Site& site) {
    const std::uint32_t unwritten = site.fieldBits == 0 ? 0 : unwrittenBytesOf(memory, write, site);
    for (std::uint32_t byte = 0; byte < site.sizeBytes; ++byte) {
        const auto before = memory.unsetBits.extract(write.offsetBytes + byte);
        const std::uint8_t bits = before ? before.mapped() : (unwritten >> byte & 1) != 0 ? 0xff : 0;
        if (const std::uint8_t kept = byte < sizeof site.fieldBits ? bits & site.fieldBits >> 8 * byte : 0;
            kept != 0)
            memory.unsetBits[write.offsetBytes + byte] = kept;
    }
}

void UninitializedReads::checkBitField(const Memory& memory, EventIndex index) {
    const Event& read = m_trace.events[index];
    const Site& site = m_trace.siteOf(read);
    for (std::uint32_t byte = 0; byte < site.sizeBytes; ++byte)
        if (const auto unset = memory.unsetBits.find(read.offsetBytes + byte);
            unset != memory.unsetBits.end() && (unset->second & site.fieldBits >> 8 * byte) != 0) {
            m_firstUnwritten[index] = kUnsetBitField;
            return m_groups.addAccesses(index);
        }
}

void UninitializedReads::noteWrite(Memory& memory, const Event& write, const Site& site) {
    if (!memory.isFull)
        forEachMask(write, site, [&](std::size_t mask, std::uint16_t bits) { memory.written[mask] |= bits; });
    noteConcurrentWrite(write);
}

void UninitializedReads::noteConcurrentWrite(const Event& write) {
    const Site& site = m_trace.siteOf(write);
    if (m_operation.hasEarlierConcurrent && !m_pending.isEmpty())
        m_pending.dismiss(write.buffer, extentOf(write, site), site.needsContents(), m_clock);
}

std::uint32_t UninitializedReads::unwrittenBytesOf(Memory& memory, const Event& read, const Site& site) {
    std::uint32_t bits = 0;
    forEachMask(read, site,
                [&, first = read.offsetBytes / kBytesPerMask](std::int64_t mask, std::uint16_t own) {
                    bits |= static_cast<std::uint32_t>(own & ~memory.written.at(mask))
                            << (mask - first) * kBytesPerMask;
                });
    bits >>= read.offsetBytes % kBytesPerMask;
    std::uint32_t transferred = 0;
    if (bits != 0)
        memory.transferred.forEachIn(extentOf(read, site), [&](ByteRange part, std::uint32_t) {
            transferred |= usedBytesIn(read, site, part);
        });
    if (transferred != 0 && !memory.copiedUnwritten.isEmpty())
        transferred &= ~bytesIn(memory.copiedUnwritten, read.offsetBytes, site.sizeBytes);
    return bits & ~transferred;
}

void UninitializedReads::checkRead(Memory& memory, EventIndex index, BlockId block) {
    const Event& event = m_trace.events[index];
    const Site& site = m_trace.siteOf(event);
    const bool isCleared =
        m_trace.launches[m_operation.index].summary && (event.flags & kMayReadUnwritten) == 0;
    const std::uint32_t unwritten = isCleared ? 0 : unwrittenBytesOf(memory, event, site);
    FollowedLoad followed =
        unwritten != 0 ? m_trace.launches[m_operation.index].followedLoadAt(event.site) : FollowedLoad();
    followed.isHarmless = followed.isHarmless && m_trace.buffer(event.buffer).space == MemorySpace::Global;
    if (const std::uint32_t computed = unwritten & (site.computedBytes | followed.computedBytes);
        computed != 0) {
        addSuspect(memory, index);
        memory.suspects.back().computedBytes = computed;
        if (unwritten != site.usedBytes)
            m_firstUnwritten[index] = std::countr_zero(computed);
    } else if (!site.needsContents()) {
        return;
    } else if (event.kind == EventKind::Load &&
               (m_trace.run.build == Build::AsWritten || site.isPartOfCopy)) {
        extendSourceRead(memory, index, unwritten != site.usedBytes || followed.isHarmless, block);
    } else if (unwritten == site.usedBytes && !followed.isHarmless) {
        addSuspect(memory, index);
    }
}

void UninitializedReads::check(EventIndex index, const BufferCopy& copy, const SyncOrder& order) {
    const Event& event = m_trace.events[index];
    const Buffer& buffer = m_trace.buffer(event.buffer);
    if (!isChecked(buffer))
        return;
    Memory& memory = m_memories[copy];
    const Site& site = m_trace.siteOf(event);
    const bool mayAllBeWritten = memory.isFull || (m_hasUnknownWrites && buffer.space == MemorySpace::Global);
    if (event.writes() && !memory.suspects.empty())
        clearSuspects(memory, event, order);
    // A launch that waits is logged whole even after summarized ones, whose writes the log lacks.
    const bool lacksWrites = m_writtenBySummary.contains(event.buffer) &&
                             buffer.space == MemorySpace::Global &&
                             !m_trace.launches[m_operation.index].summary;
    if (!mayAllBeWritten && !lacksWrites && event.reads())
        checkRead(memory, index, order.block());
    const bool knowsBits = (site.fieldBits != 0 || !memory.unsetBits.empty()) && !mayAllBeWritten &&
                           buffer.space == MemorySpace::Global && !m_writtenBySummary.contains(event.buffer);
    if (knowsBits && event.writes())
        noteUnsetBits(memory, event, site);
    else if (knowsBits && site.fieldBits != 0)
        checkBitField(memory, index);
    if (event.writes())
        noteWrite(memory, event, site);
}

/// A struct is copied piece by piece, its padding too, by successive loads that share a line and a column.
/// A large one is copied by a loop.
void UninitializedReads::extendSourceRead(Memory& memory, EventIndex load, bool isWritten, BlockId block) {
    const Event& event = m_trace.events[load];
    const Site& site = m_trace.siteOf(event);
    const std::uint32_t threads = m_trace.launches[m_operation.index].threadsPerBlock();
    std::vector<SourceRead>& reads = m_sourceReads[block][event.buffer];
    reads.resize(threads);
    SourceRead& read = reads[indexOf(event.thread) - indexOf(block) * threads];
    const Event* last = read.last == kNoEvent ? nullptr : &m_trace.events[read.last];
    const bool isNextRound = last != nullptr && site.isPartOfCopy &&
                             event.offsetBytes == last->offsetBytes + m_trace.siteOf(*last).sizeBytes;
    if (last == nullptr || (last->site >= event.site && !isNextRound) || site.position.line == 0 ||
        std::abs(event.offsetBytes - last->offsetBytes) > kAccessReachBytes + 1 ||
        m_trace.siteOf(*last).position != site.position || m_trace.siteOf(*last).callers != site.callers)
        read = {};
    read.last = load;
    read.anyIsWritten |= isWritten;
    if (!read.anyIsWritten) {
        addSuspect(memory, load, read.lastSuspect);
        read.lastSuspect = static_cast<std::uint32_t>(memory.suspects.size());
        return;
    }
    for (; read.lastSuspect != 0; read.lastSuspect = memory.suspects[read.lastSuspect - 1].sibling)
        memory.suspects[read.lastSuspect - 1].read = kNoEvent;
}

void UninitializedReads::addSuspect(Memory& memory, EventIndex read, std::uint32_t sibling) {
    const Event& event = m_trace.events[read];
    if (memory.suspects.empty() && m_trace.buffer(event.buffer).space == MemorySpace::Global)
        m_suspected.push_back(&memory);
    std::uint32_t& first = memory.firstSuspect[event.offsetBytes / kBytesPerSuspectList];
    memory.suspects.push_back({read, first, sibling});
    first = static_cast<std::uint32_t>(memory.suspects.size());
    memory.widestSuspectBytes = std::max<int>(memory.widestSuspectBytes, m_trace.siteOf(event).sizeBytes);
}

void UninitializedReads::clearSuspects(Memory& memory, const Event& write, const SyncOrder& order) const {
    const Site& site = m_trace.siteOf(write);
    const ByteRange written = extentOf(write, site);
    const auto dismisses = [&](Suspect& suspect) {
        const Event& read = m_trace.events[suspect.read];
        // Atomics that add to garbage do not initialize it for each other.
        const bool bothUpdate = read.kind == EventKind::Atomic && site.needsContents();
        const std::uint32_t bytes = usedBytesIn(read, m_trace.siteOf(read), written);
        return bytes != 0 && !bothUpdate && !order.orders(suspect.read) &&
               (suspect.computedBytes &= ~bytes) == 0;
    };
    const std::size_t reach = std::max<std::int64_t>(0, write.offsetBytes - memory.widestSuspectBytes + 1);
    for (std::size_t list = reach / kBytesPerSuspectList; list * kBytesPerSuspectList < written.end; ++list) {
        if (memory.firstSuspect.at(list) == 0)
            continue;
        for (std::uint32_t* link = &memory.firstSuspect[list]; *link != 0;) {
            Suspect& suspect = memory.suspects[*link - 1];
            if (suspect.read == kNoEvent || dismisses(suspect)) {
                suspect.read = kNoEvent;
                *link = suspect.next;
            } else {
                link = &suspect.next;
            }
        }
    }
}

void UninitializedReads::endBlock(BlockId block, ToolkitCalls& toolkit) {
    m_sourceReads.erase(block);
    m_memories.dropBlock(m_trace, m_operation.index, block, [&](const BufferCopy&, const Memory& memory) {
        for (const Suspect& suspect : memory.suspects)
            if (suspect.read != kNoEvent && !toolkit.readsOwnScratch(m_trace.events[suspect.read]))
                m_groups.addAccesses(suspect.read);
    });
}

/// The shared memory of blocks that never ended keeps its suspects: their writes might still have come.
/// So may any write of a launch that is paused.
void UninitializedReads::endLaunch() {
    const bool isPaused = m_trace.launches[m_operation.index].end == LaunchEnd::Paused;
    if (!m_sourceReads.empty())
        m_sourceReads.clear();
    for (Memory* memory : std::exchange(m_suspected, {})) {
        for (const Suspect& suspect : std::exchange(memory->suspects, {})) {
            if (suspect.read == kNoEvent || isPaused)
                continue;
            if (m_operation.hasLaterConcurrent)
                m_pending.add(suspect.read, *m_operation.place);
            else
                m_groups.addAccesses(suspect.read);
        }
        memory->firstSuspect.clear();
    }
    for (const UnwrittenCopy& copy : m_trace.launches[m_operation.index].unwritten)
        noteUnwrittenCopy(m_memories[{copy.buffer}], setOfRuns(copy.bytes));
}

std::vector<Finding> UninitializedReads::take() {
    m_pending.report(m_groups);
    std::vector<Finding> findings = m_groups.take();
    describeUninitializedReads(m_trace, m_firstUnwritten, findings);
    return findings;
}

std::vector<Finding> findMarkedUnwrittenReads(const Trace& trace, std::span<const Finding> known) {
    FindingGroups groups(trace, FindingKind::UninitializedRead);
    for (EventIndex index = 0; trace.program && index < trace.events.size(); ++index)
        if ((trace.events[index].flags & kReadsUnwritten) != 0 && trace.events[index].touchesMemory())
            groups.addAccesses(index);
    std::vector<Finding> findings = groups.take();
    std::erase_if(findings, [&](const Finding& found) {
        return std::ranges::any_of(known, [&](const Finding& other) {
            return (other.kind == FindingKind::UninitializedRead ||
                    (other.kind == FindingKind::Race && other.severity == Severity::Error)) &&
                   (other.buffer == found.buffer || std::ranges::count(other.sites, found.sites.front()) > 0);
        });
    });
    describeUninitializedReads(trace, {}, findings);
    return findings;
}

} // namespace blockscope
