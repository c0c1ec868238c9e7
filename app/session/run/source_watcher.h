#pragma once

#include "gpu/platform/file_status.h"
#include "gpu/run/run_request.h"

#include <QFileSystemWatcher>
#include <QTimer>

#include <set>

namespace blockscope {

class BackgroundJob;

/// Tells when the sources, headers, reference or arrays of a program or a file of kernels have been saved,
/// whether or not they compile.
class SourceWatcher : public QObject {
    Q_OBJECT

public:
    explicit SourceWatcher(QObject* parent);

    /// Watches the files of `request` as they are now; nothing if it is a scenario.
    void watch(const RunRequest& request);
    /// Adds the files that the compiler read for the program being watched, such as a header that a macro
    /// names.
    void watchToo(const std::vector<SourceFile>& sources);
    void stop();
    /// Those known so far; none unless `target` is the program being watched.
    [[nodiscard]] std::vector<std::string> filesOf(const std::string& target) const;

signals:
    /// Once for a burst of changes.
    void saved();

private:
    using Stamps = std::map<std::string, FileStatus>;

    void subscribe();
    void noteChanges();

    BackgroundJob* m_scan;
    QFileSystemWatcher m_system;
    QTimer m_rest;
    std::string m_target;
    std::set<std::string> m_compiled;
    Stamps m_stamps;
};

} // namespace blockscope
