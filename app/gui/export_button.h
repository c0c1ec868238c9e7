#pragma once

#include "app/gui/figure.h"
#include "widgets/background_job.h"

#include <QPushButton>

namespace blockscope {

/// Offers the views that can be saved as PNG, asks for a file name, and writes the picture.
class ExportButton : public QPushButton {
    Q_OBJECT

public:
    explicit ExportButton(Selection* selection, QWidget* parent = nullptr);

signals:
    void exported(const QString& path);
    void failed(const blockscope::Problem& problem);

private:
    void askForFile(View view);
    void exportView(View view, const QString& path);
    void save(const QImage& picture, const QString& path);

    Selection* m_selection;
    QString m_folder = ".";
};

} // namespace blockscope
