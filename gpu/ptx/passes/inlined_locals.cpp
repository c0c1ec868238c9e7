#include "gpu/ptx/passes/inlined_locals.h"

#include <algorithm>

namespace blockscope::ptx {
namespace {

constexpr std::string_view kInlinedLocals = "$inlined";
/// A GPU sets local memory aside for every thread that it can hold.
constexpr std::uint64_t kMostShadowBytes = 32 * 1024;
constexpr std::uint64_t kWidestAccessBytes = 16;

std::optional<std::uint64_t> shadowDistanceFor(std::uint64_t sizeBytes) {
    if (sizeBytes > kMostShadowBytes)
        return std::nullopt;
    return (sizeBytes + kWidestAccessBytes - 1) / kWidestAccessBytes * kWidestAccessBytes;
}

} // namespace

std::string InlinedLocals::add(FlatKernel& kernel, const Variable& variable, Routine* routine) {
    Variable& local = kernel.locals.emplace_back(variable);
    local.name = std::string(kInlinedLocals) + std::to_string(m_homes.size());
    LocalLayout& home = routine != nullptr ? routine->locals : layout;
    m_homes[local.name] = {&home, home.place(variable)};
    return local.name;
}

std::optional<std::uint64_t> InlinedLocals::addShadow(FlatKernel& kernel, const std::string& name) {
    if (const auto home = m_homes.find(name); home != m_homes.end()) {
        LocalLayout& piece = *home->second.layout;
        if (const auto known = m_shadowDistances.find(&piece); known != m_shadowDistances.end())
            return known->second;
        const std::optional<std::uint64_t> distance = shadowDistanceFor(piece.sizeBytes);
        if (distance)
            piece.sizeBytes += m_shadowDistances[&piece] = *distance;
        if (distance && &piece == &layout)
            kernel.shadowBytes[std::string(kInlinedLocals)] = *distance;
        return distance;
    }
    if (const auto known = kernel.shadowBytes.find(name); known != kernel.shadowBytes.end())
        return known->second;
    Variable& local = *std::ranges::find(kernel.locals, name, &Variable::name);
    const std::optional<std::uint64_t> distance = local.dimensions == std::vector{local.sizeBytes()}
                                                      ? shadowDistanceFor(local.sizeBytes())
                                                      : std::nullopt;
    if (distance)
        local.dimensions[0] += kernel.shadowBytes[name] = *distance;
    return distance;
}

void InlinedLocals::redirect(Operand& operand, FlatWriter& writer) const {
    for (Operand& item : operand.items)
        redirect(item, writer);
    const auto home = operand.name.starts_with(kInlinedLocals) ? m_homes.find(operand.name) : m_homes.end();
    if (home == m_homes.end())
        return;
    operand.name = home->second.layout == &layout ? kInlinedLocals : kFramePointer;
    operand.number =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(operand.number) + home->second.offsetBytes);
    if (operand.name != kFramePointer || operand.kind != Operand::Kind::Name || operand.number == 0)
        return;
    const Operand sum = writer.newRegister("b64");
    writer.emit("add", {"s64"}, {sum, Operand::named(operand.name), Operand::integer(operand.number)});
    writer.flat.code.back().author = writer.current.author;
    operand = sum;
}

void InlinedLocals::overlay(FlatWriter& writer) const {
    if (m_homes.empty())
        return;
    writer.rewrite([&](std::size_t) {
        std::optional<Operand>& place = writer.current.localPlace;
        if (const auto home = place ? m_homes.find(place->name) : m_homes.end();
            home != m_homes.end() && home->second.layout != &layout)
            place.reset();
        if (place)
            redirect(*place, writer);
        for (Operand& operand : writer.current.operands)
            redirect(operand, writer);
        writer.keep();
    });
    std::erase_if(writer.flat.locals, [&](const Variable& local) { return m_homes.contains(local.name); });
    if (layout.sizeBytes > 0)
        writer.flat.locals.push_back(layout.asVariable(kInlinedLocals));
}

} // namespace blockscope::ptx
