#include "app/session/settings/appearance.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr int kTextStepPercent = 25;
/// A presentation is laid out for this many pixels at 100%, so it looks the same on every projector.
constexpr QSize kSlideSize(853, 480);

int possiblePercent(int percent) {
    return std::clamp(percent, ThemeSettings::kSmallestPercent, ThemeSettings::kLargestPercent);
}

} // namespace

void Appearance::choose(const ThemeSettings& wanted) {
    m_chosen = {wanted.shade, possiblePercent(wanted.textPercent)};
    apply();
}

void Appearance::switchShade() {
    choose({m_chosen.shade == Shade::Dark ? Shade::Light : Shade::Dark, m_chosen.textPercent});
}

void Appearance::changeTextSize(int steps) {
    const int wanted = themeSettings().textPercent + steps * kTextStepPercent;
    if (m_fittingPercent)
        m_extraPercent = steps == 0 ? 0 : std::min(wanted - *m_fittingPercent, *m_fittingPercent / 2);
    else
        m_chosen.textPercent = steps == 0 ? ThemeSettings().textPercent : possiblePercent(wanted);
    apply();
}

void Appearance::fitPresentation(std::optional<QSize> screen) {
    m_fittingPercent.reset();
    if (screen) {
        const int percent = std::min(100 * screen->width() / kSlideSize.width(),
                                     100 * screen->height() / kSlideSize.height());
        m_fittingPercent = std::max(percent / 5 * 5, m_chosen.textPercent);
    }
    apply();
}

void Appearance::apply() {
    const ThemeSettings wanted{m_chosen.shade, m_fittingPercent ? std::max(*m_fittingPercent + m_extraPercent,
                                                                           ThemeSettings::kSmallestPercent)
                                                                : m_chosen.textPercent};
    if (wanted == themeSettings())
        return;
    setTheme(wanted);
    emit changed();
}

} // namespace blockscope
