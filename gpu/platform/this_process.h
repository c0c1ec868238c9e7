#pragma once

#include "gpu/platform/descriptor.h"

#include <vector>

// The settings and the standard streams of this process.

namespace blockscope {

enum class StandardStream : std::uint8_t { Input, Output, Error };

[[nodiscard]] bool isTerminal(StandardStream stream);
/// 0 if the stream is no terminal, or does not tell.
[[nodiscard]] std::size_t terminalColumns(StandardStream stream);
/// True if there is a terminal to ask the user on, whatever the standard streams are.
[[nodiscard]] bool hasControllingTerminal();

/// For a process that makes one run after another: the next then reuses the pages of the last, which saves a
/// tenth of the time from slider to picture. Call it before any thread starts.
void keepFreedMemory();

[[nodiscard]] std::string hostName();
/// Those that this process may run on.
[[nodiscard]] std::size_t usableCores();
[[nodiscard]] std::uint64_t physicalMemoryBytes();

[[nodiscard]] std::string ownExecutable();
/// The paths of the shared libraries in this process.
[[nodiscard]] std::vector<std::string> loadedLibraries();

/// Reads a descriptor that this process was started with to its end, and closes it.
[[nodiscard]] std::string takeInheritedInput(int descriptor);
void closeDescriptorsAbove(int descriptor);

/// Flushes standard output. If that is a file of its own, `text` then follows what was printed, until more is
/// printed. Call it again with no text before that.
void setProvisionalOutput(std::string_view text);

/// From now on SIGTERM, SIGHUP and SIGINT only make the returned descriptor readable. One that is ignored, as
/// under nohup, stays so.
[[nodiscard]] int catchEndSignals();
/// Ends the process after `delay`, whatever it is waiting for.
void endProcessAfter(std::chrono::seconds delay);

/// Waits for more of standard input. Empty at its end, or once the descriptor `interruption` is readable.
[[nodiscard]] std::string readStandardInput(int interruption);

/// Takes standard output for its owner alone. What anything else prints then goes to standard error.
class PrivateOutput {
public:
    /// Throws `Error`.
    PrivateOutput();

    /// Waits until all is written. False if it cannot be. Any thread may call it.
    [[nodiscard]] bool write(std::string_view text) const;
    /// Returns once nobody can read it any more.
    void awaitHangUp() const { awaitOne({m_output.number(), Awaited::Event::HangUp}); }

private:
    Descriptor m_output;
};

/// While it lives, what the process writes to standard output is kept back. The driver prints there.
class OutputCapture {
public:
    /// Throws `Error`.
    OutputCapture();
    OutputCapture(const OutputCapture&) = delete;
    OutputCapture& operator=(const OutputCapture&) = delete;
    ~OutputCapture();

    [[nodiscard]] std::string text() const;

private:
    Descriptor m_file;
    Descriptor m_savedOutput;
};

} // namespace blockscope
