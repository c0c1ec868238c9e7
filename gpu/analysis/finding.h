#pragma once

#include "gpu/trace/trace.h"

namespace blockscope {

enum class FindingKind : std::uint8_t {
    Race,
    UninitializedRead,
    BarrierDivergence,
    Hang,
    OutOfBounds,
    Misaligned,
    LaunchError,
    Trap,
    PrintfOverflow,
    InvalidCall,
    WarpSync,
};
template <>
struct EnumNames<FindingKind> {
    static constexpr std::array kNames{"race",
                                       "uninitialized-read",
                                       "barrier-divergence",
                                       "hang",
                                       "out-of-bounds",
                                       "misaligned",
                                       "launch-error",
                                       "trap",
                                       "printf-overflow",
                                       "invalid-call",
                                       "warp-sync"};
};

enum class Severity : std::uint8_t { Warning, Error };
template <>
struct EnumNames<Severity> {
    static constexpr std::array kNames{"warning", "error"};
};

struct FindingSite {
    std::string file;
    std::uint32_t line = 0;
    /// What the line does in this finding, in a word: "read", "write", "atomic", "barrier", "waits".
    std::string role;

    bool operator==(const FindingSite&) const = default;
};

/// An edit of one source file: `text`, whose lines all end, takes the place of the lines from `firstLine` to
/// `lastLine`.
struct Fix {
    std::string file;
    std::uint32_t firstLine = 0;
    std::uint32_t lastLine = 0;
    std::string text;
    /// The edit in words; empty if the finding's advice says it.
    std::string advice;

    bool operator==(const Fix&) const = default;
};

/// All cases of one kind on the same source lines and buffer.
struct Finding {
    FindingKind kind = FindingKind::Race;
    Severity severity = Severity::Error;
    std::optional<BufferId> buffer;
    /// For a race: the accesses that race with an earlier one in the log.
    std::uint64_t count = 0;
    /// A few words, such as "Race between blocks on a".
    std::string title;
    /// Who did what in the example, and which ordering is missing.
    std::string message;
    /// What would fix it.
    std::string advice;
    /// A race has two, in the order in which the host issued them or the log holds them. If it
    /// stands for many pairs of lines, its other lines follow by file and line.
    std::vector<FindingSite> sites;
    /// The events of one case, in log order: two for a race between threads, which may be of two launches;
    /// fewer where the host takes part, or no event shows it.
    std::vector<EventIndex> example;
    /// The host's part in that case, as indexes into `ProgramRun::transfers`.
    std::vector<std::uint32_t> exampleTransfers;
    /// The launches in which cases were seen, rising, as indexes into `Trace::launches`.
    std::vector<std::uint32_t> launches;
    /// A summarized launch had too many cases to judge them all, so there may be more than `count`.
    bool mayHaveMoreCases = false;
    /// The user has marked this race, so it does not fail the run.
    bool isIntended = false;
    /// A race of a load through the read-only cache, which only the optimizer makes of `__restrict__`.
    bool isStaleRead = false;
    /// A race that the order of taking a lock kept from happening in this run.
    bool isHiddenByLock = false;
    /// Edits that may remove it, the likeliest first. None has been tried.
    std::vector<Fix> proposals;

    /// True for a race that stands for many pairs of lines.
    [[nodiscard]] bool isMerged() const { return kind == FindingKind::Race && sites.size() > 2; }

    bool operator==(const Finding&) const = default;
};

/// "error", "warning" or "intended race"
[[nodiscard]] inline std::string_view gradeOf(const Finding& finding) {
    return finding.isIntended ? "intended race" : nameOf(finding.severity);
}

} // namespace blockscope
