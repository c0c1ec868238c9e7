#include "app/export/svg_writer.h"

#include "app/export/cell_shapes.h"
#include "app/export/markup.h"
#include "widgets/base/theme.h"

#include <QBuffer>
#include <QPainter>

namespace blockscope {
namespace {

QString svgNumber(double value) {
    return QString::number(qRound64(value * 1000) / 1000.0, 'g', 10);
}

QString svgAttribute(const char* name, const QString& value) {
    return QString(" ") + name + "=\"" + value + '"';
}

QString svgAttribute(const char* name, double value) {
    return svgAttribute(name, svgNumber(value));
}

QString svgBox(const QRectF& box) {
    return svgAttribute("x", box.x()) + svgAttribute("y", box.y()) + svgAttribute("width", box.width()) +
           svgAttribute("height", box.height());
}

QString svgColor(const char* name, const char* opacityName, const QColor& color) {
    return svgAttribute(name, color.name()) +
           (color.alpha() == 255 ? QString() : svgAttribute(opacityName, color.alphaF()));
}

QString svgPathData(const QPainterPath& path) {
    QString data;
    QPointF start;
    for (int index = 0; index < path.elementCount(); ++index) {
        const QPainterPath::Element point = path.elementAt(index);
        if (point.isMoveTo())
            start = point;
        data += QLatin1Char("MLC "[point.type]) + svgNumber(point.x) + ' ' + svgNumber(point.y);
        const bool isLast = index + 1 == path.elementCount() || path.elementAt(index + 1).isMoveTo();
        if (isLast && !point.isMoveTo() && start == point)
            data += 'Z';
    }
    return svgAttribute("d", data);
}

QString svgStroke(const QPen& pen) {
    if (pen.style() == Qt::NoPen)
        return {};
    QString text =
        svgColor("stroke", "stroke-opacity", pen.color()) + svgAttribute("stroke-width", pen.widthF());
    if (pen.capStyle() != Qt::FlatCap)
        text += svgAttribute("stroke-linecap", pen.capStyle() == Qt::RoundCap ? "round" : "square");
    if (pen.joinStyle() == Qt::RoundJoin || pen.joinStyle() == Qt::BevelJoin)
        text += svgAttribute("stroke-linejoin", pen.joinStyle() == Qt::RoundJoin ? "round" : "bevel");
    QStringList dashes;
    for (const double length : pen.dashPattern())
        dashes << svgNumber(length * pen.widthF());
    return dashes.isEmpty() ? text : text + svgAttribute("stroke-dasharray", dashes.join(' '));
}

QString svgImage(const QRectF& box, const QImage& image, const QString& attributes) {
    QBuffer png;
    image.save(&png, "PNG");
    return "<image" + svgBox(box) + attributes + svgAttribute("preserveAspectRatio", "none") +
           svgAttribute("xlink:href", "data:image/png;base64," + png.data().toBase64()) + "/>\n";
}

QString svgText(const Drawing::Text& text, QString attributes) {
    const QFont& font = text.font;
    const bool isCode = font.family() == Theme::codeFont().family();
    attributes += svgAttribute("x", text.origin.x()) + svgAttribute("y", text.origin.y()) +
                  svgColor("fill", "fill-opacity", text.color) + svgAttribute("font-size", font.pixelSize());
    if (isCode)
        attributes += svgAttribute("font-family", "'JetBrains Mono',Consolas,Menlo,monospace") +
                      svgAttribute("style", "font-variant-ligatures:none");
    if (font.weight() != QFont::Normal)
        attributes += svgAttribute("font-weight", font.weight());
    if (font.italic())
        attributes += svgAttribute("font-style", "italic");
    if (isCode && font.letterSpacing() > 0 && font.letterSpacing() != 100)
        attributes += svgAttribute("letter-spacing",
                                   (font.letterSpacing() / 100 - 1) * Theme::kCodeAdvance * font.pixelSize());
    // A viewer that takes another font then still keeps the text in its place.
    if (text.text.size() > 1)
        attributes += svgAttribute("textLength", text.width);
    return textElement("text", text.text, "xml:space=\"preserve\"" + attributes) + '\n';
}

QString svgPlacement(const Drawing::Item& item) {
    QString text = item.opacity < 1 ? svgAttribute("opacity", item.opacity) : QString();
    const QTransform& move = item.transform;
    if (move.type() == QTransform::TxTranslate)
        text +=
            svgAttribute("transform", "translate(" + svgNumber(move.dx()) + ' ' + svgNumber(move.dy()) + ')');
    else if (!move.isIdentity())
        text += svgAttribute("transform",
                             QString("matrix(%1 %2 %3 %4 %5 %6)")
                                 .arg(svgNumber(move.m11()), svgNumber(move.m12()), svgNumber(move.m21()),
                                      svgNumber(move.m22()), svgNumber(move.dx()), svgNumber(move.dy())));
    return text;
}

/// The elements inside `<svg>`.
class SvgBody {
public:
    SvgBody(const Drawing& drawing, QString idPrefix) : m_idPrefix(std::move(idPrefix)) {
        m_text = "<rect" + svgBox(QRectF({}, drawing.size)) +
                 svgAttribute("fill", drawing.background.name()) + "/>\n";
        const Drawing shapes = withCellsAsShapes(drawing);
        for (const Drawing::Item& item : shapes.items)
            add(item);
        enter(nullptr);
    }

    [[nodiscard]] QString text() const { return "<defs>\n" + m_definitions + "</defs>\n" + m_text; }

private:
    /// Returns the reference to it.
    QString define(const QString& tag, const QString& attributes, const QString& contents) {
        const QString id = m_idPrefix + QString::number(++m_defined);
        m_definitions +=
            '<' + tag + svgAttribute("id", id) + attributes + '>' + contents + "</" + tag + ">\n";
        return "url(#" + id + ')';
    }

    void enter(const Drawing::Clip* clip) {
        if (clip == m_clip)
            return;
        if (m_clip)
            m_text += m_clip->path.isEmpty() ? "</g>\n" : "</g></g>\n";
        m_clip = clip;
        if (!clip)
            return;
        const auto open = [this](const QString& shape) {
            m_text += "<g" + svgAttribute("clip-path", define("clipPath", {}, shape)) + ">\n";
        };
        open("<rect" + svgBox(clip->box) + "/>");
        if (!clip->path.isEmpty())
            open("<path" + svgPathData(clip->path) +
                 svgAttribute("clip-rule", clip->path.fillRule() == Qt::WindingFill ? "nonzero" : "evenodd") +
                 "/>");
    }

    QString defineGradient(const QLinearGradient& gradient) {
        QString stops;
        for (const auto& [offset, color] : gradient.stops())
            stops += "<stop" + svgAttribute("offset", offset) +
                     svgColor("stop-color", "stop-opacity", color) + "/>";
        return define(
            "linearGradient",
            svgAttribute("gradientUnits", "userSpaceOnUse") + svgAttribute("x1", gradient.start().x()) +
                svgAttribute("y1", gradient.start().y()) + svgAttribute("x2", gradient.finalStop().x()) +
                svgAttribute("y2", gradient.finalStop().y()),
            stops);
    }

    QString definePattern(const QBrush& brush) {
        constexpr QSize kPatternSize(8, 8);
        QImage tile(brush.style() == Qt::TexturePattern ? brush.textureImage().size() : kPatternSize,
                    QImage::Format_ARGB32_Premultiplied);
        tile.fill(Qt::transparent);
        QPainter(&tile).fillRect(tile.rect(), brush);
        return define("pattern", svgAttribute("patternUnits", "userSpaceOnUse") + svgBox(tile.rect()),
                      svgImage(tile.rect(), tile, {}));
    }

    QString fillOf(const Drawing::Shape& shape) {
        const QBrush& brush = shape.brush;
        if (brush.style() == Qt::NoBrush)
            return svgAttribute("fill", "none");
        const QString rule =
            shape.path.fillRule() == Qt::WindingFill ? svgAttribute("fill-rule", "nonzero") : "";
        if (brush.style() == Qt::SolidPattern)
            return rule + svgColor("fill", "fill-opacity", brush.color());
        if (brush.style() == Qt::LinearGradientPattern)
            return rule + svgAttribute(
                              "fill", defineGradient(*static_cast<const QLinearGradient*>(brush.gradient())));
        return rule + svgAttribute("fill", definePattern(brush));
    }

    void add(const Drawing::Item& item) {
        enter(item.clip.get());
        const QString placement = svgPlacement(item);
        if (const auto* shape = std::get_if<Drawing::Shape>(&item.what))
            m_text += "<path" + placement + fillOf(*shape) + svgStroke(shape->pen) +
                      svgPathData(shape->path) + "/>\n";
        else if (const auto* text = std::get_if<Drawing::Text>(&item.what))
            m_text += svgText(*text, placement);
        else if (const auto* picture = std::get_if<Drawing::Picture>(&item.what))
            m_text += svgImage(picture->box, picture->image, placement);
    }

    QString m_idPrefix;
    QString m_definitions;
    QString m_text;
    int m_defined = 0;
    const Drawing::Clip* m_clip = nullptr;
};

QString svgElement(const Drawing& drawing, const QString& idPrefix, const QString& head) {
    return R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink")" +
           svgAttribute("width", drawing.pixels.width()) + svgAttribute("height", drawing.pixels.height()) +
           svgAttribute("viewBox",
                        QString("0 0 %1 %2").arg(drawing.size.width()).arg(drawing.size.height())) +
           R"( font-family="Inter,Arial,Helvetica,sans-serif" fill-rule="evenodd" text-rendering="geometricPrecision">)" +
           '\n' + head + SvgBody(drawing, idPrefix).text() + "</svg>\n";
}

} // namespace

QByteArray svgOf(const Drawing& drawing) {
    QString characters;
    for (const Drawing::Item& item : drawing.items)
        if (const auto* text = std::get_if<Drawing::Text>(&item.what))
            characters += text->text;
    const QString head =
        textElement("title", drawing.title) + "\n<style>\n" + embeddedFonts(characters) + "</style>\n";
    return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + svgElement(drawing, "d", head).toUtf8();
}

QString inlineSvgOf(const Drawing& drawing, const QString& idPrefix) {
    return svgElement(drawing, idPrefix, {});
}

} // namespace blockscope
