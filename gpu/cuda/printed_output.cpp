#include "gpu/cuda/printed_output.h"

#include "gpu/device/printf_format.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <cstdio>
#include <map>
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

std::uint64_t countLostPrints(Device& device, const LaunchResult& result) {
    struct Tally {
        std::int64_t missing = 0;
        std::int64_t mostInOneCall = 0;
    };
    std::map<std::uint64_t, std::int64_t> callsByFormat;
    for (const Event& event : result.events)
        if (event.kind == EventKind::Print)
            ++callsByFormat[event.value];
    std::map<char, Tally> tallies;
    for (const auto& [address, calls] : callsByFormat) {
        const std::string literal = literalTextOf(readString(device, address).value_or(""));
        for (const char character : literal) {
            Tally& tally = tallies[character];
            tally.missing += calls;
            tally.mostInOneCall =
                std::max<std::int64_t>(tally.mostInOneCall, std::ranges::count(literal, character));
        }
    }
    std::int64_t lost = 0;
    for (const auto& [character, tally] : tallies) {
        const std::int64_t missing = tally.missing - std::ranges::count(result.output, character);
        lost = std::max(lost, (missing + tally.mostInOneCall - 1) / tally.mostInOneCall);
    }
    return static_cast<std::uint64_t>(lost);
}

} // namespace blockscope::cuda
