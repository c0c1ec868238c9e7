#include "tests/harness/cli_process.h"

#include "gpu/support/error.h"
#include "gpu/trace/trace_file.h"

#include <csignal>
#include <utility>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace blockscope {
namespace {

std::vector<char*> nullTerminated(std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1);
    std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

} // namespace

CliProcess::CliProcess(std::vector<std::string> arguments, std::vector<std::string> environment) {
    std::signal(SIGPIPE, SIG_IGN);
    const std::string program =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("blockscope-cli");
    arguments.insert(arguments.begin(), program);
    for (char** entry = environ; *entry != nullptr; ++entry)
        environment.emplace_back(*entry);

    std::array<int, 2> input{};
    std::array<int, 2> output{};
    if (pipe2(input.data(), O_CLOEXEC) != 0 || pipe2(output.data(), O_CLOEXEC) != 0)
        throw std::system_error(errno, std::generic_category(), "pipe2");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, m_folder.pathOf("err").c_str(),
                                     O_WRONLY | O_CREAT, 0600);
    const int problem = posix_spawn(&m_pid, program.c_str(), &actions, nullptr,
                                    nullTerminated(arguments).data(), nullTerminated(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    close(input[0]);
    close(output[1]);
    m_input = input[1];
    m_output = output[0];
    if (problem != 0)
        throw std::system_error(problem, std::generic_category(), program);
}

CliProcess::~CliProcess() {
    close(m_input);
    close(m_output);
    if (m_pid != 0) {
        kill(m_pid, SIGKILL);
        waitpid(m_pid, nullptr, 0);
    }
}

bool CliProcess::send(std::string_view text) const {
    return write(m_input, text.data(), text.size()) == std::ssize(text);
}

std::string CliProcess::readSome() const {
    std::string bytes(1 << 16, '\0');
    bytes.resize(std::max<ssize_t>(0, read(m_output, bytes.data(), bytes.size())));
    return bytes;
}

std::optional<protocol::ServerMessage> CliProcess::receive() {
    for (;;) {
        if (auto message = m_decoder.next())
            return message;
        const std::string bytes = readSome();
        if (bytes.empty())
            return std::nullopt;
        m_decoder.feed(bytes);
    }
}

CliResult CliProcess::finish() {
    close(std::exchange(m_input, -1));
    CliResult result;
    for (std::string bytes = readSome(); !bytes.empty(); bytes = readSome())
        result.out += bytes;
    int status = 0;
    waitpid(std::exchange(m_pid, 0), &status, 0);
    result.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    result.err = readWholeFile(m_folder.pathOf("err"));
    return result;
}

CliResult runCli(std::vector<std::string> arguments, std::vector<std::string> environment) {
    return CliProcess(std::move(arguments), std::move(environment)).finish();
}

Trace runInServer(const RunRequest& request) {
    static std::unique_ptr<CliProcess> server;
    if (!server)
        server = std::make_unique<CliProcess>(std::vector<std::string>{"serve"});
    server->send(protocol::encode(protocol::Run{.request = request}));
    while (const auto message = server->receive()) {
        if (const auto* finished = std::get_if<protocol::Finished>(&*message))
            return traceFromBytes(finished->trace);
        if (const auto* failed = std::get_if<protocol::Failed>(&*message))
            throw Error(failed->cause, failed->nextStep);
        if (std::holds_alternative<protocol::Leaving>(*message)) {
            std::exchange(server, nullptr)->finish();
            return runInServer(request);
        }
    }
    throw std::runtime_error("the server died: " + std::exchange(server, nullptr)->finish().err);
}

} // namespace blockscope
