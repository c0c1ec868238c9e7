#include "widgets/source/source_view.h"

#include "widgets/source/cuda_highlighter.h"
#include "widgets/source/source_line_map.h"

#include <QAbstractTextDocumentLayout>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextFrame>

#include <algorithm>
#include <cmath>
#include <utility>

namespace blockscope {
namespace {

constexpr int kTabColumns = 4;
/// The font is fitted to the function's longest line, within these.
constexpr qsizetype kFewestCodeColumns = 44;
constexpr qsizetype kMostCodeColumns = 84;
constexpr qsizetype kUsualCodeColumns = 54;
constexpr qsizetype kColumnsForContext = 8;
constexpr int kContextRows = 10;

int smallestCodePixels() {
    return scaled(12);
}

} // namespace

SourceView::SourceView(Language language, QWidget* parent) : QTextEdit(parent) {
    setAccessibleName(language == Language::Cuda ? tr("Source") : tr("PTX"));
    setReadOnly(true);
    // A dropped file is for the window.
    setAcceptDrops(false);
    setAcceptRichText(false);
    setUndoRedoEnabled(false);
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFocusPolicy(Qt::StrongFocus);
    setCursorWidth(scaled(2));
    setMinimumHeight(scaled(40));
    document()->setDocumentMargin(0);
    if (language == Language::Cuda)
        new CudaHighlighter(document());
    else
        new PtxHighlighter(document());
    fitFont();
    // The text is laid out bit by bit, and the scroll bar cannot reach a line before then.
    connect(verticalScrollBar(), &QScrollBar::rangeChanged, this, &SourceView::scrollToFrame,
            Qt::QueuedConnection);
    connect(verticalScrollBar(), &QScrollBar::actionTriggered, this, [this] { m_followsFrame = false; });
    connect(this, &QTextEdit::textChanged, this, &SourceView::reportEdit);
    connect(this, &QTextEdit::cursorPositionChanged, viewport(), qOverload<>(&QWidget::update));
}

int SourceView::leastWidth() {
    return qRound(kUsualCodeColumns * Theme::kCodeAdvance * smallestCodePixels()) + scaled(30);
}

namespace {

/// Their details are only for a tooltip.
bool drawAlike(const LineNotes& a, const LineNotes& b) {
    return std::ranges::equal(a, b, [](const auto& one, const auto& other) {
        LineNote note = one.second;
        note.details = other.second.details;
        return one.first == other.first && note == other.second;
    });
}

} // namespace

void SourceView::showSource(const QString& text, LineNotes notes, const SourceFrame& frame) {
    const bool isOtherText = text != m_text;
    const bool moves = isOtherText || frame != m_frame;
    const LineNotes before = std::exchange(m_notes, std::move(notes));
    if (!moves && isReadOnly() && m_gutter.numbers.empty() && drawAlike(before, m_notes)) {
        describe();
        return;
    }
    m_frame = frame;
    if (isOtherText)
        replaceText(text);
    if (moves && isReadOnly()) {
        m_followsFrame = true;
        m_revealed.clear();
        m_currentLine = 0;
        fitFont();
    }
    if (moves || !isReadOnly()) {
        formatAllLines();
    } else {
        for (const LineNotes* some : {&before, &std::as_const(m_notes)})
            for (const auto& entry : *some)
                formatLine(document()->findBlockByNumber(static_cast<int>(entry.first) - 1));
    }
    for (const auto& [line, note] : m_notes)
        if (note.isFocused)
            m_currentLine = line;
    if (moves)
        scrollToFrame();
    describe();
    viewport()->update();
}

void SourceView::replaceText(const QString& text) {
    const QScopedValueRollback replacing(m_isReplacing, true);
    const TextChange change = TextChange::between(m_text, text);
    m_text = text;
    if (isReadOnly()) {
        setPlainText(text);
        return;
    }
    QTextCursor cursor(document());
    cursor.setPosition(static_cast<int>(change.position));
    cursor.setPosition(static_cast<int>(change.position + change.removed), QTextCursor::KeepAnchor);
    cursor.insertText(text.mid(change.position, change.added));
    setTextCursor(cursor);
}

void SourceView::setGutter(SourceGutter gutter) {
    m_gutter = std::move(gutter);
}

void SourceView::setEditing(bool isEditing) {
    if (isEditing != isReadOnly())
        return;
    const std::uint32_t top = lineAt(0);
    setReadOnly(!isEditing);
    formatAllLines();
    scrollToTop(top);
    scrollToFrame();
    QTextCursor cursor = textCursor();
    cursor.clearSelection();
    // The cursor starts where the eye is.
    if (isEditing && (cursor.atStart() || !viewport()->rect().intersects(cursorRect()))) {
        const std::uint32_t line = hasLine(m_currentLine)                                ? m_currentLine
                                   : !m_frame.lines.empty() && hasLine(m_frame.lines[0]) ? m_frame.lines[0]
                                   : hasLine(m_frame.firstLine)                          ? m_frame.firstLine
                                                                                         : lineAt(0);
        cursor = QTextCursor(document()->findBlockByNumber(static_cast<int>(line) - 1));
        cursor.movePosition(QTextCursor::EndOfBlock);
    }
    setTextCursor(cursor);
    viewport()->update();
}

qsizetype SourceView::columnsOf(const QString& line) {
    qsizetype columns = 0;
    for (const QChar each : line)
        columns += each == '\t' ? kTabColumns - columns % kTabColumns : 1;
    return columns;
}

bool SourceView::hasFunction() const {
    return hasLine(m_frame.firstLine) && m_frame.lastLine >= m_frame.firstLine;
}

qsizetype SourceView::columnsToFit() const {
    qsizetype columns = hasFunction() ? kFewestCodeColumns : kUsualCodeColumns;
    const auto makeRoomFor = [&](std::uint32_t line) {
        // A role is in a narrower font, and has a gap before it.
        const qsizetype role = noteOf(line).isUrgent() ? noteOf(line).role.size() + 1 : 0;
        const qsizetype own =
            columnsOf(document()->findBlockByNumber(static_cast<int>(line) - 1).text()) + role;
        columns = own <= kMostCodeColumns ? std::max(columns, own) : columns;
    };
    for (std::uint32_t line = m_frame.firstLine; hasFunction() && line <= m_frame.lastLine && hasLine(line);
         ++line)
        makeRoomFor(line);
    std::ranges::for_each(m_frame.lines, makeRoomFor);
    // A comment above it is worth a few columns more, or its last word would get a line of its own.
    const qsizetype most = columns + kColumnsForContext;
    QTextBlock block = document()->findBlockByNumber(static_cast<int>(m_frame.firstLine) - 2);
    for (int rows = 0; hasFunction() && block.isValid() && rows < kContextRows; block = block.previous()) {
        if (!isShown(block.blockNumber() + 1))
            continue;
        ++rows;
        if (const qsizetype own = columnsOf(block.text()); own <= most)
            columns = std::max(columns, own);
    }
    return columns;
}

void SourceView::fitFont() {
    constexpr double kGutterColumns = 6.5;
    constexpr double kUsualRows = 14;
    constexpr double kFontLineSpacing = 1.32;
    // Letters move a little closer before they get smaller, and closer still before a line wraps.
    constexpr double kCloseSpacing = 0.94;
    constexpr double kClosestSpacing = 0.88;
    const double byWidth =
        rightEdge() / ((static_cast<double>(columnsToFit()) + kGutterColumns) * Theme::kCodeAdvance);
    const auto fitting = [&](double rows) {
        return (height() / rows - 2 * linePadding()) / kFontLineSpacing;
    };
    const auto rowsFrom = [this](std::uint32_t line) {
        double rows = 1;
        for (; line <= m_frame.lastLine; ++line)
            rows += isShown(line) ? 1 : 0;
        return rows;
    };
    double byHeight =
        std::max(fitting(hasFunction() ? rowsFrom(m_frame.firstLine) : kUsualRows), scaled(13.0));
    for (const std::uint32_t helper : m_frame.helperLines)
        if (hasFunction() && fitting(rowsFrom(helper)) >= scaled(13.0))
            byHeight = std::min(byHeight, fitting(rowsFrom(helper)));
    const int pixels = std::clamp(static_cast<int>(std::min(byWidth / kCloseSpacing, byHeight)),
                                  smallestCodePixels(), scaled(24));
    QFont fitted = Theme::codeFont();
    fitted.setPixelSize(pixels);
    fitted.setLetterSpacing(QFont::PercentageSpacing,
                            std::floor(100 * std::clamp(byWidth / pixels, kClosestSpacing, 1.0)));
    if (fitted == document()->defaultFont())
        return;
    setFont(fitted);
    document()->setDefaultFont(fitted);
    setTabStopDistance(kTabColumns * advance());
}

double SourceView::advance() const {
    const QFont font = document()->defaultFont();
    return font.pixelSize() * Theme::kCodeAdvance * font.letterSpacing() / 100;
}

double SourceView::linePadding() {
    return 2;
}

double SourceView::rowHeight() const {
    return QFontMetrics(document()->defaultFont()).height() + 2 * linePadding();
}

void SourceView::measureGutter() {
    const std::uint32_t highest =
        m_gutter.numbers.empty() ? document()->blockCount() : std::ranges::max(m_gutter.numbers);
    const auto digits = static_cast<double>(std::max<qsizetype>(2, QString::number(highest).size()));
    m_numbersWidth = (2.5 + digits) * advance();
    m_gutterWidth = std::round(m_numbersWidth + (m_gutter.loops.empty() ? 1 : 3) * advance());
}

double SourceView::rightEdge() const {
    return width() - scaled(8) - 2;
}

bool SourceView::hasLine(std::uint32_t line) const {
    return line >= 1 && line <= static_cast<std::uint32_t>(document()->blockCount());
}

const LineNote& SourceView::noteOf(std::uint32_t line) const {
    static const LineNote none;
    const auto found = m_notes.find(line);
    return found == m_notes.end() ? none : found->second;
}

void SourceView::formatLine(const QTextBlock& block) {
    if (!block.isValid())
        return;
    const QString text = block.text();
    const qsizetype indent =
        std::ranges::find_if_not(text, [](QChar each) { return each.isSpace(); }) - text.begin();
    const double hanging =
        static_cast<double>(std::min<qsizetype>(columnsOf(text.left(indent)), 12) + 4) * advance();
    const double below = 2 * linePadding() + heightBelow(block.blockNumber() + 1);
    QTextBlockFormat format = block.blockFormat();
    format.setLeftMargin(m_gutterWidth + hanging);
    format.setTextIndent(-hanging);
    format.setTopMargin(2 * linePadding());
    format.setBottomMargin(below);
    const QScopedValueRollback replacing(m_isReplacing, true);
    if (format != block.blockFormat())
        QTextCursor(block).setBlockFormat(format);
    // The margins of the first and the last line are not part of the document's height.
    if (QTextFrameFormat page = document()->rootFrame()->frameFormat();
        !block.next().isValid() && page.bottomMargin() != below) {
        page.setTopMargin(linePadding());
        page.setBottomMargin(below);
        document()->rootFrame()->setFrameFormat(page);
    }
}

bool SourceView::isShown(std::uint32_t line) const {
    return !isReadOnly() || std::ranges::none_of(m_frame.idleLines, [line](const auto& idle) {
        return idle.first <= line && line <= idle.second;
    });
}

void SourceView::hideIdleLines() {
    bool hasChanged = false;
    for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
        const bool shows = isShown(block.blockNumber() + 1);
        hasChanged |= block.isVisible() != shows;
        block.setVisible(shows);
    }
    if (hasChanged)
        document()->markContentsDirty(0, document()->characterCount());
}

void SourceView::formatAllLines() {
    const QScopedValueRollback replacing(m_isReplacing, true);
    measureGutter();
    hideIdleLines();
    QTextCursor edit(document());
    edit.beginEditBlock();
    for (QTextBlock block = document()->begin(); block.isValid(); block = block.next())
        formatLine(block);
    edit.endEditBlock();
}

} // namespace blockscope
