#pragma once

#include "widgets/figure/drawing.h"

// Qt 6.4's own generator drops clipping and cannot embed a font.

namespace blockscope {

/// A file that holds its fonts.
[[nodiscard]] QByteArray svgOf(const Drawing& drawing);

/// For a page that brings the fonts. Each id in it starts with `idPrefix`.
[[nodiscard]] QString inlineSvgOf(const Drawing& drawing, const QString& idPrefix);

} // namespace blockscope
