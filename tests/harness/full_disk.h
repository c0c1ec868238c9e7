#pragma once

#include "gpu/platform/streamed_file.h"

#include <set>
#include <string>

#include <sys/resource.h>

namespace blockscope {

/// While this exists, no file of this process, or of one that it starts, grows beyond `roomBytes`.
class FullDisk {
public:
    explicit FullDisk(rlim_t roomBytes) {
        surviveFileSizeLimit();
        getrlimit(RLIMIT_FSIZE, &m_former);
        const rlimit limit{roomBytes, m_former.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    FullDisk(const FullDisk&) = delete;
    FullDisk& operator=(const FullDisk&) = delete;
    ~FullDisk() { setrlimit(RLIMIT_FSIZE, &m_former); }

private:
    rlimit m_former{};
};

/// Files and folders at any depth, by their paths from `folder`.
inline std::set<std::string> everythingIn(const std::filesystem::path& folder) {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
        names.insert(entry.path().lexically_relative(folder));
    return names;
}

} // namespace blockscope
