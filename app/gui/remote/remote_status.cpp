#include "app/gui/remote/remote_status.h"

#include "app/session/remote/remote_control.h"
#include "widgets/base/labels.h"

#include <QGridLayout>
#include <QPushButton>

namespace blockscope {

RemoteStatus::RemoteStatus(RemoteControl* remote, QWidget* parent)
    : QWidget(parent), m_remote(remote), m_name(plainLabel({}, Theme::strongFont(12))),
      m_text(plainLabel({}, Theme::font(12), theme().muted)) {
    m_name->setObjectName("serverName");
    m_text->setObjectName("serverStatus");
    auto* leave = new QPushButton(tr("Disconnect"));
    leave->setFont(Theme::font(12));
    leave->setToolTip(tr("Give back the GPU or the place in the queue, and run on this machine"));
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(scaled(10), 0, scaled(6), 0);
    grid->setVerticalSpacing(0);
    grid->setHorizontalSpacing(scaled(4));
    for (QLabel* label : {m_name, m_text}) {
        // A long name must not widen the sidebar.
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        grid->addWidget(label, grid->count(), 0);
    }
    grid->addWidget(leave, 0, 1, 2, 1);
    grid->setColumnStretch(0, 1);
    connect(leave, &QPushButton::clicked, remote, &RemoteControl::leave);
    connect(remote, &RemoteControl::changed, this, &RemoteStatus::refresh);
    refresh();
}

void RemoteStatus::refresh() {
    constexpr int kWidestName = 108;
    const RemoteGpu& server = *m_remote->server();
    QString details = server.words();
    if (server.trouble())
        details = server.trouble()->cause;
    else if (server.state() == LinkState::Closed)
        details = tr("The next run on its GPU connects again.");
    else if (server.state() == LinkState::Ready && !details.isEmpty())
        details = tr("Its login printed this, which was skipped:\n%1").arg(details.left(2000));
    m_name->setText(m_name->fontMetrics().elidedText(server.name(), Qt::ElideRight, scaled(kWidestName)));
    m_name->setToolTip(plainToolTip(server.name()));
    m_text->setText(m_remote->statusText());
    m_text->setToolTip(details.isEmpty() ? QString() : plainToolTip(details));
    m_text->setAccessibleDescription(details);
    setTextColor(*m_text, server.trouble() ? theme().bad : theme().muted);
    setVisible(server.isChosen());
}

} // namespace blockscope
