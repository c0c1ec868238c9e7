#pragma once

#include "gpu/support/enum_names.h"

#include <array>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace blockscope {

enum class RunStage : std::uint8_t {
    Compiling,
    Running, ///< Host code, copies, and launches too short to be shown one by one.
    Launch,
    Analysis,
};
template <>
struct EnumNames<RunStage> {
    static constexpr std::array kNames{"compiling", "running", "launch", "analysis"};
};

/// How far a run has come.
struct RunProgress {
    RunStage stage = RunStage::Compiling;
    /// How many launches have begun.
    std::uint32_t launches = 0;
    /// These four describe the last of them, in the stage `Launch`.
    std::string kernel;
    std::uint64_t blocksDone = 0;
    std::uint64_t blocks = 0;
    bool isReplay = false;
    /// In a check or a series: which run this is, from 1, and of how many. Otherwise 0.
    std::uint32_t run = 0;
    std::uint32_t runs = 0;

    bool operator==(const RunProgress&) const = default;
};

/// May be called very often and from any thread, though never from two at once.
using ProgressNotice = std::function<void(const RunProgress&)>;

/// "Compiling", "Run 2 of 10: launch 3, matmul, 41% of 4,096 blocks".
[[nodiscard]] std::string progressText(const RunProgress& progress);

/// Passes the newest progress on to `show` five times a second, from a thread of its own, if it has changed.
/// A short run thus shows none.
class ProgressThrottle {
public:
    explicit ProgressThrottle(ProgressNotice show);

    /// Good for as long as this lives.
    [[nodiscard]] ProgressNotice notice();

private:
    std::mutex m_mutex;
    std::condition_variable_any m_timer;
    std::optional<RunProgress> m_newest;
    std::jthread m_thread;
};

} // namespace blockscope
