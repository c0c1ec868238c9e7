#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace blockscope {

/// How far a run's present launch has come.
struct Progress {
    /// Among the run's launches, from 0.
    std::uint32_t launch = 0;
    std::string kernel;
    std::uint64_t blocksDone = 0;
    std::uint64_t blocks = 0;
    /// The launch is being made again, for the detail of a suspect or a picture.
    bool isReplay = false;

    bool operator==(const Progress&) const = default;
};

/// Called on the thread that runs the launch: up to fifty times a second.
using LaunchNotice = std::function<void(const Progress&)>;

/// For a device, which knows only the blocks: the rest comes from `label`.
[[nodiscard]] inline LaunchNotice labelled(LaunchNotice notice, Progress label) {
    if (!notice)
        return {};
    return [notice = std::move(notice), label = std::move(label)](const Progress& blocks) {
        notice({label.launch, label.kernel, blocks.blocksDone, blocks.blocks, label.isReplay});
    };
}

} // namespace blockscope
