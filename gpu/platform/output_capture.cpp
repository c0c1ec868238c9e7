#include "gpu/platform/output_capture.h"

#include "gpu/support/error.h"

#include <algorithm>
#include <cstdio>
#include <sys/mman.h>
#include <unistd.h>

namespace blockscope::cuda {

OutputCapture::OutputCapture()
    : m_file(memfd_create("kernel-output", MFD_CLOEXEC)), m_savedOutput(dup(STDOUT_FILENO)) {
    std::fflush(stdout);
    if (m_file >= 0 && m_savedOutput >= 0 && dup2(m_file, STDOUT_FILENO) >= 0)
        return;
    close(m_file);
    close(m_savedOutput);
    throw Error("the kernel's output could not be captured",
                "Close some files, or raise the limit on open files.");
}

OutputCapture::~OutputCapture() {
    std::fflush(stdout);
    dup2(m_savedOutput, STDOUT_FILENO);
    close(m_savedOutput);
    close(m_file);
}

std::string OutputCapture::text() const {
    std::fflush(stdout);
    std::string text(static_cast<std::size_t>(std::max<off_t>(0, lseek(m_file, 0, SEEK_CUR))), '\0');
    text.resize(static_cast<std::size_t>(std::max<ssize_t>(0, pread(m_file, text.data(), text.size(), 0))));
    return text;
}

} // namespace blockscope::cuda
