#pragma once

#include "gpu/record/recorder.h"

namespace blockscope::runtime {

/// Follows bytes that nothing has written through a program's copies. Within the device they stay unwritten.
/// To copy them anywhere else proves no bug, and gets a remark.
class UnwrittenCopies {
public:
    explicit UnwrittenCopies(const Recorder& recorder) : m_recorder(recorder) {}

    /// Call it before the recorder hears of the copy. `target` is empty for pageable memory.
    void follow(const Transfer& source, std::optional<Transfer>& target);
    /// The same for a copy from pageable memory, which counts as written unless the source shows otherwise.
    void followFromHost(Transfer& target);
    void moveInto(ProgramRun& run) const;

private:
    const Recorder& m_recorder;
    /// By the place of the call.
    std::map<SourcePosition, std::string> m_remarks;
    std::map<SourcePosition, bool> m_hasUnsetSource;
    std::uint64_t m_keptRuns = 0;
};

} // namespace blockscope::runtime
