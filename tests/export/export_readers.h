#pragma once

#include <QImage>
#include <QStringList>

#include <vector>

/// Exports are read back by programs and parsers that had no part in writing them.
namespace blockscope::test {

/// What a program prints. It must succeed, and print no warning.
[[nodiscard]] QByteArray outputOfTool(const QString& program, const QStringList& arguments);

/// By page, with single spaces between words.
[[nodiscard]] QStringList pdfPageTexts(const QString& path);
/// The first page, at 144 pixels an inch.
[[nodiscard]] QImage renderedPdf(const QString& path);
[[nodiscard]] QImage renderedSvg(const QString& path);

/// An SVG or HTML file, which must be well-formed XML.
struct ReadMarkup {
    /// Each as often as it occurs.
    QStringList elements;
    QStringList ids;
    /// The values of all `href` and `src`.
    QStringList links;
    /// Outside `<style>`.
    QString text;
    QString style;
};
[[nodiscard]] ReadMarkup readMarkup(const QString& path);

struct GifFrame {
    QImage picture;
    int delayMs = 0;
};
[[nodiscard]] std::vector<GifFrame> gifFrames(const QString& path);

/// The share of small squares whose mean colors are far apart, so that the edges of letters do not count.
[[nodiscard]] double shareThatDiffers(const QImage& one, const QImage& other);

} // namespace blockscope::test
