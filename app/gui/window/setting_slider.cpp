#include "app/gui/window/setting_slider.h"

#include "widgets/base/glossary.h"
#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"

#include <QGridLayout>
#include <QSlider>
#include <QSpinBox>
#include <bit>

namespace blockscope {
namespace {

/// Takes any number, so that one out of range can be answered with the reason. Its arrow keys move the
/// slider.
class StopBox : public QSpinBox {
public:
    explicit StopBox(QSlider* slider) : m_slider(slider) {
        setRange(std::numeric_limits<int>::min(), std::numeric_limits<int>::max());
        setKeyboardTracking(false);
        setButtonSymbols(NoButtons);
        setAlignment(Qt::AlignRight);
        setFont(Theme::codeFont());
        setFixedSize(scaled(64), scaled(22));
    }

    void stepBy(int steps) override { m_slider->setValue(m_slider->value() + steps); }

private:
    QSlider* m_slider;
};

/// A whole number of warps, or a power of two.
bool isRoundSize(std::int64_t value) {
    return value % kWarpSize == 0 || (value > 0 && std::has_single_bit(static_cast<std::uint64_t>(value)));
}

} // namespace

SettingSlider::SettingSlider(QWidget* parent)
    : QWidget(parent), m_label(plainLabel({}, Theme::font())), m_slider(new QSlider(Qt::Horizontal)),
      m_box(new StopBox(m_slider)) {
    m_label->setMinimumWidth(1);
    explainTermsIn(*m_label);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setSpacing(0);
    grid->addWidget(m_label, 0, 0);
    grid->addWidget(m_box, 0, 1);
    grid->addWidget(m_slider, 1, 0, 1, 2);

    connect(m_slider, &QSlider::actionTriggered, this, [this](int action) {
        if (action == QAbstractSlider::SliderMove && m_slider->isSliderDown())
            m_slider->setSliderPosition(snapped(m_slider->sliderPosition()));
    });
    connect(m_slider, &QSlider::valueChanged, this,
            [this](int position) { emit moved(m_setting.valueAt(position), Pace::Streaming); });
    connect(m_box, &QSpinBox::valueChanged, this, &SettingSlider::takeTyped);
}

void SettingSlider::setSetting(const Setting& setting) {
    m_setting = setting;
    setObjectName(qtText(setting.id));
    m_label->setText(qtText(setting.label));
    for (QWidget* control : std::initializer_list<QWidget*>{m_slider, m_box}) {
        control->setAccessibleName(qtText(setting.label));
        control->setToolTip(plainToolTip(qtText(setting.limits)));
        control->setAccessibleDescription(qtText(setting.limits));
    }
    const QSignalBlocker quietSlider(m_slider);
    const QSignalBlocker quietBox(m_box);
    m_slider->setVisible(isEnabled());
    m_slider->setRange(0, setting.stopCount() - 1);
    m_slider->setPageStep(std::max(1, setting.stopCount() / 8));
    m_slider->setValue(setting.positionOf(setting.value));
    m_box->setValue(static_cast<int>(setting.value));
}

void SettingSlider::takeTyped(int typed) {
    const std::int64_t stop = m_setting.valueAt(m_setting.positionOf(typed));
    emit moved(stop, Pace::AtOnce);
    if (stop != typed)
        emit refused();
}

int SettingSlider::snapped(int position) const {
    const std::int64_t reach = std::int64_t{scaled(5)} * m_slider->maximum() / std::max(1, m_slider->width());
    // Of any 32 stops in a row that can be round at all, one is.
    for (int distance = 0; distance <= std::min<std::int64_t>(reach, kWarpSize); ++distance)
        for (const int near : {position - distance, position + distance})
            if (near >= 0 && near <= m_slider->maximum() &&
                (near == 0 || near == m_slider->maximum() || isRoundSize(m_setting.valueAt(near))))
                return near;
    return position;
}

} // namespace blockscope
