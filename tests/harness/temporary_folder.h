#pragma once

#include "gpu/platform/scratch_folder.h"
#include "gpu/platform/whole_file.h"

namespace blockscope {

/// A `ScratchFolder` whose paths are strings, as requests and command lines take them.
class TemporaryFolder : public ScratchFolder {
public:
    [[nodiscard]] const std::string& path() const { return ScratchFolder::path().native(); }
    [[nodiscard]] std::string pathOf(const std::string& name) const { return path() + "/" + name; }
};

} // namespace blockscope
