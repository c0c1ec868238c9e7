#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace blockscope {

/// Throws `Error` with the system's reason.
[[nodiscard]] std::string readWholeFile(const std::filesystem::path& path);

/// Writes beside `path`, then renames, so that no reader sees half a file. Throws `Error`.
void writeWholeFile(const std::filesystem::path& path, std::string_view contents);

/// `text` without a UTF-8 byte-order mark, and with \n for every \r\n.
[[nodiscard]] std::string withPlainLineEnds(std::string_view text);

} // namespace blockscope
