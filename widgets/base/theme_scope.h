#pragma once

#include "widgets/base/theme.h"

#include <QPalette>

#include <optional>

class QWidget;

// A figure has a theme of its own while the window keeps the user's.

namespace blockscope {

/// While it lives, `themeSettings()` gives `own` on this thread, or the window's theme if that is empty. A
/// `BackgroundJob` takes the scope along to its worker.
class ThemeScope {
public:
    explicit ThemeScope(std::optional<ThemeSettings> own);
    ~ThemeScope();
    ThemeScope(const ThemeScope&) = delete;
    ThemeScope& operator=(const ThemeScope&) = delete;

    [[nodiscard]] static std::optional<ThemeSettings> current();

private:
    std::optional<ThemeSettings> m_outer;
};

/// Every event for `root` or an object below it is then handled within a scope of the present
/// `themeSettings()`. Make its parts within such a scope too.
void keepTheme(QWidget& root);
/// For the parts that Qt had styled before they came below `root`. Call it within the scope.
void dressParts(QWidget& root);

/// Of `themeSettings()`. These two are in theme.cpp.
[[nodiscard]] QPalette themePalette();
[[nodiscard]] QString themeStyleSheet();

} // namespace blockscope
