#include "gpu/serve/server_journals.h"

#include "gpu/compile/disk_cache.h"
#include "gpu/run/run_files.h"

namespace blockscope {
namespace {

/// A window gives its server back when it is idle, and no server hears that the window has closed.
constexpr std::chrono::hours kSeriesLifetime{24};

/// Empty if the cache cannot be written.
std::filesystem::path lastingJournals() {
    std::filesystem::path folder = cacheFolder() / "journals";
    std::error_code problem;
    if (folder.is_relative() || (std::filesystem::create_directories(folder, problem), problem))
        return {};
    const auto oldest = std::filesystem::file_time_type::clock::now() - kSeriesLifetime;
    for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder, problem))
        if (const auto used = entry.last_write_time(problem); !problem && used < oldest)
            removeTree(entry.path());
    return folder;
}

} // namespace

std::optional<JournalUse> ServerJournals::useFor(const protocol::Run& run, const std::string& remoteRoot) {
    if (remoteRoot.empty() && !m_given.empty())
        return JournalUse{m_given / rerunKeyOf(run.request), run.trial ? KeptRun::First : KeptRun::Latest};
    if (!run.rerun || !run.request.isProgram())
        return std::nullopt;
    std::filesystem::path folder = run.rerun->series.empty() ? "" : lastingJournals();
    if (folder.empty())
        folder = (m_own ? *m_own : m_own.emplace()).path();
    return JournalUse{folder / hashOf(std::array{run.rerun->series, rerunKeyOf(run.request)}),
                      run.rerun->keptRun, remoteRoot};
}

} // namespace blockscope
