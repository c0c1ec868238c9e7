#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

namespace blockscope {

/// 16 hex digits that are the same on every machine. It guards against accidents, not against forgery.
[[nodiscard]] std::string hashOf(std::span<const std::string> parts);

/// $XDG_CACHE_HOME/blockscope, or ~/.cache/blockscope; empty if there is no home.
[[nodiscard]] std::filesystem::path cacheFolder();

/// The text stored as `name`. If it is missing or damaged, `make` gives it and it is stored. A cache that
/// cannot be written only costs time.
[[nodiscard]] std::string cachedText(const std::string& name, const std::function<std::string()>& make);

} // namespace blockscope
