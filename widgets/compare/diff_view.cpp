#include "widgets/compare/diff_view.h"

#include "widgets/base/marks.h"
#include "widgets/base/theme.h"
#include "widgets/model/run_wording.h"
#include "widgets/source/cuda_highlighter.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextDocument>

#include <algorithm>

namespace blockscope {
namespace {

constexpr int kDiffRowHeight = 18;
constexpr int kDiffFoldHeight = 13;
constexpr int kDiffColumnGap = 14;
/// The gutter: a finding's mark, the line's number, and the sign.
constexpr int kDiffMarkWidth = 13;
constexpr int kDiffNumberWidth = 27;
constexpr int kDiffSignWidth = 18;

int diffGutterWidth() {
    return scaled(kDiffMarkWidth) + scaled(kDiffNumberWidth) + scaled(kDiffSignWidth);
}

Tone toneOfSide(std::size_t side) {
    return side == 0 ? Tone::Bad : Tone::Good;
}

QString numberOfLine(const DiffLine& line) {
    return line.position.line > 0 ? QString::number(line.position.line) : line.origin;
}

QString foldText(const FoldedRow& row) {
    return DiffView::tr("%1 lines folded").arg(numberText(row.folded));
}

QList<QTextLayout::FormatRange> syntaxFormats(const QString& text) {
    QTextDocument document(text);
    CudaHighlighter highlighter(&document);
    highlighter.rehighlight();
    return document.firstBlock().layout()->formats();
}

void paintFold(QPainter& painter, const QRect& box, const QString& text) {
    painter.setFont(Theme::font(10));
    const int left = box.left() + diffGutterWidth();
    const int end = left + painter.fontMetrics().horizontalAdvance(text) + scaled(8);
    painter.setPen(theme().muted);
    painter.drawText(box.adjusted(diffGutterWidth(), 0, 0, 0), Qt::AlignVCenter | Qt::TextDontClip, text);
    painter.setPen(QPen(theme().border, 1, Qt::DashLine));
    painter.drawLine(end, box.center().y(), box.right(), box.center().y());
}

} // namespace

DiffView::DiffView(QWidget* parent) : QAbstractScrollArea(parent) {
    setAccessibleName(tr("Difference of the two sources"));
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setMinimumHeight(2 * scaled(kDiffRowHeight));
    verticalScrollBar()->setSingleStep(scaled(kDiffRowHeight));
    horizontalScrollBar()->setSingleStep(scaled(kDiffRowHeight));
}

void DiffView::setRows(std::vector<DiffRow> rows) {
    m_rows = std::move(rows);
    QStringList changes;
    constexpr qsizetype kMostSpoken = 40;
    for (const DiffRow& row : m_rows)
        for (std::size_t side = 0; side < 2; ++side)
            if (const auto& line = row.sides[side]; line && row.changes(side) && changes.size() < kMostSpoken)
                changes << (side == 0 ? tr("Left: %1") : tr("Right: %1")).arg(line->text.trimmed());
    setAccessibleDescription(changes.join('\n'));
    fold();
}

void DiffView::setMarks(std::size_t side, Marks marks) {
    m_marks.at(side) = std::move(marks);
    viewport()->update();
}

void DiffView::setUnfolded(bool unfolded) {
    if (std::exchange(m_isUnfolded, unfolded) != unfolded)
        fold();
}

void DiffView::place(std::vector<FoldedRow> shown) {
    m_shown = std::move(shown);
    m_tops = {0};
    for (const FoldedRow& row : m_shown)
        m_tops.push_back(m_tops.back() + scaled(row.folded > 0 ? kDiffFoldHeight : kDiffRowHeight));
}

void DiffView::fold() {
    const auto worst = std::ranges::max_element(m_rows, {}, &DiffRow::difference);
    const Difference most = worst == m_rows.end() ? Difference::None : worst->difference;
    const int room = maximumViewportSize().height() - horizontalScrollBar()->sizeHint().height();
    place(foldRows(m_rows, Difference::None, 0));
    if (!m_isUnfolded && most != Difference::None) {
        // From the most to the least that can be shown. The slight differences say which kernels these are.
        const std::array<std::pair<Difference, std::size_t>, 6> folds{{{Difference::Slight, 4},
                                                                       {Difference::Slight, 2},
                                                                       {Difference::Slight, 1},
                                                                       {most, 2},
                                                                       {most, 1},
                                                                       {most, 0}}};
        for (const auto& [least, context] : folds) {
            if (m_tops.back() <= room)
                break;
            std::vector<FoldedRow> shown = foldRows(m_rows, least, context);
            place(shown);
            if (m_tops.back() > room && least == most && context < 2) {
                std::erase_if(shown, [this](const FoldedRow& row) {
                    return row.folded > 0 && (row.row == 0 || row.row + row.folded == m_rows.size());
                });
                place(shown);
            }
        }
    }
    fitScrollBars();
    const auto first = std::ranges::find_if(
        m_shown, [&](const FoldedRow& row) { return row.folded == 0 && m_rows[row.row].difference == most; });
    const std::ptrdiff_t index = first == m_shown.end() ? 0 : first - m_shown.begin();
    const bool isInSight = m_shown.empty() || m_tops[index + 1] <= room / 2;
    verticalScrollBar()->setValue(isInSight ? 0 : m_tops[std::max<std::ptrdiff_t>(0, index - 1)]);
    viewport()->update();
}

void DiffView::fitScrollBars() {
    qsizetype longest = 0;
    for (const FoldedRow& shown : m_shown)
        for (const std::optional<DiffLine>& line : m_rows[shown.row].sides)
            if (line && shown.folded == 0)
                longest = std::max(longest, line->text.size());
    const int wanted =
        qRound(QFontMetricsF(Theme::codeFont()).horizontalAdvance('0') * static_cast<double>(longest));
    const int codeWidth = (viewport()->width() - scaled(kDiffColumnGap)) / 2 - diffGutterWidth();
    horizontalScrollBar()->setRange(0, std::max(0, wanted - codeWidth));
    horizontalScrollBar()->setPageStep(codeWidth);
    verticalScrollBar()->setRange(0, std::max(0, m_tops.back() - viewport()->height()));
    verticalScrollBar()->setPageStep(viewport()->height());
}

int DiffView::heightOfAllRows() const {
    return static_cast<int>(std::max<std::size_t>(2, m_rows.size())) * scaled(kDiffRowHeight) +
           horizontalScrollBar()->sizeHint().height();
}

QStringList DiffView::shownTexts(std::size_t side) const {
    QStringList texts;
    for (const FoldedRow& shown : m_shown) {
        const DiffRow& row = m_rows[shown.row];
        const std::optional<DiffLine>& line = row.sides.at(side);
        const QString sign = !row.changes(side) ? "" : side == 0 ? "- " : "+ ";
        if (shown.folded > 0)
            texts << foldText(shown);
        else
            texts << (line ? sign + numberOfLine(*line) + " " + line->text.trimmed() : QString());
    }
    return texts;
}

QRect DiffView::boxOf(std::size_t shown, std::size_t side) const {
    const int width = (viewport()->width() - scaled(kDiffColumnGap)) / 2;
    return {side == 0 ? 0 : viewport()->width() - width, m_tops[shown] - verticalScrollBar()->value(), width,
            m_tops[shown + 1] - m_tops[shown]};
}

void DiffView::paintCode(QPainter& painter, const QRect& box, const DiffLine& line, std::size_t side) const {
    constexpr qsizetype kLongestDrawn = 2000;
    const QString text = line.text.left(kLongestDrawn);
    QTextLayout layout(text, Theme::codeFont());
    if (line.position.line > 0 || line.text.contains("<<<"))
        layout.setFormats(syntaxFormats(text));
    layout.beginLayout();
    const QTextLine laidOut = layout.createLine();
    layout.endLayout();
    const QPointF origin(box.left() - horizontalScrollBar()->value(),
                         box.top() + (box.height() - laidOut.height()) / 2);
    painter.save();
    painter.setClipRect(box.adjusted(-2, 0, 0, 0));
    painter.setRenderHint(QPainter::Antialiasing);
    QColor wash = theme().ink(toneOfSide(side));
    wash.setAlphaF(0.2F);
    for (const DiffLine::Stretch& change : line.changes) {
        const double left = std::round(origin.x() + laidOut.cursorToX(change.start));
        const double right = std::round(origin.x() + laidOut.cursorToX(change.start + change.length));
        const QRectF word(left, box.top() + 1, right - left, box.height() - 2);
        painter.fillRect(word, wash);
        painter.fillRect(word.adjusted(0, word.height() - scaled(1), 0, 0), theme().ink(toneOfSide(side)));
    }
    painter.setPen(theme().text);
    layout.draw(&painter, origin);
    painter.restore();
}

void DiffView::paintLine(QPainter& painter, const QRect& box, const DiffRow& row, std::size_t side) const {
    const std::optional<DiffLine>& line = row.sides[side];
    if (!line) {
        if (row.difference == Difference::Real)
            painter.fillRect(box, QBrush(theme().border, Qt::BDiagPattern));
        return;
    }
    const bool differs = row.changes(side);
    if (differs)
        painter.fillRect(box, theme().wash(toneOfSide(side)));
    QRect part(box.left(), box.top(), scaled(kDiffMarkWidth), box.height());
    if (m_marks[side].finding.contains(line->position))
        drawMark(painter,
                 {part.left() + scaled(3.0), part.center().y() - scaled(4.0), scaled(9.0), scaled(9.0)},
                 Mark::Triangle, theme().bad);
    part = {part.right() + 1, box.top(), scaled(kDiffNumberWidth), box.height()};
    painter.setFont(Theme::codeFont(10));
    painter.setPen(theme().muted);
    painter.drawText(part, Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, numberOfLine(*line));
    if (differs) {
        painter.setFont(Theme::strongFont(14));
        painter.setPen(theme().ink(toneOfSide(side)));
        painter.drawText(QRect(part.right() + 1, box.top(), scaled(kDiffSignWidth), box.height()),
                         Qt::AlignCenter, side == 0 ? "\u2212" : "+");
    }
    paintCode(painter, box.adjusted(diffGutterWidth(), 0, 0, 0), *line, side);
    if (line->position == m_marks[side].focus) {
        painter.setPen(QPen(theme().accent, 1));
        painter.drawRect(box.adjusted(0, 0, -1, -1));
    }
}

void DiffView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme().panel);
    for (std::size_t shown = 0; shown < m_shown.size(); ++shown) {
        for (std::size_t side = 0; side < 2; ++side) {
            const QRect box = boxOf(shown, side);
            if (!box.intersects(viewport()->rect()))
                continue;
            if (m_shown[shown].folded > 0)
                paintFold(painter, box, foldText(m_shown[shown]));
            else
                paintLine(painter, box, m_rows[m_shown[shown].row], side);
        }
    }
    if (hasFocus()) {
        painter.setPen(theme().accent);
        painter.drawRect(viewport()->rect().adjusted(0, 0, -1, -1));
    }
}

void DiffView::resizeEvent(QResizeEvent* /*event*/) {
    // A scroll bar that comes or goes resizes the viewport too, and must not move what the user is reading.
    if (std::exchange(m_foldedHeight, height()) != height())
        fold();
    else
        fitScrollBars();
}

void DiffView::mousePressEvent(QMouseEvent* event) {
    for (std::size_t shown = 0; shown < m_shown.size(); ++shown) {
        for (std::size_t side = 0; side < 2; ++side) {
            if (!boxOf(shown, side).contains(event->pos()))
                continue;
            const std::optional<DiffLine>& line = m_rows[m_shown[shown].row].sides[side];
            if (m_shown[shown].folded > 0)
                emit foldClicked();
            else if (line && line->position.line > 0)
                emit linePicked(side, SourcePosition(line->position));
            return;
        }
    }
}

} // namespace blockscope
