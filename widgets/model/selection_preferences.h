#pragma once

#include "widgets/model/run_views.h"

namespace blockscope {

/// A buffer or a launch in terms that outlast an edit of the source: its name, and how many before it have
/// the same.
struct LastingName {
    std::string name;
    std::size_t occurrence = 0;

    [[nodiscard]] static LastingName ofBuffer(const Trace& trace, BufferId buffer);
    [[nodiscard]] static LastingName ofLaunch(const Trace& trace, std::uint32_t launch);
    [[nodiscard]] std::optional<BufferId> bufferIn(const Trace& trace) const;
    [[nodiscard]] std::optional<std::uint32_t> launchIn(const Trace& trace) const;

    auto operator<=>(const LastingName&) const = default; // NOLINT(modernize-use-nullptr): the 0 is implicit
};

/// What the user has chosen, and from that what to show of any run of the same subject. What was not chosen,
/// or is not in the run, falls back on whatever explains the run best.
struct SelectionPreferences {
    struct Copy {
        LastingName buffer;
        BufferCopy copy;
    };

    std::optional<Copy> copy;
    std::optional<HeatmapMode> mode;
    std::optional<Finding> finding;
    bool allLaunches = false;
    /// The first and the last.
    std::optional<std::array<LastingName, 2>> launches;
    std::map<LastingName, CellType> types;
    std::map<LastingName, std::size_t> rowWidths;

    /// Only those that differ from the trace's, and suit their buffer.
    [[nodiscard]] CellTypes typesIn(const Trace& trace) const;
    /// Empty for all of them.
    [[nodiscard]] std::optional<LaunchRange> launchesIn(const AnalyzedRun& whole) const;
    /// 0 if there is no finding.
    [[nodiscard]] std::size_t findingIn(const AnalyzedRun& run) const;
    /// `shown` is the finding to explain, and may be null.
    [[nodiscard]] HeatmapMode modeIn(const AnalyzedRun& run, const Finding* shown) const;
    [[nodiscard]] std::optional<BufferCopy> copyIn(const AnalyzedRun& run, const Finding* shown) const;
};

/// Of a shared buffer, the copy in the example of `shown`, which may be null, or else the first.
[[nodiscard]] BufferCopy bestCopy(const AnalyzedRun& run, const Finding* shown, BufferId buffer);

} // namespace blockscope
