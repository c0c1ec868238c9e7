#include "gpu/scenario/scenario.h"

#include "gpu/scenario/explanation.h"
#include "gpu/scenario/scenario_ptx.h"
#include "gpu/scenario/variant_reader.h"
#include "gpu/support/file_kinds.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr std::int64_t kMostVariants = 100;

void readSources(const TomlValue& source, const ScenarioFolder& folder, Scenario& scenario) {
    if (!isCudaFile(source.string()) && !source.string().ends_with(".ptx"))
        throw source.mustBe("the name of a .cu or .ptx file");
    scenario.source = {source.string(), folder.readText(source.string(), source.where())};
    std::uint64_t headerBytes = 0;
    for (const std::string& name : folder.names()) {
        if (!isHeaderFile(name))
            continue;
        scenario.headers.push_back({name, folder.readText(name)});
        headerBytes += scenario.headers.back().text.size();
        if (headerBytes > kMostCodeBytes)
            throw Error(folder.pathOf(name),
                        "with this one, the headers take over " + limitText(kMostCodeBytes),
                        "Move those that the source does not include to another folder.");
    }
    for (const Build build : {Build::Optimized, Build::AsWritten})
        if (folder.has(storedPtxName(build)))
            scenario.storedPtx[build] = folder.readText(storedPtxName(build));
}

std::shared_ptr<const Scenario> readScenario(const ScenarioFolder& folder) {
    const std::string description = folder.spellingOf(kScenarioFile);
    const TomlValue top = TomlValue::parse(folder.read(description), folder.pathOf(description));
    top.requireFormatUpTo(kScenarioFormat, "scenario");
    top.allowKeys(withInheritedKeys({"format", "name", "title", "group", "order", "source", "variant"}));

    auto scenario = std::make_shared<Scenario>();
    scenario->id = folder.id();
    scenario->name = top.find("name") != nullptr ? top.at("name").string() : scenario->id;
    scenario->title = top.find("title") != nullptr ? top.at("title").string() : scenario->name;
    if (const TomlValue* group = top.find("group"))
        scenario->group = group->string();
    if (const TomlValue* order = top.find("order"))
        scenario->order = order->integer();
    readSources(top.at("source"), folder, *scenario);
    ArrayFiles arrays(folder);
    for (const TomlValue& table : top.at("variant").items(kMostVariants)) {
        Variant variant = readVariant(top, table, arrays, scenario->source);
        if (std::ranges::count(scenario->variants, variant.id, &Variant::id) > 0)
            throw Error(table.at("id").where(), "a second variant is called '" + variant.id + "'",
                        "Rename one.");
        scenario->variants.push_back(std::move(variant));
    }
    if (scenario->variants.empty())
        throw top.at("variant").mustBe("a list of one variant or more");
    if (const std::string name = folder.spellingOf(kExplanationFile); folder.has(name))
        readExplanation(folder.readText(name), folder.pathOf(name), *scenario);
    return scenario;
}

std::shared_ptr<const Scenario> loadFromDisk(const std::filesystem::path& path) {
    if (isCudaFile(path.native()))
        throw Error(
            path, "this version cannot run a .cu file by itself, with or without main()",
            "Put its kernels in a folder with a scenario.toml (see docs/scenarios.md), and name the folder.");
    if (isTraceFile(path.native()))
        throw Error(path, "a trace cannot be run again",
                    "Read it with: blockscope-cli report " + path.string());
    const std::filesystem::path folder = isScenarioFile(path) ? path.parent_path() : path;
    const ScenarioFolder files = ScenarioFolder::onDisk(folder.empty() ? "." : folder);
    if (!files.has(files.spellingOf(kScenarioFile)))
        throw Error(folder, "the folder has no scenario.toml", "Write one, as docs/scenarios.md describes.");
    return readScenario(files);
}

} // namespace

bool LaunchPlan::takes(const std::string& buffer) const {
    return std::ranges::any_of(arguments, [&buffer](const Argument& argument) {
        const auto* given = std::get_if<BufferArgument>(&argument);
        return given != nullptr && given->name == buffer;
    });
}

bool Variant::uses(const BufferPlan& buffer) const {
    return buffer.checked || std::ranges::any_of(launches, [&buffer](const LaunchPlan& launch) {
               return launch.takes(buffer.name);
           });
}

std::set<FindingKind> Variant::findingsDeclaredAt(Build build, const NamedValues& values) const {
    std::set<FindingKind> kinds = declaredFindings.at(build);
    for (const auto& [kind, condition] : findingsWhen)
        if (condition.evaluate(values) == 0)
            kinds.erase(kind);
    return kinds;
}

const Variant& Scenario::variant(const std::optional<std::string>& variantId) const {
    if (!variantId)
        return variants.front();
    const auto found = std::ranges::find(variants, *variantId, &Variant::id);
    if (found == variants.end())
        throw unknownName(id, "variant", *variantId, namesIn(variants, &Variant::id));
    return *found;
}

const std::vector<std::shared_ptr<const Scenario>>& builtInScenarios() {
    static const auto scenarios = [] {
        std::vector<std::shared_ptr<const Scenario>> all;
        for (const ScenarioFolder& folder : ScenarioFolder::builtIn())
            all.push_back(readScenario(folder));
        std::ranges::sort(all, {},
                          [](const auto& scenario) { return std::pair(scenario->order, scenario->id); });
        return all;
    }();
    return scenarios;
}

std::shared_ptr<const Scenario> loadScenario(const std::string& target) {
    const auto& builtIns = builtInScenarios();
    if (const auto found = std::ranges::find(builtIns, target, &Scenario::id); found != builtIns.end())
        return *found;
    std::error_code ignored;
    const std::filesystem::path path = target;
    const bool exists = std::filesystem::exists(path, ignored);
    if (std::filesystem::is_directory(path, ignored) ||
        (exists && (isScenarioFile(path) || isCudaFile(path.native()) || isTraceFile(path.native()))))
        return loadFromDisk(path);
    if (exists || path.has_parent_path() || path.has_extension())
        throw Error(
            target, exists ? "this file is no scenario" : "there is no such file or folder",
            "Name a folder that has a scenario.toml, or a scenario that 'blockscope-cli list' shows.");
    throw unknownName("", "scenario", target, namesIn(builtIns, &Scenario::id));
}

} // namespace blockscope
