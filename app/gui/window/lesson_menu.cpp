#include "app/gui/window/lesson_menu.h"

#include "app/gui/common/action_button.h"
#include "app/gui/common/dialogs.h"
#include "app/gui/window/lesson_dialog.h"
#include "app/session/lesson/lesson_document.h"
#include "app/session/settings/recent_files.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/view_restorer.h"
#include "app/session/workspace/workspace.h"
#include "gpu/support/error.h"
#include "widgets/model/run_wording.h"

#include <QPushButton>

namespace blockscope {

LessonMenu::LessonMenu(Workspace* workspace, QWidget* window)
    : QMenu(tr("Lesson"), window), m_workspace(workspace),
      m_present(addCommand(window, tr("Present"), {Qt::Key_F11},
                           tr("Full screen, with each result hidden until you reveal it"))),
      m_next(addCommand(window, tr("Next"), {Qt::Key_Right, Qt::Key_Space, Qt::Key_PageDown},
                        tr("Reveal the result, or go to the next step"))),
      m_previous(addCommand(window, tr("Previous"), {Qt::Key_Left, Qt::Key_PageUp}, tr("The step before"))),
      m_reveal(addCommand(window, tr("Reveal"), {Qt::CTRL | Qt::Key_R}, tr("Show or hide the result"))),
      m_notes(addCommand(window, tr("Speaker notes"), {Qt::CTRL | Qt::SHIFT | Qt::Key_N})) {
    setObjectName("lessonMenu");
    addPresentationKeys();
    addFileEntries();
    connect(workspace, &Workspace::wantsLesson, this, &LessonMenu::openLesson);
    connect(workspace->presentation(), &Presentation::changed, this, &LessonMenu::refresh);
    refresh();
}

void LessonMenu::addPresentationKeys() {
    Presentation* presentation = m_workspace->presentation();
    connect(m_present, &QAction::triggered, presentation, [presentation] {
        if (presentation->isOn())
            presentation->stop();
        else
            presentation->start();
    });
    connect(m_next, &QAction::triggered, presentation, &Presentation::next);
    connect(m_previous, &QAction::triggered, presentation, &Presentation::previous);
    connect(m_reveal, &QAction::triggered, presentation,
            [this, presentation] { presentation->setRevealed(m_workspace->selection()->isConcealed()); });
}

void LessonMenu::addFileEntries() {
    for (const QString& id : builtInLessons())
        addAction(tr("Present \"%1\"").arg(qtText(loadLesson(id).title)), this, [this, id] {
            if (openLesson(id))
                m_workspace->presentation()->start();
        });
    addAction(tr("Open..."), this, &LessonMenu::askForLesson);
    addSeparator();
    QAction* add = addCommand(parentWidget(), tr("Add this view"), {Qt::CTRL | Qt::Key_L});
    addAction(add);
    // The view is whole only once its run is visible.
    connect(add, &QAction::triggered, this, [this] { whenSettled(m_workspace, [this] { addView(); }); });
    const auto addWords = [this](const QString& text, const LessonStep& step) {
        addAction(text, this, [this, step] {
            showDialog();
            m_dialog->addStep(step);
        });
    };
    addWords(tr("Add a title"), {.title = tr("Title").toStdString(), .kind = StepKind::Title});
    addWords(tr("Add a summary"), {.title = tr("Summary").toStdString(), .kind = StepKind::Summary});
    addAction(m_notes);
    m_needingSteps = {m_notes, addAction(tr("Steps and captions..."), this, &LessonMenu::showDialog),
                      addAction(tr("Save"), this, [this] { save(false); }),
                      addAction(tr("Save as..."), this, [this] { save(true); }),
                      addAction(tr("Close"), this, [this] {
                          if (mayReplace())
                              m_workspace->lesson()->replace({});
                      })};
}

void LessonMenu::refresh() {
    const Presentation& presentation = *m_workspace->presentation();
    const std::size_t steps = m_workspace->lesson()->lesson().steps.size();
    const bool isConcealed = m_workspace->selection()->isConcealed();
    m_present->setText(presentation.isOn() ? tr("Leave") : tr("Present"));
    m_reveal->setText(isConcealed ? tr("Reveal") : tr("Hide"));
    m_reveal->setEnabled(presentation.isOn());
    // At other times the lists and the source keep these keys. At a lesson's ends they must not get them.
    m_next->setEnabled(presentation.isOn());
    m_previous->setEnabled(presentation.isOn());
    for (QAction* action : m_needingSteps)
        action->setEnabled(steps > 0);
}

bool LessonMenu::openLesson(const QString& name) {
    try {
        if (!mayRunProgramsOf(loadLesson(name)) || !mayReplace())
            return false;
        // Read again, since the last answer may have saved this very file.
        m_workspace->lesson()->replace(StoredLesson::load(name));
        if (!m_workspace->lesson()->file().isEmpty())
            m_workspace->recentFiles()->add({name});
        m_workspace->presentation()->goTo(0);
        return true;
    } catch (const Error& error) {
        m_workspace->report(Problem::of(error));
        return false;
    }
}

bool LessonMenu::mayRunProgramsOf(const Lesson& lesson) {
    QStringList programs;
    std::ranges::transform(programsOf(lesson), std::back_inserter(programs), qtText);
    return programs.isEmpty() ||
           PlainQuestion(
               parentWidget(),
               tr("This lesson compiles these programs and runs them with your rights:\n\n%1\n\nOpen it?")
                   .arg(programs.mid(0, 10).join('\n')),
               QMessageBox::Open | QMessageBox::Cancel, QMessageBox::Cancel)
                   .exec() == QMessageBox::Open;
}

bool LessonMenu::mayReplace() {
    if (!m_workspace->lesson()->isModified())
        return true;
    const int answer =
        PlainQuestion(parentWidget(), tr("The lesson has changes that are not saved."),
                      QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save)
            .exec();
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save(false));
}

bool LessonMenu::save(bool asksForName) {
    LessonDocument& document = *m_workspace->lesson();
    QString file = document.file();
    if (asksForName || file.isEmpty()) {
        QFileDialog dialog(parentWidget(), tr("Save the lesson"), file.isEmpty() ? "lesson.toml" : file,
                           tr("Lessons (*.toml)"));
        dialog.setAcceptMode(QFileDialog::AcceptSave);
        dialog.setDefaultSuffix("toml");
        if (dialog.exec() != QDialog::Accepted)
            return false;
        file = dialog.selectedFiles().value(0);
    }
    if (document.wouldOverwriteChanges(file)) {
        PlainQuestion question(
            parentWidget(),
            tr("Something else has changed %1 since it was opened.").arg(QFileInfo(file).fileName()),
            QMessageBox::Cancel);
        const QPushButton* overwrite = question.addButton(tr("Overwrite"), QMessageBox::DestructiveRole);
        QPushButton* elsewhere = question.addButton(tr("Save as..."), QMessageBox::AcceptRole);
        question.setDefaultButton(elsewhere);
        question.exec();
        if (question.clickedButton() != overwrite)
            return question.clickedButton() == elsewhere && save(true);
    }
    try {
        document.saveAs(file);
        m_workspace->recentFiles()->add({file});
        return true;
    } catch (const Error& error) {
        m_workspace->report(Problem::of(error));
        return false;
    }
}

void LessonMenu::askForLesson() {
    const QFileDialog* dialog = askForFileToOpen(parentWidget(), tr("Open a lesson"),
                                                 m_workspace->lesson()->file(), tr("Lessons (*.toml)"));
    connect(dialog, &QFileDialog::fileSelected, this, &LessonMenu::openLesson, Qt::QueuedConnection);
}

void LessonMenu::addView() {
    const std::optional<SavedView> view = captureView(*m_workspace);
    if (!view) {
        m_workspace->report({tr("There is no finished run to add to the lesson."),
                             tr("Add the view once its picture is there.")});
        return;
    }
    showDialog();
    m_dialog->addStep(
        {.caption = m_workspace->selection()->run()->whole().trace.subject.explanation, .view = *view});
}

void LessonMenu::showDialog() {
    if (!m_dialog) {
        m_dialog = new LessonDialog(m_workspace, parentWidget());
        connect(m_dialog, &LessonDialog::wantsSave, this, [this] { save(false); });
    }
    m_dialog->show();
    m_dialog->raise();
    m_dialog->activateWindow();
}

} // namespace blockscope
