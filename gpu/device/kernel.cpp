#include "gpu/device/kernel.h"

#include "gpu/device/instruction_sites.h"
#include "gpu/ptx/passes/async_copies.h"
#include "gpu/ptx/passes/lone_clusters.h"
#include "gpu/ptx/passes/lowering.h"
#include "gpu/ptx/passes/matrix_tiles.h"
#include "gpu/ptx/passes/newer_instructions.h"
#include "gpu/ptx/passes/provenance.h"
#include "gpu/ptx/passes/swap_guesses.h"
#include "gpu/ptx/passes/tickets.h"
#include "gpu/ptx/passes/unset_values.h"
#include "gpu/ptx/passes/warp_checks.h"
#include "gpu/ptx/syntax/names.h"
#include "gpu/support/error.h"
#include "gpu/trace/warp_faults.h"

#include <algorithm>

namespace blockscope {
namespace {

/// How likely `type` is the element type of an array that is accessed so. An array is aligned as its elements
/// are, and floats are often copied as plain bits.
int fitOf(CellType type, const ptx::Variable& array) {
    return 1 + (isFloatingPoint(type) ? 1 : 0) + (sizeOf(type) == array.alignmentBytes() ? 2 : 0);
}

void describeContents(const ptx::Instruction& access, Site& site) {
    if ((site.usedBytes & access.ownBytes) != 0)
        site.usedBytes &= static_cast<std::uint16_t>(access.ownBytes);
    site.computedBytes = static_cast<std::uint16_t>(site.usedBytes & access.computedBytes);
    site.fieldBits = access.fieldBits;
    site.onlyWritesBack = access.onlyWritesBack;
    site.isPartOfCopy = access.isPartOfCopy;
    site.isUnusedField = access.isUnusedField;
}

} // namespace

CellType cellTypeOf(ptx::Type type) {
    if (type.kind == ptx::Type::Kind::Float)
        return type.bits == 64 ? CellType::Float64 : CellType::Float32;
    // The compiler writes .u32 and .u64 for signed values too, and those are the commoner.
    return type.bits == 8    ? CellType::UInt8
           : type.bits == 16 ? CellType::Int16
           : type.bits == 32 ? CellType::Int32
                             : CellType::Int64;
}

std::uint32_t firstPtxLineOf(const ptx::Function& function) {
    for (const ptx::Statement& statement : function.body)
        if (const auto* instruction = std::get_if<ptx::Instruction>(&statement))
            return instruction->ptxLine;
    return 0;
}

Kernel::Kernel(ptx::FlatKernel flat) : m_flat(std::move(flat)), m_name(ptx::sourceName(m_flat.name)) {
    m_sites.push_back(
        siteAt(m_flat, {.opcode = "entry", .origin = {m_flat.location}}, EventKind::ThreadStart));
    addChecks();
    layOutShared();
    describeInstructions();
    if (m_sites.size() > std::numeric_limits<std::uint16_t>::max())
        throw Error(m_name + " has over 65,535 instructions to log",
                    "Unroll less, or use the optimized build.");
    describeWhole();
}

void Kernel::addChecks() {
    ptx::lowerLoneClusters(m_flat);
    ptx::refuseUnsupportedFeatures(m_flat);
    for (const auto pass : {ptx::withNewerInstructionsLowered, ptx::withAsyncCopiesLowered,
                            ptx::withMatrixTilesLowered, ptx::withWarpChecks, ptx::withUnsetValueChecks}) {
        std::optional<ptx::FlatKernel> changed = pass(m_flat);
        if (!changed)
            continue;
        std::swap(m_flat, *changed);
        if (!m_plain)
            m_plain = std::move(changed);
    }
}

void Kernel::describeWhole() {
    m_observesWrites = std::ranges::any_of(m_sites, &Site::observes);
    std::map<std::size_t, std::uint32_t> globalWrites;
    std::vector<bool> isLocal;
    std::map<std::pair<SourcePosition, std::vector<SourcePosition>>, SiteId> places;
    for (std::size_t i = 0; i < m_facts.size(); ++i) {
        const InstructionFacts& facts = m_facts[i];
        const ptx::Instruction& instruction = m_flat.code[i];
        m_writesTables |= facts.isInTable && instruction.opcode != "ld";
        isLocal.push_back(!facts.site && !facts.isInTable && ptx::addressOf(instruction) != nullptr &&
                          !instruction.opcode.starts_with("prefetch") &&
                          ptx::spaceOf(instruction) != ptx::Space::Parameter);
        if (!facts.site)
            continue;
        const Site& own = site(*facts.site);
        const bool mayBeGlobal = !facts.sharedVariable && ptx::spaceOf(instruction) != ptx::Space::Shared;
        m_observesOtherBlocks |= mayBeGlobal && own.observes();
        if (mayBeGlobal && own.writes())
            globalWrites[i] = own.sizeBytes;
        // The optimizer may copy one barrier into two branches, so places are compared and not instructions.
        if (own.kind == EventKind::Barrier)
            m_barrierPlaces[*facts.site] =
                places.try_emplace({own.position, own.callers}, *facts.site).first->second;
        m_hasPartialBarriers |= own.kind == EventKind::WarpSync || own.kind == EventKind::BarrierArrive ||
                                (own.kind == EventKind::Barrier &&
                                 instruction.operands.size() > (instruction.has("red") ? 3 : 1));
    }
    if (places.size() < 2)
        m_barrierPlaces.clear();
    m_writeTargets = findWriteTargets(m_flat, globalWrites);
    m_basicBlocks = findBasicBlocks(m_flat, isLocal, position());
}

void Kernel::layOutShared() {
    constexpr std::uint64_t kLargestOffset = std::numeric_limits<std::int32_t>::max();
    m_shared.resize(m_flat.shared.size());
    for (const bool isDynamic : {false, true}) {
        for (std::size_t i = 0; i < m_shared.size(); ++i) {
            const ptx::Variable& variable = m_flat.shared[i];
            if ((variable.linkage == "extern") != isDynamic)
                continue;
            const std::uint64_t alignment = variable.alignmentBytes();
            const std::uint64_t offset = (m_staticSharedBytes + alignment - 1) / alignment * alignment;
            m_staticSharedBytes = offset + (isDynamic ? 0 : variable.sizeBytes());
            // A kernel this large is refused at its launch, by `staticSharedBytes`.
            m_shared[i] = {.symbol = variable.name,
                           .offsetBytes = static_cast<std::uint32_t>(std::min(offset, kLargestOffset)),
                           .type = CellType::UInt8};
            if (!isDynamic)
                m_shared[i].fixedBytes =
                    static_cast<std::uint32_t>(std::min(variable.sizeBytes(), kLargestOffset));
            if (alignment >= 4 || isDynamic)
                m_shared[i].type = CellType::Int32;
        }
    }
}

void Kernel::describeInstructions() {
    const auto provenance = ptx::findProvenance(m_flat);
    ptx::Loops loops = ptx::findLoops(m_flat);
    const std::set<std::size_t> guesses = ptx::findSwapGuesses(m_flat);
    const std::set<std::size_t> tickets = ptx::findLockTickets(m_flat);
    std::vector<int> bestFit(m_shared.size());
    m_facts.resize(m_flat.code.size());
    for (std::size_t i = 0; i < m_flat.code.size(); ++i) {
        const ptx::Instruction& instruction = m_flat.code[i];
        InstructionFacts& facts = m_facts[i];
        std::optional<Site> site = describeSite(m_flat, instruction);
        if (const auto edge = loops.backEdges.find(i); edge != loops.backEdges.end()) {
            facts.backEdge = std::move(edge->second);
            site = siteAt(m_flat, instruction, EventKind::Stopped);
        }
        if (!site)
            continue;
        const auto root =
            site->sizeBytes > 0 ? provenance.find(ptx::addressOf(instruction)->name) : provenance.end();
        const ptx::Space rootSpace = root != provenance.end() ? root->second->space : ptx::Space::Generic;
        facts.isInTable = rootSpace == ptx::Space::Global ||
                          (site->sizeBytes > 0 && (instruction.author == ptx::Author::Check ||
                                                   instruction.standsFor == ptx::kAuxiliary));
        if (rootSpace == ptx::Space::Local || facts.isInTable)
            continue;
        if (rootSpace == ptx::Space::Shared) {
            facts.sharedVariable = static_cast<std::uint16_t>(root->second - m_flat.shared.data());
            SharedVariable& variable = m_shared[*facts.sharedVariable];
            const CellType seen = cellTypeOf(instruction.types().front());
            const int fit = fitOf(seen, *root->second);
            if (int& best = bestFit[*facts.sharedVariable]; fit > best) {
                best = fit;
                variable.type = seen;
            }
        }
        if (site->kind == EventKind::Load || site->kind == EventKind::Atomic)
            site->resultIsUsed = instruction.usedBytes != 0;
        site->isLockTicket = tickets.contains(i);
        // The swap checks its guess, so that may race with atomics. It tells the thread nothing for certain.
        if (guesses.contains(i) && !site->isAtomic()) {
            site->resultIsUsed = site->ordering == Ordering::Volatile;
            site->ordering = Ordering::Relaxed;
        }
        // A load that is wholly unused is one that the source asked for.
        if (site->kind == EventKind::Load && (site->usedBytes & instruction.usedBytes) != 0)
            site->usedBytes &= static_cast<std::uint16_t>(instruction.usedBytes);
        if (site->sizeBytes > 0)
            describeContents(instruction, *site);
        const bool canPoll = site->kind == EventKind::Load || site->kind == EventKind::Atomic ||
                             site->kind == EventKind::Fence;
        facts.folds = canPoll && loops.mayRepeat[i] && instruction.vectorLength() == 1 &&
                      (site->async == AsyncRole::None || site->async == AsyncRole::Test);
        facts.site = static_cast<SiteId>(m_sites.size());
        m_sites.push_back(std::move(*site));
    }
}

std::optional<std::uint64_t> Kernel::threadBound() const {
    const auto bound = std::ranges::find(m_flat.tunings, "maxntid", &ptx::Tuning::name);
    if (bound == m_flat.tunings.end())
        return std::nullopt;
    std::uint64_t threads = 1;
    for (const std::int64_t extent : bound->values)
        threads *= static_cast<std::uint64_t>(extent);
    return threads;
}

bool Kernel::ordersBlocks() const {
    const auto any = [this](bool (Site::*test)() const) {
        return std::ranges::any_of(
            m_sites, [test](const Site& each) { return (each.*test)() && each.scope != Scope::Block; });
    };
    return m_observesWrites && any(&Site::releases) && any(&Site::acquires);
}

bool Kernel::mayWaitForBlocks() const {
    return m_observesWrites || std::ranges::any_of(m_facts, [](const InstructionFacts& facts) {
               return facts.folds && !facts.sharedVariable;
           });
}

bool Kernel::synchronizesAt(SiteId id) const {
    const Site& own = site(id);
    if (own.kind <= EventKind::Atomic)
        return own.ordering != Ordering::Weak && m_observesWrites;
    return own.kind <= EventKind::Fence || (own.kind == EventKind::ThreadEnd && m_hasPartialBarriers);
}

SiteId Kernel::barrierPlaceOf(SiteId id) const {
    const auto place = m_barrierPlaces.find(id);
    return place == m_barrierPlaces.end() ? SiteId{} : place->second;
}

bool Kernel::hasWarpCalls() const {
    return std::ranges::count(m_sites, kAwaitsLanes, &Site::instruction) > 0;
}

bool Kernel::copiesAsynchronously() const {
    return std::ranges::count(m_sites, AsyncRole::Copy, &Site::async) > 0;
}

bool Kernel::prints() const {
    return std::ranges::count(m_sites, EventKind::Print, &Site::kind) > 0;
}

} // namespace blockscope
