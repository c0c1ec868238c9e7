#include "widgets/base/labels.h"

#include <QAction>
#include <QComboBox>
#include <QHelpEvent>
#include <QLayout>
#include <QPushButton>
#include <QToolTip>
namespace blockscope {
namespace {

class ToolTipFilter : public QObject {
public:
    ToolTipFilter(QWidget& widget, std::function<QString(const QPoint&)> textAt)
        : QObject(&widget), m_textAt(std::move(textAt)) {}

protected:
    bool eventFilter(QObject* widget, QEvent* event) override {
        if (event->type() != QEvent::ToolTip)
            return false;
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), m_textAt(help->pos()), static_cast<QWidget*>(widget));
        return true;
    }

private:
    std::function<QString(const QPoint&)> m_textAt;
};

} // namespace

QLabel* plainLabel(const QString& text, const QFont& font, const QColor& color) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setFont(font);
    setTextColor(*label, color);
    return label;
}

void showNearBottom(QWidget& sign) {
    sign.layout()->activate();
    sign.adjustSize();
    const QSize spare = sign.parentWidget()->size() - sign.size();
    sign.move(spare.width() / 2, spare.height() - scaled(48));
    sign.raise();
    sign.show();
}

void setTextColor(QLabel& label, const QColor& color) {
    QPalette palette = label.palette();
    palette.setColor(QPalette::WindowText, color);
    label.setPalette(palette);
}

QLabel* paragraph(const QString& text, const QFont& font, const QColor& color) {
    QLabel* label = plainLabel(text, font, color);
    label->setWordWrap(true);
    label->setAlignment(Qt::AlignLeft | Qt::AlignTop);
    // One long word, such as a path, must not widen the window.
    label->setMinimumWidth(1);
    return label;
}

double advanceOf(const QString& text, const QFont& font) {
    constexpr qsizetype kMostKept = 1000;
    // The key is the hash of a font, since a font itself must not outlive the application.
    thread_local QHash<std::pair<QString, std::size_t>, double> kept;
    if (kept.size() > kMostKept)
        kept.clear();
    const std::pair key(text, qHashMulti(0, font, font.letterSpacing()));
    if (const auto found = kept.constFind(key); found != kept.constEnd())
        return *found;
    return kept[key] = QFontMetricsF(font).horizontalAdvance(text);
}

QString plainToolTip(const QString& text) {
    constexpr int kLongestUnwrapped = 90;
    const QStringList lines = text.split('\n');
    const bool wraps =
        std::ranges::any_of(lines, [](const QString& line) { return line.size() > kLongestUnwrapped; });
    return text.isEmpty() ? text
                          : QString("<p style='white-space:%1'>%2</p>")
                                .arg(wraps ? "pre-wrap" : "pre", text.toHtmlEscaped());
}

void showToolTipsOf(QWidget& widget, std::function<QString(const QPoint&)> textAt) {
    widget.installEventFilter(new ToolTipFilter(widget, std::move(textAt)));
}

QPushButton* smallButtonFor(QAction* action, const QString& text) {
    auto* button = new QPushButton(text);
    button->setFont(Theme::font(11));
    button->setStyleSheet(QString("padding: %1px %2px;").arg(scaled(1)).arg(scaled(6)));
    button->setToolTip(action->toolTip());
    button->setAccessibleName(action->text());
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    return button;
}

QComboBox* smallChooser(const char* id, const QString& name) {
    auto* chooser = new QComboBox;
    chooser->setObjectName(id);
    chooser->setAccessibleName(name);
    chooser->setToolTip(name);
    chooser->setFont(Theme::font(12));
    return chooser;
}

} // namespace blockscope
