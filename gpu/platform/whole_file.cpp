#include "gpu/platform/whole_file.h"

#include "gpu/platform/streamed_file.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <tuple>

#include <sys/stat.h>

namespace blockscope {
namespace {

struct FileCloser {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, FileCloser>;

std::string systemReason() {
    return std::generic_category().message(errno);
}

} // namespace

std::string readWholeFile(const std::filesystem::path& path) {
    std::error_code problem;
    // This refuses a folder, and a pipe, whose opening would wait for a writer.
    if (std::ignore = std::filesystem::file_size(path, problem); problem)
        throw Error(path.string(), "cannot read the file: " + problem.message(), "Check the path.");
    // The size is that of what was opened: another process may have renamed a new file into its place.
    const OpenFile file(std::fopen(path.c_str(), "rbe"));
    if (struct stat opened{}; file && fstat(fileno(file.get()), &opened) == 0) {
        std::string contents(opened.st_size, '\0');
        if (std::fread(contents.data(), 1, contents.size(), file.get()) == contents.size())
            return contents;
    }
    throw Error(path.string(), "cannot read the file: " + systemReason(), "Check its permissions.");
}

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

void writeWholeFile(const std::filesystem::path& path, std::string_view contents) {
    StreamedFile file(path);
    file.write(contents);
    file.finish();
}

} // namespace blockscope
