#include "widgets/source_view.h"

#include "widgets/cuda_highlighter.h"
#include "widgets/labels.h"
#include "widgets/marks.h"

#include <QAbstractTextDocumentLayout>
#include <QHelpEvent>
#include <QPainter>
#include <QScrollBar>
#include <QTextBlock>
#include <QToolTip>

namespace blockscope {
namespace {

constexpr int kLinePadding = 2;
constexpr int kMeasureHeight = 14;

} // namespace

SourceView::SourceView(QWidget* parent) : QTextEdit(parent) {
    setAccessibleName(tr("Source"));
    setReadOnly(true);
    // A dropped file is for the window.
    setAcceptDrops(false);
    setUndoRedoEnabled(false);
    setFrameShape(QFrame::NoFrame);
    fitFont();
    document()->setDocumentMargin(0);
    new CudaHighlighter(document());
    // The text is laid out bit by bit, and the scroll bar cannot reach a line before then.
    connect(
        verticalScrollBar(), &QScrollBar::rangeChanged, this,
        [this] {
            if (m_followsFocus)
                scrollToFocus();
        },
        Qt::QueuedConnection);
    connect(verticalScrollBar(), &QScrollBar::actionTriggered, this, [this] { m_followsFocus = false; });
}

void SourceView::showSource(const QString& text, LineNotes notes,
                            const std::vector<std::uint32_t>& focusLines, std::uint32_t contextLine) {
    const bool moves = text != m_text || focusLines != m_focusLines || contextLine != m_contextLine;
    if (text != m_text)
        setPlainText(text);
    m_text = text;
    m_notes = std::move(notes);
    m_focusLines = focusLines;
    m_contextLine = contextLine;
    formatLines();
    m_followsFocus |= moves;
    if (m_followsFocus)
        scrollToFocus();
    viewport()->update();
}

void SourceView::returnToFocus() {
    m_followsFocus = true;
    scrollToFocus();
}

void SourceView::fitFont() {
    // A line that suits a slide, and the margins.
    constexpr int kWantedColumns = 64;
    const int pixels = std::clamp(static_cast<int>(width() / (kWantedColumns * Theme::kCodeAdvance)), 11, 16);
    if (pixels == document()->defaultFont().pixelSize())
        return;
    setFont(Theme::codeFont(pixels));
    document()->setDefaultFont(Theme::codeFont(pixels));
    setTabStopDistance(4 * advance());
    formatLines();
}

double SourceView::advance() const {
    return document()->defaultFont().pixelSize() * Theme::kCodeAdvance;
}

int SourceView::gutterWidth() const {
    return 27 + qRound(static_cast<double>(QString::number(document()->blockCount()).size()) * advance());
}

void SourceView::formatLines() {
    const QFontMetrics roleMetrics(Theme::strongFont(11));
    QTextCursor edit(document());
    edit.beginEditBlock();
    for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
        const QString text = block.text();
        const auto indent =
            std::ranges::find_if_not(text, [](QChar each) { return each == ' '; }) - text.begin();
        const double hanging = static_cast<double>(std::min<qsizetype>(indent, 16) + 2) * advance();
        const auto found = m_notes.find(block.blockNumber() + 1);
        const LineNote note = found == m_notes.end() ? LineNote() : found->second;
        QTextBlockFormat format;
        format.setLeftMargin(gutterWidth() + hanging);
        format.setTextIndent(-hanging);
        format.setRightMargin(note.role.isEmpty() ? 0 : roleMetrics.horizontalAdvance(note.role) + 12);
        format.setTopMargin(2 * kLinePadding);
        format.setBottomMargin(2 * kLinePadding + (note.measure.isEmpty() ? 0 : kMeasureHeight));
        if (format != block.blockFormat())
            QTextCursor(block).setBlockFormat(format);
    }
    edit.endEditBlock();
}

QRectF SourceView::boxOfLine(std::uint32_t line) const {
    const QTextBlock block = document()->findBlockByNumber(static_cast<int>(line) - 1);
    const QRectF box = document()->documentLayout()->blockBoundingRect(block);
    return {0, box.top() - verticalScrollBar()->value() - kLinePadding,
            static_cast<double>(viewport()->width()), box.height() + 2 * kLinePadding};
}

std::uint32_t SourceView::lineAt(int y) const {
    return cursorForPosition({gutterWidth(), y}).blockNumber() + 1;
}

void SourceView::scrollToFocus() {
    const auto lineCount = static_cast<std::uint32_t>(document()->blockCount());
    const auto exists = [lineCount](std::uint32_t line) { return line >= 1 && line <= lineCount; };
    std::vector<std::uint32_t> lines;
    std::ranges::copy_if(m_focusLines, std::back_inserter(lines), exists);
    if (lines.empty())
        lines.push_back(exists(m_contextLine) ? m_contextLine : 1);
    std::uint32_t first = std::ranges::min(lines);
    std::uint32_t last = std::ranges::max(lines);
    // Of lines too far apart to be seen together, the one that is named first is shown, with its context.
    if (boxOfLine(last).bottom() - boxOfLine(first).top() > viewport()->height())
        first = last = lines.front();

    // Start on a whole line: the earliest from the context on that leaves the last line in view.
    const double bottom = boxOfLine(last).bottom() + kMeasureHeight;
    const double slack = std::min(40.0, (viewport()->height() - (bottom - boxOfLine(first).top())) / 2);
    std::uint32_t top = exists(m_contextLine) && m_contextLine <= first ? m_contextLine : 1;
    while (top < first && bottom + slack - boxOfLine(top).top() > viewport()->height())
        ++top;
    verticalScrollBar()->setValue(verticalScrollBar()->value() + qRound(boxOfLine(top).top()));
}

void SourceView::paintMargins(QPainter& painter, std::uint32_t line) const {
    const QRectF box = boxOfLine(line);
    const QRectF firstRow(box.topLeft(), QSizeF(box.width() - 5, fontMetrics().height() + 2 * kLinePadding));
    if (const auto found = m_notes.find(line); found != m_notes.end()) {
        const LineNote& note = found->second;
        QColor ink = theme().ink(note.tone);
        if (!note.role.isEmpty()) {
            painter.fillRect(box, theme().wash(note.tone));
            painter.setFont(Theme::strongFont(11));
            painter.setPen(ink);
            painter.drawText(firstRow, Qt::AlignRight | Qt::AlignVCenter, note.role);
        }
        ink.setAlphaF(note.role.isEmpty() ? 0.35F : 1);
        if (note.tone != Tone::Neutral)
            drawMark(painter, {5, firstRow.center().y() - 5, 10, 10}, Mark::Triangle, ink);
        painter.setFont(Theme::font(11));
        painter.setPen(theme().warning);
        painter.drawText(QRectF(0, box.bottom(), firstRow.width(), kMeasureHeight),
                         Qt::AlignRight | Qt::AlignVCenter, note.measure);
    }
    painter.setFont(Theme::codeFont(11));
    painter.setPen(theme().comment);
    painter.drawText(QRectF(0, box.top(), gutterWidth() - 7, firstRow.height()),
                     Qt::AlignRight | Qt::AlignVCenter, QString::number(line));
}

void SourceView::paintEvent(QPaintEvent* event) {
    if (!m_text.isEmpty()) {
        QPainter painter(viewport());
        const std::uint32_t last = lineAt(viewport()->height());
        for (std::uint32_t line = std::max(2U, lineAt(0)) - 1; line <= last; ++line)
            paintMargins(painter, line);
    }
    QTextEdit::paintEvent(event);
}

void SourceView::resizeEvent(QResizeEvent* event) {
    QTextEdit::resizeEvent(event);
    fitFont();
    if (m_followsFocus)
        scrollToFocus();
}

bool SourceView::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QTextEdit::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto note = m_notes.find(lineAt(help->y()));
    QToolTip::showText(help->globalPos(),
                       plainToolTip(note == m_notes.end() ? QString() : note->second.details), this);
    return true;
}

} // namespace blockscope
