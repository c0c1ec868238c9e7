#pragma once

#include <QWidget>

class QLabel;
class QVBoxLayout;

namespace blockscope {

class RunForm;
class SettingSlider;

/// The variant's sliders, on a GPU also the jitter, and below them why a typed value was moved.
class LaunchPanel : public QWidget {
    Q_OBJECT

public:
    explicit LaunchPanel(RunForm* form, QWidget* parent = nullptr);

private:
    void refresh();
    void addSlider();
    void showRemark(const QString& text, const QColor& color);

    RunForm* m_form;
    QVBoxLayout* m_column;
    /// The parameters, then the jitter. They are reused, so that a rerun does not break off a drag.
    std::vector<SettingSlider*> m_sliders;
    QLabel* m_limits;
};

} // namespace blockscope
