#pragma once

#include "widgets/figure/drawing.h"

namespace blockscope {

/// One file that needs no network and runs no script, in the colors of `theme()`. It is well-formed XML too.
class HtmlPage {
public:
    /// `title` is also the first heading.
    explicit HtmlPage(const QString& title);

    /// Whatever comes from users must have gone through `markupText`.
    void addMarkup(const QString& markup) { m_body += markup + '\n'; }
    /// Adds nothing for an empty `text`.
    void addText(const QString& tag, const QString& text, const QString& style = {});
    void addFigure(const Drawing& drawing);

    [[nodiscard]] QByteArray file() const;

private:
    QString m_title;
    QString m_body;
    int m_figures = 0;
};

} // namespace blockscope
