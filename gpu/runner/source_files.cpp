#include "gpu/runner/source_files.h"

#include <algorithm>

namespace blockscope {
namespace {

bool isCudaFile(std::string_view name) {
    return name.ends_with(".cu") || name.ends_with(".CU");
}

} // namespace

bool isSourceFile(std::string_view name) {
    return isCudaFile(name) || name.ends_with(".cpp") || name.ends_with(".cc") || name.ends_with(".cxx") ||
           name.ends_with(".c");
}

void setProgramFiles(RunRequest& request, std::vector<std::string> files) {
    if (const auto cuda = std::ranges::find_if(files, isCudaFile); cuda != files.end())
        std::rotate(files.begin(), cuda, cuda + 1);
    request.target = files.front();
    request.program.sources.insert(request.program.sources.begin(), files.begin() + 1, files.end());
}

} // namespace blockscope
