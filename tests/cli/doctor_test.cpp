#include "app/cli/doctor.h"

#include "tests/cli/program_files.h"

namespace blockscope {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

MachineFacts healthyMachine() {
    return {.gpu = {.device = DeviceInfo{.title = "A GPU", .smCount = 16}, .driverVersion = "12.10"},
            .compiler = {true, "12.9", "/cuda/libnvrtc.so", "/cuda/include"},
            .nvcc = {"/cuda/nvcc", "12.9"},
            .ssh = "/bin/ssh",
            .cacheFolder = "/cache"};
}

std::string diagnosisWith(const std::function<void(MachineFacts&)>& change) {
    MachineFacts facts = healthyMachine();
    change(facts);
    return doctorText(facts);
}

TEST(Doctor, HasNoComplaintAboutAHealthyMachine) {
    EXPECT_THAT(doctorText(healthyMachine()),
                AllOf(HasSubstr("A GPU, 16 SMs, driver for CUDA 12.10"), Not(ContainsRegex("  (no|old)  "))));
}

TEST(Doctor, NamesEachToolThatIsNewerThanTheDriver) {
    EXPECT_THAT(diagnosisWith([](MachineFacts& facts) { facts.gpu.driverVersion = "12.4"; }),
                AllOf(ContainsRegex("Driver +old +It is for CUDA 12.4, older than NVRTC 12.9 and nvcc 12.9"),
                      HasSubstr("your own kernels and programs"), HasSubstr("a toolkit up to 12.4")));
    EXPECT_THAT(diagnosisWith([](MachineFacts& facts) {
                    facts.compiler = {};
                    facts.nvcc.version = "13.0";
                }),
                HasSubstr("older than nvcc 13.0, and will refuse your own programs."));
    EXPECT_THAT(diagnosisWith([](MachineFacts& facts) { facts.gpu.driverVersion = "11.4"; }),
                AllOf(HasSubstr("Update it."), Not(HasSubstr("up to 11.4"))));
}

TEST(Doctor, SaysHowToGetEachMissingTool) {
    EXPECT_THAT(diagnosisWith([](MachineFacts& facts) { facts.ssh.clear(); }),
                AllOf(ContainsRegex("Remote GPU +no +ssh"), HasSubstr("apt install openssh-client")));
    EXPECT_THAT(diagnosisWith([](MachineFacts& facts) { facts.nvcc.version = "11.8"; }),
                AllOf(ContainsRegex("Programs +old +nvcc 11.8"), HasSubstr("Toolkit 12 or 13")));
}

using DoctorWithNvcc = NeedsNvccToRun<>;

TEST_F(DoctorWithNvcc, AsksNvccForItsHostCompiler) {
    EXPECT_THAT(runCli({"doctor"}).out, ContainsRegex("Programs +yes"));
    EXPECT_THAT(runCli({"doctor"}, {"BLOCKSCOPE_NVCC=" + nvccStatus().path.string(),
                                    "NVCC_CCBIN=/no/such/g++", "PATH=/no/such/folder"})
                    .out,
                AllOf(ContainsRegex("Programs +no +nvcc .* has no compiler for host code"),
                      HasSubstr("apt install g++"), ContainsRegex("Remote GPU +no")));
}

} // namespace
} // namespace blockscope
