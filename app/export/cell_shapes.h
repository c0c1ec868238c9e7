#pragma once

#include "widgets/figure/drawing.h"

namespace blockscope {

/// Turns each picture of cells into rectangles, since viewers of PDF and SVG blur an enlarged image. One that
/// would take too many stays an image, with several pixels for each cell.
[[nodiscard]] Drawing withCellsAsShapes(Drawing drawing);

} // namespace blockscope
