#pragma once

#include "gpu/trace/trace.h"

#include <map>

namespace blockscope {

/// One run, as the command line or the window asks for it. What is left empty takes its default.
struct RunRequest {
    /// A built-in scenario's id, or a scenario folder.
    std::string target;
    std::optional<std::string> variant;
    std::map<std::string, std::int64_t> parameters;
    /// Empty takes a GPU where there is one, unless `deviceModel` or `schedule` is given.
    std::optional<Backend> backend;
    std::optional<std::string> deviceModel;
    std::optional<Schedule> schedule;
    std::optional<std::uint64_t> seed;
    std::optional<Build> build;
    std::optional<std::uint32_t> jitterNs;
    /// Unlogged runs beside the logged one, on a GPU.
    std::optional<std::uint32_t> repeat;
    std::optional<double> timeoutSeconds;
    std::optional<std::uint64_t> maxEvents;

    bool operator==(const RunRequest&) const = default;
};

} // namespace blockscope
