#include "gpu/device/device.h"

#include "gpu/device/address_space.h"

#include <algorithm>
#include <set>
#include <utility>

namespace blockscope {

Ticket Device::submit(LaunchRequest request, StreamId stream, std::vector<Ticket> prerequisites) {
    const Ticket ticket{m_submitted++};
    if (const auto [last, isFirst] = m_lastOfStream.try_emplace(stream, ticket); !isFirst)
        prerequisites.push_back(std::exchange(last->second, ticket));
    m_queued.emplace(ticket, Submitted{std::move(request), stream, std::move(prerequisites)});
    return ticket;
}

LaunchResult Device::wait(Ticket ticket, const std::stop_token& stop) {
    std::set<Ticket> needed;
    for (std::vector<Ticket> open{ticket}; !open.empty();) {
        const auto queued = m_queued.find(open.back());
        open.pop_back();
        if (queued != m_queued.end() && needed.insert(queued->first).second)
            open.insert(open.end(), queued->second.prerequisites.begin(), queued->second.prerequisites.end());
    }
    // A launch's prerequisites were submitted before it.
    for (const Ticket each : needed) {
        const Submitted next = std::move(m_queued.extract(each).mapped());
        if (m_lastOfStream.at(next.stream) == each)
            m_lastOfStream.erase(next.stream);
        try {
            m_ended.emplace(each, run(next.request, stop));
        } catch (...) {
            m_queued.clear();
            m_lastOfStream.clear();
            throw;
        }
    }
    LaunchResult result = std::move(m_ended.at(ticket));
    m_ended.erase(ticket);
    return result;
}

std::optional<std::string> readString(Device& device, std::uint64_t address) {
    constexpr std::size_t kLongestBytes = 65536;
    const AddressSpace& space = device.addressSpace();
    const auto place = space.locate(address);
    if (!place || !space.holds(*place, 1))
        return std::nullopt;
    std::string text(std::min<std::size_t>(kLongestBytes, space.allocations()[place->allocation].sizeBytes -
                                                              place->offsetBytes),
                     '\0');
    device.read(DevicePointer{address}, std::as_writable_bytes(std::span(text)));
    return text.substr(0, text.find('\0'));
}

} // namespace blockscope
