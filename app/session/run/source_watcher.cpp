#include "app/session/run/source_watcher.h"

#include "app/session/run/kernel_files.h"
#include "gpu/run/program_macros.h"
#include "gpu/source/includes.h"
#include "gpu/support/error.h"
#include "widgets/base/background_job.h"
#include "widgets/model/analyzed_run.h"

#include <QFileInfo>

namespace blockscope {
namespace {

/// An editor may save in several steps, and "Save all" saves several files.
constexpr std::chrono::milliseconds kRestAfterSave{250};
/// The system allows only so many watches, and -I may name a whole library.
constexpr std::size_t kMostWatchedFiles = 1000;

} // namespace

SourceWatcher::SourceWatcher(QObject* parent) : QObject(parent), m_scan(new BackgroundJob(this)) {
    m_rest.setSingleShot(true);
    connect(&m_rest, &QTimer::timeout, this, &SourceWatcher::saved);
    connect(&m_system, &QFileSystemWatcher::fileChanged, this, &SourceWatcher::noteChanges);
    connect(&m_system, &QFileSystemWatcher::directoryChanged, this, &SourceWatcher::noteChanges);
}

void SourceWatcher::watch(const RunRequest& request) {
    if (request.target != m_target)
        stop();
    if (!isCudaFile(request.target) && !request.isScript() && request.program.sources.empty())
        return;
    m_target = request.target;
    // The run that is starting reads what was saved so far.
    m_rest.stop();
    std::vector<std::string> files = request.program.sources;
    if (!isPasted(request))
        files.push_back(request.target);
    if (isCudaFile(request.reference) || isScriptFile(request.reference))
        files.push_back(request.reference);
    files.insert(files.end(), m_compiled.begin(), m_compiled.end());
    m_stamps.clear();
    for (const std::string& file : files)
        m_stamps[file] = statusOf(file);
    for (const auto& [key, value] : request.choices)
        if (value.ends_with(".npy"))
            m_stamps[value] = statusOf(value);
    m_scan->start(
        [request, files](const std::stop_token& stop) {
            IncludeSearch search{includeFoldersOf(request), {files.begin(), files.end()}};
            search.follow(kMostWatchedFiles, [&stop](std::string_view text) {
                throwIfStopped(stop);
                return includedNames(text);
            });
            search.files.insert(search.files.end(), search.missing.begin(), search.missing.end());
            Stamps stamps;
            for (std::size_t i = files.size(); i < search.files.size() && stamps.size() < kMostWatchedFiles;
                 ++i)
                stamps.emplace(search.files[i].lexically_normal(), statusOf(search.files[i]));
            return stamps;
        },
        [this](Stamps stamps) {
            m_stamps.merge(stamps);
            noteChanges();
        });
}

void SourceWatcher::watchToo(const std::vector<SourceFile>& sources) {
    if (m_target.empty())
        return;
    m_compiled.clear();
    for (const SourceFile& source : sources) {
        if (!source.path.empty() && m_compiled.size() < kMostWatchedFiles) {
            m_compiled.insert(source.path);
            m_stamps.emplace(source.path, statusOf(source.path));
        }
    }
    noteChanges();
}

void SourceWatcher::stop() {
    m_scan->cancel();
    m_rest.stop();
    m_target.clear();
    m_compiled.clear();
    m_stamps.clear();
    subscribe();
}

std::vector<std::string> SourceWatcher::filesOf(const std::string& target) const {
    std::vector<std::string> files;
    if (target == m_target)
        std::ranges::transform(m_stamps, std::back_inserter(files), &Stamps::value_type::first);
    return files;
}

void SourceWatcher::subscribe() {
    // A save by renaming replaces the file and ends its watch, and only its folder tells of that.
    QSet<QString> wanted;
    for (const auto& [path, stamp] : m_stamps) {
        const QFileInfo file(QString::fromStdString(path));
        if (file.exists())
            wanted << file.filePath() << QFileInfo(file.canonicalFilePath()).path();
        if (QFileInfo::exists(file.path()))
            wanted << file.path();
    }
    for (const QString& path : m_system.files() + m_system.directories())
        if (!wanted.remove(path))
            m_system.removePath(path);
    if (!wanted.isEmpty())
        m_system.addPaths(wanted.values());
}

void SourceWatcher::noteChanges() {
    subscribe();
    // Other files in these folders change too, not least those that the program writes.
    for (auto& [path, stamp] : m_stamps) {
        const FileStatus now = statusOf(path);
        if (now == stamp)
            continue;
        // An editor's backup may live on as the file that is still being watched.
        if (now.inode != stamp.inode && m_system.removePath(QString::fromStdString(path)) &&
            now != FileStatus())
            m_system.addPath(QString::fromStdString(path));
        stamp = now;
        m_rest.start(kRestAfterSave);
    }
}

} // namespace blockscope
