#pragma once

#include <QString>

#include <cstdint>
#include <vector>

namespace blockscope {

struct CompileError {
    /// As the compiler spells it. Empty for an error at the end of the source, whose line is 0.
    QString file;
    std::uint32_t line = 0;
    QString message;
};

/// The errors in the cause of a failed run, in their order, if that is a log of NVRTC, nvcc or its host
/// compiler.
[[nodiscard]] std::vector<CompileError> compileErrorsIn(const QString& cause);

} // namespace blockscope
