#pragma once

#include "gpu/cuda/outliner.h"
#include "gpu/device/device.h"
#include "gpu/device/kernel.h"

namespace blockscope::cuda {

/// Builds the PTX text that the instrumenter puts around a kernel's instructions. Its registers all start
/// with `%bs_`, and `%bs_a`, `_b`, `_c` (32 bits), `_x`, `_y` (64 bits), `_p` and `_q` (predicates) are
/// scratch.
class LogWriter {
public:
    LogWriter(const Kernel& kernel, LaunchMode mode, bool outlines);

    /// Appends `pattern` with `#0` to `#9` replaced by `arguments`, `#CONTROL.field` and `#ARGUMENT.field` by
    /// offsets into `ControlBlock` and `LogArguments`, and `##` by a number that `beginInstruction` changes.
    void add(std::string_view pattern, std::initializer_list<std::string> arguments = {});
    void beginInstruction() { ++m_instruction; }
    [[nodiscard]] std::string take();

    [[nodiscard]] bool outlines() const { return m_outliner.has_value(); }
    /// Adds what `write` does, or if it `outlines` a call of a function that does that. Such a piece must not
    /// branch out of itself, and may write the kernel's registers only as `code` does.
    void addPiece(SiteId site, const std::function<void()>& write,
                  std::span<const ptx::Instruction> code = {});
    void addPiece(std::size_t basicBlock, const std::function<void()>& write);
    /// Needs `outlines`. The same for a piece that holds others, whose numbers count on from these two.
    void addGroup(SiteId firstSite, std::size_t firstBlock, const std::function<void()>& write,
                  std::span<const ptx::Instruction> code);
    /// An operand of 32 bits with the number of the piece that is being written.
    [[nodiscard]] const std::string& number() const { return m_number; }
    /// All that the kernel calls, but for the shadow check.
    [[nodiscard]] std::string functions();

    /// Declares the registers and gives the thread its number and its random numbers.
    void addPrologue();
    /// In a piece numbered as `site`: logs an event from `%bs_value`, `%bs_value2`, `%bs_offset`,
    /// `%bs_buffer` and `%bs_flags`. In a summarized launch it does so only if `%bs_logs` holds. At most once
    /// for each instruction. `lanes` is a register with the mask of those that log together; by default they
    /// are those that run together.
    void addRecord(SiteId site, const std::optional<std::string>& lanes = std::nullopt);
    /// Logs an event that is no access. The values are operands of up to 64 bits.
    void addPlainRecord(SiteId site, const ptx::Operand& value = ptx::Operand::integer(0),
                        const ptx::Operand& value2 = ptx::Operand::integer(0));
    /// In such a piece of a summarized launch: calls the shadow check's `function` with `site` and two
    /// registers, of 64 and 32 bits, and sets `%bs_logs` if it answers that a lane of the request logs.
    void addShadowCall(std::string_view function, SiteId site, const std::string& wide,
                       const std::string& narrow);
    /// Copies the low `bits` of an operand into a 64-bit register, with zeros above.
    void addWiden(const std::string& into, const ptx::Operand& operand, unsigned bits);
    /// Ends the thread, with no record, if the host has said stop.
    void addStopCheck();
    /// Sleeps a seeded time below the nanoseconds in `limit`, the same in all lanes of a converged warp.
    void addRandomSleep(const std::string& limit);

private:
    struct Group {
        std::size_t firstSite = 0;
        std::size_t firstBlock = 0;
    };

    void addNumberedPiece(const std::string& number, const std::function<void()>& write,
                          std::span<const ptx::Instruction> code);
    [[nodiscard]] bool callsToRecord() const { return m_mode == LaunchMode::Summarized || outlines(); }
    /// A summarized launch seldom logs, and a record at each site would take most of the time to compile it.
    void addRecordFunction();
    /// For the lanes of `%bs_a`, if `%bs_logs` holds in them. `site`, `kind`, which is shifted up by 16 bits,
    /// and the mask of all `callers` are operands.
    void addRecordOfLanes(const std::string& site, const std::string& kind, const std::string& callers);
    /// The arguments are registers, each with its width.
    void addCall(std::string_view function, const std::pair<std::string, int>& result,
                 std::initializer_list<std::pair<std::string, int>> arguments);

    const Kernel& m_kernel;
    LaunchMode m_mode;
    std::optional<Outliner> m_outliner;
    std::optional<Group> m_group;
    std::string m_number;
    std::string m_text;
    std::size_t m_instruction = 0;
};

/// The name of the added `LogArguments` parameter.
constexpr std::string_view kLogParameter = "bs_arguments";

} // namespace blockscope::cuda
