#include "gpu/record/kernel_copies.h"

#include "gpu/ptx/passes/definitions.h"

#include <algorithm>

namespace blockscope {
namespace {

using UseKind = ptx::PossibleUse::Kind;

constexpr std::uint64_t kPlaceBytes = 16;

} // namespace

bool KernelCopies::mayCopyUnwritten(const std::map<BufferId, Footprint>& footprints,
                                    std::span<const Event> events, const Launch& launch) {
    for (const Event* read : findDoubtfulSharedReads(m_trace, m_kernel, m_firstSite, launch, events))
        m_sources.insert(read->buffer);
    for (const auto& [buffer, footprint] : footprints) {
        const auto known = m_initialized.find(buffer);
        if (!m_trace.buffer(buffer).initialized &&
            !((known == m_initialized.end() ? footprint.read : footprint.read - known->second) -
              footprint.changed())
                 .isEmpty())
            m_sources.insert(buffer);
    }
    if (m_sources.empty())
        return false;
    findCopies();
    m_conditionalUses = findConditionalUses(m_kernel, m_firstSite);
    for (const ConditionalUse& use : m_conditionalUses)
        if (use.kind == UseKind::StoresField && use.proof)
            m_loadOfStore[*use.proof] = {use.load, static_cast<unsigned>(std::countr_zero(use.bytes)), true};
    return !m_loadOfStore.empty() || !m_conditionalUses.empty();
}

bool KernelCopies::isFollowed(SiteId load) const {
    return m_isOnlyCopied.contains(load) ||
           std::ranges::count(m_conditionalUses, load, &ConditionalUse::load) > 0;
}

std::optional<SourcePosition> KernelCopies::findPartialCopy(std::span<const Event> events,
                                                            const Launch& launch) const {
    const auto copiesPart = [this](const auto& access) {
        if (!m_sources.contains(access.buffer) || !isFollowed(access.site))
            return false;
        const Site& load = m_trace.sites[indexOf(access.site)];
        return !load.isInHeader && (load.isPartOfCopy || load.sizeBytes > sizeof(int));
    };
    if (const auto use = std::ranges::find_if(launch.uses(), copiesPart); use != launch.uses().end())
        return m_trace.sites[indexOf(use->site)].position;
    const auto event = std::ranges::find_if(events, copiesPart);
    return event == events.end() ? std::nullopt : std::optional(m_trace.siteOf(*event).position);
}

void KernelCopies::findCopies() {
    const std::vector<ptx::Instruction>& code = m_kernel.flat().code;
    const ptx::Definitions definitions(m_kernel.flat());
    const auto siteOf = [this](std::size_t i) {
        return static_cast<SiteId>(m_firstSite + indexOf(m_kernel.factsOf(i).site.value()));
    };
    const auto isLogged = [&](std::size_t i, std::string_view opcode) {
        return code[i].opcode == opcode && m_kernel.factsOf(i).site;
    };
    std::map<std::size_t, std::size_t> loads;
    for (std::size_t store = 0; store < code.size(); ++store) {
        if (!isLogged(store, "st"))
            continue;
        const ptx::Operand& value = code[store].operands[1];
        const std::optional<std::size_t> load =
            definitions.originOf(value.items.empty() ? value : value.items[0]);
        if (load && isLogged(*load, "ld") &&
            m_trace.sites[indexOf(siteOf(*load))].sizeBytes ==
                m_trace.sites[indexOf(siteOf(store))].sizeBytes &&
            value.items == code[*load].operands[0].items)
            loads[store] = *load;
    }
    for (const auto& [store, load] : loads) {
        m_loadOfStore[siteOf(store)] = {siteOf(load)};
        m_isOnlyCopied[siteOf(load)] =
            std::ranges::all_of(definitions.usersOf(load), [&, own = load](std::size_t user) {
                return loads.contains(user) && loads.at(user) == own;
            });
    }
}

KernelCopies::Place KernelCopies::placeOf(const Event& access, std::uint64_t byte,
                                          const Launch& launch) const {
    const bool isShared = m_trace.buffer(access.buffer).space == MemorySpace::Shared;
    return {access.buffer, isShared ? launch.blockOf(access.thread) : BlockId{}, byte / kPlaceBytes};
}

/// A read of garbage that no copy in this launch brought is the analysis's to find, unless it is a copy.
KernelCopies::Contents KernelCopies::contentsOf(const Event& read, const Launch& launch) {
    const Site& site = m_trace.siteOf(read);
    const Buffer& buffer = m_trace.buffer(read.buffer);
    const auto known = m_initialized.find(read.buffer);
    const bool isSource =
        (buffer.space == MemorySpace::Global ? !buffer.initialized : m_sources.contains(read.buffer)) &&
        isFollowed(read.site);
    Contents found;
    auto place = m_memory.end();
    for (std::uint8_t byte = 0; byte < site.sizeBytes; ++byte) {
        const std::uint64_t offset = read.offsetBytes + byte;
        if (byte == 0 || offset % kPlaceBytes == 0)
            place = m_memory.find(placeOf(read, offset, launch));
        const std::uint32_t bit = 1U << offset % kPlaceBytes;
        const bool isStored = place != m_memory.end() && (place->second.stored & bit) != 0;
        if ((site.usedBytes >> byte & 1) == 0 ||
            (isStored ? (place->second.unwritten & bit) == 0
                      : !isSource || (known != m_initialized.end() && known->second.contains(offset))))
            continue;
        found.stored |= isStored ? 1U << byte : 0;
        found.unwritten |= 1U << byte;
        found.sources[byte] =
            isStored ? place->second.sources[offset % kPlaceBytes] : Source{read.site, byte};
    }
    return found;
}

/// True if nothing was written to the buffer, or as many bytes as it has elements.
bool KernelCopies::isSurelyMistaken(BufferId source, const Site& load) const {
    const auto known = m_initialized.find(source);
    return known == m_initialized.end() || known->second.isEmpty() ||
           known->second == IndexSet(0, m_trace.buffer(source).sizeBytes() / load.sizeBytes);
}

void KernelCopies::giveUpOn(const Contents& loaded) {
    if (!loaded.awaitsStore || m_kernel.flat().locals.empty())
        return;
    for (std::uint32_t bytes = loaded.unwritten; bytes != 0; bytes &= bytes - 1)
        m_followed[loaded.sources[std::countr_zero(bytes)].load].isHarmless = false;
}

void KernelCopies::noteRead(const Event& read, const Launch& launch) {
    const Site& site = m_trace.siteOf(read);
    const Contents contents = contentsOf(read, launch);
    const auto copied = m_isOnlyCopied.find(read.site);
    if (const auto before = m_loaded.extract({read.thread, read.site}))
        giveUpOn(before.mapped());
    for (const ConditionalUse& use : m_conditionalUses)
        if (use.load == read.site && (use.bytes & contents.unwritten) == 0)
            ++m_writtenLoads[&use];
        else if (use.load == read.site)
            m_unwrittenLoads[&use] = contents;
    if (contents.unwritten == 0)
        return;
    const bool isOnlyCopied = copied != m_isOnlyCopied.end() && copied->second;
    if (contents.unwritten != contents.stored)
        m_followed.try_emplace(
            read.site, FollowedLoad{read.site, 0, isOnlyCopied && !isSurelyMistaken(read.buffer, site)});
    const bool isUsedWhole =
        contents.unwritten == site.usedBytes && site.needsContents() && !site.isPartOfCopy && !isOnlyCopied;
    const std::uint32_t used = contents.stored & (isUsedWhole ? site.usedBytes : site.computedBytes);
    for (unsigned byte = 0; byte < site.sizeBytes; ++byte) {
        if ((contents.stored >> byte & 1) == 0)
            continue;
        FollowedLoad& first = m_followed[contents.sources[byte].load];
        first.computedBytes |= (used >> byte & 1U) << contents.sources[byte].byte;
        first.isHarmless &= isOnlyCopied;
    }
    if (isFollowed(read.site))
        m_loaded[{read.thread, read.site}] = contents;
}

void KernelCopies::noteProof(const Event& access) {
    for (const ConditionalUse& use : m_conditionalUses)
        if (const auto loaded = use.kind == UseKind::Computes && use.proof == access.site
                                    ? m_loaded.find({access.thread, use.load})
                                    : m_loaded.end();
            loaded != m_loaded.end())
            noteComputed(loaded->second, use.bytes);
}

void KernelCopies::noteComputed(const Contents& loaded, std::uint32_t bytes) {
    for (bytes &= loaded.unwritten; bytes != 0; bytes &= bytes - 1) {
        const Source& source = loaded.sources[std::countr_zero(bytes)];
        m_followed[source.load].computedBytes |= 1U << source.byte;
    }
}

/// With no proof, it still shows if the arithmetic ran more often than its bytes were written.
void KernelCopies::countUses(const LaunchVisits& visits, Launch& launch) {
    for (const auto& [use, loaded] : m_unwrittenLoads) {
        if (use->kind == UseKind::Selects && loaded.unwritten != m_trace.sites[indexOf(use->load)].usedBytes)
            launch.unfollowedCopy = m_trace.sites[indexOf(use->load)].position;
        if (use->kind != UseKind::Computes || use->proof || use->basicBlock >= visits.totals.size() ||
            visits.totals[use->basicBlock].lanes <= m_writtenLoads[use])
            continue;
        if (use->mayRepeat)
            launch.unfollowedCopy = m_trace.sites[indexOf(use->load)].position;
        else
            noteComputed(loaded, use->bytes);
    }
}

void KernelCopies::noteWrite(const Event& write, const Launch& launch) {
    const Site& site = m_trace.siteOf(write);
    const auto copy = m_loadOfStore.find(write.site);
    const auto loaded =
        copy == m_loadOfStore.end() ? m_loaded.end() : m_loaded.find({write.thread, copy->second.load});
    // Nothing follows the bytes of a buffer that starts initialized.
    const bool isLost = m_trace.buffer(write.buffer).initialized;
    const unsigned first = loaded == m_loaded.end() ? 0 : copy->second.firstByte;
    if (loaded != m_loaded.end()) {
        loaded->second.awaitsStore = false;
        if (const std::uint32_t field = std::uint32_t{site.usedBytes} << first;
            isLost && copy->second.isOfField && (loaded->second.unwritten & field) == field)
            noteComputed(loaded->second, field);
    }
    Contents* place = nullptr;
    for (unsigned byte = 0; byte < site.sizeBytes; ++byte) {
        const std::uint64_t offset = write.offsetBytes + byte;
        if (place == nullptr || offset % kPlaceBytes == 0)
            place = &m_memory[placeOf(write, offset, launch)];
        const std::uint32_t bit = (site.usedBytes >> byte & 1U) << offset % kPlaceBytes;
        place->stored |= bit;
        place->unwritten &= ~bit;
        if (loaded == m_loaded.end() || (loaded->second.unwritten >> (first + byte) & 1) == 0)
            continue;
        const Source& source = loaded->second.sources[first + byte];
        if (isLost)
            m_followed[source.load].isHarmless = false;
        place->unwritten |= bit;
        place->sources[offset % kPlaceBytes] = source;
    }
}

void KernelCopies::follow(std::span<const Event> events, const LaunchVisits& visits, Launch& launch) {
    for (const Event& event : events) {
        noteProof(event);
        if (event.touchesMemory() && event.reads())
            noteRead(event, launch);
        if (event.touchesMemory() && event.writes())
            noteWrite(event, launch);
    }
    for (const auto& [read, loaded] : m_loaded)
        giveUpOn(loaded);
    countUses(visits, launch);
    for (const auto& [site, followed] : m_followed)
        launch.followedLoads.push_back(followed);
    std::map<BufferId, IndexSet> unwritten;
    for (const auto& [place, contents] : m_memory) {
        const auto [buffer, block, number] = place;
        if (m_trace.buffer(buffer).space != MemorySpace::Global || m_trace.buffer(buffer).initialized)
            continue;
        for (std::uint32_t bits = contents.unwritten; bits != 0; bits &= bits - 1) {
            const std::uint64_t offset = number * kPlaceBytes + std::countr_zero(bits);
            unwritten[buffer].append(IndexSet::Range{offset, offset + 1});
        }
    }
    for (const auto& [buffer, bytes] : unwritten)
        launch.unwritten.push_back({buffer, bytes.runs()});
}

} // namespace blockscope
