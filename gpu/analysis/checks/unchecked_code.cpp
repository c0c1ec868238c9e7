#include "gpu/analysis/checks/unchecked_code.h"

#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <set>

namespace blockscope {
namespace {

constexpr std::string_view kUncheckedPrefix = "report.unchecked_";
constexpr std::size_t kMostUncheckedLines = 8;

struct UncheckedKind {
    std::string_view name;
    const char* deed;
    const char* remedy;
};

constexpr std::array kUncheckedKinds{
    UncheckedKind{"local_pointer",
                  "reaches local memory through a pointer that went into a recursive call or was kept in an "
                  "array, and whether that lies inside its array was not checked",
                  "To check it, put the array in shared or global memory."},
    UncheckedKind{
        "local_size",
        "reads from over 32 KB of local variables, so whether those cells were written was not checked",
        "To check it, make the arrays smaller, or give them initial values."},
    UncheckedKind{"unset_value",
                  "stores a value that comes from a variable with no value in shared or local memory, and "
                  "whether it is used from there was not checked",
                  "To check it, give that variable an initial value."},
    UncheckedKind{
        "absent_lane",
        "stores a value that was shuffled from an absent lane in a local array, so whether that value is "
        "used was not checked",
        "To check it, keep the value in a scalar, or let the whole warp take part."}};

} // namespace

bool marksUncheckedCode(const Site& site) {
    return site.kind == EventKind::Fault && site.instruction.starts_with(kUncheckedPrefix);
}

std::vector<std::string> describeUncheckedCode(const Trace& trace) {
    std::vector<std::string> sentences;
    std::set<std::pair<SourcePosition, std::string_view>> seen;
    for (const Launch& launch : trace.launches)
        if (launch.unfollowedCopy && seen.size() < kMostUncheckedLines &&
            seen.emplace(*launch.unfollowedCopy, "copy").second)
            sentences.push_back(
                capitalized(linePhrase(trace, *launch.unfollowedCopy)) +
                " may load bits that nothing has written, such as padding or an unset field, and "
                "whether they are used was not checked. Set every field, or clear the buffer first.");
    if (std::ranges::none_of(trace.sites, marksUncheckedCode))
        return sentences;
    for (const Event& event : trace.events) {
        if (event.kind != EventKind::Fault || !marksUncheckedCode(trace.siteOf(event)))
            continue;
        const Site& site = trace.siteOf(event);
        const std::string_view name = std::string_view(site.instruction).substr(kUncheckedPrefix.size());
        const auto kind = std::ranges::find(kUncheckedKinds, name, &UncheckedKind::name);
        if (kind != kUncheckedKinds.end() && seen.size() < kMostUncheckedLines &&
            seen.emplace(site.position, name).second)
            sentences.push_back(capitalized(linePhrase(trace, event)) + " " + kind->deed + ". " +
                                kind->remedy);
    }
    return sentences;
}

} // namespace blockscope
