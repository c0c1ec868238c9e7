#pragma once

#include <QScrollArea>

class QMenu;

namespace blockscope {

class ExportMenu;
class LessonMenu;
class ProblemBanner;
class RunCommands;
class RunHeader;
class ViewMenu;
class Workspace;

/// What a window has beyond its page. These outlive a change of theme, and so do their keys and messages.
struct WindowParts {
    Workspace* workspace = nullptr;
    RunCommands* runs = nullptr;
    QAction* open = nullptr;
    QMenu* recent = nullptr;
    ViewMenu* view = nullptr;
    LessonMenu* lesson = nullptr;
    ExportMenu* exports = nullptr;
};

/// All that is seen in the window, at one theme: sidebar, header and stage. It scrolls as a last resort,
/// where large text leaves too little room.
class Page : public QScrollArea {
    Q_OBJECT

public:
    explicit Page(const WindowParts& parts, QWidget* parent = nullptr);

    [[nodiscard]] ProblemBanner* banner() const { return m_banner; }

private:
    [[nodiscard]] static RunHeader* headerOf(const WindowParts& parts);

    ProblemBanner* m_banner;
};

} // namespace blockscope
