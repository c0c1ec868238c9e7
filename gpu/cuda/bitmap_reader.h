#pragma once

#include "gpu/cuda/device_memory.h"
#include "gpu/cuda/gpu_context.h"
#include "gpu/support/index_set.h"

namespace blockscope::cuda {

/// Finds the runs of a large bitmap on the GPU, so that only they are copied. Most have a few.
class BitmapReader {
public:
    /// As `Device::readBitmap`. Empty where a copy of the words themselves is as quick.
    [[nodiscard]] std::optional<IndexSet> read(GpuContext& context, Address bitmap, IndexSet::Range words);

private:
    MappedMemory m_starts;
};

} // namespace blockscope::cuda
