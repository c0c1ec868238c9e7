#include "app/options/run_options.h"

#include "gpu/compile/nvcc_flags.h"
#include "gpu/platform/whole_file.h"
#include "gpu/run/source_files.h"
#include "gpu/support/names.h"
#include "gpu/trace/move_text.h"

#include <CLI/CLI.hpp>

#include <charconv>

namespace blockscope {
namespace {

constexpr auto kCompilerFlagOption = "--nvcc-flag";
/// Hidden. Its value is one of the program's arguments behind one character, which keeps CLI11 from
/// dropping an empty argument or splitting "[a,b]".
constexpr auto kArgumentOption = "--program-argument";

/// CLI11's own conversion reads 010 as octal and lets -1 wrap around.
template <typename Number>
Number numberFrom(const std::string& option, const std::string& text) {
    Number value{};
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (problem == std::errc::result_out_of_range)
        throw Error(option, text + " is out of range", "Choose a smaller number.");
    if (problem != std::errc() || end != text.data() + text.size())
        throw Error(option, "cannot read '" + text + "' as a number",
                    std::is_floating_point_v<Number> ? "Write it as in 10 or 0.5."
                    : std::is_signed_v<Number>       ? "Write a whole number in plain digits."
                                                     : "Write a whole number of 0 or more in plain digits.");
    return value;
}

using Words = std::vector<std::string>;

CLI::Option* addWordOption(CLI::App& command, const std::string& option, const std::string& placeholder,
                           const std::function<void(const std::string&)>& store, const std::string& help) {
    return command.add_option_function<std::string>(option, store, help)->type_name(placeholder);
}

/// It takes one word each time, so a target may follow it.
CLI::Option* addRepeatedOption(CLI::App& command, const std::string& option, const std::string& placeholder,
                               const std::function<void(const std::string&)>& store,
                               const std::string& help) {
    const auto storeAll = [store](const Words& words) { std::ranges::for_each(words, store); };
    return command.add_option_function<Words>(option, storeAll, help)
        ->type_name(placeholder)
        ->allow_extra_args(false);
}

template <typename Value>
void addValueOption(CLI::App& command, const std::string& option, const std::string& placeholder,
                    std::optional<Value>& value, const std::string& help) {
    const auto store = [option, &value](const std::string& text) {
        if constexpr (std::is_enum_v<Value>)
            value = requireEnum<Value>("", option.substr(2), text);
        else if constexpr (std::is_arithmetic_v<Value>)
            value = numberFrom<Value>(option, text);
        else
            value = text;
    };
    addWordOption(command, option, placeholder, store, help);
}

void storeAssignment(const std::string& assignment, RunRequest& request) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos)
        throw Error("--set", "'" + assignment + "' is not NAME=VALUE", "Write it as in --set blocks=8.");
    const std::string name = assignment.substr(0, equals);
    const std::string value = assignment.substr(equals + 1);
    const bool isWhole = value.find_first_not_of("-0123456789") == std::string::npos;
    request.parameters.erase(name);
    request.choices.erase(name);
    if (isWhole && !name.ends_with(".shape") && !name.ends_with(".fill"))
        request.parameters[name] = numberFrom<std::int64_t>("--set " + name, value);
    else
        request.choices[name] = value;
}

void storeBackend(const std::string& name, RunRequest& request) {
    request.backend = enumNamed<Backend>(name);
    if (!request.backend && name != "auto")
        throw unknownName("", "back end", name, {"auto", "gpu", "sim"});
}

BlockRange blockRangeFrom(const std::string& text) {
    const std::size_t dash = text.find('-');
    const std::string first = text.substr(0, dash);
    const std::string last = dash == std::string::npos ? first : text.substr(dash + 1);
    if (first.empty() || last.empty() || (first + last).find_first_not_of("0123456789") != std::string::npos)
        throw Error("--blocks", "'" + text + "' is no range of blocks", "Write it as in 5 or 0-3.");
    const BlockRange range{numberFrom<std::uint32_t>("--blocks", first),
                           numberFrom<std::uint32_t>("--blocks", last)};
    if (range.first > range.last)
        throw Error("--blocks", text + " ends before it starts", "Write it as " + last + "-" + first + ".");
    return range;
}

const std::string& existingFolder(const std::string& path) {
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored))
        throw Error("--cwd", "'" + path + "' is no folder", "Check the path.");
    return path;
}

void addProgramOptions(CLI::App& command, ProgramOptions& program) {
    constexpr auto kGroup = "Options for a program, whose own arguments follow --";
    addRepeatedOption(
        command, kCompilerFlagOption, "FLAG",
        [&program](const std::string& flag) { program.compilerFlags.push_back(flag); },
        "Pass FLAG to nvcc. -I, -D, -U, -std and -arch can be typed as they are")
        ->group(kGroup);
    addRepeatedOption(
        command, "--with", "FILE", [&program](const std::string& file) { program.sources.push_back(file); },
        "A source file to add to every program")
        ->group(kGroup);
    addWordOption(
        command, "--stdin", "FILE",
        [&program](const std::string& file) {
            program.input = readWholeFile(file);
            program.inputFile = file;
        },
        "Its standard input")
        ->group(kGroup);
    addWordOption(
        command, "--cwd", "DIR",
        [&program](const std::string& path) { program.workingDirectory = existingFolder(path); },
        "Its working directory")
        ->group(kGroup);
    addWordOption(
        command, "--python", "PATH", [&program](const std::string& path) { program.python = path; },
        "The interpreter of a .py script (python3)")
        ->group(kGroup);
    addRepeatedOption(
        command, kArgumentOption, "",
        [&program](const std::string& word) { program.arguments.emplace_back(word, !word.empty()); }, "")
        ->group("");
}

void storeTarget(const Words& words, RunRequest& request) {
    const auto other = std::ranges::find_if_not(words, isSourceFile);
    if (words.size() > 1 && other != words.end())
        throw Error(
            "'" + *other + "' is no source file, and only source files can be run together",
            "Name one scenario or script, or a program's .cu, .cpp and .c files. Its arguments follow --.");
    setProgramFiles(request, words);
}

bool isOwnOption(const CLI::App& command, const std::string& word) {
    return !word.starts_with('-') || command.get_option_no_throw(word.substr(0, word.find('='))) != nullptr;
}

bool takesNextWord(const CLI::App& command, const std::string& word) {
    const CLI::Option* option = word.starts_with('-') ? command.get_option_no_throw(word) : nullptr;
    return option != nullptr && option->get_items_expected_min() > 0;
}

/// Rewrites what CLI11 cannot parse: flags as nvcc spells them become `kCompilerFlagOption`, in their order,
/// and each word after `--` becomes `kArgumentOption`. Throws `Error`.
std::vector<std::string> withProgramWordsSpelledOut(const CLI::App& command,
                                                    std::span<const std::string> words) {
    std::vector<std::string> spelled;
    const std::span<const std::string> arguments(std::ranges::find(words, "--"), words.end());
    for (words = words.first(words.size() - arguments.size()); !words.empty();) {
        const std::string& word = words.front();
        if (const auto flag = isOwnOption(command, word) ? std::nullopt : takeNvccFlag(words)) {
            spelled.push_back(std::string(kCompilerFlagOption) + "=" + *flag);
            continue;
        }
        const std::size_t count = takesNextWord(command, word) ? 2 : 1;
        if (words.size() < count)
            throw Error(word + " needs a value", "Put it right after the option; --help says what it is.");
        std::ranges::copy(words.first(count), std::back_inserter(spelled));
        words = words.subspan(count);
    }
    for (std::size_t i = 1; i < arguments.size(); ++i)
        spelled.push_back(std::string(kArgumentOption) + "=:" + arguments[i]);
    return spelled;
}

/// The arguments as CLI11 takes them: without the program's name, and last first.
Words wordsToParse(const CLI::App& program, Words words) {
    const auto named = program.get_subcommands(
        [&](const CLI::App* each) { return !words.empty() && each->get_name() == words.front(); });
    const CLI::App& command = named.empty() ? program : *named.front();
    if (command.get_option_no_throw(kArgumentOption) != nullptr)
        words = withProgramWordsSpelledOut(command, words);
    std::ranges::reverse(words);
    return words;
}

} // namespace

CLI::Option* addTarget(CLI::App& command, RunRequest& request, const std::string& help) {
    const auto store = [&command, &request](const Words& words) {
        // A misspelled option leaves its value among the targets, and is the better thing to report.
        if (command.remaining_size() == 0)
            storeTarget(words, request);
    };
    return command.add_option_function<Words>("TARGET", store, help)->type_name("");
}

void addRunOptions(CLI::App& command, RunRequest& request) {
    addValueOption(command, "--variant", "V", request.variant, "Which variant; the first by default");
    addValueOption(command, "--kernel", "NAME", request.variant,
                   "Which kernel of a file with no main(); the first by default");
    addRepeatedOption(
        command, "--set", "NAME=VALUE",
        [&request](const std::string& assignment) { storeAssignment(assignment, request); },
        "Set a parameter, or change a guess; may be repeated");
    command
        .add_option("--reference", request.reference,
                    "Gives the expected values: a kernel of the file, or a known-good program")
        ->type_name("KERNEL|FILE.cu");
    addWordOption(
        command, "--backend", "B", [&request](const std::string& name) { storeBackend(name, request); },
        "auto (a GPU if there is one), gpu or sim");
    command.add_flag("--recording", request.recording,
                     "Run nothing, and take the run on a real GPU that is built in");
    addValueOption(command, "--device-model", "M", request.deviceModel,
                   "Simulator: a model's id, or a .toml file");
    addValueOption(command, "--schedule", "S", request.schedule, "Simulator: " + listedNamesOf<Schedule>());
    addWordOption(
        command, "--moves", "LIST",
        [&request](const std::string& text) { request.moves = movesToText(movesFromText(text)); },
        "Simulator: schedule by hand and then pause, as in b0w0,b0w1+,end or ''");
    addValueOption(command, "--seed", "N", request.seed, "Seeds the schedule or the jitter (1)");
    addValueOption(command, "--build", "B", request.build, "optimized or as-written");
    addValueOption(command, "--jitter", "NS", request.jitterNs, "GPU: the longest sleep before each access");
    addValueOption(command, "--repeat", "N", request.repeat, "GPU: unlogged runs beside the logged one (20)");
    addValueOption(command, "--timeout", "SECONDS", request.timeoutSeconds,
                   "Stop the run or check after this long (a program: 600; among several: 60)");
    addValueOption(command, "--max-events", "N", request.maxEvents,
                   "Summarize launches past this many events (a program: 2000000)");
    addWordOption(
        command, "--blocks", "RANGE",
        [&request](const std::string& text) { request.loggedBlocks = blockRangeFrom(text); },
        "Keep the events of these blocks only, as in 5 or 0-3");
    addProgramOptions(command, request.program);
}

bool parseCommandLine(CLI::App& program, int argc, const char* const* argv) {
    try {
        program.parse(wordsToParse(program, Words(argv + 1, argv + argc)));
        return true;
    } catch (const CLI::Success& request) {
        program.exit(request);
        return false;
    } catch (const CLI::ParseError& error) {
        std::string command = program.get_name();
        for (const CLI::App* subcommand : program.get_subcommands())
            command += " " + subcommand->get_name();
        const bool isUnknownWord = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
        throw Error(error.what(), "See '" + command + " --help'." +
                                      (isUnknownWord ? " A flag for nvcc follows --nvcc-flag." : ""));
    }
}

} // namespace blockscope
