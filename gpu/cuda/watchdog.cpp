#include "gpu/cuda/watchdog.h"

#include <cstddef>
#include <thread>
#include <utility>

namespace blockscope::cuda {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kTimeBetweenLooks = 20ms;
/// A thread that sleeps the longest possible in every round still looks at its state twice in this time.
constexpr auto kProbeWindow = 250ms;
/// A kernel that is still there after this long has threads stuck in a barrier.
constexpr auto kTimeToLeave = 500ms;

/// Returns `NotReady` if the kernel is still running after `limit`.
Status waitUpTo(const GpuContext& context, Clock::duration limit) {
    const Clock::time_point begin = Clock::now();
    while (true) {
        const Status status = context.poll();
        const Clock::duration waited = Clock::now() - begin;
        if (status != Status::NotReady || waited > limit)
            return status;
        // Most kernels end within microseconds, far sooner than a sleep would.
        if (waited > 1ms)
            std::this_thread::sleep_for(200us);
    }
}

class Monitor {
public:
    Monitor(const GpuContext& context, const LogArguments& log) : m_context(context), m_log(log) {}

    template <typename T>
    [[nodiscard]] T get(std::size_t field) const {
        Bytes bytes(sizeof(T));
        m_context.read(m_log.control + field, bytes);
        return readAs<T>(bytes);
    }
    void set(std::size_t field, std::uint32_t value) const {
        m_context.write(m_log.control + field, bytesOf(value));
    }

    [[nodiscard]] std::uint64_t lastCursor() const { return m_lastCursor; }
    [[nodiscard]] std::uint64_t lastBlocksDone() const { return m_lastBlocksDone; }

    /// `NoProgress` means that for a whole window nothing was logged, no block of a summarized launch ended,
    /// and no looping thread changed its state.
    StopCause look() {
        const auto cursor = get<std::uint64_t>(offsetof(ControlBlock, cursor));
        if (cursor > m_log.capacity)
            return StopCause::LogFull;
        const auto blocksDone = get<std::uint64_t>(offsetof(ControlBlock, shadow.blocksDone));
        const bool hasNoBlockEnded = std::exchange(m_lastBlocksDone, blocksDone) == blocksDone;
        const bool isQuiet = std::exchange(m_lastCursor, cursor) == cursor && hasNoBlockEnded &&
                             (cursor > 0 || get<std::uint32_t>(offsetof(ControlBlock, hasStarted)) != 0);
        if (isQuiet != m_isProbing) {
            m_isProbing = isQuiet;
            set(offsetof(ControlBlock, probe), isQuiet ? 1 : 0);
            m_windowBegin = Clock::now();
        } else if (isQuiet && get<std::uint32_t>(offsetof(ControlBlock, progress)) != 0) {
            set(offsetof(ControlBlock, progress), 0);
            m_windowBegin = Clock::now();
        }
        return isQuiet && Clock::now() - m_windowBegin > kProbeWindow ? StopCause::NoProgress
                                                                      : StopCause::None;
    }

private:
    const GpuContext& m_context;
    const LogArguments& m_log;
    std::uint64_t m_lastCursor = 0;
    std::uint64_t m_lastBlocksDone = 0;
    bool m_isProbing = false;
    Clock::time_point m_windowBegin;
};

} // namespace

Watched watch(const GpuContext& context, const LaunchRequest& request, const LogArguments& log,
              const std::stop_token& stop) {
    const Clock::time_point begin = Clock::now();
    Monitor monitor(context, log);
    StopCause cause = StopCause::None;
    while (cause == StopCause::None) {
        if (const Status status = waitUpTo(context, kTimeBetweenLooks); status != Status::NotReady)
            return {status};
        if (stop.stop_requested() || Clock::now() - begin > request.options.timeout)
            cause = StopCause::TimeLimit;
        else if (request.mode <= LaunchMode::Summarized)
            cause = monitor.look();
        if (request.options.onProgress)
            request.options.onProgress(
                {.blocksDone = monitor.lastBlocksDone(), .blocks = request.config.grid.count()});
    }
    if (request.mode != LaunchMode::Plain)
        monitor.set(offsetof(ControlBlock, stop), 1);
    const Status status = waitUpTo(context, kTimeToLeave);
    // What a summarized launch still did shows in no late record.
    const bool madeLateProgress = request.mode == LaunchMode::Summarized &&
                                  (status == Status::Success || status == Status::NotReady) &&
                                  monitor.get<std::uint32_t>(offsetof(ControlBlock, progress)) != 0;
    return {status,
            {cause, monitor.lastCursor(), status != Status::NotReady, monitor.lastBlocksDone(),
             madeLateProgress}};
}

} // namespace blockscope::cuda
