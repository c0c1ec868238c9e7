#include "gpu/support/names.h"

#include "gpu/support/wording.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cxxabi.h>
#include <memory>
#include <numeric>

namespace blockscope {
namespace {

/// Levenshtein's distance, with letter case left out of account.
std::size_t editDistance(std::string_view a, std::string_view b) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t replaced = diagonal + (lower(letter) == lower(b[j - 1]) ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

Error unknownName(const std::string& where, std::string_view noun, std::string_view name,
                  const std::vector<std::string>& known) {
    // No name that was meant is longer, and comparing takes time in proportion.
    constexpr std::size_t kLongestName = 255;
    name = name.substr(0, kLongestName);
    const std::string problem = "unknown " + std::string(noun) + " '" + std::string(name) + "'";
    if (known.empty())
        return {where, problem, "There is none here: leave it out."};
    const auto distance = [name](const std::string& each) { return editDistance(name, each); };
    const std::string& nearest = *std::ranges::min_element(known, {}, distance);
    const bool isClose = known.size() > 1 && distance(nearest) <= (name.size() + 1) / 3;
    return {where, problem,
            (isClose ? "Did you mean '" + nearest + "'? " : "") + "Use " + listed(known, "or") + "."};
}

std::string demangled(const std::string& symbol) {
    if (!symbol.starts_with("_Z"))
        return symbol;
    const std::unique_ptr<char, void (*)(void*)> text(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    return text ? text.get() : symbol;
}

} // namespace blockscope
