#include "gpu/platform/scratch_folder.h"

#include "gpu/platform/whole_file.h"
#include "gpu/support/error.h"

#include <cstdlib>

namespace blockscope {

// A compiler may add a file to the folder in the moment before it is killed too.
ScratchFolder::ScratchFolder()
    : m_cleanup(R"(for try in 1 2 3; do rm -rf -- "$subject" && break; sleep 1; done)") {
    const char* chosen = std::getenv("TMPDIR");
    for (const std::string parent : {chosen == nullptr ? "" : chosen, "/tmp", "/var/tmp"}) {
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

} // namespace blockscope
