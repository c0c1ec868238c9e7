#pragma once

#include "gpu/run/run_request.h"

namespace blockscope {

/// A run on a real GPU that ships inside the program, from resources/recordings.
struct Recording {
    RunInfo run;
    Subject subject;
    /// As `packRecording` gives them.
    std::span<const std::byte> bytes;

    [[nodiscard]] Trace trace() const;
    /// "NVIDIA H100, 2026-01-31".
    [[nodiscard]] std::string gpuAndDate() const;
    [[nodiscard]] std::map<std::string, std::int64_t> parameters() const;
    /// The option of `request` that asks for another run than this one, such as "--seed"; empty if none does.
    [[nodiscard]] std::string optionAtOdds(const RunRequest& request) const;
};

/// A fifth of the size of a .bstrace file. Only the program that it is built into reads it, so the form may
/// change.
[[nodiscard]] Bytes packRecording(const Trace& trace);

/// Null unless `target` is a built-in scenario and that variant was recorded.
[[nodiscard]] const Recording* findRecording(const std::string& target, const std::string& variant);

/// Throws `Error` if there is none, or if `request` asks for anything that it was not made with.
[[nodiscard]] const Recording& requireRecording(const RunRequest& request);

/// For commands that make runs of their own. Throws `Error` if `request` asks for a recording.
void refuseRecording(const RunRequest& request, const std::string& command);

} // namespace blockscope
