#include "gpu/platform/descriptor.h"

#include "gpu/support/error.h"

#include <array>
#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <unistd.h>

namespace blockscope {

Descriptor::Descriptor(int number) : m_number(number) {
    if (number < 0)
        throw Error(std::string("the system gave no file descriptor: ") + std::strerror(errno),
                    "Close some files, or raise the limit on open files.");
}

void Descriptor::close() noexcept {
    if (isOpen())
        ::close(std::exchange(m_number, -1));
}

void Descriptor::readInto(std::string& text) {
    std::array<char, 65536> bytes;
    const ssize_t count = ::read(m_number, bytes.data(), bytes.size());
    if (count > 0)
        text.append(bytes.data(), static_cast<std::size_t>(count));
    else if (count == 0 || (errno != EINTR && errno != EAGAIN))
        close();
}

Pipe Pipe::open() {
    std::array ends{-1, -1};
    pipe2(ends.data(), O_CLOEXEC);
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

} // namespace blockscope
