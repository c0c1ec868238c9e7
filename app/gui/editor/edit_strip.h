#pragma once

#include <QWidget>

class QBoxLayout;
class QCheckBox;
class QLabel;
class QPushButton;

namespace blockscope {

class SourceEdits;

/// Says how the edited text stands to the picture and to its file, and offers what can be done about it. It
/// is hidden while there is nothing to say.
class EditStrip : public QWidget {
    Q_OBJECT

public:
    explicit EditStrip(SourceEdits* edits, QWidget* parent);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();
    void showStatus();
    void arrange();

    SourceEdits* m_edits;
    QBoxLayout* m_row;
    QLabel* m_status;
    QCheckBox* m_expect;
    QWidget* m_buttons;
    QPushButton* m_bringBack;
    QPushButton* m_revert;
    QPushButton* m_save;
    QPushButton* m_run;
};

} // namespace blockscope
