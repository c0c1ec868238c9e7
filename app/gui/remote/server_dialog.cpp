#include "app/gui/remote/server_dialog.h"

#include "app/gui/common/action_button.h"
#include "app/session/remote/remote_control.h"
#include "widgets/base/labels.h"

#include <QAction>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace blockscope {
namespace {

void addServerField(QFormLayout& form, QLineEdit* field, const char* id, const QString& name,
                    const QString& example) {
    field->setObjectName(id);
    field->setAccessibleName(name);
    field->setPlaceholderText(example);
    field->setProperty("field", true);
    form.addRow(name, field);
}

} // namespace

ServerDialog::ServerDialog(RemoteControl* remote, QWidget* parent)
    : QDialog(parent), m_remote(remote), m_host(new QLineEdit), m_runner(new QLineEdit),
      m_program(new QLineEdit), m_refusal(paragraph({}, Theme::font(), theme().bad)) {
    setWindowTitle(tr("Connect to a GPU server"));
    setAttribute(Qt::WA_DeleteOnClose);
    auto* form = new QFormLayout;
    addRecent(*form);
    addServerField(*form, m_host, "host", tr("Server"), tr("me@gpu.example.edu, or a name in ~/.ssh/config"));
    addServerField(*form, m_runner, "runner", tr("Runner"), tr("On a cluster: srun --gres=gpu:1"));
    addServerField(*form, m_program, "remoteCli", tr("blockscope-cli"),
                   tr("Its path there, if not on PATH or in ~/blockscope/bin"));
    m_refusal->setObjectName("refusal");
    m_refusal->hide();
    auto* buttons = new QDialogButtonBox;
    QPushButton* go = buttons->addButton(tr("Connect"), QDialogButtonBox::AcceptRole);
    go->setObjectName("primary");
    go->setDefault(true);
    buttons->addButton(tr("Cancel"), QDialogButtonBox::RejectRole);

    auto* column = new QVBoxLayout(this);
    column->setSpacing(scaled(10));
    column->addWidget(
        paragraph(tr("Blockscope logs in with your own ssh keys and settings, and sends the files "
                     "that each run needs. It gives the GPU back while you are not using it."),
                  Theme::font(), theme().muted));
    column->addLayout(form);
    column->addWidget(m_refusal);
    column->addStretch(1);
    column->addWidget(buttons);
    resize(scaled(540), heightForWidth(scaled(540)));

    if (remote->server()->isChosen())
        showAddress(remote->server()->options().address);
    else if (!remote->recent().empty())
        showAddress(remote->recent().front());
    m_host->setFocus();
    connect(buttons, &QDialogButtonBox::accepted, this, &ServerDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

QAction* ServerDialog::addCommandTo(QWidget* window, RemoteControl* remote) {
    QAction* command = addCommand(window, tr("Connect to a GPU server..."), {Qt::CTRL | Qt::Key_G});
    connect(command, &QAction::triggered, remote, &RemoteControl::askForServer);
    connect(remote, &RemoteControl::wantsServer, window,
            [window, remote] { (new ServerDialog(remote, window))->open(); });
    return command;
}

void ServerDialog::addRecent(QFormLayout& form) {
    const std::vector<RemoteAddress> recent = m_remote->recent();
    if (recent.empty())
        return;
    auto* list = new QComboBox;
    list->setObjectName("recentServers");
    list->setAccessibleName(tr("Recent servers"));
    list->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    for (const RemoteAddress& address : recent)
        list->addItem(QString::fromStdString(address.host + " " + address.runner).trimmed());
    connect(list, &QComboBox::activated, this, [this, recent](int row) { showAddress(recent.at(row)); });
    form.addRow(tr("Recent"), list);
}

void ServerDialog::showAddress(const RemoteAddress& address) {
    m_host->setText(QString::fromStdString(address.host));
    m_runner->setText(QString::fromStdString(address.runner));
    m_program->setText(QString::fromStdString(address.program));
}

void ServerDialog::accept() {
    const auto typed = [](const QLineEdit* field) { return field->text().trimmed().toStdString(); };
    const RemoteAddress address{typed(m_host), typed(m_runner), typed(m_program)};
    try {
        if (!address.isSet())
            throw Error("Name a server, a runner or both.", "");
        m_remote->connectTo(address);
        QDialog::accept();
    } catch (const Error& error) {
        m_refusal->setText(QString::fromUtf8(error.what()));
        m_refusal->show();
        resize(width(), std::max(height(), heightForWidth(width())));
    }
}

} // namespace blockscope
