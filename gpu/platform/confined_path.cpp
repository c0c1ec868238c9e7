#include "gpu/platform/confined_path.h"

namespace blockscope {
namespace {

std::filesystem::path withKnownStartResolved(const std::filesystem::path& place) {
    std::error_code failure;
    const std::filesystem::path real = std::filesystem::weakly_canonical(place, failure);
    return failure ? place.lexically_normal() : real;
}

} // namespace

std::filesystem::path withoutLinks(const std::filesystem::path& place) {
    std::error_code ignored;
    // One pass turns "missing/../link" into "link", and stops there.
    return withKnownStartResolved(withKnownStartResolved(std::filesystem::absolute(place, ignored)));
}

std::optional<std::filesystem::path> pathWithin(const std::filesystem::path& folder,
                                                const std::filesystem::path& place) {
    // The system reads a path up to its first NUL, so it would open another than the one that was checked.
    if (place.native().find('\0') != std::string::npos)
        return std::nullopt;
    const std::filesystem::path relative = withoutLinks(place).lexically_relative(withoutLinks(folder));
    return relative.empty() || *relative.begin() == ".." ? std::nullopt : std::optional(relative);
}

} // namespace blockscope
