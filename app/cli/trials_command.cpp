#include "app/cli/trials_command.h"

#include "app/cli/run_place.h"
#include "app/cli/terminal.h"
#include "gpu/platform/child_process.h"
#include "gpu/platform/scratch_folder.h"
#include "gpu/platform/this_process.h"
#include "gpu/report/report.h"
#include "gpu/run/backend_choice.h"
#include "gpu/run/program_macros.h"
#include "gpu/run/requested_scenario.h"
#include "gpu/run/source_files.h"
#include "gpu/run/trial_series.h"
#include "gpu/serve/protocol.h"
#include "gpu/serve/remote/link_trouble.h"

#include <iostream>

namespace blockscope {
namespace {

/// A `serve` child of this program. A kernel that hangs a GPU costs one of these, and the runs go on.
class TrialServer {
public:
    explicit TrialServer(const ScratchFolder& journal)
        : m_process({.words = {ownExecutable(), "serve", "--journal", journal.path()}},
                    {.errorOutput = ErrorOutput::Inherited}) {
        m_gpu = std::get<protocol::Hello>(receive()).gpu;
    }

    [[nodiscard]] const GpuStatus& gpu() const { return m_gpu; }

    /// Empty if the server has left without making the run.
    [[nodiscard]] std::optional<Trial> run(const RunRequest& request) {
        m_process.send(
            protocol::encode(protocol::Run{.request = request, .wantTrace = false, .trial = TrialWish()}));
        const protocol::ServerMessage reply = receive();
        if (const auto* failure = std::get_if<protocol::Failed>(&reply))
            throw Error(failure->cause, failure->nextStep);
        const auto* finished = std::get_if<protocol::Finished>(&reply);
        return finished != nullptr ? finished->trial : std::nullopt;
    }

private:
    protocol::ServerMessage receive() {
        while (true) {
            if (auto message = m_decoder.next())
                return std::move(*message);
            if (!m_process.isOutputOpen())
                throw LinkError("the process that runs the kernels crashed or was killed",
                                "If memory ran out, lower --max-events. Otherwise please report it.");
            m_process.exchange(kNoTimeLimit);
            m_decoder.feed(std::exchange(m_process.output(), {}));
        }
    }

    ChildProcess m_process;
    protocol::Decoder m_decoder;
    GpuStatus m_gpu;
};

Trial trialOnThisMachine(std::unique_ptr<TrialServer>& server, const ScratchFolder& journal,
                         const RunRequest& request) {
    std::optional<Trial> trial = server->run(request);
    if (!trial) {
        server.reset();
        server = std::make_unique<TrialServer>(journal);
        trial = server->run(request);
    }
    if (!trial)
        throw LinkError("a new process cannot use the GPU either", "Run 'blockscope-cli doctor'.");
    return *trial;
}

} // namespace

ExitStatus trialsCommand(const CommandLine& line, const TrialWords& words, RunPlace& place) {
    const TrialPlan plan = trialPlanFrom(words);
    requireRunnableTarget(line.request);
    const RunRequest request = place.withStandardInput(line.request);
    if (request.moves)
        throw Error("moves give one run, and the same each time", "Leave them out, or use 'run'.");
    const auto scenario = request.isProgram() ? nullptr : scenarioOf(request);
    const ScratchFolder journal;
    auto server = place.isRemote() ? nullptr : std::make_unique<TrialServer>(journal);
    if (const std::string why = server ? whySimulated(request, server->gpu()) : ""; !why.empty())
        tellUser(why);
    TrialSeries series(
        request, scenario, server ? chooseDevice(request, server->gpu()) : place.deviceFor(request), plan,
        request.isProgram() && plan.swept ? macroSliders(macrosOfProgram(request), request.parameters)
                                          : std::vector<Setting>());
    {
        ProgressLine progress;
        const ProgressNotice report = progress.notice();
        while (const std::optional<RunRequest> next = series.next()) {
            if (report)
                report(
                    {.stage = RunStage::Running, .run = series.runsDone() + 1, .runs = series.runsPlanned()});
            try {
                series.add(server ? trialOnThisMachine(server, journal, *next) : place.remoteTrial(*next));
            } catch (const LinkError&) {
                throw;
            } catch (const Error& error) {
                if (!series.leaveOut(error.cause()))
                    throw;
            }
        }
    }
    place.release();
    std::cout << (line.json ? reportJson(series) + "\n" : reportText(series));
    return exitStatusOf(series);
}

} // namespace blockscope
