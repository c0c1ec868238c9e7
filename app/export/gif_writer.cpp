#include "app/export/gif_writer.h"

#include "gpu/support/error.h"
#include "widgets/base/theme.h"

#include <cgif.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

namespace blockscope {
namespace {

/// One entry stays free, for the pixels that a frame leaves as they are.
constexpr std::size_t kGifColors = 255;

int squaredColorDistance(QRgb one, QRgb other) {
    const int red = qRed(one) - qRed(other);
    const int green = qGreen(one) - qGreen(other);
    const int blue = qBlue(one) - qBlue(other);
    return 3 * red * red + 4 * green * green + 2 * blue * blue;
}

QHash<QRgb, int> countGifColors(const std::vector<QImage>& samples) {
    QHash<QRgb, int> counts;
    for (const QImage& sample : samples) {
        const auto* pixel = reinterpret_cast<const QRgb*>(sample.constBits());
        for (const QRgb* end = pixel + static_cast<qsizetype>(sample.width()) * sample.height();
             pixel < end;) {
            const QRgb* first = pixel;
            while (pixel < end && *pixel == *first)
                ++pixel;
            counts[*first] += static_cast<int>(pixel - first);
        }
    }
    // Frames between the samples may show any of these.
    constexpr int kPixelsOfUnseen = 400;
    constexpr int kRampSteps = 32;
    for (const QColor& color : theme().blocks)
        counts[color.rgb()] += kPixelsOfUnseen;
    for (int step = 0; step <= kRampSteps; ++step)
        counts[theme().values.at(static_cast<double>(step) / kRampSteps).rgb()] += kPixelsOfUnseen;
    return counts;
}

/// Takes, again and again, the color whose absence would show most. Flat areas so keep their exact colors.
std::vector<QRgb> chooseGifPalette(const QHash<QRgb, int>& counts) {
    struct Candidate {
        QRgb color = 0;
        double weight = 0;
        int distance = INT_MAX;
    };
    std::vector<Candidate> candidates;
    for (auto each = counts.begin(); each != counts.end(); ++each)
        candidates.push_back({each.key(), static_cast<double>(each.value())});
    std::ranges::sort(candidates, {}, &Candidate::color);
    std::vector<QRgb> palette;
    while (palette.size() < std::min(kGifColors, candidates.size())) {
        const Candidate* worst = candidates.data();
        for (const Candidate& each : candidates)
            if (each.weight * each.distance > worst->weight * worst->distance)
                worst = &each;
        const QRgb chosen = palette.emplace_back(worst->color);
        for (Candidate& each : candidates)
            each.distance = std::min(each.distance, squaredColorDistance(each.color, chosen));
    }
    return palette;
}

void requireGifStep(bool worked) {
    if (!worked)
        throw Error("the GIF could not be encoded", "Choose a smaller size, or fewer frames.");
}

} // namespace

GifWriter::GifWriter(const std::vector<QImage>& samples)
    : m_palette(chooseGifPalette(countGifColors(samples))) {
    for (const QRgb color : m_palette)
        for (const int part : {qRed(color), qGreen(color), qBlue(color)})
            m_paletteBytes.push_back(static_cast<std::uint8_t>(part));
    CGIF_Config config{};
    config.pGlobalPalette = m_paletteBytes.data();
    config.numGlobalPaletteEntries = static_cast<std::uint16_t>(m_palette.size());
    config.attrFlags = CGIF_ATTR_IS_ANIMATED;
    config.width = static_cast<std::uint16_t>(samples.front().width());
    config.height = static_cast<std::uint16_t>(samples.front().height());
    config.pContext = &m_file;
    config.pWriteFn = [](void* file, const std::uint8_t* bytes, std::size_t count) {
        static_cast<QByteArray*>(file)->append(reinterpret_cast<const char*>(bytes),
                                               static_cast<qsizetype>(count));
        return 0;
    };
    m_gif = cgif_newgif(&config); // NOLINT(cppcoreguidelines-prefer-member-initializer)
    requireGifStep(m_gif != nullptr);
}

GifWriter::~GifWriter() {
    if (m_gif)
        cgif_close(m_gif);
}

std::uint8_t GifWriter::entryFor(QRgb color) {
    if (const auto known = m_entries.constFind(color); known != m_entries.constEnd())
        return *known;
    const auto nearest = std::ranges::min_element(
        m_palette, {}, [color](QRgb each) { return squaredColorDistance(each, color); });
    return m_entries[color] = static_cast<std::uint8_t>(nearest - m_palette.begin());
}

void GifWriter::add(const QImage& frame, double seconds) {
    std::vector<std::uint8_t> entries(static_cast<std::size_t>(frame.width()) * frame.height());
    const auto* pixels = reinterpret_cast<const QRgb*>(frame.constBits());
    std::uint8_t* out = entries.data();
    for (std::size_t at = 0, count = entries.size(); at < count; ++at)
        out[at] = at > 0 && pixels[at] == pixels[at - 1] ? out[at - 1] : entryFor(pixels[at]);
    // Browsers slow down what is quicker than 0.02 s.
    constexpr long kFewestHundredths = 2;
    CGIF_FrameConfig config{};
    config.pImageData = out;
    config.genFlags = CGIF_FRAME_GEN_USE_TRANSPARENCY | CGIF_FRAME_GEN_USE_DIFF_WINDOW;
    config.delay = static_cast<std::uint16_t>(std::max(kFewestHundredths, std::lround(seconds * 100)));
    requireGifStep(cgif_addframe(m_gif, &config) == CGIF_OK);
}

QByteArray GifWriter::finish() {
    requireGifStep(cgif_close(std::exchange(m_gif, nullptr)) == CGIF_OK);
    return m_file;
}

} // namespace blockscope
