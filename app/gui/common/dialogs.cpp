#include "app/gui/common/dialogs.h"

namespace blockscope {

QFileDialog* askForFileToOpen(QWidget* window, const QString& title, const QString& folder,
                              const QString& filter, QFileDialog::FileMode mode) {
    auto* dialog = new QFileDialog(window, title, folder, filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    dialog->open();
    return dialog;
}

PlainQuestion::PlainQuestion(QWidget* window, const QString& text, StandardButtons buttons,
                             StandardButton usual)
    : QMessageBox(Question, "Blockscope", text, buttons, window) {
    setTextFormat(Qt::PlainText);
    setDefaultButton(usual);
}

} // namespace blockscope
