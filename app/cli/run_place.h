#pragma once

#include "gpu/run/check.h"
#include "gpu/serve/remote/remote_session.h"

namespace blockscope {

/// Where a command's runs are made: in this process, or on the server that the options name.
/// A program reads this process's standard input in both places. Every call may throw `Error`.
class RunPlace {
public:
    RunPlace(Runner& runner, const RemoteOptions& remote);

    [[nodiscard]] bool isRemote() const { return m_session != nullptr; }
    void connect();
    /// Gives a server's GPU back, and stores what the first of its trials wrote.
    void release();

    [[nodiscard]] DeviceInfo deviceFor(const RunRequest& request);
    [[nodiscard]] Trace run(const RunRequest& request, const ProgressNotice& onProgress);
    [[nodiscard]] Check check(const RunRequest& request, const TraceNotice& notice);
    /// Puts this process's standard input into `request`, for a run that another process makes.
    [[nodiscard]] RunRequest withStandardInput(RunRequest request, const std::stop_token& stop = {});
    /// These two only if `isRemote`.
    [[nodiscard]] Trial remoteTrial(const RunRequest& request);
    [[nodiscard]] TargetReport remoteCheck(const RunRequest& request, const RunFiles& files,
                                           const protocol::CheckOrder& order, const std::stop_token& stop);

private:
    [[nodiscard]] bool goesAway(const RunRequest& request) const { return m_session && !request.recording; }
    void warnIfServerLacksGpu(const RunRequest& request);

    Runner& m_runner;
    std::unique_ptr<RemoteSession> m_session;
    std::optional<std::string> m_input;
    bool m_hasWarned = false;
    std::vector<std::string> m_lastRemarks;
};

/// Connects, and gives what the server's own `doctor` says.
[[nodiscard]] std::string remoteDoctorText(const RemoteOptions& remote);

} // namespace blockscope
