#include "gpu/scenario/inference/matched_arguments.h"

#include "gpu/support/names.h"

namespace blockscope::indexing {
namespace {

void addLeaves(const std::vector<KernelInput>& inputs, std::vector<KernelInput>& leaves) {
    for (const KernelInput& input : inputs)
        if (input.kind == KernelInput::Kind::Struct)
            addLeaves(input.fields, leaves);
        else
            leaves.push_back(input);
}

/// The arguments of that kind, with structs opened.
std::vector<KernelInput> leavesOf(const KernelGuess& kernel, KernelInput::Kind kind) {
    std::vector<KernelInput> leaves;
    addLeaves(kernel.inputs, leaves);
    std::erase_if(leaves, [kind](const KernelInput& input) { return input.kind != kind; });
    return leaves;
}

} // namespace

bool isWholeNumber(const std::string& text) {
    return !text.empty() && text.find_first_not_of("0123456789", text[0] == '-' ? 1 : 0) == std::string::npos;
}

Renaming matchedArguments(const KernelGuess& kernel, const KernelGuess& other) {
    using enum KernelInput::Kind;
    Renaming names;
    for (const KernelInput::Kind kind : {Pointer, Integer, Real, Flag}) {
        std::vector<std::string> own = namesIn(leavesOf(kernel, kind), &KernelInput::name);
        std::vector<std::string> left;
        for (const KernelInput& input : leavesOf(other, kind))
            if (std::erase(own, input.name) > 0)
                names[input.name] = input.name;
            else
                left.push_back(input.name);
        for (std::size_t i = 0; i < std::min(own.size(), left.size()); ++i)
            names[left[i]] = own[i];
    }
    return names;
}

void shareSizes(KernelGuess& kernel, const KernelGuess& other) {
    constexpr std::int64_t kMostGrowth = 8;
    for (const auto& [theirName, ownName] : kernel.isStrict ? Renaming() : matchedArguments(kernel, other)) {
        const KernelGuess::Slider* theirs = sliderOf(other, theirName);
        KernelGuess::Slider* own = sliderOf(kernel, ownName);
        if (own != nullptr && theirs != nullptr && isWholeNumber(own->usual) &&
            theirs->value <= kMostGrowth * own->value)
            own->usual = std::to_string(own->value = theirs->value);
    }
}

} // namespace blockscope::indexing
