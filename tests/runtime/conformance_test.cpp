// Each .expected file is what the program printed on an NVIDIA H100 or H200, built by plain nvcc 13.0.

#include "gpu/platform/whole_file.h"
#include "tests/runtime/program_test.h"

namespace blockscope {
namespace {

class RuntimeConformance : public ProgramTest {
protected:
    Trace expectRecordedOutput(const std::string& name, const std::string& argument = {}) {
        RunRequest request = requestFor("conformance/" + name + ".cu", {argument});
        if (GetParam() == Backend::Simulator)
            request.deviceModel = "h100";
        Trace trace = runner.run(request);
        EXPECT_EQ(trace.output, readWholeFile(pathOf("conformance/" + name +
                                                     (argument.empty() ? "" : "." + argument) + ".expected")))
            << argument;
        return trace;
    }
};

TEST_P(RuntimeConformance, MemoryCallsReturnWhatNvidiasDo) {
    expectRecordedOutput("memory");
}

TEST_P(RuntimeConformance, LaunchesStreamsAndEventsReturnWhatNvidiasDo) {
    expectRecordedOutput("launches");
}

TEST_P(RuntimeConformance, VolumesAndStreamOrderedCallsGiveWhatNvidiasDo) {
    EXPECT_THAT(kindsFoundBy(analyze(expectRecordedOutput("volumes"))), testing::IsEmpty());
}

TEST_P(RuntimeConformance, KernelsOutputArrivesAtTheSameCalls) {
    expectRecordedOutput("printing");
}

TEST_P(RuntimeConformance, FaultsStick) {
    for (const char* fault : {"null", "far", "near", "misaligned", "trap"})
        expectRecordedOutput("faults", fault);
    EXPECT_THAT(expectRecordedOutput("faults", "assert").program.value_or(ProgramRun()).errorOutput,
                testing::HasSubstr("block: [0,0,0], thread: [0,0,0] Assertion `value == 1` failed."));
}

BLOCKSCOPE_ON_BOTH_BACK_ENDS(RuntimeConformance);

} // namespace
} // namespace blockscope
