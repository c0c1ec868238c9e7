#pragma once

#include "gpu/compile/program_build.h"
#include "gpu/platform/child_process.h"

#include <unordered_map>

namespace blockscope {

/// Turns addresses in a program's host code into lines of the user's source, by one addr2line process that
/// starts on first use. For one thread at a time.
class HostLines {
public:
    explicit HostLines(const BuiltProgram& program);

    /// The frames of a call stack that lie in the user's files, inlined ones too. Both run from the innermost
    /// frame outwards. The stack of a launch starts at the launching line, not in the stub that nvcc makes of
    /// the kernel. Empty if addr2line is missing.
    [[nodiscard]] std::vector<SourcePosition> positionsOf(std::span<const std::uint64_t> returnAddresses);

private:
    struct Frame {
        bool isLaunchStub = false;
        /// Empty outside the user's files.
        std::optional<SourcePosition> position;
    };

    [[nodiscard]] const std::vector<Frame>& framesAt(std::uint64_t returnAddress);
    [[nodiscard]] Frame frameOf(const std::string& function, const std::string& place) const;
    /// Two lines for each frame: the function and its place.
    [[nodiscard]] std::vector<std::string> ask(std::uint64_t address);
    void start();

    BuiltProgram m_program;
    std::unordered_map<std::uint64_t, std::vector<Frame>> m_frames;
    bool m_wasStarted = false;
    /// Closed once addr2line has failed.
    Descriptor m_socket;
    std::optional<ChildProcess> m_addr2line;
};

} // namespace blockscope
