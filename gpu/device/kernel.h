#pragma once

#include "gpu/ptx/passes/loops.h"
#include "gpu/trace/buffer.h"
#include "gpu/trace/launch.h"
#include "gpu/trace/site.h"

namespace blockscope {

struct SharedVariable {
    std::string symbol;
    /// Empty for dynamic shared memory, whose size each launch gives.
    std::optional<std::uint32_t> fixedBytes;
    /// In the simulator's layout; a GPU chooses its own.
    std::uint32_t offsetBytes = 0;
    /// Guessed from the accesses.
    CellType type = CellType::Int32;

    [[nodiscard]] std::uint32_t sizeBytes(const LaunchConfig& config) const {
        return fixedBytes.value_or(config.dynamicSharedBytes);
    }
};

/// What both back ends need to know about one instruction, so that they log the same.
struct InstructionFacts {
    /// Set if the instruction is logged.
    std::optional<SiteId> site;
    /// A load, atomic or fence that may be part of a spin. It is not logged again while it repeats itself
    /// and the thread has logged nothing new.
    bool folds = false;
    /// An access to one of `FlatKernel::tables`. It is not logged.
    bool isInTable = false;
    /// The only shared variable that the address can belong to, if that is known.
    std::optional<std::uint16_t> sharedVariable;
    /// Set on a branch that closes a loop. Its site is that of a `Stopped` event.
    std::optional<ptx::BackEdge> backEdge;
};

/// A kernel made ready for either back end.
class Kernel {
public:
    /// Throws `Error` if the kernel touches memory in a way that could not be checked or logged.
    explicit Kernel(ptx::FlatKernel flat);

    [[nodiscard]] const ptx::FlatKernel& flat() const { return m_flat; }
    /// As the source calls it.
    [[nodiscard]] const std::string& name() const { return m_name; }
    [[nodiscard]] const SourcePosition& position() const { return m_sites.front().position; }
    [[nodiscard]] const InstructionFacts& factsOf(std::size_t instruction) const {
        return m_facts[instruction];
    }
    /// The first is the site of `ThreadStart`.
    [[nodiscard]] const std::vector<Site>& sites() const { return m_sites; }
    [[nodiscard]] const Site& site(SiteId id) const { return m_sites[indexOf(id)]; }
    [[nodiscard]] const std::vector<SharedVariable>& sharedVariables() const { return m_shared; }
    [[nodiscard]] std::uint64_t staticSharedBytes() const { return m_staticSharedBytes; }
    /// The most threads that `__launch_bounds__` allows in a block.
    [[nodiscard]] std::optional<std::uint64_t> threadBound() const;
    /// True if it acts on an atomic or volatile read, so that the order of such accesses matters.
    [[nodiscard]] bool observesWrites() const;
    [[nodiscard]] bool prints() const;

private:
    void layOutShared();
    void describeInstructions();

    ptx::FlatKernel m_flat;
    std::string m_name;
    std::vector<InstructionFacts> m_facts;
    std::vector<Site> m_sites;
    std::vector<SharedVariable> m_shared;
    std::uint64_t m_staticSharedBytes = 0;
};

/// The bytes from an access's address up to the last one that the kernel uses. These must be in bounds.
[[nodiscard]] inline std::uint32_t neededBytes(const Site& site) {
    return static_cast<std::uint32_t>(std::bit_width(site.usedBytes));
}

/// The cell type that stands for a PTX type; untyped bits count as integers.
[[nodiscard]] CellType cellTypeOf(ptx::Type type);

} // namespace blockscope
