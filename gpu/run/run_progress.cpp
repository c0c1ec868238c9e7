#include "gpu/run/run_progress.h"

#include "gpu/support/wording.h"

#include <cctype>

namespace blockscope {
namespace {

constexpr std::chrono::milliseconds kBetweenProgressUpdates{200};

std::string stageText(const RunProgress& progress) {
    if (progress.stage == RunStage::Running && progress.launches > 0)
        return "running, " + withThousands(progress.launches) +
               (progress.launches == 1 ? " launch" : " launches") + " so far";
    if (progress.stage != RunStage::Launch)
        return std::string(nameOf(progress.stage));
    const double share = progress.blocks == 0 ? 0
                                              : static_cast<double>(progress.blocksDone) /
                                                    static_cast<double>(progress.blocks);
    return (progress.isReplay ? "replay of launch " : "launch ") + withThousands(progress.launches) + ", " +
           progress.kernel + ", " + std::to_string(static_cast<int>(100 * std::min(share, 1.0))) + "% of " +
           counted(static_cast<std::int64_t>(progress.blocks), "block");
}

} // namespace

std::string progressText(const RunProgress& progress) {
    std::string text = stageText(progress);
    if (progress.runs > 1)
        return "Run " + withThousands(progress.run) + " of " + withThousands(progress.runs) + ": " + text;
    text[0] = static_cast<char>(std::toupper(text[0]));
    return text;
}

ProgressThrottle::ProgressThrottle(ProgressNotice show)
    : m_thread([this, show = std::move(show)](const std::stop_token& stop) {
          for (std::optional<RunProgress> shown;;) {
              std::unique_lock lock(m_mutex);
              if (m_timer.wait_for(lock, stop, kBetweenProgressUpdates,
                                   [&] { return stop.stop_requested(); }))
                  return;
              if (!m_newest || m_newest == shown)
                  continue;
              const RunProgress& progress = shown.emplace(*m_newest);
              lock.unlock();
              show(progress);
          }
      }) {}

ProgressNotice ProgressThrottle::notice() {
    return [this](const RunProgress& progress) {
        const std::scoped_lock lock(m_mutex);
        m_newest = progress;
    };
}

} // namespace blockscope
