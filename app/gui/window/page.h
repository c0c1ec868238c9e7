#pragma once

#include "widgets/header/text_slide.h"

#include <QScrollArea>

#include <optional>

class QBoxLayout;
class QMenu;

namespace blockscope {

class LessonMenu;
class ProblemBanner;
class RunHeader;
class RunMenu;
class ViewMenu;
class Workspace;

/// What a window has beyond its page. These outlive a change of theme, and so do their keys and messages.
struct WindowParts {
    Workspace* workspace = nullptr;
    RunMenu* runs = nullptr;
    ViewMenu* view = nullptr;
    LessonMenu* lesson = nullptr;
    QAction* findScenario = nullptr;
    /// All of them, in the order of the menu bar.
    QList<QMenu*> menus;
};

/// All that is seen in the window, at one theme: menu bar, sidebar, header and stage. It scrolls as a last
/// resort, where large text leaves too little room.
class Page : public QScrollArea {
    Q_OBJECT

public:
    explicit Page(const WindowParts& parts, QWidget* parent = nullptr);

    [[nodiscard]] ProblemBanner* banner() const { return m_banner; }

private:
    [[nodiscard]] static RunHeader* headerOf(const WindowParts& parts);
    /// A title or a summary takes the place of the run.
    void followStep();

    Workspace* m_workspace;
    ProblemBanner* m_banner;
    QBoxLayout* m_column;
    /// The header and the stage.
    QWidget* m_run;
    std::optional<TextSlide::Words> m_words;
    TextSlide* m_slide = nullptr;
};

} // namespace blockscope
