#include "app/gui/export/export_menu.h"
#include "app/session/lesson/lesson_document.h"
#include "app/session/trials/trials.h"
#include "gpu/compile/compiler.h"
#include "gpu/scenario/scenario_copy.h"
#include "tests/gui/source_window.h"
#include "tests/harness/full_disk.h"
#include "tests/harness/processes.h"
#include "tests/harness/ptx_scenario.h"

#include <QPointer>
#include <QProcess>

namespace blockscope::test {
namespace {

using namespace testing;

class FullDiskInWindow : public SourceWindow {
protected:
    FullDiskInWindow() { open(simulated("lost-update")); }

    /// `save` writes `name`, and returns when it has or has failed. It is tried on a full disk, then with
    /// room.
    void expectSafeSave(const std::string& name, const std::function<void()>& save) {
        SCOPED_TRACE(name);
        const auto contents = [this] {
            std::map<std::string, std::string> files;
            for (const std::string& each : everythingIn(folder.path()))
                files[each] = std::filesystem::is_directory(folder.pathOf(each))
                                  ? ""
                                  : readWholeFile(folder.pathOf(each));
            return files;
        };
        const auto before = contents();
        const RunPointer shown = selection().run();
        {
            const FullDisk full(20);
            save();
        }
        EXPECT_TRUE(contents() == before) << PrintToString(everythingIn(folder.path()));
        ASSERT_TRUE(showsProblem());
        EXPECT_THAT(textOf("cause"), AllOf(Says(name), Not(Says(".part"))));
        EXPECT_THAT(textOf("nextStep"), Says("Make room"));
        EXPECT_EQ(selection().run(), shown);
        clickButton(window, "Dismiss");
        save();
        EXPECT_FALSE(showsProblem());
        EXPECT_FALSE(contents() == before);
    }

    [[nodiscard]] QString pathOf(const std::string& name) const {
        return QString::fromStdString(folder.pathOf(name));
    }

    TemporaryFolder folder;
};

TEST_F(FullDiskInWindow, AFigureOrATraceLeavesNoFile) {
    for (const std::string name : {"figure.png", "figure.pdf", "run.bstrace"}) {
        expectSafeSave(name, [&] {
            const QSignalSpy saved(child<ExportMenu>(window), &ExportMenu::exported);
            answering({pathOf(name)}, [&] {
                press(Qt::Key_S, Qt::ControlModifier | Qt::ShiftModifier);
                EXPECT_TRUE(QTest::qWaitFor([&] { return !saved.empty() || showsProblem(); }, kPatienceMs));
            });
        });
    }
}

TEST_F(FullDiskInWindow, ALessonKeepsItsFileAndItsChanges) {
    folder.write("talk.toml", "format = 1\n[[step]]\ntarget = 'scan'\nbackend = 'sim'\n");
    drop({pathOf("talk.toml")});
    awaitPicture();
    ASSERT_EQ(workspace.lesson()->file(), pathOf("talk.toml"));
    press(Qt::Key_L, Qt::ControlModifier);
    awaitPicture();
    clickButton(*child<QDialog>(window), "Close");
    expectSafeSave("talk.toml", [this] {
        EXPECT_TRUE(workspace.lesson()->isModified());
        clickInMenu("Lesson", "Save");
    });
    EXPECT_EQ(loadLesson(pathOf("talk.toml")).steps.size(), 2);
}

TEST_F(FullDiskInWindow, AnEditedSourceKeepsItsFileAndItsEdits) {
    copyBuiltInScenario("lost-update", {}, folder.pathOf("own"));
    open(simulated(folder.pathOf("own")));
    retypeLine(2, "// mine");
    expectSafeSave("lost_update.cu", [this] { answering({}, [this] { clickButton(panel(), "Save"); }); });
    EXPECT_THAT(readWholeFile(folder.pathOf("own/lost_update.cu")), HasSubstr("// mine"));
}

class CompilingWindow : public FullDiskInWindow {
protected:
    void SetUp() override {
        if (!compilerStatus().available)
            GTEST_SKIP() << "There is no NVRTC.";
    }

    /// Runs the scenario with `statement` in place of its update, and then as it was.
    void expectSurvived(const std::string& statement, const std::string& declarations,
                        const std::string& verdict) {
        RunRequest request = simulated("lost-update");
        std::string text = selection().run()->trace.sources.front().text;
        const std::string update = "*sum += part;";
        request.edits["lost_update.cu"] =
            declarations + text.replace(text.find(update), update.size(), statement);
        request.parameters["threads"] = 64;
        request.maxEvents = 50'000;
        open(request);
        EXPECT_FALSE(showsProblem()) << textOf("cause").toStdString();
        EXPECT_THAT(verdicts(), Contains(Says(verdict)));
        open(simulated("lost-update"));
        EXPECT_EQ(numbersInHeatmap(1), "28");
    }
};

TEST_F(CompilingWindow, ACopyOfAScenarioOnAFullDiskLeavesNoFolder) {
    retypeLine(2, "// mine");
    expectSafeSave("my-sum",
                   [this] { answering({pathOf("my-sum")}, [this] { clickButton(panel(), "Save copy"); }); });
}

TEST_F(CompilingWindow, ADeadlockInABarrierIsAHang) {
    expectSurvived(R"(if (id < 32) asm volatile("bar.sync 1, 64;"); else asm volatile("bar.sync 2, 64;");)",
                   "", "The kernel hangs");
}

TEST_F(CompilingWindow, EndlessRecursionOverflowsTheStack) {
    expectSurvived(
        "*sum = f(id, -1);",
        "__device__ int f(int n, int end) { return n == end ? 1 : f(n + 1, end) + f(n + 2, end); }",
        "The stack overflowed");
}

TEST_F(CompilingWindow, EndlessPrintingFillsTheLog) {
    expectSurvived(R"(for (unsigned i = 0;; ++i) printf("%u\n", i);)", "", "Check incomplete");
}

TEST_F(SourceWindow, ADroppedScenarioFileMayHaveAnyLetterCase) {
    const PtxScenario scenario;
    std::filesystem::rename(scenario.pathOf("scenario.toml"), scenario.pathOf("Scenario.TOML"));
    open(simulated("lost-update"));
    workspace.openFiles({QString::fromStdString(scenario.pathOf("Scenario.TOML"))});
    awaitPicture();
    EXPECT_EQ(selection().run()->trace.sources.front().name, "kernels.ptx");
}

TEST_F(SourceWindow, LayingOutDeletesNoPanelSinceAPanelMayHaveCausedIt) {
    open(simulated("lost-update"));
    const QPointer timeline = child<QWidget>(window, "timelinePanel");
    selection().setConcealed(true);
    window.resize(1200, 700);
    EXPECT_TRUE(timeline);
    awaitPicture();
    EXPECT_FALSE(timeline);
}

TEST(EndingInMidRun, ClosingTheWindowLeavesNoProcess) {
    const PtxScenario scenario;
    // The first call starts the shell that removes the journal when this process ends.
    const ServerCommand server = ServerCommand::besideThisProgram();
    const std::size_t others = descendantsOf(getpid()).size();
    {
        Workspace workspace(server);
        MainWindow window(&workspace);
        window.show();
        workspace.start({.target = scenario.path(),
                         .variant = "endless",
                         .backend = Backend::Simulator,
                         .timeoutSeconds = 3600});
        workspace.trials()->start({});
        ASSERT_TRUE(
            QTest::qWaitFor([&] { return descendantsOf(getpid()).size() >= others + 2; }, kPatienceMs));
        EXPECT_TRUE(workspace.isBusy());
        EXPECT_TRUE(window.close());
    }
    EXPECT_EQ(descendantsOf(getpid()).size(), others);
}

TEST(EndingInMidRun, KillingTheWindowLeavesNoProcess) {
    const PtxScenario scenario;
    QProcess window;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("XDG_CONFIG_HOME", QString::fromStdString(scenario.path()));
    window.setProcessEnvironment(environment);
    window.start(QCoreApplication::applicationDirPath() + "/blockscope",
                 {QString::fromStdString(scenario.path()), "--variant", "endless", "--backend", "sim",
                  "--timeout", "3600"});
    std::vector<LiveProcess> started;
    ASSERT_TRUE(eventually([&] {
        started = descendantsOf(static_cast<pid_t>(window.processId()));
        return std::ranges::any_of(started, [](const LiveProcess& each) { return each.workSeconds > 0.3; });
    }));
    window.kill();
    window.waitForFinished();
    EXPECT_THAT(survivorsOf(started), IsEmpty());
}

} // namespace
} // namespace blockscope::test
