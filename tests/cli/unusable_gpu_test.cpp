#include "gpu/run/backend_choice.h"
#include "tests/cli/program_files.h"
#include "tests/harness/ptx_scenario.h"

namespace blockscope {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

std::vector<std::string> mockDriverWith(const std::string& fault) {
    return {"LD_LIBRARY_PATH=" BLOCKSCOPE_MOCK_DRIVER, "MOCK_DRIVER_FAULT=" + fault};
}

GpuStatus gpuInHello(const std::string& fault) {
    CliProcess server({"serve"}, mockDriverWith(fault));
    return std::get<protocol::Hello>(server.receive().value()).gpu;
}

TEST(MockDriver, ThatReservesFewAddressesIsUsed) {
    EXPECT_THAT(runCli({"doctor"}, mockDriverWith("")).out,
                ContainsRegex("GPU +yes +Mock GPU.*a test kernel ran"));
    EXPECT_EQ(chooseDevice({.target = "lost-update"}, gpuInHello("")).id, "Mock GPU");
}

TEST(MockDriver, InExclusiveModeIsLeftToTheWorkersOfAServersBatch) {
    const CliResult result = runCli(
        {"check", "vector-add", "lost-update", "--runner", "env", "--backend", "gpu", "--timeout", "5"},
        mockDriverWith("exclusive"));
    EXPECT_THAT(result.out, AllOf(HasSubstr("Mock GPU"), testing::Not(HasSubstr("busy or unavailable"))));
}

using UnusableGpu = testing::TestWithParam<std::pair<const char*, const char*>>;

TEST_P(UnusableGpu, GivesWayToTheSimulatorAndSaysWhy) {
    const auto [fault, reason] = GetParam();
    for (const char* command : {"run", "check", "trials"}) {
        const CliResult result = runCli({command, "lost-update", "--json"}, mockDriverWith(fault));
        EXPECT_EQ(result.status, 1) << command;
        EXPECT_EQ(reportIn(result)["backend"], "sim") << command;
        EXPECT_THAT(result.err, AllOf(HasSubstr("The simulator runs this"), HasSubstr(reason))) << command;
    }
    const CliResult forced = runCli({"run", "lost-update", "--backend", "gpu"}, mockDriverWith(fault));
    EXPECT_EQ(forced.status, 2);
    EXPECT_THAT(forced.err, HasSubstr(reason));
    EXPECT_EQ(runCli({"run", "lost-update", "--backend", "sim"}, mockDriverWith(fault)).err, "");
}

TEST_P(UnusableGpu, IsNoGpuToDoctorOrTheWindow) {
    const auto [fault, reason] = GetParam();
    EXPECT_THAT(runCli({"doctor"}, mockDriverWith(fault)).out,
                AllOf(ContainsRegex("  GPU +no "), HasSubstr(reason)));
    const GpuStatus gpu = gpuInHello(fault);
    EXPECT_FALSE(gpu.device);
    EXPECT_THAT(gpu.problem, HasSubstr(reason));
}

INSTANTIATE_TEST_SUITE_P(Faults, UnusableGpu,
                         testing::Values(std::pair{"busy", "busy or unavailable"},
                                         std::pair{"full", "nearly all of the GPU's memory"},
                                         std::pair{"old-gpu", "compute capability 7.5"},
                                         std::pair{"no-addresses", "could not reserve addresses"},
                                         std::pair{"other-addresses", "at the address that is asked for"},
                                         std::pair{"no-launch", "launch failure"},
                                         std::pair{"no-result", "gave no result"}));

using TooOldGpu = NeedsNvccToRun<>;

TEST_F(TooOldGpu, LeavesAProgramToTheSimulator) {
    const TemporaryFolder folder;
    folder.write("p.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n");
    const CliResult old = runCli({"run", folder.pathOf("p.cu"), "--json"}, mockDriverWith("old-driver"));
    EXPECT_EQ(old.status, 0);
    EXPECT_EQ(reportIn(old)["backend"], "sim");
    EXPECT_THAT(old.err, HasSubstr("the driver is for CUDA 11.4, older than nvcc"));
    const CliResult newer =
        runCli({"run", folder.pathOf("p.cu"), "-arch=sm_80", "--json"}, mockDriverWith(""));
    EXPECT_EQ(reportIn(newer)["backend"], "sim");
    EXPECT_THAT(newer.err, HasSubstr("compute capability 7.5, and the code is for 8.0"));
}

using SlowCompiler = NeedsNvccToRun<>;

TEST_F(SlowCompiler, IsLeftBehindAtTheTimeLimit) {
    const TemporaryFolder folder;
    folder.write("p.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n");
    const CliResult result = runCli({"run", folder.pathOf("p.cu"), "--backend", "gpu", "--timeout", "2"},
                                    mockDriverWith("slow-compiler"));
    EXPECT_EQ(result.status, 3);
    EXPECT_THAT(result.out, HasSubstr("the driver was still compiling k"));
}

TEST_F(TooOldGpu, StillRunsTheBuiltInScenariosButNoEditedOne) {
    const GpuStatus gpu = gpuInHello("old-driver");
    EXPECT_EQ(chooseDevice({.target = "lost-update"}, gpu).backend, Backend::Gpu);
    EXPECT_THAT(whySimulated({.target = "lost-update", .edits = {{"lost_update.cu", "// New\n"}}}, gpu),
                HasSubstr("older than NVRTC"));
    EXPECT_EQ(chooseDevice({.target = "p.cu"}, gpu).backend, Backend::Simulator);
}

TEST(TooOldDriver, IsToldFromThePtxOfAScenario) {
    const PtxScenario folder;
    const auto backendFor = [&](const std::string& header) {
        folder.write("kernels.ptx", header + ".address_size 64\n.visible .entry k() { ret; }\n");
        const GpuStatus gpu{.device = DeviceInfo{.backend = Backend::Gpu, .computeCapability = 80},
                            .driverVersion = "12.7"};
        return chooseDevice({.target = folder.path()}, gpu).backend;
    };
    EXPECT_EQ(backendFor(".version 8.6\n.target sm_80\n"), Backend::Gpu);
    EXPECT_EQ(backendFor(".version 8.7\n.target sm_80\n"), Backend::Simulator);
    EXPECT_EQ(backendFor("// .version 9.0\n.version 7.8\n.target sm_90\n"), Backend::Simulator);
}

TEST(Doctor, WritesToTheCache) {
    const TemporaryFolder folder;
    folder.write("file", "");
    EXPECT_THAT(runCli({"doctor"}, {"XDG_CACHE_HOME=" + folder.pathOf("file")}).out,
                ContainsRegex("Cache +no +cannot make"));
    EXPECT_THAT(runCli({"doctor"}, {"XDG_CACHE_HOME=" + folder.pathOf("new")}).out,
                ContainsRegex("Cache +yes"));
}

} // namespace
} // namespace blockscope
