#pragma once

#include "app/export/export_source.h"

namespace blockscope {

/// Each is named by its files' ending.
enum class ExportFormat : std::uint8_t { Png, Svg, Pdf, Gif, Html, Trace, Perfetto, Csv };
template <>
struct EnumNames<ExportFormat> {
    static constexpr std::array kNames{"png", "svg", "pdf", "gif", "html", "bstrace", "json", "csv"};
};

[[nodiscard]] inline std::optional<ExportFormat> exportFormatOf(const QString& path) {
    return path.contains('.') ? enumNamed<ExportFormat>(path.section('.', -1).toLower().toStdString())
                              : std::nullopt;
}

/// How playback becomes a GIF.
struct Animation {
    static constexpr QSize kUsualSize{1280, 720};
    static constexpr int kMostFrames = 1000;

    /// A run with fewer steps has a frame for each.
    int frames = 80;
    /// Without the pause at the end. If empty, eight, or 0.8 a step if that is less, as in the window.
    std::optional<double> seconds;
};

/// One file to write. A report takes only the theme and the words of `figure`, and data take none of it.
struct ExportOrder {
    QString path;
    ExportFormat format = ExportFormat::Png;
    FigureSpec figure;
    Animation animation;
};

} // namespace blockscope
