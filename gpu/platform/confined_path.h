#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace blockscope {

/// Absolute, and free of links, "." and "..". The place need not exist.
[[nodiscard]] std::filesystem::path withoutLinks(const std::filesystem::path& place);

/// The path from `folder` down to where `place` really lies. Empty if that is outside.
[[nodiscard]] std::optional<std::filesystem::path> pathWithin(const std::filesystem::path& folder,
                                                              const std::filesystem::path& place);

/// True if `place` really lies in `folder`, and nothing on the way there is hidden.
[[nodiscard]] bool isUnhiddenWithin(const std::filesystem::path& place, const std::filesystem::path& folder);

/// Absolute, and free of ".", ".." and a final slash. Links are not followed.
[[nodiscard]] std::filesystem::path normalAbsolute(const std::filesystem::path& place);

/// `folder` and each folder that its path leaves by "..", all as `normalAbsolute`: "a/../b" needs both a and
/// b.
[[nodiscard]] std::vector<std::filesystem::path> foldersOnTheWayTo(const std::filesystem::path& folder);

/// For a message: the path from the working directory if `place` lies below it, and else the absolute one.
[[nodiscard]] std::string nameFromHere(const std::filesystem::path& place);

} // namespace blockscope
