#pragma once

#include "app/export/export_order.h"
#include "widgets/base/background_job.h"

#include <QMenu>

namespace blockscope {

class ExportJob;
class ExportSign;

/// All ways out of the window, with their keys. It asks what and where, and shows how far each export is.
class ExportMenu : public QMenu {
    Q_OBJECT

public:
    ExportMenu(Workspace* workspace, WindowMaker makeWindow, QWidget* window);

signals:
    void exported(const QString& path);
    void copied();
    void failed(const blockscope::Problem& problem);

private:
    void addEntry(const QString& text, const QList<QKeySequence>& keys, const std::function<void()>& act);
    [[nodiscard]] ExportSource source() const;
    /// In the theme and at the size that the dialog had last, and with a presented step's words.
    [[nodiscard]] FigureSpec usualFigure(View view) const;
    /// That of the panel with the keyboard, or else all panels.
    [[nodiscard]] View focusedView() const;
    void openDialog(ExportFormat format);
    void askForFile(const ExportOrder& order);
    void write(const ExportOrder& order);
    void copyFocused();
    void copy(const FigureSpec& spec);
    /// The job goes with its sign.
    [[nodiscard]] std::pair<ExportJob*, ExportSign*> startJob(const QString& text);

    Selection* m_selection;
    Workspace* m_workspace;
    WindowMaker m_makeWindow;
    ExportOrder m_last;
    QString m_folder = ".";
};

} // namespace blockscope
