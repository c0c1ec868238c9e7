#include "widgets/base/labels.h"
#include "widgets/source/source_view.h"

#include <QHelpEvent>
#include <QKeyEvent>
#include <QMenu>
#include <QTextBlock>
#include <QToolTip>

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

constexpr int kIndentColumns = 4;

QString indentOfLine(const QString& line) {
    return line.left(std::ranges::find_if_not(line, [](QChar each) { return each.isSpace(); }) -
                     line.begin());
}

} // namespace

void SourceView::reportEdit() {
    if (m_isReplacing || isReadOnly())
        return;
    // toPlainText would turn each no-break space of the file into a plain one.
    const QString text = document()->toRawText().replace(QChar::ParagraphSeparator, '\n');
    if (text == m_text)
        return;
    m_text = text;
    m_followsFrame = false;
    emit edited(text);
}

void SourceView::describe() {
    QStringList sentences;
    for (const auto& [line, note] : m_notes) {
        QStringList words{note.error, note.role, note.isLacking ? note.compiled : QString(), note.measure,
                          note.activity};
        if (note.arrow == LineNote::Arrow::Latest)
            words << tr("has just run");
        if (note.isFocused)
            words << tr("in focus");
        words.removeAll(QString());
        if (!words.isEmpty())
            sentences << tr("Line %1: %2.").arg(line).arg(words.join(", "));
    }
    setAccessibleDescription(sentences.join(' '));
}

bool SourceView::stepByKey(const QKeyEvent& event) {
    if ((event.key() != Qt::Key_Up && event.key() != Qt::Key_Down) ||
        (event.modifiers() & ~Qt::KeypadModifier))
        return false;
    std::uint32_t next = !hasLine(m_currentLine) ? (m_frame.lines.empty() ? lineAt(1) : m_frame.lines.front())
                         : event.key() == Qt::Key_Up ? m_currentLine - 1
                                                     : m_currentLine + 1;
    while (hasLine(next) && !isShown(next))
        next = event.key() == Qt::Key_Up ? next - 1 : next + 1;
    if (hasLine(next)) {
        m_currentLine = next;
        m_followsFrame = false;
        emit lineReached(next);
        reveal({next});
        viewport()->update();
    }
    return true;
}

void SourceView::indentLines(bool deeper) {
    QTextCursor cursor = textCursor();
    const QTextBlock last =
        document()->findBlock(std::max(cursor.selectionStart(), cursor.selectionEnd() - 1));
    cursor.beginEditBlock();
    for (QTextBlock block = document()->findBlock(cursor.selectionStart());; block = block.next()) {
        QTextCursor start(block);
        const qsizetype spaces = block.text().startsWith('\t')
                                     ? 1
                                     : std::min<qsizetype>(indentOfLine(block.text()).size(), kIndentColumns);
        start.setPosition(block.position() + (deeper ? 0 : static_cast<int>(spaces)),
                          QTextCursor::KeepAnchor);
        start.insertText(QString(deeper ? kIndentColumns : 0, ' '));
        if (block == last)
            break;
    }
    cursor.endEditBlock();
}

bool SourceView::editByKey(const QKeyEvent& event) {
    QTextCursor cursor = textCursor();
    const QString before = cursor.block().text().left(cursor.positionInBlock());
    if (event.matches(QKeySequence::Undo)) {
        emit undoWanted();
    } else if (event.matches(QKeySequence::Redo) || event.keyCombination() == (Qt::CTRL | Qt::Key_Y)) {
        emit redoWanted();
    } else if (event.key() == Qt::Key_Return || event.key() == Qt::Key_Enter) {
        cursor.insertText("\n" + indentOfLine(before) +
                          QString(before.trimmed().endsWith('{') ? kIndentColumns : 0, ' '));
    } else if (event.key() == Qt::Key_Backtab || (event.key() == Qt::Key_Tab && cursor.hasSelection())) {
        indentLines(event.key() == Qt::Key_Tab);
    } else if (event.key() == Qt::Key_Tab) {
        cursor.insertText(QString(kIndentColumns - columnsOf(before) % kIndentColumns, ' '));
    } else if (event.text() == "}" && !cursor.hasSelection() && before.size() >= kIndentColumns &&
               before.count(' ') == before.size()) {
        cursor.movePosition(QTextCursor::Left, QTextCursor::KeepAnchor, kIndentColumns);
        cursor.insertText("}");
    } else {
        return false;
    }
    ensureCursorVisible();
    return true;
}

void SourceView::keyPressEvent(QKeyEvent* event) {
    if (!isReadOnly())
        m_followsFrame = false;
    if (event->key() == Qt::Key_Escape)
        event->ignore();
    else if (!(isReadOnly() ? stepByKey(*event) : editByKey(*event)))
        QTextEdit::keyPressEvent(event);
}

bool SourceView::event(QEvent* event) {
    // While the user types, these must not turn a lesson's page.
    if (event->type() == QEvent::ShortcutOverride && !isReadOnly()) {
        const int key = static_cast<QKeyEvent*>(event)->key();
        if (key == Qt::Key_PageUp || key == Qt::Key_PageDown || key == Qt::Key_Escape) {
            event->accept();
            return true;
        }
    }
    if (event->type() == QEvent::FocusIn || event->type() == QEvent::FocusOut)
        viewport()->update();
    return QTextEdit::event(event);
}

void SourceView::mousePressEvent(QMouseEvent* event) {
    m_followsFrame = false;
    m_ignoresRelease = false;
    for (const Pin& pin : pins()) {
        if (pin.box.contains(event->position())) {
            m_ignoresRelease = true;
            reveal({pin.line});
            return;
        }
    }
    QTextEdit::mousePressEvent(event);
}

void SourceView::mouseReleaseEvent(QMouseEvent* event) {
    if (std::exchange(m_ignoresRelease, false))
        return;
    QTextEdit::mouseReleaseEvent(event);
    const std::uint32_t line = lineAt(event->pos().y());
    if (isReadOnly() && event->button() == Qt::LeftButton && !textCursor().hasSelection() &&
        event->pos().y() <= wholeBoxOf(line).bottom()) {
        m_currentLine = line;
        emit lineClicked(line);
    }
}

void SourceView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (isReadOnly() && event->button() == Qt::LeftButton) {
        setTextCursor(cursorForPosition(event->pos()));
        emit editWanted();
        m_ignoresRelease = !isReadOnly();
        if (m_ignoresRelease)
            return;
    }
    QTextEdit::mouseDoubleClickEvent(event);
}

void SourceView::contextMenuEvent(QContextMenuEvent* event) {
    QMenu* menu = createStandardContextMenu();
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (QAction* action : menu->actions()) {
        const bool undoes = action->objectName() == "edit-undo";
        if (undoes || action->objectName() == "edit-redo") {
            action->setEnabled(true);
            connect(action, &QAction::triggered, this,
                    undoes ? &SourceView::undoWanted : &SourceView::redoWanted);
        }
    }
    menu->popup(event->globalPos());
}

bool SourceView::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QTextEdit::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    std::uint32_t line = lineAt(help->y());
    for (const Pin& pin : pins())
        line = pin.box.contains(help->pos()) ? pin.line : line;
    QToolTip::showText(help->globalPos(), plainToolTip(noteOf(line).details), this);
    return true;
}

} // namespace blockscope
