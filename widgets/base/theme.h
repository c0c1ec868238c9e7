#pragma once

#include "gpu/support/enum_names.h"

#include <QColor>
#include <QFont>

#include <array>
#include <vector>

class QApplication;

namespace blockscope {

/// What a piece of text or a mark says about the run.
enum class Tone : std::uint8_t { Neutral, Good, Warning, Bad };

/// Evenly spaced colors to blend between.
struct ColorRamp {
    std::vector<QColor> stops;

    /// `position` runs from 0 to 1.
    [[nodiscard]] QColor at(double position) const;
};

enum class Shade : std::uint8_t { Light, Dark };
template <>
struct EnumNames<Shade> {
    static constexpr std::array kNames{"light", "dark"};
};

/// What the user can set about the appearance.
struct ThemeSettings {
    static constexpr int kSmallestPercent = 100;
    /// A presentation on a large screen goes beyond it.
    static constexpr int kLargestPercent = 200;

    Shade shade = Shade::Light;
    int textPercent = 100;

    bool operator==(const ThemeSettings&) const = default;
};

/// Every color and font of the window. The palettes stay apart under the common kinds of color blindness.
struct Theme {
    QColor page{0xf3f5f8};
    QColor panel{0xffffff};
    QColor plot{0xfafbfd};
    QColor border{0xdce1e9};
    QColor text{0x1c2330};
    QColor muted{0x5b6677};
    QColor faint{0x9aa4b3};
    QColor accent{0x1d5fc2};
    QColor accentSoft{0xe3edfc};

    QColor neutralSoft{0xe6eaf0};
    QColor good{0x14693c};
    QColor goodSoft{0xe0f3e7};
    QColor warning{0x8f5b00};
    QColor warningSoft{0xfdf1d7};
    QColor bad{0xb3231c};
    QColor badSoft{0xfdebe9};

    QColor emptyCell{0xe4e6ea};
    QColor calmCell{0xcfe0f2};
    QColor contestedCell{0x4a5261};
    QColor warningCell{0xf0b840};
    QColor badCell{0xc9372c};
    QColor notFiniteCell{0xcc79a7};
    QColor hatch{0xf2705f};

    QColor keyword{0x7a3db8};
    QColor builtIn{0x1d5fc2};
    QColor literal{0x0b6e6e};
    QColor comment{0x667182};

    /// Okabe and Ito's palette, then colors of Paul Tol's muted one.
    std::vector<QColor> blocks{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0x332288,
                               0x999933, 0x882255, 0x44aa99, 0xd55e00, 0xddcc77, 0xaa4499};
    /// Viridis without its palest end, for more blocks than `blocks` has colors.
    ColorRamp manyBlocks{{0x440154, 0x46327e, 0x365c8d, 0x277f8e, 0x1fa187, 0x4ac16d, 0xa0da39}};
    /// Cividis.
    ColorRamp values{{0x00224e, 0x213b6e, 0x4c556c, 0x6c6e72, 0x8e8978, 0xb1a570, 0xd9c55c, 0xfee838}};

    [[nodiscard]] QColor ink(Tone tone) const;
    [[nodiscard]] QColor wash(Tone tone) const;
    /// The text color that reads best on `fill`.
    [[nodiscard]] QColor inkOn(const QColor& fill) const;

    /// No text is smaller than this at 100%. A presentation is laid out as 853 x 480 pixels are at 100%, so
    /// that this becomes 18 pixels at 720p.
    static constexpr int kSmallestTextPixels = 12;
    /// `pixels` is the size at 100%: these three apply `kSmallestTextPixels` and `scaled`.
    [[nodiscard]] static QFont font(int pixels = 13);
    [[nodiscard]] static QFont strongFont(int pixels = 13);
    [[nodiscard]] static QFont codeFont(int pixels = 12);
    /// Width of one character of `codeFont`, as a share of its size.
    static constexpr double kCodeAdvance = 0.6;
};

/// Any thread may call these four.
[[nodiscard]] ThemeSettings themeSettings();
[[nodiscard]] const Theme& theme();
/// A length that goes with text, such as a margin or a row's height, at the present text size.
[[nodiscard]] int scaled(int pixels);
[[nodiscard]] double scaled(double pixels);

/// Widgets read their colors and sizes when they are made, so make them anew after this.
void setTheme(const ThemeSettings& wanted);

/// Loads the embedded fonts and styles every widget. Call it once, before the first widget is made.
void installTheme(QApplication& application);

} // namespace blockscope
