#include "gpu/platform/streamed_file.h"

#include "gpu/support/error.h"

#include <cerrno>
#include <csignal>
#include <random>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace blockscope {
namespace {

std::filesystem::path behindLink(const std::filesystem::path& path) {
    std::error_code problem;
    if (!std::filesystem::is_symlink(path, problem))
        return path;
    const std::filesystem::path target = std::filesystem::canonical(path, problem);
    return problem ? path : target;
}

/// Null if the file system has no such files.
std::FILE* openNamelessBeside(const std::filesystem::path& path) {
    const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
    const int number = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    return number < 0 ? nullptr : fdopen(number, "wb");
}

} // namespace

std::filesystem::path partialPathFor(const std::filesystem::path& path) {
    std::random_device random;
    const std::uint64_t number = std::uniform_int_distribution<std::uint64_t>()(random);
    return path.parent_path() / ("blockscope-" + std::to_string(number) + ".part");
}

void surviveFileSizeLimit() {
    std::signal(SIGXFSZ, SIG_IGN);
}

StreamedFile::StreamedFile(std::filesystem::path path)
    : m_path(std::move(path)), m_place(behindLink(m_path)) {
    // Renaming over a pipe, /dev/null or /dev/stdout would replace it.
    if (std::error_code ignored; std::filesystem::is_other(m_path, ignored) || m_path == "/dev/stdout") {
        m_file.reset(std::fopen(m_path.c_str(), "abe"));
        require(m_file != nullptr);
        return;
    }
    struct stat former {};
    const bool replaces = stat(m_place.c_str(), &former) == 0;
    require(!replaces || access(m_place.c_str(), W_OK) == 0);
    m_partial = partialPathFor(m_place);
    m_file.reset(openNamelessBeside(m_place));
    m_isNameless = m_file != nullptr;
    if (!m_isNameless)
        m_file.reset(std::fopen(m_partial.c_str(), "wbe"));
    require(m_file != nullptr);
    if (replaces)
        fchmod(fileno(m_file.get()), former.st_mode & ACCESSPERMS);
}

StreamedFile::~StreamedFile() {
    if (std::error_code ignored; !m_partial.empty())
        std::filesystem::remove(m_partial, ignored);
}

void StreamedFile::write(std::string_view piece) {
    require(piece.empty() || std::fwrite(piece.data(), 1, piece.size(), m_file.get()) == piece.size());
}

void StreamedFile::finish() {
    require(std::fflush(m_file.get()) == 0);
    if (m_isNameless) {
        const std::string opened = "/proc/self/fd/" + std::to_string(fileno(m_file.get()));
        require(linkat(AT_FDCWD, opened.c_str(), AT_FDCWD, m_partial.c_str(), AT_SYMLINK_FOLLOW) == 0);
    }
    require(std::fclose(m_file.release()) == 0);
    require(m_partial.empty() || std::rename(m_partial.c_str(), m_place.c_str()) == 0);
    m_partial.clear();
}

void StreamedFile::require(bool succeeded) const {
    if (succeeded)
        return;
    const int reason = errno;
    const bool lacksRoom = reason == ENOSPC || reason == EDQUOT || reason == EFBIG;
    throw Error(m_path.string(), "cannot write the file: " + std::generic_category().message(reason),
                lacksRoom ? "Make room on that disk, or choose another."
                          : "Check that the folder exists, and that it and the file are writable.");
}

} // namespace blockscope
