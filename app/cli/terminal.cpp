#include "app/cli/terminal.h"

#include "gpu/platform/this_process.h"
#include "gpu/support/text_layout.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace blockscope {
namespace {

constexpr auto kEraseToEndOfLine = "\x1b[K";

/// The cursor then rests at the start of that line.
std::atomic<bool> isProgressVisible = false;

std::string erasureOfProgress() {
    return isProgressVisible.exchange(false) ? kEraseToEndOfLine : "";
}

void drawProgress(const RunProgress& progress) {
    const std::size_t columns = terminalColumns(StandardStream::Error);
    // A line that wraps could not be erased.
    const std::size_t width = columns < 8 ? 79 : columns - 1;
    std::fputs((clipped(progressText(progress), width) + kEraseToEndOfLine + "\r").c_str(), stderr);
    isProgressVisible = true;
}

} // namespace

void tellUser(const std::string& sentence) {
    if (!sentence.empty())
        std::fputs((erasureOfProgress() + "blockscope-cli: " + printable(sentence) + "\n").c_str(), stderr);
}

ProgressLine::ProgressLine() {
    const char* const terminal = std::getenv("TERM");
    if (isTerminal(StandardStream::Error) && (terminal == nullptr || terminal != std::string_view("dumb")))
        m_throttle.emplace(drawProgress);
}

ProgressLine::~ProgressLine() {
    m_throttle.reset();
    std::fputs(erasureOfProgress().c_str(), stderr);
}

} // namespace blockscope
