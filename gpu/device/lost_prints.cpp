#include "gpu/device/lost_prints.h"

#include "gpu/device/printf_format.h"

#include <algorithm>
#include <map>

namespace blockscope {

std::uint64_t countLostPrints(Device& device, std::span<const Event> events, std::span<const SiteUse> uses,
                              std::string_view output) {
    struct Tally {
        std::int64_t missing = 0;
        std::int64_t mostInOneCall = 0;
    };
    std::map<std::uint64_t, std::int64_t> callsByFormat;
    std::map<SiteId, std::pair<std::uint64_t, std::int64_t>> logged;
    for (const Event& event : events)
        if (event.kind == EventKind::Print) {
            ++callsByFormat[event.value];
            logged[event.site] = {event.value, logged[event.site].second + 1};
        }
    // A site that has always had one format is taken to have it in its other calls too.
    for (const SiteUse& use : uses)
        if (const auto site = logged.find(use.site);
            site != logged.end() && callsByFormat[site->second.first] >= site->second.second)
            callsByFormat[site->second.first] +=
                static_cast<std::int64_t>(use.accesses) - site->second.second;
    std::map<char, Tally> tallies;
    for (const auto& [address, calls] : callsByFormat) {
        const std::string literal = literalTextOf(readString(device, address).value_or(""));
        for (const char character : literal) {
            Tally& tally = tallies[character];
            tally.missing += calls;
            tally.mostInOneCall =
                std::max<std::int64_t>(tally.mostInOneCall, std::ranges::count(literal, character));
        }
    }
    std::int64_t lost = 0;
    for (const auto& [character, tally] : tallies) {
        const std::int64_t missing = tally.missing - std::ranges::count(output, character);
        lost = std::max(lost, (missing + tally.mostInOneCall - 1) / tally.mostInOneCall);
    }
    return static_cast<std::uint64_t>(lost);
}

} // namespace blockscope
