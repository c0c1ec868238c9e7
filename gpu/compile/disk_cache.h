#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

namespace blockscope {

/// 16 hex digits that are the same on every machine. It guards against accidents, not against forgery.
[[nodiscard]] std::string hashOf(std::span<const std::string> parts);

/// A file's size and time as one word, for files that are only ever replaced by an installer.
[[nodiscard]] std::string stampOf(const std::filesystem::path& path);

/// Empty if the entry is missing or damaged.
[[nodiscard]] std::optional<std::string> readCacheEntry(const std::filesystem::path& path);
/// False if it could not be written.
bool writeCacheEntry(const std::filesystem::path& path, const std::string& text);

/// $XDG_CACHE_HOME/blockscope, or ~/.cache/blockscope; empty if there is no home.
[[nodiscard]] std::filesystem::path cacheFolder();

/// The text stored as `name`. If it is missing or damaged, `make` gives it and it is stored. A cache that
/// cannot be written only costs time.
[[nodiscard]] std::string cachedText(const std::string& name, const std::function<std::string()>& make);

} // namespace blockscope
