#include "gpu/ptx/syntax/dwarf_entries.h"

namespace blockscope::ptx {
namespace {

enum class DwarfAttribute : std::uint64_t {
    Location = 0x02,
    Name = 0x03,
    ByteSize = 0x0b,
    LowPc = 0x11,
    HighPc = 0x12,
    UpperBound = 0x2f,
    AbstractOrigin = 0x31,
    Count = 0x37,
    MemberLocation = 0x38,
    Type = 0x49,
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

    [[nodiscard]] std::string_view textFrom(std::size_t begin) const {
        const std::string_view text(reinterpret_cast<const char*>(m_section.bytes.data()) + begin,
                                    m_position - begin);
        return text.substr(0, text.find('\0'));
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
    DwarfTag tag{};
    bool hasChildren = false;
    std::vector<std::pair<DwarfAttribute, DwarfForm>> attributes;
};

std::map<std::uint64_t, Abbreviation> readAbbreviations(const DebugSection& section) {
    std::map<std::uint64_t, Abbreviation> abbreviations;
    DwarfReader reader(section);
    while (const std::uint64_t code = reader.variable()) {
        Abbreviation& abbreviation =
            abbreviations[code] = {DwarfTag{reader.variable()}, reader.fixed(1) != 0};
        while (const std::uint64_t attribute = reader.variable())
            abbreviation.attributes.emplace_back(DwarfAttribute{attribute}, DwarfForm{reader.variable()});
        reader.skip(1);
    }
    return abbreviations;
}

/// Takes an expression that is just a constant added to a symbol, or to the address of a struct.
void readPlace(DwarfReader reader, DwarfEntry& entry) {
    constexpr std::uint64_t kAddress = 0x03;
    constexpr std::uint64_t kPlusConstant = 0x23;
    const std::uint64_t sizeBytes = reader.fixed(1);
    const std::uint64_t end = reader.position() + sizeBytes;
    std::uint64_t operation = reader.fixed(1);
    if (operation == kAddress) {
        entry.symbol = reader.symbol().name;
        reader.skip(sizeof(std::uint64_t));
        operation = reader.fixed(1);
    }
    if (const std::uint64_t offset = reader.variable();
        operation == kPlusConstant && reader.position() == end)
        entry.offsetBytes = offset;
}

DwarfEntry readEntry(DwarfReader& reader, const Abbreviation& abbreviation, std::uint64_t unit) {
    using enum DwarfAttribute;
    DwarfEntry entry{.tag = abbreviation.tag};
    for (const auto& [attribute, form] : abbreviation.attributes) {
        if (attribute == LowPc || attribute == HighPc)
            (attribute == LowPc ? entry.beginLabel : entry.endLabel) = reader.symbol().name;
        if ((attribute == Location || attribute == MemberLocation) && form == DwarfForm::Block1)
            readPlace(reader, entry);
        const std::size_t begin = reader.position();
        const std::uint64_t value = reader.value(form);
        if (attribute == Name && form == DwarfForm::String)
            entry.name = reader.textFrom(begin);
        else if (attribute == Type || attribute == AbstractOrigin)
            (attribute == Type ? entry.type : entry.original) =
                value + (form == DwarfForm::ReferenceAddress ? 0 : unit);
        else if (attribute == ByteSize || attribute == Count || attribute == UpperBound)
            entry.size = value + (attribute == UpperBound ? 1 : 0);
        else if (attribute == CallFile || attribute == CallLine || attribute == CallColumn)
            (attribute == CallFile   ? entry.call.file
             : attribute == CallLine ? entry.call.line
                                     : entry.call.column) = static_cast<std::uint32_t>(value);
    }
    return entry;
}

} // namespace

DwarfEntries readDwarfEntries(const DebugSection& abbreviationSection, const DebugSection& info) {
    constexpr std::size_t kUnitHeaderBytes = 7;
    const auto abbreviations = readAbbreviations(abbreviationSection);
    DwarfEntries entries;
    for (DwarfReader reader(info); !reader.isAtEnd();) {
        const std::uint64_t unit = reader.position();
        const std::uint64_t unitBytes = reader.fixed(4);
        const std::uint64_t end = reader.position() + unitBytes;
        std::vector<DwarfEntry*> parents;
        for (reader.skip(kUnitHeaderBytes); reader.position() < end && !reader.isAtEnd();) {
            const std::uint64_t offset = reader.position();
            const std::uint64_t code = reader.variable();
            if (code == 0 && !parents.empty())
                parents.pop_back();
            if (code == 0)
                continue;
            const auto abbreviation = abbreviations.find(code);
            if (abbreviation == abbreviations.end())
                return entries;
            DwarfEntry& entry =
                entries.emplace_hint(entries.end(), offset, readEntry(reader, abbreviation->second, unit))
                    ->second;
            if (!parents.empty())
                parents.back()->children.push_back(offset);
            if (abbreviation->second.hasChildren)
                parents.push_back(&entry);
        }
    }
    return entries;
}

} // namespace blockscope::ptx
