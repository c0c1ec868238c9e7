#include "gpu/sim/shadow/thread_shadow.h"

#include "gpu/support/parallel.h"

#include <atomic>

namespace blockscope::sim {
namespace {

std::uint64_t wordsOfBitmap(std::uint64_t sizeBytes) {
    return sizeBytes / kSectorBytes + 1;
}

void moveBits(std::uint32_t* to, std::uint32_t* from, IndexSet::Range words) {
    for (std::uint64_t word = words.begin; word < words.end; ++word)
        to[word] |= std::exchange(from[word], 0);
}

/// Leaves zeros in `from`. Returns false if the two conflict.
bool addFootprint(const shadow::BufferState& to, const shadow::BufferState& from, IndexSet::Range words) {
    if (to.words == nullptr) {
        moveBits(to.read, from.read, words);
        return true;
    }
    std::uint32_t conflicts = 0;
    std::uint32_t commonAtomics = 0;
    for (std::uint64_t word = words.begin; word < words.end; ++word) {
        conflicts |= (to.written[word] & (from.read[word] | from.written[word] | from.atomic[word])) |
                     (to.atomic[word] & (from.read[word] | from.written[word])) |
                     (to.read[word] & (from.written[word] | from.atomic[word]));
        commonAtomics |= to.atomic[word] & from.atomic[word];
    }
    for (std::uint64_t word = words.begin; commonAtomics != 0 && word < words.end; ++word) {
        forEachLane(to.atomic[word] & from.atomic[word], [&](unsigned byte) {
            std::uint64_t& bits = to.words[(word * kSectorBytes + byte) >> to.granuleShift];
            shadow::Word cell = shadow::Word::unpacked(bits);
            cell.noteSeveralWriters();
            bits = cell.packed();
        });
    }
    for (const auto part :
         {&shadow::BufferState::read, &shadow::BufferState::written, &shadow::BufferState::atomic})
        moveBits(to.*part, from.*part, words);
    return conflicts == 0;
}

} // namespace

ThreadShadow::ThreadShadow(const Execution& execution, const shadow::State& first)
    : m_isReversed(execution.schedule == Schedule::Reverse), m_state(first),
      m_spareBitmaps(execution.memory.spareBitmaps),
      m_global(first.global, first.global + execution.memory.allocations.size()),
      m_shared(first.shared, first.shared + execution.sharedPlaces.size()),
      m_sharedWords(first.sharedWordsPerSlot),
      m_conflictBlocks(wordsOfBitmap(execution.request.config.grid.count()) + 1),
      m_conflicts(shadow::kConflictEntries), m_uses(first.useMask + 1), m_earlierUses(m_uses.size()),
      m_counts(m_uses.size()),
      m_samples(first.samples != nullptr ? m_uses.size() * shadow::kSampledSide * shadow::kSampledSide : 0) {
    std::uint64_t words = 0;
    for (std::size_t number = 0; number < m_global.size(); ++number) {
        m_sizesBytes.push_back(execution.memory.space.allocations()[number].sizeBytes);
        words += wordsOfBitmap(m_sizesBytes.back()) * (m_global[number].words != nullptr ? 3 : 1);
    }
    if (!m_spareBitmaps.empty()) {
        m_bitmaps = std::move(m_spareBitmaps.back());
        m_spareBitmaps.pop_back();
    }
    if (m_bitmaps.size() <= words * sizeof(std::uint32_t))
        m_bitmaps = ZeroedBytes((words + 1) * sizeof(std::uint32_t));
    auto* next = reinterpret_cast<std::uint32_t*>(m_bitmaps.data());
    for (std::size_t number = 0; number < m_global.size(); ++number)
        for (std::uint32_t** bitmap :
             {&m_global[number].read, &m_global[number].written, &m_global[number].atomic})
            if (*bitmap != nullptr)
                *bitmap = std::exchange(next, next + wordsOfBitmap(m_sizesBytes[number]));
    for (std::size_t i = 0; i < m_shared.size(); ++i) {
        m_shared[i].words = m_sharedWords.data() + (m_shared[i].words - first.shared->words);
        m_shared[i].conflicts =
            m_sharedConflicts.emplace_back(wordsOfBitmap(execution.sharedPlaces[i].sizeBytes) + 1).data();
    }
    m_state.conflictBlocks = m_conflictBlocks.data();
    m_state.conflicts = m_conflicts.data();
    m_state.conflictCount = 0;
    m_state.global = m_global.data();
    m_state.shared = m_shared.data();
    m_state.uses = m_uses.data();
    m_state.counts = m_counts.data();
    m_state.stripeMask = 0;
    m_state.samples = m_samples.empty() ? nullptr : m_samples.data();
    m_state.blockSlots = &m_slot;
}

/// Of each kind it keeps the example of the block that starts first, as one thread would.
void ThreadShadow::addSharedConflictsTo(shadow::State& first) const {
    const auto addBits = [](const std::vector<std::uint32_t>& bits, std::uint32_t* to) {
        std::transform(bits.begin(), bits.end(), to, to, std::bit_or<>());
    };
    for (std::size_t i = 0; i < m_shared.size(); ++i)
        addBits(m_sharedConflicts[i], first.shared[i].conflicts);
    addBits(m_conflictBlocks, first.conflictBlocks);
    const std::span examples(first.conflicts, shadow::kConflictEntries);
    for (const shadow::Conflict& own : m_conflicts) {
        if (own.key == 0)
            continue;
        auto known = std::ranges::find(examples, own.key, &shadow::Conflict::key);
        if (known == examples.end())
            known = std::ranges::find(examples, 0U, &shadow::Conflict::key);
        if (known != examples.end() && (known->key == 0 || (own.thread > known->thread) == m_isReversed))
            *known = own;
    }
}

void ThreadShadow::notePages() {
    for (std::size_t i = 0; i < m_uses.size(); ++i) {
        shadow::UseEntry& entry = m_uses[i];
        if (entry.endPage == 0)
            continue;
        std::vector<IndexSet::Range>& pages = m_pages[entry.key & 0xffff];
        const IndexSet::Range own{~entry.lowPage, entry.endPage};
        if (!pages.empty() && own.begin <= pages.back().end && pages.back().begin <= own.end)
            pages.back() = {std::min(own.begin, pages.back().begin), std::max(own.end, pages.back().end)};
        else
            pages.push_back(own);
        shadow::raiseTo(m_earlierUses[i].lowPage, std::exchange(entry.lowPage, 0));
        shadow::raiseTo(m_earlierUses[i].endPage, std::exchange(entry.endPage, 0));
    }
}

void ThreadShadow::addTo(shadow::State& first, const shadow::State& own) {
    notePages();
    first.conflictCount = std::min(first.conflictCount + own.conflictCount, shadow::kMostConflictsCounted);
    if (own.conflictCount > 0)
        addSharedConflictsTo(first);
    first.hasPartialBarriers |= own.hasPartialBarriers;
    first.smallerTiles |= own.smallerTiles;
    first.usesAreFull |= own.usesAreFull;
    for (const shadow::UseEntry& entry : m_uses) {
        if (entry.key == 0)
            continue;
        const std::uint32_t buffer = entry.key & 0xffff;
        shadow::UseEntry* const use = shadow::useOf(first, entry.key >> 16, buffer);
        if (use == nullptr)
            continue;
        const shadow::UseEntry& earlier = m_earlierUses[&entry - m_uses.data()];
        shadow::raiseTo(use->lowPage, earlier.lowPage);
        shadow::raiseTo(use->endPage, earlier.endPage);
        std::ranges::transform(entry.trouble, use->trouble, use->trouble, std::plus<>());
        const shadow::UseCounts& more = shadow::countsOf(own, entry, 0);
        for (const auto count : {&shadow::UseCounts::requests, &shadow::UseCounts::idleLanes,
                                 &shadow::UseCounts::idealCostAboveOne, &shadow::UseCounts::costAboveIdeal})
            shadow::countsOf(first, *use, 0).*count += more.*count;
    }
    for (std::uint32_t number = 0; number < m_global.size(); ++number)
        first.global[number].unexpectedWrites |= m_global[number].unexpectedWrites;
}

bool ThreadShadow::addFootprints(const shadow::State& first, std::span<ThreadShadow* const> others) {
    constexpr std::uint64_t kWordsPerPage = (1 << shadow::kPageShift) / kSectorBytes;
    // By buffer: each thread's bitmaps, with their pages.
    std::map<std::uint32_t, std::vector<std::pair<const shadow::BufferState*, IndexSet>>> marks;
    for (ThreadShadow* other : others)
        for (auto& [buffer, pages] : other->m_pages)
            marks[buffer].emplace_back(&other->m_global[buffer], IndexSet::of(std::move(pages)));
    std::atomic<bool> areApart = true;
    for (const auto& each : marks) {
        const shadow::BufferState& to = first.global[each.first];
        inPieces(wordsOfBitmap(others.front()->m_sizesBytes[each.first]),
                 [&](std::size_t begin, std::size_t end) {
                     for (const auto& [from, pages] : each.second)
                         pages.forEachRange([&, &own = *from](IndexSet::Range range) {
                             if (!addFootprint(to, own,
                                               {std::max(begin, range.begin * kWordsPerPage),
                                                std::min(end, range.end * kWordsPerPage)}))
                                 areApart = false;
                         });
                 });
    }
    for (ThreadShadow* other : others)
        other->m_spareBitmaps.push_back(std::move(other->m_bitmaps));
    return areApart;
}

} // namespace blockscope::sim
