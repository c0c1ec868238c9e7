#pragma once

#include "gpu/serve/protocol.h"
#include "tests/harness/temporary_folder.h"

#include <sys/types.h>

namespace blockscope {

struct CliResult {
    /// -1 if a signal ended it.
    int status = -1;
    std::string out;
    std::string err;
};

/// The blockscope-cli that lies beside the test program, as a child process.
class CliProcess {
public:
    /// `environment` has NAME=VALUE entries that go before the test's own.
    explicit CliProcess(std::vector<std::string> arguments, std::vector<std::string> environment = {});
    CliProcess(const CliProcess&) = delete;
    CliProcess& operator=(const CliProcess&) = delete;
    ~CliProcess();

    [[nodiscard]] pid_t id() const { return m_pid; }
    /// False if the child has gone.
    bool send(std::string_view text) const;
    /// Waits for a server's next message; empty at the end of its output.
    [[nodiscard]] std::optional<protocol::ServerMessage> receive();
    /// Closes its input and waits for its end. `out` has what `receive` did not take.
    CliResult finish();

private:
    [[nodiscard]] std::string readSome() const;

    TemporaryFolder m_folder;
    pid_t m_pid = 0;
    int m_input = -1;
    int m_output = -1;
    protocol::Decoder m_decoder;
};

[[nodiscard]] CliResult runCli(std::vector<std::string> arguments, std::vector<std::string> environment = {});

/// Runs `request` in a server that all tests share, so that a kernel which loses the GPU costs one child.
[[nodiscard]] Trace runInServer(const RunRequest& request);

} // namespace blockscope
