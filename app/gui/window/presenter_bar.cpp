#include "app/gui/window/presenter_bar.h"

#include "app/gui/common/action_button.h"
#include "app/gui/window/lesson_menu.h"
#include "app/session/lesson/lesson_document.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/workspace.h"
#include "widgets/base/labels.h"
#include "widgets/header/run_header.h"
#include "widgets/model/run_wording.h"

#include <QBoxLayout>

namespace blockscope {

PresenterBar::PresenterBar(Workspace* workspace, const LessonMenu& menu, RunHeader* header, QWidget* parent)
    : QWidget(parent), m_workspace(workspace), m_header(header),
      m_place(plainLabel({}, Theme::font(), theme().muted)), m_previous(actionButton(menu.previous())),
      m_next(actionButton(menu.next())) {
    m_place->setObjectName("place");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(scaled(4));
    row->addWidget(m_place);
    row->addSpacing(scaled(4));
    row->addWidget(m_previous);
    row->addWidget(actionButton(menu.reveal()));
    row->addWidget(m_next);
    connect(workspace->presentation(), &Presentation::changed, this, &PresenterBar::refresh);
    refresh();
}

void PresenterBar::refresh() {
    const Presentation& presentation = *m_workspace->presentation();
    const Lesson& lesson = m_workspace->lesson()->lesson();
    const std::size_t place = presentation.place().value_or(0);
    for (QWidget* part : {static_cast<QWidget*>(m_place), m_previous, m_next})
        part->setVisible(!lesson.steps.empty());
    m_place->setText(tr("%1 of %2").arg(place + 1).arg(lesson.steps.size()));
    std::uint64_t before = 0;
    std::uint64_t all = 0;
    for (std::size_t index = 0; index < lesson.steps.size(); ++index) {
        before += index < place ? lesson.steps[index].minutes : 0;
        all += lesson.steps[index].minutes;
    }
    m_place->setToolTip(all == 0 ? QString() : tr("Planned for minute %1 of %2").arg(before).arg(all));

    const LessonStep* step = presentation.shownStep();
    const LessonStep words = step ? *step : LessonStep();
    QString text = qtText(words.caption);
    if (m_workspace->selection()->isConcealed())
        text = words.question.empty() ? tr("What will this code leave in memory?") : qtText(words.question);
    m_header->setCaption(qtText(words.title), text);
}

} // namespace blockscope
