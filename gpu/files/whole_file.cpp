#include "gpu/files/whole_file.h"

#include "gpu/support/error.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>

#include <unistd.h>

namespace blockscope {
namespace {

struct FileCloser {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, FileCloser>;

std::string systemReason() {
    return std::generic_category().message(errno);
}

bool writeAndClose(const std::filesystem::path& path, std::string_view contents) {
    OpenFile file(std::fopen(path.c_str(), "wb"));
    return file && std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
           std::fclose(file.release()) == 0;
}

} // namespace

std::string readWholeFile(const std::filesystem::path& path) {
    std::error_code problem;
    const std::uintmax_t size = std::filesystem::file_size(path, problem);
    if (problem)
        throw Error(path.string(), "cannot read the file: " + problem.message(), "Check the path.");
    std::string contents(size, '\0');
    const OpenFile file(std::fopen(path.c_str(), "rb"));
    if (!file || std::fread(contents.data(), 1, size, file.get()) != size)
        throw Error(path.string(), "cannot read the file: " + systemReason(), "Check its permissions.");
    return contents;
}

void writeWholeFile(const std::filesystem::path& path, std::string_view contents) {
    static std::atomic<unsigned> serial = 0;
    const std::filesystem::path partial =
        path.string() + "." + std::to_string(getpid()) + "-" + std::to_string(serial++) + ".part";
    // Renaming over /dev/null or a pipe would replace it.
    std::error_code ignored;
    const bool isSpecial = std::filesystem::is_other(path, ignored);
    if (isSpecial ? writeAndClose(path, contents)
                  : writeAndClose(partial, contents) && std::rename(partial.c_str(), path.c_str()) == 0)
        return;
    const std::string reason = systemReason();
    std::filesystem::remove(partial, ignored);
    throw Error(path.string(), "cannot write the file: " + reason,
                "Check that the folder exists, is writable and has room.");
}

std::string withPlainLineEnds(std::string_view text) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (text.starts_with(kByteOrderMark))
        text.remove_prefix(kByteOrderMark.size());
    std::string plain;
    plain.reserve(text.size());
    for (std::size_t i = 0; i < text.size(); ++i)
        if (text.substr(i, 2) != "\r\n")
            plain += text[i];
    return plain;
}

} // namespace blockscope
