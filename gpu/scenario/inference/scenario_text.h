#pragma once

#include "gpu/scenario/guess.h"
#include "gpu/scenario/inference/kernel_guess.h"

namespace blockscope::indexing {

/// One `[[variant]]` of a scenario.toml.
struct VariantText {
    std::string toml;
    std::vector<Guess> guesses;
    /// The parameters whose defaults are guesses.
    std::vector<std::string> guessedSliders;
    /// The .npy files that it names: their paths, by their names in the scenario.
    std::map<std::string, std::string> arrayFiles;
};

/// What the user has put in place of guesses.
struct Choices {
    /// By `Guess::key`.
    std::map<std::string, std::string> texts;
    /// Defaults of sliders, and whole numbers for float arguments.
    NamedValues numbers;
};

/// `reference` may be null. Throws `Error` if its arguments do not match, or a choice cannot be read.
[[nodiscard]] VariantText variantText(KernelGuess kernel, const KernelGuess* reference,
                                      const Choices& choices);

} // namespace blockscope::indexing
