#include "gpu/device/shadow/shadow_memory.h"

#include "gpu/device/address_space.h"
#include "gpu/device/kernel.h"
#include "gpu/device/shadow/shadow_check.h"
#include "gpu/support/phase_timer.h"

#include <algorithm>
#include <bit>

namespace blockscope {
namespace {

using shadow::BufferState;
using shadow::Use;

constexpr std::uint64_t kPartAlignmentBytes = 128;
/// A piece of the shadow words that is read at once.
constexpr std::uint64_t kWordsPerPiece = 1 << 18;
constexpr std::uint64_t kMostBytesFetchedAtOnce = 192 << 10;
constexpr std::uint32_t kMostStripedUses = 1024;
constexpr std::uint32_t kStripes = 8;

/// With a word to spare, for an access that spans two.
std::uint64_t bitmapWordsFor(std::uint64_t bits) {
    return bits / IndexSet::kWordBits + 2;
}

/// By shared variable. A variable is only as aligned as its type, and no write may cover part of a granule.
std::vector<std::uint32_t> sharedGranules(const Kernel& kernel) {
    std::vector<std::uint32_t> granules;
    for (const ptx::Variable& variable : kernel.flat().shared)
        granules.push_back(std::min<std::uint32_t>(variable.alignmentBytes(), 16));
    for (std::size_t i = 0; i < kernel.flat().code.size(); ++i) {
        const InstructionFacts& facts = kernel.factsOf(i);
        if (!facts.site || !kernel.site(*facts.site).writes() ||
            ptx::spaceOf(kernel.flat().code[i]) == ptx::Space::Global)
            continue;
        for (std::size_t variable = 0; variable < granules.size(); ++variable)
            if (facts.sharedVariable.value_or(variable) == variable)
                granules[variable] =
                    std::min<std::uint32_t>(granules[variable], kernel.site(*facts.site).sizeBytes);
    }
    return granules;
}

std::vector<std::uint8_t> blockLogsOf(const LaunchRequest& request, const LogFilter& filter) {
    const std::uint64_t blocks = request.config.grid.count();
    const std::uint8_t synchronization = filter.logsSynchronization ? shadow::kLogsSynchronization : 0;
    std::vector<std::uint8_t> logs(
        blocks, request.kernel->ordersBlocks() && !filter.watched.empty() ? synchronization : 0);
    for (const auto& [chosen, bit] : {std::pair{&filter.globalBlocks, shadow::kLogsWatchedGlobal},
                                      {&filter.sharedBlocks, shadow::kLogsWatchedShared},
                                      {&filter.wholeBlocks, shadow::kLogsAll}})
        chosen->forEachRange([&, bits = bit | synchronization](IndexSet::Range range) {
            for (std::uint64_t block = range.begin; block < std::min(range.end, blocks); ++block)
                logs[block] |= bits;
        });
    return logs;
}

/// Takes the samples out, and makes two arrivals of each divergence.
void sortOutEvents(const ShadowPlan& plan, LaunchResult& result) {
    std::vector<Event> divergences;
    const auto isSample = [&](const Event& event) { return !plan.filter && event.touchesMemory(); };
    for (Event& event : result.events) {
        event.time -= std::min(event.time, result.shadow.summary.beginTime);
        if (isSample(event))
            result.shadow.samples.push_back(event);
        if ((event.flags & kDiverges) == 0)
            continue;
        const std::uint64_t other = std::exchange(event.value, 0);
        Event& first = divergences.emplace_back(event);
        first.thread = static_cast<ThreadId>(other >> 32);
        first.site = static_cast<SiteId>(other);
        divergences.push_back(event);
    }
    std::erase_if(result.events, [&](const Event& event) {
        return (event.flags & kDiverges) != 0 || (!plan.filter && !event.isTrouble());
    });
    result.events.insert(result.events.end(), divergences.begin(), divergences.end());
}

} // namespace

void add(BufferBytes& to, const BufferBytes& more) {
    for (const auto& [buffer, bytes] : more)
        to[buffer] |= bytes;
}

shadow::SiteFacts shadowFactsOf(const Kernel& kernel, SiteId id) {
    const Site& site = kernel.site(id);
    const Use plain = site.writes() ? Use::Write : Use::Read;
    const bool isAccess = site.kind <= EventKind::Atomic;
    shadow::SiteFacts facts;
    facts.site = indexOf(id);
    facts.usedBytesOrPlace = isAccess ? site.usedBytes : indexOf(kernel.barrierPlaceOf(id));
    facts.kind = site.kind;
    facts.sizeBytes = site.sizeBytes;
    facts.useInBlock = site.isAtomic() ? Use::Atomic : plain;
    facts.useInGrid = site.isAtomic() && site.scope != Scope::Block ? Use::Atomic : plain;
    facts.isNonCoherent = site.isNonCoherent;
    facts.synchronizes = kernel.synchronizesAt(id);
    return facts;
}

template <typename T>
T* ShadowMemory::take(std::uint64_t count) {
    const std::uint64_t offset = m_takenBytes;
    m_takenBytes += (count * sizeof(T) + kPartAlignmentBytes - 1) / kPartAlignmentBytes * kPartAlignmentBytes;
    return std::bit_cast<T*>(indexOf(m_arena.at(offset)));
}

template <typename T>
T* ShadowMemory::upload(const std::vector<T>& items) {
    T* const place = take<T>(items.size());
    if (!m_isCounting && !items.empty())
        m_device.write(std::bit_cast<DevicePointer>(place), std::as_bytes(std::span(items)));
    return place;
}

template <typename T>
std::vector<T> ShadowMemory::download(const T* from, std::uint64_t count) {
    std::vector<T> items(count);
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(items));
    if (const std::uint64_t offset =
            std::bit_cast<std::uint64_t>(from) - indexOf(m_arena.at(m_fetchedFromBytes));
        offset < m_fetched.size() && bytes.size() <= m_fetched.size() - offset)
        std::copy_n(&m_fetched[offset], bytes.size(), bytes.data());
    else if (count > 0)
        m_device.read(std::bit_cast<DevicePointer>(from), bytes);
    return items;
}

template <typename T>
void ShadowMemory::clear(T* begin, std::uint64_t count) {
    if (std::bit_cast<DevicePointer>(begin) < m_arena.at(m_fetchedFromBytes))
        m_device.clear(std::bit_cast<DevicePointer>(begin), count * sizeof(T));
}

void ShadowMemory::fetchSmallParts() {
    const bool isOnGpu = m_device.info().backend == Backend::Gpu;
    m_fetchedFromBytes = isOnGpu && m_readPartsEndBytes <= kMostBytesFetchedAtOnce ? 0 : m_smallPartsBytes;
    const std::uint64_t sizeBytes = m_readPartsEndBytes - m_fetchedFromBytes;
    m_fetched.resize(isOnGpu && sizeBytes <= kMostBytesFetchedAtOnce ? sizeBytes : 0);
    if (!m_fetched.empty())
        m_device.read(m_arena.at(m_fetchedFromBytes), m_fetched);
}

IndexSet ShadowMemory::takeBits(std::uint32_t* bitmap, IndexSet::Range range) {
    auto* const words = reinterpret_cast<std::uint64_t*>(bitmap);
    const std::uint64_t first = range.begin / IndexSet::kWordBits;
    const std::uint64_t end = (range.end + IndexSet::kWordBits - 1) / IndexSet::kWordBits;
    IndexSet bits;
    if ((end - first) * sizeof *words <= m_fetched.size())
        bits.append(first, download(words + first, end - first));
    else
        bits = m_device.readBitmap(std::bit_cast<DevicePointer>(words), {first, end});
    if (const IndexSet::Range set = bits.extent(); !bits.isEmpty())
        clear(words + set.begin / IndexSet::kWordBits,
              bits.runs().back().endWord - bits.runs().front().firstWord);
    return bits;
}

const std::uint32_t* ShadowMemory::uploadWatched(BufferId buffer, std::uint64_t sizeBytes) {
    const std::optional<LogFilter>& filter = m_request->shadow.filter;
    if (!filter || !filter->watched.contains(buffer))
        return nullptr;
    const std::uint64_t words = bitmapWordsFor(sizeBytes);
    return reinterpret_cast<std::uint32_t*>(m_isCounting ? take<std::uint64_t>(words)
                                                         : upload(filter->watched.at(buffer).bitmap(words)));
}

void ShadowMemory::layOutShared(shadow::State& state) {
    const std::vector<SharedVariable>& variables = m_request->kernel->sharedVariables();
    const std::vector<std::uint32_t> granules = sharedGranules(*m_request->kernel);
    m_shared.assign(variables.size(), {});
    std::vector<std::uint64_t> firstWords;
    for (std::size_t i = 0; i < variables.size(); ++i) {
        const std::uint64_t sizeBytes = variables[i].sizeBytes(m_request->config);
        firstWords.push_back(state.sharedWordsPerSlot);
        state.sharedWordsPerSlot += sizeBytes / granules[i] + 1;
        m_shared[i] = {.conflicts = take<std::uint32_t>(2 * bitmapWordsFor(sizeBytes)),
                       .watched = uploadWatched(static_cast<BufferId>(kFirstSharedBuffer + i), sizeBytes),
                       .granuleShift = static_cast<std::uint32_t>(std::countr_zero(granules[i]))};
    }
    auto* const words = take<std::uint64_t>(state.sharedWordsPerSlot * state.slotCount);
    for (std::size_t i = 0; i < variables.size(); ++i)
        m_shared[i].words = std::bit_cast<std::uint64_t*>(std::bit_cast<std::uint64_t>(words) +
                                                          firstWords[i] * sizeof *words);
    state.shared = upload(m_shared);
}

shadow::State ShadowMemory::layOut(std::uint32_t residentBlocks) {
    const ShadowPlan& plan = m_request->shadow;
    const std::vector<AddressSpace::Allocation>& allocations = m_device.addressSpace().allocations();
    m_takenBytes = 0;
    m_global.assign(allocations.size(), {});
    for (std::size_t number = 0; number < allocations.size(); ++number) {
        BufferState& buffer = m_global[number];
        const std::uint64_t sizeBytes = allocations[number].sizeBytes;
        const auto takeBitmap = [&] { return take<std::uint32_t>(2 * bitmapWordsFor(sizeBytes)); };
        buffer.read = takeBitmap();
        if (const auto written = plan.written.find(static_cast<BufferId>(number));
            written != plan.written.end()) {
            buffer.granuleShift = std::countr_zero(written->second);
            buffer.words = take<std::uint64_t>((sizeBytes >> buffer.granuleShift) + 1);
            for (std::uint32_t** bitmap : {&buffer.written, &buffer.atomic, &buffer.conflicts})
                *bitmap = takeBitmap();
        }
    }
    m_smallPartsBytes = m_takenBytes;
    for (std::size_t number = 0; number < allocations.size(); ++number) {
        BufferState& buffer = m_global[number];
        buffer.watched = uploadWatched(static_cast<BufferId>(number), allocations[number].sizeBytes);
        if (plan.countedReads && indexOf(plan.countedReads->first) == number) {
            buffer.cellShift = std::countr_zero(plan.countedReads->second);
            buffer.readCounts = take<std::uint32_t>(allocations[number].sizeBytes >> buffer.cellShift);
        }
    }

    const std::uint64_t blocks = m_request->config.grid.count();
    const auto uses =
        static_cast<std::uint32_t>(std::bit_ceil(m_request->kernel->sites().size() * plan.buffersPerSite));
    const std::uint32_t stripes = uses <= kMostStripedUses ? kStripes : 1;
    shadow::State state{
        .global = upload(m_global),
        .uses = take<shadow::UseEntry>(uses),
        .counts = take<shadow::UseCounts>(uses * stripes),
        .samples = plan.wantsSamples ? take<std::uint8_t>(uses * shadow::kSampledSide * shadow::kSampledSide)
                                     : nullptr,
        .useMask = uses - 1,
        .stripeMask = stripes - 1,
        .conflicts = take<shadow::Conflict>(shadow::kConflictEntries),
        .conflictBlocks = take<std::uint32_t>(2 * bitmapWordsFor(blocks)),
        .slotCount = static_cast<std::uint32_t>(std::min<std::uint64_t>(blocks, 2 * residentBlocks)),
        .threadsPerBlock = static_cast<std::uint32_t>(m_request->config.block.count()),
        .blocks = plan.wantsBlockLives ? take<shadow::BlockTimes>(blocks) : nullptr,
        .blockLogs = plan.filter ? upload(blockLogsOf(*m_request, *plan.filter)) : nullptr,
        .signatures =
            !plan.filter && m_request->kernel->copiesAsynchronously() ? take<std::uint64_t>(blocks) : nullptr,
        .tileLanes = plan.tileLanes,
        .countsWarpPhases = m_device.info().independentLanes};
    m_readPartsEndBytes = m_takenBytes;
    state.blockSlots = take<shadow::Slot>(state.slotCount);
    layOutShared(state);
    return state;
}

shadow::State ShadowMemory::prepare(const LaunchRequest& request, std::uint32_t residentBlocks) {
    const PhaseTimer timer("preparing the shadow");
    m_request = &request;
    m_isCounting = true;
    std::ignore = layOut(residentBlocks);
    if (m_takenBytes > m_arena.sizeBytes() || !m_isClean) {
        m_arena = {};
        m_arena = Scratch(m_device, m_takenBytes + m_takenBytes / 16);
    }
    m_isCounting = m_isClean = false;
    return layOut(residentBlocks);
}

std::map<BufferId, Footprint> ShadowMemory::collectUses(const shadow::State& state, LaunchSummary& summary) {
    const std::uint32_t stripes = state.stripeMask + 1;
    const std::vector<shadow::UseEntry> entries = download(state.uses, state.useMask + 1);
    const std::vector<shadow::UseCounts> counts = download(state.counts, entries.size() * stripes);
    std::map<BufferId, Footprint> pages;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const shadow::UseEntry& entry = entries[i];
        if (entry.key == 0)
            continue;
        const auto troubles = [&](shadow::Trouble kind) { return entry.trouble[indexOf(kind)]; };
        const auto omitted = [&](shadow::Trouble kind) {
            return troubles(kind) - std::min(troubles(kind), shadow::kMostTroubleLogged);
        };
        SiteUse use{.site = static_cast<SiteId>(entry.key >> 16),
                    .buffer = static_cast<BufferId>(entry.key),
                    .accesses = troubles(shadow::Trouble::PrintOrFault),
                    .omittedOutOfBounds = omitted(shadow::Trouble::OutOfBounds),
                    .omittedMisaligned = omitted(shadow::Trouble::Misaligned),
                    .omittedDivergences = omitted(shadow::Trouble::Divergence)};
        for (const shadow::UseCounts& stripe : std::span(counts).subspan(i * stripes, stripes)) {
            use.requests += stripe.requests;
            use.accesses += stripe.requests * kWarpSize - stripe.idleLanes;
            use.idealCost += stripe.requests + stripe.idealCostAboveOne;
            use.cost += stripe.requests + stripe.idealCostAboveOne + stripe.costAboveIdeal;
        }
        summary.uses.push_back(use);
        if (entry.endPage == 0)
            continue;
        const shadow::FootprintMarks marks = shadow::marksOf(shadowFactsOf(*m_request->kernel, use.site));
        Footprint& own = pages[use.buffer];
        for (const auto& [isMarked, bitmap] :
             {std::pair{marks.read, &own.read}, {marks.written, &own.written}, {marks.atomic, &own.atomic}})
            if (isMarked)
                *bitmap |= IndexSet(~entry.lowPage, entry.endPage);
    }
    return pages;
}

void ShadowMemory::collectWriters(const BufferState& buffer, const IndexSet& changed, WriterMap& writers) {
    constexpr std::uint64_t kUnitBytes = BufferSummary::kBytesPerWriter;
    const auto threadsPerBlock = static_cast<std::uint32_t>(m_request->config.block.count());
    const IndexSet::Range extent = changed.extent();
    writers.first = extent.begin / kUnitBytes;
    writers.blocks.resize((extent.end + kUnitBytes - 1) / kUnitBytes - writers.first);
    const std::uint64_t endGranule = ((extent.end - 1) >> buffer.granuleShift) + 1;
    std::vector<std::uint64_t> words;
    std::uint64_t firstRead = 0;
    changed.forEachRange([&](IndexSet::Range range) {
        const std::uint64_t stepBytes = std::min<std::uint64_t>(kUnitBytes, 1U << buffer.granuleShift);
        for (std::uint64_t byte = range.begin; byte < range.end; byte += stepBytes) {
            const std::uint64_t granule = byte >> buffer.granuleShift;
            if (granule - firstRead >= words.size())
                words = download(buffer.words + (firstRead = granule),
                                 std::min(kWordsPerPiece, endGranule - granule));
            const auto word = shadow::Word::unpacked(words[granule - firstRead]);
            const std::uint32_t block =
                word.hasSeveralWriters() ? BufferSummary::kSeveralBlocks : word.owner / threadsPerBlock + 1;
            std::uint32_t& kept = writers.blocks[byte / kUnitBytes - writers.first];
            kept = kept == BufferSummary::kNoWriter || kept == block ? block : BufferSummary::kSeveralBlocks;
        }
    });
}

void ShadowMemory::collectGlobal(const shadow::State& state, BufferId id, const Footprint& pages,
                                 ShadowResult& result) {
    const BufferState& buffer = m_global[indexOf(id)];
    const std::uint64_t sizeBytes = m_device.addressSpace().allocations()[indexOf(id)].sizeBytes;
    if (buffer.readCounts != nullptr)
        result.readCounts = download(buffer.readCounts, sizeBytes >> buffer.cellShift);
    Footprint& footprint = result.footprints[id];
    const auto forEachRange = [sizeBytes](const IndexSet& set, auto visit) {
        set.forEachRange([&](IndexSet::Range range) {
            visit(IndexSet::Range{range.begin << shadow::kPageShift,
                                  std::min(range.end << shadow::kPageShift, sizeBytes)});
        });
    };
    const auto takeAll = [&](std::uint32_t* bitmap, const IndexSet& within) {
        IndexSet bits;
        if (bitmap != nullptr)
            forEachRange(within, [&](IndexSet::Range range) { bits |= takeBits(bitmap, range); });
        return bits;
    };
    footprint = {takeAll(buffer.read, pages.read), takeAll(buffer.written, pages.written),
                 takeAll(buffer.atomic, pages.atomic)};
    const IndexSet touched = pages.read | pages.changed();
    if (IndexSet found = state.conflictCount > 0 ? takeAll(buffer.conflicts, touched) : IndexSet();
        !found.isEmpty())
        result.conflicts[id] = std::move(found);
    if (buffer.words == nullptr || sizeBytes >= m_request->shadow.leastBytesWithoutWords)
        return;
    if (const IndexSet changed = footprint.changed(); m_request->shadow.wantsWriters && !changed.isEmpty())
        collectWriters(buffer, changed, result.writers[id]);
    forEachRange(touched, [&](IndexSet::Range range) {
        clear(buffer.words + (range.begin >> buffer.granuleShift),
              ((range.end - 1 - range.begin) >> buffer.granuleShift) + 1);
    });
}

void ShadowMemory::collectConflicts(const shadow::State& state, ShadowResult& result) {
    const std::vector<SharedVariable>& variables = m_request->kernel->sharedVariables();
    for (std::size_t i = 0; i < variables.size(); ++i)
        if (IndexSet found = takeBits(m_shared[i].conflicts, {0, variables[i].sizeBytes(m_request->config)});
            !found.isEmpty())
            result.conflicts[static_cast<BufferId>(kFirstSharedBuffer + i)] = std::move(found);
    result.conflictBlocks = takeBits(state.conflictBlocks, {0, m_request->config.grid.count()});
    result.examples = download(state.conflicts, shadow::kConflictEntries);
    std::erase_if(result.examples, [](const shadow::Conflict& entry) { return entry.key == 0; });
    std::ranges::sort(result.examples, {}, &shadow::Conflict::key);
}

void ShadowMemory::collect(const shadow::State& state, LaunchResult& launch) {
    const PhaseTimer timer("reading the shadow");
    ShadowResult& result = launch.shadow;
    LaunchSummary& summary = result.summary;
    fetchSmallParts();
    for (const auto& [id, pages] : collectUses(state, summary))
        collectGlobal(state, id, pages, result);
    const std::vector<BufferState> global = download(state.global, m_global.size());
    for (std::size_t number = 0; number < global.size(); ++number)
        if (const std::uint32_t sizes = global[number].unexpectedWrites; sizes != 0)
            result.unexpectedWrites[static_cast<BufferId>(number)] = sizes & -sizes;
    result.needsMoreBuffersPerSite = state.usesAreFull != 0;
    result.hasPartialBarriers = state.hasPartialBarriers != 0;
    result.conflictCount = state.conflictCount;
    if (state.conflictCount > 0 && state.countsWarpPhases && launch.end == LaunchEnd::Finished &&
        !m_request->shadow.filter)
        result.betterTileLanes = state.smallerTiles & -state.smallerTiles;
    if (state.conflictCount > 0)
        collectConflicts(state, result);

    result.signatures =
        download(state.signatures, state.signatures != nullptr ? m_request->config.grid.count() : 0);

    summary.beginTime = state.lowTime == 0 ? 0 : ~state.lowTime;
    sortOutEvents(m_request->shadow, launch);
    const std::uint64_t begin = std::exchange(summary.beginTime, 0);
    summary.endTime = state.endTime - std::min(state.endTime, begin);
    for (const Event& event : launch.events)
        summary.endTime = std::max(summary.endTime, event.time);
    for (const shadow::BlockTimes& times :
         download(state.blocks, state.blocks != nullptr ? m_request->config.grid.count() : 0)) {
        const auto life = static_cast<BlockLife::State>(times.state);
        const std::uint64_t start = times.begin - std::min(times.begin, begin);
        summary.endTime = std::max(summary.endTime, start);
        summary.blocks.push_back(
            {start, std::max(start, times.end - std::min(times.end, begin)), times.sm, life});
    }
    for (BlockLife& block : summary.blocks)
        block.end = block.state == BlockLife::State::Started ? summary.endTime : block.end;

    m_device.clear(m_arena.at(m_fetchedFromBytes), m_takenBytes - m_fetchedFromBytes);
    // A use that found no entry may have left its traces.
    m_isClean = !result.needsMoreBuffersPerSite;
}

} // namespace blockscope
