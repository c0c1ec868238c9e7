#include "gpu/platform/scratch_folder.h"

#include "gpu/platform/whole_file.h"
#include "gpu/support/error.h"

#include <array>
#include <cstdlib>
#include <tuple>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace blockscope {
namespace {

std::array<std::string, 3> temporaryParents() {
    const char* chosen = std::getenv("TMPDIR");
    return {chosen == nullptr ? "" : chosen, "/tmp", "/var/tmp"};
}

/// Makes or takes over the folder, empty and locked. Closed if it is in use or somebody else's.
Descriptor claimFolder(const std::string& path) {
    mkdir(path.c_str(), S_IRWXU);
    const int number = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (number < 0)
        return {};
    Descriptor folder(number);
    struct stat held {};
    struct stat named {};
    // Its last user may have removed it just before the lock came.
    if (flock(number, LOCK_EX | LOCK_NB) != 0 || fstat(number, &held) != 0 ||
        lstat(path.c_str(), &named) != 0 || held.st_ino != named.st_ino || held.st_uid != geteuid() ||
        (held.st_mode & (S_IRWXG | S_IRWXO)) != 0)
        return {};
    // What a killed process left.
    std::error_code problem;
    for (std::filesystem::directory_iterator entry(path, problem), end; !problem && entry != end;)
        if (std::filesystem::remove_all(entry->path(), problem); !problem)
            entry.increment(problem);
    return problem ? Descriptor() : std::move(folder);
}

} // namespace

// A compiler may add a file to the folder in the moment before it is killed too.
ScratchFolder::ScratchFolder()
    : m_cleanup(R"(for try in 1 2 3; do rm -rf -- "$subject" && break; sleep 1; done)") {
    for (const std::string& parent : temporaryParents()) {
        // nvcc puts its working directory between double quotes, and hands that to a shell.
        if (!parent.starts_with('/') || parent.find_first_of("$`\"\\\n") != std::string::npos)
            continue;
        if (std::string pattern = parent + "/blockscope-XXXXXX"; mkdtemp(pattern.data()) != nullptr) {
            m_path = pattern;
            m_cleanup.name(pattern);
            return;
        }
    }
    throw Error("cannot make a temporary folder", "Set TMPDIR to a folder that is writable.");
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}

void ScratchFolder::write(const std::filesystem::path& name, std::string_view contents) const {
    std::error_code ignored;
    std::filesystem::create_directories((m_path / name).parent_path(), ignored);
    writeWholeFile(m_path / name, contents);
}

NumberedFolder::NumberedFolder(const std::string& prefix) : m_formerFolder(open(".", O_PATH | O_CLOEXEC)) {
    constexpr int kMostFolders = 256;
    for (const std::string& candidate : temporaryParents()) {
        std::error_code missing;
        const std::filesystem::path parent = std::filesystem::canonical(candidate, missing);
        for (int number = 0; !missing && number < kMostFolders; ++number) {
            m_path = parent / (prefix + std::to_string(geteuid()) + "-" + std::to_string(number));
            m_lock = claimFolder(m_path);
            if (m_lock.isOpen())
                return;
        }
    }
    m_path.clear();
}

NumberedFolder::~NumberedFolder() {
    std::ignore = fchdir(m_formerFolder.number());
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}

} // namespace blockscope
