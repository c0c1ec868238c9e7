#include "gpu/platform/bounded_file.h"

#include "gpu/platform/whole_file.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"

namespace blockscope {

std::string limitText(std::uint64_t sizeBytes) {
    const bool isInGiB = sizeBytes % kGiB == 0;
    return withThousands(static_cast<std::int64_t>(sizeBytes / (isInGiB ? kGiB : kMiB))) +
           (isInGiB ? " GiB" : " MiB");
}

std::string readFileUpTo(const std::filesystem::path& file, std::uint64_t mostBytes) {
    std::error_code problem;
    if (const std::uintmax_t size = std::filesystem::file_size(file, problem); !problem && size > mostBytes)
        throw Error(file,
                    "the file has " + counted(static_cast<std::int64_t>(size), "byte") +
                        ", and one of its kind may have " + limitText(mostBytes),
                    "Check that it is the right file, or make it smaller.");
    return readWholeFile(file);
}

} // namespace blockscope
