#pragma once

#include "gpu/platform/program_input.h"

#include <functional>

namespace blockscope {

/// Runs jobs one after another, each in a fork of this process, so that one which leaves the GPU unusable or
/// runs out of memory costs only itself. This process must have no other thread, and must not have used CUDA.
/// Every job reads the same bytes from its standard input: this process's, unless that is a terminal.
class Workers {
public:
    Workers();

    /// What `job` returned. Throws `Error` if its process did not get that far.
    [[nodiscard]] std::string run(const std::function<std::string()>& job);

private:
    ProgramInput m_input;
};

} // namespace blockscope
