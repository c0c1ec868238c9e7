#include "gpu/device/device.h"

#include "gpu/device/address_space.h"

#include <algorithm>

namespace blockscope {

IndexSet Device::readBitmap(DevicePointer bitmap, IndexSet::Range words) {
    constexpr std::uint64_t kWordsAtOnce = 1 << 15;
    IndexSet members;
    std::vector<std::uint64_t> piece;
    for (std::uint64_t first = words.begin; first < words.end; first += kWordsAtOnce) {
        piece.resize(std::min(kWordsAtOnce, words.end - first));
        read(bitmap + first * sizeof first, std::as_writable_bytes(std::span(piece)));
        members.append(first, piece);
    }
    return members;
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
