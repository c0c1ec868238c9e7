#include "gpu/compile/disk_cache.h"

#include "gpu/platform/whole_file.h"
#include "gpu/support/error.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include <sys/stat.h>

namespace blockscope {
namespace {

constexpr std::size_t kHashDigits = 16;

} // namespace

// An entry starts with the hash of the rest, since a crash can leave a renamed file without its contents.
std::optional<std::string> readCacheEntry(const std::filesystem::path& path) {
    try {
        const std::string entry = readWholeFile(path);
        std::string text = entry.substr(std::min(entry.size(), kHashDigits + 1));
        return entry.starts_with(hashOf({&text, 1})) ? std::optional(std::move(text)) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

bool writeCacheEntry(const std::filesystem::path& path, const std::string& text) {
    try {
        std::error_code ignored;
        std::filesystem::create_directories(path.parent_path(), ignored);
        writeWholeFile(path, hashOf({&text, 1}) + "\n" + text);
        return true;
    } catch (const Error&) {
        return false;
    }
}

std::string stampOf(const std::filesystem::path& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0)
        return "absent";
    return std::to_string(status.st_size) + "@" + std::to_string(status.st_mtim.tv_sec) + "." +
           std::to_string(status.st_mtim.tv_nsec);
}

std::string hashOf(std::span<const std::string> parts) {
    // FNV-1a. Each part's length goes in too, so that text cannot move from one part to the next.
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const std::string& part : parts)
        for (const unsigned char byte : std::to_string(part.size()) + ":" + part)
            hash = (hash ^ byte) * 0x100000001b3;
    std::string digits(kHashDigits, '0');
    std::snprintf(digits.data(), digits.size() + 1, "%016" PRIx64, hash);
    return digits;
}

std::filesystem::path cacheFolder() {
    if (const char* folder = std::getenv("XDG_CACHE_HOME"); folder != nullptr && *folder == '/')
        return std::filesystem::path(folder) / "blockscope";
    if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0')
        return std::filesystem::path(home) / ".cache/blockscope";
    return {};
}

std::string cachedText(const std::string& name, const std::function<std::string()>& make) {
    const std::filesystem::path folder = cacheFolder();
    if (folder.empty())
        return make();
    if (auto stored = readCacheEntry(folder / name))
        return std::move(*stored);
    std::string text = make();
    writeCacheEntry(folder / name, text);
    return text;
}

} // namespace blockscope
