#pragma once

#include <span>
#include <string_view>

namespace blockscope {

/// A file of resources/scenarios, resources/devices, resources/recordings or gpu/runtime/client, which the
/// build puts inside the program.
struct Resource {
    /// Such as "devices/classroom.toml" or "gpu/runtime/client/wire.h".
    std::string_view path;
    std::string_view contents;
};

/// By path within each of those folders.
[[nodiscard]] std::span<const Resource> resources();

} // namespace blockscope
