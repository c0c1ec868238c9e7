#pragma once

#include <string>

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

} // namespace blockscope::cuda
