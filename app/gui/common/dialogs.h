#pragma once

#include <QFileDialog>
#include <QMessageBox>

namespace blockscope {

/// Opens a dialog that asks for files to read. It deletes itself once it is closed.
QFileDialog* askForFileToOpen(QWidget* window, const QString& title, const QString& folder,
                              const QString& filter, QFileDialog::FileMode mode = QFileDialog::ExistingFile);

/// A question whose text is never read as HTML, since it may name users' files.
class PlainQuestion : public QMessageBox {
public:
    PlainQuestion(QWidget* window, const QString& text, StandardButtons buttons,
                  StandardButton usual = NoButton);
};

} // namespace blockscope
