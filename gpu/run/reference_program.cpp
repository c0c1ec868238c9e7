#include "gpu/run/reference_program.h"

#include "gpu/platform/file_status.h"
#include "gpu/platform/whole_file.h"
#include "gpu/run/earlier_results.h"
#include "gpu/run/expected_values.h"
#include "gpu/run/outcome.h"
#include "gpu/run/output_probe.h"
#include "gpu/run/program_macros.h"
#include "gpu/run/program_outputs.h"
#include "gpu/run/result_files.h"
#include "gpu/source/source_scan.h"
#include "gpu/support/error.h"
#include "gpu/support/text_layout.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

/// Enough to change the order of atomics on a GPU.
constexpr std::uint32_t kReferenceJitterNs = 4000;
/// Its log travels with every wrong run, and detail beyond it can be replayed.
constexpr std::uint64_t kMostReferenceEvents = 200'000;

std::string textOfSource(const std::string& file) {
    return mayRead(file) ? readWholeFile(file) : "";
}

/// The line that seeds random numbers from the clock or the system, or 0.
std::uint32_t lineOfChangingSeed(const std::string& text) {
    bool isSeeding = false;
    for (const SourceToken& token : scanSource(text)) {
        const std::string_view word = token.text;
        if (word == "random_device" || (isSeeding && (word == "time" || word == "getpid" || word == "now")))
            return token.line;
        isSeeding = word != ";" && (isSeeding || word.starts_with("srand") || word.starts_with("mt19937") ||
                                    word == "default_random_engine");
    }
    return 0;
}

void requireGoodRun(const Trace& trace, const std::string& file) {
    const ProgramRun& program = trace.program.value();
    const auto failed = std::ranges::find_if(
        trace.launches, [](const Launch& launch) { return launch.end != LaunchEnd::Finished; });
    if (program.end != ProgramEnd::Exited || program.status != 0 || failed != trace.launches.end())
        throw Error(file,
                    "the reference itself fails on this input (" +
                        (failed != trace.launches.end()
                             ? failed->kernel + ": " + std::string(nameOf(failed->end))
                             : endingSummary(program)) +
                        ")",
                    "Run it alone to see why.");
    for (const SourceFile& source : trace.sources)
        if (const std::uint32_t line = lineOfChangingSeed(source.text); line > 0)
            throw Error(
                placeText(source.name, line),
                "this seed changes from run to run, so a program and its reference get different inputs",
                "Seed with a fixed number, or with an argument.");
}

/// What an atomic returns may decide where a value goes, as when threads append to a list.
std::vector<std::string> dropOutputsThatDiffer(Trace& trace, const Trace& reordered) {
    std::vector<std::string> names;
    for (Buffer& buffer : trace.buffers) {
        const std::optional<BufferId> other =
            buffer.isChecked() ? reordered.findBuffer(buffer.name) : std::nullopt;
        if (!other || reordered.buffer(*other).after.size() != buffer.after.size() ||
            buffer.countWrong(reordered.buffer(*other).after) == 0)
            continue;
        buffer.expected.clear();
        names.push_back(buffer.name);
    }
    return names;
}

LaunchHook changeOfResults(const Trace& trace) {
    std::vector<LaunchHook> changes;
    for (const ProgramOutput& output : outputsOf(trace).outputs)
        if (const Buffer& buffer = trace.buffer(output.buffer); buffer.isChecked())
            changes.push_back(changeOfCells(trace, output.buffer, buffer.type,
                                            cellsHolding(output.bytes, buffer), CellChange::Replace));
    return [changes = std::move(changes)](std::uint32_t launch, Recorder& recorder) {
        for (const LaunchHook& change : changes)
            change(launch, recorder);
    };
}

} // namespace

RunRequest referenceRequestOf(const RunRequest& request) {
    if (!isCudaFile(request.reference) && !isScriptFile(request.reference))
        throw Error("--reference", "'" + request.reference + "' is no .cu file and no script",
                    "The reference of a whole program is another program.");
    const bool isWhole = isScriptFile(request.reference) || definesMain(readWholeFile(request.reference));
    RunRequest reference = request;
    reference.target = std::exchange(reference.reference, {});
    reference.referenceRun.reset();
    std::vector<std::string>& sources = reference.program.sources;
    if (isWhole) {
        std::erase_if(sources, [](const std::string& file) { return definesMain(textOfSource(file)); });
    } else if (definesMain(textOfSource(request.target))) {
        // The target is the harness, so the reference stands for the files with the kernels.
        std::erase_if(sources, [](const std::string& file) { return definesKernel(textOfSource(file)); });
        sources.push_back(request.target);
    }
    // Edits go by a file's name, which a solution often shares with the answers.
    reference.edits.erase(std::filesystem::path(reference.target).filename());
    reference.parameters = definedAmong(reference);
    std::erase_if(reference.choices,
                  [&](const auto& each) { return !realMacrosOfProgram(reference).contains(each.first); });
    return reference;
}

Trace referenceRunOf(RunRequest request, Backend backend,
                     const std::function<Trace(const RunRequest&, const LaunchHook&)>& run) {
    request.backend = backend;
    request.keepsContents = true;
    request.maxEvents = std::min(request.maxEvents.value_or(kMostReferenceEvents), kMostReferenceEvents);
    request.build.reset();
    request.schedule.reset();
    request.jitterNs.reset();
    Trace trace = run(request, {});
    requireGoodRun(trace, request.target);
    std::vector<std::string>& remarks = trace.program.value().remarks;
    remarks.clear();
    if (const Analysis analysis = analyze(trace, {}, Depth::Findings); analysis.verdict == Verdict::Findings)
        remarks.push_back("The reference has findings of its own (" + findingsSummary(analysis) +
                          "), so its values may not be the right ones.");
    for (const ProgramOutput& output : outputsOf(trace).outputs)
        if (Buffer& buffer = trace.buffers[indexOf(output.buffer)]; output.isComputed) {
            buffer.expected = buffer.after;
            setTolerance(buffer, buffer.expected);
        }
    const bool observes = std::ranges::any_of(trace.sites, &Site::observes);
    const bool hasFiles = !trace.program.value().writtenFiles.empty();
    if (observes || hasFiles) {
        if (backend == Backend::Gpu)
            request.jitterNs = kReferenceJitterNs;
        else
            request.schedule = Schedule::Reverse;
        const Trace reordered = run(request, {});
        if (const auto names =
                observes ? dropOutputsThatDiffer(trace, reordered) : std::vector<std::string>();
            !names.empty())
            remarks.push_back("The reference's " + listedFew(names) +
                              " is not compared, since it depends on the order of the threads.");
        if (hasFiles)
            keepResultFiles(trace, run(request, changeOfResults(trace)), reordered);
    }
    keepEarlierResults(trace, [&](const LaunchHook& afterLaunch) { return run(request, afterLaunch); });
    for (SourceFile& source : trace.sources)
        source = {.name = source.name};
    return trace;
}

} // namespace blockscope
