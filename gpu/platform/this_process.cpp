#include "gpu/platform/this_process.h"

#include <algorithm>
#include <cstdio>

#include <fcntl.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace blockscope {

bool isTerminal(StandardStream stream) {
    return isatty(static_cast<int>(stream)) != 0;
}

std::size_t terminalColumns(StandardStream stream) {
    winsize size{};
    ioctl(static_cast<int>(stream), TIOCGWINSZ, &size);
    return size.ws_col;
}

bool hasControllingTerminal() {
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    return terminal >= 0 && Descriptor(terminal).isOpen();
}

void keepFreedMemory() {
    // Larger blocks, such as long logs, still go back to the system at once.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

OutputCapture::OutputCapture()
    : m_file(memfd_create("kernel-output", MFD_CLOEXEC)), m_savedOutput(dup(STDOUT_FILENO)) {
    std::fflush(stdout);
    dup2(m_file.number(), STDOUT_FILENO);
}

OutputCapture::~OutputCapture() {
    std::fflush(stdout);
    dup2(m_savedOutput.number(), STDOUT_FILENO);
}

std::string OutputCapture::text() const {
    std::fflush(stdout);
    std::string text(std::max<off_t>(0, lseek(m_file.number(), 0, SEEK_CUR)), '\0');
    text.resize(std::max<ssize_t>(0, pread(m_file.number(), text.data(), text.size(), 0)));
    return text;
}

} // namespace blockscope
