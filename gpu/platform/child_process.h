#pragma once

#include "gpu/platform/cleanup_on_exit.h"
#include "gpu/platform/path_tracer.h"
#include "gpu/platform/program_input.h"
#include "gpu/platform/spawn.h"

#include <functional>
#include <optional>
#include <stop_token>

namespace blockscope {

/// Where a child's standard error goes.
enum class ErrorOutput : std::uint8_t { Collected, WithOutput, Inherited };

struct ChildStreams {
    /// Read from its start, and must outlive the child. If null, the child reads what `send` is given.
    ProgramInput* input = nullptr;
    ErrorOutput errorOutput = ErrorOutput::Collected;
    /// For each further descriptor of the child, ours that it is to be.
    std::map<int, int> others;
    /// If set, the child sees the files through it until it is killed; see `PathTracer`.
    FileView* files = nullptr;
};

/// A running process, with its input and output. It is killed when this is destroyed, and so is all of a
/// process group of its own. Nor does it outlive this process, however that ends.
class ChildProcess {
public:
    /// What was ready in one `exchange`.
    struct Activity {
        bool input = false;
        bool output = false;
        bool errorOutput = false;
        bool other = false;
    };

    /// Throws `Error`.
    explicit ChildProcess(const Command& command, const ChildStreams& streams = {});
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess() { kill(); }

    /// Never waits: `exchange` writes what does not fit now.
    void send(std::string_view bytes);
    /// Drops what is not yet written.
    void closeInput() { m_inputPipe.writing.close(); }
    /// Waits up to `limit` for a stream or for `other`, then feeds the input and collects the outputs.
    Activity exchange(std::chrono::milliseconds limit, Awaited other = {});
    /// Exchanges until the output is closed and the process has ended. Throws `Cancelled`.
    ProcessEnd awaitEnd(const std::stop_token& stop = {});

    /// What was collected so far. The caller may take it away.
    [[nodiscard]] std::string& output() { return m_output; }
    [[nodiscard]] std::string& errorOutput() { return m_errorOutput; }
    [[nodiscard]] bool isOutputOpen() const { return m_outputPipe.reading.isOpen(); }
    void closeOutput() { m_outputPipe.reading.close(); }

    /// Empty while it runs.
    [[nodiscard]] std::optional<ProcessEnd> end() const;
    /// Asks it to end, and does not wait.
    void terminate() const;
    void kill();

private:
    /// Returns the child's standard input: a file as it is, and anything else through a pipe.
    int openInput();
    [[nodiscard]] std::string_view unsent() const;
    [[nodiscard]] Awaited awaitedForInput();
    void feedInput();

    ProgramInput* m_input = nullptr;
    std::string m_queued;
    std::size_t m_sentBytes = 0;
    /// The reading end is kept, so that writing never raises SIGPIPE.
    Pipe m_inputPipe;
    Pipe m_outputPipe = Pipe::open();
    Pipe m_errorPipe;
    std::string m_output;
    std::string m_errorOutput;
    std::optional<CleanupOnExit> m_cleanup;
    std::optional<PathTracer> m_tracer;
    int m_id = 0;
};

struct CommandResult {
    bool succeeded = false;
    /// Standard output and standard error together.
    std::string output;
};

/// Runs a command with no input, and waits for it. Throws `Cancelled`, or `Error` if it cannot be started.
[[nodiscard]] CommandResult runToEnd(const Command& command, const std::stop_token& stop = {});

} // namespace blockscope
