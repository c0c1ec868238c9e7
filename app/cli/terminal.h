#pragma once

#include "gpu/run/run_progress.h"

namespace blockscope {

/// Prints a line on standard error, in the place of the progress line if there is one.
void tellUser(const std::string& sentence);

/// Shows `text` as the progress line, or erases that if it is empty. It does nothing unless standard error is
/// a terminal.
void showStatusLine(const std::string& text);

/// Shows progress on one line of standard error, which it erases at its end. It does nothing unless that is
/// a terminal.
class ProgressLine {
public:
    ProgressLine();
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();

    /// Empty if nothing is shown.
    [[nodiscard]] ProgressNotice notice() { return m_throttle ? m_throttle->notice() : ProgressNotice(); }

private:
    std::optional<ProgressThrottle> m_throttle;
};

} // namespace blockscope
