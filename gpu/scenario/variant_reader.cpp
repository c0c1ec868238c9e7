#include "gpu/scenario/variant_reader.h"

#include "gpu/formats/npy.h"
#include "gpu/scenario/launch_reader.h"
#include "gpu/scenario/settings.h"
#include "gpu/source/source_scan.h"

#include <algorithm>
#include <cctype>

namespace blockscope {
namespace {

/// Of parameters, of buffers, and of shared variables.
constexpr std::int64_t kMostNamedTables = 256;

std::string readIdentifier(const TomlValue& value, const NameList& taken) {
    const std::string& name = value.string();
    const auto isWordLetter = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
    };
    if (name.empty() || name[0] == '.' || (name[0] >= '0' && name[0] <= '9') ||
        !std::ranges::all_of(name, isWordLetter))
        throw value.mustBe("a name as in C++, of letters, digits and _");
    if (isAmong(name, taken))
        throw Error(value.where(), "the name '" + name + "' is taken", "Choose another.");
    return name;
}

std::set<FindingKind> readFindingKinds(const TomlValue& list) {
    std::set<FindingKind> kinds;
    for (const TomlValue& item : list.items())
        kinds.insert(requireEnum<FindingKind>(item.where(), "kind of finding", item.string()));
    return kinds;
}

class VariantReader {
public:
    VariantReader(const TomlValue& top, const TomlValue& own, ArrayFiles& arrays)
        : m_top(top), m_own(own), m_arrays(arrays) {}

    Variant read(const SourceFile& source) {
        m_own.allowKeys(
            withInheritedKeys({"id", "title", "role", "launch", "findings", "findings_when", "gpu_may_add"}));
        m_variant.id = m_own.at("id").string();
        m_variant.title = m_own.find("title") != nullptr ? m_own.at("title").string() : m_variant.id;
        m_variant.role = m_own.find("role") != nullptr ? m_own.at("role").enumerator<Role>() : Role::None;
        readParameters();
        for (const TomlValue* table :
             merged("buffer", "name",
                    {"name", "type", "shape", "file", "fill", "initialized", "check", "tolerance"}))
            m_variant.buffers.push_back(readBuffer(*table));
        for (const TomlValue* table : merged("constant", "name", {"name", "type", "file", "fill"}))
            m_variant.constants.push_back(readConstant(*table, source));
        for (const TomlValue* table : merged("shared", "name", {"name", "type", "columns"}))
            m_variant.shared.push_back(readShared(*table, source));
        // Even if every variant has its own, a misspelt key in these is named.
        for (const TomlValue* launches : {m_top.find("setup"), m_top.find("reference")})
            if (launches != nullptr)
                std::ranges::for_each(launches->items(), allowLaunchKeys);
        m_variant.setup =
            readLaunches(m_variant, m_names, inherited("setup"), extended(m_names, {"resident_blocks"}));
        m_variant.reference =
            readLaunches(m_variant, m_names, inherited("reference"), extended(m_names, {"resident_blocks"}));
        m_variant.launches =
            readLaunches(m_variant, m_names, &m_own.at("launch"), extended(m_names, {"resident_blocks"}));
        if (m_variant.launches.empty())
            throw m_own.at("launch").mustBe("a list of one launch or more");
        if (const TomlValue* bytes = inherited("printf_buffer_bytes"))
            m_variant.printfBufferBytes = readExpression(*bytes, m_names);
        if (const TomlValue* jitter = inherited("gpu_jitter_ns"))
            m_variant.gpuJitterNs = static_cast<std::uint32_t>(jitter->integer(0, kMaxJitterNs));
        requireReferenceForChecks();
        readFirstView();
        readIntendedRaces();
        readFindings();
        return std::move(m_variant);
    }

private:
    [[nodiscard]] const TomlValue* inherited(std::string_view key) const {
        const TomlValue* own = m_own.find(key);
        return own != nullptr ? own : m_top.find(key);
    }

    /// The file's tables under `key`, each replaced by the variant's of the same name; then its others.
    [[nodiscard]] std::vector<const TomlValue*> merged(std::string_view key, std::string_view nameKey,
                                                       const NameList& keys) const {
        std::vector<const TomlValue*> tables;
        const auto nameIn = [nameKey](const TomlValue* table) { return table->at(nameKey).string(); };
        for (const TomlValue* list : {m_top.find(key), m_own.find(key)}) {
            if (list == nullptr)
                continue;
            NameList seen;
            for (const TomlValue& table : list->items(kMostNamedTables)) {
                table.allowKeys(keys);
                seen.push_back(readIdentifier(table.at(nameKey), seen));
                const auto replaced = std::ranges::find(tables, seen.back(), nameIn);
                (replaced == tables.end() ? tables.emplace_back() : *replaced) = &table;
            }
        }
        return tables;
    }

    [[nodiscard]] NameList takenNames() const { return extended(m_names, {"resident_blocks", "index"}); }

    void readParameters() {
        const auto tables = merged("parameter", "id",
                                   {"id", "label", "min", "max", "step", "doubling", "default", "gpu_default",
                                    "block_size", "macro", "open", "minor", "reason"});
        for (const TomlValue* table : tables)
            m_names.push_back(readIdentifier(table->at("id"), takenNames()));
        for (const TomlValue* table : tables)
            m_variant.parameters.push_back(readParameter(*table));
    }

    [[nodiscard]] Parameter readParameter(const TomlValue& table) const {
        Parameter parameter;
        parameter.id = table.at("id").string();
        parameter.label = table.find("label") != nullptr ? table.at("label").string() : parameter.id;
        parameter.min = readExpression(table.at("min"), m_names);
        parameter.max = readExpression(table.at("max"), m_names);
        parameter.doubling = table.flag("doubling");
        if (const TomlValue* step = table.find("step")) {
            if (parameter.doubling)
                throw step->mustBe("left out where 'doubling' is true");
            parameter.step = readExpression(*step, m_names);
        }
        parameter.simulatorDefault = readExpression(table.at("default"), m_names);
        const TomlValue* gpuDefault = table.find("gpu_default");
        parameter.gpuDefault =
            gpuDefault != nullptr ? readExpression(*gpuDefault, m_names) : parameter.simulatorDefault;
        parameter.isBlockSize = table.flag("block_size");
        parameter.isMacro = table.flag("macro");
        parameter.isOpen = table.flag("open");
        parameter.isMinor = table.flag("minor");
        if (const TomlValue* reason = table.find("reason"))
            parameter.reason = reason->string();
        return parameter;
    }

    [[nodiscard]] BufferPlan readBuffer(const TomlValue& table) const {
        BufferPlan buffer;
        buffer.where = table.where();
        buffer.name = readIdentifier(table.at("name"), takenNames());
        buffer.type = table.at("type").enumerator<CellType>();
        buffer.initialized = table.find("initialized") == nullptr || table.flag("initialized");
        buffer.checked = table.flag("check");
        if (const TomlValue* tolerance = table.find("tolerance")) {
            buffer.tolerance = tolerance->number();
            const bool isFloat = isFloatingPoint(buffer.type);
            if (!isFloat || !(buffer.tolerance >= 0 && buffer.tolerance <= 1))
                throw tolerance->mustBe("from 0 to 1, on a float32 or float64 buffer");
        }
        readStart(table, buffer);
        if (table.find("shape") != nullptr || !buffer.contents)
            buffer.shape =
                readSizes(table.at("shape"), extended(m_names, {"resident_blocks"}), kMostDimensions);
        return buffer;
    }

    [[nodiscard]] BufferPlan readConstant(const TomlValue& table, const SourceFile& source) const {
        BufferPlan constant{.where = table.where(),
                            .name = table.at("name").string(),
                            .type = table.at("type").enumerator<CellType>()};
        readStart(table, constant);
        if (!constant.fill && !constant.contents)
            throw table.mustBe("a variable of " + source.name + " with a 'fill' or a 'file'");
        return constant;
    }

    void readStart(const TomlValue& table, BufferPlan& buffer) const {
        const TomlValue* file = table.find("file");
        const TomlValue* fill = table.find("fill");
        if (!buffer.initialized && (file != nullptr || fill != nullptr))
            throw(file != nullptr ? file : fill)->mustBe("left out where 'initialized' is false");
        if (file != nullptr && fill != nullptr)
            throw fill->mustBe("left out where there is a 'file'");
        if (file != nullptr)
            readContents(*file, buffer);
        if (fill != nullptr)
            buffer.fill.emplace(fill->string(), fill->where(), m_names);
    }

    void readContents(const TomlValue& name, BufferPlan& buffer) const {
        const ArrayFiles::Array& array = m_arrays.load(name, buffer.type);
        if (array.contents->empty() || array.shape.size() > kMostDimensions)
            throw name.mustBe("an array with cells, in at most " + std::to_string(kMostDimensions) +
                              " dimensions");
        buffer.contents = array.contents;
        for (const std::uint64_t size : array.shape)
            buffer.shape.emplace_back(static_cast<std::int64_t>(size), name.where());
        if (buffer.shape.empty())
            buffer.shape.emplace_back(1);
    }

    [[nodiscard]] SharedPlan readShared(const TomlValue& table, const SourceFile& source) const {
        SharedPlan shared;
        shared.name = table.at("name").string();
        shared.type = table.at("type").enumerator<CellType>();
        if (source.text.find(shared.name) == std::string::npos)
            throw table.at("name").mustBe("the name of a __shared__ variable in " + source.name);
        if (const TomlValue* columns = table.find("columns"))
            shared.columns = readExpression(*columns, m_names);
        return shared;
    }

    void requireReferenceForChecks() const {
        for (const BufferPlan& buffer : m_variant.buffers) {
            const auto isGivenIt = [&buffer](const LaunchPlan& launch) { return launch.takes(buffer.name); };
            if (buffer.checked && std::ranges::none_of(m_variant.reference, isGivenIt))
                throw Error(buffer.where,
                            "buffer '" + buffer.name + "' is checked, but no reference kernel is given it",
                            "Add a [[reference]] launch that writes the expected values into it.");
        }
    }

    void readFirstView() {
        NameList shown = namesIn(m_variant.shared, &SharedPlan::name);
        for (const BufferPlan& buffer : m_variant.buffers)
            if (m_variant.uses(buffer))
                shown.push_back(buffer.name);
        if (const TomlValue* buffer = inherited("show_buffer")) {
            if (!isAmong(buffer->string(), shown))
                throw unknownName(buffer->where(), "buffer of variant " + m_variant.id, buffer->string(),
                                  shown);
            m_variant.firstBuffer = buffer->string();
        } else if (const auto checked = std::ranges::find_if(m_variant.buffers, &BufferPlan::checked);
                   checked != m_variant.buffers.end()) {
            m_variant.firstBuffer = checked->name;
        }
        if (const TomlValue* mode = inherited("show_mode"))
            m_variant.firstMode = mode->enumerator<HeatmapMode>();
        if (const TomlValue* panel = inherited("show_panel"))
            m_variant.firstView.picture = panel->enumerator<FirstPicture>();
        if (const TomlValue* rows = inherited("show_timeline"))
            m_variant.firstView.timelineRows = rows->enumerator<TimelineRows>();
    }

    /// The names are looked up in a run, which has the source.
    void readIntendedRaces() {
        if (const TomlValue* names = inherited("intended_races"))
            for (const TomlValue& name : names->items())
                m_variant.intendedRaces.push_back(name.string());
    }

    void readFindings() {
        const TomlValue* findings = m_own.find("findings");
        if (findings != nullptr && findings->isTable())
            findings->allowKeys({EnumNames<Build>::kNames.begin(), EnumNames<Build>::kNames.end()});
        for (const Build build : {Build::Optimized, Build::AsWritten}) {
            auto& kinds = m_variant.declaredFindings[build];
            if (findings != nullptr)
                kinds = readFindingKinds(findings->isTable() ? findings->at(nameOf(build)) : *findings);
        }
        if (const TomlValue* when = m_own.find("findings_when"))
            readConditions(*when);
        if (const TomlValue* kinds = m_own.find("gpu_may_add"))
            m_variant.chanceGpuFindings = readFindingKinds(*kinds);
    }

    void readConditions(const TomlValue& when) {
        const auto& kinds = EnumNames<FindingKind>::kNames;
        if (when.isTable())
            when.allowKeys({kinds.begin(), kinds.end()});
        for (const char* kind : kinds)
            if (const TomlValue* condition = when.isTable() ? when.find(kind) : &when)
                m_variant.findingsWhen[*enumNamed<FindingKind>(kind)] = readExpression(*condition, m_names);
    }

    static constexpr std::size_t kMostDimensions = 4;

    const TomlValue& m_top;
    const TomlValue& m_own;
    ArrayFiles& m_arrays;
    /// What every expression may read: the device's values and the parameters.
    NameList m_names = namesIn(deviceValues({}), &NamedValues::value_type::first);
    Variant m_variant;
};

} // namespace

std::vector<std::string> withInheritedKeys(std::vector<std::string> ownKeys) {
    return extended(std::move(ownKeys), {"parameter", "buffer", "constant", "shared", "setup", "reference",
                                         "show_buffer", "show_mode", "show_panel", "show_timeline",
                                         "intended_races", "gpu_jitter_ns", "printf_buffer_bytes"});
}

Variant readVariant(const TomlValue& top, const TomlValue& own, ArrayFiles& arrays,
                    const SourceFile& source) {
    return VariantReader(top, own, arrays).read(source);
}

} // namespace blockscope
