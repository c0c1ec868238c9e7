#include "gpu/scenario/explanation.h"

#include "gpu/support/names.h"

#include <algorithm>
#include <sstream>

namespace blockscope {
namespace {

/// The words of `markdown` on one line, without the marks around code.
std::string plainWords(std::string markdown) {
    std::erase(markdown, '`');
    std::istringstream words(markdown);
    std::string text;
    for (std::string word; words >> word;)
        text += (text.empty() ? "" : " ") + word;
    return text;
}

} // namespace

void readExplanation(const std::string& markdown, const std::string& fileName, Scenario& scenario) {
    std::istringstream lines(markdown);
    std::string* section = &scenario.introduction;
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        if (!line.starts_with("## ")) {
            *section += line + "\n";
            continue;
        }
        const std::string id = plainWords(line.substr(3));
        const auto variant = std::ranges::find(scenario.variants, id, &Variant::id);
        if (variant == scenario.variants.end())
            throw unknownName(fileName + ":" + std::to_string(number), "variant", id,
                              namesIn(scenario.variants, &Variant::id));
        section = &variant->explanation;
    }
    scenario.introduction.erase(scenario.introduction.find_last_not_of('\n') + 1);
    for (Variant& variant : scenario.variants)
        variant.explanation = plainWords(variant.explanation);
}

} // namespace blockscope
