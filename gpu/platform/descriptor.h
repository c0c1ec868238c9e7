#pragma once

#include <string>
#include <utility>

namespace blockscope {

/// Owns a file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    /// Takes what a system call returned. Throws `Error` with the system's reason if that is -1.
    explicit Descriptor(int number);
    Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(m_number, other.m_number);
        return *this;
    }
    ~Descriptor() { close(); }

    /// -1 once closed, which `poll` skips.
    [[nodiscard]] int number() const { return m_number; }
    [[nodiscard]] bool isOpen() const { return m_number >= 0; }
    void close() noexcept;
    /// Appends what one read gives, and closes at the end of the input. Call it once `poll` says it is ready.
    void readInto(std::string& text);

private:
    int m_number = -1;
};

/// Both ends are closed in a child, unless it is handed them.
struct Pipe {
    Descriptor reading;
    Descriptor writing;

    [[nodiscard]] static Pipe open();
};

} // namespace blockscope
