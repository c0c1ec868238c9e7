#include "gpu/ptx/syntax/debug_info.h"

#include "gpu/ptx/syntax/dwarf_entries.h"
#include "gpu/ptx/syntax/lexer.h"

#include <charconv>
#include <unordered_map>

namespace blockscope::ptx {
namespace {

/// Types may refer to each other in a circle in a damaged file.
constexpr int kDeepestType = 16;
constexpr std::size_t kMostArraysInVariable = 16;

void addInlinedCalls(Module& module, const DwarfEntries& entries) {
    std::unordered_map<std::string_view, std::pair<Function*, std::size_t>> labels;
    for (Function& function : module.functions)
        for (std::size_t i = 0; i < function.body.size(); ++i)
            if (const auto* label = std::get_if<Label>(&function.body[i]))
                labels[label->name] = {&function, i};
    // Each call comes before those that lie inside it.
    for (auto each = entries.rbegin(); each != entries.rend(); ++each) {
        const DwarfEntry& entry = each->second;
        if (entry.tag != DwarfTag::InlinedSubroutine || entry.call.line == 0)
            continue;
        const auto [function, begin] = labels[entry.beginLabel];
        const auto [lastFunction, end] = labels[entry.endLabel];
        for (std::size_t i = begin; function == lastFunction && i < end; ++i)
            if (auto* instruction = std::get_if<Instruction>(&function->body[i]);
                instruction != nullptr && !instruction->origin.empty())
                instruction->origin.push_back(entry.call);
    }
}

class VariableReader {
public:
    explicit VariableReader(const DwarfEntries& entries) : m_entries(entries) {}

    /// The variable and then the arrays among its members, or nothing if its size is not known.
    std::vector<SourceVariable> read(const DwarfEntry& variable) {
        const DwarfEntry& named = variable.original != 0 ? entryAt(variable.original) : variable;
        std::vector<SourceVariable> parts{{std::string(named.name), variable.offsetBytes.value_or(0)}};
        const DwarfEntry& type = measure(named.type, parts[0], 0);
        if (parts[0].sizeBytes == 0)
            return {};
        m_steps = 0;
        addArrays(type, SourceVariable(parts[0]), parts, 0);
        return parts;
    }

private:
    [[nodiscard]] const DwarfEntry& entryAt(std::uint64_t offset) const {
        static const DwarfEntry none;
        const auto found = m_entries.find(offset);
        return found == m_entries.end() ? none : found->second;
    }

    /// Sets the size and strides, and returns the type without its aliases and qualifiers.
    const DwarfEntry& measure(std::uint64_t offset, SourceVariable& variable, int depth) const {
        const DwarfEntry& type = entryAt(offset);
        if (type.tag == DwarfTag::Pointer || type.tag == DwarfTag::Reference ||
            type.tag == DwarfTag::RvalueReference) {
            variable.sizeBytes = sizeof(std::uint64_t);
        } else if (type.tag == DwarfTag::Array && depth < kDeepestType) {
            measure(type.type, variable, depth + 1);
            for (auto range = type.children.rbegin(); range != type.children.rend(); ++range) {
                variable.stridesBytes.insert(variable.stridesBytes.begin(), variable.sizeBytes);
                variable.sizeBytes *= entryAt(*range).size.value_or(0);
            }
        } else if (type.size || type.type == 0 || depth >= kDeepestType) {
            variable.sizeBytes = type.size.value_or(0);
        } else {
            return measure(type.type, variable, depth + 1);
        }
        return type;
    }

    void addArrays(const DwarfEntry& type, const SourceVariable& whole, std::vector<SourceVariable>& parts,
                   int depth) {
        constexpr std::size_t kMostSteps = 1000;
        for (const std::uint64_t child : type.children) {
            const DwarfEntry& member = entryAt(child);
            if ((member.tag != DwarfTag::Member && member.tag != DwarfTag::Inheritance) ||
                !member.offsetBytes || depth >= kDeepestType || parts.size() > kMostArraysInVariable ||
                ++m_steps > kMostSteps)
                continue;
            SourceVariable part{whole.name + (member.name.empty() ? "" : ".") + std::string(member.name),
                                whole.offsetBytes + *member.offsetBytes};
            const DwarfEntry& own = measure(member.type, part, 0);
            if (part.stridesBytes.empty())
                addArrays(own, part, parts, depth + 1);
            else if (part.sizeBytes > 0)
                parts.push_back(std::move(part));
        }
    }

    const DwarfEntries& m_entries;
    std::size_t m_steps = 0;
};

void addSourceVariables(Module& module, const DwarfEntries& entries) {
    std::map<std::string_view, std::map<std::uint64_t, std::vector<SourceVariable>>> bySymbol;
    VariableReader reader(entries);
    for (const auto& [offset, entry] : entries) {
        if ((entry.tag != DwarfTag::Variable && entry.tag != DwarfTag::Parameter) || entry.symbol.empty() ||
            !entry.offsetBytes)
            continue;
        std::vector<SourceVariable>& known = bySymbol[entry.symbol][*entry.offsetBytes];
        if (std::vector<SourceVariable> parts = reader.read(entry);
            known.empty() || (!parts.empty() && parts[0].sizeBytes > known[0].sizeBytes))
            known = std::move(parts);
    }
    for (Function& function : module.functions)
        for (Statement& statement : function.body)
            if (auto* local = std::get_if<Variable>(&statement);
                local != nullptr && local->space == Space::Local)
                for (const auto& [offset, parts] : bySymbol[local->name])
                    local->contents.insert(local->contents.end(), parts.begin(), parts.end());
}

} // namespace

DebugSection parseDebugSection(Lexer& lexer) {
    DebugSection section;
    lexer.expect("{");
    std::size_t sizeBytes = 0;
    for (Token token = lexer.take(); token.text != "}"; token = lexer.take()) {
        const auto type = token.kind != Token::Kind::Directive ? std::nullopt
                          : token.text == ".b8"                ? Type{.bits = 8}
                                                               : Type::named(token.text.substr(1));
        if (type) {
            sizeBytes = std::min<std::size_t>(type->sizeBytes(), 8);
        } else if (token.text == "+" || token.text == "-") {
            // The rest of a value that began with a name.
            lexer.take();
        } else if (token.kind != Token::Kind::Symbol && !lexer.accept(":")) {
            std::uint64_t value = 0;
            if (token.kind == Token::Kind::Number)
                std::from_chars(token.text.data(), token.text.data() + token.text.size(), value);
            else
                section.symbols.emplace_hint(section.symbols.end(), section.bytes.size(),
                                             DebugSection::Symbol{token.text, sizeBytes});
            for (std::size_t i = 0; i < sizeBytes; ++i)
                section.bytes.push_back(static_cast<std::uint8_t>(value >> (8 * i)));
        }
    }
    return section;
}

void addDebugFacts(Module& module, const DebugSection& abbreviations, const DebugSection& info,
                   bool lacksInlinedCalls) {
    const DwarfEntries entries = readDwarfEntries(abbreviations, info);
    if (entries.empty())
        return;
    if (lacksInlinedCalls)
        addInlinedCalls(module, entries);
    addSourceVariables(module, entries);
}

} // namespace blockscope::ptx
