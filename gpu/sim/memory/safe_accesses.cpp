#include "gpu/sim/memory/safe_accesses.h"

#include "gpu/device/shadow/shadow_memory.h"
#include "gpu/ptx/passes/control_flow.h"
#include "gpu/support/disjoint_sets.h"

namespace blockscope::sim {
namespace {

/// Puts two instructions in one set if threads may run them in the same barrier phase.
DisjointSets findPhases(const Program& program) {
    const ptx::ControlFlow flow(program.kernel->flat());
    DisjointSets phases(program.ops.size());
    std::map<SiteId, std::uint32_t> afterPlace;
    for (std::uint32_t i = 0; i < program.ops.size(); ++i) {
        const Op& op = program.ops[i];
        const bool isBarrier = op.kind == OpKind::Barrier && op.site->kind == EventKind::Barrier;
        // Threads that meet at copies of one barrier go on from each of them.
        if (isBarrier)
            phases.unite(i + 1,
                         afterPlace.try_emplace(program.kernel->barrierPlaceOf(op.facts->site.value()), i + 1)
                             .first->second);
        if (isBarrier && !op.isGuarded && op.members.width == Width::None)
            continue;
        for (const std::size_t next : flow.successors[i])
            if (program.ops[next].kind != OpKind::Exit || program.ops[next].isGuarded)
                phases.unite(i, next);
    }
    return phases;
}

} // namespace

void markSafeAccesses(Program& program) {
    using shadow::Use;
    constexpr std::uint16_t kUnknown = AccessFacts::kUnknownVariable;
    DisjointSets phases = findPhases(program);
    const auto forEachAccess = [&](auto visit) {
        for (std::uint32_t i = 0; i < program.ops.size(); ++i)
            if (AccessFacts& access = program.ops[i].access;
                access.isLogged && access.space != ptx::Space::Global)
                visit(access, phases.find(i));
    };
    std::map<std::uint32_t, Use> onAny;
    std::map<std::pair<std::uint32_t, std::uint16_t>, Use> onVariable;
    forEachAccess([&](const AccessFacts& access, std::uint32_t phase) {
        for (Use* uses : {&onAny[phase], &onVariable[{phase, access.sharedVariable}]})
            *uses = shadow::joined(*uses, shadowFactsOf(*program.kernel, access.site).useInBlock);
    });
    forEachAccess([&](AccessFacts& access, std::uint32_t phase) {
        const Use uses =
            access.sharedVariable == kUnknown
                ? onAny[phase]
                : shadow::joined(onVariable[{phase, access.sharedVariable}], onVariable[{phase, kUnknown}]);
        access.isSafeInPhase = uses != Use::Write;
    });
}

} // namespace blockscope::sim
