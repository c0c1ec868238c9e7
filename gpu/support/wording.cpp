#include "gpu/support/wording.h"

namespace blockscope {

std::string withThousands(std::int64_t number) {
    std::string text = std::to_string(number);
    const std::size_t firstDigit = number < 0 ? 1 : 0;
    for (std::size_t end = text.size(); end > firstDigit + 3; end -= 3)
        text.insert(end - 3, 1, ',');
    return text;
}

std::string counted(std::int64_t number, std::string_view noun) {
    return withThousands(number) + " " + std::string(noun) + (number == 1 ? "" : "s");
}

std::string listed(std::span<const std::string> items, std::string_view conjunction) {
    std::string text;
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (i > 0)
            text += i + 1 == items.size() ? " " + std::string(conjunction) + " " : ", ";
        text += items[i];
    }
    return text;
}

std::string listedFew(std::vector<std::string> items) {
    constexpr std::size_t kMostNamed = 5;
    if (const std::size_t count = items.size(); count > kMostNamed) {
        items.resize(kMostNamed);
        items.push_back(std::to_string(count - kMostNamed) + " more");
    }
    return listed(items);
}

} // namespace blockscope
