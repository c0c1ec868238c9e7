#include "app/gui/window/preferences.h"

#include "app/session/remote/remote_control.h"
#include "app/session/settings/appearance.h"
#include "app/session/settings/recent_files.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/workspace.h"
#include "widgets/model/arrangement.h"
#include "widgets/model/run_wording.h"

#include <QEvent>
#include <QStandardPaths>
#include <QWidget>

namespace blockscope {
namespace {

/// With their keys, and whether a new user sees them.
constexpr std::array kKeptExtras{std::tuple{Extra::Sidebar, "layout/sidebar", true},
                                 std::tuple{Extra::RunOptions, "layout/runOptions", false},
                                 std::tuple{Extra::Hint, "layout/hint", true}};

} // namespace

Preferences::Preferences(const QString& file, Workspace* workspace, QObject* parent)
    : QObject(parent), m_settings(file, QSettings::IniFormat), m_workspace(workspace) {
    restore();
    restoreServers();
    const Arrangement* arrangement = workspace->arrangement();
    connect(workspace->appearance(), &Appearance::changed, this, &Preferences::saveTheme);
    connect(arrangement, &Arrangement::panelsChanged, this, &Preferences::saveLayout);
    connect(arrangement, &Arrangement::sharesChanged, this, &Preferences::saveLayout);
    connect(arrangement, &Arrangement::extrasChanged, this, &Preferences::saveLayout);
    connect(workspace->recentFiles(), &RecentFiles::changed, this, &Preferences::saveRecentFiles);
    connect(workspace->remote(), &RemoteControl::recentChanged, this, &Preferences::saveServers);
}

QString Preferences::usualFile() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation) + "/blockscope/window.ini";
}

void Preferences::keepPlaceOf(QWidget* window) {
    window->restoreGeometry(m_settings.value("layout/geometry").toByteArray());
    window->setWindowState(window->windowState() & ~Qt::WindowFullScreen);
    window->installEventFilter(this);
}

bool Preferences::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::Close && !m_workspace->presentation()->isOn())
        m_settings.setValue("layout/geometry", static_cast<QWidget*>(watched)->saveGeometry());
    return false;
}

void Preferences::restore() {
    const auto number = [this](const char* key, int otherwise) {
        bool isNumber = false;
        const int value = m_settings.value(key).toInt(&isNumber);
        return isNumber ? value : otherwise;
    };
    const ThemeSettings usual = m_workspace->appearance()->chosen();
    const std::string shade = m_settings.value("look/theme").toString().toStdString();
    m_workspace->appearance()->choose(
        {enumNamed<Shade>(shade).value_or(usual.shade), number("look/textPercent", usual.textPercent)});

    Arrangement::Panels panels;
    for (const QString& name : m_settings.value("layout/shown").toStringList())
        if (const auto panel = enumNamed<PanelId>(name.toStdString()))
            panels.insert(*panel);
    // The moves are not kept, so the scheduler would have nothing to show.
    panels.erase(PanelId::Scheduler);
    Arrangement& arrangement = *m_workspace->arrangement();
    const Arrangement::Shares shares;
    arrangement.setPanels(panels);
    arrangement.setShares({number("layout/left", shares.left), number("layout/topLeft", shares.topLeft),
                           number("layout/topRight", shares.topRight)});
    for (const auto& [extra, key, usually] : kKeptExtras)
        arrangement.setShows(extra, m_settings.value(key, usually).toBool());

    for (int index = std::min(m_settings.beginReadArray("recent"), 100); index-- > 0;) {
        m_settings.setArrayIndex(index);
        m_workspace->recentFiles()->add(m_settings.value("paths").toStringList());
    }
    m_settings.endArray();
}

void Preferences::saveTheme() {
    const ThemeSettings& chosen = m_workspace->appearance()->chosen();
    m_settings.setValue("look/theme", qtText(nameOf(chosen.shade)));
    m_settings.setValue("look/textPercent", chosen.textPercent);
}

void Preferences::saveLayout() {
    // A lesson's layouts are its own.
    if (m_workspace->presentation()->isOn())
        return;
    const Arrangement& arrangement = *m_workspace->arrangement();
    QStringList names;
    for (const PanelId panel : arrangement.panels())
        names << qtText(nameOf(panel));
    m_settings.setValue("layout/shown", names);
    m_settings.setValue("layout/left", arrangement.shares().left);
    m_settings.setValue("layout/topLeft", arrangement.shares().topLeft);
    m_settings.setValue("layout/topRight", arrangement.shares().topRight);
    for (const auto& [extra, key, usually] : kKeptExtras)
        m_settings.setValue(key, arrangement.shows(extra));
}

void Preferences::saveRecentFiles() {
    const QList<QStringList>& entries = m_workspace->recentFiles()->entries();
    m_settings.remove("recent");
    m_settings.beginWriteArray("recent");
    for (int index = 0; index < entries.size(); ++index) {
        m_settings.setArrayIndex(index);
        m_settings.setValue("paths", entries[index]);
    }
    m_settings.endArray();
}

void Preferences::restoreServers() {
    const auto text = [this](const char* key) { return m_settings.value(key).toString().toStdString(); };
    for (int index = std::min(m_settings.beginReadArray("servers"), 100); index-- > 0;) {
        m_settings.setArrayIndex(index);
        m_workspace->remote()->remember({text("host"), text("runner"), text("program")});
    }
    m_settings.endArray();
}

void Preferences::saveServers() {
    m_settings.remove("servers");
    m_settings.beginWriteArray("servers");
    int index = 0;
    for (const RemoteAddress& address : m_workspace->remote()->recent()) {
        m_settings.setArrayIndex(index++);
        m_settings.setValue("host", qtText(address.host));
        m_settings.setValue("runner", qtText(address.runner));
        m_settings.setValue("program", qtText(address.program));
    }
    m_settings.endArray();
}

} // namespace blockscope
