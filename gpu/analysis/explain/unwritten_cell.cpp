#include "gpu/analysis/explain/unwritten_cell.h"

#include "gpu/analysis/explain/flow_lines.h"
#include "gpu/analysis/explain/last_writes.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/wording.h"

#include <algorithm>

namespace blockscope {
namespace {

/// Which block of one launch wrote which cells of a buffer.
struct BlockWrites {
    const Launch* launch = nullptr;
    std::vector<std::pair<std::size_t, BlockId>> cells;
    const Site* site = nullptr;
    /// The second thread of a block wrote a row below the first.
    bool isXDownwards = false;
};

/// Of the last launch before `end` that wrote the buffer.
std::optional<BlockWrites> blockWritesOf(LaunchLogs& logs, BufferId id, std::uint32_t end) {
    while (end > 0 && !logs.buffersOf(end - 1, true).contains(id))
        --end;
    if (end == 0)
        return std::nullopt;
    const Trace& trace = logs.trace();
    const Buffer& buffer = trace.buffer(id);
    const Launch& launch = trace.launches[end - 1];
    BlockWrites writes{&launch};
    const WriterNumbers numbers(trace.launches);
    for (std::size_t word = 0; launch.summary && word < buffer.summary.writers.size(); ++word)
        if (const auto writer = numbers.writerOf(buffer.summary.writers[word]);
            writer && writer->launch == end - 1)
            writes.cells.emplace_back(word * BufferSummary::kBytesPerWriter / sizeOf(buffer.type),
                                      writer->block);
    for (const SiteUse& use : launch.uses())
        if (use.buffer == id && use.accesses > 0 && trace.sites[indexOf(use.site)].writes())
            writes.site = &trace.sites[indexOf(use.site)];
    for (const Event& event : launch.summary ? std::span<const Event>() : trace.eventsOf(launch)) {
        if (!event.writes() || !event.touchesMemory() || event.buffer != id)
            continue;
        writes.site = &trace.siteOf(event);
        forEachCellUsed(trace, event, [&](std::size_t cell) {
            writes.cells.emplace_back(cell, launch.blockOf(event.thread));
            writes.isXDownwards |= indexOf(event.thread) == 1 && cell == columnsOf(buffer);
        });
    }
    return writes;
}

/// A way to share out a buffer: equal tiles, one for each block.
struct Tiling {
    /// Of the buffer, or its length where blocks take stretches of it.
    std::size_t columns = 1;
    std::size_t width = 1;
    std::size_t height = 1;
    bool isXDownwards = false;

    [[nodiscard]] Dim3 blockOf(std::size_t cell) const {
        const auto across = static_cast<std::uint32_t>(cell % columns / width);
        const auto down = static_cast<std::uint32_t>(cell / columns / height);
        return isXDownwards ? Dim3{down, across, 0} : Dim3{across, down, 0};
    }
    [[nodiscard]] bool fits(const BlockWrites& writes) const {
        return std::ranges::all_of(writes.cells, [&](const auto& each) {
            return blockOf(each.first) == writes.launch->config.grid.coordinatesOf(indexOf(each.second));
        });
    }
};

/// The tile of the first block, if it is taken to start at the first cell.
Tiling firstTileOf(const BlockWrites& writes, std::size_t columns, bool isXDownwards) {
    Tiling tiling{.columns = columns, .isXDownwards = isXDownwards};
    for (const auto& [cell, block] : writes.cells) {
        if (block == BlockId{}) {
            tiling.width = std::max(tiling.width, cell % columns + 1);
            tiling.height = std::max(tiling.height, cell / columns + 1);
        }
    }
    return tiling;
}

/// Several may fit a small grid. The reference's is the likeliest, and then that of a cell for each thread.
std::optional<Tiling> tilingOf(const Buffer& buffer, const BlockWrites& own,
                               const std::optional<BlockWrites>& theirs) {
    const Dim3 block = own.launch->config.block;
    const std::size_t length = buffer.cellCount();
    std::vector<std::pair<std::size_t, bool>> layouts{{columnsOf(buffer), own.isXDownwards},
                                                      {columnsOf(buffer), !own.isXDownwards}};
    layouts.insert(block.y == 1 && own.launch->config.grid.y == 1 ? layouts.begin() : layouts.end(),
                   {length, false});
    std::vector<Tiling> tilings;
    for (const auto& [columns, isXDownwards] : layouts)
        if (theirs && theirs->launch->config.block == block)
            if (const Tiling tiling = firstTileOf(*theirs, columns, isXDownwards); tiling.fits(*theirs))
                tilings.push_back(tiling);
    for (const auto& [columns, isXDownwards] : layouts)
        tilings.push_back(columns == length ? Tiling{length, block.count()}
                          : isXDownwards    ? Tiling{columns, block.y, block.x, true}
                                            : Tiling{columns, block.x, block.y});
    for (const auto& [columns, isXDownwards] : layouts)
        tilings.push_back(firstTileOf(own, columns, isXDownwards));
    const auto found = std::ranges::find_if(tilings, [&](const Tiling& tiling) { return tiling.fits(own); });
    return own.cells.empty() || found == tilings.end() ? std::nullopt : std::optional(*found);
}

} // namespace

Diagnosis describeUnwritten(LaunchLogs& logs, BufferCell place, std::uint32_t end, LaunchLogs* reference,
                            BufferId counterpart) {
    const Trace& trace = logs.trace();
    const Buffer& buffer = trace.buffer(place.buffer);
    const std::optional<BlockWrites> own = blockWritesOf(logs, place.buffer, end);
    if (!own) {
        Diagnosis told{"No thread wrote it, or any other cell of " + buffer.name + "."};
        if (end > 0)
            told.pointTo(trace.launches[end - 1].launchedAt, "launch");
        return told;
    }
    Diagnosis told{"No thread wrote it."};
    told.clues.cells = Clues::Cells::Fewer;
    FlowLines lines(trace);
    const Dim3 grid = own->launch->config.grid;
    const std::optional<Tiling> tiling =
        tilingOf(buffer, *own,
                 reference != nullptr && counterpart != kNoBuffer
                     ? blockWritesOf(*reference, counterpart,
                                     static_cast<std::uint32_t>(reference->trace().launches.size()))
                     : std::nullopt);
    if (tiling) {
        const Dim3 block = tiling->blockOf(place.cell);
        const bool isFlat = grid.y == 1 && block.y == 0 && own->launch->config.block.y == 1;
        const std::string name =
            "block " + (isFlat ? std::to_string(block.x)
                               : "(" + std::to_string(block.x) + ", " + std::to_string(block.y) + ")");
        if (block.x >= grid.x || block.y >= grid.y) {
            told.text += " That would take " + name + ", but the grid has only " +
                         (isFlat ? counted(grid.x, "block")
                                 : std::to_string(grid.x) + " x " + std::to_string(grid.y) + " blocks") +
                         ".";
            if (trace.subject.guesses.contains(block.x >= grid.x ? "grid.x" : "grid.y"))
                told.text += " That grid is a guess.";
            lines.pointToGrid(told, *own->launch);
            told.clues.blamesGrid = !told.sites.empty();
            if (own->site != nullptr) {
                for (const SourcePosition& loop : lines.loopsAround(*own->site))
                    told.pointTo(loop, "loop");
                told.pointTo(own->site->position, "write");
            }
            return told;
        }
        told.text += " It lies in the part of " + name + ", which ran.";
    }
    if (own->site != nullptr) {
        // A condition that leaves out a cell spoils no other, and a wrong index does.
        const bool areOthersWrong =
            !buffer.after.empty() && std::ranges::any_of(own->cells, [&](const auto& each) {
                return each.first < buffer.cellCount() && buffer.isWrong(buffer.after, each.first);
            });
        told.text += " Other cells of " + buffer.name + " were written" +
                     atLinePhrase(trace, own->site->position) +
                     (areOthersWrong ? ", some with wrong values." : ".");
        if (areOthersWrong) {
            told.pointTo(own->site->position, "write");
            told.clues.index = Clues::Index::Off;
        }
        told.pointTo(lines.conditionAround(*own->site), "condition");
        told.pointTo(own->site->position, "write");
        const std::vector<SourcePosition> loops = lines.loopsAround(*own->site);
        if (!loops.empty())
            told.pointTo(loops.front(), "loop");
    }
    told.pointTo(own->launch->launchedAt, "launch");
    return told;
}

} // namespace blockscope
