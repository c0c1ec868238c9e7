#include "app/gui/window/speaker_notes.h"

#include "app/gui/common/action_button.h"
#include "app/gui/window/lesson_menu.h"
#include "app/session/lesson/lesson_document.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/workspace.h"
#include "widgets/base/labels.h"
#include "widgets/base/theme_scope.h"
#include "widgets/model/run_wording.h"

#include <QBoxLayout>
#include <QGuiApplication>
#include <QPlainTextEdit>

namespace blockscope {

SpeakerNotes::SpeakerNotes(Workspace* workspace, const LessonMenu& menu, QWidget* window)
    : QWidget(window, Qt::Window), m_workspace(workspace) {
    // The projector's text size is not for this screen.
    const ThemeScope scope(ThemeSettings{themeSettings().shade, 125});
    keepTheme(*this);
    setWindowTitle(tr("Speaker notes"));
    setAttribute(Qt::WA_DeleteOnClose);
    setAttribute(Qt::WA_ShowWithoutActivating);
    addActions({menu.next(), menu.previous(), menu.reveal(), menu.present(), menu.notes()});
    m_title = paragraph({}, Theme::strongFont(20));
    m_time = plainLabel({}, Theme::font(14), theme().muted);
    m_answer = paragraph({}, Theme::font(16), theme().accent);
    m_answer->setObjectName("answer");
    m_next = paragraph({}, Theme::font(14), theme().muted);
    m_next->setObjectName("upNext");
    m_notes = new QPlainTextEdit;
    m_notes->setAccessibleName(tr("Notes"));
    m_notes->setReadOnly(true);
    m_notes->setFont(Theme::font(18));
    m_notes->setProperty("field", true);
    auto* swap = new QPushButton(tr("Swap screens"));
    swap->setEnabled(QGuiApplication::screens().size() > 1);

    auto* buttons = new QHBoxLayout;
    buttons->addWidget(m_time, 1);
    for (QPushButton* button : {swap, actionButton(menu.previous()), actionButton(menu.next())})
        buttons->addWidget(button);
    auto* column = new QVBoxLayout(this);
    column->setSpacing(scaled(8));
    column->addWidget(m_title);
    column->addWidget(m_answer);
    column->addWidget(m_notes, 1);
    column->addWidget(m_next);
    column->addLayout(buttons);
    resize(scaled(720), scaled(440));

    auto* clock = new QTimer(this);
    clock->callOnTimeout(this, &SpeakerNotes::showTime);
    clock->start(std::chrono::seconds(5));
    connect(swap, &QPushButton::clicked, this, &SpeakerNotes::wantsSwap);
    connect(workspace->presentation(), &Presentation::changed, this, &SpeakerNotes::refresh);
    refresh();
}

void SpeakerNotes::refresh() {
    const std::vector<LessonStep>& steps = m_workspace->lesson()->lesson().steps;
    const std::size_t place = m_workspace->presentation()->place().value_or(0);
    const LessonStep step = place < steps.size() ? steps[place] : LessonStep();
    const bool asks = m_workspace->selection()->isConcealed();
    m_title->setText(tr("%1 of %2: %3").arg(place + 1).arg(steps.size()).arg(qtText(step.title)));
    m_answer->setText((asks ? tr("Still hidden: %1") : QString("%1")).arg(qtText(step.caption)));
    if (m_notes->toPlainText() != qtText(step.notes))
        m_notes->setPlainText(qtText(step.notes));
    m_next->setText(place + 1 < steps.size() ? tr("Next: %1").arg(qtText(steps[place + 1].title))
                                             : tr("This is the last step."));
    showTime();
}

void SpeakerNotes::showTime() {
    const Presentation& presentation = *m_workspace->presentation();
    const std::vector<LessonStep>& steps = m_workspace->lesson()->lesson().steps;
    std::uint64_t before = 0;
    std::uint64_t all = 0;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        before += index < presentation.place() ? steps[index].minutes : 0;
        all += steps[index].minutes;
    }
    const QString spent = tr("Minute %1").arg(presentation.timeSpent().count());
    m_time->setText(all == 0 ? spent : tr("%1; planned: %2 of %3").arg(spent).arg(before).arg(all));
}

} // namespace blockscope
