#include "app/options/program_words.h"

#include "gpu/support/error.h"

#include <CLI/CLI.hpp>

#include <array>
#include <optional>

namespace blockscope {
namespace {

struct NvccOption {
    /// What the value is joined to in the one word that nvcc is given.
    std::string_view prefix;
    std::string_view shortName;
    std::string_view longName;
};

constexpr std::array<NvccOption, 5> kNvccOptions{{{"-I", "-I", "--include-path"},
                                                  {"-D", "-D", "--define-macro"},
                                                  {"-U", "-U", "--undefine-macro"},
                                                  {"-std=", "-std", "--std"},
                                                  {"-arch=", "-arch", "--gpu-architecture"}}};

/// The value that `word` carries if it is that option: an empty one if the next word has it.
std::optional<std::string> valueIn(const std::string& word, std::string_view name) {
    if (!word.starts_with(name))
        return std::nullopt;
    const std::string rest = word.substr(name.size());
    if (rest.starts_with('='))
        return rest.substr(1);
    return rest.empty() || name.size() == 2 ? std::optional(rest) : std::nullopt;
}

/// Moves `index` to the flag's last word.
std::optional<std::string> readNvccFlag(std::span<const std::string> words, std::size_t& index) {
    const std::string& word = words[index];
    for (const NvccOption& option : kNvccOptions) {
        for (const std::string_view name : {option.shortName, option.longName}) {
            std::optional<std::string> value = valueIn(word, name);
            if (!value)
                continue;
            if (word == name && index + 1 < words.size() && !words[index + 1].starts_with('-'))
                value = words[++index];
            if (value->empty())
                throw Error(std::string(name) + " needs a value",
                            "Write it as for nvcc: -I include, -DN=4, -std=c++17 or -arch=sm_80.");
            return std::string(option.prefix) + *value;
        }
    }
    return std::nullopt;
}

bool takesNextWord(const CLI::App& command, const std::string& word) {
    const CLI::Option* option = word.starts_with('-') ? command.get_option_no_throw(word) : nullptr;
    return option != nullptr && option->get_items_expected_min() > 0;
}

} // namespace

std::vector<std::string> withProgramWordsSpelledOut(const CLI::App& command,
                                                    std::span<const std::string> words) {
    std::vector<std::string> spelled;
    std::size_t i = 0;
    for (; i < words.size() && words[i] != "--"; ++i) {
        if (const auto flag = readNvccFlag(words, i)) {
            spelled.push_back(std::string(kCompilerFlagOption) + "=" + *flag);
            continue;
        }
        spelled.push_back(words[i]);
        if (!takesNextWord(command, words[i]))
            continue;
        if (i + 1 == words.size() || words[i + 1] == "--")
            throw Error(words[i] + " needs a value",
                        "Put it right after the option; --help says what it is.");
        spelled.push_back(words[++i]);
    }
    while (++i < words.size())
        spelled.push_back(std::string(kArgumentOption) + "=:" + words[i]);
    return spelled;
}

} // namespace blockscope
