#pragma once

#include <cstdint>

namespace blockscope {

/// The keys of a struct, listed once for reading and writing it as JSON ("json_fields.h") or TOML
/// ("toml_fields.h"). Specialize it with a `static void visit(auto field, auto& value)` that calls
/// `field("key", value.member)` for each. Any other struct with such a `visit` can serve as a second list,
/// for a file that has other keys or only some.
template <typename T>
struct Fields;

/// A third argument of `field`, for a key that an earlier release did not write.
enum class Presence : std::uint8_t { Always, MayBeAbsent };

} // namespace blockscope
