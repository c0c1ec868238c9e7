#include "gpu/record/conditional_uses.h"

#include "gpu/analysis/footprint.h"
#include "gpu/ptx/passes/dominators.h"

#include <algorithm>
#include <set>

namespace blockscope {
namespace {

class ConditionalUseSearch {
public:
    explicit ConditionalUseSearch(const Kernel& kernel)
        : m_kernel(kernel), m_code(kernel.flat().code), m_graph(kernel.flat()),
          m_earlier(kernel.flat(), m_graph, ptx::Dominators::Direction::FromStart),
          m_later(kernel.flat(), m_graph, ptx::Dominators::Direction::ToEnd) {}

    /// An access that each thread makes soon after the instruction, and no thread without it.
    [[nodiscard]] std::optional<SiteId> proofOf(std::size_t user) const {
        for (std::size_t next = user; next < m_code.size() && (m_code[next].author == ptx::Author::Check ||
                                                               m_earlier.dominates(user, next));
             next = m_code[next].author == ptx::Author::Check ? next + 1 : m_later.nearestOf(next))
            if (const std::optional<SiteId>& site = m_kernel.factsOf(next).site;
                site && !m_code[next].guard && m_kernel.site(*site).kind <= EventKind::Atomic)
                return site;
        return std::nullopt;
    }

    [[nodiscard]] bool mayRepeat(std::size_t user, std::size_t load) const {
        std::set<std::size_t> seen{load};
        for (std::vector<std::size_t> open{user}; !open.empty();) {
            const std::size_t index = open.back();
            open.pop_back();
            std::ranges::copy_if(m_graph.successors[index], std::back_inserter(open),
                                 [&](std::size_t next) { return seen.insert(next).second; });
        }
        return seen.contains(user);
    }

private:
    const Kernel& m_kernel;
    const std::vector<ptx::Instruction>& m_code;
    const ptx::ControlFlow m_graph;
    const ptx::Dominators m_earlier;
    const ptx::Dominators m_later;
};

} // namespace

std::vector<ConditionalUse> findConditionalUses(const Kernel& kernel, std::size_t firstSite) {
    const auto inTrace = [firstSite](SiteId site) { return static_cast<SiteId>(firstSite + indexOf(site)); };
    if (kernel.flat().possibleUses.empty())
        return {};
    const ConditionalUseSearch search(kernel);
    std::map<std::uint32_t, std::size_t> indexes;
    for (std::size_t i = 0; i < kernel.flat().code.size(); ++i)
        indexes.try_emplace(kernel.flat().code[i].number, i);
    std::vector<ConditionalUse> uses;
    for (const ptx::PossibleUse& use : kernel.flat().possibleUses) {
        if (!indexes.contains(use.load) || !indexes.contains(use.user))
            continue;
        const std::size_t user = indexes[use.user];
        const std::optional<SiteId>& load = kernel.factsOf(indexes[use.load]).site;
        if (!load)
            continue;
        const std::optional<SiteId> proof = use.kind == ptx::PossibleUse::Kind::StoresField
                                                ? kernel.factsOf(user).site
                                                : search.proofOf(user);
        const auto block = std::ranges::find_if(kernel.basicBlocks(), [user](const BasicBlock& each) {
            return !each.isPredicated && each.first <= user && user < each.end;
        });
        uses.push_back({use.kind, inTrace(*load), use.bytes, use.fieldBits,
                        proof ? std::optional(inTrace(*proof)) : std::nullopt,
                        static_cast<std::size_t>(block - kernel.basicBlocks().begin()),
                        !proof && search.mayRepeat(user, indexes[use.load])});
    }
    return uses;
}

std::vector<const Event*> findDoubtfulSharedReads(const Trace& trace, const Kernel& kernel,
                                                  std::size_t firstSite, const Launch& launch,
                                                  std::span<const Event> events, const BufferBytes* watched) {
    const auto isWide = [](const Site& site) {
        return !site.isInHeader && (site.isPartOfCopy || site.sizeBytes > sizeof(int));
    };
    if (events.empty() || kernel.flat().shared.empty() || std::ranges::none_of(kernel.sites(), isWide))
        return {};
    std::map<SiteId, std::uint32_t> usedBytes;
    for (const ConditionalUse& use : findConditionalUses(kernel, firstSite))
        if (use.kind == ptx::PossibleUse::Kind::Computes && isWide(trace.sites[indexOf(use.load)]))
            usedBytes[use.load] |= use.bytes;
    std::vector<const Event*> reads;
    std::map<std::pair<BufferId, BlockId>, std::vector<bool>> written;
    for (const Event& event : usedBytes.empty() ? std::span<const Event>() : events) {
        if (!event.touchesMemory() || trace.buffer(event.buffer).space != MemorySpace::Shared ||
            !(event.writes() || usedBytes.contains(event.site)) ||
            (watched != nullptr && !watched->contains(event.buffer)))
            continue;
        std::vector<bool>& bytes = written[{event.buffer, launch.blockOf(event.thread)}];
        bytes.resize(std::max<std::size_t>(bytes.size(), event.offsetBytes + trace.siteOf(event).sizeBytes));
        forEachByte(event, event.writes() ? trace.siteOf(event).usedBytes : usedBytes[event.site],
                    [&](std::size_t byte) {
                        if (event.writes())
                            bytes[byte] = true;
                        else if (!bytes[byte] &&
                                 (watched == nullptr || watched->at(event.buffer).contains(byte)) &&
                                 usedBytes.erase(event.site) > 0)
                            reads.push_back(&event);
                    });
    }
    return reads;
}

} // namespace blockscope
