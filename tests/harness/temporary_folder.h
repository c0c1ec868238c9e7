#pragma once

#include "gpu/platform/whole_file.h"

#include <cstdlib>
#include <system_error>

namespace blockscope {

/// An empty folder that is removed with its contents at the end of the test.
class TemporaryFolder {
public:
    TemporaryFolder() {
        std::string pattern = std::filesystem::temp_directory_path() / "blockscope-test-XXXXXX";
        if (mkdtemp(pattern.data()) == nullptr)
            throw std::system_error(errno, std::generic_category(), pattern);
        m_path = pattern;
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(m_path, ignored);
    }

    [[nodiscard]] const std::string& path() const { return m_path; }
    [[nodiscard]] std::string pathOf(const std::string& name) const { return m_path + "/" + name; }
    void write(const std::string& name, std::string_view contents) const {
        writeWholeFile(pathOf(name), contents);
    }

private:
    std::string m_path;
};

} // namespace blockscope
