#pragma once

#include "app/session/run/run_queue.h"
#include "gpu/scenario/settings.h"

#include <QWidget>

class QLabel;
class QSlider;
class QSpinBox;

namespace blockscope {

/// A named slider with a box to type its value in. A drag snaps to warps, powers of two and the ends.
class SettingSlider : public QWidget {
    Q_OBJECT

public:
    explicit SettingSlider(QWidget* parent = nullptr);

    /// Does not signal.
    void setSetting(const Setting& setting);
    [[nodiscard]] const Setting& setting() const { return m_setting; }

signals:
    /// `value` is a stop.
    void moved(std::int64_t value, blockscope::Pace pace);
    /// Follows `moved` if what was typed is no stop.
    void refused();

private:
    void takeTyped(int typed);
    [[nodiscard]] int snapped(int position) const;

    Setting m_setting;
    QLabel* m_label;
    QSlider* m_slider;
    QSpinBox* m_box;
};

} // namespace blockscope
