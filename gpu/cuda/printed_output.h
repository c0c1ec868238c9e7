#pragma once

#include "gpu/device/device.h"

namespace blockscope::cuda {

/// While it lives, what the process writes to standard output is kept back. The driver prints there.
class OutputCapture {
public:
    OutputCapture();
    OutputCapture(const OutputCapture&) = delete;
    OutputCapture& operator=(const OutputCapture&) = delete;
    ~OutputCapture();

    [[nodiscard]] std::string text() const;

private:
    int m_file;
    int m_savedOutput;
};

/// The fewest logged calls of printf whose text must be missing from the output, going by the characters
/// that their formats always print. The driver drops text without saying so.
[[nodiscard]] std::uint64_t countLostPrints(Device& device, const LaunchResult& result);

} // namespace blockscope::cuda
