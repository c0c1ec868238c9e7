#include "widgets/theme.h"

#include <QApplication>
#include <QDir>
#include <QFontDatabase>
#include <QIcon>
#include <QPalette>

#include <algorithm>
#include <cmath>

namespace blockscope {
namespace {

constexpr auto kStyleSheet = R"(
QToolTip { background: @text; color: @card; border: none; padding: 5px; }
blockscope--Card { background: @card; border: 1px solid @border; border-radius: 8px; }
blockscope--Sidebar { background: @card; border-right: 1px solid @border; }
QFrame#note { background: @page; border-radius: 6px; }
QFrame#problem { background: @badSoft; border: 1px solid @bad; border-radius: 8px; }
QFrame#problem QPlainTextEdit { background: @card; border-radius: 5px; }
QFrame#dropHint { background: @accentSoft; border: 2px dashed @accent; border-radius: 8px; }
QWidget#contents { background: @card; }
QSplitter::handle { background: transparent; }
QPushButton { background: @card; color: @text; border: 1px solid @border; border-radius: 5px; padding: 5px 11px; }
blockscope--SegmentedControl QPushButton { padding: 5px 7px; }
QPushButton:hover, QPushButton:focus { border-color: @accent; outline: none; }
QPushButton:checked { background: @accentSoft; color: @accent; border-color: @accent; }
QPushButton:disabled { color: @faint; }
QPushButton::menu-indicator { image: none; width: 0; }
QPushButton#primary { background: @accent; color: @card; border-color: @accent; padding: 8px; }
QPushButton#primary:focus, QPushButton#primary:pressed { border-color: @text; }
QPushButton#primary:disabled { background: @faint; border-color: @faint; }
QComboBox, QSpinBox, QLineEdit[field="true"], QPlainTextEdit[field="true"] {
    background: @card; color: @text; border: 1px solid @border; border-radius: 5px; }
QComboBox { padding: 4px 0 4px 8px; combobox-popup: 0; }
QSpinBox { padding: 1px 4px; }
QLineEdit[field="true"] { padding: 3px 4px; }
QComboBox:focus, QSpinBox:focus, QLineEdit[field="true"]:focus, QPlainTextEdit[field="true"]:focus { border-color: @accent; }
QComboBox:disabled, QSpinBox:disabled { color: @faint; }
QComboBox::drop-down { border: none; width: 20px; }
QComboBox::down-arrow { image: url(:/icons/chevron.png); width: 10px; height: 10px; }
QSlider { min-height: 18px; }
QSlider::groove:horizontal { height: 4px; background: @border; border-radius: 2px; }
QSlider::sub-page:horizontal { background: @accent; border-radius: 2px; }
QSlider::handle:horizontal { background: @card; border: 2px solid @accent; width: 12px; margin: -6px 0;
                             border-radius: 8px; }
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
                                      {"@card", colors.card},
                                      {"@faint", colors.faint},
                                      {"@page", colors.page},
                                      {"@text", colors.text}})
        sheet.replace(name, color.name());
    return sheet;
}

QPalette paletteOf(const Theme& colors) {
    QPalette palette(colors.card, colors.page);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(role, colors.text);
        palette.setColor(QPalette::Disabled, role, colors.faint);
    }
    palette.setColor(QPalette::Base, colors.card);
    palette.setColor(QPalette::Highlight, colors.accent);
    palette.setColor(QPalette::HighlightedText, colors.card);
    return palette;
}

QFont fontOf(const char* family, int pixels, QFont::Weight weight) {
    QFont font(family);
    font.setPixelSize(pixels);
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
    return 0.299 * fill.redF() + 0.587 * fill.greenF() + 0.114 * fill.blueF() > 0.55 ? text : card;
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

const Theme& theme() {
    static const Theme light;
    return light;
}

void installTheme(QApplication& application) {
    for (const QFileInfo& file : QDir(":/fonts").entryInfoList())
        QFontDatabase::addApplicationFont(file.filePath());
    QApplication::setStyle("Fusion");
    QApplication::setPalette(paletteOf(theme()));
    QApplication::setFont(Theme::font());
    QApplication::setWindowIcon(QIcon(":/icons/blockscope.png"));
    application.setStyleSheet(styleSheetOf(theme()));
}

} // namespace blockscope
