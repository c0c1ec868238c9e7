#pragma once

#include "tests/instructions/form_runner.h"

#include <filesystem>

namespace blockscope::instructions {

/// What a GPU computed. On disk it is a zip with the card's name and a hash of each form's code and inputs.
struct Fixture {
    std::string card;
    OutputsByForm outputs;
};

void writeFixture(const std::filesystem::path& path, const Fixture& fixture);

/// Leaves out the forms whose code or inputs have changed since the file was written.
[[nodiscard]] Fixture readFixture(const std::filesystem::path& path);

} // namespace blockscope::instructions
