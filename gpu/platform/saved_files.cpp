#include "gpu/platform/saved_files.h"

#include "gpu/platform/file_status.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <vector>

#include <sys/stat.h>

namespace blockscope {
namespace {

namespace fs = std::filesystem;

/// It first gives the processes that are killed with us time to end.
constexpr auto kRestoringScript = R"sh(sleep 0.05; cd "$subject" || exit; touch absent folders copies
LC_ALL=C sort -rz absent | xargs -0r rm -df --
xargs -0r mkdir -p -- <folders &&
xargs -0rn3 sh -c 'test "$(stat -c %i "$1")" = "$2" || rm -df "$1"; cp -fPpT "$0" "$1"' <copies &&
rm -rf -- "$subject")sh";

fs::file_type typeAt(const fs::path& path) {
    std::error_code missing;
    return fs::symlink_status(path, missing).type();
}

bool haveSameBytes(const fs::path& one, const fs::path& other) {
    if (std::error_code missing; fs::file_size(one, missing) != fs::file_size(other))
        return false;
    std::ifstream first(one, std::ios::binary);
    std::ifstream second(other, std::ios::binary);
    std::vector<char> firstBytes(std::size_t{1} << 16);
    std::vector<char> secondBytes(firstBytes.size());
    while (first && second && firstBytes == secondBytes) {
        first.read(firstBytes.data(), std::ssize(firstBytes));
        second.read(secondBytes.data(), std::ssize(secondBytes));
    }
    return first.eof() && second.eof() && firstBytes == secondBytes;
}

/// In place, so that it keeps its owner and its other names.
void overwrite(const fs::path& file, const fs::path& copy) {
    std::error_code ignored;
    fs::permissions(file, fs::perms::owner_write, fs::perm_options::add, ignored);
    std::ofstream out(file, std::ios::binary);
    if (fs::file_size(copy) > 0)
        out << std::ifstream(copy, std::ios::binary).rdbuf();
    out.close();
    if (!out || fs::file_size(file) != fs::file_size(copy))
        throw fs::filesystem_error("", std::error_code(errno, std::generic_category()));
}

/// Only their owner can set them, and others may still write the file.
void copyModeAndTime(const fs::path& from, const fs::path& to) {
    std::error_code ignored;
    fs::permissions(to, fs::status(from).permissions(), ignored);
    if (typeAt(from) == fs::file_type::regular)
        fs::last_write_time(to, fs::last_write_time(from), ignored);
}

void copyEntry(const fs::path& from, const fs::path& to) {
    if (typeAt(from) == fs::file_type::symlink)
        return fs::copy_symlink(from, to);
    if (typeAt(from) == fs::file_type::directory)
        fs::create_directory(to);
    else if (!haveSameBytes(to, from))
        overwrite(to, from);
    copyModeAndTime(from, to);
}

} // namespace

void restoreFiles(const FileCopies& copies) {
    for (auto entry = copies.rbegin(); entry != copies.rend(); ++entry) {
        const auto& [path, copy] = *entry;
        std::error_code ignored;
        const fs::file_type type = typeAt(path);
        const bool isReplaced = type != typeAt(copy.path) || type == fs::file_type::symlink ||
                                (type == fs::file_type::regular && statusOf(path).inode != copy.inode);
        // If a link has taken a folder's place, the path now means another file.
        if (isReplaced && fs::canonical(path.parent_path(), ignored) == path.parent_path())
            fs::remove(path, ignored);
    }
    std::optional<Error> failure;
    for (const auto& [path, copy] : copies)
        try {
            if (!copy.path.empty())
                copyEntry(copy.path, path);
        } catch (const fs::filesystem_error& error) {
            if (!failure)
                failure.emplace(path,
                                "cannot put the file back after a repeated run: " + error.code().message(),
                                "Make room on that disk, and check the file's permissions.");
        }
    if (failure)
        throw Error(*failure);
}

SavedFiles::~SavedFiles() {
    abandon();
    if (std::error_code ignored; !m_folder.empty() && !m_keepsFolder)
        fs::remove_all(m_folder, ignored);
}

void SavedFiles::makeFolder() {
    if (!m_folder.empty())
        return;
    m_cleanup.emplace(kRestoringScript);
    std::string pattern = m_prefix + "XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr)
        throw Error("cannot make a temporary folder", "Set TMPDIR to a folder that is writable.");
    m_folder = pattern;
    m_cleanup->name(pattern);
}

void SavedFiles::addToList(const char* list, std::initializer_list<fs::path> words) const {
    std::string entry;
    for (const fs::path& word : words)
        entry += word.native() + '\0';
    if (!(std::ofstream(m_folder / list, std::ios::app) << entry << std::flush))
        throw Error(m_folder, "cannot write there", "Set TMPDIR to a folder on a disk with more room.");
}

void SavedFiles::saveAsAbsent(const fs::path& path) {
    if (m_copies.contains(path))
        return;
    makeFolder();
    addToList("absent", {path});
    m_copies[path] = {};
}

void SavedFiles::save(const fs::path& path) try {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ? saveAsAbsent(path) : void();
    if (m_copies.contains(path) ||
        !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode)))
        return;
    makeFolder();
    // A name may have 255 bytes.
    const fs::path copy =
        m_folder / (std::to_string(m_copies.size()) + "-" + path.filename().string().substr(0, 200));
    const bool hasOtherNames = S_ISREG(status.st_mode) && status.st_nlink > 1;
    const auto linked =
        hasOtherNames ? m_linkedCopies.find({status.st_dev, status.st_ino}) : m_linkedCopies.end();
    copyEntry(linked == m_linkedCopies.end() ? path : linked->second, copy);
    if (hasOtherNames)
        m_linkedCopies.try_emplace({status.st_dev, status.st_ino}, copy);
    if (S_ISDIR(status.st_mode))
        addToList("folders", {path});
    else
        addToList("copies", {copy, path, std::to_string(status.st_ino)});
    m_copies[path] = {copy, status.st_ino};
} catch (const fs::filesystem_error& error) {
    throw Error(
        path,
        "the program changes this file, and no copy can be kept for its next run: " + error.code().message(),
        "Set TMPDIR to a folder on a disk with more room, or use 'blockscope-cli run', which runs it once.");
}

void SavedFiles::restore(const FileCopies& some) try { restoreFiles(some); } catch (const Error& error) {
    m_keepsFolder = true;
    throw Error(error.cause(), "Its copy is in " + m_folder.string() + ". " + error.nextStep());
}

} // namespace blockscope
