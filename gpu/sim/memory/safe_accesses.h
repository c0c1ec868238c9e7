#pragma once

#include "gpu/sim/program.h"

namespace blockscope::sim {

/// Sets `AccessFacts::isSafeInPhase` where the code between two barriers only reads a shared variable, or
/// only uses atomics on it. That holds as long as no barrier diverges.
void markSafeAccesses(Program& program);

} // namespace blockscope::sim
