#include "gpu/scenario/launch_reader.h"

#include "gpu/source/source_scan.h"

#include <algorithm>

namespace blockscope {
namespace {

class LaunchReader {
public:
    LaunchReader(const Variant& variant, const NameList& names) : m_variant(variant), m_names(names) {}

    [[nodiscard]] LaunchPlan readLaunch(const TomlValue& table, const NameList& names) const {
        allowLaunchKeys(table);
        LaunchPlan launch;
        launch.where = table.where();
        launch.kernel = table.at("kernel").string();
        if (const TomlValue* arguments = table.find("template")) {
            launch.templateArguments.emplace();
            for (const TomlValue& item : arguments->items(kLongestList))
                launch.templateArguments->push_back(readTemplateArgument(item));
        }
        // resident_blocks follows from the block and its shared memory, so these two cannot read it.
        launch.block = readSizes(table.at("block"), m_names, 3);
        if (const TomlValue* bytes = table.find("shared_bytes"))
            launch.dynamicSharedBytes = readExpression(*bytes, m_names);
        if (const TomlValue* repeat = table.find("repeat"))
            launch.repeat = readExpression(*repeat, names);
        launch.grid = readSizes(table.at("grid"), extended(names, {"index"}), 3);
        launch.largeSharedOptIn = table.flag("shared_opt_in");
        launch.cooperative = table.flag("cooperative");
        if (const TomlValue* arguments = table.find("args"))
            for (const TomlValue& item : arguments->items(kLongestList))
                launch.arguments.push_back(readArgument(item, extended(names, {"index"})));
        if (const TomlValue* swap = table.find("swap")) {
            launch.swapped = namesIn(swap->items(), &TomlValue::string);
            if (launch.swapped.size() != 2 || !launch.takes(launch.swapped[0]) ||
                !launch.takes(launch.swapped[1]))
                throw swap->mustBe("a list of two buffers that are among 'args'");
        }
        return launch;
    }

private:
    [[nodiscard]] std::variant<Expression, std::string> readTemplateArgument(const TomlValue& value) const {
        const auto isParameter = [this](const SourceToken& token) {
            return std::ranges::count(m_variant.parameters, token.text, &Parameter::id) > 0;
        };
        if (value.isString() && !isAmong(value.string(), m_names) &&
            std::ranges::none_of(scanSource(value.string()), isParameter))
            return value.string();
        return readExpression(value, namesIn(m_variant.parameters, &Parameter::id));
    }

    [[nodiscard]] Argument readArgument(const TomlValue& value, const NameList& names) const {
        const NameList buffers = namesIn(m_variant.buffers, &BufferPlan::name);
        if (value.isFloat())
            return value.number();
        if (value.isArray()) {
            StructArgument whole;
            for (const TomlValue& field : value.items(kLongestList))
                whole.fields.push_back(readArgument(field, names));
            return whole;
        }
        if (value.isTable()) {
            if (value.members().size() != 1)
                throw value.mustBe("a type with its value, as in { int64 = 5 }");
            const TomlValue& typed = value.members().front();
            if (typed.key() == "pointer" && typed.isArray())
                return StructArgument{std::get<StructArgument>(readArgument(typed, names)).fields, true};
            if (const auto view = enumNamed<BufferArgument::View>(typed.key())) {
                if (!isAmong(typed.string(), buffers))
                    throw unknownName(typed.where(), "buffer", typed.string(), buffers);
                return BufferArgument{typed.string(), *view};
            }
            return TypedArgument{requireEnum<CellType>(typed.where(), "type", typed.key()),
                                 typed.isFloat() ? NumberValue(typed.number())
                                                 : readExpression(typed, names)};
        }
        if (value.isString() && isAmong(value.string(), buffers))
            return BufferArgument{value.string()};
        Expression expression = readExpression(value, extended(buffers, names));
        for (const std::string& buffer : buffers)
            if (const std::string start = buffer + " + "; expression.text().starts_with(start)) {
                Expression offset(expression.text().substr(start.size()), value.where());
                offset.requireNames(names);
                return BufferArgument{.name = buffer, .offset = offset};
            }
        if (std::ranges::any_of(buffers, [&](const std::string& name) { return expression.uses(name); }))
            throw Error(value.where(), "\"" + expression.text() + "\" computes with a buffer",
                        "Only an offset can be added, as in \"in + 2\".");
        return expression;
    }

    const Variant& m_variant;
    const NameList& m_names;
};

} // namespace

NameList extended(NameList names, const NameList& more) {
    names.insert(names.end(), more.begin(), more.end());
    return names;
}

bool isAmong(const std::string& name, const NameList& names) {
    return std::ranges::find(names, name) != names.end();
}

Expression readExpression(const TomlValue& value, const NameList& names) {
    if (value.isInteger())
        return Expression(value.integer(), value.where());
    if (!value.isString())
        throw value.mustBe("a whole number, or an expression in quotes");
    Expression expression(value.string(), value.where());
    expression.requireNames(names);
    return expression;
}

std::vector<Expression> readSizes(const TomlValue& value, const NameList& names, std::size_t mostSizes) {
    if (!value.isArray())
        return {readExpression(value, names)};
    if (value.items().empty() || value.items().size() > mostSizes)
        throw value.mustBe("a list of 1 to " + std::to_string(mostSizes) + " sizes");
    std::vector<Expression> sizes;
    for (const TomlValue& item : value.items())
        sizes.push_back(readExpression(item, names));
    return sizes;
}

void allowLaunchKeys(const TomlValue& table) {
    table.allowKeys({"kernel", "template", "grid", "block", "args", "shared_bytes", "shared_opt_in",
                     "cooperative", "repeat", "swap"});
}

std::vector<LaunchPlan> readLaunches(const Variant& variant, const NameList& blockNames,
                                     const TomlValue* list, const NameList& names) {
    std::vector<LaunchPlan> launches;
    if (list != nullptr)
        for (const TomlValue& table : list->items(kLongestList))
            launches.push_back(LaunchReader(variant, blockNames).readLaunch(table, names));
    return launches;
}

} // namespace blockscope
