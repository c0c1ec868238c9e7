#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace blockscope {

constexpr std::uint64_t kMiB = 1 << 20;
constexpr std::uint64_t kGiB = 1 << 30;

/// "16 MiB" or "4 GiB". `sizeBytes` is a multiple of `kMiB`.
[[nodiscard]] std::string limitText(std::uint64_t sizeBytes);

/// As `readWholeFile`, but a larger file is refused before any of it is read.
[[nodiscard]] std::string readFileUpTo(const std::filesystem::path& file, std::uint64_t mostBytes);

} // namespace blockscope
