#pragma once

#include "gpu/trace/trace.h"

namespace blockscope {

/// What a program's host code got of one buffer. The rest of device memory is scratch, which two right
/// programs may use differently.
struct ProgramOutput {
    BufferId buffer{};
    /// Those that were copied to the host, and have not changed since. Of memory that the host reads
    /// directly, all, unless a later launch takes the buffer as its input.
    IndexSet bytes;
    /// A kernel wrote the buffer, or one that it is a copy of.
    bool isComputed = false;
    /// No launch followed.
    bool isFinal = false;
};

/// What kernels computed and host code got, before something overwrote it.
struct EarlierResult {
    BufferId buffer{};
    IndexSet bytes;
    /// The buffer held it after this launch. Empty if a copy or a library came between.
    std::optional<std::uint32_t> launch;
};

struct ProgramOutputs {
    /// In the order in which they last reached the host.
    std::vector<ProgramOutput> outputs;
    std::vector<EarlierResult> earlier;
    /// Something reached the host, even if it was overwritten later.
    bool deliversAny = false;
    /// The buffers that the host filled and no kernel wrote.
    std::vector<BufferId> inputs;
};

/// `trace` must be a program's.
[[nodiscard]] ProgramOutputs outputsOf(const Trace& trace);

} // namespace blockscope
