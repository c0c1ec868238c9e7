#pragma once

#include <memory>
#include <span>
#include <string>

namespace blockscope {

/// A library opened at run time, so that the program starts on machines that lack it. It stays loaded until
/// the process ends: NVIDIA's libraries keep threads running.
class SharedLibrary {
public:
    /// Opens the first of `candidates` (names or paths) that loads.
    explicit SharedLibrary(std::span<const std::string> candidates);

    [[nodiscard]] bool isOpen() const { return m_handle != nullptr; }
    /// The file that was opened.
    [[nodiscard]] const std::string& path() const { return m_path; }

    /// Sets `function`, or throws `Error` if the library lacks `name`.
    template <typename Function>
    void resolve(Function*& function, const char* name) const {
        function = reinterpret_cast<Function*>(symbol(name));
    }

private:
    [[nodiscard]] void* symbol(const char* name) const;

    void* m_handle = nullptr;
    std::string m_path;
};

} // namespace blockscope
