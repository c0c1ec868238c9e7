#include "gpu/analysis/explain/copy_accesses.h"

namespace blockscope {

SharedAccessIndex::SharedAccessIndex(const Trace& trace, const std::stop_token& stop) {
    std::vector<char> isShared;
    for (const Buffer& buffer : trace.buffers)
        isShared.push_back(static_cast<char>(buffer.space == MemorySpace::Shared));
    if (std::ranges::count(isShared, 1) == 0)
        return;
    for (std::uint32_t number = 0; number < trace.launches.size(); ++number) {
        const Launch& launch = trace.launches[number];
        // Of the block that made the latest such access.
        std::vector<Stretch>* stretches = nullptr;
        BlockId block{};
        for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount; ++index) {
            if (index % 65536 == 0 && stop.stop_requested())
                throw Cancelled();
            const Event& event = trace.events[index];
            if (!event.touchesMemory() || isShared[indexOf(event.buffer)] == 0)
                continue;
            if (const BlockId own = launch.blockOf(event.thread); stretches == nullptr || own != block) {
                block = own;
                stretches = &m_stretches[{number, block}];
                stretches->emplace_back(index, index);
            }
            stretches->back().second = index + 1;
        }
    }
}

std::span<const SharedAccessIndex::Stretch> SharedAccessIndex::stretchesOf(const BufferCopy& copy) const {
    const auto found = m_stretches.find({copy.launch, copy.block});
    return found == m_stretches.end() ? std::span<const Stretch>() : found->second;
}

} // namespace blockscope
