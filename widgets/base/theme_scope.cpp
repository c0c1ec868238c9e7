#include "widgets/base/theme_scope.h"

#include <QApplication>
#include <QPointer>
#include <QWidget>

#include <map>
#include <utility>

namespace blockscope {
namespace {

thread_local std::optional<ThemeSettings> scopedTheme;

/// Under a style sheet, a widget inherits palette and font from the application, and not from its parent.
void dressInTheme(QWidget& widget) {
    const QPalette own = widget.palette();
    const QPalette usual = QApplication::palette();
    QPalette palette = themePalette();
    for (int role = 0; role < QPalette::NColorRoles; ++role) {
        const auto each = static_cast<QPalette::ColorRole>(role);
        if (own.isBrushSet(QPalette::Active, each) &&
            own.brush(QPalette::Active, each) != usual.brush(QPalette::Active, each))
            palette.setBrush(each, own.brush(QPalette::Active, each));
    }
    widget.setPalette(palette);
    if (!widget.testAttribute(Qt::WA_SetFont))
        widget.setFont(Theme::font());
}

class ThemeKeeper : public QObject {
public:
    using QObject::QObject;

    void keep(QWidget& root) {
        m_themes[&root] = themeSettings();
        qApp->installEventFilter(this);
        connect(&root, &QObject::destroyed, this, [this](const QObject* gone) {
            m_themes.erase(gone);
            if (m_themes.empty())
                qApp->removeEventFilter(this);
        });
    }

protected:
    bool eventFilter(QObject* receiver, QEvent* event) override {
        const QObject* top = receiver;
        while (top->parent() && !m_themes.contains(top))
            top = top->parent();
        std::optional<ThemeSettings> wanted;
        if (const auto kept = m_themes.find(top); kept != m_themes.end())
            wanted = kept->second;
        else if (!top->isWidgetType() || !static_cast<const QWidget*>(top)->isVisible())
            return false; // It may be a part that is still being made.
        if (wanted != scopedTheme) {
            const ThemeScope scope(wanted);
            qApp->notify(receiver, event);
            return true;
        }
        if (wanted && event->type() == QEvent::Polish && receiver->isWidgetType())
            dressInTheme(*static_cast<QWidget*>(receiver));
        return false;
    }

private:
    std::map<const QObject*, ThemeSettings> m_themes;
};

} // namespace

ThemeScope::ThemeScope(std::optional<ThemeSettings> own) : m_outer(std::exchange(scopedTheme, own)) {}

ThemeScope::~ThemeScope() {
    scopedTheme = m_outer;
}

std::optional<ThemeSettings> ThemeScope::current() {
    return scopedTheme;
}

void keepTheme(QWidget& root) {
    static QPointer<ThemeKeeper> keeper;
    if (!keeper)
        keeper = new ThemeKeeper(qApp);
    keeper->keep(root);
    root.setStyleSheet(themeStyleSheet());
}

void dressParts(QWidget& root) {
    for (QWidget* part : root.findChildren<QWidget*>())
        dressInTheme(*part);
}

} // namespace blockscope
