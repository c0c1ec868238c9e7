#include "gpu/ptx/passes/local_checks.h"

#include "gpu/ptx/passes/alignment_search.h"
#include "gpu/ptx/passes/local_shadows.h"
#include "gpu/ptx/passes/unset_values.h"

#include <algorithm>
#include <set>
#include <utility>

namespace blockscope::ptx {
namespace {

Operand unsignedOperand(std::uint64_t value) {
    return Operand::integer(static_cast<std::int64_t>(value));
}

/// All ones in each byte that has a bit in `bytes`.
std::uint64_t bitsOfBytes(std::uint32_t bytes) {
    std::uint64_t bits = 0;
    for (unsigned byte = 0; byte < sizeof bits; ++byte)
        bits |= (bytes >> byte & 1) != 0 ? std::uint64_t{0xff} << 8 * byte : 0;
    return bits;
}

class LocalChecks {
public:
    LocalChecks(FlatWriter& writer, const LocalObjects& locals, InlinedLocals& homes, bool isOptimized)
        : m_writer(writer), m_locals(locals),
          m_shadows(findLocalShadows(writer.flat, locals, homes, isOptimized)) {
        for (const std::size_t object : m_shadows.objects)
            if (const auto distance = homes.addShadow(writer.flat, locals.objects[object].variable)) {
                m_distances[object] = *distance;
                m_births.emplace(locals.objects[object].birth.value(), object);
            } else {
                m_tooLarge.insert(object);
            }
        std::optional<AlignmentSearch> alignments;
        for (std::size_t i = 0; i < locals.accesses.size(); ++i)
            for (const LocalAccess& access : candidatesOf(i))
                if (access.kind != LocalAccess::Offset::Constant &&
                    (alignments ? *alignments : alignments.emplace(writer.flat))
                            .of(*addressOf(writer.flat.code[i])) < access.sizeBytes)
                    m_mayBeMisaligned.insert(i);
        for (const auto& [store, load] : m_shadows.copies)
            if (m_distances.contains(locals.accesses[load].value().object)) {
                m_copiedShadows.try_emplace(load, writer.newRegister("b64"));
                m_copiedShadows[store] = m_copiedShadows[load];
            }
    }

    void emit(std::size_t index) {
        for (auto [birth, end] = m_births.equal_range(index); birth != end; ++birth)
            emitClearingOfShadow(m_writer, m_locals.objects[birth->second], m_distances.at(birth->second));
        const std::vector<LocalAccess> candidates = candidatesOf(index);
        if (m_shadows.lostAccesses.contains(index))
            emitSearchByAddress(index);
        std::optional<std::string> done;
        for (const LocalAccess& access : candidates) {
            if (m_tooLarge.contains(access.object) && m_shadows.checkedLoads.contains(index))
                m_writer.emitCheck("report.unchecked_local_size", {Operand::integer(0)},
                                   m_writer.current.guard);
            if (isSound(access) && !usesShadow(access, index))
                continue;
            if (!done)
                m_writer.emitCheckOfGuard(done.emplace("$checked" + m_writer.newSuffix()));
            emitChecks(access, index, *done);
        }
        if (candidates.empty() && m_copiedShadows.contains(index))
            emitSkipOfUnwritten(index, done.emplace("$copied" + m_writer.newSuffix()));
        for (auto [move, end] = m_locals.tagMoves.equal_range(index); move != end; ++move)
            emitTagMove(move->second);
        if (const std::optional<LocalAccess>& access = m_locals.accesses[index];
            access && isSound(*access) && m_writer.current.isInHeader)
            addressDirectly(*access);
        m_writer.keep();
        for (const auto& [result, guard] : std::exchange(m_unsetResults, {}))
            m_writer.emitCheck(kUnset, {result}, guard);
        if (done)
            m_writer.placeLabel(*done);
    }

private:
    /// An access through a tagged pointer has one for each of its arrays.
    [[nodiscard]] std::vector<LocalAccess> candidatesOf(std::size_t index) const {
        std::vector<LocalAccess> candidates;
        if (const std::optional<LocalAccess>& access = m_locals.accesses[index])
            candidates.push_back(*access);
        else if (const auto tagged = m_locals.taggedAccesses.find(index);
                 tagged != m_locals.taggedAccesses.end())
            for (const std::size_t object : tagged->second.objects)
                candidates.push_back({object, LocalAccess::Offset::Unknown, 0, tagged->second.sizeBytes});
        return candidates;
    }

    [[nodiscard]] bool isSound(const LocalAccess& access) const {
        const LocalObject& object = m_locals.objects[access.object];
        return m_locals.isPlaced(access) &&
               (!object.birth || (object.source.offsetBytes + access.offsetBytes) % access.sizeBytes == 0);
    }

    [[nodiscard]] bool usesShadow(const LocalAccess& access, std::size_t index) const {
        return m_distances.contains(access.object) &&
               (m_writer.current.opcode == "st" || m_shadows.checkedLoads.contains(index) ||
                m_copiedShadows.contains(index));
    }

    /// A pointer that has been in memory would make it one more access to log and to check against the heap.
    void addressDirectly(const LocalAccess& access) {
        Instruction& own = m_writer.current;
        if (spaceOf(own) != Space::Generic || own.modifiers.size() > 1)
            return;
        const LocalObject& object = m_locals.objects[access.object];
        own.modifiers.emplace(own.modifiers.begin(), "local");
        own.operands[own.opcode == "ld" ? 1 : 0] = {Operand::Kind::Address, object.variable,
                                                    static_cast<std::int64_t>(object.source.offsetBytes) +
                                                        access.offsetBytes};
    }

    /// A field that is not set is not copied out of the thread, so that its new place is not written either.
    void emitSkipOfUnwritten(std::size_t index, const std::string& done) {
        const Operand isUnwritten = m_writer.newRegister("pred");
        m_writer.emitCheck("setp.eq.u64", {isUnwritten, m_copiedShadows.at(index), Operand::integer(0)});
        m_writer.emitCheck("bra", {Operand::named(done)}, isUnwritten);
    }

    /// A tag holds an object's index plus 1, or else 0.
    const Operand& tagRegister(std::size_t tag) {
        const auto known = m_tags.find(tag);
        return known != m_tags.end() ? known->second : m_tags[tag] = m_writer.newRegister("b32");
    }

    void emitTagMove(const TagMove& move) {
        std::vector operands{tagRegister(move.tag)};
        for (const TagMove::Source& source : move.from)
            operands.push_back(source.tag ? tagRegister(*source.tag)
                                          : unsignedOperand(source.object ? *source.object + 1 : 0));
        if (move.from.empty())
            operands.push_back(unsignedOperand(0));
        const bool selects = m_writer.current.opcode == "selp" && move.from.size() == 2;
        if (selects)
            operands.push_back(m_writer.current.operands.at(3));
        m_writer.emitCheck(selects                 ? "selp.b32"
                           : move.from.size() == 2 ? "max.u32"
                                                   : "mov.u32",
                           std::move(operands), m_writer.current.guard);
    }

    /// For an access that may reach an array which no tag follows. One that lies inside such an object is in
    /// bounds.
    void emitSearchByAddress(std::size_t index) {
        const Instruction& access = m_writer.current;
        const Space space = spaceOf(access);
        const bool keepsShadow =
            access.opcode == "st" && std::ranges::any_of(m_distances, [this](const auto& each) {
                return m_locals.objects[each.first].isLost;
            });
        if (access.isInHeader && !keepsShadow)
            return;
        const std::string done = "$followed" + m_writer.newSuffix();
        const Operand holds = m_writer.newRegister("pred");
        m_writer.emitCheckOfGuard(done);
        if (const auto tagged = m_locals.taggedAccesses.find(index);
            tagged != m_locals.taggedAccesses.end()) {
            m_writer.emitCheck("setp.ne.u32", {holds, tagRegister(tagged->second.tag), Operand::integer(0)});
            m_writer.emitCheck("bra", {Operand::named(done)}, holds);
        }
        for (std::size_t object = 0; object < m_locals.objects.size(); ++object)
            if (m_locals.objects[object].isLost)
                emitCaseOfAddress({object, LocalAccess::Offset::Unknown, 0,
                                   access.types().front().sizeBytes() * access.vectorLength()},
                                  index, done);
        if (space == Space::Generic)
            m_writer.emitCheck("isspacep.local", {holds, Operand::named(addressOf(access)->name)});
        if (!access.isInHeader)
            m_writer.emitCheck("report.unchecked_local_pointer", {Operand::integer(0)},
                               space == Space::Generic ? std::optional(holds) : std::nullopt);
        m_writer.placeLabel(done);
    }

    void emitCaseOfAddress(const LocalAccess& access, std::size_t index, const std::string& done) {
        const LocalObject& object = m_locals.objects[access.object];
        const Operand isOutside = m_writer.newRegister("pred");
        const std::string next = "$outside" + m_writer.newSuffix();
        emitOffset(object, false);
        m_writer.emitCheck("setp.ge.u64", {isOutside, m_offset, unsignedOperand(object.source.sizeBytes)});
        m_writer.emitCheck("bra", {Operand::named(next)}, isOutside);
        if (usesShadow(access, index)) {
            emitOffset(object, true);
            emitShadowAccess(access, index);
        }
        m_writer.emitCheck("bra", {Operand::named(done)});
        m_writer.placeLabel(next);
    }

    void emitChecks(const LocalAccess& access, std::size_t index, const std::string& done) {
        std::optional<std::string> otherArray;
        if (const auto tagged = m_locals.taggedAccesses.find(index);
            tagged != m_locals.taggedAccesses.end()) {
            const Operand differs = m_writer.newRegister("pred");
            m_writer.emitCheck("setp.ne.u32", {differs, tagRegister(tagged->second.tag),
                                               unsignedOperand(access.object + 1)});
            m_writer.emitCheck("bra", {Operand::named(otherArray.emplace("$other" + m_writer.newSuffix()))},
                               differs);
        }
        const LocalObject& object = m_locals.objects[access.object];
        m_address = {Operand::Kind::Address, object.variable,
                     static_cast<std::int64_t>(object.source.offsetBytes) + access.offsetBytes};
        m_offset = Operand::integer(access.offsetBytes);
        if (!isSound(access)) {
            m_writer.current.localPlace.reset();
            emitBoundsCheck(access, index, done);
        }
        if (usesShadow(access, index))
            emitShadowAccess(access, index);
        if (otherArray)
            m_writer.placeLabel(*otherArray);
    }

    /// Its index in `FlatKernel::faultVariables`.
    Operand numberOf(const SourceVariable& variable) {
        const auto [entry, isNew] = m_variables.try_emplace(&variable, m_writer.flat.faultVariables.size());
        if (isNew)
            m_writer.flat.faultVariables.push_back(variable);
        return unsignedOperand(entry->second);
    }

    void emitReport(const std::string& reason, const LocalAccess& access, const Operand& offset,
                    const Operand& guard) {
        const SourceVariable& source = m_locals.objects[access.object].source;
        m_writer.emitCheck(
            "report." + reason + "." + m_writer.current.opcode,
            {offset, unsignedOperand(access.sizeBytes << 32 | source.sizeBytes), numberOf(source)}, guard);
    }

    /// Sets `m_offset` from the address that the access really has, and `m_address` if a shadow needs it.
    void emitOffset(const LocalObject& object, bool hasShadow) {
        m_address = *addressOf(m_writer.current);
        const bool isGeneric = spaceOf(m_writer.current) == Space::Generic;
        if (isGeneric && hasShadow) {
            const Operand local = m_writer.newRegister("b64");
            m_writer.emitCheck("cvta.to.local.u64", {local, Operand::named(m_address.name)});
            m_address.name = local.name;
        }
        m_offset = m_writer.newRegister("b64");
        m_writer.emitCheck(
            isGeneric && !hasShadow ? "cvta.local.u64" : "mov.u64",
            {m_offset,
             {.name = object.variable, .number = static_cast<std::int64_t>(object.source.offsetBytes)}});
        m_writer.emitCheck("sub.s64", {m_offset, Operand::named(m_address.name), m_offset});
        if (m_address.number != 0)
            m_writer.emitCheck("add.s64", {m_offset, m_offset, Operand::integer(m_address.number)});
    }

    void emitBoundsCheck(const LocalAccess& access, std::size_t index, const std::string& done) {
        const LocalObject& object = m_locals.objects[access.object];
        const SourceVariable& source = object.source;
        const Operand isBad = m_writer.newRegister("pred");
        if (access.kind != LocalAccess::Offset::Constant)
            emitOffset(object, m_distances.contains(access.object));
        if (access.kind == LocalAccess::Offset::Constant || access.sizeBytes > source.sizeBytes) {
            m_writer.emitCheck("setp.eq.u32", {isBad, Operand::integer(0), Operand::integer(0)});
        } else {
            m_writer.emitCheck("setp.gt.u64",
                               {isBad, m_offset, unsignedOperand(source.sizeBytes - access.sizeBytes)});
            if (m_mayBeMisaligned.contains(index)) {
                const Operand isMisaligned = m_writer.newRegister("pred");
                const Operand low = m_writer.newRegister("b64");
                m_writer.emitCheck("and.b64", {low, m_offset, unsignedOperand(access.sizeBytes - 1)});
                m_writer.emitCheck("setp.ne.u64", {isMisaligned, low,
                                                   unsignedOperand(-source.offsetBytes % access.sizeBytes)});
                m_writer.emitCheck("or.pred", {isBad, isBad, isMisaligned});
            }
        }
        emitReport("local_access", access, m_offset, isBad);
        m_writer.emitZerosIf(isBad);
        if (const auto copied = m_copiedShadows.find(index);
            copied != m_copiedShadows.end() && m_writer.current.opcode == "ld")
            m_writer.emitCheck("mov.b64", {copied->second, Operand::integer(-1)});
        m_writer.emitCheck("bra", {Operand::named(done)}, isBad);
        if (access.kind == LocalAccess::Offset::Indexed && !m_writer.current.isInHeader)
            emitMemberCheck(access);
    }

    /// A cast may walk through a whole struct from its first array, so the access is made all the same. The
    /// analysis keeps the report only if the line names that array.
    void emitMemberCheck(const LocalAccess& access) {
        const LocalObject& object = m_locals.objects[access.object];
        for (const SourceVariable& array : object.arrays) {
            const std::uint64_t start = array.offsetBytes - object.source.offsetBytes;
            if (access.offsetBytes - start >= array.stridesBytes.front() ||
                access.sizeBytes > array.stridesBytes.back() || array.sizeBytes == object.source.sizeBytes)
                continue;
            const Operand offset = m_writer.newRegister("b64");
            const Operand isBad = m_writer.newRegister("pred");
            m_writer.emitCheck("sub.s64", {offset, m_offset, unsignedOperand(start)});
            m_writer.emitCheck("setp.ge.u64", {isBad, offset, unsignedOperand(array.sizeBytes)});
            m_writer.emitCheck(
                "report.member_access." + m_writer.current.opcode,
                {offset, unsignedOperand(access.sizeBytes << 32 | array.sizeBytes), numberOf(array)}, isBad);
        }
    }

    void emitShadowAccess(const LocalAccess& access, std::size_t index) {
        const Instruction& original = m_writer.current;
        const std::uint64_t elementBytes = access.sizeBytes / original.vectorLength();
        const std::uint32_t wholeElement = (1U << elementBytes) - 1;
        const std::string type = ".local.u" + std::to_string(8 * elementBytes);
        const auto copied = m_copiedShadows.find(index);
        for (std::uint64_t first = 0; first < std::min<std::uint64_t>(access.sizeBytes, 32);
             first += elementBytes) {
            Operand shadow = m_address;
            shadow.number += static_cast<std::int64_t>(m_distances.at(access.object) + first);
            const std::uint32_t needed =
                (original.computedBytes != 0 ? original.computedBytes : original.usedBytes) >> first &
                wholeElement;
            if (original.opcode == "st" && original.fieldBits != 0) {
                const Operand written = m_writer.newRegister("b64");
                m_writer.emitCheck("ld" + type, {written, shadow});
                m_writer.emitCheck("or.b64", {written, written, unsignedOperand(~original.fieldBits)});
                m_writer.emitCheck("st" + type, {shadow, written});
            } else if (original.opcode == "st")
                m_writer.emitCheck("st" + type, {shadow, copied != m_copiedShadows.end()
                                                             ? copied->second
                                                             : unsignedOperand(bitsOfBytes(wholeElement))});
            else if (copied != m_copiedShadows.end())
                m_writer.emitCheck("ld" + type, {copied->second, shadow});
            else if (needed != 0)
                emitTest(access, "ld" + type, shadow, first, needed, needed == wholeElement);
        }
    }

    /// A load needs all the bytes that are computed with, or else one of those that are used.
    void emitTest(const LocalAccess& access, const std::string& load, const Operand& shadow,
                  std::uint64_t first, std::uint32_t bytes, bool isWholeElement) {
        const Operand written = m_writer.newRegister("b64");
        const Operand isBad = m_writer.newRegister("pred");
        const std::uint64_t fieldBits = m_writer.current.fieldBits;
        const Operand bits = unsignedOperand(fieldBits != 0 ? fieldBits : bitsOfBytes(bytes));
        m_writer.emitCheck(load, {written, shadow});
        if (!isWholeElement || fieldBits != 0)
            m_writer.emitCheck("and.b64", {written, written, bits});
        // A vector has no `fieldBits`, and may hold the padding of bit-fields.
        if (m_writer.current.computedBytes != 0 && (m_writer.current.vectorLength() == 1 || !m_setsBitFields))
            m_writer.emitCheck("setp.ne.u64", {isBad, written, bits});
        else
            m_writer.emitCheck("setp.eq.u64", {isBad, written, Operand::integer(0)});
        if (const Instruction& read = m_writer.current; read.isInHeader) {
            const Operand result =
                elementsOf(read.operands[0]).at(first * read.vectorLength() / access.sizeBytes);
            m_unsetResults.push_back({result, isBad});
            return;
        }
        Operand offset = m_offset;
        if (first != 0)
            m_writer.emitCheck("add.s64",
                               {offset = m_writer.newRegister("b64"), m_offset, unsignedOperand(first)});
        emitReport("local_unwritten", access, offset, isBad);
    }

    FlatWriter& m_writer;
    const LocalObjects& m_locals;
    const LocalShadows m_shadows;
    const bool m_setsBitFields = std::ranges::any_of(m_writer.flat.code, [](const Instruction& each) {
        return each.opcode == "st" && each.fieldBits != 0;
    });
    std::map<std::size_t, Operand> m_tags;
    /// The objects that have no room for a shadow.
    std::set<std::size_t> m_tooLarge;
    /// By object: how far its shadow is.
    std::map<std::size_t, std::uint64_t> m_distances;
    std::multimap<std::size_t, std::size_t> m_births;
    std::set<std::size_t> m_mayBeMisaligned;
    /// By load and store of a copy: the register that takes the shadow along.
    std::map<std::size_t, Operand> m_copiedShadows;
    std::map<const SourceVariable*, std::size_t> m_variables;
    /// The current load's results, each with the predicate that says that it is unset.
    std::vector<std::pair<Operand, Operand>> m_unsetResults;
    /// Of the current access: its address in local memory, and its offset in its object.
    Operand m_address;
    Operand m_offset;
};

} // namespace

void addLocalChecks(FlatWriter& writer, const LocalObjects& locals, InlinedLocals& homes, bool isOptimized) {
    if (locals.objects.empty())
        return;
    LocalChecks checks(writer, locals, homes, isOptimized);
    writer.rewrite([&](std::size_t index) { checks.emit(index); });
}

} // namespace blockscope::ptx
