#pragma once

#include "gpu/scenario/scenario.h"
#include "widgets/model/analyzed_run.h"

#include <QString>

// The lines of a run that are worth comparing with another's.

namespace blockscope {

struct ExcerptLine {
    /// With tabs expanded.
    QString text;
    /// The line is 0 for text that is in no file.
    SourcePosition position;
    /// Stands in for the number of such a line: "host", "run".
    QString origin;
};
using Excerpt = std::vector<ExcerptLine>;

struct KernelExcerpt {
    /// In the order of their first launches.
    Excerpt kernels;
    /// The functions that they call, directly or not, and the variables outside functions that they name.
    Excerpt helpers;
};

[[nodiscard]] KernelExcerpt launchedKernelsOf(const Trace& trace);

/// Every line of every source file.
[[nodiscard]] Excerpt allSourceOf(const Trace& trace);

/// A line for each launch, or for each series of equal ones. A trace does not hold the arguments: they are
/// taken from `variant`, which may be null.
[[nodiscard]] Excerpt launchLinesOf(const Trace& trace, const Variant* variant);

/// "sum" for "reduce::sum<256>".
[[nodiscard]] std::string bareKernelName(const Launch& launch);

} // namespace blockscope
