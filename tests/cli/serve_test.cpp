#include "gpu/run/runner.h"
#include "gpu/trace/trace_file.h"
#include "tests/harness/cli_process.h"
#include "tests/harness/ptx_scenario.h"
#include "tests/harness/run_facts.h"

namespace blockscope {
namespace {

using testing::HasSubstr;

/// The next message, which must be a `Message`.
template <typename Message>
Message nextReply(CliProcess& server) {
    auto message = server.receive();
    if (!message)
        throw std::runtime_error("the server ended: " + server.finish().err);
    return std::get<Message>(std::move(*message));
}

std::string runLine(protocol::RequestId id, const RunRequest& request, bool wantReport = false) {
    return protocol::encode(protocol::Run{.id = id, .request = request, .wantReport = wantReport});
}

void expectCancelWorks(Backend backend) {
    const PtxScenario folder;
    CliProcess server({"serve"});
    nextReply<protocol::Hello>(server);
    const RunRequest quick{.target = folder.path(), .backend = backend};
    const RunRequest endless{
        .target = folder.path(), .variant = "endless", .backend = backend, .timeoutSeconds = 3600};
    server.send(runLine(1, quick) + runLine(2, endless) + runLine(3, endless) + runLine(4, quick));
    EXPECT_EQ(nextReply<protocol::Finished>(server).id, 1);
    server.send(protocol::encode(protocol::Cancel{3}) + protocol::encode(protocol::Cancel{2}));
    EXPECT_EQ(nextReply<protocol::Stopped>(server).id, 2);
    EXPECT_EQ(nextReply<protocol::Stopped>(server).id, 3);
    EXPECT_EQ(analyze(traceFromBytes(nextReply<protocol::Finished>(server).trace)).result, Result::Right);
}

TEST(Serve, GreetsThenAnswersInOrderAndEndsWithItsInput) {
    CliProcess server({"serve"});
    EXPECT_EQ(nextReply<protocol::Hello>(server).gpu.device, gpuStatus().device);
    server.send(
        "nonsense\n\n" + runLine(5, {.target = "nothing"}) + protocol::encode(protocol::Cancel{99}) +
        runLine(6, {.target = "lost-update", .variant = "atomic", .backend = Backend::Simulator}, true));
    EXPECT_EQ(nextReply<protocol::Failed>(server).id, std::nullopt);
    const auto failed = nextReply<protocol::Failed>(server);
    EXPECT_EQ(failed.id, 5);
    EXPECT_THAT(failed.nextStep, HasSubstr("lost-update"));
    const auto finished = nextReply<protocol::Finished>(server);
    EXPECT_THAT(finalValues(traceFromBytes(finished.trace), "sum"), testing::ElementsAre(28));
    EXPECT_THAT(finished.reportJson, HasSubstr(R"("verdict":"clean")"));
    const CliResult end = server.finish();
    EXPECT_EQ(std::tuple(end.status, end.out, end.err), std::tuple(0, "", ""));
}

TEST(Serve, AnswersWhatWasSentBeforeTheInputEnded) {
    CliProcess server({"serve"});
    server.send(
        R"({"type":"run","id":1,"trace":false,"report":true,"request":{"target":"lost-update","backend":"sim"}})");
    EXPECT_THAT(server.finish().out, HasSubstr(R"("trace_bytes":0,"report":{"format":1)"));
}

TEST(Serve, SendsTheTraceThatARunInThisProcessGives) {
    const RunRequest request{.target = "block-swap", .variant = "grid-sync", .backend = Backend::Simulator};
    const Trace served = runInServer(request);
    Trace own = Runner().run(request);
    own.run.date = served.run.date;
    EXPECT_TRUE(served == own);
}

TEST(Serve, CancelStopsARunningAndAWaitingRun) {
    expectCancelWorks(Backend::Simulator);
}

TEST(Serve, SendsProgressToARunThatAsksForIt) {
    const PtxScenario folder;
    CliProcess server({"serve"});
    nextReply<protocol::Hello>(server);
    const RunRequest endless{
        .target = folder.path(), .variant = "endless", .backend = Backend::Simulator, .timeoutSeconds = 3600};
    server.send(protocol::encode(protocol::Run{.id = 7, .request = endless, .wantProgress = true}));
    protocol::Progress update;
    while (update.progress.stage == RunStage::Compiling)
        update = nextReply<protocol::Progress>(server);
    EXPECT_EQ(update.id, 7);
    server.send(protocol::encode(protocol::Cancel{7}));
    EXPECT_THAT(server.finish().out, testing::EndsWith(protocol::encode(protocol::Stopped{7})));
}

using GpuServe = NeedsGpu<>;

TEST_F(GpuServe, CancelStopsARunningAndAWaitingRun) {
    expectCancelWorks(Backend::Gpu);
}

} // namespace
} // namespace blockscope
