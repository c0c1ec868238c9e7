#pragma once

#include "gpu/trace/event.h"

#include <string>
#include <vector>

namespace blockscope {

/// `Event`, member by member, as NumPy names it.
constexpr const char* kEventDtype =
    "[('time', '<u8'), ('value', '<u8'), ('value2', '<u8'), ('thread', '<u4'), ('phase', '<u4'), "
    "('offset_bytes', '<i8'), ('site', '<u2'), ('buffer', '<u2'), ('sm', '<u2'), ('kind', '|u1'), "
    "('flags', '|u1')]";

/// The events in a .npy file of any version of the trace format. Throws `Error`, which names `where`.
[[nodiscard]] std::vector<Event> parseEvents(std::string_view file, const std::string& where);

} // namespace blockscope
