#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace blockscope {

/// A scenario's files, on disk or inside the program. Nothing outside the folder can be named.
class ScenarioFolder {
public:
    /// Throws `Error`.
    [[nodiscard]] static ScenarioFolder onDisk(const std::filesystem::path& folder);
    [[nodiscard]] static std::vector<ScenarioFolder> builtIn();

    [[nodiscard]] const std::string& id() const { return m_id; }
    /// Sorted.
    [[nodiscard]] const std::vector<std::string>& names() const { return m_names; }
    [[nodiscard]] bool has(const std::string& name) const;
    /// For messages.
    [[nodiscard]] std::string pathOf(const std::string& name) const { return m_path / name; }

    /// `where` is the place that asked for the file. Throws `Error`.
    [[nodiscard]] std::string read(const std::string& name, const std::string& where = {}) const;
    /// As `read`, with the line ends and the byte-order mark of other systems gone.
    [[nodiscard]] std::string readText(const std::string& name, const std::string& where = {}) const;

private:
    std::string m_id;
    std::filesystem::path m_path;
    std::vector<std::string> m_names;
    std::function<std::string(const std::string& path)> m_read;
};

} // namespace blockscope
