#include "app/gui/editor/edit_dialogs.h"
#include "app/session/settings/appearance.h"
#include "gpu/compile/compiler.h"
#include "gpu/compile/program_build.h"
#include "gpu/scenario/scenario_copy.h"
#include "gpu/trace/trace_file.h"
#include "tests/gui/inspection.h"
#include "tests/gui/source_window.h"
#include "tests/harness/temporary_folder.h"

namespace blockscope::test {
namespace {

using namespace testing;

/// Edits that are never compiled.
class Drafting : public SourceWindow {
protected:
    Drafting() {
        open(simulated("lost-update"));
        original = source()->toPlainText();
        update = lineWith(source(), "*sum += part;");
    }

    void visit(const QString& scenario) {
        pickScenario(scenario);
        awaitPicture();
    }

    [[nodiscard]] QString lineText(std::uint32_t line) const {
        return source()->toPlainText().split('\n').value(line - 1);
    }
    [[nodiscard]] QString textThatRan() const {
        return QString::fromStdString(selection().run()->trace.sources.front().text);
    }

    TemporaryFolder folder;
    QString original;
    std::uint32_t update = 0;
    const QString atomic = "    atomicAdd(sum, part);";
};

class Editing : public Drafting {
protected:
    void SetUp() override {
        if (!compilerStatus().available)
            GTEST_SKIP() << "There is no NVRTC.";
    }
};

TEST_F(Drafting, KeysChangeTheTextOnlyWhileEditingAndEachWordCanBeUndone) {
    clickLine(source(), update);
    typeKeys("xyz");
    EXPECT_EQ(source()->toPlainText(), original);

    clickButton(panel(), "Edit");
    typeKeys("\nif (k) {\nsum[0], k.x;\n}");
    EXPECT_THAT(source()->toPlainText(), Says("*sum += part;\n    if (k) {\n        sum[0], k.x;\n    }\n}"));
    EXPECT_EQ(selection().moment(), std::nullopt) << "no key reached the timeline";
    const QString typed = source()->toPlainText();
    int undos = 0;
    for (; undos < 20 && source()->toPlainText() != original; ++undos)
        press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_THAT(undos, AllOf(Gt(3), Lt(12)));
    for (; undos > 0; --undos)
        press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
    EXPECT_EQ(source()->toPlainText(), typed);
    press(Qt::Key_Escape);
    EXPECT_TRUE(source()->isReadOnly());
    EXPECT_EQ(source()->toPlainText(), typed);
}

TEST_F(Drafting, MarksFollowTheirLinesAndLeaveThoseThatChange) {
    const QString role = noteAt(source(), update).role;
    ASSERT_FALSE(role.isEmpty());
    retypeLine(2, "// one\n// two\n");
    EXPECT_EQ(textOf("editStatus"), "Changed since this run.");
    EXPECT_EQ(noteAt(source(), update).role, "");
    EXPECT_EQ(noteAt(source(), lineWith(source(), "*sum += part;")).role, role);

    retypeLine(lineWith(source(), "*sum += part;"), atomic);
    for (const auto& [line, note] : source()->notes())
        EXPECT_EQ(note.role, "") << "other kernels have the same text, and line " << line << " is theirs";
}

TEST_F(Drafting, TheTextTheCursorAndUndoOutliveAThemeAndAnArrangement) {
    retypeLine(update, "mine");
    workspace.appearance()->switchShade();
    awaitPicture();
    workspace.arrangement()->setShows(PanelId::Source, false);
    awaitPicture();
    workspace.arrangement()->show(PanelId::Source);
    awaitPicture();
    typeKeys(" too");
    EXPECT_EQ(lineText(update), "mine too");
    press(Qt::Key_Z, Qt::ControlModifier);
    press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(source()->toPlainText(), original);
}

TEST_F(Drafting, TheEditorAndThePtxFitAtEveryTextSize) {
    retypeLine(update, "mine");
    for (const int percent : {100, 200}) {
        workspace.appearance()->choose({Shade::Dark, percent});
        workspace.arrangement()->show(PanelId::Source);
        for (int pane = 0; pane < 2; ++pane) {
            awaitPicture();
            EXPECT_THAT(layoutFaults(panel()), IsEmpty()) << percent;
            EXPECT_THAT(source()->isReadOnly() ? accessFaults(window) : QStringList(), IsEmpty())
                << "Tab is for the text while it is edited";
            press(Qt::Key_P, Qt::ControlModifier);
            press(Qt::Key_Escape);
        }
    }
}

TEST_F(Drafting, RevertAndClosingAskFirst) {
    EXPECT_TRUE(workspace.edits()->mayClose(EditDialogs(&window)));
    retypeLine(update, "mine");
    EXPECT_THAT(answering({"Cancel"}, [this] { clickButton(panel(), "Revert"); }), Says("lost_update.cu"));
    EXPECT_EQ(lineText(update), "mine");
    answering({"Discard"}, [this] { clickButton(panel(), "Revert"); });
    EXPECT_EQ(source()->toPlainText(), original);

    retypeLine(update, "mine");
    visit("Block swap");
    EXPECT_THAT(answering({"Cancel"}, [this] { EXPECT_FALSE(window.close()); }), Says("lost_update.cu"));
    answering({"Save a copy...", QString::fromStdString(folder.pathOf("kept"))},
              [this] { EXPECT_TRUE(window.close()); });
    EXPECT_THAT(readWholeFile(folder.pathOf("kept/lost_update.cu")), HasSubstr("\nmine\n"));
}

TEST_F(Drafting, ATraceFilesSourceIsReadOnly) {
    saveTrace(selection().run()->trace, folder.pathOf("run.bstrace"));
    retypeLine(update, "mine");
    open({.target = folder.pathOf("run.bstrace")});
    EXPECT_EQ(source()->toPlainText(), original);
    EXPECT_FALSE(child<QWidget>(panel(), "edit")->isVisible());
    press(Qt::Key_E, Qt::ControlModifier);
    EXPECT_TRUE(source()->isReadOnly());
    press(Qt::Key_P, Qt::ControlModifier);
    EXPECT_THAT(ptx()->toPlainText(), Says("st.global.f32"));
    EXPECT_FALSE(child<QWidget>(panel(), "ptxBuild")->isVisible());
}

TEST_F(Editing, AFixTypedIntoTheKernelRunsIsCheckedAndIsNamedAsEdited) {
    ASSERT_THAT(verdicts(), Contains(Says("wrong")));
    retypeLine(update, atomic);
    runEdits();
    EXPECT_THAT(verdicts(), AllOf(Contains(Says("right")), Contains("No findings")));
    EXPECT_EQ(textThatRan(), source()->toPlainText());
    EXPECT_THAT(textOf("title"), Says("Edited: "));
    EXPECT_EQ(textOf("editStatus"), "Edited and run, not saved.");

    visit("Block swap");
    EXPECT_THAT(textOf("title"), Not(Says("Edited")));
    visit("Lost update");
    EXPECT_EQ(lineText(update), atomic);
    EXPECT_THAT(verdicts(), Contains("No findings"));
}

TEST_F(Editing, AnErrorStandsAtItsLineAndThePictureStays) {
    const RunPointer shown = selection().run();
    retypeLine(update, "    *sum += prat;");
    clickButton(panel(), "Run");
    awaitPicture();
    EXPECT_THAT(noteAt(source(), update).error, Says("\"prat\" is undefined"));
    EXPECT_TRUE(isInView(source(), update));
    EXPECT_FALSE(showsProblem());
    EXPECT_EQ(selection().run(), shown);

    visit("Block swap");
    visit("Lost update");
    EXPECT_EQ(panel().title(), "lost_update.cu") << "although the picture is still of another scenario";
    EXPECT_THAT(noteAt(source(), update).error, Says("prat"));
    retypeLine(update, atomic);
    EXPECT_THAT(textOf("editStatus"), Says("prat"));
    runEdits();
    EXPECT_THAT(verdicts(), Contains("No findings"));
    EXPECT_EQ(noteAt(source(), update).error, "");
}

TEST_F(Editing, WithThePaneOutOfSightTheBannerHasTheError) {
    retypeLine(update, "    *sum += prat;");
    workspace.arrangement()->setShows(PanelId::Source, false);
    awaitPicture();
    press(Qt::Key_F5);
    awaitPicture();
    EXPECT_TRUE(showsProblem());
}

TEST_F(Editing, AStepRunsItsOwnEditsAndSetsTheUsersAside) {
    RunRequest step = simulated("lost-update");
    const QString given = QString(original).replace("    *sum += part;", atomic);
    step.edits = {{"lost_update.cu", given.toStdString()}};
    retypeLine(update, "    *sum = part;");
    open(step);
    EXPECT_EQ(textThatRan(), given);
    EXPECT_EQ(source()->toPlainText(), given);
    type("threads", "4");
    awaitPicture();
    EXPECT_EQ(textThatRan(), given);
    open(simulated("lost-update"));
    EXPECT_EQ(textThatRan(), original);

    clickButton(panel(), "Bring back");
    awaitPicture();
    EXPECT_EQ(lineText(update), "    *sum = part;");
    EXPECT_EQ(textThatRan(), source()->toPlainText());
}

TEST_F(Editing, ABuiltInIsSavedAsAFolderThatOpensAndRuns) {
    type("threads", "4");
    awaitPicture();
    retypeLine(update, atomic);
    folder.write("taken", "precious");
    answering({QString::fromStdString(folder.pathOf("taken"))},
              [this] { clickButton(panel(), "Save copy"); });
    EXPECT_TRUE(showsProblem());
    EXPECT_EQ(readWholeFile(folder.pathOf("taken")), "precious");

    answering({QString::fromStdString(folder.pathOf("my-sum"))},
              [this] { press(Qt::Key_S, Qt::ControlModifier); });
    EXPECT_EQ(child<QComboBox>(window, "scenario")->currentText(), "my-sum");
    EXPECT_THAT(verdicts(), Contains("No findings"));
    EXPECT_THAT(textOf("title"), Not(Says("Edited")));
    EXPECT_EQ(workspace.form()->plan()->request.parameters.at("threads"), 4);
    answering({}, [this] { EXPECT_TRUE(workspace.edits()->mayClose(EditDialogs(&window))); });
    visit("Lost update");
    EXPECT_EQ(textThatRan(), original);
}

TEST_F(Editing, AFoldersFileIsSavedInPlaceAsItWasWrittenAndNotOverAnotherChangeUnasked) {
    namespace fs = std::filesystem;
    const auto windowsText = [](QString text) {
        return "\xEF\xBB\xBF" + text.replace("\n", "\r\n").toStdString();
    };
    const std::string path = folder.pathOf("own/lost_update.cu");
    copyBuiltInScenario("lost-update", {}, folder.pathOf("own"));
    writeWholeFile(path, windowsText(original));
    fs::permissions(path, fs::perms::owner_all | fs::perms::group_read);
    open(simulated(folder.pathOf("own")));

    retypeLine(update, atomic);
    runEdits();
    EXPECT_EQ(readWholeFile(path), windowsText(original)) << "running a scenario saves nothing";
    answering({}, [this] { clickButton(panel(), "Save"); });
    EXPECT_EQ(readWholeFile(path), windowsText(source()->toPlainText()));
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all | fs::perms::group_read);

    retypeLine(2, "// mine");
    const std::string theirs = "// theirs\n" + original.toStdString();
    writeWholeFile(path, theirs);
    EXPECT_THAT(answering({"Cancel"}, [this] { clickButton(panel(), "Save"); }),
                Says("Something else has changed lost_update.cu"));
    EXPECT_EQ(readWholeFile(path), theirs);
    answering({"Overwrite"}, [this] { clickButton(panel(), "Save"); });
    EXPECT_THAT(readWholeFile(path), AllOf(HasSubstr("// mine"), Not(HasSubstr("// theirs"))));
}

TEST_F(SourceWindow, AProgramThatNeverCompiledIsMendedInThePaneAndSaved) {
    if (nvccStatus().path.empty())
        GTEST_SKIP() << "There is no nvcc.";
    const TemporaryFolder folder;
    folder.write("lab.cu", "int main() {\n    int* none = nullptr;\n    return *nnoe;\n}\n");
    open(simulated(folder.pathOf("lab.cu")));
    EXPECT_FALSE(showsProblem());
    ASSERT_THAT(noteAt(source(), 3).error, Says("nnoe"));

    retypeLine(3, "    return *(volatile int*)none;");
    clickButton(panel(), "Save and run");
    awaitPicture();
    EXPECT_EQ(readWholeFile(folder.pathOf("lab.cu")), source()->toPlainText().toStdString());
    EXPECT_EQ(noteAt(source(), 3).role, "crashed");
}

class NoCompilerWindow : public SourceWindow {
protected:
    NoCompilerWindow() { qputenv("BLOCKSCOPE_NVRTC", "/nowhere/libnvrtc.so"); }
    ~NoCompilerWindow() override {
        if (before.isEmpty())
            qunsetenv("BLOCKSCOPE_NVRTC");
        else
            qputenv("BLOCKSCOPE_NVRTC", before);
    }

    const QByteArray before = qgetenv("BLOCKSCOPE_NVRTC");
};

TEST_F(NoCompilerWindow, AnEditSaysWhatToInstallAndRevertRunsAgain) {
    open(simulated("lost-update"));
    retypeLine(2, "// mine");
    runEdits();
    ASSERT_TRUE(showsProblem());
    EXPECT_THAT(textOf("cause"), Says("NVRTC was not found"));
    EXPECT_THAT(textOf("editStatus"), Says("did not run"));
    answering({"Discard"}, [this] { clickButton(panel(), "Revert"); });
    EXPECT_FALSE(showsProblem());
}

} // namespace
} // namespace blockscope::test
