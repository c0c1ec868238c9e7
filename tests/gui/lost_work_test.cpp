#include "app/gui/editor/edit_dialogs.h"
#include "app/gui/export/export_menu.h"
#include "app/gui/window/lesson_menu.h"
#include "app/session/lesson/lesson_document.h"
#include "gpu/compile/compiler.h"
#include "gpu/scenario/scenario_copy.h"
#include "tests/gui/inspection.h"
#include "tests/gui/source_window.h"
#include "tests/harness/temporary_folder.h"

#include <QCheckBox>

namespace blockscope::test {
namespace {

using namespace testing;

class LostWork : public SourceWindow {
protected:
    static constexpr std::string_view kCommentedLesson =
        "# Week 3\r\nformat = 1\r\ntitle = 'Races' # short\r\n\r\n# Ask first\r\n[[step]]\r\n"
        "target = 'lost-update'\r\ndevice_model = 'classroom'\r\ncaption = 'Before' # reword\r\n";

    void openAndChangeLesson() {
        writeWholeFile(lessonFile, kCommentedLesson);
        ASSERT_TRUE(child<LessonMenu>(window)->openLesson(QString::fromStdString(lessonFile)));
        awaitPicture();
        workspace.lesson()->edit([](Lesson& lesson) { lesson.steps.at(0).caption = "After"; });
    }

    void saveLesson() {
        for (QAction* action : child<LessonMenu>(window)->actions())
            if (action->text() == "Save")
                action->trigger();
    }

    TemporaryFolder folder;
    const std::string lessonFile = folder.pathOf("week3.toml");
    const QString recoveryFolder = QString::fromStdString(folder.pathOf("recovery"));
};

TEST_F(LostWork, SavingALessonKeepsItsCommentsAlsoThoseAddedMeanwhile) {
    openAndChangeLesson();
    std::string text = std::string(kCommentedLesson) + "# Added outside\r\n";
    writeWholeFile(lessonFile, text);
    answering({}, [this] { saveLesson(); });
    EXPECT_EQ(readWholeFile(lessonFile).size(), text.size() - 1);
    EXPECT_THAT(readWholeFile(lessonFile),
                AllOf(StartsWith("# Week 3\r\nformat = 1\r\ntitle = 'Races' # short\r\n\r\n# Ask first\r\n"),
                      HasSubstr("caption = \"After\" # reword\r\n"), EndsWith("# Added outside\r\n")));
}

TEST_F(LostWork, SavingALessonAsksBeforeItOverwritesAnotherChange) {
    openAndChangeLesson();
    const std::string theirs = std::string(kCommentedLesson) + "minutes = 5\r\n";
    writeWholeFile(lessonFile, theirs);
    EXPECT_THAT(answering({"Cancel"}, [this] { saveLesson(); }),
                Says("Something else has changed week3.toml"));
    EXPECT_EQ(readWholeFile(lessonFile), theirs);
    EXPECT_TRUE(workspace.lesson()->isModified());
    answering({"Overwrite"}, [this] { saveLesson(); });
    EXPECT_EQ(loadLesson(QString::fromStdString(lessonFile)), workspace.lesson()->lesson());
    answering({}, [this] { saveLesson(); });
}

TEST_F(LostWork, TheShippedLessonsAreSavedAsTheyWereTyped) {
    for (const QString& id : builtInLessons()) {
        LessonDocument document;
        document.replace(StoredLesson::load(id));
        document.saveAs(QString::fromStdString(lessonFile));
        EXPECT_EQ(readWholeFile(lessonFile), StoredLesson::load(id).bytes);
        document.edit([](Lesson& lesson) {
            std::ranges::reverse(lesson.steps);
            for (LessonStep& step : lesson.steps)
                ++step.minutes;
        });
        document.saveAs(document.file());
        EXPECT_EQ(loadLesson(document.file()), document.lesson());
    }
}

TEST_F(LostWork, NeitherAnExportNorALessonReplacesAFileOfTheRun) {
    copyBuiltInScenario("lost-update", {}, folder.pathOf("own"));
    const std::string description = folder.pathOf("own/scenario.toml");
    const std::string before = readWholeFile(description);
    std::filesystem::create_symlink(description, folder.pathOf("events.csv"));
    open(simulated(folder.pathOf("own")));
    clickInMenu("Export", "Events as CSV");
    auto* dialog = child<QFileDialog>(window);
    dialog->setOption(QFileDialog::DontConfirmOverwrite);
    child<QLineEdit>(*dialog, "fileNameEdit")->setText(QString::fromStdString(folder.pathOf("events.csv")));
    clickButton(*dialog, "&Save");
    EXPECT_THAT(textOf("cause"), Says("an input of this run"));
    workspace.lesson()->edit(
        [this](Lesson& lesson) { lesson.steps.push_back({.view = {simulated(folder.pathOf("own"))}}); });
    EXPECT_THROW(workspace.lesson()->saveAs(QString::fromStdString(description)), Error);
    EXPECT_EQ(readWholeFile(description), before);
}

TEST_F(LostWork, EditsAndALessonThatWereNeverSavedAreOfferedToTheNextWindow) {
    copyBuiltInScenario("lost-update", {}, folder.pathOf("own"));
    const auto offer = [this](RecoveryCopy& recovery, const QStringList& answers) {
        return answering(answers, [&] {
            recovery.offerAbandoned(
                [this](const QStringList& names) { return EditDialogs(&window).askToRestore(names); });
        });
    };
    Workspace next(ServerCommand::besideThisProgram());
    RecoveryCopy recovery(recoveryFolder, &next);
    {
        const RecoveryCopy dying(recoveryFolder, &workspace);
        openAndChangeLesson();
        open(simulated(folder.pathOf("own")));
        retypeLine(2, "// mine");
        offer(recovery, {}); // Its window still lives.
    }
    folder.write("own/lost_update.cu", "// theirs\n");
    EXPECT_THAT(offer(recovery, {"Later"}), Says("lost_update.cu, week3.toml"));
    offer(recovery, {"Restore"});
    offer(recovery, {});

    const DraftSet& restored = next.edits()->sets().front();
    EXPECT_EQ(restored.edits(), workspace.edits()->sets().front().edits());
    EXPECT_THAT(restored.changedOnDisk(), ElementsAre("lost_update.cu"));
    EXPECT_EQ(next.lesson()->lesson(), workspace.lesson()->lesson());
    EXPECT_TRUE(next.lesson()->isModified());
    EXPECT_EQ(next.lesson()->file().toStdString(), lessonFile);
    EXPECT_EQ(QDir(recoveryFolder).entryList({"*.json"}).size(), 1) << "they are still unsaved";
    recovery.discard();
    EXPECT_TRUE(QDir(recoveryFolder).isEmpty());
}

TEST_F(LostWork, TheRecoveryCopyGoesOnceNothingIsUnsaved) {
    const RecoveryCopy recovery(recoveryFolder, &workspace);
    open(simulated("lost-update"));
    retypeLine(2, "// mine");
    EXPECT_FALSE(QDir(recoveryFolder).isEmpty());
    answering({"Discard"}, [this] { clickButton(panel(), "Revert"); });
    EXPECT_TRUE(QDir(recoveryFolder).isEmpty());
}

TEST_F(LostWork, AnEditedReferenceCountsOnlyOnceTheUserSaysSo) {
    if (!compilerStatus().available)
        GTEST_SKIP() << "There is no NVRTC.";
    open(simulated("lost-update"));
    retypeLine(lineWith(source(), "data[i] = i % 1024;"), "data[i] = 0;");
    runEdits();
    EXPECT_THAT(verdicts(), Contains(Says("wrong")));
    EXPECT_THAT(textOf("editStatus"), Says("unedited"));
    EXPECT_THAT(layoutFaults(panel()), IsEmpty());
    EXPECT_THAT(answering({"Cancel"}, [this] { clickButton(panel(), "Save copy"); }), Says("reference"));
    child<QCheckBox>(panel(), "expectFromEdits")->click();
    awaitPicture();
    EXPECT_THAT(verdicts(), Contains(Says("right")));
}

} // namespace
} // namespace blockscope::test
