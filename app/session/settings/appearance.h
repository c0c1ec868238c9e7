#pragma once

#include "widgets/base/theme.h"

#include <QObject>
#include <QSize>

#include <optional>

namespace blockscope {

/// The theme and the text size. A presentation has a text size of its own, which suits its screen.
class Appearance : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    /// For everyday work, whatever a presentation has now.
    [[nodiscard]] const ThemeSettings& chosen() const { return m_chosen; }

    void choose(const ThemeSettings& wanted);
    void switchShade();
    /// By `steps` of 25%; 0 returns to the usual size.
    void changeTextSize(int steps);
    /// Empty ends the presentation's text size.
    void fitPresentation(std::optional<QSize> screen);

signals:
    /// `themeSettings()` has changed, so widgets must be made anew.
    void changed();

private:
    void apply();

    ThemeSettings m_chosen = themeSettings();
    std::optional<int> m_fittingPercent;
    /// What the user has added to that.
    int m_extraPercent = 0;
};

} // namespace blockscope
