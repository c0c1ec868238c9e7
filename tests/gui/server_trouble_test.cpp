#include "tests/gui/window_fixture.h"

#include <QTemporaryDir>

#include <csignal>

namespace blockscope::test {
namespace {

using namespace testing;

class ServerTrouble : public WindowFixture {
protected:
    ServerTrouble() { open(simulated("lost-update")); }

    [[nodiscard]] qint64 server() const { return workspace.queue()->serverProcessId(); }

    void signalServer(int signal) const {
        // 0 would signal the whole process group.
        ASSERT_GT(server(), 0);
        ASSERT_EQ(::kill(static_cast<pid_t>(server()), signal), 0);
    }
};

TEST_F(ServerTrouble, OneServerStaysWarmBetweenRuns) {
    const qint64 first = server();
    clickButton(window, "Run again");
    awaitPicture();
    EXPECT_GT(first, 0);
    EXPECT_EQ(server(), first);
}

TEST_F(ServerTrouble, ADeathInMidRunIsExplainedKeepsThePictureAndCostsOneRun) {
    signalServer(SIGSTOP);
    clickButton(window, "Run again");
    signalServer(SIGKILL);
    awaitPicture();
    ASSERT_TRUE(showsProblem());
    EXPECT_THAT(textOf("cause"), Says("crashed or was killed"));
    EXPECT_THAT(textOf("nextStep"), Says("Run again"));
    EXPECT_THAT(verdicts(), Contains(Says("seed 1")));
    EXPECT_EQ(numbersInHeatmap(1), "28");

    clickButton(window, "Run again");
    awaitPicture();
    EXPECT_FALSE(showsProblem());
    EXPECT_THAT(verdicts(), Contains(Says("seed 3")));
}

TEST_F(ServerTrouble, AServerThatIgnoresACancelIsReplacedAndTheNewestRunShown) {
    const qint64 stuck = server();
    signalServer(SIGSTOP);
    QSignalSpy arrivals(workspace.selection(), &Selection::runChanged);
    for (int click = 0; click < 3; ++click)
        clickButton(window, "Run again");
    awaitPicture();
    EXPECT_NE(server(), stuck);
    EXPECT_FALSE(showsProblem());
    EXPECT_EQ(arrivals.size(), 1);
    EXPECT_THAT(verdicts(), Contains(Says("seed 4")));
}

TEST_F(ServerTrouble, ABrokenTraceFileIsExplained) {
    const QTemporaryDir folder;
    QFile file(folder.filePath("broken.bstrace"));
    ASSERT_TRUE(file.open(QFile::WriteOnly));
    file.write("no zip");
    file.close();
    open({.target = file.fileName().toStdString()});
    ASSERT_TRUE(showsProblem());
    EXPECT_THAT(textOf("cause"), Says("broken.bstrace"));
    clickButton(window, "Dismiss");
    EXPECT_FALSE(showsProblem());
}

class MissingServer : public WindowFixture {
protected:
    MissingServer() : WindowFixture({QCoreApplication::applicationDirPath() + "/not-built", {}}) {}
};

TEST_F(MissingServer, IsExplainedWhetherOrNotARunWaitsForIt) {
    QSignalSpy failures(&workspace, &Workspace::failed);
    for (const RunRequest& request : {RunRequest{.target = "lost-update"}, simulated("lost-update")}) {
        workspace.start(request);
        ASSERT_TRUE(failures.wait(kPatienceMs));
        EXPECT_THAT(textOf("cause"), AllOf(Says("Cannot start"), Says("not-built")));
        EXPECT_THAT(textOf("nextStep"), Says("same folder"));
    }
}

/// A server that leaves without a reply the first time it is started, and is the real one after that.
ServerCommand leavingOnce() {
    static const QTemporaryDir folder;
    const std::string farewell = protocol::encode(protocol::Hello()) +
                                 protocol::encode(protocol::Leaving{"The GPU needs a new process."});
    return {"/bin/sh",
            {"-c", R"(if mkdir "$1"; then read -r run; printf %s "$2"; else exec "$3" serve; fi)", "sh",
             folder.filePath("started"), QString::fromStdString(farewell),
             ServerCommand::besideThisProgram().program}};
}

class LeavingServer : public WindowFixture {
protected:
    LeavingServer() : WindowFixture(leavingOnce()) {}
};

TEST_F(LeavingServer, TheRunIsSentToANewOne) {
    open(simulated("lost-update"));
    EXPECT_FALSE(showsProblem());
    EXPECT_EQ(numbersInHeatmap(1), "28");
}

} // namespace
} // namespace blockscope::test
