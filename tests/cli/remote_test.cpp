#include "gpu/serve/remote/remote_session.h"
#include "gpu/support/names.h"
#include "gpu/trace/trace_file.h"
#include "tests/cli/program_files.h"
#include "tests/harness/loopback_sshd.h"
#include "tests/harness/ptx_scenario.h"
#include "tests/harness/refusal.h"

#include <gmock/gmock.h>

namespace blockscope {
namespace {

using namespace testing;

class OverSsh : public Test {
protected:
    void SetUp() override {
        if (!LoopbackSshd::isAvailable())
            GTEST_SKIP() << "sshd was not found";
        sshd = std::make_unique<LoopbackSshd>();
    }

    static CliResult runSimulated(std::vector<std::string> words) {
        words.insert(words.begin(), {"run", "lost-update", "--backend", "sim"});
        return runCli(words);
    }

    /// What a run that cannot be made says.
    static std::string failureOf(const std::vector<std::string>& words) {
        const CliResult result = runSimulated(words);
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.err, HasSubstr("For the simulator on this machine"));
        return result.err;
    }

    /// The server's first line goes through a sed script.
    void rewriteHello(const std::string& script) const {
        sshd->writeScript(LoopbackSshd::kInstalled, LoopbackSshd::realCli() +
                                                        R"( serve | { read -r l; echo "$l" | sed ')" +
                                                        script + "'; cat; }");
    }

    std::unique_ptr<LoopbackSshd> sshd;
    const RunRequest lostUpdate{.target = "lost-update", .backend = Backend::Simulator};
};

TEST_F(OverSsh, ARunGivesWhatItGivesHereNamesTheHostAndLeavesNothingRunning) {
    const CliResult there = runSimulated({"--host", "gpu1", "--json", "-o", sshd->pathOf("t.bstrace")});
    EXPECT_EQ(there.out, runSimulated({"--json"}).out);
    EXPECT_EQ(there.err, "");
    EXPECT_EQ(there.status, 1);
    EXPECT_THAT(runCli({"report", sshd->pathOf("t.bstrace")}).out, HasSubstr(" on gpu1 · "));
    EXPECT_THAT(sshd->servers(), SizeIs(1));
    EXPECT_FALSE(sshd->hasServer());
}

TEST_F(OverSsh, ChecksAndTrialsOfAFolderTakeOneLoginEach) {
    const PtxScenario scenario;
    scenario.write("model.toml", readWholeFile(testFolder("../resources/devices/geforce-8500gt.toml")));
    for (std::vector<std::string> words :
         {std::vector<std::string>{"check", ".", "lost-update"},
          std::vector<std::string>{"trials", "scenario.toml", "--runs", "5"}}) {
        words.insert(words.end(), {"--device-model", "model.toml", "--json"});
        const nlohmann::json here = reportIn(runCliIn(scenario.path(), words));
        words.insert(words.end(), {"--host", "gpu1"});
        EXPECT_EQ(reportIn(runCliIn(scenario.path(), words)), here);
    }
    EXPECT_THAT(sshd->logins(), SizeIs(2));
    EXPECT_FALSE(sshd->hasFiles());
}

TEST_F(OverSsh, APrefixMayPassThroughNoShellOrSeveral) {
    const std::string odd = "it's $a; b";
    std::filesystem::rename(sshd->pathOf(LoopbackSshd::kInstalled), sshd->pathOf("home/" + odd));
    for (std::vector<std::string> words : std::vector<std::vector<std::string>>{
             {"--runner", "env HOME=" + sshd->pathOf("home")},
             {"--runner", "ssh gpu1 nice -n 1"},
             {"--host", "gpu1", "--runner", "true && " + sshd->pathOf("bin/ssh") + " gpu1"}}) {
        words.insert(words.end(), {"--remote-cli", "~/" + odd});
        const CliResult result = runSimulated(words);
        EXPECT_EQ(result.status, 1) << result.err;
    }
    EXPECT_THAT(sshd->servers(), SizeIs(3));
}

TEST_F(OverSsh, ABannerIsSkippedAndShown) {
    sshd->write("profile", "printf 'Welcome \\033[31mall\\n{\"no\": line end'; echo quota >&2");
    const CliResult result = runSimulated({"--host", "gpu1", "--json"});
    EXPECT_EQ(reportIn(result).at("result"), "wrong");
    EXPECT_THAT(result.err, HasSubstr("skipped what the login on gpu1 printed: Welcome \\x1b"));
    EXPECT_THAT(runCli({"doctor", "--host", "gpu1"}).out,
                AllOf(HasSubstr("Reached gpu1"), HasSubstr("Simulator"), HasSubstr("Its login prints this")));
}

TEST_F(OverSsh, ALoginThatEndsOrAsksIsQuoted) {
    sshd->write("profile", "echo Your account has expired.; exit 1");
    EXPECT_THAT(failureOf({"--host", "gpu1"}),
                AllOf(HasSubstr("printed a message and ended"), HasSubstr("has expired")));
    sshd->write("profile", "printf 'Accept the rules? '; read answer");
    RemoteSession session({.address = {"gpu1"}, .patienceSeconds = 2}, Prompts::NotOnTerminal);
    EXPECT_THAT(refusalOf([&] { session.connect(); }),
                AllOf(HasSubstr("within 2 s"), HasSubstr("Accept the rules?")));
}

TEST_F(OverSsh, EachWayOfNotGettingInHasItsMessage) {
    EXPECT_THAT(failureOf({"--host", "closed"}),
                AllOf(HasSubstr("cannot reach closed"), HasSubstr("refused")));
    EXPECT_THAT(failureOf({"--host", "locked"}),
                AllOf(HasSubstr("refused the login"), HasSubstr("ssh-copy-id")));
    EXPECT_THAT(failureOf({"--host", "stranger"}), HasSubstr("Run 'ssh stranger' once"));
    EXPECT_THAT(failureOf({"--runner", "no-such-runner"}), HasSubstr("cannot start no-such-runner"));
    EXPECT_THAT(failureOf({"--runner", "ssh gpu1 no-such-srun"}),
                AllOf(HasSubstr("status 127"), HasSubstr("no-such-srun")));
    EXPECT_THAT(failureOf({"--host", "gpu1", "--remote-cli", "/opt/none"}),
                HasSubstr("no program /opt/none on gpu1"));

    std::filesystem::remove(sshd->pathOf(LoopbackSshd::kInstalled));
    std::filesystem::create_symlink("/bin/sh", sshd->pathOf("home/sh"));
    sshd->write("profile", "PATH=$HOME");
    EXPECT_THAT(failureOf({"--host", "gpu1"}),
                AllOf(HasSubstr("not installed on gpu1"), HasSubstr("archive")));
}

TEST_F(OverSsh, EachVersionMismatchHasItsMessage) {
    for (const auto& [script, message] : std::vector<std::pair<std::string, std::string>>{
             {R"(s/"protocol":1/"protocol":2/)", "gpu1: the server speaks protocol 2"},
             {R"(s/"trace_version":/&9/)", "writes trace format 9"},
             {R"(s/"trace_version"/"other"/)", "is too old to be used from another machine"}}) {
        rewriteHello(script);
        EXPECT_THAT(failureOf({"--host", "gpu1"}), AllOf(HasSubstr(message), HasSubstr("same version")));
    }
    sshd->writeScript(LoopbackSshd::kInstalled,
                      R"(sed -u 's/"seed"/"new_key"/' | )" + LoopbackSshd::realCli() + " serve");
    EXPECT_THAT(failureOf({"--host", "gpu1"}),
                AllOf(HasSubstr("too old for this run"), HasSubstr("new_key")));
}

TEST_F(OverSsh, ALinkCutInMidRunIsReportedAndTheServerCleansUpAndLeaves) {
    const PtxScenario scenario;
    CliProcess client({"run", scenario.path(), "--variant", "endless", "--backend", "sim", "--timeout", "600",
                       "--host", "gpu1"});
    ASSERT_TRUE(becomesTrue([&] { return sshd->hasFiles(); }));
    sshd->cutLink();
    const CliResult result = client.finish();
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("the link to gpu1 was lost"));
    EXPECT_TRUE(becomesTrue([&] { return !sshd->hasServer(); }));
    EXPECT_FALSE(sshd->hasFiles());
}

TEST_F(OverSsh, ACancelKeepsTheServerAndALinkLostBetweenRunsCostsNoRun) {
    const PtxScenario scenario;
    RemoteSession session({{"gpu1"}}, Prompts::NotOnTerminal);
    std::stop_source stop;
    const auto cancelOnceRunning = [&stop](const RunProgress& progress) {
        if (progress.stage != RunStage::Compiling)
            stop.request_stop();
    };
    RunRequest request{.target = scenario.path(),
                       .variant = "endless",
                       .backend = Backend::Simulator,
                       .timeoutSeconds = 600};
    EXPECT_THROW(std::ignore = session.trace(request, stop.get_token(), cancelOnceRunning), Cancelled);
    request.variant = "double";
    EXPECT_EQ(session.trace(request).subject.variant, "double");
    EXPECT_THAT(sshd->servers(), SizeIs(1));

    sshd->cutLink();
    EXPECT_TRUE(becomesTrue([&] {
        session.tend();
        return session.state() == LinkState::Closed;
    }));
    EXPECT_EQ(session.trace(request).subject.variant, "double");
}

TEST_F(OverSsh, AServerThatNeedsANewProcessGetsOneWithinTheSameLogin) {
    sshd->write("farewell", protocol::encode(protocol::Hello{.traceVersion = kTraceVersion}));
    sshd->write("leaving", protocol::encode(protocol::Leaving{"The GPU needs a new process."}));
    sshd->writeScript(LoopbackSshd::kInstalled,
                      "cd " + sshd->path() + "; mkdir once || exec " + LoopbackSshd::realCli() +
                          " serve\ncat farewell; head -c 9 >/dev/null; cat leaving; exit 75");
    EXPECT_EQ(runSimulated({"--host", "gpu1"}).status, 1);
    EXPECT_THAT(sshd->logins(), SizeIs(1));
}

TEST_F(OverSsh, AQueueIsAnnouncedKeptThroughACancelAndLeftOnClosing) {
    sshd->writeScript("srun", "echo $$ >>" + sshd->pathOf("servers") +
                                  "\necho 'srun: job 7 queued and waiting for resources' >&2\nuntil [ -e " +
                                  sshd->pathOf("free") + " ]; do sleep 0.05; done; exec \"$@\"");
    std::stop_source stop;
    std::string said;
    RemoteSession session({{"", "ssh gpu1 " + sshd->pathOf("srun")}}, Prompts::NotOnTerminal,
                          [&](LinkState state, const std::string& words) {
                              if (state == LinkState::Queued && stop.request_stop())
                                  said = linkNotice("gpu1", state, words);
                          });
    EXPECT_THROW(session.connect(stop.get_token()), Cancelled);
    EXPECT_THAT(said, HasSubstr("waiting in the queue on gpu1 (srun: job 7"));
    EXPECT_TRUE(sshd->hasServer());
    session.close();
    EXPECT_TRUE(becomesTrue([&] { return !sshd->hasServer(); }));

    stop = {};
    EXPECT_THROW(std::ignore = session.trace(lostUpdate, stop.get_token()), Cancelled);
    sshd->write("free", "");
    EXPECT_EQ(session.trace(lostUpdate).subject.scenario, "lost-update");
    EXPECT_THAT(sshd->logins(), SizeIs(2));
}

TEST_F(OverSsh, AProgramGetsItsFilesAndInputAndIsNamedByItsPathsHere) {
    if (nvccStatus().path.empty())
        GTEST_SKIP() << "nvcc was not found";
    sshd->write("profile", "export BLOCKSCOPE_NVCC=" + nvccStatus().path.string());
    const TemporaryFolder lab;
    std::filesystem::create_directory(lab.pathOf("my include"));
    lab.write("my include/add.cuh", "__global__ void add(int* sum) {\n    *sum += 1;\n}\n");
    lab.write("first.cpp",
              "#include <cstdio>\nint first(const char* name) { return fgetc(fopen(name, \"r\")); }");
    lab.write("a.txt", "A");
    lab.write("b.txt", "B");
    lab.write("main.cu", R"(#include <cstdio>
#include <add.cuh>
int first(const char*);
int main(int, char** argv) {
    int* sum;
    cudaMallocManaged(&sum, 4);
    add<<<2, 1>>>(sum);
    cudaDeviceSynchronize();
    printf("%c %c %d %s %s", first("a.txt"), first(argv[1]), getchar(), argv[1], __FILE__);
    fclose(fopen("out.ppm", "w"));
})");
    const CliResult result =
        runCliIn(lab.path(),
                 {"run", "main.cu", "first.cpp", "-I", lab.pathOf("my include"), "--backend", "sim", "--host",
                  "gpu1", "--send", "a.txt", "--json", "--", lab.pathOf("b.txt")},
                 "\xfe");
    const nlohmann::json report = reportIn(result);
    EXPECT_EQ(report.at("stdout"), "A B 254 " + lab.pathOf("b.txt") + " main.cu");
    EXPECT_THAT(report.at("findings").dump(), AllOf(HasSubstr("race"), HasSubstr("add.cuh")));
    EXPECT_THAT(result.out,
                AllOf(HasSubstr("Brought back from the server: out.ppm"), Not(HasSubstr(sshd->path()))));
    EXPECT_TRUE(std::filesystem::exists(lab.pathOf("out.ppm")));

    // The window watches and edits the files that a trace names.
    std::ignore =
        runCliIn(lab.path(), {"run", "main.cu", "first.cpp", "-I", lab.pathOf("my include"), "--backend",
                              "sim", "--host", "gpu1", "--send", "a.txt", "-o", "t.bstrace", "--", "b.txt"});
    EXPECT_THAT(
        namesIn(loadTrace(lab.pathOf("t.bstrace")).sources, &SourceFile::path),
        ElementsAre(lab.pathOf("main.cu"), lab.pathOf("first.cpp"), lab.pathOf("my include/add.cuh")));
    EXPECT_FALSE(sshd->hasFiles());
}

TEST(GpuRemote, RunsAreLiveAndOutlastKernelsThatLeaveTheGpuUnusable) {
    if (!gpuStatus().device)
        GTEST_SKIP() << gpuStatus().problem;
    int ends = 0;
    RemoteSession session(
        {{"", "env", LoopbackSshd::realCli()}}, Prompts::NotOnTerminal,
        [&ends](LinkState state, const std::string&) { ends += state == LinkState::Closed ? 1 : 0; });
    for (const char* target : {"lost-update", "grid-barrier", "divergent-barrier", "lost-update"}) {
        const RunInfo run =
            session.trace({.target = target, .backend = Backend::Gpu, .timeoutSeconds = 2}).run;
        EXPECT_EQ(run.backend, Backend::Gpu);
        EXPECT_THAT(run.deviceTitle, EndsWith(" on " + session.hostLabel()));
    }
    EXPECT_EQ(ends, 0) << "the command ended, which on a cluster would cost the job";
}

TEST(RemoteArguments, AMistakeIsRefusedBeforeAnythingStarts) {
    for (const auto& [words, message] : std::vector<std::pair<std::vector<std::string>, std::string>>{
             {{"run", "lost-update", "--host=-oProxyCommand=true"}, "no server's name"},
             {{"run", "lost-update", "--host", ""}, "--host"},
             {{"run", "lost-update", "--remote-cli", "x"}, "Add --host or --runner"},
             {{"run", "lost-update", "--runner", "false", "--idle", "-1"}, "--idle"},
             {{"run", "none.cu", "--runner", "false"}, "none.cu: cannot read"},
             {{"check", "lost-updat", "--runner", "false"}, "lost-update"}}) {
        const CliResult result = runCli(words);
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.err, HasSubstr(message));
    }
}

} // namespace
} // namespace blockscope
