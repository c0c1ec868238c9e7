#pragma once

#include "app/export/export_order.h"

#include <QDialog>
#include <QPointer>
#include <QTimer>

#include <functional>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QSpinBox;

namespace blockscope {

class ExportJob;

/// Chooses a figure's view, format, size, theme and words, beside a preview of it.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    /// `source` is asked anew for each preview, since a run may arrive meanwhile.
    ExportDialog(std::function<ExportSource()> source, const ExportOrder& first, QWidget* window);

    /// Without a path.
    [[nodiscard]] ExportOrder order() const;

signals:
    /// The dialog has closed. With `copies` the figure is for the clipboard.
    void chosen(const blockscope::ExportOrder& order, bool copies);
    void previewed();

private:
    QComboBox* addChooser(const char* id, const QString& name);
    QSpinBox* numberField(const char* id, const QString& name, int least, int most, int value);
    QLineEdit* addWords(const char* id, const QString& name, const QString& text);
    void addContentRows(const ExportOrder& first);
    void addSizeRows(const FigureSpec& first);
    void addThemeRows(const FigureSpec& first);
    [[nodiscard]] QLayout* makeButtons();
    void refresh();
    void preview();

    std::function<ExportSource()> m_source;
    QFormLayout* m_form;
    QComboBox* m_view = nullptr;
    QCheckBox* m_bothRuns = nullptr;
    QCheckBox* m_bare = nullptr;
    QComboBox* m_format = nullptr;
    QSpinBox* m_frames = nullptr;
    QComboBox* m_sizes = nullptr;
    QSpinBox* m_width = nullptr;
    QSpinBox* m_height = nullptr;
    QComboBox* m_density = nullptr;
    QComboBox* m_shade = nullptr;
    QComboBox* m_textSize = nullptr;
    QLineEdit* m_title = nullptr;
    QLineEdit* m_caption = nullptr;
    QLabel* m_preview;
    QLabel* m_summary;
    QTimer m_previewTimer;
    QPointer<ExportJob> m_job;
};

} // namespace blockscope
