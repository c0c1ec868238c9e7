#include "widgets/header/focus_chip.h"

#include "gpu/analysis/wording/phrases.h"
#include "widgets/base/labels.h"
#include "widgets/base/marks.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"

#include <QEvent>
#include <QPainter>

namespace blockscope {
namespace {

constexpr int kFocusChipMargin = 11;
constexpr int kFocusChipCross = 16;

QString focusWords(const AnalyzedRun& run, const Focus& focus) {
    QStringList parts;
    if (focus.block) {
        parts << blockName(run, *focus.block);
        const Dim3 extent = run.trace.launches[focus.block->launch].config.block;
        if (focus.thread)
            parts << FocusChip::tr("thread %1").arg(qtText(coordinatesPhrase(extent, *focus.thread)));
        else if (focus.warp)
            parts << FocusChip::tr("warp %1").arg(*focus.warp);
    }
    if (focus.line)
        parts << lineText(run.trace, focus.line->file, focus.line->line);
    return parts.join(", ");
}

} // namespace

FocusChip::FocusChip(Selection* selection, QWidget* parent) : QPushButton(parent), m_selection(selection) {
    setObjectName("focusChip");
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_Hover);
    setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    connect(this, &QPushButton::clicked, selection, [selection] { selection->pickFocus({}); });
    for (const auto signal : {&Selection::runChanged, &Selection::focusChanged})
        connect(selection, signal, this, &FocusChip::refresh);
    refresh();
}

void FocusChip::refresh() {
    const bool hasFocused = m_selection->run() && !m_selection->focus().isEmpty();
    const QString words = hasFocused ? focusWords(*m_selection->run(), m_selection->focus()) : QString();
    setText(tr("Focus: %1").arg(words));
    setAccessibleName(tr("Drop the focus on %1").arg(words));
    setToolTip(plainToolTip(accessibleName()));
    // Shown without a parent, it would be a window.
    if (!hasFocused || parentWidget())
        setVisible(hasFocused);
}

bool FocusChip::event(QEvent* event) {
    if (event->type() == QEvent::ParentChange)
        QMetaObject::invokeMethod(this, &FocusChip::refresh, Qt::QueuedConnection);
    return QPushButton::event(event);
}

QSize FocusChip::sizeHint() const {
    return {QFontMetrics(Theme::strongFont(12)).horizontalAdvance(text()) + 2 +
                scaled(2 * kFocusChipMargin + kFocusChipCross),
            scaled(26)};
}

QSize FocusChip::minimumSizeHint() const {
    return sizeHint().boundedTo({scaled(120), scaled(26)});
}

void FocusChip::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QRectF pill = QRectF(rect()).adjusted(1, 1, -1, -1);
    painter.setPen(QPen(theme().accent, hasFocus() || underMouse() ? 2 : 1));
    painter.setBrush(theme().accentSoft);
    painter.drawRoundedRect(pill, pill.height() / 2, pill.height() / 2);
    const int margin = scaled(kFocusChipMargin);
    const QRect words = rect().adjusted(margin, 0, -margin - scaled(kFocusChipCross), 0);
    painter.setFont(Theme::strongFont(12));
    painter.drawText(words, Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(text(), Qt::ElideRight, words.width()));
    const double side = scaled(9.0);
    drawMark(painter, {width() - margin - side, (height() - side) / 2, side, side}, Mark::Cross,
             theme().accent);
}

} // namespace blockscope
