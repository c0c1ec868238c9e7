#pragma once

#include <QMenu>

namespace blockscope {

class Arrangement;

/// The first steps, the glossary and every key that works in `window` at the moment.
class HelpMenu : public QMenu {
    Q_OBJECT

public:
    HelpMenu(Arrangement* arrangement, QWidget* window);

private:
    void showKeys();
    void showGlossary();
};

/// A line for newcomers, which is visible while `arrangement` asks for it.
[[nodiscard]] QWidget* makeFirstStepsHint(Arrangement* arrangement, QWidget* parent);

} // namespace blockscope
