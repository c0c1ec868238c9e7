#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace blockscope {

constexpr std::uint64_t kMiB = 1 << 20;
constexpr std::uint64_t kGiB = 1 << 30;

/// "16 MiB" or "4 GiB". `sizeBytes` is a multiple of `kMiB`.
[[nodiscard]] std::string limitText(std::uint64_t sizeBytes);

/// Throws `Error` with the system's reason.
[[nodiscard]] std::string readWholeFile(const std::filesystem::path& path);
/// As `readWholeFile`, but a larger file is refused before any of it is read.
[[nodiscard]] std::string readFileUpTo(const std::filesystem::path& file, std::uint64_t mostBytes);

/// Writes beside `path`, then renames, so that no reader sees half a file. Throws `Error`.
void writeWholeFile(const std::filesystem::path& path, std::string_view contents);

} // namespace blockscope
