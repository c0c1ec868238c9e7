#pragma once

#include "widgets/source/line_notes.h"

#include <QTextEdit>

class QTextBlock;

namespace blockscope {

/// What a `SourceView` opens on. Lines count from 1, and 0 is none.
struct SourceFrame {
    /// These must be in view, the first above all.
    std::vector<std::uint32_t> lines;
    /// The visible function. It is in view from its first line where there is room, and the font is fitted
    /// to it.
    std::uint32_t firstLine = 0;
    std::uint32_t lastLine = 0;
    /// The first and the last line of each stretch that had no part in the run. Only editing shows them.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> idleLines;
    /// Where each function above starts that the visible one uses, rising. As many are in view as fit.
    std::vector<std::uint32_t> helperLines;

    bool operator==(const SourceFrame&) const = default;
};

/// For a listing whose rows are not the lines of a file.
struct SourceGutter {
    /// By row, from 0: the number to show, or 0 for none. A row with a number heads those below it.
    std::vector<std::uint32_t> numbers;
    /// The first and the last line of each loop.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> loops;
};

/// Code with line numbers and notes. The font shrinks to fit the lines, and those still too long wrap. It is
/// read-only at first. It keeps no history for undo, since that must outlive it.
class SourceView : public QTextEdit {
    Q_OBJECT

public:
    enum class Language : std::uint8_t { Cuda, Ptx };

    explicit SourceView(Language language = Language::Cuda, QWidget* parent = nullptr);

    /// Scrolls to `frame` if that or the text differs from last time, unless the text is being edited.
    void showSource(const QString& text, LineNotes notes, const SourceFrame& frame);
    /// Call it before `showSource`.
    void setGutter(SourceGutter gutter);
    /// Scrolls to the first of `lines`, unless one of them is in view.
    void reveal(const std::vector<std::uint32_t>& lines);
    void setEditing(bool isEditing);

    [[nodiscard]] const QString& text() const { return m_text; }
    [[nodiscard]] const LineNotes& notes() const { return m_notes; }
    /// In the viewport, without the notes that stand below the line. A hidden line has no height.
    [[nodiscard]] QRectF boxOfLine(std::uint32_t line) const;

    /// An urgent line, or the slowest, that is scrolled out of view, and stays at the edge as one row.
    struct Pin {
        std::uint32_t line = 0;
        QRectF box;
    };
    [[nodiscard]] std::vector<Pin> pins() const;

    /// The width below which a line that suits a slide wraps.
    [[nodiscard]] static int leastWidth();

signals:
    void lineClicked(std::uint32_t line);
    /// By the arrow keys.
    void lineReached(std::uint32_t line);
    /// A double click, which has put the cursor there.
    void editWanted();
    void edited(const QString& text);
    void undoWanted();
    void redoWanted();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;

private:
    /// A few words at the right end of a line.
    struct Tag {
        QString text;
        QFont font;
        QColor color;

        /// With the gap before it.
        [[nodiscard]] double width() const;
    };
    struct TagRows {
        std::vector<Tag> beside;
        std::vector<Tag> below;
    };

    // source_view.cpp
    void replaceText(const QString& text);
    void fitFont();
    void measureGutter();
    void formatLine(const QTextBlock& block);
    void formatAllLines();
    void hideIdleLines();
    void scrollToFrame();
    void scrollToRevealed();
    void scrollToTop(std::uint32_t line);
    [[nodiscard]] bool hasLine(std::uint32_t line) const;
    [[nodiscard]] bool isShown(std::uint32_t line) const;
    [[nodiscard]] bool hasFunction() const;
    [[nodiscard]] qsizetype columnsToFit() const;
    [[nodiscard]] const LineNote& noteOf(std::uint32_t line) const;
    [[nodiscard]] std::uint32_t lineAt(int y) const;
    /// With the notes below it.
    [[nodiscard]] QRectF wholeBoxOf(std::uint32_t line) const;
    /// The width of one character.
    [[nodiscard]] double advance() const;
    [[nodiscard]] double rowHeight() const;
    [[nodiscard]] static double linePadding();
    /// Where text and tags end. It is the same with a scroll bar and without.
    [[nodiscard]] double rightEdge() const;
    [[nodiscard]] static qsizetype columnsOf(const QString& line);

    // source_view_painting.cpp
    [[nodiscard]] QFont noteFont(bool isStrong) const;
    [[nodiscard]] TagRows tagsOf(std::uint32_t line) const;
    [[nodiscard]] double heightBelow(std::uint32_t line) const;
    [[nodiscard]] QRectF errorBox(const QString& error) const;
    void paintBehind(QPainter& painter, std::uint32_t line) const;
    void paintGutter(QPainter& painter, std::uint32_t line, const QRectF& row) const;
    void paintTags(QPainter& painter, const std::vector<Tag>& tags, QRectF row) const;
    void paintOver(QPainter& painter, std::uint32_t line) const;
    void paintLoops(QPainter& painter) const;
    void paintPin(QPainter& painter, const Pin& pin) const;

    // source_view_input.cpp
    void reportEdit();
    [[nodiscard]] bool stepByKey(const QKeyEvent& event);
    [[nodiscard]] bool editByKey(const QKeyEvent& event);
    void indentLines(bool deeper);
    void describe();

    QString m_text;
    LineNotes m_notes;
    SourceFrame m_frame;
    SourceGutter m_gutter;
    /// Where the line numbers end, and where the text starts.
    double m_numbersWidth = 0;
    double m_gutterWidth = 0;
    std::vector<std::uint32_t> m_revealed;
    /// Where the arrow keys go on from.
    std::uint32_t m_currentLine = 0;
    /// False once the user has scrolled or clicked.
    bool m_followsFrame = true;
    bool m_isReplacing = false;
    /// The press that is under way is no pick of a line.
    bool m_ignoresRelease = false;
};

} // namespace blockscope
