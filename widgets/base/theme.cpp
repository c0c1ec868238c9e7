#include "widgets/base/theme.h"

#include "widgets/base/theme_scope.h"

#include <QApplication>
#include <QDir>
#include <QFontDatabase>
#include <QIcon>
#include <QPalette>
#include <QRegularExpression>
#include <QToolTip>

#include <algorithm>
#include <atomic>
#include <cmath>

namespace blockscope {
namespace {

constexpr auto kStyleSheet = R"(
QToolTip { background: @text; color: @panel; border: none; padding: 5px; }
blockscope--Panel { background: @panel; border: 1px solid @border; border-radius: 8px; }
blockscope--Sidebar { background: @panel; border-right: 1px solid @border; }
QLabel#quotedLines { background: @badSoft; border-radius: 6px; padding: 4px; }
QFrame#note { background: @page; border-radius: 6px; }
QFrame#problem { background: @badSoft; border: 1px solid @bad; border-radius: 8px; }
QFrame#problem QPlainTextEdit { background: @panel; border-radius: 5px; }
QFrame#busy, QFrame#replayOffer { background: @accentSoft; border: 1px solid @accent; border-radius: 8px; }
QFrame#hint { background: @accentSoft; border-radius: 8px; }
QFrame#popup { background: @panel; border: 1px solid @faint; }
QFrame#dropHint { background: @accentSoft; border: 2px dashed @accent; border-radius: 8px; }
QWidget#contents { background: @panel; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QSplitter::handle { background: transparent; }
QPushButton { background: @panel; color: @text; border: 1px solid @border; border-radius: 5px; padding: 5px 11px; }
blockscope--SegmentedControl QPushButton, blockscope--Sidebar QPushButton { padding: 5px 7px; }
QPushButton:hover, QPushButton:focus { border-color: @accent; outline: none; }
QPushButton:checked { background: @accentSoft; color: @accent; border-color: @accent; }
QPushButton:checked:focus { border-color: @text; }
QPushButton:disabled { color: @faint; }
QPushButton::menu-indicator { image: none; width: 0; }
QPushButton#primary { background: @accent; color: @panel; border-color: @accent; padding: 5px 4px; }
QPushButton#primary:focus, QPushButton#primary:pressed { border-color: @text; }
QPushButton#primary:disabled { background: @faint; border-color: @faint; }
QPushButton[quiet="true"] { background: transparent; color: @muted; border-color: transparent; padding: 1px 6px; }
QPushButton[quiet="true"]:hover, QPushButton[quiet="true"]:focus { border-color: @accent; }
QPushButton[quiet="true"]:disabled { color: @faint; }
QMenuBar { background: @panel; color: @text; border-bottom: 1px solid @border; padding: 1px 4px; }
QMenuBar::item { padding: 4px 9px; border-radius: 4px; }
QMenuBar::item:selected { background: @accentSoft; color: @accent; }
QComboBox, QSpinBox, QLineEdit[field="true"], QPlainTextEdit[field="true"] {
    background: @panel; color: @text; border: 1px solid @border; border-radius: 5px; }
QComboBox { padding: 4px 0 4px 8px; combobox-popup: 0; }
QSpinBox { padding: 1px 4px; }
QLineEdit[field="true"] { padding: 3px 4px; }
QComboBox:focus, QSpinBox:focus, QLineEdit[field="true"]:focus, QPlainTextEdit[field="true"]:focus { border-color: @accent; }
QComboBox:disabled, QSpinBox:disabled { color: @faint; }
QComboBox::drop-down { border: none; width: 20px; }
QComboBox::down-arrow { image: url(:/icons/chevron.png); width: 10px; height: 10px; }
QMenu { background: @panel; color: @text; border: 1px solid @faint; padding: 4px; }
QMenu::item { padding: 4px 18px 4px 12px; border-radius: 4px; }
QMenu::item:selected { background: @accentSoft; color: @accent; }
QMenu::item:disabled { color: @faint; }
QMenu::separator { height: 1px; background: @border; margin: 4px; }
QSlider { min-height: 18px; }
QSlider::groove:horizontal { height: 4px; background: @border; border-radius: 2px; }
QSlider::sub-page:horizontal { background: @accent; border-radius: 2px; }
QSlider::handle:horizontal { background: @panel; border: 2px solid @accent; width: 12px; margin: -6px 0;
                             border-radius: 7px; }
QSlider::handle:horizontal:focus { background: @accent; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 8px; }
QScrollBar:horizontal { height: 8px; }
QScrollBar::handle { background: @faint; border-radius: 2px; margin: 2px; min-height: 24px; min-width: 4px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QProgressBar { background: transparent; border: none; }
QProgressBar::chunk { background: @accent; }
)";

QString styleSheetOf(const Theme& colors) {
    QString sheet = kStyleSheet;
    // A name comes before any that is its prefix.
    for (const auto& [name, color] : {std::pair{"@accentSoft", colors.accentSoft},
                                      {"@accent", colors.accent},
                                      {"@badSoft", colors.badSoft},
                                      {"@bad", colors.bad},
                                      {"@border", colors.border},
                                      {"@panel", colors.panel},
                                      {"@faint", colors.faint},
                                      {"@muted", colors.muted},
                                      {"@page", colors.page},
                                      {"@text", colors.text}})
        sheet.replace(name, color.name());
    return sheet;
}

/// Hairlines stay as they are. The rest goes by whole steps, so that a radius stays half of its width.
QString withScaledLengths(const QString& sheet) {
    QString result;
    qsizetype copied = 0;
    for (const QRegularExpressionMatch& length : QRegularExpression(R"((\d+)px)").globalMatch(sheet)) {
        const int pixels = length.captured(1).toInt();
        result += sheet.mid(copied, length.capturedStart() - copied) +
                  QString::number(pixels == 1 ? 1 : pixels * themeSettings().textPercent / 100);
        copied = length.capturedEnd(1);
    }
    return result + sheet.mid(copied);
}

std::atomic<ThemeSettings> currentTheme;

Theme darkTheme() {
    return {.page = 0x12161d,
            .panel = 0x1c222c,
            .plot = 0x181d26,
            .border = 0x39424f,
            .text = 0xe8ecf2,
            .muted = 0xaab4c3,
            .faint = 0x6b7686,
            .accent = 0x7db2ff,
            .accentSoft = 0x22385a,
            .neutralSoft = 0x2b333f,
            .good = 0x74d69b,
            .goodSoft = 0x173828,
            .warning = 0xf2c25c,
            .warningSoft = 0x403213,
            .bad = 0xff9087,
            .badSoft = 0x472121,
            .emptyCell = 0x303845,
            .calmCell = 0x39567a,
            .contestedCell = 0xb4bcc9,
            .badCell = 0xe5534b,
            .keyword = 0xcba6f7,
            .builtIn = 0x7db2ff,
            .literal = 0x6fd6cf,
            .comment = 0x929dad,
            // The darkest colors of the light theme would vanish here, so paler ones stand in.
            .blocks = {0x2f8fd0, 0xe69f00, 0x009e73, 0xcc79a7, 0x8fd0f5, 0xf0e442, 0x999933, 0xc4457f,
                       0x44aa99, 0xd55e00, 0xddcc77, 0xbb66b0},
            .manyBlocks = {{0x5c4ba3, 0x3f6bb0, 0x2a8a9c, 0x1fa187, 0x4ac16d, 0xa0da39, 0xfde725}}};
}

QPalette paletteOf(const Theme& colors) {
    QPalette palette(colors.panel, colors.page);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(role, colors.text);
        palette.setColor(QPalette::Disabled, role, colors.faint);
    }
    palette.setColor(QPalette::PlaceholderText, colors.muted);
    palette.setColor(QPalette::Link, colors.accent);
    palette.setColor(QPalette::AlternateBase, colors.page);
    palette.setColor(QPalette::Base, colors.panel);
    palette.setColor(QPalette::Highlight, colors.accent);
    palette.setColor(QPalette::HighlightedText, colors.panel);
    return palette;
}

QFont fontOf(const char* family, int pixels, QFont::Weight weight) {
    QFont font(family);
    font.setPixelSize(scaled(std::max(pixels, Theme::kSmallestTextPixels)));
    font.setWeight(weight);
    font.setHintingPreference(QFont::PreferVerticalHinting);
    // Colored fringes suit one screen only, and these pixels end up on slides.
    font.setStyleStrategy(QFont::NoSubpixelAntialias);
    return font;
}

} // namespace

QColor ColorRamp::at(double position) const {
    const double scaled = std::clamp(position, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
    const std::size_t low = std::min(static_cast<std::size_t>(scaled), stops.size() - 2);
    const double share = scaled - static_cast<double>(low);
    const auto blend = [share](int from, int to) { return qRound(std::lerp(from, to, share)); };
    const QColor& from = stops[low];
    const QColor& to = stops[low + 1];
    return {blend(from.red(), to.red()), blend(from.green(), to.green()), blend(from.blue(), to.blue())};
}

QColor Theme::ink(Tone tone) const {
    return std::array{muted, good, warning, bad}.at(static_cast<std::size_t>(tone));
}

QColor Theme::wash(Tone tone) const {
    return std::array{neutralSoft, goodSoft, warningSoft, badSoft}.at(static_cast<std::size_t>(tone));
}

QColor Theme::inkOn(const QColor& fill) const {
    // Where the two inks give the same contrast.
    constexpr double kMiddleLuminance = 0.2;
    const auto linear = [](double part) { return std::pow(part, 2.2); };
    const bool isPale =
        0.2126 * linear(fill.redF()) + 0.7152 * linear(fill.greenF()) + 0.0722 * linear(fill.blueF()) >
        kMiddleLuminance;
    return isPale == (text.lightness() < panel.lightness()) ? text : panel;
}

QFont Theme::font(int pixels) {
    return fontOf("Inter", pixels, QFont::Normal);
}

QFont Theme::strongFont(int pixels) {
    return fontOf("Inter", pixels, QFont::DemiBold);
}

QFont Theme::codeFont(int pixels) {
    QFont font = fontOf("JetBrains Mono", pixels, QFont::Normal);
    // Without shaping there are no ligatures, so that `!=` and `<<<` look as they are typed.
    font.setStyleStrategy(static_cast<QFont::StyleStrategy>(font.styleStrategy() | QFont::PreferNoShaping));
    return font;
}

ThemeSettings themeSettings() {
    const std::optional<ThemeSettings> own = ThemeScope::current();
    return own ? *own : currentTheme.load();
}

const Theme& theme() {
    static const Theme light;
    static const Theme dark = darkTheme();
    return themeSettings().shade == Shade::Dark ? dark : light;
}

int scaled(int pixels) {
    return qRound(scaled(static_cast<double>(pixels)));
}

double scaled(double pixels) {
    return pixels * themeSettings().textPercent / 100;
}

QPalette themePalette() {
    return paletteOf(theme());
}

QString themeStyleSheet() {
    return withScaledLengths(styleSheetOf(theme()));
}

void setTheme(const ThemeSettings& wanted) {
    currentTheme = {wanted.shade, std::max(wanted.textPercent, ThemeSettings::kSmallestPercent)};
    QApplication::setPalette(themePalette());
    QApplication::setFont(Theme::font());
    QToolTip::setFont(Theme::font());
    qApp->setStyleSheet(themeStyleSheet());
}

void installTheme(QApplication& /*application*/) {
    for (const QFileInfo& file : QDir(":/fonts").entryInfoList())
        QFontDatabase::addApplicationFont(file.filePath());
    QApplication::setStyle("Fusion");
    QApplication::setWindowIcon(QIcon(":/icons/blockscope.png"));
    setTheme(themeSettings());
}

} // namespace blockscope
