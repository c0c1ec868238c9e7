#include "gpu/cuda/instrumenter.h"

#include "gpu/cuda/access_logger.h"
#include "gpu/cuda/function_bounds.h"
#include "gpu/cuda/log_protocol.h"
#include "gpu/cuda/reconvergence.h"
#include "gpu/cuda/visit_counters.h"
#include "gpu/device/instruction_sites.h"
#include "gpu/device/polling.h"
#include "gpu/ptx/syntax/printer.h"
#include "gpu/support/resources.h"

#include <numeric>
#include <utility>

namespace blockscope::cuda {
namespace {

/// Back edges that a thread takes between two looks at the control block. A cycle is recognized if its
/// number of back edges divides this.
constexpr std::uint32_t kRoundsBetweenLooks = 60;

/// The driver's time to compile inlined checks grows with the square of their number.
constexpr std::size_t kMostInlinedSites = 128;

class Instrumenter {
public:
    Instrumenter(const Kernel& kernel, const KernelForm& form)
        : m_kernel(kernel), m_mode(form.mode), m_hasJitter(form.hasJitter), m_isSplit(form.isSplit),
          m_writer(kernel, form.mode, form.isOutlined), m_reconvergence(kernel, form.mode),
          m_folds(findFoldsOnCycles(kernel)), m_bounds(kernel, m_reconvergence, m_folds),
          m_polls(form.maySuspend ? findPolls(kernel) : std::vector<bool>()) {
        for (std::size_t i = 0; i < kernel.basicBlocks().size(); ++i)
            m_basicBlocks.emplace(kernel.basicBlocks()[i].first, i);
    }

    std::string prologue() {
        m_writer.addPrologue();
        if (m_mode != LaunchMode::Checked) {
            VisitCounters::addPrologue(m_writer, m_kernel);
            m_reconvergence.addPrologue(m_writer);
        }
        for (std::size_t i = 0; i < m_kernel.flat().code.size(); ++i)
            if (m_folds[i])
                addPollState(m_writer, *m_kernel.factsOf(i).site);
        addEvent(SiteId{0});
        return m_writer.take();
    }

    /// What takes the place of an instruction. Call it for each in turn.
    std::string replacement(std::size_t index) {
        if (index < m_done)
            return {};
        const std::size_t end = m_isSplit ? m_bounds.endOfPart(index) : index;
        const auto addEach = [&] {
            do
                addGroupOrInstruction(m_done);
            while (m_done < end);
        };
        end == index ? addEach() : m_writer.addPiece(SiteId{}, addEach, codeBetween(index, end));
        return m_writer.take();
    }

    /// Those that the pieces so far call.
    std::string functions() { return m_writer.functions(); }

private:
    [[nodiscard]] std::span<const ptx::Instruction> codeBetween(std::size_t begin, std::size_t end) const {
        return std::span(m_kernel.flat().code).subspan(begin, end - begin);
    }

    void addGroupOrInstruction(std::size_t index) {
        const std::size_t end = m_writer.outlines() ? m_bounds.endOfGroup(index) : index;
        m_done = std::max(end, index + 1);
        if (end == index)
            return addInstruction(index);
        std::size_t first = index;
        while (!m_kernel.factsOf(first).site)
            ++first;
        const auto block = m_basicBlocks.lower_bound(index);
        const auto addEach = [&] {
            for (std::size_t i = index; i < end; ++i)
                addInstruction(i);
        };
        m_writer.addGroup(*m_kernel.factsOf(first).site, block == m_basicBlocks.end() ? 0 : block->second,
                          addEach, codeBetween(index, end));
    }

    void addInstruction(std::size_t index) {
        const ptx::Instruction& instruction = m_kernel.flat().code[index];
        const auto [firstBlock, endBlock] = m_basicBlocks.equal_range(index);
        if (m_mode != LaunchMode::Checked) {
            m_reconvergence.addBefore(m_writer, index);
            for (auto block = firstBlock; block != endBlock; ++block)
                VisitCounters::addVisit(m_writer, m_kernel, block->second);
        }
        m_mayBeParted |= firstBlock != endBlock || m_bounds.isTarget(index) || m_kernel.factsOf(index).site;
        if (m_kernel.factsOf(index).site)
            return addSite(index);
        // CUDA 13.0's ptxas fuses ballots in a row until it has too few predicates left for a kernel with
        // calls, as in CUB's radix sort. It keeps them apart at a `pmevent`, which only a profiler sees.
        if ((m_mode == LaunchMode::Summarized || m_writer.outlines()) && instruction.has("ballot"))
            m_writer.add("pmevent 1;");
        // These need the warp as one.
        if ((instruction.opcode == "mma" || instruction.opcode == "movmatrix") &&
            std::exchange(m_mayBeParted, false))
            m_writer.add("bar.warp.sync -1;");
        ptx::Instruction printed = instruction;
        if (instruction.opcode == "bra")
            printed.modifiers.clear();
        m_writer.add("#0", {ptx::print(printed)});
    }

    void addSite(std::size_t index) {
        m_instruction = &m_kernel.flat().code[index];
        ptx::Instruction instruction = *m_instruction;
        m_writer.beginInstruction();
        if (instruction.guard) {
            instruction.guard->negated = !instruction.guard->negated;
            m_writer.add("@#0 bra $bs_skipped##;", {ptx::print(*instruction.guard)});
            instruction.guard.reset();
        }
        // A contended lock is slowed by each load more, so its threads park only at their loop's looks.
        if (!m_polls.empty() && m_polls[indexOf(*m_kernel.factsOf(index).site)] && !instruction.has("cas") &&
            !instruction.has("exch"))
            addParking();
        InstructionFacts facts = m_kernel.factsOf(index);
        facts.folds = m_folds[index];
        addLogged(instruction, facts);
        m_writer.add("$bs_skipped##:");
    }

    void addLogged(const ptx::Instruction& instruction, const InstructionFacts& facts) {
        const SiteId site = *facts.site;
        switch (m_kernel.site(site).kind) {
        case EventKind::Load:
        case EventKind::Store:
        case EventKind::Atomic:
            return addLoggedAccess(m_writer, m_kernel, instruction, facts, m_mode, m_hasJitter);
        case EventKind::Barrier:
        case EventKind::BarrierArrive:
        case EventKind::WarpSync:
            return addBarrier(instruction, site);
        case EventKind::Stopped:
            return addWatchdog(instruction, facts);
        case EventKind::Trap:
            return addTrap(instruction, site);
        case EventKind::Fault:
            if (instruction.opcode == "await")
                return m_writer.addPiece(site, [&] { addRendezvous(instruction.operands.front()); });
            return m_writer.addPlainRecord(site, instruction.operands.front(),
                                           instruction.operands.size() > 1 ? instruction.operands[1]
                                                                           : ptx::Operand::integer(0));
        case EventKind::Print:
            addEvent(site, externalCallOf(instruction).arguments.front());
            break;
        default:
            facts.folds ? addFoldingFence(site) : addEvent(site);
        }
        m_writer.add(ptx::print(instruction));
    }

    void addParking() {
        m_writer.add(R"(
$bs_park##:
    ld.param.u64 %bs_y, [#ARGUMENT.control];
    ld.volatile.global.v2.u32 {%bs_a, %bs_b}, [%bs_y+#CONTROL.stop];
    setp.ne.u32 %bs_p, %bs_b, 0;
    @%bs_p st.volatile.global.u32 [%bs_y+#CONTROL.heartbeat], 1;
    setp.eq.u32 %bs_p, %bs_b, #0;
    setp.eq.and.u32 %bs_p, %bs_a, 0, %bs_p;
    @%bs_p nanosleep.u32 4000;
    @%bs_p bra $bs_park##;)",
                     {std::to_string(ControlBlock::kPark)});
    }

    void addEvent(SiteId site, const ptx::Operand& value = ptx::Operand::integer(0),
                  const ptx::Operand& value2 = ptx::Operand::integer(0)) {
        if (m_mode == LaunchMode::Checked)
            return;
        m_writer.add("add.u32 %bs_epoch, %bs_epoch, 1;");
        m_writer.addPlainRecord(site, value, value2);
    }

    void addFoldingFence(SiteId site) {
        if (m_mode == LaunchMode::Checked)
            return;
        m_writer.add("setp.eq.u32 %bs_p, %bs_epoch, %bs_pollEpoch#0; @%bs_p bra $bs_logged##; mov.u32 "
                     "%bs_pollEpoch#0, %bs_epoch;",
                     {std::to_string(indexOf(site))});
        m_writer.addPlainRecord(site);
        m_writer.add("$bs_logged##:");
    }

    /// The arrival is logged before the wait. Threads that the watchdog frees by ending the others leave too.
    void addBarrier(ptx::Instruction instruction, SiteId site) {
        const std::size_t first = instruction.has("red") ? 1 : 0;
        const auto word = [&](std::size_t i) {
            ptx::Operand operand =
                i < instruction.operands.size() - first ? instruction.operands[i] : ptx::Operand::integer(0);
            operand.number &= 0xffffffff;
            return operand;
        };
        addEvent(site, word(first), word(first + 1));
        // Logging may split a warp, and the aligned form demands that it arrives as one.
        if (!instruction.has("warp")) {
            instruction.opcode = "barrier";
            std::erase(instruction.modifiers, "aligned");
        }
        m_writer.add(ptx::print(instruction));
        m_writer.addStopCheck();
    }

    /// Unless the lanes of `mask` are together, they first meet here, and leave a note for the host while
    /// they wait. If some came for another kind of call, the launch stops. Without the fence, ptxas writes
    /// the note after the wait.
    void addRendezvous(const ptx::Operand& mask) {
        static_assert(sizeof(ControlBlock::WarpWait) == 16);
        const ptx::Instruction& call = *(m_instruction + 1);
        m_writer.add(R"(
    activemask.b32 %bs_a;
    not.b32 %bs_b, %bs_a;
    and.b32 %bs_b, %bs_b, #0;
    setp.eq.u32 %bs_p, %bs_b, 0;
    @%bs_p bra $bs_met##;
    shr.u32 %bs_b, %bs_thread, 5;
    rem.u32 %bs_b, %bs_b, #2;
    ld.param.u64 %bs_y, [#ARGUMENT.control];
    mad.wide.u32 %bs_lock, %bs_b, 16, %bs_y;
    mov.u32 %bs_b, #1;
    mov.b64 %bs_value, {%bs_thread, %bs_b};
    atom.global.cas.b64 %bs_x, [%bs_lock+#CONTROL.warpWaits], 0, %bs_value;
    setp.eq.u64 %bs_q, %bs_x, 0;
    mov.u32 %bs_b, #0;
    add.u64 %bs_x, %bs_lock, 8;
    @%bs_q st.volatile.global.v2.u32 [%bs_x+#CONTROL.warpWaits], {%bs_b, %bs_a};
    membar.cta;
    mov.u32 %bs_c, #3;
    match.any.sync.b32 %bs_c, %bs_c, #0;
    vote.sync.ballot.b32 %bs_a, !%bs_p, #0;
    setp.ne.u32 %bs_p, %bs_a, %bs_c;
    mov.b64 %bs_x, {%bs_b, %bs_c};
    @%bs_p st.volatile.global.v2.u64 [%bs_y+#CONTROL.mismatch], {%bs_value, %bs_x};
    @%bs_p st.volatile.global.u32 [%bs_y+#CONTROL.stop], 1;
    @%bs_p exit;
    @%bs_q st.volatile.global.u64 [%bs_lock+#CONTROL.warpWaits], 0;
$bs_met##:)",
                     {ptx::print(mask), m_writer.number(), std::to_string(ControlBlock::kWarpWaits),
                      std::to_string(static_cast<std::uint16_t>(std::hash<std::string>()(call.fullName())))});
    }

    /// A real trap would spoil the context, and the log with it.
    void addTrap(const ptx::Instruction& instruction, SiteId site) {
        m_writer.addPlainRecord(site, instruction.opcode == "call"
                                          ? externalCallOf(instruction).arguments.front()
                                          : ptx::Operand::integer(0));
        m_writer.add("ld.param.u64 %bs_y, [#ARGUMENT.control]; st.volatile.global.u32 [%bs_y+#CONTROL.stop], "
                     "1; exit;");
    }

    /// Leaves in `%bs_value` a hash of all that decides how the loop goes on.
    void addLoopState(const ptx::BackEdge& edge, SiteId site) {
        constexpr std::string_view kMixIn =
            "xor.b64 %bs_value, %bs_value, %bs_x; mul.lo.u64 %bs_value, %bs_value, 0x1e3779b97f4a7c15;"
            "shr.u64 %bs_x, %bs_value, 29; xor.b64 %bs_value, %bs_value, %bs_x;";
        // Unmixed, the epoch would cancel a counter that keeps step with it.
        m_writer.add("mov.u32 %bs_a, #0; mov.b64 %bs_x, {%bs_epoch, %bs_a}; mov.u64 %bs_value, 0;",
                     {std::to_string(indexOf(site))});
        m_writer.add(kMixIn);
        for (const std::string& name : edge.state) {
            m_writer.addWiden("%bs_x", ptx::Operand::named(name), 64);
            m_writer.add(kMixIn);
        }
        for (std::size_t i = 0; edge.writesLocalMemory && i < m_kernel.flat().locals.size(); ++i) {
            const ptx::Variable& local = m_kernel.flat().locals[i];
            if (local.sizeBytes() == 0)
                continue;
            const std::uint64_t stepBytes = std::gcd(std::gcd(local.sizeBytes(), local.alignmentBytes()), 8U);
            m_writer.add("mov.u64 %bs_y, #0;", {local.name});
            if (local.name == ptx::kStackVariable)
                m_writer.add(
                    "add.u64 %bs_address, #0, #1;",
                    {std::string(ptx::kFramePointer), std::to_string(m_kernel.flat().largestFrameBytes)});
            else
                m_writer.add("add.u64 %bs_address, %bs_y, #0;", {std::to_string(local.sizeBytes())});
            m_writer.add("$bs_local##_#0: ld.local.u#1 %bs_x, [%bs_y];",
                         {std::to_string(i), std::to_string(stepBytes * 8)});
            m_writer.add(kMixIn);
            m_writer.add(
                "add.u64 %bs_y, %bs_y, #1; setp.lt.u64 %bs_p, %bs_y, %bs_address; @%bs_p bra $bs_local##_#0;",
                {std::to_string(i), std::to_string(stepBytes)});
        }
    }

    /// All ways through it join before the one branch back, so that a look does not part a warp's lanes.
    void addWatchdog(const ptx::Instruction& branch, const InstructionFacts& facts) {
        m_writer.add(R"(
    add.u32 %bs_rounds, %bs_rounds, 1;
    setp.lt.u32 %bs_p, %bs_rounds, #0;
    @%bs_p bra $bs_again##;
    mov.u32 %bs_rounds, 0;)",
                     {std::to_string(kRoundsBetweenLooks)});
        if (!m_polls.empty())
            addParking();
        m_writer.add(R"(
    ld.param.u64 %bs_y, [#ARGUMENT.control];
    ld.volatile.global.v2.u32 {%bs_a, %bs_b}, [%bs_y+#CONTROL.stop];
    setp.ne.u32 %bs_p, %bs_a, 0;
    @%bs_p bra $bs_stop##;
    mov.u32 %bs_repeats, 0;
    setp.eq.u32 %bs_p, %bs_b, 0;
    @%bs_p bra $bs_again##;)");
        if (facts.backEdge->canRepeat()) {
            addLoopState(*facts.backEdge, *facts.site);
            m_writer.add("setp.eq.u64 %bs_p, %bs_value, %bs_state; mov.u64 %bs_state, %bs_value; selp.u32 "
                         "%bs_repeats, 1, 0, %bs_p; @%bs_p bra $bs_again##;");
        }
        m_writer.add("ld.param.u64 %bs_y, [#ARGUMENT.control]; st.volatile.global.u32 "
                     "[%bs_y+#CONTROL.progress], 1; $bs_again##: bra #0; $bs_stop##:",
                     {branch.operands.front().name});
        m_writer.addPlainRecord(*facts.site, ptx::Operand::named("%bs_repeats"));
        m_writer.add("exit;");
    }

    const Kernel& m_kernel;
    LaunchMode m_mode;
    bool m_hasJitter;
    bool m_isSplit;
    LogWriter m_writer;
    Reconvergence m_reconvergence;
    std::vector<bool> m_folds;
    FunctionBounds m_bounds;
    /// The one being replaced.
    const ptx::Instruction* m_instruction = nullptr;
    /// Empty unless the kernel may be suspended.
    std::vector<bool> m_polls;
    /// By their first instruction.
    std::multimap<std::size_t, std::size_t> m_basicBlocks;
    /// The instructions before it have been written.
    std::size_t m_done = 0;
    /// Logging may have parted the warp since it last met.
    bool m_mayBeParted = true;
};

/// What "gpu/cuda/shadow_functions.cu" compiles to, without the directives that start a module.
std::string shadowFunctions() {
    const std::string_view text =
        std::ranges::find(resources(), "kernels/shadow_functions.ptx", &Resource::path)->contents;
    return std::string(text.substr(text.find('\n', text.find(".address_size"))));
}

} // namespace

KernelForm formFor(const LaunchRequest& request) {
    if (request.mode == LaunchMode::Plain)
        return {};
    return {.mode = request.mode,
            .hasJitter = request.options.jitterNs > 0,
            .maySuspend = request.maySuspend && request.mode == LaunchMode::Logged,
            .isOutlined = request.kernel->sites().size() > kMostInlinedSites,
            .isSplit = request.kernel->sites().size() > 2 * kMostSitesOfPart};
}

std::string instrument(const Kernel& kernel, const KernelForm& form) {
    const bool isSummarized = form.mode == LaunchMode::Summarized;
    if (form.mode == LaunchMode::Plain)
        return ptx::print(kernel.plain().toModuleWithoutChecks());
    ptx::Module module = kernel.flat().toModule();
    ptx::Function& function = module.functions.back();
    // Only a debugger would read the lines, and the driver would keep the whole PTX beside them.
    module.files.clear();
    function.location = {};
    function.parameters.push_back({.space = ptx::Space::Parameter,
                                   .alignment = alignof(LogArguments),
                                   .type = "b8",
                                   .name = std::string(kLogParameter),
                                   .dimensions = {sizeof(LogArguments)}});
    std::erase_if(function.tunings, [](const ptx::Tuning& each) { return each.name == "maxnreg"; });
    if (form.mostRegisters)
        function.tunings = {{"maxnreg", {*form.mostRegisters}}};
    Instrumenter instrumenter(kernel, form);
    function.body.insert(function.body.begin(), ptx::Directive{instrumenter.prologue()});
    std::size_t index = 0;
    for (ptx::Statement& statement : function.body)
        if (std::holds_alternative<ptx::Instruction>(statement))
            statement = ptx::Directive{instrumenter.replacement(index++)};
    std::string text = ptx::print(module);
    return text.insert(text.find(".visible .entry"),
                       (isSummarized ? shadowFunctions() + Reconvergence::joinFunction() : "") +
                           instrumenter.functions());
}

} // namespace blockscope::cuda
