#pragma once

#include <QDialog>

class QFormLayout;
class QLabel;
class QLineEdit;

namespace blockscope {

class RemoteControl;
struct RemoteAddress;

/// Asks which GPU server to connect to. It deletes itself when it closes.
class ServerDialog : public QDialog {
    Q_OBJECT

public:
    ServerDialog(RemoteControl* remote, QWidget* parent);

    /// Makes it open over `window` on a key, and whenever `remote` wants a server.
    [[nodiscard]] static QAction* addCommandTo(QWidget* window, RemoteControl* remote);

    /// Starts to connect, or says what is wrong with the address and stays open.
    void accept() override;

private:
    void addRecent(QFormLayout& form);
    void showAddress(const RemoteAddress& address);

    RemoteControl* m_remote;
    QLineEdit* m_host;
    QLineEdit* m_runner;
    QLineEdit* m_program;
    QLabel* m_refusal;
};

} // namespace blockscope
