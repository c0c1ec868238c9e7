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
    for (const std::string& name : folder.names())
        if (isStoredPtxName(name))
            scenario.storedPtx.push_back(folder.readText(name));
}

bool holdsBuffer(std::span<const Argument> arguments, const std::string& buffer) {
    return std::ranges::any_of(arguments, [&buffer](const Argument& argument) {
        if (const auto* inner = std::get_if<StructArgument>(&argument))
            return holdsBuffer(inner->fields, buffer);
        const auto* given = std::get_if<BufferArgument>(&argument);
        return given != nullptr && given->name == buffer;
    });
}

std::string numberArgumentText(const NumberValue& number) {
    const auto* whole = std::get_if<Expression>(&number);
    return whole ? whole->text() : cellText(CellType::Float64, bytesOf(std::get<double>(number)), 0);
}

std::shared_ptr<const Scenario> loadFromDisk(const std::filesystem::path& path) {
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

std::string argumentText(const Argument& argument) {
    if (const auto* buffer = std::get_if<BufferArgument>(&argument))
        return buffer->name + (buffer->offset ? " + " + buffer->offset->text() : "");
    if (const auto* typed = std::get_if<TypedArgument>(&argument))
        return numberArgumentText(typed->value);
    if (const auto* whole = std::get_if<Expression>(&argument))
        return whole->text();
    if (const auto* real = std::get_if<double>(&argument))
        return numberArgumentText(*real);
    std::string text;
    for (const Argument& field : std::get<StructArgument>(argument).fields)
        text += (text.empty() ? "" : ", ") + argumentText(field);
    return (std::get<StructArgument>(argument).isBehindPointer ? "&{" : "{") + text + "}";
}

std::string LaunchPlan::kernelAt(const NamedValues& values) const {
    if (!templateArguments)
        return kernel;
    std::string list;
    for (const auto& argument : *templateArguments) {
        const auto* number = std::get_if<Expression>(&argument);
        list += (list.empty() ? "" : ", ") +
                (number ? std::to_string(number->evaluate(values)) : std::get<std::string>(argument));
    }
    return kernel + "<" + list + ">";
}

bool LaunchPlan::takes(const std::string& buffer) const {
    return holdsBuffer(arguments, buffer);
}

bool Variant::compiles(const Parameter& parameter) const {
    for (const auto* list : {&setup, &reference, &launches})
        for (const LaunchPlan& launch : *list)
            for (std::size_t i = 0; launch.templateArguments && i < launch.templateArguments->size(); ++i)
                if (const auto* number = std::get_if<Expression>(&(*launch.templateArguments)[i]);
                    number != nullptr && number->uses(parameter.id))
                    return true;
    return parameter.isMacro;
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
    if (const auto refused = refusedKernels.find(*variantId); refused != refusedKernels.end())
        throw Error(refused->second);
    if (found == variants.end())
        throw unknownName(id, isInferred ? "kernel" : "variant", *variantId, namesIn(variants, &Variant::id));
    return *found;
}

std::shared_ptr<Scenario> readScenario(const ScenarioFolder& folder) {
    const std::string description = folder.spellingOf(kScenarioFile);
    const TomlValue top =
        TomlValue::parse(folder.read(description),
                         folder.isInferred() ? folder.id() : folder.pathOf(description), folder.isInferred());
    top.requireFormatUpTo(kScenarioFormat, "scenario");
    top.allowKeys(withInheritedKeys(
        {"format", "name", "title", "group", "order", "source", "reference_source", "variant"}));

    auto scenario = std::make_shared<Scenario>();
    scenario->id = folder.id();
    scenario->isInferred = folder.isInferred();
    scenario->name = top.find("name") != nullptr ? top.at("name").string() : scenario->id;
    scenario->title = top.find("title") != nullptr ? top.at("title").string() : scenario->name;
    if (const TomlValue* group = top.find("group"))
        scenario->group = group->string();
    if (const TomlValue* order = top.find("order"))
        scenario->order = order->integer();
    readSources(top.at("source"), folder, *scenario);
    if (const TomlValue* other = top.find("reference_source"))
        scenario->referenceSource = {other->string(), folder.readText(other->string(), other->where())};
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
        (exists && (isScenarioFile(path) || isTraceFile(path.native()))))
        return loadFromDisk(path);
    if (exists || path.has_parent_path() || path.has_extension())
        throw Error(
            target, exists ? "this file is no scenario" : "there is no such file or folder",
            "Name a folder that has a scenario.toml, or a scenario that 'blockscope-cli list' shows.");
    throw unknownName("", "scenario", target, namesIn(builtIns, &Scenario::id));
}

std::string guessedHeaderOf(const std::string& source) {
    return source.substr(0, source.rfind('.')) + ".guessed.h";
}

} // namespace blockscope
