#include "app/cli/run_options.h"

#include "gpu/files/names.h"

#include <CLI/CLI.hpp>

#include <charconv>

namespace blockscope {
namespace {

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
    command.add_option_function<std::string>(option, store, help)->type_name(placeholder);
}

void storeAssignments(const std::vector<std::string>& assignments, RunRequest& request) {
    for (const std::string& assignment : assignments) {
        const std::size_t equals = assignment.find('=');
        if (equals == std::string::npos)
            throw Error("--set", "'" + assignment + "' is not NAME=VALUE", "Write it as in --set blocks=8.");
        const std::string name = assignment.substr(0, equals);
        request.parameters[name] = numberFrom<std::int64_t>("--set " + name, assignment.substr(equals + 1));
    }
}

void storeBackend(const std::string& name, RunRequest& request) {
    request.backend = enumNamed<Backend>(name);
    if (!request.backend && name != "auto")
        throw unknownName("", "back end", name, {"auto", "gpu", "sim"});
}

} // namespace

void addRunOptions(CLI::App& command, RunRequest& request) {
    addValueOption(command, "--variant", "V", request.variant, "Which variant; the first by default");
    command
        .add_option_function<std::vector<std::string>>(
            "--set", [&request](const auto& assignments) { storeAssignments(assignments, request); },
            "Set a parameter; may be repeated")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    command
        .add_option_function<std::string>(
            "--backend", [&request](const std::string& name) { storeBackend(name, request); },
            "auto (a GPU if there is one), gpu or sim")
        ->type_name("B");
    addValueOption(command, "--device-model", "M", request.deviceModel,
                   "Simulator: a model's id, or a .toml file");
    addValueOption(command, "--schedule", "S", request.schedule,
                   "Simulator: staggered, lockstep, random, serial or reverse");
    addValueOption(command, "--seed", "N", request.seed, "Seeds the schedule or the jitter (1)");
    addValueOption(command, "--build", "B", request.build, "optimized or as-written");
    addValueOption(command, "--jitter", "NS", request.jitterNs, "GPU: the longest sleep before each access");
    addValueOption(command, "--repeat", "N", request.repeat, "GPU: unlogged runs beside the logged one (20)");
    addValueOption(command, "--timeout", "SECONDS", request.timeoutSeconds,
                   "Stop the kernels after this long (10)");
    addValueOption(command, "--max-events", "N", request.maxEvents,
                   "Stop logging after this many (50000000)");
}

bool parseCommandLine(CLI::App& program, int argc, const char* const* argv) {
    try {
        program.parse(argc, argv);
        return true;
    } catch (const CLI::Success& request) {
        program.exit(request);
        return false;
    } catch (const CLI::ParseError& error) {
        std::string command = program.get_name();
        for (const CLI::App* subcommand : program.get_subcommands())
            command += " " + subcommand->get_name();
        throw Error(error.what(), "See '" + command + " --help'.");
    }
}

} // namespace blockscope
