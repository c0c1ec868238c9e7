#pragma once

#include "widgets/model/analyzed_run.h"

namespace blockscope::test {

/// Writes down a run access by access, with int buffers, and has it analyzed.
/// Each access is one step later than the one before.
class RunSketch {
public:
    RunSketch();

    /// All zero at the start. `expected` may be empty.
    BufferId global(const std::string& name, std::vector<std::uint64_t> shape,
                    const std::vector<int>& expected = {});
    BufferId shared(const std::string& name, std::uint64_t cells);

    /// Makes it the run of a program, whose global buffers start as garbage. Call it first.
    void startProgram();
    /// A program's later launches and transfers go to this stream. Nothing orders two streams.
    void useStream(std::uint32_t stream) { m_stream = StreamId{stream}; }
    /// The host sets the first `cells` cells of a program's buffer, or reads them all.
    void hostWrites(BufferId buffer, std::size_t cells, int value, std::uint32_t line);
    void hostReads(BufferId buffer, std::uint32_t line);

    /// Later accesses belong to this launch. A program makes its launches at lines 101, 102 and so on.
    void launch(std::uint32_t blocks, std::uint32_t threads = 1);
    void store(std::uint32_t thread, BufferId buffer, std::size_t cell, int value, std::uint32_t line = 2);
    void load(std::uint32_t thread, BufferId buffer, std::size_t cell, std::uint32_t line = 3);

    [[nodiscard]] Trace& trace() { return m_trace; }
    /// Throws unless `startProgram` was called.
    [[nodiscard]] ProgramRun& program();
    [[nodiscard]] RunPointer finish(Origin origin = Origin::Live);

private:
    void log(EventKind kind, std::uint32_t thread, std::uint32_t line, Event event = {});
    void endLaunch();
    [[nodiscard]] StreamPlace nextPlace();
    void takeSnapshots(bool isAfter);

    Trace m_trace;
    std::uint64_t m_time = 0;
    bool m_isLaunched = false;
    StreamId m_stream{};
    std::uint32_t m_operations = 0;
    /// By stream, one more than the number of its last operation.
    std::map<StreamId, std::uint32_t> m_streamEnds;
};

} // namespace blockscope::test
