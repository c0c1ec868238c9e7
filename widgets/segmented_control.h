#pragma once

#include <QWidget>

class QButtonGroup;

namespace blockscope {

/// A row of buttons of which one is down.
class SegmentedControl : public QWidget {
    Q_OBJECT

public:
    explicit SegmentedControl(const QStringList& labels, QWidget* parent = nullptr);

    /// Does not signal.
    void setCurrent(int index);
    void setSegmentVisible(int index, bool visible);

signals:
    void picked(int index);

private:
    QButtonGroup* m_buttons;
};

} // namespace blockscope
