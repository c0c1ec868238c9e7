#include "gpu/scenario/settings.h"

#include "gpu/device/device_model.h"
#include "tests/harness/ptx_scenario.h"
#include "tests/harness/refusal.h"

namespace blockscope {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Settings firstSettings(const std::string& target, const NamedValues& chosen, OutOfRange policy,
                       const DeviceInfo& device = loadDeviceModel("classroom")) {
    return settingsFor(loadScenario(target)->variants.front(), device, chosen, policy);
}

TEST(Settings, ARangeFollowsAParameterThatComesAfterIt) {
    const Setting blocks = firstSettings("block-swap", {{"group", 6}}, OutOfRange::Reject).sliders.front();
    EXPECT_EQ(std::tuple(blocks.min, blocks.max, blocks.step, blocks.value), std::tuple(6, 252, 6, 6));
    EXPECT_THAT(blocks.limits, testing::StartsWith("From 6 to 252, in steps of 6."));
}

TEST(Settings, RejectsAValueBetweenStopsWithTheReason) {
    EXPECT_THAT(refusalOf([] {
                    firstSettings("block-swap", {{"blocks", 7}}, OutOfRange::Reject);
                }),
                AllOf(HasSubstr("blocks=7"), HasSubstr("whole groups"), HasSubstr("--set blocks=8")));
}

TEST(Settings, ClampsToTheDeviceAndSaysSo) {
    const NamedValues chosen{{"threads", 1024}, {"blocks", -5}, {"other", 1}};
    const Settings settings =
        firstSettings("block-swap", chosen, OutOfRange::Clamp, loadDeviceModel("geforce-8500gt"));
    EXPECT_EQ(settings.values(), (NamedValues{{"blocks", 4}, {"threads", 512}, {"group", 4}}));
    EXPECT_EQ(settings.sliders[1].limits, "From 1 to 512. The GeForce 8500 GT allows 512 threads a block.");
}

TEST(Settings, AGpuHasItsOwnDefaults) {
    const DeviceInfo gpu{.backend = Backend::Gpu, .smCount = 50};
    EXPECT_EQ(firstSettings("scratch-reuse", {}, OutOfRange::Reject).values().at("blocks"), 10);
    EXPECT_GT(firstSettings("scratch-reuse", {}, OutOfRange::Reject, gpu).values().at("blocks"), 50);
    EXPECT_EQ(firstSettings("block-swap", {}, OutOfRange::Reject).defaultJitterNs, 0);
    EXPECT_GT(firstSettings("block-swap", {}, OutOfRange::Reject, gpu).defaultJitterNs, 0);
}

TEST(Settings, ADoublingSliderStopsAtMinTimesPowersOfTwo) {
    const PtxScenario folder;
    folder.edit("min = 1", "min = 3\ndoubling = true");
    const Setting slider = firstSettings(folder.path(), {{"threads", 20}}, OutOfRange::Clamp).sliders.front();
    EXPECT_EQ(std::tuple(slider.max, slider.value, slider.stopCount()), std::tuple(48, 24, 5));
    EXPECT_EQ(slider.positionOf(std::numeric_limits<std::int64_t>::max()), 4);
    EXPECT_EQ(slider.valueAt(1), 6);
}

TEST(Settings, RefusesParametersThatDependOnEachOther) {
    const PtxScenario folder;
    folder.edit("max = 64", "max = \"threads\"");
    EXPECT_THAT(refusalOf([&] { firstSettings(folder.path(), {}, OutOfRange::Clamp); }), HasSubstr("circle"));
}

} // namespace
} // namespace blockscope
