#include "widgets/figure/drawing.h"

#include <QPaintEngine>
#include <QPainter>
#include <QWidget>

#include <algorithm>
#include <optional>

namespace blockscope {
namespace {

/// A copy would share its glyph caches with a widget, and those belong to the GUI thread.
QFont unsharedFont(const QFont& font) {
    QFont fresh(font.family());
    fresh.setPixelSize(font.pixelSize() > 0 ? font.pixelSize() : QFontInfo(font).pixelSize());
    fresh.setWeight(font.weight());
    fresh.setItalic(font.italic());
    fresh.setHintingPreference(font.hintingPreference());
    fresh.setStyleStrategy(font.styleStrategy());
    if (font.letterSpacing() != 0)
        fresh.setLetterSpacing(font.letterSpacingType(), font.letterSpacing());
    return fresh;
}

/// As at the edge of scrolled text. It could not be read.
bool isHalfALine(const QRectF& text, const QRect& clip) {
    return (text & QRectF(clip)).height() < 0.8 * text.height();
}

bool hidesExactly(const Drawing::Item& above, const Drawing::Item& below) {
    const auto* top = std::get_if<Drawing::Shape>(&above.what);
    const auto* bottom = std::get_if<Drawing::Shape>(&below.what);
    return top && bottom && above.opacity == 1 && above.clip == below.clip && top->brush.isOpaque() &&
           bottom->pen.style() == Qt::NoPen &&
           above.transform.map(top->path) == below.transform.map(bottom->path);
}

/// The part of the drawing that `item` covers, if it is an opaque rectangle that could hide a word.
std::optional<QRectF> coverOf(const Drawing::Item& item) {
    constexpr QSizeF kSmallestCover(40, 8);
    const auto* shape = std::get_if<Drawing::Shape>(&item.what);
    if (!shape || !shape->brush.isOpaque() || item.opacity < 1 || (item.clip && !item.clip->path.isEmpty()))
        return std::nullopt;
    const QRectF box = shape->path.controlPointRect();
    QPainterPath rectangle;
    rectangle.addRect(box);
    rectangle.setFillRule(shape->path.fillRule());
    if (box.size().expandedTo(kSmallestCover) != box.size() || item.transform.isRotating() ||
        rectangle != shape->path)
        return std::nullopt;
    return item.clip ? item.transform.mapRect(box) & QRectF(item.clip->box) : item.transform.mapRect(box);
}

/// Covered text could still be selected and searched, and may be the answer to a question.
void dropCoveredText(std::vector<Drawing::Item>& items) {
    std::vector<QRectF> covers;
    std::vector<Drawing::Item> kept;
    for (auto item = items.rbegin(); item != items.rend(); ++item) {
        if (const auto* text = std::get_if<Drawing::Text>(&item->what)) {
            const double height = text->font.pixelSize() / 2.0;
            QRectF letters = item->transform.mapRect(
                QRectF(text->origin.x(), text->origin.y() - height, text->width, height));
            if (item->clip)
                letters &= QRectF(item->clip->box);
            if (std::ranges::any_of(covers,
                                    [&letters](const QRectF& cover) { return cover.contains(letters); }))
                continue;
        } else if (const std::optional<QRectF> cover = coverOf(*item)) {
            covers.push_back(*cover);
        }
        kept.push_back(std::move(*item));
    }
    items.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

class RecordingEngine : public QPaintEngine {
public:
    explicit RecordingEngine(Drawing* drawing)
        : QPaintEngine(PaintEngineFeatures(AllFeatures) & ~ObjectBoundingModeGradients), m_drawing(drawing) {}

    bool begin(QPaintDevice* /*device*/) override { return true; }
    bool end() override { return true; }
    [[nodiscard]] Type type() const override { return User; }
    void updateState(const QPaintEngineState& /*changes*/) override {}

    void drawPath(const QPainterPath& path) override { addShape(path, state->brush()); }

    using QPaintEngine::drawPolygon;
    void drawPolygon(const QPointF* points, int count, PolygonDrawMode mode) override {
        QPainterPath path;
        path.addPolygon(QList<QPointF>(points, points + count));
        path.setFillRule(mode == WindingMode ? Qt::WindingFill : Qt::OddEvenFill);
        if (mode != PolylineMode)
            path.closeSubpath();
        addShape(path, mode == PolylineMode ? QBrush() : state->brush());
    }

    void drawTextItem(const QPointF& origin, const QTextItem& run) override {
        if (run.text().trimmed().isEmpty() || state->pen().color().alpha() == 0)
            return;
        const QRectF bounds(origin.x(), origin.y() - run.ascent(), run.width(), run.ascent() + run.descent());
        add({.what = Drawing::Text{origin, run.text(), unsharedFont(run.font()), state->pen().color(),
                                   run.width()}},
            bounds);
    }

    void drawPixmap(const QRectF& box, const QPixmap& pixmap, const QRectF& part) override {
        addPicture(box, pixmap.toImage(), part, true);
    }

    void drawImage(const QRectF& box, const QImage& image, const QRectF& part,
                   Qt::ImageConversionFlags /*flags*/) override {
        addPicture(box, image, part, state->renderHints().testFlag(QPainter::SmoothPixmapTransform));
    }

private:
    void addShape(const QPainterPath& path, QBrush brush) {
        QPen pen = state->pen();
        if (pen.style() == Qt::NoPen || pen.color().alpha() == 0)
            pen = Qt::NoPen;
        else if (pen.isCosmetic())
            pen =
                QPen(pen.color(), std::max(1.0, pen.widthF()), pen.style(), pen.capStyle(), pen.joinStyle());
        if (brush.style() == Qt::TexturePattern)
            brush = QBrush(brush.textureImage());
        else if (brush.style() == Qt::SolidPattern && brush.color().alpha() == 0)
            brush = {};
        if (pen.style() == Qt::NoPen && brush.style() == Qt::NoBrush)
            return;
        const double reach = pen.style() == Qt::NoPen ? 0 : pen.widthF();
        add({.what = Drawing::Shape{path, pen, brush}},
            path.controlPointRect().adjusted(-reach, -reach, reach, reach));
    }

    void addPicture(const QRectF& box, const QImage& image, const QRectF& part, bool isSmooth) {
        QImage shown = image.copy(part.toAlignedRect());
        shown.setDevicePixelRatio(1);
        add({.what = Drawing::Picture{box, shown, isSmooth}}, box);
    }

    [[nodiscard]] Drawing::Clip presentClip() const {
        const QRegion widget = systemClip();
        Drawing::Clip clip{widget.isEmpty() ? QRect({}, m_drawing->size) : widget.boundingRect()};
        if (!painter()->hasClipping())
            return clip;
        const QPainterPath own = state->transform().map(painter()->clipPath());
        clip.box &= own.controlPointRect().toAlignedRect();
        constexpr int kElementsOfRectangle = 5;
        if (own.elementCount() > kElementsOfRectangle)
            clip.path = own;
        return clip;
    }

    void add(Drawing::Item item, const QRectF& bounds) {
        item.transform = state->transform();
        item.opacity = state->opacity();
        item.isAntialiased = state->renderHints().testFlag(QPainter::Antialiasing);
        const QRectF placed = item.transform.mapRect(bounds);
        const Drawing::Clip clip = presentClip();
        if (!placed.intersects(clip.box) ||
            (std::holds_alternative<Drawing::Text>(item.what) && isHalfALine(placed, clip.box)))
            return;
        if (!clip.path.isEmpty() || !QRectF(clip.box).contains(placed)) {
            if (!m_lastClip || *m_lastClip != clip)
                m_lastClip = std::make_shared<const Drawing::Clip>(clip);
            item.clip = m_lastClip;
        }
        // A viewer that smooths edges would show a rim of the background below.
        if (!m_drawing->items.empty() && hidesExactly(item, m_drawing->items.back()))
            m_drawing->items.pop_back();
        m_drawing->items.push_back(std::move(item));
    }

    Drawing* m_drawing;
    std::shared_ptr<const Drawing::Clip> m_lastClip;
};

class RecordingDevice : public QPaintDevice {
public:
    RecordingDevice(Drawing* drawing, const QWidget* widget) : m_engine(drawing), m_widget(widget) {}

    [[nodiscard]] QPaintEngine* paintEngine() const override { return &m_engine; }

protected:
    [[nodiscard]] int metric(PaintDeviceMetric wanted) const override {
        switch (wanted) {
        case PdmWidth:
            return m_widget->width();
        case PdmHeight:
            return m_widget->height();
        case PdmDepth:
            return 32;
        case PdmDevicePixelRatio:
            return 1;
        case PdmDevicePixelRatioScaled:
            return qRound(devicePixelRatioFScale());
        default:
            return m_widget->logicalDpiX();
        }
    }

private:
    mutable RecordingEngine m_engine;
    const QWidget* m_widget;
};

} // namespace

Drawing recordDrawing(QWidget& widget) {
    Drawing drawing{.size = widget.size(),
                    .pixels = widget.size(),
                    .background = widget.palette().color(QPalette::Window)};
    RecordingDevice device(&drawing, &widget);
    QPainter painter(&device);
    widget.render(&painter, {}, {}, QWidget::DrawChildren);
    painter.end();
    dropCoveredText(drawing.items);
    return drawing;
}

} // namespace blockscope
