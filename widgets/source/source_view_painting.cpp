#include "widgets/base/labels.h"
#include "widgets/base/marks.h"
#include "widgets/source/source_view.h"

#include <QPainter>
#include <QTextBlock>
#include <QTextLayout>

#include <algorithm>
#include <cmath>

namespace blockscope {
namespace {

constexpr int kErrorTextFlags = Qt::AlignLeft | Qt::AlignTop | Qt::TextWordWrap;

/// Invalid if the line has none.
QColor washOfLine(const LineNote& note) {
    if (!note.error.isEmpty())
        return theme().badSoft;
    if (note.isUrgent())
        return theme().wash(note.tone);
    if (note.isLit || note.isFocused || note.arrow == LineNote::Arrow::Latest)
        return theme().accentSoft;
    if (note.isSlowest)
        return theme().warningSoft;
    return note.role.isEmpty() ? QColor() : theme().wash(note.tone);
}

void drawStepArrow(QPainter& painter, const QRectF& box, bool isFilled) {
    QPolygonF outline;
    for (const QPointF& point :
         {QPointF(0, 0.32), {0.45, 0.32}, {0.45, 0.02}, {1, 0.5}, {0.45, 0.98}, {0.45, 0.68}, {0, 0.68}})
        outline << box.topLeft() + QPointF(point.x() * box.width(), point.y() * box.height());
    painter.setPen(QPen(theme().accent, 1.2));
    painter.setBrush(isFilled ? theme().accent : theme().panel);
    painter.drawPolygon(outline);
}

} // namespace

double SourceView::Tag::width() const {
    return advanceOf(text, font) + 0.7 * font.pixelSize();
}

QFont SourceView::noteFont(bool isStrong) const {
    QFont font = isStrong ? Theme::strongFont() : Theme::font();
    font.setPixelSize(std::max(scaled(12), qRound(0.85 * document()->defaultFont().pixelSize())));
    return font;
}

SourceView::TagRows SourceView::tagsOf(std::uint32_t line) const {
    const auto found = m_notes.find(line);
    if (found == m_notes.end())
        return {};
    const LineNote& note = found->second;
    const QString text = document()->findBlockByNumber(static_cast<int>(line) - 1).text();
    double room = rightEdge() - m_gutterWidth - static_cast<double>(columnsOf(text)) * advance();
    TagRows rows;
    const auto place = [&](const Tag& tag, bool mayDrop) {
        if (tag.text.isEmpty())
            return;
        if (tag.width() <= room) {
            room -= tag.width();
            rows.beside.push_back(tag);
        } else if (!mayDrop) {
            rows.below.push_back(tag);
        }
    };
    place({note.role, noteFont(true), theme().ink(note.tone)}, false);
    place({note.compiled, noteFont(note.isLacking), note.isLacking ? theme().keyword : theme().muted}, false);
    place({note.measure, noteFont(false), theme().warning}, false);
    place({note.activity, noteFont(false), theme().accent}, true);
    return rows;
}

QRectF SourceView::errorBox(const QString& error) const {
    const QRectF room(m_gutterWidth, 0, std::max(rightEdge() - m_gutterWidth, 1.0), 0);
    return {room.topLeft(),
            QSizeF(room.width(),
                   QFontMetricsF(noteFont(true)).boundingRect(room, kErrorTextFlags, error).height() + 3)};
}

double SourceView::heightBelow(std::uint32_t line) const {
    const QString& error = noteOf(line).error;
    return std::ceil((tagsOf(line).below.empty() ? 0 : QFontMetricsF(noteFont(true)).height() + 1) +
                     (error.isEmpty() ? 0 : errorBox(error).height()));
}

void SourceView::paintGutter(QPainter& painter, std::uint32_t line, const QRectF& row) const {
    const LineNote& note = noteOf(line);
    const double side = 1.35 * advance();
    const QRectF mark(0.85 * advance(), row.center().y() - side / 2, side, side);
    if (note.arrow != LineNote::Arrow::None) {
        drawStepArrow(painter, mark.adjusted(-side / 4, -side / 8, side / 5, side / 8),
                      note.arrow == LineNote::Arrow::Latest);
    } else if (!note.error.isEmpty()) {
        drawMark(painter, mark, Mark::Cross, theme().bad);
    } else if (note.tone != Tone::Neutral) {
        QColor ink = theme().ink(note.tone);
        ink.setAlphaF(note.role.isEmpty() ? 0.35F : 1);
        drawMark(painter, mark, Mark::Triangle, ink);
    }
    const std::uint32_t number = line <= m_gutter.numbers.size() ? m_gutter.numbers[line - 1] : line;
    if (number == 0)
        return;
    QFont font = document()->defaultFont();
    font.setPixelSize(std::max(scaled(12), qRound(0.85 * font.pixelSize())));
    painter.setFont(font);
    painter.setPen(note.isLit || note.isFocused ? theme().accent : theme().comment);
    painter.drawText(QRectF(0, row.top(), m_numbersWidth, row.height()), Qt::AlignRight | Qt::AlignVCenter,
                     QString::number(number));
}

void SourceView::paintTags(QPainter& painter, const std::vector<Tag>& tags, QRectF row) const {
    row.setRight(rightEdge() - advance() / 2);
    for (const Tag& tag : tags) {
        painter.setFont(tag.font);
        painter.setPen(tag.color);
        painter.drawText(row, Qt::AlignRight | Qt::AlignVCenter,
                         QFontMetricsF(tag.font).elidedText(tag.text, Qt::ElideRight, row.width()));
        row.setRight(row.right() - tag.width());
    }
}

void SourceView::paintBehind(QPainter& painter, std::uint32_t line) const {
    const LineNote& note = noteOf(line);
    const QRectF box = boxOfLine(line);
    const QRectF whole = wholeBoxOf(line);
    const QRectF firstRow(box.topLeft(), QSizeF(box.width(), rowHeight()));
    if (const QColor wash = washOfLine(note); wash.isValid())
        painter.fillRect(whole.toRect(), wash);
    else if (line <= m_gutter.numbers.size() && m_gutter.numbers[line - 1] != 0)
        painter.fillRect(whole.toRect(), theme().page);
    if (note.isLit)
        painter.fillRect(QRectF(whole.topLeft(), QSizeF(0.45 * advance(), whole.height())).toRect(),
                         theme().accent);
    paintGutter(painter, line, firstRow);

    const TagRows tags = tagsOf(line);
    const QRectF error = note.error.isEmpty() ? QRectF() : errorBox(note.error);
    paintTags(painter, tags.beside, firstRow);
    paintTags(
        painter, tags.below,
        {box.bottomLeft() - QPointF(0, linePadding()), whole.bottomRight() - QPointF(0, error.height())});
    painter.setFont(noteFont(true));
    painter.setPen(theme().bad);
    painter.drawText(error.translated(0, whole.bottom() - error.height()), kErrorTextFlags, note.error);
}

void SourceView::paintOver(QPainter& painter, std::uint32_t line) const {
    const LineNote& note = noteOf(line);
    if (note.isStruckOut) {
        const QTextBlock block = document()->findBlockByNumber(static_cast<int>(line) - 1);
        const qsizetype indent = block.text().indexOf(block.text().trimmed());
        painter.setPen(QPen(theme().keyword, std::max(1.0, advance() / 8)));
        for (int row = 0; row < block.layout()->lineCount(); ++row) {
            const QTextLine text = block.layout()->lineAt(row);
            const double y =
                std::round(boxOfLine(line).top() + linePadding() + text.y() + 0.54 * text.height()) + 0.5;
            const double left = text.cursorToX(std::max(static_cast<int>(indent), text.textStart()));
            painter.drawLine(QLineF(left, y, text.naturalTextRect().right(), y));
        }
    }
    if (isReadOnly() && (note.isFocused || (hasFocus() && line == m_currentLine && note.isLit))) {
        painter.setPen(QPen(theme().accent, scaled(1.5)));
        painter.setBrush(Qt::NoBrush);
        painter.drawRoundedRect(wholeBoxOf(line).adjusted(1, 0.5, -1, -0.5), 3, 3);
    }
}

void SourceView::paintLoops(QPainter& painter) const {
    const double shown = lineAt(viewport()->height());
    const double firstShown = lineAt(0);
    for (const auto& loop : m_gutter.loops) {
        if (loop.first > shown || loop.second < firstShown)
            continue;
        const bool isOuter = std::ranges::any_of(m_gutter.loops, [&loop](const auto& other) {
            return other != loop && loop.first <= other.first && other.second <= loop.second;
        });
        const double x = std::round(m_numbersWidth + (isOuter ? 0.7 : 1.3) * advance()) + 0.5;
        const double end = m_gutterWidth - 0.2 * advance();
        const double top = boxOfLine(loop.first).top() + rowHeight() / 2;
        const double bottom = boxOfLine(loop.second).top() + rowHeight() / 2;
        const double head = 0.45 * advance();
        painter.setPen(QPen(theme().keyword, scaled(1.3), Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        painter.drawPolyline(QPolygonF({{end + 1.5 * advance(), bottom}, {x, bottom}, {x, top}, {end, top}}));
        painter.drawPolyline(QPolygonF({{end - head, top - head}, {end, top}, {end - head, top + head}}));
    }
}

std::vector<SourceView::Pin> SourceView::pins() const {
    constexpr int kMostAtAnEdge = 2;
    const double room = viewport()->height();
    std::vector<Pin> pinned;
    if (room < 3 * rowHeight())
        return pinned;
    const int most = room < 7 * rowHeight() ? 1 : kMostAtAnEdge;
    const auto pinAtEdge = [&](auto note, auto end, bool isTop) {
        for (int count = 0; note != end && count < most; ++note) {
            if (!(note->second.isUrgent() || note->second.isSlowest) || !hasLine(note->first))
                continue;
            const double top = isTop ? count * rowHeight() : room - (count + 1) * rowHeight();
            const double own = boxOfLine(note->first).top();
            if (isTop ? own > top - rowHeight() / 4 : own < top + rowHeight() / 4)
                return;
            pinned.push_back({note->first, {0, top, static_cast<double>(viewport()->width()), rowHeight()}});
            ++count;
        }
    };
    pinAtEdge(m_notes.begin(), m_notes.end(), true);
    pinAtEdge(m_notes.rbegin(), m_notes.rend(), false);
    // None may hide what is being typed.
    if (!isReadOnly())
        std::erase_if(pinned, [this](const Pin& pin) { return pin.box.contains(cursorRect().center()); });
    return pinned;
}

void SourceView::paintPin(QPainter& painter, const Pin& pin) const {
    const LineNote& note = noteOf(pin.line);
    const bool isAbove = pin.box.center().y() < viewport()->height() / 2.0;
    const Tag role = !note.error.isEmpty() ? Tag{tr("error"), noteFont(true), theme().bad}
                     : note.isUrgent()     ? Tag{note.role, noteFont(true), theme().ink(note.tone)}
                                           : Tag{tr("slowest"), noteFont(true), theme().warning};
    painter.fillRect(pin.box.toAlignedRect(), washOfLine(note));
    paintGutter(painter, pin.line, pin.box);
    paintTags(painter, {role}, pin.box);
    const QRectF room(QPointF(m_gutterWidth, pin.box.top()),
                      QPointF(rightEdge() - role.width(), pin.box.bottom()));
    const QString text = document()->findBlockByNumber(static_cast<int>(pin.line) - 1).text().simplified();
    painter.setFont(document()->defaultFont());
    painter.setPen(theme().text);
    painter.drawText(room, Qt::AlignVCenter,
                     QFontMetricsF(painter.font()).elidedText(text, Qt::ElideRight, room.width()));
    // The dashes say that lines are left out here.
    const double y = std::round(isAbove ? pin.box.bottom() : pin.box.top()) + 0.5;
    painter.setPen(QPen(theme().muted, 1, Qt::DashLine));
    painter.drawLine(QLineF(0, y, pin.box.right(), y));
}

void SourceView::paintEvent(QPaintEvent* event) {
    const std::uint32_t first = lineAt(0);
    const std::uint32_t last = m_text.isEmpty() ? 0 : lineAt(viewport()->height());
    QPainter painter(viewport());
    painter.setRenderHint(QPainter::Antialiasing);
    for (std::uint32_t line = first; line <= last; ++line)
        if (isShown(line))
            paintBehind(painter, line);
    paintLoops(painter);
    painter.end();

    QTextEdit::paintEvent(event);

    painter.begin(viewport());
    painter.setRenderHint(QPainter::Antialiasing);
    for (std::uint32_t line = first; line <= last; ++line)
        if (isShown(line))
            paintOver(painter, line);
    for (const Pin& pin : pins())
        paintPin(painter, pin);
    if (hasFocus() || !isReadOnly()) {
        painter.setPen(hasFocus() ? theme().accent : theme().faint);
        painter.setBrush(Qt::NoBrush);
        painter.drawRoundedRect(QRectF(viewport()->rect()).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
    }
}

} // namespace blockscope
