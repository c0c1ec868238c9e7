#include "app/cli/commands.h"
#include "app/cli/run_place.h"
#include "app/cli/workers.h"
#include "gpu/formats/json_fields.h"
#include "gpu/platform/whole_file.h"
#include "gpu/report/report.h"
#include "gpu/report/target_report.h"
#include "gpu/run/source_files.h"

#include <iostream>

namespace blockscope {

/// What a worker hands back.
template <>
struct Fields<TargetReport> {
    static void visit(auto field, auto& report) {
        field("target", report.target);
        field("status", report.status);
        field("text", report.text);
        field("json", report.json);
        field("summary", report.summary);
    }
};

namespace {

TargetReport checkTarget(const RunRequest& request, RunPlace& place) {
    requireRunnableTarget(request);
    return targetReportOf(request.target, place.check(request, announceLimit));
}

TargetReport checkOrReportFailure(const RunRequest& request, RunPlace& place, bool warns) {
    try {
        TargetReport report = checkTarget(request, place);
        if (warns)
            warnOfUnusedOptions(request, place);
        return report;
    } catch (const std::exception& exception) {
        return targetReportOf(request.target, asError(exception));
    }
}

TargetReport checkInWorker(Workers& workers, const RunRequest& request, RunPlace& place, bool warns) {
    try {
        const std::string text = workers.run(
            [&] { return json::toText(json::write(checkOrReportFailure(request, place, warns))); });
        TargetReport report;
        json::read(json::parse(text), report, "", json::Keys::AllRequired);
        return report;
    } catch (const std::exception& exception) {
        return targetReportOf(request.target, asError(exception));
    }
}

void writeSarif(const CommandLine& line, std::span<const TargetReport> reports) {
    if (line.sarifFile.empty())
        return;
    const std::string log = reportSarif(reports, std::filesystem::current_path());
    if (line.sarifFile == "-")
        std::cout << log;
    else
        writeWholeFile(line.sarifFile, log);
}

ExitStatus checkOne(const CommandLine& line, const RunRequest& request, RunPlace& place) {
    TargetReport report;
    try {
        report = checkTarget(request, place);
    } catch (const std::exception& exception) {
        writeSarif(line, std::array{targetReportOf(request.target, asError(exception))});
        throw;
    }
    warnOfUnusedOptions(request, place);
    place.release();
    if (line.printsText())
        std::cout << report.text;
    writeSarif(line, {&report, 1});
    if (line.json)
        std::cout << report.json << '\n';
    return report.status;
}

ExitStatus checkEach(const CommandLine& line, std::vector<RunRequest> requests, RunPlace& place) {
    Workers workers;
    std::vector<TargetReport> reports;
    // A server that cannot be reached is reported once. It is a process apart already, and needs no worker.
    place.connect();
    for (RunRequest& request : requests) {
        if (request.isProgram() && !request.timeoutSeconds)
            request.timeoutSeconds = kDefaultTimeoutSecondsAmongSeveral;
        if (line.printsText())
            std::cout << "==== " << printable(request.target) << " ====\n";
        reports.push_back(place.isRemote() ? checkOrReportFailure(request, place, reports.empty())
                                           : checkInWorker(workers, request, place, reports.empty()));
        if (line.printsText())
            std::cout << reports.back().text << '\n';
    }
    place.release();
    if (line.printsText())
        std::cout << summaryText(reports);
    writeSarif(line, reports);
    if (line.json)
        std::cout << reportJson(reports) << '\n';
    return exitStatusOf(reports);
}

} // namespace

ExitStatus checkCommand(const CommandLine& line, RunPlace& place) {
    if (line.json && line.sarifFile == "-")
        throw Error("--json and --sarif - both want standard output", "Give --sarif a file.");
    if (line.request.moves)
        throw Error("--moves fixes one order, and check tries many",
                    "Use 'blockscope-cli run' with --moves.");
    requireNoSourceFile("--sarif", line.sarifFile);
    const std::vector<RunRequest> requests = requestsForTargets(line.targets, line.request);
    return requests.size() == 1 ? checkOne(line, requests.front(), place) : checkEach(line, requests, place);
}

} // namespace blockscope
