#pragma once

#include <QFont>
#include <QImage>
#include <QPainterPath>
#include <QPen>

#include <memory>
#include <variant>
#include <vector>

class QWidget;

namespace blockscope {

/// What a widget painted, as a list. Every format is made from it, on any one thread at a time.
struct Drawing {
    struct Shape {
        QPainterPath path;
        QPen pen{Qt::NoPen};
        QBrush brush;
    };
    /// A run of one font and color.
    struct Text {
        /// The left end of the baseline.
        QPointF origin;
        QString text;
        QFont font;
        QColor color;
        double width = 0;
    };
    struct Picture {
        QRectF box;
        QImage image;
        /// False where each pixel is a cell, which must keep its edges.
        bool isSmooth = false;
    };
    /// In the drawing's own coordinates.
    struct Clip {
        QRect box;
        /// Unless it is empty, it clips too.
        QPainterPath path;

        bool operator==(const Clip&) const = default;
    };
    struct Item { // NOLINT(bugprone-exception-escape): in std::variant, whose parts all move without throwing
        std::variant<Shape, Text, Picture> what;
        QTransform transform;
        /// May be null. Neighbors with the same clip share the object.
        std::shared_ptr<const Clip> clip;
        double opacity = 1;
        bool isAntialiased = false;
    };

    QString title;
    /// The items count in units of `size`. `pixels` is how large that is to come out.
    QSize size;
    QSize pixels;
    QColor background;
    std::vector<Item> items;
};

/// Of `widget` and its children. Text that is scrolled out of view or covered is left out.
[[nodiscard]] Drawing recordDrawing(QWidget& widget);

} // namespace blockscope
