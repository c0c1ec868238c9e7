#pragma once

#include "gpu/runtime/client/wire.h"

#include <stdexcept>

namespace blockscope::runtime {

/// A runtime call that fails as it would on a GPU. The program gets the status and goes on.
class CallFailure : public std::runtime_error {
public:
    /// `reason` completes "cudaMemcpy failed: ...". Advice may follow a semicolon. Leave it empty where
    /// a finding of another kind tells the user.
    CallFailure(wire::Status status, const std::string& reason)
        : std::runtime_error(reason), m_status(status) {}

    [[nodiscard]] wire::Status status() const { return m_status; }

private:
    wire::Status m_status;
};

} // namespace blockscope::runtime
