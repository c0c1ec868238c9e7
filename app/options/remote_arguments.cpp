#include "app/options/remote_arguments.h"

#include "gpu/serve/remote/remote_start.h"
#include "gpu/support/error.h"

#include <CLI/CLI.hpp>

namespace blockscope {

void addRemoteOptions(CLI::App& command, RemoteOptions& options) {
    constexpr auto kGroup = "Options for a GPU on another machine";
    // An unset shell variable must not turn a remote run into a local one.
    const CLI::Validator notEmpty(
        [](const std::string& text) { return text.empty() ? "it is empty" : std::string(); }, "");
    const auto add = [&](const char* name, const char* placeholder, auto& value, const char* help) {
        return command.add_option(name, value, help)->type_name(placeholder)->group(kGroup)->check(notEmpty);
    };
    add("--host", "USER@SERVER", options.address.host, "Run there, through ssh");
    add("--runner", "COMMAND", options.address.runner,
        "Run behind this prefix, as in 'ssh login srun --gres=gpu:1'");
    add("--remote-cli", "PATH", options.address.program, "Where blockscope-cli is there, if it is not found");
    add("--send", "PATH", options.extraPaths,
        "A file or folder that a program reads, there or among several targets; may be repeated")
        ->allow_extra_args(false);
    add("--idle", "SECONDS", options.idleSeconds, "Give the GPU back after this long with no run (30)");
}

void requireSoundRemote(const RemoteOptions& options) {
    constexpr double kLongestIdleSeconds = 86'400;
    if (!(options.idleSeconds >= 0 && options.idleSeconds <= kLongestIdleSeconds))
        throw Error("--idle is out of range", "Choose from 0 to 86,400 seconds.");
    for (const std::string& path : options.extraPaths)
        if (std::error_code ignored; !std::filesystem::exists(path, ignored))
            throw Error("--send", "there is no file or folder '" + path + "'", "Check the path.");
    if (options.address.isSet())
        static_cast<void>(remoteStartOf(options, Prompts::NotOnTerminal));
    else if (!options.address.program.empty())
        throw Error("--remote-cli is for a run on another machine", "Add --host or --runner.");
}

} // namespace blockscope
