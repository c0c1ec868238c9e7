#pragma once

#include "gpu/compile/program_build.h"

#include <memory>
#include <unordered_map>

struct Dwfl;
struct Dwfl_Module;

namespace blockscope {

/// Turns addresses in a program's host code into lines of the user's source. For one thread at a time.
class HostLines {
public:
    explicit HostLines(const BuiltProgram& program);

    /// The frames of a call stack that lie in the user's files, inlined ones too. Both run from the innermost
    /// frame outwards. The stack of a launch starts at the launching line, not in the stub that nvcc makes of
    /// the kernel.
    [[nodiscard]] std::vector<SourcePosition> positionsOf(std::span<const std::uint64_t> returnAddresses);

private:
    struct Frame {
        bool isLaunchStub = false;
        /// Empty outside the user's files.
        std::optional<SourcePosition> position;
    };

    [[nodiscard]] std::vector<Frame> framesAt(std::uint64_t address) const;

    BuiltProgram m_program;
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> m_session;
    Dwfl_Module* m_executable;
    std::unordered_map<std::uint64_t, std::vector<Frame>> m_framesByReturnAddress;
};

} // namespace blockscope
