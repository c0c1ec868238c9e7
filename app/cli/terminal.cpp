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

bool hasProgressLine() {
    const char* const terminal = std::getenv("TERM");
    return isTerminal(StandardStream::Error) && (terminal == nullptr || terminal != std::string_view("dumb"));
}

} // namespace

void showStatusLine(const std::string& text) {
    if (text.empty() || !hasProgressLine()) {
        std::fputs(erasureOfProgress().c_str(), stderr);
        return;
    }
    const std::size_t columns = terminalColumns(StandardStream::Error);
    // A line that wraps could not be erased.
    const std::size_t width = columns < 8 ? 79 : columns - 1;
    std::fputs((clipped(printable(text), width) + kEraseToEndOfLine + "\r").c_str(), stderr);
    isProgressVisible = true;
}

void tellUser(const std::string& sentence) {
    if (!sentence.empty())
        std::fputs((erasureOfProgress() + "blockscope-cli: " + printable(sentence) + "\n").c_str(), stderr);
}

ProgressLine::ProgressLine() {
    if (hasProgressLine())
        m_throttle.emplace([](const RunProgress& progress) { showStatusLine(progressText(progress)); });
}

ProgressLine::~ProgressLine() {
    m_throttle.reset();
    std::fputs(erasureOfProgress().c_str(), stderr);
}

} // namespace blockscope
