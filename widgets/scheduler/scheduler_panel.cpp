#include "widgets/scheduler/scheduler_panel.h"

#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"
#include "widgets/scheduler/scheduler_buttons.h"
#include "widgets/scheduler/scheduler_list.h"
#include "widgets/scheduler/scheduler_source.h"
#include "widgets/scheduler/scheduler_status.h"

#include <QPushButton>
#include <QVBoxLayout>

#include <algorithm>
#include <utility>

namespace blockscope {

SchedulerPanel::SchedulerPanel(SchedulerSource* schedule, QWidget* parent)
    : Panel(parent), m_schedule(schedule), m_buttons(new SchedulerButtons(schedule)),
      m_list(new SchedulerList(schedule)), m_message(paragraph({}, Theme::font(), theme().muted)),
      m_start(new QPushButton(tr("Schedule by hand"))), m_status(paragraph({}, Theme::font())) {
    m_message->setObjectName("handMessage");
    m_message->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_start->setObjectName("primary");
    m_status->setObjectName("handStatus");
    addControl(m_buttons);
    body()->setSpacing(scaled(4));
    body()->addWidget(m_list, 1);
    body()->addWidget(m_message, 1);
    body()->addWidget(m_start);
    body()->addWidget(m_status);
    connect(m_start, &QPushButton::clicked, schedule, &SchedulerSource::start);
    connect(schedule, &SchedulerSource::changed, this, &SchedulerPanel::refresh);
    refresh();
}

void SchedulerPanel::resizeEvent(QResizeEvent* event) {
    Panel::resizeEvent(event);
    // The rest is for the margins, and the tabs or the title.
    m_buttons->fitInto(width() - scaled(180));
    writeMessage();
}

void SchedulerPanel::focusInEvent(QFocusEvent* /*event*/) {
    // No focus proxy, which would take the buttons before the list out of Tab's way.
    m_list->setFocus();
}

void SchedulerPanel::showEvent(QShowEvent* event) {
    Panel::showEvent(event);
    refresh();
}

void SchedulerPanel::writeMessage() {
    const RunPointer& run = m_schedule->selection()->run();
    const bool isActive = m_schedule->isActive();
    m_message->setAlignment(isActive ? Qt::AlignLeft | Qt::AlignTop : Qt::Alignment(Qt::AlignCenter));
    m_message->setWordWrap(!isActive);
    m_message->setFont(Theme::font(width() >= scaled(560) ? 16 : 13));
    setTextColor(*m_message, isActive ? theme().text : theme().muted);
    if (const QString obstacle = m_schedule->obstacleToStart(); !isActive) {
        m_message->setText(!obstacle.isEmpty()
                               ? obstacle
                               : tr("A GPU may run warps in any order. Choose it yourself, one "
                                    "access at a time, and try to make the kernel go wrong."));
        return;
    }
    QStringList lines;
    if (run && run->trace.manual && !run->trace.isPaused() && !m_schedule->selection()->isConcealed()) {
        const QFontMetrics metrics = m_message->fontMetrics();
        const int room = (height() - scaled(105)) / metrics.lineSpacing() - 1;
        for (const QString& access : lastAccessesOf(*run, std::max(1, room)))
            lines << metrics.elidedText("    " + access, Qt::ElideRight, width() - scaled(30));
        lines.prepend(lines.isEmpty() ? tr("The run made no access.")
                                      : tr("The run's last accesses, in order:"));
    }
    m_message->setText(lines.join('\n'));
}

void SchedulerPanel::refresh() {
    const RunPointer& run = m_schedule->selection()->run();
    const bool isActive = m_schedule->isActive();
    const bool showsRows = run && run->trace.isPaused() && (isActive || run->origin == Origin::File);
    const QString moves = countedText(std::ssize(m_schedule->moves()), "move");
    setTitle(showsRows ? tr("Who goes next?") : tr("Be the scheduler"), isActive ? moves : tr("Scheduler"));

    const bool hadKeyboard = m_start->hasFocus() || m_message->hasFocus() || m_list->hasFocus();
    m_list->setVisible(showsRows);
    m_message->setVisible(!showsRows);
    m_start->setVisible(!isActive && m_schedule->obstacleToStart().isEmpty());
    m_buttons->setVisible(isActive);
    m_status->setVisible(isActive || showsRows);
    if (hadKeyboard ||
        (showsRows && isVisible() && std::exchange(m_schedule->outline().wantsKeyboard, false)))
        (showsRows ? static_cast<QWidget*>(m_list) : m_message)->setFocus();
    writeMessage();

    const SchedulerStatus status = schedulerStatusOf(*m_schedule);
    m_status->setText(status.text);
    m_status->setStyleSheet(
        QString("QLabel { color: %1; background: %2; border-radius: %3px; padding: %3px; }")
            .arg((status.tone == Tone::Neutral ? theme().text : theme().ink(status.tone)).name(),
                 (status.tone == Tone::Neutral ? theme().page : theme().wash(status.tone)).name())
            .arg(scaled(5)));
}

} // namespace blockscope
