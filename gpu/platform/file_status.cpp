#include "gpu/platform/file_status.h"

#include <cstdlib>
#include <sstream>

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

namespace blockscope {
namespace {

std::chrono::nanoseconds durationOf(const timespec& time) {
    // A file's time may be anything, and must not overflow.
    return std::chrono::nanoseconds(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
}

bool permits(const std::filesystem::path& file, int use) {
    return isRegularFile(file) && access(file.c_str(), use) == 0;
}

} // namespace

FileStatus statusOf(const std::filesystem::path& path) {
    struct stat status {};
    stat(path.c_str(), &status);
    return {status.st_ino, status.st_size, durationOf(status.st_mtim)};
}

std::chrono::system_clock::time_point changeTimeOf(const std::filesystem::path& file) {
    struct stat status {};
    stat(file.c_str(), &status);
    return std::chrono::system_clock::time_point(
        durationOf(S_ISREG(status.st_mode) ? status.st_ctim : timespec()));
}

bool isRegularFile(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
}

bool isFolder(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

bool mayRead(const std::filesystem::path& file) {
    return permits(file, R_OK);
}

bool mayRun(const std::filesystem::path& file) {
    return permits(file, X_OK);
}

std::filesystem::path findInPath(const std::string& name) {
    const char* variable = name.find('/') == std::string::npos ? std::getenv("PATH") : ":";
    std::istringstream folders(variable == nullptr ? "" : variable);
    std::error_code ignored;
    for (std::string folder; std::getline(folders, folder, ':');)
        if (const auto path = std::filesystem::path(folder) / name; mayRun(path))
            return std::filesystem::absolute(path, ignored);
    return {};
}

FileWatch::FileWatch(std::filesystem::path file, bool noticesOpening)
    : m_file(std::move(file)), m_status(statusOf(m_file)) {
    // The system limits their number, and that is no reason to refuse a run.
    if (const int events = noticesOpening && isRegularFile(m_file) ? inotify_init1(IN_CLOEXEC) : -1;
        events >= 0) {
        m_events = Descriptor(events);
        inotify_add_watch(events, m_file.c_str(), IN_OPEN);
    }
}

} // namespace blockscope
