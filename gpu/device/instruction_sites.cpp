#include "gpu/device/instruction_sites.h"

#include "gpu/ptx/syntax/names.h"
#include "gpu/support/error.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr std::size_t kWidestAccessBytes = 16;

[[noreturn]] void refuseToLog(const ptx::FlatKernel& kernel, const ptx::Instruction& instruction,
                              const std::string& what) {
    throw Error(ptx::placeOf(instruction, kernel.files),
                what + " is not supported: its accesses cannot be checked",
                "Use plain loads, stores and atomics on buffers here.");
}

Scope scopeOf(const ptx::Instruction& instruction) {
    // A cluster is one block unless the launch asks for more, which a `LaunchConfig` cannot.
    if (instruction.has("cta") || instruction.has("cluster"))
        return Scope::Block;
    const bool isAtomic = instruction.opcode == "atom" || instruction.opcode == "red";
    if (instruction.has("gpu") || instruction.has("gl") || (isAtomic && !instruction.has("sys")))
        return Scope::Device;
    return Scope::System;
}

Ordering orderingOf(const ptx::Instruction& instruction, Ordering otherwise) {
    for (const std::string& modifier : instruction.modifiers)
        if (const auto ordering = enumNamed<Ordering>(modifier))
            return *ordering;
    return otherwise;
}

std::optional<Site> describeAccess(const ptx::FlatKernel& kernel, const ptx::Instruction& instruction,
                                   EventKind kind) {
    const std::vector<ptx::Type> types = instruction.types();
    const ptx::Operand* address = ptx::addressOf(instruction);
    const bool addressIsFirst = instruction.opcode == "st" || instruction.opcode == "red";
    if (types.size() != 1 || instruction.operands.size() < 2 ||
        address != &instruction.operands[addressIsFirst ? 0 : 1])
        refuseToLog(kernel, instruction, "'" + instruction.fullName() + "'");
    const ptx::Space space = ptx::spaceOf(instruction);
    if (space == ptx::Space::Local || space == ptx::Space::Parameter)
        return std::nullopt;
    const std::size_t sizeBytes = types[0].sizeBytes() * instruction.vectorLength();
    const bool isTooWide = types[0].bits > 64 || sizeBytes > kWidestAccessBytes ||
                           (kind == EventKind::Atomic && instruction.vectorLength() > 1);
    if (isTooWide || instruction.has("async") || instruction.has("bulk") ||
        instruction.has("shared::cluster"))
        refuseToLog(kernel, instruction, "'" + instruction.fullName() + "'");
    Site site = siteAt(kernel, instruction, kind);
    site.sizeBytes = static_cast<std::uint8_t>(sizeBytes);
    site.usedBytes = static_cast<std::uint16_t>((1U << sizeBytes) - 1);
    site.ordering = orderingOf(instruction, kind == EventKind::Atomic ? Ordering::Relaxed : Ordering::Weak);
    site.scope = scopeOf(instruction);
    site.isNonCoherent = instruction.has("nc") || instruction.opcode == "ldu";
    const std::string& original = instruction.standsFor;
    site.async = original.starts_with("cp.async.mbarrier")                     ? AsyncRole::Arrive
                 : original.starts_with("cp.async")                            ? AsyncRole::Copy
                 : original.starts_with("mbarrier") && kind == EventKind::Load ? AsyncRole::Test
                                                                               : AsyncRole::None;
    return site;
}

Site describeFault(const ptx::FlatKernel& kernel, const ptx::Instruction& instruction) {
    const std::vector<ptx::Operand>& operands = instruction.operands;
    Site site = siteAt(kernel, instruction, EventKind::Fault);
    if (instruction.author == ptx::Author::Check && operands.size() > 2) {
        const ptx::SourceVariable& variable =
            kernel.faultVariables.at(static_cast<std::size_t>(operands[2].number));
        site.variable = variable.name;
        site.stridesBytes = variable.stridesBytes;
    }
    return site;
}

Site describeCall(const ptx::FlatKernel& kernel, const ptx::Instruction& instruction) {
    const ExternalCall call = externalCallOf(instruction);
    if (call.function == "vprintf" && call.arguments.size() == 2)
        return siteAt(kernel, instruction, EventKind::Print);
    if (call.function == "__assertfail" && !call.arguments.empty())
        return siteAt(kernel, instruction, EventKind::Trap);
    refuseToLog(kernel, instruction, "the call of " + ptx::sourceName(call.function));
}

} // namespace

Site siteAt(const ptx::FlatKernel& kernel, const ptx::Instruction& instruction, EventKind kind) {
    Site site{.kind = kind,
              .instruction = instruction.standsFor.empty() ? instruction.fullName() : instruction.standsFor,
              .ptxLine = instruction.ptxLine,
              .isInHeader = instruction.isInHeader};
    for (const ptx::Location& location : instruction.origin)
        if (const auto file = kernel.files.find(location.file);
            file != kernel.files.end() && location.line != 0)
            site.callers.push_back({file->second, location.line, location.column});
    if (!site.callers.empty()) {
        site.position = site.callers.front();
        site.callers.erase(site.callers.begin());
    }
    return site;
}

std::optional<Site> describeSite(const ptx::FlatKernel& kernel, const ptx::Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    if (opcode == "ld" || opcode == "ldu" || opcode == "st")
        return describeAccess(kernel, instruction, opcode == "st" ? EventKind::Store : EventKind::Load);
    if (opcode == "atom" || opcode == "red")
        return describeAccess(kernel, instruction, EventKind::Atomic);
    if (ptx::addressOf(instruction) != nullptr && opcode != "prefetch" && opcode != "prefetchu")
        refuseToLog(kernel, instruction, "'" + instruction.fullName() + "'");
    if (opcode == "call")
        return describeCall(kernel, instruction);
    if (opcode == "report" || opcode == "await")
        return describeFault(kernel, instruction);
    if (opcode == "cp" && !instruction.has("bulk")) {
        Site site = siteAt(kernel, instruction, EventKind::Fence);
        site.scope = Scope::Block;
        site.async = instruction.operands.empty() ? AsyncRole::Commit : AsyncRole::Wait;
        if (site.async == AsyncRole::Wait)
            site.pendingGroups =
                static_cast<std::uint8_t>(std::clamp<std::int64_t>(instruction.operands[0].number, 0, 255));
        return site;
    }
    if (opcode == "exit" || opcode == "trap" || opcode == "brkpt")
        return siteAt(kernel, instruction, opcode == "exit" ? EventKind::ThreadEnd : EventKind::Trap);
    if ((opcode == "bar" || opcode == "barrier") && !instruction.has("cluster") &&
        !instruction.operands.empty())
        return siteAt(kernel, instruction,
                      instruction.has("warp")     ? EventKind::WarpSync
                      : instruction.has("arrive") ? EventKind::BarrierArrive
                                                  : EventKind::Barrier);
    if ((opcode == "membar" || opcode == "fence") && !instruction.has("proxy")) {
        Site site = siteAt(kernel, instruction, EventKind::Fence);
        site.ordering = orderingOf(instruction, Ordering::AcquireRelease);
        site.scope = scopeOf(instruction);
        return site;
    }
    if (opcode == "bar" || opcode == "barrier")
        refuseToLog(kernel, instruction, "'" + instruction.fullName() + "'");
    return std::nullopt;
}

ExternalCall externalCallOf(const ptx::Instruction& call) {
    return {call.operands.at(call.operands.size() - 2).name, call.operands.back().items};
}

} // namespace blockscope
