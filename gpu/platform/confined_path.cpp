#include "gpu/platform/confined_path.h"

#include <algorithm>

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

bool isUnhiddenWithin(const std::filesystem::path& place, const std::filesystem::path& folder) {
    const std::optional<std::filesystem::path> within = pathWithin(folder, place);
    return within && std::ranges::none_of(*within, [](const std::filesystem::path& part) {
               return part != "." && part.native().starts_with('.');
           });
}

std::filesystem::path normalAbsolute(const std::filesystem::path& place) {
    const std::filesystem::path normal = (std::filesystem::current_path() / place).lexically_normal();
    return normal.has_filename() ? normal : normal.parent_path();
}

std::vector<std::filesystem::path> foldersOnTheWayTo(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> folders;
    std::filesystem::path start;
    for (const std::filesystem::path& part : std::filesystem::current_path() / folder) {
        if (part == "..")
            folders.push_back(normalAbsolute(start));
        start /= part;
    }
    folders.push_back(normalAbsolute(start));
    return folders;
}

std::string nameFromHere(const std::filesystem::path& place) {
    const std::filesystem::path relative = normalAbsolute(place).lexically_relative(normalAbsolute("."));
    return relative.empty() || *relative.begin() == ".." ? normalAbsolute(place) : relative;
}

} // namespace blockscope
