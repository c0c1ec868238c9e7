#pragma once

#include "gpu/analysis/finding.h"

#include <set>
#include <unordered_map>

namespace blockscope {

/// Tells a library's private use of memory from an access that it makes on the user's behalf, by all that
/// one call into a toolkit header does to one buffer in a launch. `atomicAdd`, `__ldg` and `cub::BlockLoad`
/// are in headers too, so to be in one dismisses nothing.
class ToolkitCalls {
public:
    ToolkitCalls(const Trace& trace, const Launch& launch) : m_trace(trace), m_launch(launch) {}

    /// True if the kernel is a library's, and the buffer is how its threads talk: shared memory, or global
    /// memory that it polls. No line of the user's may touch it in this launch.
    [[nodiscard]] bool isLibraryScratch(BufferId buffer);
    /// True if a load is of shared memory that its call starts by writing. The library then knows which cells
    /// it has filled, and reads beyond them only what it goes on to ignore.
    [[nodiscard]] bool readsOwnScratch(const Event& access);
    /// True if two unordered accesses are part of a library's own protocol.
    [[nodiscard]] bool dismissesRace(const Event& a, const Event& b, Severity severity);

private:
    struct Use {
        bool startsWithStore = false;
        bool loads = false;
        bool writes = false;
        bool hasPlainAccess = false;
        bool synchronizes = false;
    };

    /// `access` is in a header.
    const Use& useOf(const Event& access);
    void findUses();
    /// True if a library's kernel works in place, and its look-back between blocks keeps the two apart.
    bool isSafeInPlace(const Event& a, const Event& b);

    const Trace& m_trace;
    const Launch& m_launch;
    bool m_hasUses = false;
    /// The buffers that the user's lines touch, and those that a library's kernel polls.
    std::set<BufferId> m_ofUser;
    std::set<BufferId> m_polled;
    /// The block, buffer, offset and value of each load. Filled when first needed.
    std::set<std::tuple<BlockId, BufferId, std::int64_t, std::uint64_t, std::uint64_t>> m_loads;
    std::vector<Use> m_uses;
    /// By buffer and site.
    std::unordered_map<std::uint32_t, std::size_t> m_indexOfUse;
};

} // namespace blockscope
