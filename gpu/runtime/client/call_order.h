#pragma once

#include "gpu/runtime/client/wire.h"

#include <optional>

namespace blockscope::client {

/// Which earlier work a call comes after: that of a stream, of an event, of both, or with neither all work.
struct CallOrder {
    enum class Kind : std::uint8_t { None, Queues, Waits };
    Kind kind = Kind::None;
    std::optional<wire::Stream> stream;
    std::optional<wire::Event> event;
};

template <typename Call, typename... Others>
constexpr bool kIsAmong = (std::is_same_v<Call, Others> || ...);

template <typename Call>
CallOrder orderOf([[maybe_unused]] const Call& call) {
    using Kind = CallOrder::Kind;
    if constexpr (kIsAmong<Call, wire::Launch, wire::DestroyStream>)
        return {Kind::Queues, call.stream};
    else if constexpr (kIsAmong<Call, wire::Copy, wire::Fill>)
        return {call.isAsync ? Kind::Queues : Kind::Waits, call.stream};
    else if constexpr (kIsAmong<Call, wire::RecordEvent, wire::MakeStreamWait>)
        return {Kind::Queues, call.stream, call.event};
    else if constexpr (kIsAmong<Call, wire::DestroyEvent>)
        return {Kind::Queues, {}, call.event};
    else if constexpr (kIsAmong<Call, wire::Free>)
        return call.waits ? CallOrder{Kind::Waits} : CallOrder{Kind::Queues, call.stream};
    else if constexpr (kIsAmong<Call, wire::WaitForStream>)
        return {Kind::Waits, call.stream};
    else if constexpr (kIsAmong<Call, wire::WaitForEvent>)
        return {Kind::Waits, {}, call.event};
    else if constexpr (kIsAmong<Call, wire::GetElapsedMs>)
        return {Kind::Waits, {}, call.end};
    else if constexpr (kIsAmong<Call, wire::WaitForDevice, wire::ResetDevice, wire::JoinStreams>)
        return {Kind::Waits};
    else
        return {};
}

} // namespace blockscope::client
