#include "app/cli/batch.h"

#include "app/cli/batch_output.h"
#include "app/cli/run_place.h"
#include "app/cli/terminal.h"
#include "gpu/platform/this_process.h"
#include "gpu/platform/whole_file.h"
#include "gpu/run/backend_choice.h"
#include "gpu/scenario/scenario.h"
#include "gpu/serve/batch/batch_files.h"
#include "gpu/serve/batch/target_worker.h"
#include "gpu/support/wording.h"

#include <map>
#include <thread>

namespace blockscope {
namespace {

constexpr std::chrono::milliseconds kBatchPollInterval{10};

struct Batch {
    const CommandLine& line;
    std::span<const RunRequest> requests;
    BatchFiles files;
    BatchOutput output;
    std::stop_token stop;

    [[nodiscard]] protocol::CheckOrder orderFor(const RunFiles& given) const {
        return {.isConfined = !line.isUnconfined,
                .memoryBytes = line.memoryMiB * kMiB,
                .remark = given.withheldRemark()};
    }
};

/// One for each core, unless memory is short: few targets come near their limit, and not all at once.
std::size_t jobCountFor(const CommandLine& line) {
    const std::uint64_t fitting = physicalMemoryBytes() / (line.memoryMiB * kMiB / 4);
    return line.jobs.value_or(std::clamp<std::uint64_t>(fitting, 1, usableCores()));
}

bool usesGpuHere(const RunRequest& request) {
    return mayUseGpu(request) && gpuStatus().device;
}

using TargetWorkers = std::map<std::size_t, TargetWorker>;

void startWorker(Batch& batch, std::size_t index, TargetWorkers& workers, ProgramInput& input) {
    const RunRequest& request = batch.requests[index];
    try {
        const RunFiles files = batch.files.of(request);
        workers.try_emplace(
            index, TargetWorker::Job{request, batch.orderFor(files), files, batch.files.targetFolders()},
            input, batch.stop);
    } catch (const std::exception& exception) {
        if (!batch.stop.stop_requested())
            batch.output.add(index, targetReportOf(request.target, asError(exception)));
    }
}

void checkHere(Batch& batch) {
    using State = TargetWorker::State;
    ProgramInput input = isTerminal(StandardStream::Input) ? ProgramInput("") : ProgramInput::ofThisProcess();
    // They compile side by side, but one that fills the GPU's memory or never ends must not fail another.
    const bool takeTurns = usesGpuHere(batch.requests.front());
    const std::size_t jobs = jobCountFor(batch.line);
    const auto isChecking = [](const auto& entry) { return entry.second.state() == State::Checking; };
    TargetWorkers workers;
    for (std::size_t next = 0;
         (next < batch.requests.size() || !workers.empty()) && !batch.stop.stop_requested();) {
        if (next < batch.requests.size() && workers.size() < jobs)
            startWorker(batch, next++, workers, input);
        std::vector<std::string> running;
        for (auto& [index, worker] : workers) {
            const State state = worker.advance(kBatchPollInterval / std::ssize(workers));
            if (state == State::Compiled && !(takeTurns && std::ranges::any_of(workers, isChecking)))
                worker.startChecking();
            if (state == State::Done)
                batch.output.add(index, worker.report());
            else
                running.push_back(batch.requests[index].target);
        }
        std::erase_if(workers, [](const auto& entry) { return entry.second.state() == State::Done; });
        batch.output.showProgress(running);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

void checkOnServer(Batch& batch, RunPlace& place) {
    for (std::size_t index = 0; index < batch.requests.size() && !batch.stop.stop_requested(); ++index) {
        const RunRequest& request = batch.requests[index];
        batch.output.showProgress({request.target});
        TargetReport report;
        try {
            const RunFiles files = batch.files.of(request);
            report = place.remoteCheck(request, files, batch.orderFor(files), batch.stop);
        } catch (const std::exception& exception) {
            report = targetReportOf(request.target, asError(exception));
        }
        if (!batch.stop.stop_requested())
            batch.output.add(index, std::move(report));
    }
}

bool isBuiltInScenario(const RunRequest& request) {
    return std::ranges::count(builtInScenarios(), request.target, &Scenario::id) > 0;
}

} // namespace

ExitStatus checkBatch(const CommandLine& line, std::span<const RunRequest> requests, RunPlace& place) {
    // What would fail for every target is reported once.
    place.connect();
    if (!line.isUnconfined && !place.isRemote() && !std::ranges::all_of(requests, isBuiltInScenario))
        requireConfinement();
    // This process must not open the GPU, which may take only one at a time.
    const RunRequest& first = requests.front();
    warnOfUnusedOptions(first, place.isRemote()     ? place.deviceFor(first).backend
                               : usesGpuHere(first) ? Backend::Gpu
                                                    : Backend::Simulator);

    std::stop_source stop;
    const std::jthread listener([&stop, signal = catchEndSignals()](const std::stop_token& ended) {
        while (!ended.stop_requested() && !stop.stop_requested())
            if (awaitOne({signal}, kBatchPollInterval))
                stop.request_stop();
    });
    Batch batch{line, requests, BatchFiles(requests, line.remote.extraPaths, !place.isRemote()),
                BatchOutput(line, requests), stop.get_token()};
    if (!batch.files.commonData().empty())
        tellUser("each program gets a copy of " + listedFew(batch.files.commonData()) +
                 ", which the sources name.");
    if (place.isRemote())
        checkOnServer(batch, place);
    else
        checkHere(batch);
    place.release();
    return batch.output.finish();
}

} // namespace blockscope
