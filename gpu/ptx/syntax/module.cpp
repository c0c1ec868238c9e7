#include "gpu/ptx/syntax/module.h"

#include <algorithm>
#include <array>

namespace blockscope::ptx {
namespace {

constexpr std::array<std::string_view, 7> kSpaceNames{"",       "reg",    "param", "local",
                                                      "shared", "global", "const"};

} // namespace

std::optional<Type> Type::named(std::string_view name) {
    static const std::map<std::string_view, Type> types{
        {"b8", {Kind::Bits, 8}},        {"b16", {Kind::Bits, 16}},     {"b32", {Kind::Bits, 32}},
        {"b64", {Kind::Bits, 64}},      {"b128", {Kind::Bits, 128}},   {"u8", {Kind::Unsigned, 8}},
        {"u16", {Kind::Unsigned, 16}},  {"u32", {Kind::Unsigned, 32}}, {"u64", {Kind::Unsigned, 64}},
        {"s8", {Kind::Signed, 8}},      {"s16", {Kind::Signed, 16}},   {"s32", {Kind::Signed, 32}},
        {"s64", {Kind::Signed, 64}},    {"f32", {Kind::Float, 32}},    {"f64", {Kind::Float, 64}},
        {"f16", {Kind::Half, 16}},      {"f16x2", {Kind::Half, 32}},   {"bf16", {Kind::BFloat, 16}},
        {"bf16x2", {Kind::BFloat, 32}}, {"pred", {Kind::Predicate, 1}}};
    const auto found = types.find(name);
    return found == types.end() ? std::nullopt : std::optional(found->second);
}

bool Instruction::has(std::string_view modifier) const {
    return std::ranges::find(modifiers, modifier) != modifiers.end();
}

std::vector<Type> Instruction::types() const {
    std::vector<Type> found;
    for (const std::string& modifier : modifiers)
        if (const auto type = Type::named(modifier))
            found.push_back(*type);
    return found;
}

std::size_t Instruction::vectorLength() const {
    return has("v2") ? 2 : has("v4") ? 4 : has("v8") ? 8 : 1;
}

std::string Instruction::fullName() const {
    std::string name = opcode;
    for (const std::string& modifier : modifiers)
        name += "." + modifier;
    return name;
}

Instruction Instruction::replacedBy(std::string newOpcode, std::vector<std::string> newModifiers,
                                    std::vector<Operand> newOperands, std::optional<Operand> newGuard) const {
    return {.guard = std::move(newGuard),
            .opcode = std::move(newOpcode),
            .modifiers = std::move(newModifiers),
            .operands = std::move(newOperands),
            .origin = origin,
            .ptxLine = ptxLine,
            .isInHeader = isInHeader};
}

std::optional<Space> spaceNamed(std::string_view name) {
    // `shared::cta` and `param::entry` are the longer spellings of the same spaces.
    name = name.substr(0, name.find("::"));
    const auto* const found = std::find(kSpaceNames.begin() + 1, kSpaceNames.end(), name);
    if (found == kSpaceNames.end())
        return std::nullopt;
    return static_cast<Space>(found - kSpaceNames.begin());
}

std::string_view nameOf(Space space) {
    return kSpaceNames.at(static_cast<std::size_t>(space));
}

Space spaceOf(const Instruction& instruction) {
    for (const std::string& modifier : instruction.modifiers)
        if (const auto space = spaceNamed(modifier))
            return *space;
    return Space::Generic;
}

std::uint64_t Variable::sizeBytes() const {
    std::uint64_t size = Type::named(type).value_or(Type{.bits = 64}).sizeBytes() * vectorLength;
    for (const std::uint64_t dimension : dimensions)
        size *= dimension;
    return size;
}

std::uint32_t Variable::alignmentBytes() const {
    if (alignment != 0)
        return alignment;
    return static_cast<std::uint32_t>(Type::named(type).value_or(Type{.bits = 64}).sizeBytes()) *
           vectorLength;
}

const Function* Module::findFunction(std::string_view name) const {
    const Function* found = nullptr;
    for (const Function& function : functions)
        if (function.name == name && (found == nullptr || function.hasBody))
            found = &function;
    return found;
}

const Variable* Module::findVariable(std::string_view name) const {
    const auto found = std::ranges::find(variables, name, &Variable::name);
    return found == variables.end() ? nullptr : &*found;
}

} // namespace blockscope::ptx
