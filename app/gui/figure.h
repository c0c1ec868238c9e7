#pragma once

#include "widgets/selection.h"

#include <QWidget>

namespace blockscope {

enum class View : std::uint8_t { Heatmap, Timeline, Window };
template <>
struct EnumNames<View> {
    static constexpr std::array kNames{"heatmap", "timeline", "window"};
};

/// In pixels.
[[nodiscard]] QSize defaultPictureSize(View view);
/// Below this, text would be cut off.
[[nodiscard]] QSize smallestPictureSize(View view);

/// The heatmap or the timeline under the run's header, without controls. It keeps what `shown` shows now.
class Figure : public QWidget {
    Q_OBJECT

public:
    Figure(View view, const Selection& shown, QWidget* parent = nullptr);
};

/// Lays out `page` off screen and calls `done` with its picture, once that is final. A larger picture has
/// larger text and finer lines, rather than more room.
void renderOffScreen(QWidget* page, View view, QSize pixels, const std::function<void(const QImage&)>& done);

/// The file appears whole or not at all. Throws `Error`.
void savePng(const QImage& picture, const QString& path);

} // namespace blockscope
