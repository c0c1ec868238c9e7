#pragma once

#include "gpu/runtime/client/wire.h"
#include "gpu/trace/trace.h"

namespace blockscope::runtime {

/// The sticky error that a GPU would give the program after this launch. As there, an access just outside a
/// buffer gives none.
[[nodiscard]] wire::Status stickyErrorOf(const Trace& trace, const Launch& launch);

/// What the launch's failed assertions write to standard error.
[[nodiscard]] std::string assertionMessages(const Trace& trace, const Launch& launch);

} // namespace blockscope::runtime
