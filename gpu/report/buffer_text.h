#pragma once

#include "gpu/trace/buffer.h"

namespace blockscope {

/// A global buffer's final values beside the expected ones, with equal neighbours folded into "7 x512".
/// Where that would not fit on a few lines: the first wrong cell, or nothing if there is none.
[[nodiscard]] std::string bufferText(const Buffer& buffer);

} // namespace blockscope
