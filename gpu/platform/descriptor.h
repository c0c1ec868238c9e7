#pragma once

#include <chrono>
#include <cstdint>
#include <span>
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

    /// -1 once closed, which `awaitAny` skips.
    [[nodiscard]] int number() const { return m_number; }
    [[nodiscard]] bool isOpen() const { return m_number >= 0; }
    void close() noexcept;
    /// Appends what one read gives, and closes at the end of the input. It waits unless the descriptor is
    /// ready.
    void readInto(std::string& text);
    /// Writes what fits, and drops that from `text`. Closes on an error.
    void writeFrom(std::string_view& text);
    /// The same two for a socket. They never wait, and raise no SIGPIPE.
    void receiveInto(std::span<std::byte>& bytes);
    void sendFrom(std::span<const std::byte>& bytes);

private:
    /// Takes what a read or a write returned, and gives the number of bytes that moved.
    std::size_t closeUnlessMoved(std::ptrdiff_t count);

    int m_number = -1;
};

/// Both ends are closed in a child, unless it is handed them.
struct Pipe {
    Descriptor reading;
    Descriptor writing;

    [[nodiscard]] static Pipe open();
    /// A pair of sockets, so each end both reads and writes.
    [[nodiscard]] static Pipe openBothWays();
};

struct Awaited {
    /// Each also comes about when the other end is closed.
    enum class Event : std::uint8_t { HangUp, Readable, Writable };

    int descriptor = -1;
    Event event = Event::Readable;
    bool isReady = false;
};

constexpr std::chrono::milliseconds kNoTimeLimit{-1};

/// Waits until one of `awaited` is ready, and marks those that are. False if `limit` passed first.
bool awaitAny(std::span<Awaited> awaited, std::chrono::milliseconds limit = kNoTimeLimit);
inline bool awaitOne(Awaited awaited, std::chrono::milliseconds limit = kNoTimeLimit) {
    return awaitAny({&awaited, 1}, limit);
}

} // namespace blockscope
