#include "app/gui/command/command_line.h"

#include "app/gui/command/export_arguments.h"
#include "app/options/remote_arguments.h"
#include "app/options/run_options.h"
#include "app/session/lesson/lesson_document.h"
#include "app/session/workspace/workspace.h"
#include "gpu/report/marks.h"
#include "gpu/support/names.h"

#include <CLI/CLI.hpp>

namespace blockscope {
namespace {

constexpr auto kFirstTarget = "lost-update";
constexpr auto kTargetHelp =
    "A built-in scenario's id, a scenario folder, a program's source files, or a .bstrace file";

void addThemeOptions(CLI::App& program, CommandLine& command) {
    program.add_option_function<std::string>(
        "--theme",
        [&command](const std::string& name) { command.shade = requireEnum<Shade>("--theme", "theme", name); },
        "light or dark");
    program.add_option("--text-size", command.textPercent, "In percent")
        ->check(CLI::Range(ThemeSettings::kSmallestPercent, ThemeSettings::kLargestPercent));
    const auto storePanels = [&command](const std::string& names) {
        for (const QString& name : QString::fromStdString(names).split(','))
            command.panels.insert(requireEnum<PanelId>("--panels", "panel", name.toStdString()));
    };
    program.add_option_function<std::string>("--panels", storePanels,
                                             "The window's panels, with commas: " + listedNamesOf<PanelId>());
}

std::optional<CommandLine> readExportCommand(int argc, const char* const* argv) {
    CommandLine command;
    CLI::App program("", "blockscope export");
    addTarget(program, command.request, kTargetHelp);
    const ExportReader readExport = addExportOptions(program);
    addThemeOptions(program, command);
    addRunOptions(program, command.request);
    addRemoteOptions(program, command.remote);
    if (!parseCommandLine(program, argc, argv))
        return std::nullopt;
    command.picture = readExport(command.request);
    return command;
}

std::optional<CommandLine> readWindowCommand(int argc, const char* const* argv) {
    CommandLine command;
    command.request.target = kFirstTarget;
    CLI::App program("Runs CUDA kernels and draws which block wrote where.", "blockscope");
    program.footer("To save a picture without opening the window, see: blockscope export --help");
    addTarget(program, command.request, kTargetHelp);
    program.add_option("--lesson", command.lesson,
                       "Open a lesson's .toml file, or a built-in one: " +
                           builtInLessons().join(", ").toStdString());
    program.add_flag("--present", command.presents, "Start in full screen, with the result hidden");
    addThemeOptions(program, command);
    addRunOptions(program, command.request);
    addRemoteOptions(program, command.remote);
    const RunRequest usual = command.request;
    if (!parseCommandLine(program, argc, argv))
        return std::nullopt;
    if (!command.lesson && isLessonFile(command.request.target))
        command.lesson = std::exchange(command.request.target, usual.target);
    if (command.lesson && command.request != usual)
        throw Error("a lesson says what to run, so no target and no run option can go with it",
                    "Leave them out.");
    return command;
}

} // namespace

std::optional<CommandLine> readCommandLine(int argc, const char* const* argv) {
    if ((argc == 4 || argc == 5) && std::string_view(argv[1]) == kFeedbackCommand)
        return CommandLine{.feedback = FeedbackOrder{argv[2], argv[3], argc == 5 ? argv[4] : ""}};
    if (argc == 2 && std::string_view(argv[1]) == "--notebook")
        return CommandLine{.servesNotebook = true};
    const bool exports = argc > 1 && std::string_view(argv[1]) == "export";
    auto command = exports ? readExportCommand(argc - 1, argv + 1) : readWindowCommand(argc, argv);
    if (command)
        requireSoundRemote(command->remote);
    if (command && isTraceFile(command->request.target) &&
        command->request != RunRequest{.target = command->request.target})
        throw Error("a trace file has already been run, so run options cannot apply to it",
                    "Leave them out, or name a scenario or a program.");
    return command;
}

} // namespace blockscope
