#include "app/cli/next_moves.h"

#include "gpu/support/text_layout.h"
#include "gpu/support/wording.h"
#include "gpu/trace/move_text.h"
#include "gpu/trace/move_wording.h"

namespace blockscope {
namespace {

constexpr std::size_t kMostGroupsListed = 64;

TextRow rowOfGroup(const Trace& trace, const LaneGroup& group) {
    const std::array step{stepOf(trace, group)};
    if (!group.canGo())
        return {"-", moverPhrase(step[0]), group.obstacle};
    return {movesToText(step), moverPhrase(step[0]),
            nextDeed(trace, group, group.lanes) +
                (group.position.line == 0 ? "" : ", line " + std::to_string(group.position.line))};
}

} // namespace

std::string nextMovesText(const Trace& trace) {
    if (!trace.manual)
        return {};
    const ManualRun& manual = *trace.manual;
    const std::string heading = "\nBy hand: " + counted(manual.movesMade, "move");
    if (!trace.isPaused())
        return heading + "\n";
    std::vector<TextRow> rows;
    std::int64_t unlisted = 0;
    for (const LaneGroup& group : manual.groups) {
        if (group.state == GroupState::Ended)
            continue;
        if (rows.size() < kMostGroupsListed)
            rows.push_back(rowOfGroup(trace, group));
        else
            ++unlisted;
    }
    if (unlisted > 0)
        rows.push_back({"", "and " + withThousands(unlisted) + " more"});
    if (const auto& waiting = manual.waitingBlocks)
        rows.push_back(
            {"-", counted(waiting->last - waiting->first + 1, "more block"), "no room on an SM yet"});
    return heading + ", paused in " + printable(trace.launches.back().kernel) + ". Next:\n" +
           tabulated(rows, 2);
}

} // namespace blockscope
