#include "widgets/outcomes/trial_fields.h"

#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"
#include "widgets/outcomes/outcomes_source.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QHBoxLayout>
#include <QPushButton>
#include <QSpinBox>

namespace blockscope {
namespace {

QSpinBox* trialNumberBox(const char* name, const QString& purpose, int width) {
    auto* box = new QSpinBox;
    box->setObjectName(name);
    box->setAccessibleName(purpose);
    box->setToolTip(purpose);
    box->setButtonSymbols(QSpinBox::NoButtons);
    box->setAlignment(Qt::AlignRight);
    box->setKeyboardTracking(false);
    box->setCorrectionMode(QSpinBox::CorrectToNearestValue);
    box->setFont(Theme::font(12));
    box->setFixedSize(scaled(width), scaled(25));
    return box;
}

/// Results come in while the user types, and must not take the half-typed number away.
void showInTrialBox(QSpinBox& box, std::int64_t least, std::int64_t most, std::int64_t value) {
    const QSignalBlocker quiet(box);
    if (box.minimum() != least || box.maximum() != most)
        box.setRange(static_cast<int>(least), static_cast<int>(most));
    if (box.value() != value)
        box.setValue(static_cast<int>(value));
}

QHBoxLayout* trialFieldRow(QWidget* owner) {
    auto* row = new QHBoxLayout(owner);
    row->setContentsMargins({});
    row->setSpacing(scaled(5));
    return row;
}

} // namespace

TrialFields::TrialFields(OutcomesSource* trials, QWidget* parent)
    : QWidget(parent), m_trials(trials),
      m_subject(smallChooser("trialSubject", tr("What to repeat or sweep"))),
      m_measure(smallChooser("sweepMeasure", tr("What the sweep plots"))),
      m_runs(trialNumberBox("trialRuns", tr("Number of runs, at each value in a sweep"), 70)),
      m_button(new QPushButton) {
    m_subject->setFixedWidth(scaled(150));
    m_measure->addItem(tr("Failures"));
    for (const CostMeasure measure : kCostMeasures)
        m_measure->addItem(qtText(titleOf(measure)));
    m_measure->view()->setMinimumWidth(m_measure->view()->sizeHintForColumn(0) + scaled(16));
    m_runs->setSuffix(tr(" runs"));
    m_button->setObjectName("trialButton");
    m_button->setFont(Theme::strongFont(12));
    m_button->setText(tr("Cancel"));
    m_button->setFixedWidth(m_button->fontMetrics().horizontalAdvance(m_button->text()) + scaled(26));
    QHBoxLayout* row = trialFieldRow(this);
    for (QWidget* field : std::initializer_list<QWidget*>{m_subject, m_measure, m_runs, m_button})
        row->addWidget(field);

    connect(m_subject, &QComboBox::activated, this, &TrialFields::pickSubject);
    connect(m_measure, &QComboBox::activated, this, [trials](int entry) {
        TrialPlan draft = trials->draft();
        draft.measure = entry > 0 ? std::optional(kCostMeasures.at(entry - 1)) : std::nullopt;
        trials->setDraft(draft);
    });
    connect(m_runs, &QSpinBox::valueChanged, this, [trials](int runs) {
        TrialPlan draft = trials->draft();
        draft.runs = runs;
        trials->setDraft(draft);
    });
    connect(m_button, &QPushButton::clicked, this, [trials] {
        if (trials->isBusy())
            trials->cancel();
        else
            trials->start(TrialPlan(trials->draft()));
    });
    connect(trials, &OutcomesSource::changed, this, &TrialFields::refresh);
    refresh();
}

void TrialFields::pickSubject(int row) {
    const QVariant id = m_subject->itemData(row);
    TrialPlan draft = m_trials->draft();
    const std::optional<std::string> swept =
        id.isValid() ? std::optional(id.toString().toStdString()) : std::nullopt;
    if (swept == draft.swept)
        return;
    if (swept.has_value() != draft.swept.has_value())
        draft.runs = swept ? kDefaultSweepRuns : TrialPlan().runs;
    m_trials->setDraft({.runs = draft.runs, .swept = swept, .measure = swept ? draft.measure : std::nullopt});
}

void TrialFields::refresh() {

    std::vector<std::pair<QString, QVariant>> choices{{tr("Same settings"), {}}};
    for (const Setting& slider : m_trials->sliders())
        if (slider.stopCount() > 1)
            choices.emplace_back(tr("Sweep %1").arg(qtText(slider.id)), qtText(slider.id));
    if (choices.size() > 1)
        choices.emplace(choices.begin() + 1, tr("Sweep what matters"), QString(""));
    std::vector<std::pair<QString, QVariant>> listed;
    listed.reserve(m_subject->count());
    for (int row = 0; row < m_subject->count(); ++row)
        listed.emplace_back(m_subject->itemText(row), m_subject->itemData(row));
    if (listed != choices) {
        m_subject->clear();
        for (const auto& [text, id] : choices)
            m_subject->addItem(text, id);
        m_subject->view()->setMinimumWidth(m_subject->view()->sizeHintForColumn(0) + scaled(16));
    }
    const TrialPlan& draft = m_trials->draft();
    const int row = !draft.swept ? 0 : draft.swept->empty() ? 1 : m_subject->findData(qtText(*draft.swept));
    if (row != m_subject->currentIndex())
        m_subject->setCurrentIndex(row);
    m_measure->setVisible(draft.swept.has_value());
    m_measure->setFixedWidth(scaled(draft.measure ? 165 : 90));
    if (const int entry = draft.measure ? indexOf(*draft.measure) + 1 : 0; entry != m_measure->currentIndex())
        m_measure->setCurrentIndex(entry);
    m_runs->setVisible(!draft.measure);
    showInTrialBox(*m_runs, 1, kMostTrialRuns, draft.runs);
    m_button->setText(m_trials->isBusy() ? tr("Cancel") : tr("Start"));
    m_button->setAccessibleName(m_trials->isBusy() ? tr("Cancel the runs") : tr("Start the runs"));
    setEnabled(m_trials->subject() != OutcomesSource::Subject::None || m_trials->isBusy());
}

SweepRangeFields::SweepRangeFields(OutcomesSource* trials, QWidget* parent)
    : QWidget(parent), m_trials(trials),
      m_from(trialNumberBox("sweepFrom", tr("First value of the sweep"), 52)),
      m_to(trialNumberBox("sweepTo", tr("Last value of the sweep"), 52)) {
    QHBoxLayout* row = trialFieldRow(this);
    row->addWidget(plainLabel(tr("from"), Theme::font(12), theme().muted));
    row->addWidget(m_from);
    row->addWidget(plainLabel(tr("to"), Theme::font(12), theme().muted));
    row->addWidget(m_to);
    const auto edit = [this](QSpinBox* box, std::optional<std::int64_t> TrialPlan::*end) {
        connect(box, &QSpinBox::valueChanged, this, [this, end](int value) {
            TrialPlan draft = m_trials->draft();
            draft.*end = value;
            m_trials->setDraft(draft);
        });
    };
    edit(m_from, &TrialPlan::from);
    edit(m_to, &TrialPlan::to);
    connect(trials, &OutcomesSource::changed, this, &SweepRangeFields::refresh);
    refresh();
}

void SweepRangeFields::refresh() {

    const TrialPlan& draft = m_trials->draft();
    const std::vector<Setting> sliders = m_trials->sliders();
    const auto slider = std::ranges::find(sliders, draft.swept.value_or(""), &Setting::id);
    setVisible(slider != sliders.end());
    if (slider == sliders.end())
        return;
    const auto stopNear = [&](std::int64_t value) { return slider->valueAt(slider->positionOf(value)); };
    showInTrialBox(*m_from, slider->min, slider->max, stopNear(draft.from.value_or(slider->min)));
    showInTrialBox(*m_to, slider->min, slider->max, stopNear(draft.to.value_or(slider->max)));
    for (QSpinBox* box : {m_from, m_to}) {
        box->setSingleStep(static_cast<int>(slider->doubling ? box->value() : slider->step));
        box->setAccessibleDescription(qtText(slider->limits));
    }
}

} // namespace blockscope
