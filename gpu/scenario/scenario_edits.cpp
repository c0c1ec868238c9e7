#include "gpu/scenario/scenario_edits.h"

#include "gpu/platform/text_encoding.h"
#include "gpu/support/names.h"

#include <algorithm>

namespace blockscope {
namespace {

SourceFile& editedFileOf(Scenario& scenario, const std::string& name) {
    if (name == scenario.source.name)
        return scenario.source;
    const auto header = std::ranges::find(scenario.headers, name, &SourceFile::name);
    if (header != scenario.headers.end())
        return *header;
    std::vector<std::string> names = namesIn(scenario.headers, &SourceFile::name);
    names.insert(names.begin(), scenario.source.name);
    throw unknownName(scenario.id, "source file", name, names);
}

} // namespace

std::shared_ptr<const Scenario> withEdits(std::shared_ptr<const Scenario> scenario,
                                          const std::map<std::string, std::string>& edits) {
    if (edits.empty())
        return scenario;
    auto edited = std::make_shared<Scenario>(*scenario);
    for (const auto& [name, text] : edits)
        editedFileOf(*edited, name).text = withUnixLineEnds(text);
    if (edited->source == scenario->source && edited->headers == scenario->headers)
        return scenario;
    // In front, where no view cuts it off.
    edited->title.insert(0, "Edited: ");
    for (Variant& variant : edited->variants)
        if (!variant.explanation.empty())
            variant.explanation.insert(0, "Before the edit: ");
    return edited;
}

} // namespace blockscope
