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
constexpr int kDiffFoldHeight = 16;
constexpr int kDiffColumnGap = 14;
/// The gutter: a finding's mark, the line's number, and the sign.
constexpr int kDiffMarkWidth = 13;
constexpr int kDiffNumberWidth = 31;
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

/// Breaks `layout` into lines of `width`, the later ones indented. Returns their number.
int wrapCode(QTextLayout& layout, int width) {
    QTextOption option;
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    layout.setTextOption(option);
    layout.beginLayout();
    for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine()) {
        const int indent = line.lineNumber() == 0 ? 0 : std::min(scaled(56), width / 4);
        line.setLineWidth(std::max(scaled(20), width - indent));
        line.setPosition({static_cast<double>(indent), line.lineNumber() * scaled(kDiffRowHeight) +
                                                           (scaled(kDiffRowHeight) - line.height()) / 2});
    }
    layout.endLayout();
    return layout.lineCount();
}

QString drawnTextOf(const DiffLine& line) {
    constexpr qsizetype kLongestDrawn = 2000;
    return line.text.left(kLongestDrawn);
}

void paintFold(QPainter& painter, const QRect& box, const QString& text) {
    painter.setFont(Theme::font(12));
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
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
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
        m_tops.push_back(m_tops.back() + heightOf(row));
}

int DiffView::codeWidth() const {
    return (width() - verticalScrollBar()->sizeHint().width() - scaled(kDiffColumnGap)) / 2 -
           diffGutterWidth();
}

int DiffView::heightOf(const FoldedRow& row) const {
    if (row.folded > 0)
        return scaled(kDiffFoldHeight);
    int lines = 1;
    for (const std::optional<DiffLine>& line : m_rows[row.row].sides) {
        if (line &&
            static_cast<double>(line->text.size() + 1) * scaled(12) * Theme::kCodeAdvance > codeWidth()) {
            QTextLayout layout(drawnTextOf(*line), Theme::codeFont());
            lines = std::max(lines, wrapCode(layout, codeWidth()));
        }
    }
    return lines * scaled(kDiffRowHeight);
}

void DiffView::fold() {
    const auto worst = std::ranges::max_element(m_rows, {}, &DiffRow::difference);
    const Difference most = worst == m_rows.end() ? Difference::None : worst->difference;
    const int room = maximumViewportSize().height();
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
    fitScrollBar();
    const auto first = std::ranges::find_if(
        m_shown, [&](const FoldedRow& row) { return row.folded == 0 && m_rows[row.row].difference == most; });
    const std::ptrdiff_t index = first == m_shown.end() ? 0 : first - m_shown.begin();
    const bool isInSight = m_shown.empty() || m_tops[index + 1] <= room / 2;
    verticalScrollBar()->setValue(isInSight ? 0 : m_tops[std::max<std::ptrdiff_t>(0, index - 1)]);
    viewport()->update();
}

void DiffView::fitScrollBar() {
    verticalScrollBar()->setRange(0, std::max(0, m_tops.back() - viewport()->height()));
    verticalScrollBar()->setPageStep(viewport()->height());
}

int DiffView::heightOfAllRows() const {
    int height = 0;
    for (std::size_t row = 0; row < m_rows.size(); ++row)
        height += heightOf({row});
    return std::max(height, 2 * scaled(kDiffRowHeight));
}

int DiffView::heightOfChanges() const {
    int height = 0;
    for (const FoldedRow& row : foldRows(m_rows, Difference::Real, 0))
        height += heightOf(row);
    return height;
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
    const QString text = drawnTextOf(line);
    QTextLayout layout(text, Theme::codeFont());
    if (line.position.line > 0 || line.text.contains("<<<"))
        layout.setFormats(syntaxFormats(text));
    wrapCode(layout, codeWidth());
    const QPointF origin = box.topLeft();
    QColor wash = theme().ink(toneOfSide(side));
    wash.setAlphaF(0.2F);
    for (const DiffLine::Stretch& change : line.changes) {
        for (int number = 0; number < layout.lineCount(); ++number) {
            const QTextLine part = layout.lineAt(number);
            const int from = std::max(change.start, part.textStart());
            const int to = std::min(change.start + change.length, part.textStart() + part.textLength());
            if (from >= to)
                continue;
            const double left = std::round(origin.x() + part.cursorToX(from));
            const QRectF word(left, box.top() + number * scaled(kDiffRowHeight) + 1,
                              std::round(origin.x() + part.cursorToX(to)) - left, scaled(kDiffRowHeight) - 2);
            painter.fillRect(word, wash);
            painter.fillRect(word.adjusted(0, word.height() - scaled(1), 0, 0),
                             theme().ink(toneOfSide(side)));
        }
    }
    painter.setPen(theme().text);
    layout.draw(&painter, origin);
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
    QRect part(box.left(), box.top(), scaled(kDiffMarkWidth), scaled(kDiffRowHeight));
    if (m_marks[side].finding.contains(line->position))
        drawMark(painter,
                 {part.left() + scaled(3.0), part.center().y() - scaled(4.0), scaled(9.0), scaled(9.0)},
                 Mark::Triangle, theme().bad);
    part = {part.right() + 1, box.top(), scaled(kDiffNumberWidth), part.height()};
    painter.setFont(Theme::codeFont(12));
    painter.setPen(theme().muted);
    painter.drawText(part, Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, numberOfLine(*line));
    if (differs) {
        painter.setFont(Theme::strongFont(14));
        painter.setPen(theme().ink(toneOfSide(side)));
        painter.drawText(QRect(part.right() + 1, box.top(), scaled(kDiffSignWidth), part.height()),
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
    // A figure cannot scroll, so it counts the rows that it has no room for, and shows none in part.
    const int bottom = verticalScrollBar()->value() + viewport()->height();
    const bool isCut = verticalScrollBarPolicy() == Qt::ScrollBarAlwaysOff && m_tops.back() > bottom;
    for (std::size_t shown = 0; shown < m_shown.size(); ++shown) {
        if (isCut && m_tops[shown + 1] > bottom - scaled(kDiffFoldHeight)) {
            QRect box = boxOf(shown, 0) | boxOf(shown, 1);
            box.setHeight(scaled(kDiffFoldHeight));
            paintFold(painter, box, tr("%1 more lines").arg(numberText(m_rows.size() - m_shown[shown].row)));
            break;
        }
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
    if (std::exchange(m_foldedSize, size()) != size())
        fold();
    else
        fitScrollBar();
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
