#include "widgets/figure/drawing_painter.h"

#include <QPainter>
#include <QtMath>

#include <algorithm>

namespace blockscope {
namespace {

void paintDrawnItem(QPainter& painter, const Drawing::Item& item, const TextPainter& paintText) {
    painter.setOpacity(item.opacity);
    painter.setRenderHint(QPainter::Antialiasing, item.isAntialiased);
    if (const auto* shape = std::get_if<Drawing::Shape>(&item.what)) {
        painter.setPen(shape->pen);
        painter.setBrush(shape->brush);
        painter.drawPath(shape->path);
    } else if (const auto* text = std::get_if<Drawing::Text>(&item.what)) {
        painter.setPen(text->color);
        painter.setFont(text->font);
        if (paintText)
            paintText(painter, *text);
        else
            painter.drawText(text->origin, text->text);
    } else {
        const auto& picture = std::get<Drawing::Picture>(item.what);
        painter.setRenderHint(QPainter::SmoothPixmapTransform, picture.isSmooth);
        painter.drawImage(picture.box, picture.image);
    }
}

} // namespace

void paintDrawing(QPainter& painter, const Drawing& drawing, const QSizeF& area,
                  const TextPainter& paintText) {
    const QTransform stretch =
        QTransform::fromScale(area.width() / drawing.size.width(), area.height() / drawing.size.height());
    painter.save();
    painter.fillRect(QRectF({}, area), drawing.background);
    const Drawing::Clip* clip = nullptr;
    for (const Drawing::Item& item : drawing.items) {
        if (clip != item.clip.get()) {
            clip = item.clip.get();
            painter.setTransform(stretch);
            if (clip)
                painter.setClipRect(clip->box);
            else
                painter.setClipping(false);
            if (clip && !clip->path.isEmpty())
                painter.setClipPath(clip->path, Qt::IntersectClip);
        }
        if (const QTransform wanted = item.transform * stretch; wanted != painter.transform())
            painter.setTransform(wanted);
        paintDrawnItem(painter, item, paintText);
    }
    painter.restore();
}

QImage imageOf(const Drawing& drawing) {
    // Between whole scales, hairlines would come out uneven or vanish, and so would single cells.
    constexpr double kFineScale = 3;
    const double scale = static_cast<double>(drawing.pixels.width()) / drawing.size.width();
    const bool isDirect = scale >= kFineScale || drawing.pixels == drawing.size * qRound(scale);
    QImage image(isDirect ? drawing.pixels : drawing.size * std::max(2, qCeil(scale)), QImage::Format_RGB32);
    if (image.isNull())
        throw std::bad_alloc();
    QPainter painter(&image);
    paintDrawing(painter, drawing, image.size());
    painter.end();
    return image.scaled(drawing.pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
}

} // namespace blockscope
