#pragma once

#include "gpu/cuda/log_writer.h"
#include "gpu/device/device.h"

namespace blockscope::cuda {

/// Replaces a load, store or atomic by code that checks it, executes it if it is good, and logs it.
/// `instruction` has no guard.
void addLoggedAccess(LogWriter& writer, const Kernel& kernel, const ptx::Instruction& instruction,
                     const InstructionFacts& facts, LaunchMode mode, bool hasJitter);

/// Declares and clears the registers in which a folding instruction remembers its last event.
void addPollState(LogWriter& writer, SiteId site);

} // namespace blockscope::cuda
