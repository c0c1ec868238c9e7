#pragma once

#include <QString>

namespace blockscope {

/// `text` for an element or a quoted attribute of HTML or SVG, where it stays text. What XML forbids, such as
/// a terminal's escape, becomes a visible stand-in.
[[nodiscard]] QString markupText(const QString& text);

/// `<tag attributes>text</tag>`, with `text` escaped. `attributes` is markup.
[[nodiscard]] QString textElement(const QString& tag, const QString& text, const QString& attributes = {});

/// Rules of CSS that hold Blockscope's fonts, cut down to `characters`.
[[nodiscard]] QString embeddedFonts(const QString& characters);

} // namespace blockscope
