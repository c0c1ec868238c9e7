#pragma once

#include "widgets/base/theme.h"

#include <QLabel>

#include <functional>

class QComboBox;
class QPushButton;

namespace blockscope {

/// A label that never reads its text as HTML, since much of it comes from users' files.
[[nodiscard]] QLabel* plainLabel(const QString& text, const QFont& font, const QColor& color = theme().text);
/// The same, on as many lines as it needs.
[[nodiscard]] QLabel* paragraph(const QString& text, const QFont& font, const QColor& color = theme().text);
/// Shows `sign` over its parent, at its own size and just above the playback bar.
void showNearBottom(QWidget& sign);
void setTextColor(QLabel& label, const QColor& color);
/// As `QFontMetricsF::horizontalAdvance`, but it remembers: layouts ask for the same few texts over and over.
[[nodiscard]] double advanceOf(const QString& text, const QFont& font);
/// Tooltips guess whether their text is HTML; this shows `text` as it is.
[[nodiscard]] QString plainToolTip(const QString& text);

/// From now on, the tooltip of `widget` is what `textAt` gives for the pointer's position.
void showToolTipsOf(QWidget& widget, std::function<QString(const QPoint&)> textAt);

/// A low button that triggers `action`, under a shorter name.
[[nodiscard]] QPushButton* smallButtonFor(QAction* action, const QString& text);
/// A small drop-down list, for a panel's heading or the sidebar. `name` is also its tooltip.
[[nodiscard]] QComboBox* smallChooser(const char* id, const QString& name);

} // namespace blockscope
