#include "app/cli/commands.h"
#include "app/cli/doctor.h"
#include "app/cli/mark_command.h"
#include "app/cli/run_place.h"
#include "app/cli/scenario_list.h"
#include "app/cli/trials_command.h"
#include "app/options/remote_arguments.h"
#include "app/options/run_options.h"
#include "gpu/compile/client_build.h"
#include "gpu/platform/streamed_file.h"
#include "gpu/report/report.h"
#include "gpu/serve/batch/target_worker.h"
#include "gpu/serve/server.h"
#include "gpu/support/names.h"
#include "gpu/support/text_layout.h"

#include <CLI/CLI.hpp>

namespace blockscope {
namespace {

void defineCommands(CLI::App& program, CommandLine& line) {
    program.set_version_flag("--version", "blockscope-cli " BLOCKSCOPE_VERSION);
    program.require_subcommand(1);
    program.footer("Exit status: 0 clean, 1 a finding or a wrong result, 2 could not run, 3 incomplete.");
    CLI::App* list = program.add_subcommand("list", "Show the scenarios, their variants and parameters");
    CLI::App* run = program.add_subcommand("run", "Run a scenario or a program once, and report");
    CLI::App* check =
        program.add_subcommand("check", "Run both builds under several schedules, and merge the findings");
    CLI::App* report = program.add_subcommand("report", "Report on a saved trace");
    CLI::App* dump = program.add_subcommand("dump", "Print a buffer's final values, one a line");
    program.add_subcommand("doctor", "Say what is available here, and how to get the rest");
    program.add_subcommand("setup", "Fetch NVIDIA's compilers, if there is no CUDA Toolkit")
        ->add_flag("-y,--yes")
        ->description("Do not ask first");
    program.add_subcommand("serve", "Answer run requests on standard input, as the window sends them");

    addTarget(*run, line.request, "A scenario's id or folder, or a program's source files")->required();
    check
        ->add_option("TARGET", line.targets,
                     "Scenarios and source files. Files of which just one has main() are one program")
        ->required()
        ->type_name("");
    for (CLI::App* command : {run, check})
        addRunOptions(*command, line.request);
    check->add_option("--sarif", line.sarifFile, "Also write SARIF 2.1.0; - prints it and nothing else")
        ->type_name("FILE");
    run->add_option("-o,--output", line.outputFile, "Save the trace")->type_name("FILE.bstrace");
    for (CLI::App* command : {run, report}) {
        command
            ->add_option("--perfetto", line.perfettoFile, "Also write the trace for Perfetto, as Chrome JSON")
            ->type_name("FILE.json");
        command->add_option("--csv", line.csvFile, "Also write the trace as CSV, a row for each event")
            ->type_name("FILE.csv");
    }
    for (CLI::App* command : {report, dump})
        command->add_option("FILE", line.traceFile, "A .bstrace file")->required()->type_name("");
    dump->add_option("--buffer", line.buffer, "A buffer in global memory")->required()->type_name("NAME");
    for (CLI::App* command : {list, run, check, report})
        command->add_flag("--json", line.json, "Print one JSON object and nothing else");
}

void defineBatch(CLI::App& check, CommandLine& line) {
    constexpr auto kGroup = "Options for several targets, which are checked confined";
    check.add_option("-j,--jobs", line.jobs, "How many at once (one for each core)")
        ->type_name("N")
        ->check(CLI::Range(1, 1024).description(""))
        ->group(kGroup);
    check.add_option("--memory", line.memoryMiB, "The memory that each may use (4096)")
        ->type_name("MIB")
        ->check(CLI::Range(64, 1 << 24).description(""))
        ->group(kGroup);
    check.add_flag("--unconfined", line.isUnconfined, "Trust them with your files and your network")
        ->group(kGroup);
}

void defineMark(CLI::App& program, CommandLine& line, MarkOptions& options) {
    CLI::App* mark = program.add_subcommand(
        "mark", "Check submissions against a reference; write a table, and feedback for each");
    mark->add_option("FILE", line.targets, "One .cu file for each student")->required()->type_name("");
    mark->add_option("--args", options.argumentLists, "The arguments of one input; may be repeated")
        ->type_name("WORDS")
        ->allow_extra_args(false);
    mark->add_option("-o,--output", options.folder, "The folder to write in (marks)")->type_name("DIR");
    addRunOptions(*mark, line.request);
    defineBatch(*mark, line);
}

void defineTrials(CLI::App& program, CommandLine& line, TrialWords& words) {
    CLI::App* trials =
        program.add_subcommand("trials", "Run many times and count the outcomes, or sweep a parameter");
    addTarget(*trials, line.request, "A scenario's id or folder, or a program's source files")->required();
    addRunOptions(*trials, line.request);
    trials->add_option("--runs", words.runs, "How many (100; in a sweep 20 at each value)")->type_name("N");
    trials
        ->add_option("--sweep", words.sweep, "The parameter to sweep; auto takes one that changes the result")
        ->type_name("NAME[=FROM..TO]");
    trials->add_option("--measure", words.measure, measureHelp())->type_name("NAME");
    trials->add_flag("--json", line.json, "Print one JSON object and nothing else");
}

void defineRemote(CLI::App& program, CommandLine& line, std::optional<double>& idleSeconds) {
    for (const char* command : {"run", "check", "mark", "trials", "doctor"})
        addRemoteOptions(*program.get_subcommand(command), line.remote);
    program.get_subcommand("serve")
        ->add_option("--idle", idleSeconds, "For a client far away: end after this long with nothing to do")
        ->type_name("SECONDS")
        ->envname(kIdleVariable)
        ->check(CLI::PositiveNumber);
}

ExitStatus runningCommand(const CLI::App& program, const CommandLine& line, const TrialWords& trialWords,
                          const MarkOptions& marking, Runner& runner) {
    try {
        RunPlace place(runner, line.remote);
        if (program.got_subcommand("run"))
            return runCommand(line, place);
        if (program.got_subcommand("check"))
            return checkCommand(line, place);
        if (program.got_subcommand("mark"))
            return markCommand(line, marking, place);
        return trialsCommand(line, trialWords, place);
    } catch (const LinkError& error) {
        throw Error(error.cause(),
                    error.nextStep() +
                        "\nFor the simulator on this machine, give --backend sim and no --host or --runner.");
    }
}

/// CLI11 would only say that a command is required.
void requireKnownCommand(CLI::App& program, std::span<char* const> arguments) {
    const auto names = namesIn(program.get_subcommands({}), &CLI::App::get_name);
    if (arguments.size() > 1 && arguments[1][0] != '-' && std::ranges::count(names, arguments[1]) == 0)
        throw unknownName("", "command", arguments[1], names);
}

ExitStatus runProgram(std::span<char* const> arguments, Runner& runner) {
    if (arguments.size() == 2 && arguments[1] == std::string_view(kWorkerCommand))
        runTargetWorker();
    CLI::App program("Runs CUDA kernels, logs every memory access, and says who wrote where.",
                     "blockscope-cli");
    CommandLine line;
    TrialWords trialWords;
    defineCommands(program, line);
    defineBatch(*program.get_subcommand("check"), line);
    MarkOptions marking;
    defineMark(program, line, marking);
    defineTrials(program, line, trialWords);
    std::optional<double> idleSeconds;
    defineRemote(program, line, idleSeconds);
    std::string journalFolder;
    program.get_subcommand("serve")
        ->add_option("--journal", journalFolder,
                     "A temporary folder, so that a program's reruns start from the same files")
        ->type_name("DIR")
        ->check(CLI::ExistingDirectory);
    // Only for the window, so it is in no group of the help.
    const CLI::Option* flat = program.get_subcommand("serve")->add_flag("--flat-traces")->group("");
    // Only for Blockscope's own build.
    const CLI::Option* runtime = program.get_subcommand("setup")->add_flag("--runtime")->group("");
    requireKnownCommand(program, arguments);
    if (!parseCommandLine(program, static_cast<int>(arguments.size()), arguments.data()))
        return ExitStatus::Clean;

    requireSoundRemote(line.remote);
    for (const char* command : {"run", "check", "mark", "trials"})
        if (program.got_subcommand(command))
            return runningCommand(program, line, trialWords, marking, runner);
    if (program.got_subcommand("report"))
        return reportCommand(line);
    if (program.got_subcommand("dump"))
        dumpCommand(line);
    else if (program.got_subcommand("list"))
        std::cout << (line.json ? scenarioListJson() : scenarioListText());
    else if (runtime->count() > 0)
        std::ignore = compileClient(false, {});
    else if (program.got_subcommand("setup"))
        setUpToolkit(program.get_subcommand("setup")->count("--yes") > 0);
    else if (program.got_subcommand("doctor"))
        std::cout << (line.remote.address.isSet() ? remoteDoctorText(line.remote) : doctorText());
    else
        serve(idleSeconds, journalFolder, flat->count() > 0);
    return ExitStatus::Clean;
}

void printFailure(const Error& error, std::span<char* const> arguments) {
    // A compiler's messages quote the source, which may hold anything.
    std::string text = "blockscope-cli: ";
    for (const std::string_view line : textLines(error.what()))
        text += printable(line) + "\n";
    std::cerr << text;
    // Parsing may have failed before it came to the flag.
    const auto ours = std::ranges::find(arguments, std::string_view("--"));
    if (std::find(arguments.begin(), ours, std::string_view("--json")) != ours)
        std::cout << errorJson(error) << std::endl;
}

} // namespace
} // namespace blockscope

int main(int argc, char** argv) {
    using namespace blockscope;
    const std::span arguments(argv, argc);
    surviveFileSizeLimit();
    Runner runner;
    ExitStatus status = ExitStatus::CouldNotRun;
    try {
        const ExitStatus reached = runProgram(arguments, runner);
        if (!std::cout.flush())
            throw Error("cannot write to standard output", "Check that the disk has room.");
        status = reached;
    } catch (const std::exception& exception) {
        printFailure(asError(exception), arguments);
    }
    if (runner.isDeviceLost())
        std::_Exit(indexOf(status));
    return indexOf(status);
}
