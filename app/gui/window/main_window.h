#pragma once

#include "app/gui/window/page.h"
#include "widgets/base/background_job.h"

#include <QPointer>

namespace blockscope {

class SpeakerNotes;

/// Wires menus and a page to `workspace`, which must outlive it.
class MainWindow : public QWidget, public ProblemSink {
    Q_OBJECT

public:
    explicit MainWindow(Workspace* workspace, QWidget* parent = nullptr);

    /// Gives it its usual size, or all of a screen that has no room for that and a frame.
    void fitScreen();
    void report(const Problem& problem) override;

protected:
    void closeEvent(QCloseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    [[nodiscard]] QMenu* makeFileMenu();
    /// Later, since the button that asked for it is on the old page.
    void requestPage();
    void makePage();
    void switchPresentation(bool on);
    void fillScreen(QScreen* target);
    void showNotes(QScreen* target);

    WindowParts m_parts;
    Page* m_page = nullptr;
    QPointer<SpeakerNotes> m_notes;
    bool m_awaitsPage = false;
    QByteArray m_placeBeforePresenting;
};

/// A `WindowMaker`.
[[nodiscard]] QWidget* makeMainWindow(Workspace* workspace);

} // namespace blockscope
