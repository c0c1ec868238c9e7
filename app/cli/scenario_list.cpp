#include "app/cli/scenario_list.h"

#include "gpu/device/device_model.h"
#include "gpu/formats/json_fields.h"
#include "gpu/report/report.h"
#include "gpu/scenario/settings.h"
#include "gpu/support/text_layout.h"
#include "gpu/support/wording.h"

namespace blockscope {
namespace {

using json::Json;

std::vector<Setting> defaultSliders(const Variant& variant) {
    return settingsFor(variant, builtInDeviceModels().front(), {}, OutOfRange::Reject).sliders;
}

std::string slidersText(const std::vector<Setting>& sliders) {
    std::string text;
    for (const Setting& slider : sliders)
        text += (text.empty() ? "" : "  ") + slider.id + "=" + std::to_string(slider.value) + " (" +
                std::to_string(slider.min) + ".." + std::to_string(slider.max) + ")";
    return text;
}

Json slidersJson(const Variant& variant) {
    Json list = Json::array();
    for (const Setting& slider : defaultSliders(variant))
        list.push_back({{"id", slider.id},
                        {"label", slider.label},
                        {"default", slider.value},
                        {"min", slider.min},
                        {"max", slider.max},
                        {"step", slider.step},
                        {"doubling", slider.doubling},
                        {"limits", slider.limits}});
    return list;
}

} // namespace

std::string scenarioListText() {
    std::string text;
    for (const auto& scenario : builtInScenarios()) {
        const std::vector<Setting> common = defaultSliders(scenario->variants.front());
        std::vector<TextRow> rows;
        for (const Variant& variant : scenario->variants) {
            const std::vector<Setting> own = defaultSliders(variant);
            rows.push_back({variant.id, std::string(nameOf(variant.role)), variant.title,
                            own == common ? "" : slidersText(own)});
        }
        text += scenario->id + ": " + scenario->title + "\n";
        text += (common.empty() ? "" : "  " + slidersText(common) + "\n") + tabulated(rows, 4) + "\n";
    }
    return text + "Device models: " + listed(namesIn(builtInDeviceModels(), &DeviceInfo::id)) + "\n";
}

std::string scenarioListJson() {
    Json scenarios = Json::array();
    for (const auto& scenario : builtInScenarios()) {
        Json variants = Json::array();
        for (const Variant& variant : scenario->variants)
            variants.push_back({{"id", variant.id},
                                {"role", nameOf(variant.role)},
                                {"title", variant.title},
                                {"explanation", variant.explanation},
                                {"parameters", slidersJson(variant)}});
        scenarios.push_back({{"id", scenario->id},
                             {"name", scenario->name},
                             {"title", scenario->title},
                             {"introduction", scenario->introduction},
                             {"parameters", slidersJson(scenario->variants.front())},
                             {"variants", variants}});
    }
    return json::toText({{"format", kReportFormat},
                         {"scenarios", scenarios},
                         {"device_models", namesIn(builtInDeviceModels(), &DeviceInfo::id)}}) +
           "\n";
}

} // namespace blockscope
