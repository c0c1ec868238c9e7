#include "app/export/cell_shapes.h"

#include <cmath>
#include <cstring>
#include <map>
#include <optional>

namespace blockscope {
namespace {

constexpr std::size_t kMostCellShapes = 6000;

struct CellPatch {
    QRect cells;
    QRgb color = 0;
};

/// Equal neighbors in a row are one patch, and so are equal rows. Empty if there are too many.
std::optional<std::vector<CellPatch>> patchesOf(const QImage& image) {
    std::vector<CellPatch> patches;
    for (int top = 0, bottom = 1; top < image.height(); top = bottom++) {
        while (bottom < image.height() &&
               std::memcmp(image.constScanLine(top), image.constScanLine(bottom), image.bytesPerLine()) == 0)
            ++bottom;
        for (int left = 0, right = 1; left < image.width(); left = right++) {
            const QRgb color = image.pixel(left, top);
            while (right < image.width() && image.pixel(right, top) == color)
                ++right;
            if (qAlpha(color) > 0)
                patches.push_back({{left, top, right - left, bottom - top}, color});
        }
        if (patches.size() > kMostCellShapes)
            return std::nullopt;
    }
    return patches;
}

std::vector<Drawing::Shape> shapesOf(const Drawing::Picture& picture, const std::vector<CellPatch>& patches) {
    const QRectF& area = picture.box;
    const QTransform place(area.width() / picture.image.width(), 0, 0, area.height() / picture.image.height(),
                           area.left(), area.top());
    std::vector<Drawing::Shape> shapes;
    std::map<QRgb, QPainterPath> veils;
    for (const CellPatch& patch : patches) {
        const QRectF box = place.mapRect(QRectF(patch.cells));
        // Viewers show a seam where two shapes only touch. Opaque ones reach under the next; others are
        // joined.
        if (picture.image.hasAlphaChannel()) {
            veils[patch.color].addRect(box);
            continue;
        }
        shapes.push_back({.brush = QColor(patch.color)});
        shapes.back().path.addRect(box.adjusted(0, 0, 1, 1) & area);
    }
    for (const auto& [color, path] : veils)
        shapes.push_back({.path = path, .brush = QColor::fromRgba(color)});
    return shapes;
}

void enlargeCells(Drawing::Picture& picture) {
    constexpr double kPixelsAUnit = 3;
    const auto enlarged = [](int cells, double length) {
        return cells * std::max(1, static_cast<int>(std::ceil(kPixelsAUnit * length / cells)));
    };
    picture.image = picture.image.scaled(enlarged(picture.image.width(), picture.box.width()),
                                         enlarged(picture.image.height(), picture.box.height()));
}

} // namespace

Drawing withCellsAsShapes(Drawing drawing) {
    for (Drawing::Item& item : std::exchange(drawing.items, {})) {
        auto* picture = std::get_if<Drawing::Picture>(&item.what);
        if (picture && !picture->isSmooth && !picture->image.isNull()) {
            if (const auto patches = patchesOf(picture->image)) {
                for (const Drawing::Shape& shape : shapesOf(*picture, *patches))
                    drawing.items.push_back({shape, item.transform, item.clip, item.opacity});
                continue;
            }
            enlargeCells(*picture);
        }
        drawing.items.push_back(std::move(item));
    }
    return drawing;
}

} // namespace blockscope
