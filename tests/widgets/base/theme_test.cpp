#include "tests/widgets/user_actions.h"
#include "widgets/base/chip_flow.h"
#include "widgets/base/theme.h"

#include <gtest/gtest.h>

#include <cmath>

namespace blockscope::test {
namespace {

using LinearColor = std::array<double, 3>;
using Eye = std::array<LinearColor, 3>;

LinearColor linearOf(const QColor& color) {
    const auto linear = [](double part) {
        return part <= 0.04045 ? part / 12.92 : std::pow((part + 0.055) / 1.055, 2.4);
    };
    return {linear(color.redF()), linear(color.greenF()), linear(color.blueF())};
}

double weighted(const LinearColor& weights, const LinearColor& color) {
    return weights[0] * color[0] + weights[1] * color[1] + weights[2] * color[2];
}

double luminanceOf(const LinearColor& color) {
    return weighted({0.2126, 0.7152, 0.0722}, color);
}

/// As the Web Content Accessibility Guidelines define it.
double contrastOf(const QColor& one, const QColor& other) {
    const double ratio = (luminanceOf(linearOf(one)) + 0.05) / (luminanceOf(linearOf(other)) + 0.05);
    return std::max(ratio, 1 / ratio);
}

/// Normal sight, then full protanopia and deuteranopia after Machado, Oliveira and Fernandes (2009).
constexpr std::array kEyes{Eye{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
                           Eye{{{0.152, 1.053, -0.205}, {0.115, 0.786, 0.099}, {-0.004, -0.048, 1.052}}},
                           Eye{{{0.367, 0.861, -0.228}, {0.280, 0.673, 0.047}, {-0.012, 0.043, 0.969}}}};

LinearColor seenBy(const Eye& eye, const QColor& color) {
    const auto part = [&](std::size_t row) {
        return std::clamp(weighted(eye.at(row), linearOf(color)), 0.0, 1.0);
    };
    return {part(0), part(1), part(2)};
}

/// In screen values, from 0 to 1 a channel.
double distanceFor(const Eye& eye, const QColor& one, const QColor& other) {
    const auto gap = [&](std::size_t part) {
        return std::pow(seenBy(eye, one).at(part), 1 / 2.2) - std::pow(seenBy(eye, other).at(part), 1 / 2.2);
    };
    return std::hypot(gap(0), gap(1), gap(2));
}

class EachTheme : public testing::TestWithParam<Shade> {
protected:
    EachTheme() { setTheme({GetParam()}); }
    ~EachTheme() override { setTheme({}); }
};

TEST_P(EachTheme, TextStandsOutFromItsGround) {
    const Theme& colors = theme();
    for (const QColor& ink : {colors.text, colors.muted, colors.accent, colors.keyword, colors.builtIn,
                              colors.literal, colors.comment})
        EXPECT_GE(contrastOf(ink, colors.panel), 4.5) << ink.name().toStdString();
    for (const Tone tone : {Tone::Neutral, Tone::Good, Tone::Warning, Tone::Bad})
        EXPECT_GE(contrastOf(colors.ink(tone), colors.wash(tone)), 4.5) << int{indexOf(tone)};
    for (const std::vector<QColor>& fills : {colors.blocks, colors.values.stops, colors.manyBlocks.stops})
        for (const QColor& fill : fills)
            EXPECT_GE(contrastOf(colors.inkOn(fill), fill), 3.5) << fill.name().toStdString();
}

TEST_P(EachTheme, ColorBlindEyesTellTheFirstBlocksApartAndSeeRampsRise) {
    constexpr std::size_t kUsualBlocks = 6;
    const Theme& colors = theme();
    for (const Eye& eye : kEyes) {
        for (std::size_t one = 0; one < kUsualBlocks; ++one)
            for (std::size_t other = 0; other < one; ++other)
                EXPECT_GE(distanceFor(eye, colors.blocks[one], colors.blocks[other]), 0.15)
                    << one << " and " << other;
        for (const ColorRamp& ramp : {colors.values, colors.manyBlocks})
            EXPECT_TRUE(std::ranges::is_sorted(
                ramp.stops, {}, [&eye](const QColor& stop) { return luminanceOf(seenBy(eye, stop)); }));
    }
}

TEST_P(EachTheme, AKeyInTheColorOfThePanelHasAnOutline) {
    const auto isOutlined = [](const Chip& chip) {
        ChipFlow legend(24);
        legend.setChips({chip});
        legend.resize(200, 24);
        return countPixels(legend.grab().toImage(), theme().faint) > 20;
    };
    for (const Mark mark : {Mark::Filled, Mark::Hatched, Mark::Dotted}) {
        EXPECT_TRUE(isOutlined(Chip::key(mark, theme().plot, {}))) << int{indexOf(mark)};
        EXPECT_FALSE(isOutlined(Chip::key(mark, theme().badCell, {}))) << int{indexOf(mark)};
    }
    EXPECT_EQ(isOutlined(Chip::ramp({}, theme().values, {})), GetParam() == Shade::Dark);
}

INSTANTIATE_TEST_SUITE_P(Shades, EachTheme, testing::Values(Shade::Light, Shade::Dark));

} // namespace
} // namespace blockscope::test
