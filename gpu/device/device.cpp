#include "gpu/device/device.h"

#include "gpu/device/address_space.h"

#include <algorithm>

namespace blockscope {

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
