#pragma once

#include <QHash>
#include <QImage>

#include <vector>

struct st_gif;

namespace blockscope {

/// An animated GIF that loops, made in memory. One thread at a time may use it. Its calls throw `Error`.
class GifWriter {
public:
    /// All frames share a palette, chosen for `samples` and the theme, so that no color flickers and a frame
    /// stores only what has changed. Frames have the size of the samples, of which there is at least one.
    explicit GifWriter(const std::vector<QImage>& samples);
    ~GifWriter();
    GifWriter(const GifWriter&) = delete;
    GifWriter& operator=(const GifWriter&) = delete;

    void add(const QImage& frame, double seconds);
    /// The file. Call it once.
    [[nodiscard]] QByteArray finish();

private:
    [[nodiscard]] std::uint8_t entryFor(QRgb color);

    std::vector<QRgb> m_palette;
    std::vector<std::uint8_t> m_paletteBytes;
    QHash<QRgb, std::uint8_t> m_entries;
    QByteArray m_file;
    st_gif* m_gif = nullptr;
};

} // namespace blockscope
