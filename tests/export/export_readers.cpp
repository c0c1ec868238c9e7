#include "tests/export/export_readers.h"

#include "tests/widgets/user_actions.h"

#include <QFile>
#include <QImageReader>
#include <QProcess>
#include <QXmlStreamReader>

namespace blockscope::test {

QByteArray outputOfTool(const QString& program, const QStringList& arguments) {
    QProcess tool;
    tool.start(program, arguments);
    EXPECT_TRUE(tool.waitForFinished(kPatienceMs))
        << program.toStdString() << ": run scripts/install-packages test";
    EXPECT_EQ(tool.exitCode(), 0);
    EXPECT_EQ(QString(tool.readAllStandardError()), "");
    return tool.readAllStandardOutput();
}

QStringList pdfPageTexts(const QString& path) {
    QStringList pages = QString(outputOfTool("pdftotext", {"-raw", path, "-"})).split('\f');
    pages.removeLast();
    for (QString& page : pages)
        page = page.simplified();
    return pages;
}

QImage renderedPdf(const QString& path) {
    return QImage::fromData(outputOfTool("pdftoppm", {"-r", "144", "-singlefile", path}));
}

QImage renderedSvg(const QString& path) {
    return QImage::fromData(outputOfTool("rsvg-convert", {path}));
}

ReadMarkup readMarkup(const QString& path) {
    QFile file(path);
    EXPECT_TRUE(file.open(QIODevice::ReadOnly));
    QXmlStreamReader reader(&file);
    ReadMarkup read;
    while (!reader.atEnd()) {
        reader.readNext();
        if (reader.isCharacters())
            read.text += reader.text();
        if (!reader.isStartElement())
            continue;
        read.elements << reader.name().toString();
        for (const QXmlStreamAttribute& attribute : reader.attributes()) {
            if (attribute.name() == u"href" || attribute.name() == u"src")
                read.links << attribute.value().toString();
            if (attribute.name() == u"id")
                read.ids << attribute.value().toString();
        }
        if (reader.name() == u"style")
            read.style += reader.readElementText();
    }
    EXPECT_FALSE(reader.hasError()) << reader.errorString().toStdString() << " at line "
                                    << reader.lineNumber();
    return read;
}

std::vector<GifFrame> gifFrames(const QString& path) {
    QImageReader reader(path, "gif");
    EXPECT_EQ(reader.loopCount(), -1) << "it is to loop for ever";
    std::vector<GifFrame> frames;
    for (QImage picture; reader.read(&picture);)
        frames.push_back({picture.copy(), reader.nextImageDelay()});
    return frames;
}

double shareThatDiffers(const QImage& one, const QImage& other) {
    constexpr QSize kSquares(120, 68);
    constexpr int kFarApart = 32;
    const QImage left = one.scaled(kSquares, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    const QImage right = other.scaled(kSquares, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    int different = 0;
    for (int y = 0; y < kSquares.height(); ++y) {
        for (int x = 0; x < kSquares.width(); ++x) {
            const QRgb a = left.pixel(x, y);
            const QRgb b = right.pixel(x, y);
            const int apart = std::max({std::abs(qRed(a) - qRed(b)), std::abs(qGreen(a) - qGreen(b)),
                                        std::abs(qBlue(a) - qBlue(b))});
            different += apart > kFarApart ? 1 : 0;
        }
    }
    return static_cast<double>(different) / (kSquares.width() * kSquares.height());
}

} // namespace blockscope::test
