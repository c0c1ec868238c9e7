#pragma once

#include <QWidget>

class QComboBox;
class QSpinBox;

namespace blockscope {

class Selection;

/// The type and the row width of the visible buffer. A program's bytes have neither for certain.
class LayoutChooser : public QWidget {
    Q_OBJECT

public:
    explicit LayoutChooser(Selection* selection, QWidget* parent = nullptr);

private:
    void refresh();

    Selection* m_selection;
    QComboBox* m_types;
    QSpinBox* m_rowWidth;
};

} // namespace blockscope
