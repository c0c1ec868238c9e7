#include "gpu/cuda/access_logger.h"

#include "gpu/cuda/log_protocol.h"
#include "gpu/ptx/syntax/printer.h"

#include <algorithm>
#include <utility>

namespace blockscope::cuda {
namespace {

using std::to_string;

/// A warp that cannot get an order lock sleeps a random time, which doubles from the first to the second.
constexpr std::uint32_t kShortestBackoffNs = 256;
constexpr std::uint32_t kLongestBackoffNs = 131072;

class AccessLogger {
public:
    AccessLogger(LogWriter& writer, const Kernel& kernel, const ptx::Instruction& instruction,
                 const InstructionFacts& facts, LaunchMode mode, bool hasJitter)
        : m_writer(writer), m_kernel(kernel), m_instruction(instruction), m_facts(facts),
          m_site(kernel.site(*facts.site)), m_siteNumber(to_string(indexOf(*facts.site))),
          m_space(ptx::spaceOf(instruction)), m_type(instruction.types().front()),
          m_bits(to_string(m_type.bits)), m_logsAll(mode != LaunchMode::Checked),
          m_isSummarized(mode == LaunchMode::Summarized), m_hasJitter(hasJitter) {}

    void run() {
        addAddress();
        // The instruction may overwrite its own address register, and is sometimes executed twice.
        m_instruction.operands[ptx::addressOf(m_instruction) - m_instruction.operands.data()] =
            savedAddress();
        m_writer.addPiece(*m_facts.site, [this] { addAtAddress(); }, {&m_instruction, 1});
    }

private:
    void addAtAddress() {
        if (m_space == ptx::Space::Generic)
            m_writer.add("cvta.to.shared.u64 %bs_x, %bs_address; cvt.u32.u64 %bs_shared, %bs_x;");
        else
            m_writer.add("cvt.u32.u64 %bs_shared, %bs_address;");
        if (m_space == ptx::Space::Generic && !m_facts.sharedVariable)
            m_writer.add("isspacep.local %bs_p, %bs_address; @!%bs_p bra $bs_visible##; #0 bra $bs_done##; "
                         "$bs_visible##:",
                         {ptx::print(m_instruction)});
        if (m_logsAll && m_hasJitter) {
            m_writer.add("ld.param.u32 %bs_b, [#ARGUMENT.jitterNs];");
            m_writer.addRandomSleep("%bs_b");
        }
        addCheck();
        if (m_isSummarized) {
            m_writer.add("mad.lo.u32 %bs_a, %bs_flags, 0x10000, %bs_buffer;");
            m_writer.addShadowCall("bsAccess", *m_facts.site, "%bs_offset", "%bs_a");
        }
        if (m_logsAll && m_site.ordering != Ordering::Weak && m_kernel.observesWrites())
            return addUnderOrderLock();
        addAccess();
        m_writer.addRecord(*m_facts.site);
        m_writer.add("$bs_unlogged##: $bs_done##:");
    }

    void addAddress() {
        const ptx::Operand& address = *ptx::addressOf(m_instruction);
        const unsigned width = m_kernel.flat().registerBits(address.name);
        const std::string offset = to_string(address.number);
        if (width == 32)
            m_writer.add("add.s32 %bs_a, #0, #1; cvt.u64.u32 %bs_address, %bs_a;", {address.name, offset});
        else if (width == 0 && m_space == ptx::Space::Generic && !address.name.empty())
            m_writer.add("cvta.shared.u64 %bs_address, #0; add.s64 %bs_address, %bs_address, #1;",
                         {address.name, offset});
        else
            m_writer.add("mov.u64 %bs_address, #0; add.s64 %bs_address, %bs_address, #1;",
                         {address.name.empty() ? "0" : address.name, offset});
    }

    /// `AddressSpace::locate`, in PTX.
    void addGlobalPlace() {
        static_assert(sizeof(AddressSpace::Allocation) == 16);
        m_writer.add(R"(
    ld.param.u64 %bs_x, [#ARGUMENT.addressBase];
    sub.u64 %bs_x, %bs_address, %bs_x;
    shr.u64 %bs_x, %bs_x, #0;
    setp.lt.u64 %bs_p, %bs_x, #1;
    ld.param.u64 %bs_y, [#ARGUMENT.control];
    mad.lo.u64 %bs_x, %bs_x, 2, %bs_y;
    @%bs_p ld.global.nc.u16 %bs_buffer, [%bs_x+#CONTROL.owners];
    setp.ne.u32 %bs_p, %bs_buffer, #2;
    mad.wide.u32 %bs_y, %bs_buffer, 16, %bs_y;
    @%bs_p ld.global.nc.v2.u64 {%bs_offset, %bs_size}, [%bs_y+#CONTROL.allocations];
    @%bs_p sub.u64 %bs_offset, %bs_address, %bs_offset;)",
                     {to_string(AddressSpace::kSlotBits), to_string(AddressSpace::kSlots),
                      to_string(AddressSpace::kNoAllocation)});
        static_assert(BufferId{AddressSpace::kNoAllocation} == kNoBuffer);
    }

    /// Takes the variable that the address was derived from, or else the nearest below it, where `%bs_q`
    /// holds.
    void addSharedPlace() {
        const std::vector<SharedVariable>& variables = m_kernel.sharedVariables();
        bool isFirst = true;
        for (std::size_t i = 0; i < variables.size(); ++i) {
            if (m_facts.sharedVariable.value_or(i) != i)
                continue;
            m_writer.add("mov.u32 %bs_a, #0; sub.u32 %bs_a, %bs_shared, %bs_a; cvt.s64.s32 %bs_x, %bs_a;",
                         {variables[i].symbol});
            m_writer.add(std::exchange(isFirst, false) ? "mov.pred %bs_p, %bs_q;"
                                                       : "setp.lt.and.u64 %bs_p, %bs_x, %bs_offset, %bs_q;");
            m_writer.add(
                "@%bs_p mov.u64 %bs_offset, %bs_x; @%bs_p mov.u32 %bs_buffer, #0; mov.u32 %bs_a, #1; "
                "@%bs_p cvt.u64.u32 %bs_size, %bs_a;",
                {to_string(kFirstSharedBuffer + i),
                 variables[i].fixedBytes ? to_string(*variables[i].fixedBytes) : "%dynamic_smem_size"});
        }
    }

    /// Sets `%bs_buffer`, `%bs_offset`, `%bs_flags`, and `%bs_ok` if the access may be made.
    void addCheck() {
        const bool isShared = m_space == ptx::Space::Shared || m_facts.sharedVariable;
        m_writer.add("mov.u64 %bs_offset, 0; mov.u64 %bs_size, 0; mov.u32 %bs_buffer, #0;",
                     {to_string(indexOf(kNoBuffer))});
        if (!isShared)
            addGlobalPlace();
        if (isShared || m_space == ptx::Space::Generic) {
            m_writer.add(isShared ? "setp.eq.u32 %bs_q, 0, 0;" : "isspacep.shared %bs_q, %bs_address;");
            addSharedPlace();
        }
        m_writer.add(R"(
    setp.lt.u64 %bs_p, %bs_offset, %bs_size;
    sub.u64 %bs_x, %bs_size, %bs_offset;
    setp.ge.and.u64 %bs_p, %bs_x, #0, %bs_p;
    cvt.u32.u64 %bs_a, %bs_address;
    and.b32 %bs_a, %bs_a, #1;
    setp.eq.and.u32 %bs_ok, %bs_a, 0, %bs_p;
    selp.u32 %bs_flags, #2, #3, %bs_p;
    @%bs_ok mov.u32 %bs_flags, 0;)",
                     {to_string(neededBytes(m_site)), to_string(m_site.sizeBytes - 1), to_string(kMisaligned),
                      to_string(kOutOfBounds)});
    }

    [[nodiscard]] ptx::Operand savedAddress() const {
        return {.kind = ptx::Operand::Kind::Address,
                .name = m_space == ptx::Space::Shared ? "%bs_shared" : "%bs_address"};
    }

    void addValuesOf(const ptx::Operand& data) {
        m_writer.add("mov.u64 %bs_value, 0; mov.u64 %bs_value2, 0;");
        unsigned position = 0;
        for (const ptx::Operand& element : ptx::elementsOf(data)) {
            m_writer.addWiden("%bs_x", element, m_type.bits);
            m_writer.add("shl.b64 %bs_x, %bs_x, #1; or.b64 #0, #0, %bs_x;",
                         {position < 64 ? "%bs_value" : "%bs_value2", to_string(position % 64)});
            position += m_type.bits;
        }
    }

    void addLoadOrStore() {
        const bool isLoad = m_site.kind == EventKind::Load;
        m_writer.add("@%bs_ok #0", {ptx::print(m_instruction)});
        for (const ptx::Operand* result : ptx::rolesOf(m_instruction).written)
            if (const unsigned width = m_kernel.flat().registerBits(result->name); width > 0)
                m_writer.add(width == 8 ? "@!%bs_ok cvt.u8.u32 #1, 0;" : "@!%bs_ok mov.b#0 #1, 0;",
                             {to_string(width), result->name});
        addValuesOf(m_instruction.operands[isLoad ? 0 : 1]);
    }

    /// Computes what the atomic writes when it reads `%bs_old`, and sets the event's two values.
    void addAtomicValues() {
        const std::size_t first = m_instruction.opcode == "red" ? 1 : 2;
        const auto has = [&](std::string_view operation) { return m_instruction.has(operation); };
        const std::string old = "%bs_old" + m_bits;
        const std::string updated = "%bs_new" + m_bits;
        const std::string type = *std::ranges::find_if(m_instruction.modifiers, [](const std::string& word) {
            return ptx::Type::named(word).has_value();
        });
        const std::string operation = has("add")   ? "add"
                                      : has("min") ? "min"
                                      : has("max") ? "max"
                                      : has("and") ? "and"
                                      : has("or")  ? "or"
                                                   : "xor";
        const char* pattern = has("exch")  ? "mov.#4 #0, #2;"
                              : has("cas") ? "setp.eq.#4 %bs_p, #1, #2; selp.#4 #0, #3, #1, %bs_p;"
                              : has("inc")
                                  ? "setp.ge.u32 %bs_p, #1, #2; add.u32 #0, #1, 1; selp.u32 #0, 0, #0, %bs_p;"
                              : has("dec") ? "sub.u32 #0, #1, 1; min.u32 #0, #0, #2;"
                                           : "#5.#4 #0, #1, #2;";
        m_writer.add(pattern, {updated, old, ptx::print(m_instruction.operands.at(first)),
                               ptx::print(m_instruction.operands.back()), type, operation});
        // An atomic sum in global memory flushes subnormal floats; one in shared memory does not.
        if (type == "f32" && m_space != ptx::Space::Shared)
            m_writer.add(
                "setp.lt.u32 %bs_p, %bs_buffer, #3; @%bs_p add.ftz.f32 #0, #1, #2;",
                {updated, old, ptx::print(m_instruction.operands.at(first)), to_string(kFirstSharedBuffer)});
        m_writer.add("@!%bs_ok mov.b#2 #0, 0; cvt.u64.u#2 %bs_value, #1; cvt.u64.u#2 %bs_value2, #0;",
                     {updated, old, m_bits});
    }

    void addAtomicResult(std::string_view guard) {
        if (m_instruction.opcode == "atom" && m_instruction.operands[0].name != "_")
            m_writer.add("#2 mov.b#0 #1, %bs_old#0;",
                         {m_bits, m_instruction.operands[0].name, std::string(guard)});
    }

    /// `red` becomes `atom`, since the log wants the old value.
    void addAtomic() {
        ptx::Instruction atomic = m_instruction;
        if (std::exchange(atomic.opcode, "atom") == "red")
            atomic.operands.emplace(atomic.operands.begin());
        atomic.operands[0] = ptx::Operand::named("%bs_old" + m_bits);
        m_writer.add("mov.b#0 %bs_old#0, 0; @%bs_ok #1", {m_bits, ptx::print(atomic)});
        addAtomicValues();
        addAtomicResult("");
    }

    /// Sets `%bs_same` if the access repeats this site's last event, and `%bs_p` if it also folds into it.
    void addFoldTest() {
        m_writer.add("setp.eq.u64 %bs_same, %bs_address, %bs_pollAddress#0; setp.eq.and.u64 %bs_same, "
                     "%bs_value, %bs_pollValue#0, %bs_same;",
                     {m_siteNumber});
        if (m_site.kind == EventKind::Atomic)
            m_writer.add("setp.eq.and.u64 %bs_same, %bs_value, %bs_value2, %bs_same;");
        m_writer.add("setp.eq.and.u32 %bs_p, %bs_epoch, %bs_pollEpoch#0, %bs_same;", {m_siteNumber});
    }

    /// Goes on at `$bs_unlogged` if the access gets no record.
    void addAccess() {
        m_site.kind == EventKind::Atomic ? addAtomic() : addLoadOrStore();
        if (!m_logsAll) {
            m_writer.add("@%bs_ok bra $bs_unlogged##;");
        } else if (m_facts.folds) {
            addFoldTest();
            m_writer.add(R"(
    @%bs_p bra $bs_unlogged##;
    @!%bs_same add.u32 %bs_epoch, %bs_epoch, 1;
    mov.u64 %bs_pollAddress#0, %bs_address;
    mov.u64 %bs_pollValue#0, %bs_value;
    mov.u32 %bs_pollEpoch#0, %bs_epoch;)",
                         {m_siteNumber});
        } else {
            m_writer.add("add.u32 %bs_epoch, %bs_epoch, 1;");
        }
        m_writer.add("setp.eq.u32 %bs_p, %bs_buffer, #0; @%bs_p mov.u64 %bs_value, %bs_address;",
                     {to_string(indexOf(kNoBuffer))});
    }

    /// A poll that would fold needs no lock, so spinners never keep the thread that they wait for from it.
    /// An atomic that would leave the cell as it is may be executed as a read.
    void addUnlockedPoll() {
        m_writer.add("@!%bs_pending bra $bs_polled##;");
        if (m_site.kind == EventKind::Load) {
            addLoadOrStore();
        } else {
            const std::string space =
                m_space == ptx::Space::Generic ? "" : "." + std::string(ptx::nameOf(m_space));
            m_writer.add("mov.b#0 %bs_old#0, 0; @%bs_ok ld.volatile#1.b#0 %bs_old#0, #2;",
                         {m_bits, space, ptx::print(savedAddress())});
            addAtomicValues();
        }
        addFoldTest();
        addAtomicResult("@%bs_p");
        m_writer.add("not.pred %bs_pending, %bs_p; $bs_polled##:");
    }

    /// Sets `%bs_lock` to the lock of the access's sector, or of its variable in this SM's shared memory. So
    /// a request whose lanes get their locks at different times still has the same cost.
    void addChoiceOfLock() {
        m_writer.add(R"(
    mov.u32 %bs_a, %smid;
    setp.ge.u32 %bs_p, %bs_buffer, #0;
    selp.u32 %bs_a, %bs_a, 0, %bs_p;
    mad.lo.u32 %bs_a, %bs_a, 0x10000, %bs_buffer;
    mul.lo.u32 %bs_a, %bs_a, 0x9e3779b1;
    shr.u32 %bs_a, %bs_a, 16;
    cvt.u32.u64 %bs_b, %bs_offset;
    shr.u32 %bs_b, %bs_b, 5;
    @!%bs_p add.u32 %bs_a, %bs_a, %bs_b;
    and.b32 %bs_a, %bs_a, #1;
    ld.param.u64 %bs_lock, [#ARGUMENT.control];
    mad.wide.u32 %bs_lock, %bs_a, 4, %bs_lock;)",
                     {to_string(kFirstSharedBuffer), to_string(ControlBlock::kLocks - 1)});
    }

    /// The first of the lanes that want one lock tries it for all. Sets `%bs_holds` if this lane has taken
    /// it, and `%bs_goes` if this lane may make its access. One that is not logged needs no lock.
    void addTryOfLock() {
        m_writer.add(R"(
    and.pred %bs_q, %bs_pending, %bs_logs;
    selp.u64 %bs_x, %bs_lock, 0, %bs_q;
    match.any.sync.b64 %bs_c, %bs_x, %bs_team;
    mov.u32 %bs_b, %lanemask_lt;
    and.b32 %bs_b, %bs_b, %bs_c;
    setp.eq.and.u32 %bs_holds, %bs_b, 0, %bs_q;
    @%bs_holds ld.volatile.global.u32 %bs_a, [%bs_lock+#CONTROL.locks];
    setp.eq.and.u32 %bs_holds, %bs_a, 0, %bs_holds;
    @%bs_holds atom.acquire.gpu.global.exch.b32 %bs_a, [%bs_lock+#CONTROL.locks], 1;
    setp.eq.and.u32 %bs_holds, %bs_a, 0, %bs_holds;
    bar.warp.sync %bs_team;
    vote.sync.ballot.b32 %bs_a, %bs_holds, %bs_team;
    and.b32 %bs_a, %bs_a, %bs_c;
    setp.ne.or.u32 %bs_goes, %bs_a, 0, !%bs_logs;
    and.pred %bs_goes, %bs_goes, %bs_pending;)");
    }

    /// Logged lanes that write one address do so one by one, in the order of their records. Sets
    /// `%bs_records` if this lane's access gets one.
    void addAccessInTurn() {
        m_writer.add("setp.ne.u32 %bs_records, 0, 0; selp.s32 %bs_turn, 0, -1, %bs_goes;");
        if (m_site.writes())
            m_writer.add(R"(
    and.pred %bs_q, %bs_goes, %bs_logs;
    selp.u64 %bs_x, %bs_address, -1, %bs_q;
    match.any.sync.b64 %bs_c, %bs_x, %bs_team;
    mov.u32 %bs_b, %lanemask_lt;
    and.b32 %bs_b, %bs_b, %bs_c;
    @%bs_q popc.b32 %bs_turn, %bs_b;
$bs_turn##:)");
        m_writer.add("setp.ne.s32 %bs_p, %bs_turn, 0; @%bs_p bra $bs_unlogged##;");
        addAccess();
        m_writer.add("mov.pred %bs_records, %bs_logs; $bs_unlogged##:");
        if (m_site.writes())
            m_writer.add(R"(
    bar.warp.sync %bs_team;
    sub.s32 %bs_turn, %bs_turn, 1;
    setp.ge.s32 %bs_p, %bs_turn, 0;
    vote.sync.any.pred %bs_p, %bs_p, %bs_team;
    @%bs_p bra $bs_turn##;)");
    }

    /// Values cannot pair a lock's releases with its acquires, and tickets around an access leave ties. So
    /// the access and its record are made under a lock chosen by the address. The lanes go round together
    /// until each has had its lock: none is ever parked while it holds one. The team's mask gets the lane's
    /// own bit for the reason that `bsAccess` gives.
    void addUnderOrderLock() {
        addChoiceOfLock();
        m_writer.add(R"(
    activemask.b32 %bs_team;
    mov.u32 %bs_a, %lanemask_eq;
    or.b32 %bs_team, %bs_team, %bs_a;)");
        // Lanes from different sites may meet in a function.
        if (m_writer.outlines())
            m_writer.add("match.any.sync.b32 %bs_team, #0, %bs_team;", {m_writer.number()});
        m_writer.add(R"(
    setp.eq.u32 %bs_pending, 0, 0;
    mov.u32 %bs_backoff, #0;
$bs_try##:)",
                     {to_string(kShortestBackoffNs)});
        if (m_facts.folds)
            addUnlockedPoll();
        addTryOfLock();
        addAccessInTurn();
        m_writer.add(R"(
    vote.sync.ballot.b32 %bs_lanes, %bs_records, %bs_team;
    @!%bs_records bra $bs_release##;)");
        m_writer.addRecord(*m_facts.site, "%bs_lanes");
        m_writer.add(R"(
$bs_release##:
    bar.warp.sync %bs_team;
    @%bs_holds st.release.gpu.global.u32 [%bs_lock+#CONTROL.locks], 0;
    setp.ne.u32 %bs_p, %bs_lanes, 0;
    @%bs_p or.b32 %bs_flags, %bs_flags, #1;
    xor.pred %bs_pending, %bs_pending, %bs_goes;
    vote.sync.any.pred %bs_p, %bs_pending, %bs_team;
    @!%bs_p bra $bs_done##;
    vote.sync.any.pred %bs_p, %bs_goes, %bs_team;
    @%bs_p mov.u32 %bs_backoff, #0;
    @%bs_p bra $bs_try##;)",
                     {to_string(kShortestBackoffNs), to_string(m_isSummarized ? 0 : kResumesRequest)});
        m_writer.addStopCheck();
        m_writer.addRandomSleep("%bs_backoff");
        m_writer.add("shl.b32 %bs_backoff, %bs_backoff, 1; min.u32 %bs_backoff, %bs_backoff, #0; "
                     "bra $bs_try##; $bs_done##:",
                     {to_string(kLongestBackoffNs)});
    }

    LogWriter& m_writer;
    const Kernel& m_kernel;
    ptx::Instruction m_instruction;
    const InstructionFacts& m_facts;
    const Site& m_site;
    std::string m_siteNumber;
    ptx::Space m_space;
    ptx::Type m_type;
    std::string m_bits;
    bool m_logsAll;
    bool m_isSummarized;
    bool m_hasJitter;
};

} // namespace

void addLoggedAccess(LogWriter& writer, const Kernel& kernel, const ptx::Instruction& instruction,
                     const InstructionFacts& facts, LaunchMode mode, bool hasJitter) {
    AccessLogger(writer, kernel, instruction, facts, mode, hasJitter).run();
}

void addPollState(LogWriter& writer, SiteId site) {
    writer.add(R"(
    .reg .b64 %bs_pollAddress#0, %bs_pollValue#0;
    .reg .b32 %bs_pollEpoch#0;
    mov.u64 %bs_pollAddress#0, 0;
    mov.u64 %bs_pollValue#0, 0;
    mov.u32 %bs_pollEpoch#0, -1;)",
               {to_string(indexOf(site))});
}

} // namespace blockscope::cuda
