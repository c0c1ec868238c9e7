#include "app/cli/run_place.h"

#include "app/cli/terminal.h"
#include "gpu/platform/this_process.h"
#include "gpu/run/backend_choice.h"
#include "gpu/serve/remote/packing.h"
#include "gpu/support/text_layout.h"

namespace blockscope {
namespace {

std::string allOfInput(ProgramInput& input, const std::stop_token& stop) {
    for (bool hasTold = false; input.source().isOpen() && input.remembered().size() <= kMostBundleBytes;) {
        if (stop.stop_requested())
            throw Cancelled();
        if (awaitOne({input.source().number()}, std::chrono::seconds(2)))
            input.readMore();
        else if (!std::exchange(hasTold, true))
            tellUser("waiting for the end of standard input, all of which goes to each run. For none, add "
                     "</dev/null.");
    }
    return input.remembered();
}

LinkError silenceOf(const RemoteSession& session) {
    return {session.name() + " did not say how the run came out",
            "Install the same version of Blockscope on both sides."};
}

} // namespace

RunPlace::RunPlace(Runner& runner, const RemoteOptions& remote) : m_runner(runner) {
    if (!remote.address.isSet())
        return;
    auto tell = [this, last = std::string()](LinkState state, const std::string& words) mutable {
        const std::string notice = linkNotice(m_session->name(), state, words);
        if (!notice.empty() && std::exchange(last, notice) != notice)
            tellUser(notice);
    };
    m_session = std::make_unique<RemoteSession>(remote, Prompts::OnTerminal, std::move(tell));
}

void RunPlace::connect() {
    if (m_session)
        m_session->connect();
}

void RunPlace::release() {
    if (!m_session)
        return;
    std::ranges::for_each(m_session->storeHeldFiles(), tellUser);
    m_session->close();
}

DeviceInfo RunPlace::deviceFor(const RunRequest& request) {
    if (!goesAway(request)) {
        if (const std::string why = whySimulated(request, m_runner.gpu(request));
            !why.empty() && !std::exchange(m_hasWarned, true))
            tellUser(why);
        return m_runner.deviceFor(request);
    }
    if (!mayUseGpu(request))
        static_cast<void>(chooseDevice(request, {})); // Options at odds need no server to be found.
    const protocol::Hello hello = m_session->helloFor(request);
    warnIfServerLacksGpu(request);
    DeviceInfo device = chooseDevice(request, hello.gpu);
    if (device.backend == Backend::Simulator)
        device.title = protocol::titleOnHost(device.title, m_session->hostLabel());
    return device;
}

void RunPlace::warnIfServerLacksGpu(const RunRequest& request) {
    const std::optional<protocol::Hello>& hello = m_session->hello();
    if (!hello || !mayUseGpu(request))
        return;
    if (const GpuStatus gpu = gpuFor(request, hello->gpu); !gpu.device && !std::exchange(m_hasWarned, true))
        tellUser(m_session->name() + " has no GPU to use, so its simulator runs this: " + gpu.problem);
}

RunRequest RunPlace::withStandardInput(RunRequest request, const std::stop_token& stop) {
    if (!request.isProgram() || request.program.input)
        return request;
    if (!m_input) {
        // A pipe may never end, so it is read only for a program that can want it.
        ProgramInput input = ProgramInput::ofThisProcess();
        const bool mayRead = filesOf(request).readsInput;
        if (!input.isFile() && !mayRead)
            return request;
        const bool isTyped = isTerminal(StandardStream::Input);
        if (isTyped)
            tellUser(std::string(isRemote() ? "a program on a server" : "a program in trials") +
                     " cannot read this terminal. Give it its input with --stdin FILE.");
        m_input = isTyped ? "" : allOfInput(input, stop);
        // A shell's loop may be reading the same file.
        if (!mayRead)
            input.rewoundFile();
    }
    request.program.input = m_input;
    return request;
}

Trace RunPlace::run(const RunRequest& request, const ProgressNotice& onProgress) {
    if (goesAway(request))
        return m_session->trace(withStandardInput(request), {}, onProgress);
    m_runner.shareStandardInput();
    return m_runner.run(request, {}, {}, onProgress);
}

Check RunPlace::check(const RunRequest& request, const TraceNotice& notice) {
    ProgressLine progress;
    if (!goesAway(request)) {
        m_runner.shareStandardInput();
        return runCheck(m_runner, request, {}, notice, progress.notice());
    }
    // Nobody is to queue for a GPU to hear of a missing file, or hold one while input is on its way.
    const RunRequest whole = withStandardInput(request);
    static_cast<void>(packFiles(whole, m_session->filesFor(whole)));
    m_session->holdWrittenFiles();
    Check check =
        runCheck({deviceFor(whole),
                  [this](const RunRequest& each, const std::stop_token& stop, const ProgressNotice& report) {
                      return m_session->trace(each, stop, report);
                  }},
                 whole, {}, notice, progress.notice());
    const std::vector<std::string> remarks = m_session->storeHeldFiles();
    if (check.merged.program)
        std::ranges::copy(remarks, std::back_inserter(check.merged.program->run.remarks));
    return check;
}

Trial RunPlace::remoteTrial(const RunRequest& request) {
    m_session->holdWrittenFiles();
    const protocol::Finished reply =
        m_session->run({.request = request, .wantTrace = false, .trial = TrialWish()});
    if (std::exchange(m_lastRemarks, reply.remarks) != reply.remarks)
        std::ranges::for_each(reply.remarks, tellUser);
    if (!reply.trial)
        throw silenceOf(*m_session);
    return *reply.trial;
}

TargetReport RunPlace::remoteCheck(const RunRequest& request, const RunFiles& files,
                                   const protocol::CheckOrder& order, const std::stop_token& stop) {
    std::optional<TargetReport> report =
        m_session->runWith(files, {.request = withStandardInput(request, stop), .check = order}, stop)
            .checked;
    if (!report)
        throw silenceOf(*m_session);
    return std::move(*report);
}

std::string remoteDoctorText(const RemoteOptions& remote) {
    std::string banner;
    std::optional<RemoteSession> session;
    const auto listen = [&](LinkState state, const std::string& words) {
        if (state == LinkState::Ready)
            banner = words;
        else
            tellUser(linkNotice(session->name(), state, words));
    };
    const protocol::Hello hello = session.emplace(remote, Prompts::OnTerminal, listen, true).connect();
    session->close();

    std::string text = printable("Reached " + session->name() + " (" + hello.hostName +
                                 "). Its blockscope-cli " + hello.programVersion + " works with this one.") +
                       "\n";
    for (const std::string_view line : textLines(session->doctorReport()))
        text += printable(line) + "\n";
    if (session->doctorReport().empty())
        text += tabulated({{"GPU", hello.gpu.device ? "yes" : "no",
                            hello.gpu.device ? hello.gpu.device->title : hello.gpu.problem},
                           {"Compiler", hello.canCompile ? "yes" : "no"},
                           {"Programs", hello.canBuildPrograms ? "yes" : "no"}},
                          2);
    return text + quotedSection("Its login prints this, which does no harm", banner);
}

} // namespace blockscope
