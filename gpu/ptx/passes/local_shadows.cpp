#include "gpu/ptx/passes/local_shadows.h"

#include "gpu/ptx/passes/definitions.h"
#include "gpu/ptx/passes/dominators.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace blockscope::ptx {
namespace {

class ShadowSearch : LocalShadows {
public:
    ShadowSearch(const FlatKernel& kernel, const LocalObjects& locals, const InlinedLocals& homes,
                 bool isOptimized)
        : m_kernel(kernel), m_locals(locals), m_homes(homes), m_isOptimized(isOptimized) {
        findLostAccesses();
        shadowLostObjects();
        for (std::size_t i = 0; i < kernel.code.size(); ++i)
            noteStore(i);
        for (std::size_t i = 0; i < kernel.code.size(); ++i) {
            if (mayReadUnwritten(i) && isChecked(i)) {
                checkedLoads.insert(i);
                objects.insert(locals.accesses[i].value().object);
            }
        }
        for (const auto& [i, access] : locals.taggedAccesses) {
            const Instruction& load = kernel.code[i];
            if (!isUsersRead(load) || (load.computedBytes == 0 && !needsSomeByte(i)))
                continue;
            checkedLoads.insert(i);
            std::ranges::copy_if(access.objects, std::inserter(objects, objects.end()),
                                 [&](std::size_t object) { return canHaveShadow(locals.objects[object]); });
        }
        for (std::size_t known = ~std::size_t{0}; std::exchange(known, objects.size()) != objects.size();)
            for (const auto& [store, load] : m_copiedLoads)
                if (const std::optional<LocalAccess>& to = locals.accesses[store];
                    !to || objects.contains(to->object)) {
                    copies[store] = load;
                    objects.insert(locals.accesses[load].value().object);
                }
    }

    LocalShadows take() { return std::move(static_cast<LocalShadows&>(*this)); }

private:
    const Definitions& definitions() {
        return m_definitions ? *m_definitions : m_definitions.emplace(m_kernel);
    }

    /// Libraries such as CUB work on whole tiles, of which only some items need be valid.
    static bool isUsersRead(const Instruction& load) {
        return load.opcode == "ld" && !load.isInHeader && load.usedBytes != 0;
    }

    /// True for a load in a toolkit header from a variable of the user's function.
    [[nodiscard]] bool isFollowed(std::size_t index) const {
        const std::optional<std::size_t> birth =
            m_locals.objects[m_locals.accesses[index].value().object].birth;
        return !m_isOptimized && m_kernel.code[index].isInHeader && birth &&
               !m_kernel.code[*birth].isInHeader;
    }

    /// For a load that may read unwritten bytes.
    bool isChecked(std::size_t index) {
        const Instruction& load = m_kernel.code[index];
        return load.computedBytes != 0 || (isUsersRead(load) && needsSomeByte(index));
    }

    void findLostAccesses() {
        if (std::ranges::none_of(m_locals.objects,
                                 [](const LocalObject& each) { return each.isLost && each.mayBeArray(); }))
            return;
        for (std::size_t i = 0; i < m_kernel.code.size(); ++i) {
            const Instruction& access = m_kernel.code[i];
            if (m_locals.accesses[i] || (access.opcode != "ld" && access.opcode != "st") ||
                (spaceOf(access) != Space::Local && spaceOf(access) != Space::Generic))
                continue;
            if (const std::vector<Type> types = access.types();
                types.size() == 1 && types[0].bits <= 64 &&
                m_kernel.registerBits(addressOf(access)->name) == 64)
                lostAccesses.insert(i);
        }
    }

    [[nodiscard]] bool canHaveShadow(const LocalObject& object) const {
        return object.birth &&
               (!object.isLost || (m_shadowsLostObjects && !m_homes.isInFrame(object.variable)));
    }

    /// All or none get one, since the variables of inlined functions share their room.
    void shadowLostObjects() {
        const auto isUsersLostArray = [this](const LocalObject& each) {
            return each.isLost && each.mayBeArray() && each.birth && !m_kernel.code[*each.birth].isInHeader &&
                   !m_homes.isInFrame(each.variable);
        };
        if (std::ranges::none_of(m_locals.objects, isUsersLostArray) || hasStoreWithNoShadow())
            return;
        m_shadowsLostObjects = true;
        for (std::size_t i = 0; i < m_locals.objects.size(); ++i)
            if (m_locals.objects[i].isLost && canHaveShadow(m_locals.objects[i]))
                objects.insert(i);
        for (const std::size_t i : lostAccesses)
            if (isUsersRead(m_kernel.code[i]) && (m_kernel.code[i].computedBytes != 0 || needsSomeByte(i)))
                checkedLoads.insert(i);
    }

    [[nodiscard]] bool hasStoreWithNoShadow() const {
        for (std::size_t i = 0; i < m_kernel.code.size(); ++i)
            if (const Instruction& store = m_kernel.code[i];
                store.opcode == "st" && !m_locals.accesses[i] &&
                (spaceOf(store) == Space::Local || spaceOf(store) == Space::Generic) &&
                m_kernel.registers.contains(addressOf(store)->name) && !lostAccesses.contains(i))
                return true;
        return false;
    }

    bool mayReadUnwritten(std::size_t index) {
        const Instruction& load = m_kernel.code[index];
        const std::optional<LocalAccess>& access = m_locals.accesses[index];
        if (!access || load.opcode != "ld" || !(isUsersRead(load) || isFollowed(index)) ||
            !canHaveShadow(m_locals.objects[access->object]))
            return false;
        const LocalObject& object = m_locals.objects[access->object];
        if (!m_earlier)
            m_earlier.emplace(m_kernel, ControlFlow(m_kernel), Dominators::Direction::FromStart);
        const bool isPlaced = m_locals.isPlaced(*access);
        for (std::uint64_t byte = 0; byte < (isPlaced ? access->sizeBytes : object.source.sizeBytes);
             ++byte) {
            if (isPlaced && (byte >= 32 || (load.usedBytes >> byte & 1) == 0))
                continue;
            const auto stores = m_stores.find({access->object, byte + (isPlaced ? access->offsetBytes : 0)});
            if (stores == m_stores.end() || std::ranges::none_of(stores->second, [&](std::size_t store) {
                    return m_earlier->dominates(store, index);
                }))
                return true;
        }
        return false;
    }

    /// True for a load of one value that does more than move within local memory.
    bool needsSomeByte(std::size_t index) {
        const Instruction& load = m_kernel.code[index];
        return !load.isPartOfCopy && !load.onlyWritesBack && load.vectorLength() == 1 &&
               std::ranges::any_of(definitions().usersOf(index, false), [this](std::size_t user) {
                   const std::optional<LocalAccess>& access = m_locals.accesses[user];
                   return access ? m_locals.objects[access->object].isArgument
                                 : !m_locals.taggedAccesses.contains(user);
               });
    }

    /// The optimizer leaves out a store of a field that is not set.
    [[nodiscard]] bool mayLeaveThread(std::size_t store) const {
        return !m_isOptimized && !m_kernel.code[store].isInHeader &&
               !m_locals.taggedAccesses.contains(store) && !lostAccesses.contains(store);
    }

    /// Call it for each instruction in order.
    void noteStore(std::size_t index) {
        const Instruction& store = m_kernel.code[index];
        const std::optional<LocalAccess>& to = m_locals.accesses[index];
        if (store.opcode != "st" || m_locals.objects.empty())
            return;
        const std::optional<std::size_t> load =
            store.vectorLength() == 1 ? definitions().originOf(store.operands.at(1), false) : std::nullopt;
        if (load && (to || mayLeaveThread(index)) && copiesUnwritten(*load, store))
            m_copiedLoads[index] = *load;
        else if (to && !store.guard && store.fieldBits == 0 && m_locals.isPlaced(*to))
            for (std::uint64_t byte = 0; byte < to->sizeBytes; ++byte)
                m_stores[{to->object, to->offsetBytes + byte}].push_back(index);
    }

    bool copiesUnwritten(std::size_t index, const Instruction& store) {
        const Instruction& load = m_kernel.code[index];
        const std::optional<LocalAccess>& from = m_locals.accesses[index];
        return from && load.vectorLength() == 1 && from->sizeBytes == store.types().at(0).sizeBytes() &&
               mayReadUnwritten(index) && !isChecked(index);
    }

    const FlatKernel& m_kernel;
    const LocalObjects& m_locals;
    const InlinedLocals& m_homes;
    bool m_isOptimized;
    bool m_shadowsLostObjects = false;
    /// By object and byte: the stores of written values with a constant place.
    std::map<std::pair<std::size_t, std::uint64_t>, std::vector<std::size_t>> m_stores;
    /// By store: the load of maybe unwritten bytes whose value it writes.
    std::map<std::size_t, std::size_t> m_copiedLoads;
    std::optional<Definitions> m_definitions;
    std::optional<Dominators> m_earlier;
};

} // namespace

LocalShadows findLocalShadows(const FlatKernel& kernel, const LocalObjects& locals,
                              const InlinedLocals& homes, bool isOptimized) {
    return ShadowSearch(kernel, locals, homes, isOptimized).take();
}

void emitClearingOfShadow(FlatWriter& writer, const LocalObject& object, std::uint64_t distanceBytes) {
    // A longer shadow is cleared by a loop.
    constexpr std::uint64_t kMostClearingStores = 16;
    const SourceVariable& source = object.source;
    const std::uint64_t stepBytes = std::gcd(std::gcd(source.offsetBytes, source.sizeBytes), 8U);
    const std::string store = "st.local.u" + std::to_string(8 * stepBytes);
    const auto begin = static_cast<std::int64_t>(source.offsetBytes + distanceBytes);
    if (source.sizeBytes <= kMostClearingStores * stepBytes) {
        for (std::uint64_t done = 0; done < source.sizeBytes; done += stepBytes)
            writer.emitCheck(
                store, {{Operand::Kind::Address, object.variable, begin + static_cast<std::int64_t>(done)},
                        Operand::integer(0)});
        return;
    }
    const Operand next = writer.newRegister("b64");
    const Operand end = writer.newRegister("b64");
    const Operand goesOn = writer.newRegister("pred");
    const std::string loop = "$clear" + writer.newSuffix();
    writer.emitCheck("mov.u64", {next, {.name = object.variable, .number = begin}});
    writer.emitCheck("add.s64", {end, next, Operand::integer(static_cast<std::int64_t>(source.sizeBytes))});
    writer.placeLabel(loop);
    writer.emitCheck(store, {{Operand::Kind::Address, next.name}, Operand::integer(0)});
    writer.emitCheck("add.s64", {next, next, Operand::integer(static_cast<std::int64_t>(stepBytes))});
    writer.emitCheck("setp.lt.u64", {goesOn, next, end});
    writer.emitCheck("bra", {Operand::named(loop)}, goesOn);
}

} // namespace blockscope::ptx
