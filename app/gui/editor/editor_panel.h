#pragma once

#include "widgets/source/source_panel.h"

class QPushButton;

namespace blockscope {

class SourceEdits;

/// The source panel, in which the kernel can be edited and rerun.
class EditorPanel : public SourcePanel {
    Q_OBJECT

public:
    explicit EditorPanel(SourceEdits* edits, Selection* selection, QWidget* parent = nullptr);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void addKeys();
    void connectView();
    void refresh();
    void refreshMode();
    void setEditing(bool isEditing);
    void goToFirstError();

    SourceEdits* m_edits;
    Selection* m_selection;
    QPushButton* m_edit;
    SegmentedControl* m_build;
};

} // namespace blockscope
