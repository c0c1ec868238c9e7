#include "widgets/figure/moment_strip.h"

#include "widgets/base/theme.h"
#include "widgets/header/focus_chip.h"
#include "widgets/model/playback.h"
#include "widgets/model/selection.h"

#include <QPainter>

namespace blockscope {

MomentStrip::MomentStrip(Selection* selection, const Playback* playback, QWidget* parent)
    : QWidget(parent), m_selection(selection), m_playback(playback),
      m_focus(selection->focus().isEmpty() ? QString() : FocusChip(selection).text()) {
    setFixedHeight(scaled(playback ? 30 : 20));
}

void MomentStrip::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    QRect words = rect().adjusted(scaled(2), height() - scaled(20), -scaled(2), 0);
    // Returns the room that it takes.
    const auto write = [&](const QString& text, const QFont& font, const QColor& color, Qt::Alignment side) {
        painter.setFont(font);
        painter.setPen(color);
        painter.drawText(words, static_cast<int>(side | Qt::AlignVCenter),
                         painter.fontMetrics().elidedText(text, Qt::ElideRight, words.width()));
        return painter.fontMetrics().horizontalAdvance(text) + scaled(12);
    };
    words.setRight(words.right() - write(m_focus, Theme::strongFont(14), theme().accent, Qt::AlignRight));
    const StepIndex* steps = m_playback ? m_playback->steps() : nullptr;
    if (!steps)
        return;
    const std::optional<Moment> moment = m_selection->moment();
    const QString time = !moment                      ? QObject::tr("end")
                         : *moment == Moment::start() ? QObject::tr("start")
                                                      : timeText(steps->run()->trace, moment->time);
    words.setLeft(words.left() +
                  std::max(scaled(72), write(time, Theme::strongFont(14), theme().text, Qt::AlignLeft)));
    write(steps->sentenceAt(moment, m_selection->focus()), Theme::font(14), theme().text, Qt::AlignLeft);
    const double share =
        static_cast<double>(steps->positionOf(moment)) / static_cast<double>(steps->count() + 1);
    painter.fillRect(0, 0, width(), scaled(4), theme().border);
    painter.fillRect(0, 0, qRound(width() * share), scaled(4), theme().accent);
}

} // namespace blockscope
