#pragma once

#include "gpu/analysis/analysis.h"

namespace blockscope {

/// The launches from `first` to `last` as a trace of their own, with their events and the transfers between
/// them. Buffers and sites keep their ids, and events their times. A buffer's `before` and `after` are from
/// just before `first` and just after `last`, and empty where the run did not keep them. Throws `Cancelled`.
[[nodiscard]] Trace sliceLaunches(const Trace& whole, std::uint32_t first, std::uint32_t last,
                                  const std::stop_token& stop = {});

/// The pictures and measures of a slice that starts at launch `first`, with the findings of the whole run
/// that show in it. Races with what lies outside the slice are marked too. An example keeps those of its
/// events that are in the slice, which may be none, and no transfer. Throws `Cancelled`.
[[nodiscard]] Analysis analyzeSlice(const Trace& slice, const Trace& whole, const Analysis& wholeAnalysis,
                                    std::uint32_t first, const std::stop_token& stop = {});

} // namespace blockscope
