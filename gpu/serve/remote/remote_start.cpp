#include "gpu/serve/remote/remote_start.h"

#include "gpu/platform/file_status.h"
#include "gpu/platform/this_process.h"
#include "gpu/serve/server.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <cstdlib>

namespace blockscope {
namespace {

using ShellWords = std::vector<std::string>;

/// The client ends an idle server. The server's own, later limit is for a client that has vanished.
constexpr double kServerIdleMarginSeconds = 30;

/// With no terminal, the end of a login hangs up on nobody, and srun would wait on in the queue. This runs
/// beside it, learns from a failed write that ssh has gone, and ends what the login started. The login's
/// shell waits for `sh` to start: were it gone by then, PPID would name a process that is none of ours.
constexpr std::string_view kLoginWatcher =
    R"(sh -c 'exec >/dev/null; trap "" PIPE; while [ $PPID -gt 1 ] && kill -0 $PPID 2>/dev/null; do )"
    R"(printf "\r" >&2 || { sleep 1; pkill -s 0 -P $PPID; kill $PPID; exit; }; sleep 0.25; done &'; )";

std::string quotedForShell(const std::string& word) {
    std::string quoted = "'";
    for (const char letter : word)
        quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    return quoted + "'";
}

ShellWords runnerWords(const std::string& runner) {
    const std::optional<ShellWords> words = shellWordsOf(runner);
    if (!words)
        throw Error(
            "cannot read the runner '" + runner + "' as one command",
            "Close its quotes, and put quotes around any of | & ; < > ( ) that the server is to read.");
    if (words->empty())
        throw Error("the runner is empty", "Write it as in: ssh login srun --gres=gpu:1");
    return *words;
}

struct SshCall {
    std::string program = "ssh";
    ShellWords options;
    std::string destination;
    /// For the shell on the other side.
    std::string command;
};

/// Options may stand on both sides of the destination.
SshCall sshCallIn(const ShellWords& words) {
    constexpr std::string_view kLettersWithValue = "BbcDEeFIiJLlmOoPpQRSWw";
    SshCall call{words.front()};
    bool takesOptions = true;
    for (std::size_t i = 1; i < words.size(); ++i) {
        const std::string& word = words[i];
        if (!call.command.empty()) {
            call.command += " " + word;
        } else if (takesOptions && word == "--") {
            takesOptions = false;
        } else if (takesOptions && word.starts_with('-')) {
            call.options.push_back(word);
            if (word.find_first_of(kLettersWithValue) == word.size() - 1 && i + 1 < words.size())
                call.options.push_back(words[++i]);
        } else {
            (call.destination.empty() ? call.destination : call.command) = word;
        }
    }
    return call;
}

void requireSoundHost(const std::string& host) {
    const auto isBlank = [](unsigned char letter) { return letter <= ' '; };
    if (host.empty() || host.starts_with('-') || std::ranges::any_of(host, isBlank))
        throw Error("'" + host + "' is no server's name",
                    "Write it as in me@gpu.example.edu. Options for ssh go in ~/.ssh/config, or in a runner "
                    "such as: ssh -p 2222 me@gpu.example.edu");
}

/// Where it cannot, ssh would try empty passwords, which count against the user's account.
bool canSshAsk(Prompts prompts) {
    if (prompts == Prompts::OnTerminal && hasControllingTerminal())
        return true;
    const auto isSet = [](const char* name) { return std::getenv(name) != nullptr; };
    return (isSet("SSH_ASKPASS") || !findInPath("ssh-askpass").empty()) &&
           (isSet("DISPLAY") || isSet("WAYLAND_DISPLAY") || isSet("SSH_ASKPASS_REQUIRE"));
}

/// For each setting ssh takes the first value, so the user's options go before ours.
ShellWords sshWords(const SshCall& call, Prompts prompts) {
    ShellWords words{call.program};
    words.insert(words.end(), call.options.begin(), call.options.end());
    words.insert(words.end(), {"-T", "-oRemoteCommand=none", "-oClearAllForwardings=yes",
                               "-oServerAliveInterval=10", "-oConnectTimeout=20"});
    if (!canSshAsk(prompts))
        words.emplace_back("-oBatchMode=yes");
    words.insert(words.end(), {"--", call.destination, call.command});
    return words;
}

std::string programCandidates(const std::string& program, bool isBehindSsh) {
    if (program.starts_with("~/"))
        return "\"$HOME\"" + quotedForShell(program.substr(1));
    if (!program.empty())
        return "\"$(command -v -- " + quotedForShell(program) + ")\"";
    std::string candidates = R"sh("$(command -v blockscope-cli)" "$HOME/blockscope/bin/blockscope-cli" )sh"
                             R"("$HOME/.local/bin/blockscope-cli")";
    // A cluster's nodes see the files of its login node.
    if (!isBehindSsh)
        candidates +=
            " " + quotedForShell(std::filesystem::path(ownExecutable()).replace_filename("blockscope-cli"));
    return candidates;
}

/// One line, all of which the shell reads before it starts the server. The loop keeps a job's GPU for a
/// server that needs a new process.
std::string startScript(const RemoteOptions& options, bool isBehindSsh, bool asksDoctor) {
    const auto idleSeconds = static_cast<long>(options.idleSeconds + kServerIdleMarginSeconds);
    std::string script = "for p in " + programCandidates(options.address.program, isBehindSsh) +
                         R"( ""; do [ -f "$p" ] && [ -x "$p" ] && break; done; [ -n "$p" ] || { echo )" +
                         std::string(kNoRemoteProgram) + " >&2; exit 127; }; ";
    if (asksDoctor)
        script += "echo " + std::string(kDoctorFollows.substr(0, kDoctorFollows.size() - 1)) +
                  R"(; "$p" doctor </dev/null; )";
    return script + "while :; do " + kIdleVariable + "=" + std::to_string(idleSeconds) +
           R"( "$p" serve; s=$?; [ $s = )" + std::to_string(kRenewalStatus) + " ] || exit $s; done\n";
}

bool startsServerItself(const std::string& runner) {
    return runner.ends_with(" serve") || runner.find("blockscope-cli serve") != std::string::npos;
}

} // namespace

RemoteStart remoteStartOf(const RemoteOptions& options, Prompts prompts, bool asksDoctor) {
    const RemoteAddress& address = options.address;
    const bool isWhole = startsServerItself(address.runner);
    const ShellWords words = address.host.empty() ? runnerWords(address.runner) : ShellWords{"ssh"};
    RemoteStart start{.name = std::filesystem::path(words.front()).filename(), .mayQueue = true};
    const bool isBehindSsh = start.name == "ssh";
    if (isBehindSsh) {
        SshCall call = address.host.empty() ? sshCallIn(words)
                                            : SshCall{.destination = address.host, .command = address.runner};
        requireSoundHost(call.destination);
        start.destination = call.destination;
        start.name = call.destination.substr(call.destination.rfind('@') + 1);
        start.mayQueue = !call.command.empty();
        call.command =
            start.mayQueue ? std::string(kLoginWatcher) + call.command + (isWhole ? "" : " sh") : "sh";
        start.command.words = sshWords(call, prompts);
    } else {
        start.command.words = words;
        if (!isWhole)
            start.command.words.emplace_back("sh");
    }
    start.command.group = prompts == Prompts::OnTerminal ? ProcessGroup::Ours : ProcessGroup::WithoutTerminal;
    if (!isWhole)
        start.script = startScript(options, isBehindSsh, asksDoctor);
    return start;
}

} // namespace blockscope
