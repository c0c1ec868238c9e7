#include "gpu/runtime/stream_order.h"

#include "gpu/analysis/order/operations.h"

#include <bitset>
#include <random>

namespace blockscope::runtime {
namespace {

constexpr std::size_t kCallsPerProgram = 400;
using OperationSet = std::bitset<kCallsPerProgram>;

/// Makes random calls, and keeps beside them CUDA's rules on whole sets of operations.
class RandomCalls {
public:
    explicit RandomCalls(std::uint64_t seed) : m_random(seed) {
        for (std::size_t i = m_random() % 60; i > 0; --i) {
            const bool blocks = m_random() % 2 == 0;
            m_streams.push_back({order.createStream({blocks ? 0U : 1U, 0, false}), blocks});
        }
        for (int i = 0; i < 8; ++i)
            m_events.emplace_back(order.createEvent(true), OperationSet());
        for (std::size_t i = 0; i < kCallsPerProgram; ++i)
            call();
        trace.program.emplace().joins = order.joins();
    }

    StreamOrder order;
    Trace trace;
    /// By launch.
    std::vector<OperationSet> before;
    OperationSet host;

private:
    struct Stream {
        wire::Stream handle{};
        bool blocks = true;
        OperationSet done;
    };

    OperationSet& frontOf(Stream& stream) {
        for (const Stream& other : m_streams)
            if (stream.blocks && other.blocks &&
                (stream.handle == wire::Stream{} || other.handle == wire::Stream{}))
                stream.done |= other.done;
        return stream.done |= host;
    }

    void call() {
        Stream& stream = m_streams[m_random() % m_streams.size()];
        auto& [event, recorded] = m_events[m_random() % m_events.size()];
        const std::uint64_t choice = m_random() % 200;
        if (choice < 120) {
            trace.launches.push_back({.place = order.issue(stream.handle)});
            before.push_back(frontOf(stream));
            stream.done.set(before.size() - 1);
        } else if (choice < 150) {
            order.record(event, stream.handle);
            recorded = frontOf(stream);
        } else if (choice < 180) {
            order.makeWait(stream.handle, event);
            frontOf(stream) |= recorded;
        } else if (choice < 195) {
            order.waitFor(stream.handle);
            host |= frontOf(stream);
        } else if (choice < 199) {
            order.waitFor(event);
            host |= recorded;
        } else {
            order.waitForDevice();
            for (const Stream& each : m_streams)
                host |= each.done;
        }
    }

    std::mt19937_64 m_random;
    std::vector<Stream> m_streams{1};
    std::vector<std::pair<wire::Event, OperationSet>> m_events;
};

TEST(StreamOrder, ShortPlacesGiveTheOrderOfCudasRules) {
    std::size_t joins = 0;
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        const RandomCalls calls(seed);
        const std::vector<Operation> operations = operationsOf(calls.trace);
        for (std::size_t later = 0; later < operations.size(); ++later) {
            OperationSet followed;
            for (std::size_t earlier = 0; earlier < later; ++earlier)
                followed[earlier] = operations[later].clock->follows(*operations[earlier].place);
            ASSERT_EQ(followed, calls.before[later]) << "seed " << seed;
            ASSERT_EQ(calls.order.hasEnded(*operations[later].place), calls.host[later]) << "seed " << seed;
            ASSERT_LE(operations[later].place->after.size(), 8);
        }
        joins += calls.order.joins().size();
    }
    EXPECT_GT(joins, 100);
}

} // namespace
} // namespace blockscope::runtime
