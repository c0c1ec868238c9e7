#include "gpu/ptx/syntax/debug_info.h"

#include "gpu/ptx/syntax/lexer.h"

#include <charconv>
#include <unordered_map>

namespace blockscope::ptx {
namespace {

constexpr std::uint64_t kInlinedSubroutineTag = 0x1d;
enum class DwarfAttribute : std::uint64_t {
    LowPc = 0x11,
    HighPc = 0x12,
    CallColumn = 0x57,
    CallFile = 0x58,
    CallLine = 0x59
};
enum class DwarfForm : std::uint64_t {
    Address = 1,
    Block2 = 3,
    Block4,
    Data2,
    Data4,
    Data8,
    String,
    Block,
    Block1,
    Data1,
    Flag,
    SignedData,
    StringPointer,
    UnsignedData,
    ReferenceAddress,
    Reference1,
    Reference2,
    Reference4,
    Reference8,
    UnsignedReference,
    SectionOffset = 0x17,
    Expression,
    FlagPresent,
};

/// Past the end it reads zeros.
class DwarfReader {
public:
    explicit DwarfReader(const DebugSection& section) : m_section(section) {}

    [[nodiscard]] std::size_t position() const { return m_position; }
    [[nodiscard]] bool isAtEnd() const { return m_position >= m_section.bytes.size(); }
    [[nodiscard]] DebugSection::Symbol symbol() const {
        const auto found = m_section.symbols.find(m_position);
        return found == m_section.symbols.end() ? DebugSection::Symbol{{}, 4} : found->second;
    }

    std::uint64_t skip(std::uint64_t sizeBytes) {
        m_position += std::min<std::uint64_t>(sizeBytes, m_section.bytes.size() - m_position);
        return 0;
    }

    std::uint64_t fixed(std::size_t sizeBytes) {
        std::uint64_t number = 0;
        for (std::size_t i = 0; i < sizeBytes && !isAtEnd(); ++i)
            number |= std::uint64_t{m_section.bytes[m_position++]} << (8 * i);
        return number;
    }

    /// LEB128
    std::uint64_t variable() {
        std::uint64_t number = 0;
        for (std::uint64_t shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
            byte = fixed(1);
            number |= shift < 64 ? (byte & 0x7f) << shift : 0;
        }
        return number;
    }

    /// 0 for a value that is no number. A form that is not known ends the section.
    std::uint64_t value(DwarfForm form) {
        using enum DwarfForm;
        switch (form) {
        case Data1:
        case Flag:
        case Reference1:
            return fixed(1);
        case Data2:
        case Reference2:
            return fixed(2);
        case Data4:
        case Reference4:
        case StringPointer:
        case SectionOffset:
            return fixed(4);
        case Address:
        case Data8:
        case Reference8:
            return fixed(8);
        case ReferenceAddress:
            return fixed(symbol().sizeBytes);
        case SignedData:
        case UnsignedData:
        case UnsignedReference:
            return variable();
        case Block1:
        case Block2:
        case Block4:
            return skip(fixed(form == Block1 ? 1 : form == Block2 ? 2 : 4));
        case Block:
        case Expression:
            return skip(variable());
        case String:
            while (fixed(1) != 0) {
            }
            return 0;
        case FlagPresent:
            return 0;
        }
        return skip(m_section.bytes.size());
    }

private:
    const DebugSection& m_section;
    std::size_t m_position = 0;
};

struct Abbreviation {
    std::uint64_t tag = 0;
    std::vector<std::pair<DwarfAttribute, DwarfForm>> attributes;
};

std::map<std::uint64_t, Abbreviation> readAbbreviations(const DebugSection& section) {
    std::map<std::uint64_t, Abbreviation> abbreviations;
    DwarfReader reader(section);
    while (const std::uint64_t code = reader.variable()) {
        Abbreviation& abbreviation = abbreviations[code] = {reader.variable()};
        reader.skip(1);
        while (const std::uint64_t attribute = reader.variable())
            abbreviation.attributes.emplace_back(DwarfAttribute{attribute}, DwarfForm{reader.variable()});
        reader.skip(1);
    }
    return abbreviations;
}

struct InlinedCall {
    std::string_view beginLabel;
    std::string_view endLabel;
    Location location;
};

InlinedCall readEntry(DwarfReader& reader, const Abbreviation& abbreviation) {
    InlinedCall call;
    for (const auto& [attribute, form] : abbreviation.attributes) {
        if (attribute == DwarfAttribute::LowPc || attribute == DwarfAttribute::HighPc)
            (attribute == DwarfAttribute::LowPc ? call.beginLabel : call.endLabel) = reader.symbol().name;
        const auto value = static_cast<std::uint32_t>(reader.value(form));
        if (attribute == DwarfAttribute::CallFile)
            call.location.file = value;
        else if (attribute == DwarfAttribute::CallLine)
            call.location.line = value;
        else if (attribute == DwarfAttribute::CallColumn)
            call.location.column = value;
    }
    return call;
}

/// Each comes before those that lie inside it.
std::vector<InlinedCall> readInlinedCalls(const DebugSection& abbreviationSection, const DebugSection& info) {
    constexpr std::size_t kUnitHeaderBytes = 7;
    const auto abbreviations = readAbbreviations(abbreviationSection);
    std::vector<InlinedCall> calls;
    for (DwarfReader reader(info); !reader.isAtEnd();) {
        const std::uint64_t unitBytes = reader.fixed(4);
        const std::uint64_t end = reader.position() + unitBytes;
        for (reader.skip(kUnitHeaderBytes); reader.position() < end && !reader.isAtEnd();) {
            const std::uint64_t code = reader.variable();
            if (code == 0)
                continue;
            const auto abbreviation = abbreviations.find(code);
            if (abbreviation == abbreviations.end())
                return calls;
            const InlinedCall call = readEntry(reader, abbreviation->second);
            if (abbreviation->second.tag == kInlinedSubroutineTag && call.location.line != 0)
                calls.push_back(call);
        }
    }
    return calls;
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

void addInlinedCalls(Module& module, const DebugSection& abbreviations, const DebugSection& info) {
    const std::vector<InlinedCall> calls = readInlinedCalls(abbreviations, info);
    if (calls.empty())
        return;
    std::unordered_map<std::string_view, std::pair<Function*, std::size_t>> labels;
    for (Function& function : module.functions)
        for (std::size_t i = 0; i < function.body.size(); ++i)
            if (const auto* label = std::get_if<Label>(&function.body[i]))
                labels[label->name] = {&function, i};
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
        const auto [function, begin] = labels[call->beginLabel];
        const auto [lastFunction, end] = labels[call->endLabel];
        for (std::size_t i = begin; function == lastFunction && i < end; ++i)
            if (auto* instruction = std::get_if<Instruction>(&function->body[i]);
                instruction != nullptr && !instruction->origin.empty())
                instruction->origin.push_back(call->location);
    }
}

} // namespace blockscope::ptx
