#pragma once

#include "app/session/lesson/lesson.h"

#include <filesystem>

namespace blockscope {

constexpr int kLessonVersion = 1;

/// `file` is where the text lies: its paths start at that folder, and cannot leave it. In the result they are
/// absolute. Throws `Error` with the line.
[[nodiscard]] Lesson lessonFromText(std::string_view text, const std::filesystem::path& file);

/// For a file at that place. Throws `Error` if a step names something outside its folder.
[[nodiscard]] std::string lessonText(const Lesson& lesson, const std::filesystem::path& file);

} // namespace blockscope
