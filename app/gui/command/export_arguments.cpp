#include "app/gui/command/export_arguments.h"

#include "app/cli/trial_words.h"
#include "app/options/run_options.h"
#include "app/session/lesson/lesson_document.h"
#include "app/session/workspace/workspace.h"
#include "gpu/support/names.h"

#include <CLI/CLI.hpp>
#include <QFileInfo>
#include <QRegularExpression>

namespace blockscope {
namespace {

/// What needs other options to be understood, as it was typed.
struct ExportWords {
    ExportOptions options;
    std::optional<View> view;
    std::optional<ExportFormat> format;
    std::optional<std::string> size;
    std::vector<std::string> compared;
    TrialWords trials;
};

template <typename Enum>
CLI::Option* addEnumOption(CLI::App& program, const std::string& option, const char* noun,
                           std::optional<Enum>& value, const std::string& help) {
    return program.add_option_function<std::string>(
        option,
        [option, noun, &value](const std::string& name) { value = requireEnum<Enum>(option, noun, name); },
        help);
}

void addZoomOption(CLI::App& program, const std::string& option, std::optional<Zoom>& zoom,
                   const std::string& help) {
    const auto store = [option, &zoom](const std::string& text) {
        const auto match =
            QRegularExpression(R"(^(\d+(?:\.\d+)?)\.\.(\d+(?:\.\d+)?)%?$)").match(text.c_str());
        zoom = {match.captured(1).toDouble() / 100, match.captured(2).toDouble() / 100};
        if (zoom->from >= zoom->to || zoom->to > 1)
            throw Error(option, "'" + text + "' is no part of an axis",
                        "Give FROM..TO in percent, as in 25..50.");
    };
    program.add_option_function<std::string>(option, store, help)->type_name("FROM..TO");
}

void addFigureOptions(CLI::App& program, ExportWords& words) {
    ExportOptions& options = words.options;
    program
        .add_option(
            "-o,--output", options.file,
            "A .png, .svg or .pdf figure, a .gif of the playback, an .html report, a .bstrace with this "
            "view, or the events as .json (Perfetto) or .csv")
        ->required();
    addEnumOption(program, "--view", "view", words.view, listedNamesOf<View>() + " (the default)");
    program.add_option("--size", words.size, "WIDTHxHEIGHT in pixels");
    program.add_option("--density", options.density, "Times as many pixels, for the same layout")
        ->check(CLI::Range(1, 4));
    program.add_flag("--bare", options.isBare, "Only the plot, its legend and where the run came from");
    program.add_option_function<std::string>(
        "--title", [&options](const std::string& title) { options.title = title; },
        "In place of the run's title; \"\" for none");
    program.add_option("--caption", options.caption, "In place of the run's explanation");
    program.add_option("--frames", options.animation.frames, "GIF: at most this many (80)")
        ->check(CLI::Range(2, Animation::kMostFrames));
    program.add_option("--seconds", options.animation.seconds, "GIF: how long the run takes (8 at most)")
        ->check(CLI::Range(0.1, 600.0));
    program
        .add_option_function<std::string>(
            "--compare", [&words](const std::string& word) { words.compared.push_back(word); },
            "A second run: auto, a variant, a .bstrace file, or a run option as in seed=2; may be repeated")
        ->trigger_on_parse();
    program.add_option("--runs", words.trials.runs,
                       "Outcomes: how many runs (100; in a sweep 20 at each value)");
    program.add_option("--sweep", words.trials.sweep, "Outcomes: auto, a parameter, or NAME=FROM..TO");
    program.add_option("--measure", words.trials.measure, measureHelp());
}

void addPickOptions(CLI::App& program, ExportOptions& options) {
    program.add_option("--buffer", options.buffer, "The buffer to show");
    addEnumOption(program, "--mode", "mode", options.mode,
                  "The heatmap's mode: " + listedNamesOf<HeatmapMode>());
    program.add_option("--launch", options.launch, "A program's launch to show, from 1, or all");
    addEnumOption(program, "--type", "type", options.type,
                  "Read a program's buffer as this type, such as float32 or uint8");
    program.add_option("--row-width", options.rowWidth, "Cells in a row of the heatmap");
    program.add_option("--finding", options.finding, "The finding to show, from 1");
    program.add_option("--cell", options.cell, "The cell to pick and explain, from 0");
    program.add_option("--moment", options.moment,
                       "start, end, a time in steps or ns, or a share such as 40%");
    program.add_option("--focus-block", options.focusedBlock, "Light up this block's accesses");
    program.add_option("--focus-line", options.focusedLine, "Light up this source line's accesses");
    addEnumOption(program, "--rows", "kind of row", options.rowKind,
                  "The timeline's rows: sm, block, warp or thread");
    addZoomOption(program, "--zoom-time", options.timeZoom, "The part of the timeline to show, in percent");
    addZoomOption(program, "--zoom-columns", options.columnZoom,
                  "The same for the columns of the heatmap or the flow");
    addZoomOption(program, "--zoom-rows", options.rowZoom, "The same for their rows");
    addEnumOption(program, "--page", "page", options.page, "Of the details: findings, cell or output");
    program.add_option("--cost-of", options.costedKernel, "The kernel whose cost to show; all by default");
    program.add_flag("--ptx", options.showsPtx, "Show the PTX beside the source");
}

void addLessonOptions(CLI::App& program, ExportWords& words) {
    ExportOptions& options = words.options;
    program.add_option("--lesson", options.lesson,
                       "A lesson's .toml file or a built-in one, to a .pdf, an .html file or a folder");
    program.add_option("--step", options.step, "Lesson: only this step, from 1");
    addEnumOption(program, "--format", "format", words.format,
                  "Lesson: a folder's files, png (the default), svg or pdf");
    program.add_flag("--questions", options.asksQuestions,
                     "Lesson: each question first, with the result hidden");
    program.add_flag("--allow-programs", options.mayRunPrograms,
                     "Lesson: let it compile and run its programs");
}

QSize parsePictureSize(const std::string& text, View view) {
    const QSize least = smallestPictureSize(view);
    const auto match = QRegularExpression(R"(^(\d+)x(\d+)$)").match(QString::fromStdString(text));
    const QSize size(match.captured(1).toInt(), match.captured(2).toInt());
    if (size.expandedTo(least).boundedTo({kLongestPictureSide, kLongestPictureSide}) != size)
        throw Error("--size " + text + " is no size for this view",
                    QString("Give WIDTHxHEIGHT in pixels, from %1x%2 to %3x%3.")
                        .arg(least.width())
                        .arg(least.height())
                        .arg(kLongestPictureSide)
                        .toStdString());
    return size;
}

/// Empty for the highest ranked one.
std::optional<RunRequest> comparedRequest(const std::vector<std::string>& words, RunRequest request) {
    if (words == std::vector<std::string>{"auto"})
        return std::nullopt;
    if (words.size() == 1 && isTraceFile(words.front()))
        return RunRequest{.target = words.front()};
    if (isTraceFile(request.target))
        throw Error("--compare", "a trace file cannot be run again with other options",
                    "Name a second .bstrace file.");
    std::vector<std::string> arguments{"--compare"};
    for (const std::string& word : words) {
        const std::size_t equals = word.find('=');
        const std::string name = equals == std::string::npos ? "variant" : word.substr(0, equals);
        const std::string value = equals == std::string::npos ? word : word.substr(equals + 1);
        arguments.insert(arguments.end(), {"--" + name, value});
    }
    CLI::App differences("", "blockscope export");
    addRunOptions(differences, request);
    std::vector<const char*> pointers;
    std::ranges::transform(arguments, std::back_inserter(pointers), &std::string::c_str);
    try {
        static_cast<void>(parseCommandLine(differences, static_cast<int>(pointers.size()), pointers.data()));
    } catch (const Error& error) {
        throw Error("--compare", error.cause(),
                    "Give a run option without its dashes, as in seed=2 or set=threads=64.");
    }
    return request;
}

void readExportSubject(ExportWords& words, const RunRequest& request) {
    ExportOptions& options = words.options;
    RunRequest plain;
    if (!options.lesson && isLessonFile(request.target))
        options.lesson = plain.target = request.target;
    options.compares = !words.compared.empty();
    if (words.trials.runs || words.trials.sweep || words.trials.measure)
        options.trials = trialPlanFrom(words.trials);
    if (options.lesson && (request != plain || options.compares || options.trials))
        throw Error("a lesson says what to run, so no target and no run option can go with it",
                    "Leave them out.");
    if (!options.lesson && request.target.empty())
        throw Error("there is nothing to export",
                    "Name a scenario, a program, a .bstrace file or a lesson; see --help.");
    if (!options.lesson && (options.step || options.asksQuestions || options.mayRunPrograms))
        throw Error("--step, --questions and --allow-programs are for a lesson",
                    "Leave them out, or add --lesson.");
    if (options.compares)
        options.compared = comparedRequest(words.compared, request);
}

void readExportFormat(ExportWords& words) {
    ExportOptions& options = words.options;
    const QString path = QString::fromStdString(options.file);
    const std::optional<ExportFormat> ending = exportFormatOf(path);
    options.writesFolder = options.lesson && (QFileInfo(path).isDir() || QFileInfo(path).suffix().isEmpty());
    if (words.format && (!options.writesFolder || *words.format > ExportFormat::Pdf))
        throw Error("--format is png, svg or pdf, for a lesson that goes into a folder",
                    "Leave it out: a file's ending says what it is.");
    if (!options.writesFolder && !ending)
        throw Error("cannot write '" + options.file + "': its ending names no format",
                    "End it in .png, .svg, .pdf, .gif, .html, .bstrace, .json or .csv.");
    options.format = options.writesFolder ? words.format.value_or(ExportFormat::Png) : *ending;
    const bool holdsMany =
        options.writesFolder || ending == ExportFormat::Pdf || ending == ExportFormat::Html;
    if (options.lesson && !holdsMany && (!options.step || options.asksQuestions))
        throw Error("cannot write '" + options.file + "': it holds only one figure",
                    "Give a .pdf, an .html file or a folder, or one --step without --questions.");
}

ExportOptions optionsOf(ExportWords words, const RunRequest& request) {
    readExportSubject(words, request);
    readExportFormat(words);
    ExportOptions& options = words.options;
    const bool isGif = options.format == ExportFormat::Gif;
    options.view = words.view.value_or(options.lesson || options.compares || isGif ? View::Panels
                                       : options.trials                            ? View::Outcomes
                                       : options.isBare                            ? View::Panels
                                                                                   : View::Window);
    if (options.isBare && options.view == View::Window)
        throw Error("--bare leaves out the window that --view window shows", "Choose another view.");
    if (isGif && !followsMoment(options.view))
        throw Error("--view " + std::string(nameOf(options.view)) +
                        " is of whole runs, so it has no playback",
                    "Choose another view, or a .png.");
    if (options.isBare && options.format > ExportFormat::Gif && !options.lesson)
        throw Error("--bare is for a figure", "Write a .png, .svg, .pdf or .gif file.");
    if (options.rowWidth && *options.rowWidth < 1)
        throw Error("--row-width " + std::to_string(*options.rowWidth) + " is no width",
                    "Give 1 or more cells.");
    options.size = words.size ? parsePictureSize(*words.size, options.view)
                   : isGif    ? Animation::kUsualSize
                              : defaultPictureSize(options.view);
    if (std::max(options.size.width(), options.size.height()) * options.density > kLongestPictureSide)
        throw Error("--density " + std::to_string(options.density) + " makes a side longer than " +
                        std::to_string(kLongestPictureSide) + " pixels",
                    "Lower it, or --size.");
    return options;
}

} // namespace

ExportReader addExportOptions(CLI::App& program) {
    const auto words = std::make_shared<ExportWords>();
    program.description(
        "Saves a figure, a report or the data of a run, or a whole lesson. Needs no display.");
    addFigureOptions(program, *words);
    addPickOptions(program, words->options);
    addLessonOptions(program, *words);
    return [words](const RunRequest& request) { return optionsOf(*words, request); };
}

} // namespace blockscope
