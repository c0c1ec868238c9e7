#pragma once

#include <span>
#include <string_view>

namespace blockscope {

/// A file of resources/scenarios or resources/devices, which the build puts inside the program.
struct Resource {
    /// Such as "devices/classroom.toml".
    std::string_view path;
    std::string_view contents;
};

/// By path.
[[nodiscard]] std::span<const Resource> resources();

} // namespace blockscope
