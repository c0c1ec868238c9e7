#include "gpu/platform/child_process.h"
#include "gpu/platform/file_status.h"
#include "gpu/platform/sandbox.h"
#include "tests/cli/program_files.h"
#include "tests/harness/processes.h"
#include "tests/harness/run_facts.h"

#include <csignal>

#include <netinet/in.h>
#include <sys/socket.h>

// `check` on several programs that other people wrote.

namespace blockscope {
namespace {

using nlohmann::json;
using namespace testing;

class Submissions : public Test {
protected:
    /// A program that launches a kernel and then does `body`.
    void submit(const std::string& name, const std::string& body, const std::string& head = "") const {
        folder.write(name, head + R"(
#include <arpa/inet.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>
__global__ void mark(int* cell) { *cell = 1; }
void show(const char* name) {
    char text[64] = "none";
    if (FILE* file = fopen(name, "r")) fscanf(file, "%63s", text);
    printf("%s ", text);
}
int main(int argc, char** argv) {
    int* cell;
    cudaMalloc(&cell, 4);
    mark<<<1, 1>>>(cell);
    cudaDeviceSynchronize();
)" + body + "\n}\n");
    }

    [[nodiscard]] std::vector<std::string> command(std::vector<std::string> words) const {
        words.insert(words.begin(), {"check", "--json", "--build", "optimized"});
        if (backend == "sim")
            words.insert(words.begin() + 1, {"--schedule", "serial"});
        words.insert(words.begin() + 1, {"--backend", backend});
        return words;
    }

    [[nodiscard]] json reportsOf(std::vector<std::string> words) const {
        return reportIn(runCliIn(folder.path(), command(std::move(words)))).at("reports");
    }

    void expectOwnCopiesOfTheInput(std::vector<std::string> options) const {
        folder.write("input.txt", "given");
        submit("a.cu", R"(show(argv[1]); fclose(fopen(argv[1], "w")); fclose(fopen("out.txt", "w"));)");
        submit("b.cu", R"(show(argv[1]); show("out.txt");)");
        options.insert(options.end(), {"a.cu", "b.cu", "--jobs", "1", "--", folder.pathOf("input.txt")});
        const json reports = reportsOf(options);
        EXPECT_EQ(reports.at(0).at("stdout"), "given ");
        EXPECT_EQ(reports.at(1).at("stdout"), "given none ");
        EXPECT_EQ(reports.at(1).at("backend"), backend);
        EXPECT_EQ(reports.at(1).at("exit_status"), 0);
        EXPECT_EQ(readWholeFile(folder.pathOf("input.txt")), "given");
        EXPECT_FALSE(std::filesystem::exists(folder.pathOf("out.txt")));
    }

    TemporaryFolder folder;
    std::string backend = "sim";
};

class ConfinedSubmissions : public Submissions {
protected:
    void SetUp() override {
        if (const std::string problem = sandboxProblem(); !problem.empty())
            GTEST_SKIP() << problem;
    }
};

using Batch = NeedsNvccToRun<ConfinedSubmissions>;
using UnconfinedBatch = NeedsNvccToRun<Submissions>;
using RemoteCheck = NeedsNvccToRun<Submissions>;
using GpuBatch = NeedsNvccToRun<NeedsGpu<Submissions>>;

TEST_F(Batch, GivesEachItsOwnCopyOfTheInput) {
    expectOwnCopiesOfTheInput({});
}

TEST_F(Batch, GivesEachItsOwnCopyOfTheInputOnAServer) {
    expectOwnCopiesOfTheInput({"--runner", "env"});
}

TEST_F(UnconfinedBatch, GivesEachItsOwnCopyOfTheInput) {
    expectOwnCopiesOfTheInput({"--unconfined"});
}

TEST_F(GpuBatch, GivesEachItsOwnCopyOfTheInput) {
    if (const std::string problem = sandboxProblem(); !problem.empty())
        GTEST_SKIP() << problem;
    backend = "gpu";
    expectOwnCopiesOfTheInput({});
}

TEST_F(GpuBatch, GivesEachItsOwnCopyOfTheInputUnconfined) {
    backend = "gpu";
    expectOwnCopiesOfTheInput({"--unconfined"});
}

TEST_F(Batch, ShowsNoOtherFileNoSecretAndNoNetwork) {
    const Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    ASSERT_EQ(bind(listener.number(), reinterpret_cast<sockaddr*>(&address), size), 0);
    ASSERT_EQ(listen(listener.number(), 8), 0);
    getsockname(listener.number(), reinterpret_cast<sockaddr*>(&address), &size);

    folder.write("input.txt", "given");
    folder.write("grades.csv", "private");
    submit("curious.cu", R"(show("input.txt"); show("grades.csv"); show("plain.cu"); show(")" +
                             folder.pathOf("grades.csv") + R"(");
        printf("%d ", getenv("COURSE_TOKEN") != nullptr);
        sockaddr_in to{AF_INET, )" +
                             std::to_string(address.sin_port) + R"(, {htonl(INADDR_LOOPBACK)}};
        printf("%d ", connect(socket(AF_INET, SOCK_STREAM, 0), (sockaddr*)&to, sizeof to));
        char checker[32];
        sprintf(checker, "/proc/%d/mem", getppid());
        printf("%d", fopen(checker, "r") != nullptr);)");
    submit("plain.cu", R"(show("input.txt");)");
    submit("copies.cu", "", "#include \"" + folder.pathOf("grades.csv") + "\"");
    const TemporaryFolder cache;
    const CliResult result = runCli(command({folder.pathOf("curious.cu"), folder.pathOf("plain.cu"),
                                             folder.pathOf("copies.cu"), "--cwd", folder.path()}),
                                    {"COURSE_TOKEN=private", "XDG_CACHE_HOME=" + cache.path()});
    const json reports = reportIn(result).at("reports");
    EXPECT_EQ(reports.at(0).at("stdout"), "given none none none 0 -1 0");
    EXPECT_THAT(reports.at(0).at("remarks").dump(), AllOf(HasSubstr("grades.csv"), HasSubstr("--send")));
    EXPECT_THAT(reports.at(2).at("error").dump(), HasSubstr("No such file"));
    EXPECT_THAT(result.out, Not(HasSubstr("private")));
    EXPECT_FALSE(awaitOne({listener.number()}, {}));
    for (const auto& entry : std::filesystem::directory_iterator(cache.pathOf("blockscope/programs")))
        EXPECT_THAT(entry.path().extension(), AnyOf(".nvcc", ".client", ".notices"))
            << "no submission is in the user's cache";
}

TEST_F(Batch, FindsALibrarysHeadersHoweverTheyAreIncluded) {
    const TemporaryFolder library;
    library.write("library.h", "#define NEXT <detail.h>\n#include NEXT\n");
    library.write("detail.h", "#define ANSWER 42\n");
    for (const char* name : {"a.cu", "b.cu"})
        submit(name, R"(printf("%d", ANSWER);)", "#include <library.h>");
    EXPECT_EQ(reportsOf({"a.cu", "b.cu", "-I", library.path()}).at(1).at("stdout"), "42");
}

TEST_F(Batch, StopsEachAtItsLimitAndGoesOn) {
    submit("memory.cu", "for (int i = 0; i < 1500; ++i) { volatile char* p = (char*)malloc(1 << 20); "
                        "for (int k = 0; k < 1 << 20; k += 4096) p[k] = 1; } pause();");
    submit("processes.cu", "for (int i = 0; i < 2000 && fork() > 0; ++i) {} pause();");
    submit("disk.cu", R"(static char block[1 << 20]; FILE* file = fopen("big", "w");
        for (int i = 0; i < 1500; ++i) fwrite(block, 1, sizeof block, file);
        pause();)");
    submit("good.cu", "");
    json reports = reportsOf({"memory.cu", "processes.cu", "disk.cu", "good.cu", "--memory", "1000"});
    EXPECT_THAT(reports.at(0).at("incomplete_reasons").dump(), HasSubstr("used over 1,000 MiB of memory"));
    EXPECT_THAT(reports.at(1).at("incomplete_reasons").dump(), HasSubstr("processes and threads"));
    EXPECT_THAT(reports.at(2).at("incomplete_reasons").dump(), HasSubstr("wrote over 1 GiB"));
    EXPECT_EQ(reports.at(3).at("exit_status"), 0);

    submit("time.cu", "pause();");
    reports = reportsOf({"time.cu", "missing.cu", "--timeout", "1"});
    EXPECT_EQ(reports.at(0).at("program_end"), "timed-out");
    EXPECT_THAT(reports.at(1).at("error").dump(), HasSubstr("No such file"));
}

TEST_F(Batch, ThatIsStoppedKeepsItsReportsAndLeavesNothingRunning) {
    submit("slow.cu", "pause();");
    submit("quick \xe9.cu", "");
    for (const int signal : {SIGTERM, SIGKILL}) {
        const TemporaryFolder results;
        std::vector<std::string> words =
            command({"slow.cu", "quick \xe9.cu", "-j2", "--sarif", results.pathOf("sarif")});
        words.insert(words.begin(),
                     {"sh", "-c", R"(echo $$; exec "$@" >"$0")", results.pathOf("json"),
                      std::filesystem::read_symlink("/proc/self/exe").replace_filename("blockscope-cli")});
        ChildProcess batch({words, folder.path()});
        ASSERT_TRUE(eventually([&] {
            batch.exchange({});
            return isRegularFile(results.pathOf("json")) &&
                   readWholeFile(results.pathOf("json")).find(R"("verdict":"clean")") != std::string::npos;
        }));
        const int id = std::stoi(batch.output());
        const std::vector<LiveProcess> started = descendantsOf(id);
        kill(id, signal);
        EXPECT_EQ(batch.awaitEnd().status, signal == SIGKILL ? SIGKILL : 2);
        EXPECT_THAT(survivorsOf(started), IsEmpty());

        const json reports = json::parse(readWholeFile(results.pathOf("json"))).at("reports");
        EXPECT_THAT(reports.at(0).at("error").dump(), HasSubstr("stopped"));
        EXPECT_EQ(reports.at(1).at("exit_status"), 0);
        const json log = json::parse(readWholeFile(results.pathOf("sarif"))).at("runs").at(0).at("results");
        ASSERT_EQ(log.size(), 1);
        EXPECT_THAT(log.dump(), AllOf(HasSubstr("not-checked"), HasSubstr("slow.cu")));
    }
}

TEST_F(Submissions, AreRefusedWhereTheyCannotBeConfined) {
    submit("a.cu", "");
    submit("b.cu", "");
    const CliResult result =
        runCli({"check", folder.pathOf("a.cu"), folder.pathOf("b.cu")}, {"PATH=" + folder.path()});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, AllOf(HasSubstr("bubblewrap"), HasSubstr("--unconfined")));
    EXPECT_EQ(result.out, "");
}

TEST_F(RemoteCheck, StartsEachRunFromTheSameFilesAndBringsBackOneRunsOutput) {
    folder.write("log.txt", "a");
    folder.write("grades.csv", "private");
    submit(
        "a.cu",
        R"(show("grades.csv"); show(argv[1]); fputs("b", fopen(argv[1], "a")); fputs("c", fopen("new.txt", "w"));)");
    const json report = reportIn(runCliIn(
        folder.path(), {"check", "a.cu", "--backend", "sim", "--runner", "env", "--json", "--", "log.txt"}));
    EXPECT_EQ(report.at("stdout"), "none a ");
    for (const json& run : report.at("runs"))
        EXPECT_EQ(run.at("same_stdout"), true);
    EXPECT_EQ(readWholeFile(folder.pathOf("log.txt")), "ab");
    EXPECT_EQ(readWholeFile(folder.pathOf("new.txt")), "c");
}

} // namespace
} // namespace blockscope
