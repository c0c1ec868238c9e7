#include "gpu/scenario/inference/name_hints.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

namespace blockscope::indexing {

bool nameHolds(std::string name, std::string_view parts) {
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    name.erase(0, name.rfind('.') + 1);
    std::istringstream list{std::string(parts)};
    for (std::string part; list >> part;)
        if (part.starts_with('=') ? name == part.substr(1) : name.find(part) != std::string::npos)
            return true;
    return false;
}

std::optional<double> smallValueNamed(const std::string& name) {
    constexpr std::array<std::pair<std::string_view, double>, 7> kValues{{
        {"offset start begin first current", 0},
        {"pad dilat group", 1},
        {"radius halo stride pool =r", 2},
        {"mask filter kernel =ksize =k_size window channel =kh =kw", 3},
        {"batch head", 2},
        {"iter step round", 8},
        {"bin bucket class", 16},
    }};
    for (const auto& [parts, value] : kValues)
        if (nameHolds(name, parts) && (value > 1 || !nameHolds(name, "num col row len count width height")))
            return value;
    return std::nullopt;
}

std::int64_t compileValueNamed(const std::string& name) {
    return nameHolds(name, "=bm =bn")                                                        ? 32
           : nameHolds(name, "=bk")                                                          ? 8
           : nameHolds(name, "wmma")                                                         ? 16
           : nameHolds(name, "log_num_banks log_banks")                                      ? 5
           : nameHolds(name, "=tm =tn unroll coars cfactor items vec per_thread block_rows") ? 4
           : nameHolds(name, "=block =threads")                                              ? 128
           : nameHolds(name, "warp_size warpsize =warp banks")                               ? 32
                                                                                             : 0;
}

std::string realValueNamed(const std::string& name, std::size_t place) {
    constexpr std::array kUsual{"1.5", "0.75", "0.25", "2.5"};
    return nameHolds(name, "=pi")                  ? "3.14159265"
           : nameHolds(name, "=inf infinity")      ? "1e30"
           : nameHolds(name, "eps tol soften")     ? "0.00001"
           : nameHolds(name, "=dt =lr rate step")  ? "0.01"
           : nameHolds(name, "thresh prob =p")     ? "0.5"
           : nameHolds(name, "min =lo low")        ? "0.0"
           : nameHolds(name, "max =hi high upper") ? "1.0"
           : nameHolds(name, "beta momentum")      ? "0.75"
                                                   : kUsual[place % kUsual.size()];
}

} // namespace blockscope::indexing
