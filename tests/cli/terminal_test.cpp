#include "gpu/platform/child_process.h"
#include "tests/harness/cli_process.h"
#include "tests/harness/ptx_scenario.h"

namespace blockscope {
namespace {

using testing::HasSubstr;

TEST(ProgressLine, IsDrawnOnATerminalAndErasedBeforeTheReport) {
    const PtxScenario folder;
    const std::string program =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("blockscope-cli");
    const std::string command = R"("$PROGRAM" run "$TARGET" --variant endless --backend sim --timeout 2)";
    const std::string shown =
        runToEnd({{"env", "TERM=xterm", "SHELL=/bin/sh", "PROGRAM=" + program,
                   "TARGET=" + std::string(folder.path()), "script", "-qc", command, "/dev/null"}})
            .output;
    EXPECT_THAT(shown, HasSubstr("Launch 1, "));
    EXPECT_THAT(shown, HasSubstr("\x1b[K\r\x1b[K"));
    EXPECT_THAT(shown.substr(shown.rfind('\x1b')), HasSubstr("Findings: incomplete"));
}

TEST(ProgressLine, IsLeftOutElsewhere) {
    const PtxScenario folder;
    EXPECT_EQ(
        runCli({"run", folder.path(), "--variant", "endless", "--backend", "sim", "--timeout", "0.5"}).err,
        "");
}

} // namespace
} // namespace blockscope
