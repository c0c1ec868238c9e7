#pragma once

#include "gpu/device/device.h"

namespace blockscope {

/// The room that a call of printf with a few arguments takes in a GPU's printf buffer.
constexpr std::uint64_t kPrintfRecordBytes = 256;

/// The fewest of the `Print` events whose text must be missing from `output`, going by the characters that
/// their formats always print. The driver drops text without saying so. In a summarized launch, `uses` count
/// the calls.
[[nodiscard]] std::uint64_t countLostPrints(Device& device, std::span<const Event> events,
                                            std::span<const SiteUse> uses, std::string_view output);

} // namespace blockscope
