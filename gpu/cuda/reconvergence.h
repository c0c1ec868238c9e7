#pragma once

#include "gpu/cuda/log_writer.h"

namespace blockscope::cuda {

/// Makes the lanes that part at a branch wait for each other where its ways join. The plain kernel's do so
/// unasked, but a GPU lets them run on past lanes that loop over volatile or atomic accesses, as logging
/// does. The log would then have more and smaller requests than the kernel makes.
class Reconvergence {
public:
    Reconvergence(const Kernel& kernel, LaunchMode mode);

    /// The PTX of a function that a summarized kernel calls.
    [[nodiscard]] static std::string joinFunction();
    void addPrologue(LogWriter& writer) const;
    [[nodiscard]] bool isJoin(std::size_t instruction) const { return m_joins.contains(instruction); }
    /// The PTX that goes before an instruction; mostly none.
    void addBefore(LogWriter& writer, std::size_t instruction) const;

private:
    struct Join {
        /// A lane may pass several of its branches, or one again, before it gets there.
        bool hasManyBranches = false;
        bool followsLoop = false;
    };

    bool m_isSummarized;
    /// Both by instruction. Left out are the joins at which lanes could wait for ever.
    std::map<std::size_t, Join> m_joins;
    std::map<std::size_t, std::size_t> m_joinOfBranch;
};

} // namespace blockscope::cuda
