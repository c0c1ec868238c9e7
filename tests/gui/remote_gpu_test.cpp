#include "app/gui/remote/server_dialog.h"
#include "app/gui/window/preferences.h"
#include "app/session/compare/second_queue.h"
#include "app/session/remote/remote_control.h"
#include "app/session/trials/trials.h"
#include "gpu/compile/compiler.h"
#include "gpu/device/device_model.h"
#include "gpu/trace/trace_file.h"
#include "tests/gui/window_fixture.h"
#include "tests/harness/loopback_sshd.h"
#include "tests/harness/ptx_scenario.h"

#include <QLineEdit>
#include <QProcess>

namespace blockscope::test {
namespace {

using namespace testing;

/// Before the window, so that it outlives the window's link.
struct WithLoopbackSshd {
    std::unique_ptr<LoopbackSshd> sshd =
        LoopbackSshd::isAvailable() ? std::make_unique<LoopbackSshd>() : nullptr;
};

/// The server behind sshd claims a GPU, and simulates what is meant for it.
class RemoteWindow : protected WithLoopbackSshd, public WindowFixture {
protected:
    void SetUp() override {
        if (!sshd)
            GTEST_SKIP() << "sshd was not found";
        DeviceInfo gpu = loadDeviceModel("classroom");
        gpu.backend = Backend::Gpu;
        gpu.title = "Card";
        gpu.computeCapability = 90;
        sshd->write("hello",
                    protocol::encode(protocol::Hello{"0", {gpu, "13.0"}, true, true, kTraceVersion}));
        sshd->writeScript(LoopbackSshd::kInstalled,
                          "echo $$ >>" + sshd->pathOf("servers") + "; cat " + sshd->pathOf("hello") +
                              R"(; sed -u 's/"backend":"gpu"/"backend":"sim"/' | )" +
                              LoopbackSshd::realCli() + " serve | { read -r hello; cat; }");
        sshd->writeScript("srun",
                          "echo $$ >>" + sshd->pathOf("servers") +
                              "\necho 'srun: job 7 queued and waiting for resources' >&2\nuntil [ -e " +
                              sshd->pathOf("free") + " ]; do sleep 0.05; done; exec \"$@\"");
    }

    static bool comesTo(const std::function<bool()>& isSo) { return QTest::qWaitFor(isSo, kPatienceMs); }
    [[nodiscard]] bool statusSays(const char* part) const {
        return comesTo([&] { return textOf("serverStatus").contains(part); });
    }
    [[nodiscard]] bool showsRunFromServer() const { return verdicts().join(' ').contains(" on gpu1"); }

    void startOnServer(const RunRequest& request, double idleSeconds = 600) {
        workspace.remote()->startWith({.address = {"gpu1"}, .idleSeconds = idleSeconds});
        open(request);
        ASSERT_TRUE(showsRunFromServer());
    }

    void connectThroughDialog(const QString& host) {
        choose(child<QComboBox>(window, "device"), "Connect to a GPU server");
        auto* dialog = child<ServerDialog>(window);
        enter(child<QLineEdit>(*dialog, "host"), host);
    }
};

TEST_F(RemoteWindow, ConnectingRunsThereAndDisconnectingComesBack) {
    const Preferences preferences(QString::fromStdString(sshd->pathOf("window.ini")), &workspace);
    open(simulated("lost-update"));
    clickButton(window, "Device and schedule");
    connectThroughDialog("-oProxyCommand=true");
    EXPECT_THAT(textOf("refusal"), Says("no server's name"));
    enter(child<QLineEdit>(window, "host"), "gpu1");
    ASSERT_TRUE(comesTo([&] { return showsRunFromServer(); }));
    EXPECT_EQ(child<QComboBox>(window, "device")->currentText(), "GPU: Card on gpu1");
    EXPECT_EQ(textOf("serverStatus"), "Connected");
    EXPECT_EQ(textOf("serverName"), "gpu1");

    choose(child<QComboBox>(window, "device"), "8500");
    awaitPicture();
    EXPECT_FALSE(showsRunFromServer());
    choose(child<QComboBox>(window, "device"), "GPU: Card");
    awaitPicture();
    clickButton(window, "Disconnect");
    awaitPicture();
    EXPECT_FALSE(showsRunFromServer());
    EXPECT_FALSE(showsProblem());
    EXPECT_FALSE(child<QLabel>(window, "serverStatus")->isVisible());
    EXPECT_TRUE(comesTo([&] { return !sshd->hasServer(); }));

    Workspace next(ServerCommand::besideThisProgram());
    const Preferences restored(QString::fromStdString(sshd->pathOf("window.ini")), &next);
    EXPECT_THAT(next.remote()->recent(), ElementsAre(RemoteAddress{"gpu1"}));
    EXPECT_FALSE(next.remote()->server()->isChosen());
}

TEST_F(RemoteWindow, RunsTrialsAndAComparisonShareOneServer) {
    startOnServer({.target = "lost-update"});
    workspace.trials()->start({.runs = 20});
    workspace.comparison()->start();
    workspace.form()->runAgain();
    awaitPicture();
    ASSERT_TRUE(comesTo([&] { return !workspace.trials()->isBusy(); }));
    EXPECT_FALSE(showsProblem());
    EXPECT_THAT(workspace.trials()->series(), Optional(Property(&TrialSeries::runsDone, 20)));
    EXPECT_THAT(sshd->logins(), SizeIs(1));
    EXPECT_THAT(sshd->servers(), SizeIs(1));
    EXPECT_EQ(workspace.comparison()->queue()->serverProcessId(), 0);
}

TEST_F(RemoteWindow, AnIdleGpuIsGivenBackAndTheNextRunConnectsAgain) {
    startOnServer({.target = "lost-update"}, 0.5);
    EXPECT_TRUE(statusSays("GPU given back"));
    EXPECT_TRUE(comesTo([&] { return !sshd->hasServer(); }));
    const std::size_t logins = sshd->logins().size();
    clickButton(window, "Run again");
    awaitPicture();
    EXPECT_THAT(verdicts(), Contains(Says("seed 2")));
    EXPECT_TRUE(showsRunFromServer());
    EXPECT_THAT(sshd->logins(), SizeIs(logins + 1));
}

TEST_F(RemoteWindow, ALinkCutInMidRunKeepsThePictureAndTheSimulatorIsOneClickAway) {
    const PtxScenario scenario;
    startOnServer({.target = scenario.path(), .timeoutSeconds = 600});
    const RunPointer shown = workspace.selection()->run();
    workspace.form()->pickVariant("endless");
    ASSERT_TRUE(comesTo([&] { return sshd->hasFiles(); }));
    sshd->cutLink();
    awaitPicture();
    ASSERT_TRUE(showsProblem());
    EXPECT_THAT(textOf("cause"), Says("the link to gpu1 was lost"));
    EXPECT_EQ(textOf("serverStatus"), "Not connected");
    EXPECT_EQ(workspace.selection()->run(), shown);

    scenario.edit("\"count\"", "\"ones\"");
    clickButton(*child<QWidget>(window, "problem"), "Use the simulator");
    awaitPicture();
    EXPECT_FALSE(showsProblem());
    EXPECT_FALSE(showsRunFromServer());
    EXPECT_EQ(workspace.selection()->run()->trace.subject.variant, "endless");
    EXPECT_THAT(sshd->logins(), SizeIs(1));
}

TEST_F(RemoteWindow, AQueueIsShownAndCanBeLeftAndJoinedAgain) {
    workspace.remote()->startWith({{"gpu1", sshd->pathOf("srun")}});
    workspace.start({.target = "lost-update"});
    ASSERT_TRUE(comesTo([&] { return textOf("busyText").contains("Waiting in the queue on gpu1"); }));
    clickButton(*child<QWidget>(window, "busy"), "Cancel");
    EXPECT_THAT(textOf("cause"), Says("stopped waiting for gpu1"));
    EXPECT_FALSE(workspace.isBusy());
    EXPECT_TRUE(comesTo([&] { return !sshd->hasServer(); }));

    sshd->write("free", "");
    clickButton(window, "Try again");
    awaitPicture();
    EXPECT_TRUE(showsRunFromServer());
}

TEST_F(RemoteWindow, ANewerRunKeepsThePlaceInTheQueue) {
    sshd->write("free", "");
    workspace.remote()->startWith({.address = {"gpu1", sshd->pathOf("srun")}, .idleSeconds = 0.5});
    open({.target = "lost-update"});
    ASSERT_TRUE(statusSays("GPU given back"));
    std::filesystem::remove(sshd->pathOf("free"));
    clickButton(window, "Run again");
    ASSERT_TRUE(statusSays("In the queue"));
    const std::size_t logins = sshd->logins().size();
    clickButton(window, "Run again");
    QTest::qWait(1700); // Longer than a local server has to stop in, and than an unwanted place is kept.
    sshd->write("free", "");
    awaitPicture();
    EXPECT_THAT(verdicts(), Contains(Says("seed 3")));
    EXPECT_THAT(sshd->logins(), SizeIs(logins));
}

TEST_F(RemoteWindow, AFirstRunThatCannotReachItsServerOffersTheSimulator) {
    workspace.remote()->startWith({{"locked"}});
    open({.target = "lost-update"});
    EXPECT_THAT(textOf("cause"), Says("locked refused the login"));
    clickButton(*child<QWidget>(window, "problem"), "Use the simulator");
    awaitPicture();
    EXPECT_EQ(numbersInHeatmap(1), "28");
}

TEST_F(RemoteWindow, WhatThisMachineCannotCompileIsSimulatedThere) {
    if (!compilerStatus().available)
        GTEST_SKIP() << "NVRTC was not found";
    sshd->write("profile", "export BLOCKSCOPE_NVRTC=" + compilerStatus().libraryPath);
    const QByteArray former = qgetenv("BLOCKSCOPE_NVRTC");
    qputenv("BLOCKSCOPE_NVRTC", "/none");
    workspace.remote()->startWith({{"gpu1"}});
    open(simulated("lost-update"));
    qputenv("BLOCKSCOPE_NVRTC", former);
    EXPECT_FALSE(showsRunFromServer());

    const SourceFile source = loadScenario("lost-update")->source;
    RunRequest edited = simulated("lost-update");
    edited.edits[source.name] = source.text + "// edited\n";
    open(edited);
    EXPECT_FALSE(showsProblem());
    EXPECT_TRUE(showsRunFromServer());
    EXPECT_THAT(workspace.selection()->run()->trace.sources.front().text, EndsWith("// edited\n"));
}

TEST_F(RemoteWindow, AnExportRunsThere) {
    QProcess command;
    command.start(QCoreApplication::applicationDirPath() + "/blockscope",
                  {"export", "lost-update", "--backend", "sim", "--host", "gpu1", "--view", "heatmap", "-o",
                   QString::fromStdString(sshd->pathOf("figure.png"))});
    ASSERT_TRUE(command.waitForFinished(kPatienceMs));
    EXPECT_EQ(command.exitCode(), 0) << command.readAllStandardError().toStdString();
    EXPECT_FALSE(QImage(QString::fromStdString(sshd->pathOf("figure.png"))).isNull());
    EXPECT_THAT(sshd->servers(), SizeIs(1));
    EXPECT_FALSE(sshd->hasServer());
}

} // namespace
} // namespace blockscope::test
