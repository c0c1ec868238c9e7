#include "app/gui/window/presenter_bar.h"

#include "app/gui/common/action_button.h"
#include "app/gui/window/lesson_menu.h"
#include "app/gui/window/page.h"
#include "app/session/compare/comparison.h"
#include "app/session/lesson/lesson_document.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/workspace.h"
#include "widgets/base/labels.h"
#include "widgets/header/run_header.h"
#include "widgets/header/verdict_chips.h"
#include "widgets/model/run_wording.h"

#include <QBoxLayout>

namespace blockscope {

PresenterBar::PresenterBar(const WindowParts& parts, RunHeader* header, QWidget* parent)
    : QWidget(parent), m_workspace(parts.workspace), m_header(header),
      m_origin(plainLabel({}, Theme::font(12), theme().muted)),
      m_place(plainLabel({}, Theme::font(12), theme().muted)),
      m_previous(actionButton(parts.lesson->previous())), m_reveal(actionButton(parts.lesson->reveal())),
      m_next(actionButton(parts.lesson->next())) {
    m_origin->setObjectName("origin");
    m_origin->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_place->setObjectName("place");
    auto* menus = new QMenu(tr("Menu"), this);
    for (QMenu* menu : parts.menus)
        menus->addMenu(menu);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(scaled(2), 0, 0, 0);
    row->setSpacing(scaled(2));
    row->addWidget(m_origin, 1);
    row->addWidget(m_place);
    row->addSpacing(scaled(4));
    for (QWidget* button : QWidgetList{m_previous, m_reveal, m_next, menuButton(menus),
                                       actionButton(parts.lesson->present())}) {
        button->setProperty("quiet", true);
        button->setFont(Theme::font(12));
        row->addWidget(button);
    }
    connect(m_workspace->presentation(), &Presentation::changed, this, &PresenterBar::refresh);
    connect(m_workspace->selection(), &Selection::runChanged, this, &PresenterBar::showOrigin);
    connect(m_workspace->comparison(), &Comparison::activeChanged, this, &PresenterBar::showOrigin);
    refresh();
}

void PresenterBar::refresh() {
    const Presentation& presentation = *m_workspace->presentation();
    const std::size_t steps = m_workspace->lesson()->lesson().steps.size();
    for (QWidget* part : {static_cast<QWidget*>(m_place), m_previous, m_next})
        part->setVisible(steps > 0);
    m_place->setText(tr("%1 of %2").arg(presentation.place().value_or(0) + 1).arg(steps));

    const LessonStep* step = presentation.shownStep();
    const LessonStep words = step ? *step : LessonStep();
    m_reveal->setVisible(words.hasRun());
    if (m_workspace->selection()->isConcealed())
        m_header->setCaption(qtText(words.title), words.question.empty()
                                                      ? tr("What will this code leave in memory?")
                                                      : qtText(words.question));
    else
        m_header->setCaption(qtText(words.title), qtText(words.caption));
    showOrigin();
}

void PresenterBar::showOrigin() {
    const Selection& selection = *m_workspace->selection();
    const LessonStep* step = m_workspace->presentation()->shownStep();
    QStringList parts;
    // The sides of a comparison say it themselves.
    if (selection.run() && (!step || step->hasRun()) &&
        (selection.isConcealed() || !m_workspace->comparison()->isActive()))
        for (const Chip& chip : originChips(selection.run()->whole()))
            parts << chip.text;
    m_origin->setToolTip(plainToolTip(parts.join(kSeparator)));
    const QString text = parts.value(0);
    m_origin->setText(
        m_origin->fontMetrics().elidedText(text, Qt::ElideRight, m_origin->width() - scaled(8)));
}

void PresenterBar::resizeEvent(QResizeEvent* /*event*/) {
    showOrigin();
}

} // namespace blockscope
