#include "widgets/source/source_view.h"

#include <QAbstractTextDocumentLayout>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTextBlock>

#include <algorithm>
#include <cmath>
#include <utility>

namespace blockscope {

QRectF SourceView::boxOfLine(std::uint32_t line) const {
    QTextBlock block = document()->findBlockByNumber(static_cast<int>(line) - 1);
    if (block.isValid() && !block.isVisible()) {
        while (block.isValid() && !block.isVisible())
            block = block.previous();
        const double top =
            block.isValid() ? boxOfLine(block.blockNumber() + 1).bottom() : -verticalScrollBar()->value();
        return {0, top, static_cast<double>(viewport()->width()), 0};
    }
    const QRectF box = document()->documentLayout()->blockBoundingRect(block);
    return {0, box.top() - verticalScrollBar()->value() - linePadding(),
            static_cast<double>(viewport()->width()), box.height() + 2 * linePadding()};
}

QRectF SourceView::wholeBoxOf(std::uint32_t line) const {
    return boxOfLine(line).adjusted(0, 0, 0, heightBelow(line));
}

std::uint32_t SourceView::lineAt(int y) const {
    // Qt's answer is only a start: it may stop at a hidden line, which keeps the place that it had before.
    std::uint32_t line = cursorForPosition({qRound(m_gutterWidth), y}).blockNumber() + 1;
    for (std::uint32_t next = line + 1; next <= static_cast<std::uint32_t>(document()->blockCount());
         ++next) {
        if (!isShown(next))
            continue;
        if (y < boxOfLine(next).top())
            break;
        line = next;
    }
    while (line > 1 && (!isShown(line) || y < boxOfLine(line).top()))
        --line;
    return line;
}

void SourceView::scrollToTop(std::uint32_t line) {
    QScrollBar* bar = verticalScrollBar();
    const auto offsetOf = [&](std::uint32_t each) { return bar->value() + qRound(boxOfLine(each).top()); };
    // At the end of the text too, the top line is a whole one.
    while (line > 1 && offsetOf(line - 1) >= bar->maximum())
        --line;
    if (bar->maximum() > 0)
        bar->setMaximum(std::max(bar->maximum(), offsetOf(line)));
    bar->setValue(offsetOf(line));
}

void SourceView::scrollToFrame() {
    if (!m_followsFrame)
        return;
    std::vector<std::uint32_t> lines = m_frame.lines;
    std::erase_if(lines, [this](std::uint32_t line) { return !hasLine(line); });
    if (lines.empty())
        lines.push_back(hasLine(m_frame.firstLine) ? m_frame.firstLine : 1);
    std::uint32_t first = std::ranges::min(lines);
    std::uint32_t last = std::ranges::max(lines);
    const double room = viewport()->height();
    // Of lines too far apart to be seen together, the one that is named first is shown. The rest are pinned.
    if (wholeBoxOf(last).bottom() - boxOfLine(first).top() > room)
        first = last = lines.front();

    // Start on a whole line: the earliest from the function's first on that leaves the last line in view.
    const double bottom = wholeBoxOf(last).bottom();
    const double slack = std::min(1.5 * rowHeight(), (room - (bottom - boxOfLine(first).top())) / 2);
    const bool isInFunction = hasLine(m_frame.firstLine) && m_frame.firstLine <= first;
    const bool fitsWhole = isInFunction && bottom - boxOfLine(m_frame.firstLine).top() <= room;
    const std::uint32_t earliest =
        fitsWhole || (isInFunction && hasFunction()) ? m_frame.firstLine : std::max(first, 5U) - 4;
    std::uint32_t top = first;
    if (bottom - boxOfLine(earliest).top() <= room)
        top = earliest;
    while (top > earliest && bottom + slack - boxOfLine(top - 1).top() <= room)
        --top;
    const double end = hasFunction() && hasLine(m_frame.lastLine)
                           ? std::max(bottom, wholeBoxOf(m_frame.lastLine).bottom())
                           : bottom;
    for (const std::uint32_t helper : m_frame.helperLines)
        if (helper < top && end - boxOfLine(helper).top() <= room)
            top = helper;
    scrollToTop(top);
    scrollToRevealed();
}

void SourceView::reveal(const std::vector<std::uint32_t>& lines) {
    m_revealed = lines;
    std::erase_if(m_revealed, [this](std::uint32_t line) { return !hasLine(line); });
    scrollToRevealed();
}

void SourceView::scrollToRevealed() {
    const std::vector<Pin> pinned = pins();
    const double room = viewport()->height();
    const auto isInView = [&](std::uint32_t line) {
        const QRectF box = wholeBoxOf(line);
        return box.top() > -1 && box.bottom() < room + 1 &&
               std::ranges::none_of(pinned, [&](const Pin& pin) { return pin.box.contains(box.center()); });
    };
    if (m_revealed.empty() || !hasLine(m_revealed.front()) || std::ranges::any_of(m_revealed, isInView))
        return;
    // A line just below the edge comes in at that edge. Any other gets room above it, also for pins.
    const std::uint32_t line = m_revealed.front();
    const QRectF box = wholeBoxOf(line);
    const bool isNext = box.top() > room / 2 && box.top() < room + rowHeight();
    const double above = isNext ? room - box.height() - 2 * rowHeight() : room / 3;
    std::uint32_t top = line;
    while (top > 1 && box.top() - boxOfLine(top - 1).top() <= above)
        --top;
    if (hasFunction() && m_frame.firstLine <= line &&
        box.bottom() + rowHeight() - boxOfLine(m_frame.firstLine).top() <= room)
        top = m_frame.firstLine;
    scrollToTop(top);
}

void SourceView::resizeEvent(QResizeEvent* event) {
    QTextEdit::resizeEvent(event);
    fitFont();
    formatAllLines();
    scrollToFrame();
    if (!isReadOnly() && !m_followsFrame)
        ensureCursorVisible();
}

void SourceView::scrollContentsBy(int dx, int dy) {
    QTextEdit::scrollContentsBy(dx, dy);
    // Pins do not move with the text.
    viewport()->update();
}

} // namespace blockscope
