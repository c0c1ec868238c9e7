#include "gpu/platform/descriptor.h"
#include "tests/cli/program_files.h"
#include "tests/harness/full_disk.h"
#include "tests/harness/processes.h"

#include <csignal>

// However one of our processes ends, nothing that it started goes on, and no scratch file stays.

#include <fcntl.h>
#include <sys/stat.h>

namespace blockscope {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class Killing : public NeedsNvccToRun<> {
protected:
    /// Returns once the program runs.
    std::unique_ptr<CliProcess> startWaiting(std::vector<std::string> words) const {
        // A repeated run's files are not to be seen before its end.
        std::filesystem::remove(sign);
        mkfifo(sign.c_str(), S_IRWXU);
        const Descriptor pipe(open(sign.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
        words.insert(words.end(), {program, "--backend", "sim", "--timeout", "600", "--", "wait", sign});
        auto cli = std::make_unique<CliProcess>(words);
        EXPECT_TRUE(eventually([&pipe] { return awaitOne({pipe.number()}, {}); }));
        return cli;
    }

    TemporaryFolder folder;
    const std::string sign = folder.pathOf("started");
    const std::string program = testFolder("runtime") / "programs/runaway.cu";
};

TEST_F(Killing, TheCommandLineTakesAProgramAndItsChildrenAlong) {
    for (const auto& [command, signal] :
         {std::pair{"run", SIGKILL}, {"run", SIGTERM}, {"check", SIGKILL}, {"trials", SIGKILL}}) {
        const auto cli = startWaiting({command});
        const std::vector<LiveProcess> started = descendantsOf(cli->id());
        EXPECT_GE(started.size(), 2);
        kill(cli->id(), signal);
        EXPECT_THAT(survivorsOf(started), IsEmpty()) << command << ", signal " << signal;
    }
}

TEST_F(Killing, TheChildOfTrialsIsReportedAndTakesItsProgramAlong) {
    const auto cli = startWaiting({"trials"});
    const std::vector<LiveProcess> started = descendantsOf(cli->id());
    const auto server = std::ranges::find(started, "blockscope-cli", &LiveProcess::name);
    ASSERT_NE(server, started.end());
    kill(server->id, SIGKILL);
    const CliResult result = cli->finish();
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("crashed or was killed"));
    EXPECT_THAT(survivorsOf(started), IsEmpty());
}

TEST_F(Killing, InMidBuildLeavesNoCompilerAndNoScratchFolder) {
    const TemporaryFolder scratch;
    const CliProcess cli({"run", program, "--backend", "sim"},
                         {"TMPDIR=" + scratch.path(), "XDG_CACHE_HOME=" + folder.path()});
    std::vector<LiveProcess> started;
    ASSERT_TRUE(eventually([&] {
        started = descendantsOf(cli.id());
        return std::ranges::count(started, "cc1plus", &LiveProcess::name) > 0 &&
               !std::filesystem::is_empty(scratch.path());
    }));
    kill(cli.id(), SIGKILL);
    EXPECT_THAT(survivorsOf(started), IsEmpty());
    EXPECT_THAT(everythingIn(scratch.path()), IsEmpty());
}

} // namespace
} // namespace blockscope
