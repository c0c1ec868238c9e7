#pragma once

#include "widgets/figure/drawing.h"

#include <stop_token>

namespace blockscope {

/// A page for each drawing, at 144 pixels an inch, with the fonts inside. Throws `Cancelled`.
[[nodiscard]] QByteArray pdfOf(const std::vector<Drawing>& pages, const QString& title,
                               const std::stop_token& stop = {});

} // namespace blockscope
