#include "gpu/cuda/log_writer.h"

#include "gpu/cuda/log_protocol.h"
#include "gpu/device/shadow/shadow_memory.h"

#include <cstddef>
#include <utility>

namespace blockscope::cuda {
namespace {

static_assert(offsetof(Event, value) == 8 && offsetof(Event, value2) == 16 && offsetof(Event, thread) == 24 &&
                  offsetof(Event, phase) == 28 && offsetof(Event, offsetBytes) == 32 &&
                  offsetof(Event, site) == 40 && offsetof(Event, buffer) == 42 && offsetof(Event, sm) == 44 &&
                  offsetof(Event, kind) == 46 && offsetof(Event, flags) == 47,
              "addRecord writes an Event field by field");
static_assert(offsetof(ControlBlock, probe) == offsetof(ControlBlock, stop) + 4,
              "The watchdog loads both at once");

constexpr std::string_view kRegisters = R"(
    .reg .pred %bs_p, %bs_q, %bs_ok, %bs_same, %bs_pending, %bs_logs, %bs_holds, %bs_goes, %bs_records;
    .reg .b16 %bs_h, %bs_old16, %bs_new16;
    .reg .b32 %bs_a, %bs_b, %bs_c, %bs_old32, %bs_new32, %bs_buffer, %bs_flags, %bs_shared, %bs_first;
    .reg .b32 %bs_turn, %bs_lanes, %bs_active, %bs_firstBlock;
    .reg .b32 %bs_thread, %bs_random, %bs_epoch, %bs_rounds, %bs_repeats, %bs_team, %bs_backoff, %bs_phase, %bs_slot;
    .reg .b64 %bs_offset, %bs_size, %bs_shadow;
    .reg .b64 %bs_x, %bs_y, %bs_old64, %bs_new64, %bs_value, %bs_value2, %bs_address, %bs_lock, %bs_state;
    mov.u32 %bs_phase, 0;
    setp.eq.u32 %bs_logs, 0, 0;
)";

std::string fieldNamed(std::string_view name) {
    static const std::map<std::string_view, std::size_t> offsets{
        {"CONTROL.cursor", offsetof(ControlBlock, cursor)},
        {"CONTROL.stop", offsetof(ControlBlock, stop)},
        {"CONTROL.progress", offsetof(ControlBlock, progress)},
        {"CONTROL.hasStarted", offsetof(ControlBlock, hasStarted)},
        {"CONTROL.warpWaits", offsetof(ControlBlock, warpWaits)},
        {"CONTROL.mismatch",
         offsetof(ControlBlock, warpWaits) + ControlBlock::kWarpWaits * sizeof(ControlBlock::WarpWait)},
        {"CONTROL.heartbeat", offsetof(ControlBlock, heartbeat)},
        {"CONTROL.log", offsetof(ControlBlock, log)},
        {"CONTROL.logCapacity", offsetof(ControlBlock, logCapacity)},
        {"CONTROL.allocations", offsetof(ControlBlock, allocations)},
        {"CONTROL.owners", offsetof(ControlBlock, owners)},
        {"CONTROL.locks", offsetof(ControlBlock, locks)},
        {"ARGUMENT.control", offsetof(LogArguments, control)},
        {"ARGUMENT.log", offsetof(LogArguments, log)},
        {"ARGUMENT.capacity", offsetof(LogArguments, capacity)},
        {"ARGUMENT.addressBase", offsetof(LogArguments, addressBase)},
        {"ARGUMENT.jitterNs", offsetof(LogArguments, jitterNs)},
        {"ARGUMENT.visits", offsetof(LogArguments, visits)},
        {"ARGUMENT.paths", offsetof(LogArguments, paths)},
        {"ARGUMENT.stripeMask", offsetof(LogArguments, stripeMask)},
        {"ARGUMENT.unfollowedWarps", offsetof(LogArguments, unfollowedWarps)},
        {"ARGUMENT.seed", offsetof(LogArguments, seed)}};
    return (name.starts_with("ARGUMENT") ? std::string(kLogParameter) + "+" : "") +
           std::to_string(offsets.at(name));
}

} // namespace

LogWriter::LogWriter(const Kernel& kernel, LaunchMode mode, bool outlines) : m_kernel(kernel), m_mode(mode) {
    if (outlines)
        m_outliner.emplace(kernel.flat(), std::string(kRegisters));
}

void LogWriter::add(std::string_view pattern, std::initializer_list<std::string> arguments) {
    for (std::size_t mark = 0; (mark = pattern.find('#')) != std::string_view::npos;) {
        m_text += pattern.substr(0, mark);
        pattern.remove_prefix(mark + 1);
        std::size_t length = 1;
        if (pattern.front() == '#') {
            m_text += std::to_string(m_instruction);
        } else if (pattern.front() >= '0' && pattern.front() <= '9') {
            m_text += arguments.begin()[pattern.front() - '0'];
        } else {
            length = pattern.find(']');
            m_text += fieldNamed(pattern.substr(0, length));
        }
        pattern.remove_prefix(length);
    }
    m_text.append(pattern).append("\n");
}

std::string LogWriter::take() {
    return std::exchange(m_text, {});
}

void LogWriter::addPiece(SiteId site, const std::function<void()>& write,
                         std::span<const ptx::Instruction> code) {
    if (m_group)
        add("add.u32 %bs_b, %bs_number, #0;", {std::to_string(indexOf(site) - m_group->firstSite)});
    addNumberedPiece(m_group ? "%bs_b" : std::to_string(indexOf(site)), write, code);
}

void LogWriter::addPiece(std::size_t basicBlock, const std::function<void()>& write) {
    if (m_group)
        add("add.u32 %bs_b, %bs_firstBlock, #0;", {std::to_string(basicBlock - m_group->firstBlock)});
    addNumberedPiece(m_group ? "%bs_b" : std::to_string(basicBlock), write, {});
}

void LogWriter::addGroup(SiteId firstSite, std::size_t firstBlock, const std::function<void()>& write,
                         std::span<const ptx::Instruction> code) {
    add("mov.u32 %bs_firstBlock, #0;", {std::to_string(firstBlock)});
    m_group = {indexOf(firstSite), firstBlock};
    addNumberedPiece(std::to_string(indexOf(firstSite)), write, code);
    m_group.reset();
}

void LogWriter::addNumberedPiece(const std::string& number, const std::function<void()>& write,
                                 std::span<const ptx::Instruction> code) {
    m_number = m_outliner ? "%bs_number" : number;
    if (!m_outliner)
        return write();
    const std::string before = take();
    const std::size_t labelNumber = std::exchange(m_instruction, 0);
    write();
    m_instruction = labelNumber;
    m_text = before + m_outliner->call(m_text, number, code);
}

std::string LogWriter::functions() {
    if (callsToRecord())
        addRecordFunction();
    return take() + (m_outliner ? m_outliner->functions() : "");
}

void LogWriter::addPrologue() {
    add(kRegisters);
    add("mov.u32 %bs_thread, %ctaid.z;");
    const auto addDimension = [this](const std::string& extent, const std::string& index) {
        add("mov.u32 %bs_a, #0; mov.u32 %bs_b, #1; mad.lo.u32 %bs_thread, %bs_thread, %bs_a, %bs_b;",
            {extent, index});
    };
    addDimension("%nctaid.y", "%ctaid.y");
    addDimension("%nctaid.x", "%ctaid.x");
    for (const std::string axis : {"z", "y", "x"})
        addDimension("%ntid." + axis, "%tid." + axis);
    add(R"(
    setp.eq.u32 %bs_p, %bs_thread, 0;
    ld.param.u64 %bs_y, [#ARGUMENT.control];
    @%bs_p st.volatile.global.u32 [%bs_y+#CONTROL.hasStarted], 1;
    mov.u32 %bs_a, %laneid;
    sub.u32 %bs_a, %bs_thread, %bs_a;
    ld.param.u32 %bs_b, [#ARGUMENT.seed];
    mad.lo.u32 %bs_random, %bs_a, 0x9e3779b1, %bs_b;
    mov.u32 %bs_epoch, 0;
    mov.u32 %bs_rounds, 0;
    mov.u32 %bs_repeats, 0;
    mov.u64 %bs_state, 0;)");
    addStopCheck();
    if (m_mode != LaunchMode::Summarized)
        return;
    addCall("bsTakeSlot", {"%bs_slot", 32}, {{"%bs_y", 64}});
    add("setp.eq.s32 %bs_p, %bs_slot, -1; @%bs_p exit;");
    addCall("bsStartThread", {"%bs_shadow", 64}, {{"%bs_y", 64}});
}

void LogWriter::addCall(std::string_view function, const std::pair<std::string, int>& result,
                        std::initializer_list<std::pair<std::string, int>> arguments) {
    add("{ .param .b#0 bs_result;", {std::to_string(result.second)});
    std::string names;
    for (const auto& argument : arguments) {
        const std::string name = "bs_argument" + std::to_string(&argument - arguments.begin());
        add(".param .b#1 #0; st.param.b#1 [#0], #2;",
            {name, std::to_string(argument.second), argument.first});
        names += (names.empty() ? "" : ", ") + name;
    }
    add("call (bs_result), #0, (#1); ld.param.b#2 #3, [bs_result]; }",
        {std::string(function), names, std::to_string(result.second), result.first});
}

void LogWriter::addShadowCall(std::string_view function, SiteId site, const std::string& wide,
                              const std::string& narrow) {
    static_assert(offsetof(shadow::SiteFacts, site) == 0 && offsetof(shadow::ThreadState, phase) == 0 &&
                  shadow::kLeavesBit >> 63 == 1);
    add("cvt.u32.u64 %bs_phase, %bs_shadow; ld.param.u64 %bs_y, [#ARGUMENT.control]; "
        "mov.u32 %bs_b, #1; cvt.u64.u32 %bs_x, %bs_b; or.b64 %bs_x, %bs_x, #0;",
        {std::to_string(std::bit_cast<std::int64_t>(shadowFactsOf(m_kernel, site)) ^ indexOf(site)),
         m_number});
    addCall(function, {"%bs_shadow", 64},
            {{"%bs_y", 64},
             {"%bs_shadow", 64},
             {"%bs_thread", 32},
             {"%bs_slot", 32},
             {"%bs_x", 64},
             {wide, 64},
             {narrow, 32}});
    add("setp.lt.s64 %bs_p, %bs_shadow, 0; @%bs_p exit; setp.ge.s64 %bs_logs, %bs_shadow, #0;",
        {std::to_string(shadow::kRequestLogsBit)});
}

void LogWriter::addRecord(SiteId site, const std::optional<std::string>& lanes) {
    const std::string kind = std::to_string(indexOf(m_kernel.site(site).kind) << 16);
    if (!callsToRecord()) {
        add(lanes ? "mov.u32 %bs_a, " + *lanes + ";" : "activemask.b32 %bs_a;");
        return addRecordOfLanes(m_number, kind, "%bs_a");
    }
    add(R"(
    @!%bs_logs bra $bs_recorded##;
    { .param .align 8 .b64 bs_fields[9];
    ld.param.u64 %bs_y, [#ARGUMENT.control]; st.param.b64 [bs_fields], %bs_y;
    ld.global.u64 %bs_x, [%bs_y+#CONTROL.log]; st.param.b64 [bs_fields+8], %bs_x;
    ld.global.u64 %bs_x, [%bs_y+#CONTROL.logCapacity]; st.param.b64 [bs_fields+16], %bs_x;
    st.param.b64 [bs_fields+24], %bs_value;
    st.param.b64 [bs_fields+32], %bs_value2;
    st.param.b64 [bs_fields+40], %bs_offset;
    mov.b64 %bs_x, {%bs_thread, %bs_phase}; st.param.b64 [bs_fields+48], %bs_x;
    mad.lo.u32 %bs_a, %bs_buffer, 0x10000, #0; add.u32 %bs_b, %bs_flags, #1;
    mov.b64 %bs_x, {%bs_a, %bs_b}; st.param.b64 [bs_fields+56], %bs_x;
    mov.b64 %bs_x, #3; mov.b64 {%bs_a, %bs_b}, %bs_x; mov.u32 %bs_a, #2;
    mov.b64 %bs_x, {%bs_a, %bs_b}; st.param.b64 [bs_fields+64], %bs_x;
    call bsRecord, (bs_fields); }
$bs_recorded##:)",
        {m_number, kind, lanes.value_or("0"), m_mode == LaunchMode::Summarized ? "%bs_shadow" : "-1"});
}

void LogWriter::addRecordFunction() {
    static_assert(offsetof(LogArguments, control) == 0 && offsetof(LogArguments, log) == 8 &&
                      offsetof(LogArguments, capacity) == 16,
                  "bsRecord's parameter starts as LogArguments does");
    // Lanes from different sites may meet in it, and those that bring no mask must not wait for those that
    // bring their own. It starts with a yield, past which the lanes that had not
    // called it would run ahead; so all of a request call it, even those whose event is left out.
    add(R"(
.func bsRecord(.param .align 8 .b64 #0[9]) {
    .reg .pred %bs_p, %bs_logs;
    .reg .b32 %bs_lanes;
    .reg .b32 %bs_a, %bs_b, %bs_c, %bs_first, %bs_thread, %bs_phase, %bs_buffer, %bs_flags, %bs_site, %bs_kind;
    .reg .b64 %bs_x, %bs_y, %bs_value, %bs_value2, %bs_offset;
    ld.param.u64 %bs_value, [#0+24];
    ld.param.u64 %bs_value2, [#0+32];
    ld.param.u64 %bs_offset, [#0+40];
    ld.param.u64 %bs_x, [#0+48]; mov.b64 {%bs_thread, %bs_phase}, %bs_x;
    ld.param.u64 %bs_x, [#0+56]; mov.b64 {%bs_a, %bs_b}, %bs_x;
    and.b32 %bs_site, %bs_a, 0xffff; shr.u32 %bs_buffer, %bs_a, 16;
    and.b32 %bs_flags, %bs_b, 0xffff; xor.b32 %bs_kind, %bs_b, %bs_flags;
    ld.param.u64 %bs_x, [#0+64]; mov.b64 {%bs_lanes, %bs_b}, %bs_x;
    and.b32 %bs_b, %bs_b, #1;
    setp.ne.u32 %bs_logs, %bs_b, 0;
    setp.eq.u32 %bs_p, %bs_lanes, 0;
    activemask.b32 %bs_a;
    vote.sync.ballot.b32 %bs_a, %bs_p, %bs_a;
    @%bs_p mov.u32 %bs_lanes, %bs_a;
    selp.u32 %bs_b, %bs_site, -1, %bs_logs;
    match.any.sync.b32 %bs_a, %bs_b, %bs_lanes;)",
        {std::string(kLogParameter), std::to_string(shadow::kLogsEventBit >> 32)});
    addRecordOfLanes("%bs_site", "%bs_kind", "%bs_lanes");
    add("ret; }");
}

// The lanes that are together take their records with one atomic. A thread has its record's place before
// it goes on, so the log's order never contradicts program order or synchronization.
void LogWriter::addRecordOfLanes(const std::string& site, const std::string& kind,
                                 const std::string& callers) {
    add(R"(
    mov.u32 %bs_b, %lanemask_lt;
    and.b32 %bs_b, %bs_b, %bs_a;
    popc.b32 %bs_b, %bs_b;
    setp.eq.and.u32 %bs_p, %bs_b, 0, %bs_logs;
    @%bs_p or.b32 %bs_flags, %bs_flags, #2;
    popc.b32 %bs_c, %bs_a;
    cvt.u64.u32 %bs_x, %bs_c;
    ld.param.u64 %bs_y, [#ARGUMENT.control];
    @%bs_p atom.global.add.u64 %bs_x, [%bs_y+#CONTROL.cursor], %bs_x;
    ld.param.u64 %bs_y, [#ARGUMENT.capacity];
    min.u64 %bs_x, %bs_x, %bs_y;
    cvt.u32.u64 %bs_first, %bs_x;
    brev.b32 %bs_c, %bs_a;
    clz.b32 %bs_c, %bs_c;
    shfl.sync.idx.b32 %bs_c, %bs_first, %bs_c, 31, #4;
    add.u32 %bs_c, %bs_c, %bs_b;
    cvt.u32.u64 %bs_a, %bs_y;
    setp.ge.and.u32 %bs_p, %bs_c, %bs_a, %bs_logs;
    ld.param.u64 %bs_y, [#ARGUMENT.control];
    @%bs_p st.volatile.global.u32 [%bs_y+#CONTROL.stop], 1;
    xor.pred %bs_p, %bs_p, %bs_logs;
    ld.param.u64 %bs_y, [#ARGUMENT.log];
    mad.wide.u32 %bs_y, %bs_c, #3, %bs_y;
    mov.u64 %bs_x, %globaltimer;
    @%bs_p st.global.v2.u64 [%bs_y], {%bs_x, %bs_value};
    mov.b64 %bs_x, {%bs_thread, %bs_phase};
    @%bs_p st.global.v2.u64 [%bs_y+16], {%bs_value2, %bs_x};
    mad.lo.u32 %bs_a, %bs_buffer, 0x10000, #0;
    mov.u32 %bs_b, %smid;
    mad.lo.u32 %bs_b, %bs_flags, 0x1000000, %bs_b;
    add.u32 %bs_b, %bs_b, #1;
    mov.b64 %bs_x, {%bs_a, %bs_b};
    @%bs_p st.global.v2.u64 [%bs_y+32], {%bs_offset, %bs_x};)",
        {site, kind, std::to_string(kStartsRequest), std::to_string(sizeof(Event)), callers});
}

void LogWriter::addPlainRecord(SiteId site, const ptx::Operand& value, const ptx::Operand& value2) {
    addPiece(site, [&] {
        addWiden("%bs_value", value, 64);
        addWiden("%bs_value2", value2, 64);
        if (m_mode == LaunchMode::Summarized) {
            add("cvt.u32.u64 %bs_a, %bs_value2;");
            addShadowCall("bsEvent", site, "%bs_value", "%bs_a");
        }
        add("mov.u64 %bs_offset, 0; mov.u32 %bs_flags, 0; mov.u32 %bs_buffer, #0;",
            {std::to_string(indexOf(kNoBuffer))});
        addRecord(site);
    });
}

void LogWriter::addWiden(const std::string& into, const ptx::Operand& operand, unsigned bits) {
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bits);
    const unsigned width = operand.name == "%bs_repeats" ? 32 : m_kernel.flat().registerBits(operand.name);
    auto constant = static_cast<std::uint64_t>(operand.number);
    if (operand.kind == ptx::Operand::Kind::Float64 && bits == 32)
        constant = std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(constant)));
    if (width == 0)
        add("mov.u64 #0, #1;", {into, std::to_string(static_cast<std::int64_t>(constant & mask))});
    else if (width == 1)
        add("selp.u64 #0, 1, 0, #1;", {into, operand.name});
    else if (width == 8)
        add("cvt.u64.u8 #0, #1;", {into, operand.name});
    else if (width == 64)
        add("mov.b64 #0, #1;", {into, operand.name});
    else
        add("mov.b#2 #3, #1; cvt.u64.u#2 #0, #3;",
            {into, operand.name, std::to_string(width), width == 16 ? "%bs_h" : "%bs_a"});
    if (bits < width)
        add("and.b64 #0, #0, #1;", {into, std::to_string(mask)});
}

void LogWriter::addStopCheck() {
    add(R"(
    ld.param.u64 %bs_y, [#ARGUMENT.control];
    ld.volatile.global.u32 %bs_a, [%bs_y+#CONTROL.stop];
    setp.ne.u32 %bs_p, %bs_a, 0;
    @%bs_p exit;)");
}

void LogWriter::addRandomSleep(const std::string& limit) {
    add(R"(
    mad.lo.u32 %bs_random, %bs_random, 747796405, 2891336453;
    shr.u32 %bs_a, %bs_random, 15;
    xor.b32 %bs_a, %bs_a, %bs_random;
    mul.lo.u32 %bs_a, %bs_a, 0x2c1b3c6d;
    mul.hi.u32 %bs_a, %bs_a, #0;
    nanosleep.u32 %bs_a;)",
        {limit});
}

} // namespace blockscope::cuda
