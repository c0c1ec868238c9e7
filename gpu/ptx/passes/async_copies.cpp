#include "gpu/ptx/passes/async_copies.h"

#include "gpu/ptx/passes/flat_writer.h"

#include <algorithm>

// A barrier's word has its phase in bit 63. Below that, arrivals count up from 2^31 less the expected number,
// so that the last one carries into the phase. The low half holds that start, for the next phase.

namespace blockscope::ptx {
namespace {

bool isAsynchronous(const Instruction& instruction) {
    return instruction.opcode == "mbarrier" ||
           (instruction.opcode == "cp" && instruction.has("async") && !instruction.has("bulk"));
}

class AsyncLowering : FlatWriter {
public:
    explicit AsyncLowering(const FlatKernel& kernel) : FlatWriter(kernel) {}

    FlatKernel run() {
        rewrite([this](std::size_t /*index*/) {
            if (!isAsynchronous(current) || !lower(current))
                keep();
        });
        return std::move(flat);
    }

private:
    /// Returns false for what stays as it is.
    bool lower(const Instruction& instruction) {
        const std::vector<Operand>& operands = instruction.operands;
        const Operand* address = addressOf(instruction);
        if (instruction.has("wait_all")) {
            emitNamed("cp.async.commit_group", {}, instruction.guard);
            emitNamed("cp.async.wait_group", {Operand::integer(0)}, instruction.guard);
            return true;
        }
        if (address == nullptr || instruction.has("shared::cluster") || instruction.has("expect_tx"))
            return false;
        const auto after = static_cast<std::size_t>(address - operands.data()) + 1;
        const Operand argument = after < operands.size() ? operands[after] : Operand::integer(1);
        if (instruction.opcode == "cp" && !instruction.has("mbarrier"))
            return operands.size() >= 3 && lowerCopy(instruction);
        if (instruction.opcode == "cp")
            arrive(*address, Operand::integer(instruction.has("noinc") ? 1 : 0), "relaxed");
        else if (instruction.has("init"))
            initialize(*address, argument);
        else if (instruction.has("arrive") || instruction.has("arrive_drop"))
            giveResult(arrive(*address, argument, instruction.has("relaxed") ? "relaxed" : "release"));
        else if (instruction.has("test_wait") || instruction.has("try_wait"))
            test(*address, argument);
        else
            return instruction.has("inval");
        return true;
    }

    void access(const std::string& name, std::vector<Operand> operands, std::optional<Operand> guard) {
        emitNamed(name, std::move(operands), std::move(guard)).standsFor = current.fullName();
    }

    bool lowerCopy(const Instruction& copy) {
        const std::int64_t sizeBytes = copy.operands[2].number;
        if (sizeBytes != 4 && sizeBytes != 8 && sizeBytes != 16)
            return false;
        Operand words{.kind = Operand::Kind::Vector};
        for (std::int64_t byte = 0; byte < sizeBytes; byte += 4)
            words.items.push_back(compute("mov.b32", "b32", {Operand::integer(0)}));
        const std::string type = sizeBytes == 4 ? ".b32" : ".v" + std::to_string(sizeBytes / 4) + ".b32";
        const Operand data = sizeBytes == 4 ? words.items.front() : words;
        // It may be told to read fewer bytes, or none, and to fill the rest with zeros. A 64-bit operand in
        // that place is a hint for the cache.
        const Operand limit =
            copy.operands.size() > (copy.has("L2::cache_hint") ? 4 : 3) ? copy.operands[3] : copy.operands[2];
        if (limit.name.empty())
            loadFirst(std::clamp<std::int64_t>(limit.number, 0, sizeBytes), data, type);
        else if (flat.registerBits(limit.name) == 1)
            access("ld.global" + type, {data, copy.operands[1]},
                   both({.name = limit.name, .negated = !limit.negated}, copy.guard));
        else
            loadUpTo(limit, data, type);
        access("st.shared" + type, {copy.operands[0], data}, copy.guard);
        return true;
    }

    /// Unoptimized code has a copy for each possible count, so each must stay one access.
    void loadFirst(std::int64_t countBytes, const Operand& data, const std::string& type) {
        if (countBytes == 0)
            return;
        access("ld.global" + type, {data, current.operands[1]}, current.guard);
        flat.code.back().usedBytes = (1U << countBytes) - 1;
        for (const Operand& word : elementsOf(data)) {
            if (countBytes < 4)
                emitNamed(
                    "and.b32",
                    {word, word, Operand::integer((1 << 8 * std::max<std::int64_t>(countBytes, 0)) - 1)});
            countBytes -= 4;
        }
    }

    void loadUpTo(const Operand& limit, const Operand& data, const std::string& type) {
        const std::int64_t sizeBytes = current.operands[2].number;
        const Operand isWhole = compute("setp.ge.u32", "pred", {limit, Operand::integer(sizeBytes)});
        Operand source = current.operands[1];
        access("ld.global" + type, {data, source}, both(isWhole, current.guard));
        const Operand part = compute("selp.b32", "b32", {Operand::integer(0), limit, isWhole});
        const Operand value = newRegister("b32");
        for (std::int64_t byte = 0; byte + 1 < sizeBytes; ++byte, ++source.number) {
            const Operand reads =
                both(compute("setp.gt.u32", "pred", {part, Operand::integer(byte)}), current.guard);
            const Operand word = elementsOf(data)[byte / 4];
            access("ld.global.u8", {value, source}, reads);
            emitNamed("bfi.b32", {word, value, word, Operand::integer(byte % 4 * 8), Operand::integer(8)},
                      reads);
        }
    }

    [[nodiscard]] std::string space() const { return spaceOf(current) == Space::Shared ? ".shared" : ""; }
    Operand widened(const Operand& count) {
        return count.name.empty() ? count : compute("cvt.u64.u32", "b64", {count});
    }
    /// 1 in both halves.
    inline static const Operand kBothHalves = Operand::integer((std::int64_t{1} << 32) + 1);

    void initialize(const Operand& address, const Operand& count) {
        const Operand start =
            compute("sub.u64", "b64", {Operand::integer(std::int64_t{1} << 31), widened(count)});
        access("st" + space() + ".b64", {address, compute("mul.lo.u64", "b64", {start, kBothHalves})},
               current.guard);
    }

    /// Returns the word as it was.
    Operand arrive(const Operand& address, const Operand& count, const std::string& ordering) {
        const Operand step =
            compute("mul.lo.u64", "b64",
                    {widened(count),
                     current.has("arrive_drop") ? kBothHalves : Operand::integer(std::int64_t{1} << 32)});
        Operand before = newRegister("b64");
        access("atom." + ordering + ".cta" + space() + ".add.u64", {before, address, step}, current.guard);
        const Operand now = compute("add.u64", "b64", {before, step});
        const Operand isLast =
            compute("setp.lt.s64", "pred", {compute("xor.b64", "b64", {before, now}), Operand::integer(0)});
        const Operand start = compute("shl.b64", "b64", {now, Operand::integer(32)});
        emitNamed("red.relaxed.cta" + space() + ".add.u64", {address, start}, both(isLast, current.guard))
            .standsFor = "mbarrier.arrive";
        return before;
    }

    void giveResult(const Operand& value) {
        if (const Operand& result = current.operands.front(); flat.registerBits(result.name) == 64)
            emitNamed("mov.b64", {result, value}, current.guard);
    }

    /// `phase` is the word that an arrival gave, or a parity.
    void test(const Operand& address, const Operand& phase) {
        const Operand now = newRegister("b64");
        access("ld." + std::string(current.has("relaxed") ? "relaxed" : "acquire") + ".cta" + space() +
                   ".b64",
               {now, address}, current.guard);
        const Operand then =
            current.has("parity") ? compute("shl.b64", "b64", {widened(phase), Operand::integer(63)}) : phase;
        emitNamed("setp.lt.s64",
                  {current.operands.front(), compute("xor.b64", "b64", {now, then}), Operand::integer(0)},
                  current.guard);
    }
};

} // namespace

std::optional<FlatKernel> withAsyncCopiesLowered(const FlatKernel& kernel) {
    if (std::ranges::none_of(kernel.code, isAsynchronous))
        return std::nullopt;
    return AsyncLowering(kernel).run();
}

} // namespace blockscope::ptx
