#include "gpu/compile/program_cache.h"

#include "gpu/compile/disk_cache.h"
#include "gpu/platform/child_process.h"
#include "gpu/platform/streamed_file.h"
#include "gpu/platform/whole_file.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <sstream>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// KEY.inputs lists a build's inputs, one a line: a letter for its role, its state and its path. The last line
// is the executable's, whose name is the hash of the others: so an executable never changes under its name.

namespace blockscope {
namespace {

constexpr char kUserFileRole = 'u';
constexpr char kWatchedRole = 'w';
constexpr char kExecutableRole = 'x';

/// A program that was handed out this recently may be about to run.
constexpr std::chrono::minutes kInUseFor{10};

std::string inputLine(char role, const std::string& state, const std::string& path) {
    return role + (" " + state) + " " + path + "\n";
}

/// A folder's time changes with each file that is saved in it, so only its being there counts.
std::string watchedState(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored) ? "folder" : stampOf(path);
}

std::string sizeState(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::to_string(std::filesystem::file_size(path, ignored));
}

void markUsed(const std::filesystem::path& path) {
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

bool copyExecutable(const std::filesystem::path& from, const std::filesystem::path& to) {
    const std::string partial = partialPathFor(to);
    // Another process writes it: a child that one of our threads starts could inherit our descriptor, and a
    // file that is open for writing cannot be run.
    const bool isCopied =
        link(from.c_str(), partial.c_str()) == 0 || runToEnd({{"cp", "--", from, partial}, {}, {}}).succeeded;
    if (isCopied && access(partial.c_str(), X_OK) == 0 && std::rename(partial.c_str(), to.c_str()) == 0)
        return true;
    unlink(partial.c_str());
    return false;
}

} // namespace

ProgramCache::ProgramCache(std::filesystem::path folder, std::uintmax_t limitBytes)
    : m_folder(std::move(folder)), m_limitBytes(limitBytes) {}

std::optional<CachedProgram> ProgramCache::find(const std::string& key) const try {
    const std::filesystem::path list = m_folder / (key + ".inputs");
    std::istringstream lines(readCacheEntry(list).value_or(""));
    CachedProgram program;
    char role = 0;
    for (std::string state, path; lines >> role >> state && std::getline(lines.ignore(), path);) {
        if (role == kUserFileRole) {
            program.userFiles.push_back({path, readWholeFile(path)});
            if (hashOf({&program.userFiles.back().bytes, 1}) != state)
                break;
        } else if (role == kWatchedRole) {
            if (watchedState(path) != state)
                break;
        } else {
            program.executable = m_folder / path;
            markUsed(program.executable);
            markUsed(list);
            if (sizeState(program.executable) == state && access(program.executable.c_str(), X_OK) == 0)
                return program;
        }
    }
    return std::nullopt;
} catch (const Error&) {
    return std::nullopt; // One of the user's files is gone.
}

std::optional<std::filesystem::path> ProgramCache::store(const std::string& key, const BuildInputs& inputs,
                                                         const std::filesystem::path& executable) const {
    std::string list;
    for (const UserFile& file : inputs.userFiles)
        list += inputLine(kUserFileRole, hashOf({&file.bytes, 1}), file.path);
    for (const std::string& path : inputs.watchedPaths)
        list += inputLine(kWatchedRole, watchedState(path), path);
    const std::string name = hashOf(std::array{key, list});
    list += inputLine(kExecutableRole, sizeState(executable), name);

    std::error_code problem;
    std::filesystem::create_directories(m_folder, problem);
    if (problem || !copyExecutable(executable, m_folder / name))
        return std::nullopt;
    writeCacheEntry(m_folder / (key + ".inputs"), list);
    trim();
    return m_folder / name;
}

void ProgramCache::trim() const {
    using Time = std::filesystem::file_time_type;
    std::vector<std::pair<Time, std::filesystem::path>> files;
    std::error_code problem;
    std::error_code ignored;
    for (std::filesystem::directory_iterator entry(m_folder, problem), end; !problem && entry != end;
         entry.increment(problem))
        files.emplace_back(entry->last_write_time(ignored), entry->path());
    std::ranges::sort(files, std::greater());
    std::uintmax_t totalBytes = 0;
    for (const auto& [used, path] : files) {
        const std::uintmax_t size = std::filesystem::file_size(path, problem);
        totalBytes += problem ? 0 : size;
        if (totalBytes > m_limitBytes && used < Time::clock::now() - kInUseFor)
            std::filesystem::remove(path, ignored);
    }
}

} // namespace blockscope
