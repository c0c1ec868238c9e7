#include "gpu/platform/this_process.h"

#include "gpu/support/error.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <tuple>

#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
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

std::string hostName() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

std::size_t usableCores() {
    cpu_set_t cores{};
    sched_getaffinity(0, sizeof cores, &cores);
    return std::max(1, CPU_COUNT(&cores));
}

std::uint64_t physicalMemoryBytes() {
    return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

std::string ownExecutable() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

std::vector<std::string> loadedLibraries() {
    std::vector<std::string> paths;
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
            static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
            return 0;
        },
        &paths);
    return paths;
}

std::string takeInheritedInput(int descriptor) {
    std::string text;
    for (Descriptor input(descriptor); input.isOpen();)
        input.readInto(text);
    return text;
}

void closeDescriptorsAbove(int descriptor) {
    closefrom(descriptor + 1);
}

void setProvisionalOutput(std::string_view text) {
    std::fflush(stdout);
    struct stat output {};
    struct stat errors {};
    fstat(STDOUT_FILENO, &output);
    fstat(STDERR_FILENO, &errors);
    if (!S_ISREG(output.st_mode) || output.st_ino == errors.st_ino ||
        (fcntl(STDOUT_FILENO, F_GETFL) & O_APPEND) != 0)
        return;
    const off_t end = lseek(STDOUT_FILENO, 0, SEEK_CUR);
    const ssize_t count = pwrite(STDOUT_FILENO, text.data(), text.size(), end);
    std::ignore = ftruncate(STDOUT_FILENO, end + std::max<ssize_t>(count, 0));
}

int catchEndSignals() {
    static const int event = eventfd(0, EFD_CLOEXEC);
    for (const int signal : {SIGTERM, SIGHUP, SIGINT})
        if (std::signal(signal, [](int) { std::ignore = eventfd_write(event, 1); }) == SIG_IGN)
            std::signal(signal, SIG_IGN);
    return event;
}

void endProcessAfter(std::chrono::seconds delay) {
    alarm(delay.count());
}

std::string readStandardInput(int interruption) {
    std::array<char, 65536> bytes;
    while (true) {
        std::array awaited{Awaited{STDIN_FILENO}, Awaited{interruption}};
        awaitAny(awaited);
        const ssize_t count = awaited[1].isReady ? 0 : read(STDIN_FILENO, bytes.data(), bytes.size());
        if (count >= 0 || (errno != EINTR && errno != EAGAIN))
            return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
    }
}

PrivateOutput::PrivateOutput() {
    const int copy = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        throw Error("standard output or standard error is closed", "Start the server with both open.");
    m_output = Descriptor(copy);
    // If it is a pipe, a trace then passes in fewer turns.
    fcntl(copy, F_SETPIPE_SZ, 1 << 20);
    std::signal(SIGPIPE, SIG_IGN);
}

bool PrivateOutput::write(std::string_view text) const {
    while (!text.empty()) {
        const ssize_t count = ::write(m_output.number(), text.data(), text.size());
        if (count < 0 && errno == EAGAIN)
            awaitOne({m_output.number(), Awaited::Event::Writable});
        else if (count < 0 && errno != EINTR)
            return false;
        text.remove_prefix(std::max<ssize_t>(count, 0));
    }
    return true;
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
