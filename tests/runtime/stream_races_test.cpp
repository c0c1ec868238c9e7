#include "tests/runtime/program_test.h"

namespace blockscope {
namespace {

class StreamsOfAProgram : public ProgramTest {
protected:
    /// They must be the same if the launches are summarized.
    std::set<std::string_view> kindsWith(const char* order) {
        RunRequest request = requestFor("programs/streams.cu", {order});
        std::set<std::string_view> kinds = kindsFoundBy(analyze(runner.run(request)));
        request.maxEvents = 1;
        const Analysis summarized = analyze(runner.run(request));
        EXPECT_EQ(kindsFoundBy(summarized), kinds) << order;
        EXPECT_THAT(summarized.incompleteReasons, testing::IsEmpty()) << order;
        return kinds;
    }
};

TEST_P(StreamsOfAProgram, RaceWhereNothingOrdersThem) {
    for (const char* order : {"nothing", "early-event", "wrong-stream-wait", "non-blocking", "destroy",
                              "async-copy", "registered-copy", "elapsed-time", "free-to-pool", "staged-copy"})
        EXPECT_THAT(kindsWith(order), testing::ElementsAre("race")) << order;
}

TEST_P(StreamsOfAProgram, AreOrderedByStreamsEventsAndWaits) {
    for (const char* order : {"same-stream", "default-stream", "default-between", "event", "relay",
                              "event-wait", "event-query", "stream-wait", "device-wait", "pageable-copy",
                              "blocking-copy", "free", "staged-copy-then-blocking"})
        EXPECT_THAT(kindsWith(order), testing::IsEmpty()) << order;
}

TEST_P(StreamsOfAProgram, TimeOfAnEventThatWasNotWaitedForIsRemarkedOn) {
    EXPECT_THAT(runner.run(requestFor("programs/streams.cu", {"elapsed-time"}))
                    .program.value_or(ProgramRun())
                    .remarks,
                testing::ElementsAre(testing::HasSubstr("cudaErrorNotReady")));
}

BLOCKSCOPE_ON_BOTH_BACK_ENDS(StreamsOfAProgram);

} // namespace
} // namespace blockscope
