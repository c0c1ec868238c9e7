#include "gpu/platform/program_input.h"

#include "gpu/support/error.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace blockscope {

ProgramInput::ProgramInput(std::string_view text) : m_source(memfd_create("program-input", MFD_CLOEXEC)) {
    if (write(m_source.number(), text.data(), text.size()) != static_cast<ssize_t>(text.size()))
        throw Error("there is no memory for the program's input", "Give it a smaller input.");
}

ProgramInput ProgramInput::ofThisProcess() {
    ProgramInput input("");
    struct stat facts {};
    if (fstat(STDIN_FILENO, &facts) == 0) {
        input.m_source = Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
        input.m_start = S_ISREG(facts.st_mode) ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
    }
    return input;
}

int ProgramInput::rewoundFile() {
    lseek(m_source.number(), m_start, SEEK_SET);
    return m_source.number();
}

std::string ProgramInput::contentsOfFile() {
    std::string contents;
    for (Descriptor file(fcntl(rewoundFile(), F_DUPFD_CLOEXEC, 0)); file.isOpen();)
        file.readInto(contents);
    rewoundFile();
    return contents;
}

} // namespace blockscope
