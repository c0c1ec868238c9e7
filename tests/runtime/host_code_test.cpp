#include "gpu/support/error.h"
#include "gpu/trace/trace_file.h"
#include "tests/runtime/program_test.h"

#include <csignal>
#include <thread>

namespace blockscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class HostCode : public ProgramTest {
protected:
    static RunRequest doing(const std::string& action) {
        return requestFor("programs/host_code.cu", {action});
    }

    /// Every trace must also survive its file format.
    void run(const RunRequest& request) {
        trace = runner.run(request);
        program = trace.program.value_or(ProgramRun());
        analysis = analyze(trace);
        if (request.keepsContents) {
            EXPECT_TRUE(traceFromBytes(traceToBytes(trace)) == trace);
        }
    }

    void expectTraceSoFar(ProgramEnd end, Verdict verdict) {
        EXPECT_EQ(nameOf(program.end), nameOf(end));
        EXPECT_EQ(nameOf(analysis.verdict), nameOf(verdict));
        EXPECT_EQ(trace.output, "launched\n");
        ASSERT_THAT(trace.launches, testing::Not(IsEmpty()));
        EXPECT_EQ(trace.launches[0].launchedAt.line, 25);
        EXPECT_EQ(finalValues(trace, "cells").at(31), 1);
    }

    Trace trace;
    ProgramRun program;
    Analysis analysis;
};

TEST_P(HostCode, ExitGivesItsStatus) {
    run(doing("exit"));
    expectTraceSoFar(ProgramEnd::Exited, Verdict::Clean);
    EXPECT_EQ(program.status, 7);
}

TEST_P(HostCode, CrashKeepsTheTrace) {
    run(doing("abort"));
    expectTraceSoFar(ProgramEnd::Crashed, Verdict::Incomplete);
    EXPECT_EQ(program.status, SIGABRT);
}

TEST_P(HostCode, ReadOfDeviceMemoryIsNamed) {
    run(doing("read-device"));
    expectTraceSoFar(ProgramEnd::Crashed, Verdict::Incomplete);
    EXPECT_THAT(program.detail, HasSubstr("host_code.cu:33 read cells, which is device memory"));
}

TEST_P(HostCode, EndlessLoopIsStoppedAtTheTimeLimit) {
    RunRequest request = doing("loop");
    request.timeoutSeconds = 2;
    run(request);
    expectTraceSoFar(ProgramEnd::TimedOut, Verdict::Incomplete);
}

TEST_P(HostCode, EndlessLaunchesOutlastTheLogAndAreStoppedAtTheTimeLimit) {
    RunRequest request = doing("launch-for-ever");
    request.maxEvents = 100;
    request.timeoutSeconds = 3;
    run(request);
    EXPECT_TRUE(trace.hasSummary());
    EXPECT_EQ(nameOf(analysis.verdict), "incomplete");
    EXPECT_THAT(analysis.incompleteReasons, testing::Contains(HasSubstr("time limit")));
}

TEST_P(HostCode, HungKernelStopsTheProgram) {
    run(doing("hang"));
    expectTraceSoFar(ProgramEnd::Stopped, Verdict::Findings);
    EXPECT_THAT(kindsFoundBy(analysis), ElementsAre("hang"));
}

TEST_P(HostCode, UnsupportedKernelIsRefusedByLine) {
    run(doing("unsupported"));
    expectTraceSoFar(ProgramEnd::Stopped, Verdict::Incomplete);
    EXPECT_THAT(analysis.incompleteReasons, ElementsAre(HasSubstr("host_code.cu:15")));
}

TEST_P(HostCode, CancelEndsTheRun) {
    run(doing("exit"));
    std::stop_source stop;
    const std::jthread canceller([&stop] {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
        stop.request_stop();
    });
    EXPECT_THROW(std::ignore = runner.run(doing("loop"), stop.get_token()), Cancelled);
}

TEST_P(HostCode, MistakesThatAreNoFindingsAreRemarkedOn) {
    run(doing("print-and-leave"));
    expectTraceSoFar(ProgramEnd::Exited, Verdict::Clean);
    EXPECT_THAT(program.remarks, ElementsAre(HasSubstr("ended without waiting")));
}

TEST_P(HostCode, ACopyInTheWrongDirectionIsAnInvalidCall) {
    run(doing("wrong-direction"));
    ASSERT_EQ(analysis.findings.size(), 1);
    EXPECT_THAT(analysis.findings[0].message,
                HasSubstr("line 48 failed with cudaErrorInvalidValue: its direction"));
}

TEST_P(HostCode, RacesWithTheDeviceUntilItWaits) {
    for (const auto& [action, output, races] : {std::tuple{"read-early", "5", 1},
                                                {"read-copy-early", "1", 1},
                                                {"read-after-wait", "5", 0},
                                                {"read-beside", "0", 0},
                                                {"refill-early", "7", 1},
                                                {"refill-after-wait", "7", 0},
                                                {"read-source", "6", 0},
                                                {"change-input-early", "1", 1},
                                                {"change-beside-input", "1", 0},
                                                {"read-host-copy", "8", 0}}) {
        run(doing(action));
        EXPECT_EQ(trace.output, std::string("launched\n") + output + "\n") << action;
        EXPECT_EQ(std::ranges::count(analysis.findings, FindingKind::Race, &Finding::kind), races) << action;
        EXPECT_EQ(analysis.findings.size(), races) << action;
    }
}

TEST_P(HostCode, ResetRestoresLimitsAndAttributesAndKeepsThePoolsMemory) {
    EXPECT_EQ(runner.run(doing("reset")).output, "launched\n1024 49152 0\n");
}

TEST_P(HostCode, KernelReachesPinnedMemoryThroughAPointerInMemory) {
    RunRequest request = doing("pointer-in-memory");
    request.keepsContents = false;
    EXPECT_EQ(runner.run(request).output, "launched\n9\n");
}

TEST_P(HostCode, FreedMemoryIsOutOfBounds) {
    run(doing("use-after-free"));
    expectTraceSoFar(ProgramEnd::Exited, Verdict::Findings);
    EXPECT_THAT(kindsFoundBy(analysis), ElementsAre("out-of-bounds"));
}

TEST_P(HostCode, AddressesOfFreedMemoryAreUsedAgain) {
    run(doing("many-allocations"));
    EXPECT_EQ(nameOf(analysis.verdict), "clean");
    EXPECT_EQ(trace.buffers.size(), 5005);
    EXPECT_EQ(cellValue(CellType::Int32, trace.buffers.back().after, 0), 4999);
}

TEST_P(HostCode, SnapshotsHoldEachChange) {
    run(doing("overwrite"));
    std::vector<std::tuple<std::uint32_t, bool, double>> seen;
    seen.reserve(program.snapshots.size());
    for (const Snapshot& snapshot : program.snapshots)
        seen.emplace_back(snapshot.launch, snapshot.isAfter,
                          cellValue(CellType::Int32, snapshot.contents, 0));
    EXPECT_THAT(seen, ElementsAre(std::tuple(0, true, 1), std::tuple(1, false, 0), std::tuple(1, true, 2),
                                  std::tuple(3, true, 3)));
    EXPECT_EQ(program.snapshotLaunches, 4);
}

TEST_P(HostCode, SetsTheSizeOfTheKernelsHeap) {
    EXPECT_EQ(runner.run(doing("small-heap")).output, "launched\n0\n");
    EXPECT_EQ(runner.run(doing("large-heap")).output, "launched\n1\n");
}

TEST_P(HostCode, ReadsTheGivenInput) {
    RunRequest request = doing("echo");
    request.program.input = "4 5\n6";
    run(request);
    EXPECT_EQ(program.errorOutput, "4;5;6;");
}

BLOCKSCOPE_ON_BOTH_BACK_ENDS(HostCode);

} // namespace
} // namespace blockscope
