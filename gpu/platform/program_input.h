#pragma once

#include "gpu/platform/descriptor.h"

namespace blockscope {

/// A program's standard input, which every run reads from its start.
class ProgramInput {
public:
    explicit ProgramInput(std::string_view text);
    /// This process's own. A pipe or a terminal is read only as fast as programs take it, and is remembered.
    [[nodiscard]] static ProgramInput ofThisProcess();

    /// False for a pipe or a terminal, which the caller must pass on from `remembered` and `source`.
    [[nodiscard]] bool isFile() const { return m_start >= 0; }
    /// The file, wound back.
    int rewoundFile();
    /// What a program would read of the file.
    [[nodiscard]] std::string contentsOfFile();
    [[nodiscard]] const std::string& remembered() const { return m_remembered; }
    /// Closed at the end of the input.
    [[nodiscard]] const Descriptor& source() const { return m_source; }
    /// Call it once `source` is ready.
    void readMore() { m_source.readInto(m_remembered); }

private:
    Descriptor m_source;
    std::int64_t m_start = 0;
    std::string m_remembered;
};

} // namespace blockscope
