#pragma once

#include "widgets/figure/drawing.h"

#include <functional>

namespace blockscope {

using TextPainter = std::function<void(QPainter&, const Drawing::Text&)>;

/// Stretches `drawing` over `area`. `paintText`, if there is one, finds pen and font set.
void paintDrawing(QPainter& painter, const Drawing& drawing, const QSizeF& area,
                  const TextPainter& paintText = {});

/// Of `drawing.pixels`. Throws `std::bad_alloc`.
[[nodiscard]] QImage imageOf(const Drawing& drawing);

} // namespace blockscope
