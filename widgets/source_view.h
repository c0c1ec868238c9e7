#pragma once

#include "widgets/line_notes.h"

#include <QTextEdit>

namespace blockscope {

/// Source text with line numbers and notes in the margins. Long lines wrap, so that nothing is cut off.
class SourceView : public QTextEdit {
    Q_OBJECT

public:
    explicit SourceView(QWidget* parent = nullptr);

    /// Scrolls to `focusLines` if they differ from last time. Where there is room, `contextLine` stays in
    /// view too.
    void showSource(const QString& text, LineNotes notes, const std::vector<std::uint32_t>& focusLines,
                    std::uint32_t contextLine);

    /// Undoes the scrolling that the user has done since.
    void returnToFocus();

    [[nodiscard]] const LineNotes& notes() const { return m_notes; }
    /// In the viewport, without the line's measure.
    [[nodiscard]] QRectF boxOfLine(std::uint32_t line) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    void fitFont();
    void formatLines();
    void scrollToFocus();
    void paintMargins(QPainter& painter, std::uint32_t line) const;
    [[nodiscard]] std::uint32_t lineAt(int y) const;
    /// The width of one character.
    [[nodiscard]] double advance() const;
    [[nodiscard]] int gutterWidth() const;

    QString m_text;
    LineNotes m_notes;
    std::vector<std::uint32_t> m_focusLines;
    std::uint32_t m_contextLine = 0;
    /// False once the user has scrolled.
    bool m_followsFocus = true;
};

} // namespace blockscope
