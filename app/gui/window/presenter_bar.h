#pragma once

#include <QWidget>

class QLabel;

namespace blockscope {

class RunHeader;
class Workspace;
struct WindowParts;

/// The foot of a presentation: where the run came from, the place in the lesson, and the buttons that go on.
/// It gives `header` the step's words.
class PresenterBar : public QWidget {
    Q_OBJECT

public:
    PresenterBar(const WindowParts& parts, RunHeader* header, QWidget* parent = nullptr);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();
    void showOrigin();

    Workspace* m_workspace;
    RunHeader* m_header;
    QLabel* m_origin;
    QLabel* m_place;
    QWidget* m_previous;
    QWidget* m_reveal;
    QWidget* m_next;
};

} // namespace blockscope
