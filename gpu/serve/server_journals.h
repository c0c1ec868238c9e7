#pragma once

#include "gpu/platform/scratch_folder.h"
#include "gpu/serve/protocol.h"

namespace blockscope {

/// Chooses the journal of each run that a server makes.
class ServerJournals {
public:
    /// `given` is for runs on the client's own machine; if it is empty, those are not repeated.
    explicit ServerJournals(std::filesystem::path given) : m_given(std::move(given)) {}

    /// `remoteRoot` is the folder of the files that the run has brought; empty if it has none. Throws
    /// `Error`.
    [[nodiscard]] std::optional<JournalUse> useFor(const protocol::Run& run, const std::string& remoteRoot);

private:
    std::filesystem::path m_given;
    std::optional<ScratchFolder> m_own;
};

} // namespace blockscope
