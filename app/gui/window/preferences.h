#pragma once

#include <QSettings>

class QWidget;

namespace blockscope {

class Workspace;

/// Carries the theme, the layout and the recent files and servers from one start to the next. What it cannot
/// read keeps its default.
class Preferences : public QObject {
    Q_OBJECT

public:
    /// Restores them from `file`, and from then on saves each change. `workspace` must outlive it.
    Preferences(const QString& file, Workspace* workspace, QObject* parent = nullptr);

    /// In the user's configuration folder.
    [[nodiscard]] static QString usualFile();

    /// Gives `window` the size and place that it had, and saves them when it closes.
    void keepPlaceOf(QWidget* window);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void restore();
    void saveTheme();
    void saveLayout();
    void saveRecentFiles();
    void restoreServers();
    void saveServers();

    QSettings m_settings;
    Workspace* m_workspace;
};

} // namespace blockscope
