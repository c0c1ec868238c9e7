#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace blockscope {

/// A name beside `path` for what is to be renamed to it. No other process has it, on any machine.
[[nodiscard]] std::filesystem::path partialPathFor(const std::filesystem::path& path);

/// A write beyond `ulimit -f` then fails as on a full disk, where it would else end the process.
void surviveFileSizeLimit();

/// A file that is written piece by piece beside its place, and renamed by `finish`. If that is never
/// called, nothing is left behind. It follows a link, and keeps the permissions of the file that it replaces.
/// Every member throws `Error`.
class StreamedFile {
public:
    explicit StreamedFile(std::filesystem::path path);
    StreamedFile(const StreamedFile&) = delete;
    StreamedFile& operator=(const StreamedFile&) = delete;
    ~StreamedFile();

    void write(std::string_view piece);
    void finish();

private:
    void require(bool succeeded) const;

    std::filesystem::path m_path;
    /// Where a link at `m_path` leads.
    std::filesystem::path m_place;
    /// Empty where `m_path` itself is written, and once it has been renamed.
    std::filesystem::path m_partial;
    /// Where the file system can, the file gets a name only once it is whole, so a kill leaves nothing.
    bool m_isNameless = false;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> m_file{nullptr, std::fclose};
};

} // namespace blockscope
