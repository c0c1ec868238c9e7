#pragma once

#include <filesystem>
#include <optional>

namespace blockscope {

/// Absolute, and free of links, "." and "..". The place need not exist.
[[nodiscard]] std::filesystem::path withoutLinks(const std::filesystem::path& place);

/// The path from `folder` down to where `place` really lies. Empty if that is outside.
[[nodiscard]] std::optional<std::filesystem::path> pathWithin(const std::filesystem::path& folder,
                                                              const std::filesystem::path& place);

} // namespace blockscope
