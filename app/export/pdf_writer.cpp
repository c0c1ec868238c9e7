#include "app/export/pdf_writer.h"

#include "app/export/cell_shapes.h"
#include "widgets/figure/drawing_painter.h"
#include "widgets/model/analyzed_run.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>

namespace blockscope {
namespace {

/// 1920x1080 is then the 13.33 by 7.5 inches of a slide.
constexpr int kPdfPixelsAnInch = 144;

/// Shaping picks variants of glyphs, such as the raised brackets beside capitals, which Qt cannot map back to
/// their characters: the text could then not be searched or copied. So it is set plainly, at the same width.
void paintSearchableText(QPainter& painter, const Drawing::Text& text) {
    QFont plain = text.font;
    if ((plain.styleStrategy() & QFont::PreferNoShaping) == 0) {
        plain.setStyleStrategy(
            static_cast<QFont::StyleStrategy>(plain.styleStrategy() | QFont::PreferNoShaping));
        // Qt would fake a bolder weight than the font has by writing the text twice.
        plain.setWeight(std::min(plain.weight(), QFont::DemiBold));
        const double spare = text.width - QFontMetricsF(plain).horizontalAdvance(text.text);
        plain.setLetterSpacing(QFont::AbsoluteSpacing, spare / static_cast<double>(text.text.size()));
    }
    painter.setFont(plain);
    painter.drawText(text.origin, text.text);
}

} // namespace

QByteArray pdfOf(const std::vector<Drawing>& pages, const QString& title, const std::stop_token& stop) {
    QBuffer file;
    file.open(QIODevice::WriteOnly);
    QPdfWriter writer(&file);
    writer.setTitle(title);
    writer.setCreator("Blockscope");
    writer.setResolution(kPdfPixelsAnInch);
    QPainter painter;
    for (const Drawing& page : pages) {
        throwIfStopped(stop);
        const QPageSize size(QSizeF(page.pixels) / kPdfPixelsAnInch, QPageSize::Inch, {},
                             QPageSize::ExactMatch);
        writer.setPageLayout({size, QPageLayout::Portrait, {}});
        if (painter.isActive())
            writer.newPage();
        else
            painter.begin(&writer);
        painter.setRenderHint(QPainter::LosslessImageRendering);
        paintDrawing(painter, withCellsAsShapes(page), QSizeF(writer.width(), writer.height()),
                     paintSearchableText);
    }
    painter.end();
    return file.data();
}

} // namespace blockscope
