#include "app/gui/hand/hand_card.h"

#include "app/gui/hand/hand_buttons.h"
#include "app/gui/hand/hand_driver.h"
#include "app/gui/hand/hand_list.h"
#include "app/gui/hand/hand_status.h"
#include "gpu/support/wording.h"
#include "widgets/base/labels.h"
#include "widgets/model/selection.h"

#include <QPushButton>
#include <QVBoxLayout>

#include <algorithm>
#include <utility>

namespace blockscope {

HandCard::HandCard(HandDriver* driver, QWidget* parent)
    : Card(parent), m_driver(driver), m_buttons(new HandButtons(driver)), m_list(new HandList(driver)),
      m_message(paragraph({}, Theme::font(), theme().muted)),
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
    connect(m_start, &QPushButton::clicked, driver, &HandDriver::start);
    connect(driver, &HandDriver::changed, this, &HandCard::refresh);
    refresh();
}

void HandCard::resizeEvent(QResizeEvent* event) {
    Card::resizeEvent(event);
    // The rest is for the margins, and the tabs or the title.
    m_buttons->fitInto(width() - scaled(180));
    writeMessage();
}

void HandCard::focusInEvent(QFocusEvent* /*event*/) {
    // No focus proxy, which would take the buttons before the list out of Tab's way.
    m_list->setFocus();
}

void HandCard::showEvent(QShowEvent* event) {
    Card::showEvent(event);
    refresh();
}

void HandCard::writeMessage() {
    const RunPointer& run = m_driver->selection()->run();
    const bool isActive = m_driver->isActive();
    m_message->setAlignment(isActive ? Qt::AlignLeft | Qt::AlignTop : Qt::Alignment(Qt::AlignCenter));
    m_message->setWordWrap(!isActive);
    m_message->setFont(Theme::font(width() >= scaled(560) ? 16 : 13));
    setTextColor(*m_message, isActive ? theme().text : theme().muted);
    if (const QString obstacle = m_driver->obstacleToStart(); !isActive) {
        m_message->setText(!obstacle.isEmpty()
                               ? obstacle
                               : tr("A GPU may run warps in any order. Choose it yourself, one "
                                    "access at a time, and try to make the kernel go wrong."));
        return;
    }
    QStringList lines;
    if (run && run->trace.manual && !run->trace.isPaused() && !m_driver->selection()->isConcealed()) {
        const QFontMetrics metrics = m_message->fontMetrics();
        const int room = (height() - scaled(105)) / metrics.lineSpacing() - 1;
        for (const QString& access : lastAccessesOf(*run, std::max(1, room)))
            lines << metrics.elidedText("    " + access, Qt::ElideRight, width() - scaled(30));
        lines.prepend(lines.isEmpty() ? tr("The run made no access.")
                                      : tr("The run's last accesses, in order:"));
    }
    m_message->setText(lines.join('\n'));
}

void HandCard::refresh() {
    const RunPointer& run = m_driver->selection()->run();
    const bool isActive = m_driver->isActive();
    const bool showsRows = run && run->trace.isPaused() && (isActive || run->origin == Origin::File);
    const QString moves = QString::fromStdString(counted(std::ssize(m_driver->moves()), "move"));
    setTitle(showsRows ? tr("Who goes next?") : tr("Be the scheduler"), isActive ? moves : tr("Scheduler"));

    const bool hadKeyboard = m_start->hasFocus() || m_message->hasFocus() || m_list->hasFocus();
    m_list->setVisible(showsRows);
    m_message->setVisible(!showsRows);
    m_start->setVisible(!isActive && m_driver->obstacleToStart().isEmpty());
    m_buttons->setVisible(isActive);
    m_status->setVisible(isActive || showsRows);
    if (hadKeyboard || (showsRows && isVisible() && std::exchange(m_driver->outline().wantsKeyboard, false)))
        (showsRows ? static_cast<QWidget*>(m_list) : m_message)->setFocus();
    writeMessage();

    const HandStatus status = handStatusOf(*m_driver);
    m_status->setText(status.text);
    m_status->setStyleSheet(
        QString("QLabel { color: %1; background: %2; border-radius: %3px; padding: %3px; }")
            .arg((status.tone == Tone::Neutral ? theme().text : theme().ink(status.tone)).name(),
                 (status.tone == Tone::Neutral ? theme().page : theme().wash(status.tone)).name())
            .arg(scaled(5)));
}

} // namespace blockscope
