#include "gpu/serve/remote/link_trouble.h"

#include "gpu/support/text_layout.h"
#include "gpu/trace/trace_file.h"

#include <algorithm>
#include <array>

namespace blockscope {
namespace {

constexpr int kSshFailedStatus = 255;
constexpr auto kMatchVersions = "Install the same version of Blockscope on both sides.";
constexpr auto kFindToolkit =
    "Install the CUDA Toolkit there. If it is installed, name it in a runner, as in: "
    "env CUDA_HOME=/opt/cuda";

bool mentionsAny(std::string_view text, std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, [&](auto phrase) { return text.find(phrase) != std::string::npos; });
}

/// The last lines, each after a line break, and safe to show.
std::string lastWordsIn(std::string_view text) {
    constexpr std::size_t kMostLines = 6;
    constexpr std::size_t kWidest = 200;
    std::vector<std::string_view> lines = textLines(text);
    std::erase_if(lines, [](auto line) { return line.find_first_not_of(" \t") == std::string::npos; });
    std::string words;
    for (std::size_t i = lines.size() - std::min(lines.size(), kMostLines); i < lines.size(); ++i)
        words += "\n" + clipped(lines[i], kWidest);
    return words;
}

std::string linkEndText(const std::optional<ProcessEnd>& end) {
    if (!end)
        return "closed its output";
    return (end->wasSignalled ? "was ended by signal " : "ended with status ") + std::to_string(end->status);
}

std::string tryByHand(const RemoteStart& start) {
    return start.destination.empty() ? "Try the runner in a terminal, with 'hostname' after it."
                                     : "Try 'ssh " + start.destination + " hostname' in a terminal.";
}

LinkError missingProgram(const RemoteStart& start, const RemoteAddress& address) {
    if (!address.program.empty())
        return {"there is no program " + address.program + " on " + start.name,
                "Give the path that blockscope-cli has there."};
    return {"blockscope-cli is not installed on " + start.name +
                ": it is not on PATH, in ~/blockscope/bin or in ~/.local/bin",
            "Unpack Blockscope's archive in your home folder there, or give the program's path with "
            "--remote-cli."};
}

std::string oldServerText(const RemoteStart& start, const protocol::Hello& hello) {
    return "the blockscope-cli on " + start.name + " (version " + clipped(hello.programVersion, 40) +
           ") is too old";
}

} // namespace

LinkError unreachedServer(const RemoteStart& start, const RemoteAddress& address,
                          const LinkRemains& remains) {
    const std::string& errors = remains.errors;
    const std::string said = lastWordsIn(errors);
    const std::string login = "'ssh " + (start.destination.empty() ? "SERVER" : start.destination) + "'";
    if (mentionsAny(errors, {kNoRemoteProgram}))
        return missingProgram(start, address);
    if (mentionsAny(errors, {"HOST IDENTIFICATION HAS CHANGED"}))
        return {"the host key of " + start.name + " has changed, so ssh refuses it" + said,
                "Ask its administrator whether that is right. " + login + " in a terminal says more."};
    if (mentionsAny(errors, {"Host key verification failed"}))
        return {"ssh does not know the host key of " + start.name + " yet" + said,
                "Run " + login + " once in a terminal, and accept the key if it is the right one."};
    if (mentionsAny(errors, {"Permission denied (", "Too many authentication failures"}))
        return {start.name + " refused the login" + said,
                "Check the user name. Where no password can be typed, ssh needs a key: set one up with "
                "ssh-copy-id, and unlock it with ssh-add."};
    if (remains.end && remains.end->status == kSshFailedStatus && !remains.end->wasSignalled)
        return {"cannot reach " + start.name + said,
                "Check the name, and the network or VPN. " + tryByHand(start)};
    if (said.empty() && !lastWordsIn(remains.banner).empty())
        return {"the login on " + start.name +
                    " printed a message and ended without starting blockscope-cli" +
                    lastWordsIn(remains.banner),
                "Do what it asks, or keep it to interactive logins. " + tryByHand(start)};
    return {"the command for " + start.name + " " + linkEndText(remains.end) +
                " before blockscope-cli answered" + said,
            tryByHand(start)};
}

LinkError silentServer(const RemoteStart& start, const LinkRemains& remains, double seconds) {
    const std::string cause = start.name + " did not start blockscope-cli within " +
                              std::to_string(static_cast<long>(seconds)) + " s";
    const std::string banner = lastWordsIn(remains.banner);
    if (banner.empty())
        return {cause + lastWordsIn(remains.errors), tryByHand(start)};
    return {cause + ". Its login printed this, and may be waiting for an answer:" + banner,
            "Keep what asks or prints in your shell's start-up files to interactive logins. " +
                tryByHand(start)};
}

LinkError lostServer(const RemoteStart& start, const LinkRemains& remains) {
    const std::string said = lastWordsIn(remains.errors);
    if (mentionsAny(remains.errors, {"DUE TO TIME LIMIT", "CANCELLED AT", "Job step aborted"}))
        return {"the cluster ended the job on " + start.name + said, "Run again to queue for a new one."};
    if (!remains.end || remains.end->wasSignalled || remains.end->status == kSshFailedStatus ||
        remains.end->status == 0)
        return {"the link to " + start.name + " was lost" + said, "Run again to connect anew."};
    return {"blockscope-cli on " + start.name + " crashed or was killed: it " + linkEndText(remains.end) +
                said,
            "Run again. If it keeps happening, choose smaller settings, or ask for more memory there."};
}

LinkError unreadableServer(const RemoteStart& start, const Error& refusal) {
    if (mentionsAny(refusal.cause(), {"speaks protocol"}))
        return {start.name, refusal.cause(), kMatchVersions};
    return {start.name, refusal.cause(),
            "Check that both sides have the same version, that nothing in your login there keeps printing, "
            "and that the runner starts one task with no terminal."};
}

void requireFittingServer(const RemoteStart& start, const protocol::Hello& hello) {
    if (hello.traceVersion == 0)
        throw LinkError(oldServerText(start, hello) + " to be used from another machine", kMatchVersions);
    if (hello.traceVersion > kTraceVersion)
        throw LinkError("the blockscope-cli on " + start.name + " writes trace format " +
                            std::to_string(hello.traceVersion) + ", and this program reads formats up to " +
                            std::to_string(kTraceVersion),
                        kMatchVersions);
}

void requireServerCanRun(const RemoteStart& start, const protocol::Hello& hello, const RunRequest& request) {
    if (request.backend == Backend::Gpu && !hello.gpu.device)
        throw LinkError(start.name + " has no GPU to use: " + hello.gpu.problem,
                        "On a cluster, ask for one with a runner such as: srun --gres=gpu:1");
    if (request.isProgram() && !hello.canBuildPrograms)
        throw LinkError(start.name + " cannot compile a program, since nvcc was not found there",
                        kFindToolkit);
}

void throwServerFailure(const RemoteStart& start, const protocol::Hello& hello,
                        const protocol::Failed& failure) {
    constexpr std::string_view kBadRequest = "bad request: ";
    if (failure.cause.starts_with(kBadRequest) &&
        mentionsAny(failure.cause, {"is no known key", "cannot be"}))
        throw LinkError(oldServerText(start, hello) +
                            " for this run: " + failure.cause.substr(kBadRequest.size()),
                        kMatchVersions);
    if (!hello.canCompile && mentionsAny(failure.cause, {"NVRTC was not found"}))
        throw LinkError(start.name + " cannot compile kernels, since NVRTC was not found there",
                        kFindToolkit);
    throw Error(failure.cause, failure.nextStep);
}

std::string queueNoticeIn(std::string_view errors) {
    // Slurm, LSF and PBS.
    for (const std::string_view line : textLines(errors))
        if (mentionsAny(line, {"queued and waiting", "Waiting for dispatch", "waiting for job"}))
            return clipped(line, 200);
    return {};
}

} // namespace blockscope
