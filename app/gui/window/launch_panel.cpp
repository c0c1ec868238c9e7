#include "app/gui/window/launch_panel.h"

#include "app/gui/window/setting_slider.h"
#include "app/session/run/run_form.h"
#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"

#include <QBoxLayout>

namespace blockscope {
namespace {

Setting jitterSetting(const RunPlan& plan) {
    constexpr std::int64_t kUsualLongestNs = 20'000;
    const std::int64_t value = plan.request.jitterNs.value_or(plan.settings.defaultJitterNs);
    const std::int64_t max = std::max<std::int64_t>(kUsualLongestNs, plan.settings.defaultJitterNs);
    return {.id = "jitter",
            .label = LaunchPanel::tr("Jitter (ns)").toStdString(),
            .max = max,
            .step = 100,
            .value = value,
            .limits = LaunchPanel::tr("From 0 to %1. A random sleep of up to this long before each logged "
                                      "access brings back failures that logging hides.")
                          .arg(numberText(max))
                          .toStdString()};
}

QString limitsText(const Setting& setting) {
    return LaunchPanel::tr("%1: %2").arg(qtText(setting.label), qtText(setting.limits));
}

} // namespace

LaunchPanel::LaunchPanel(RunForm* form, QWidget* parent)
    : QWidget(parent), m_form(form), m_column(new QVBoxLayout(this)),
      m_limits(paragraph({}, Theme::font(11), theme().muted)) {
    m_limits->setObjectName("limits");
    m_column->setContentsMargins({});
    m_column->setSpacing(scaled(2));
    m_column->addWidget(m_limits);
    connect(form, &RunForm::changed, this, &LaunchPanel::refresh);
    refresh();
}

void LaunchPanel::addSlider() {
    const std::size_t index = m_sliders.size();
    auto* slider = m_sliders.emplace_back(new SettingSlider);
    m_column->insertWidget(static_cast<int>(index), slider);
    connect(slider, &SettingSlider::wantsLimitsShown, this,
            [this, index](bool refused) { showLimits(index, refused); });
    connect(slider, &SettingSlider::moved, this, [this, slider, index](std::int64_t value, Pace pace) {
        if (const auto& plan = m_form->plan(); plan && index < plan->settings.sliders.size())
            m_form->setParameter(slider->setting().id, value, pace);
        else
            m_form->setJitter(static_cast<std::uint32_t>(value), pace);
    });
}

void LaunchPanel::refresh() {
    std::vector<Setting> settings;
    if (const auto& plan = m_form->plan()) {
        settings = plan->settings.sliders;
        if (plan->device.backend == Backend::Gpu && !plan->recording)
            settings.push_back(jitterSetting(*plan));
    }
    const bool isRecorded = m_form->plan() && m_form->plan()->recording;
    while (m_sliders.size() < settings.size())
        addSlider();
    for (std::size_t i = 0; i < m_sliders.size(); ++i) {
        m_sliders[i]->setEnabled(!isRecorded);
        m_sliders[i]->setVisible(i < settings.size());
        m_sliders[i]->setSetting(i < settings.size() ? settings[i] : Setting());
    }
    if (isRecorded)
        m_limits->setText(tr("As recorded. Choose a simulator below to change them."));
    else if (settings.empty())
        m_limits->setText(tr("This variant has no parameters."));
    else
        showLimits(m_explained < settings.size() ? m_explained : 0, false);
    reserveRoomForLimits();
}

void LaunchPanel::showLimits(std::size_t slider, bool refused) {
    if (!m_sliders[slider]->isEnabled())
        return;
    m_explained = slider;
    m_limits->setText(limitsText(m_sliders[slider]->setting()));
    setTextColor(*m_limits, refused ? theme().bad : theme().muted);
}

void LaunchPanel::reserveRoomForLimits() {
    // Room for the longest, so that nothing moves under the pointer as the text changes.
    const QFontMetrics metrics = m_limits->fontMetrics();
    const auto heightOf = [&](const QString& text) {
        return metrics.boundingRect(0, 0, width(), 0, Qt::TextWordWrap, text).height();
    };
    int tallest = heightOf(m_limits->text());
    for (const SettingSlider* slider : m_sliders)
        tallest = std::max(tallest, heightOf(limitsText(slider->setting())));
    m_limits->setFixedHeight(tallest);
    m_limits->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void LaunchPanel::resizeEvent(QResizeEvent* /*event*/) {
    reserveRoomForLimits();
}

} // namespace blockscope
