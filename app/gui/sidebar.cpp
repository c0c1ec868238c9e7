#include "app/gui/sidebar.h"

#include "app/gui/device_panel.h"
#include "app/gui/launch_panel.h"
#include "app/gui/run_form.h"
#include "widgets/choice_list.h"
#include "widgets/labels.h"
#include "widgets/run_wording.h"

#include <QBoxLayout>
#include <QPushButton>

namespace blockscope {
namespace {

/// The lists' rows are inset by this much, so the other controls are too.
constexpr int kSidebarInset = 8;

Choice variantChoice(const Variant& variant) {
    const std::array tags{Sidebar::tr("bug"), Sidebar::tr("false fix"), Sidebar::tr("fix")};
    constexpr std::array kTones{Tone::Bad, Tone::Warning, Tone::Good};
    return {qtText(variant.title), tags.at(indexOf(variant.role)), kTones.at(indexOf(variant.role)),
            qtText(variant.title)};
}

QWidget* inset(QWidget* widget, int above) {
    auto* holder = new QWidget;
    auto* layout = new QVBoxLayout(holder);
    layout->setContentsMargins(kSidebarInset, above, kSidebarInset - 2, 0);
    layout->addWidget(widget);
    holder->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    return holder;
}

} // namespace

Sidebar::Sidebar(RunForm* form, QWidget* parent)
    : QScrollArea(parent), m_form(form), m_scenarios(new ChoiceList(ChoiceList::Look::Plain, 4)),
      m_variants(new ChoiceList(ChoiceList::Look::Radio, 4)), m_runAgain(new QPushButton(tr("Run again"))) {
    m_scenarios->setObjectName("scenarios");
    m_scenarios->setAccessibleName(tr("Scenario"));
    m_variants->setObjectName("variants");
    m_variants->setAccessibleName(tr("Variant"));
    m_runAgain->setObjectName("primary");
    m_runAgain->setFont(Theme::strongFont(14));
    m_runAgain->setShortcut(Qt::Key_F5);
    m_runAgain->setToolTip(tr("Run with the next seed (F5)"));
    m_planControls = {inset(sectionLabel(tr("Variant")), 8), m_variants,
                      inset(sectionLabel(tr("Launch")), 4),  inset(new LaunchPanel(form), 0),
                      inset(sectionLabel(tr("Run on")), 2),  inset(new DevicePanel(form), 2)};

    auto* contents = new QWidget;
    contents->setObjectName("contents");
    auto* column = new QVBoxLayout(contents);
    column->setContentsMargins(9, 12, 9, 12);
    column->setSpacing(3);
    column->addWidget(inset(plainLabel("Blockscope", Theme::strongFont(19)), 0));
    column->addWidget(inset(sectionLabel(tr("Scenario")), 8));
    column->addWidget(m_scenarios, 100);
    for (std::size_t i = 0; i < m_planControls.size(); ++i) {
        // Before each heading, some air that a small screen does without.
        if (i % 2 == 0) {
            column->addItem(new QSpacerItem(0, 20, QSizePolicy::Minimum, QSizePolicy::Maximum));
            column->setStretch(column->count() - 1, 6);
        }
        column->addWidget(m_planControls[i], m_planControls[i] == m_variants ? 1000 : 0);
    }
    column->addWidget(inset(m_runAgain, 6));
    column->addStretch(1);
    setWidget(contents);
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFixedWidth(248);

    connect(form, &RunForm::changed, this, &Sidebar::refresh);
    connect(m_runAgain, &QPushButton::clicked, form, &RunForm::runAgain);
    connect(m_scenarios, &ChoiceList::picked, this,
            [this](int row) { m_form->pickScenario(m_form->scenarios().at(row).name); });
    connect(m_variants, &ChoiceList::picked, this, [this](int row) {
        if (const auto& plan = m_form->plan())
            m_form->pickVariant(plan->scenario->variants.at(row).id);
    });
    refresh();
}

void Sidebar::refresh() {
    std::vector<Choice> scenarios;
    int current = -1;
    for (const auto& [name, scenario] : m_form->scenarios()) {
        if (name == m_form->target())
            current = static_cast<int>(scenarios.size());
        scenarios.push_back({.text = qtText(scenario->name), .toolTip = qtText(scenario->title)});
    }
    m_scenarios->setChoices(scenarios, current);
    m_runAgain->setVisible(current >= 0);

    const std::optional<RunPlan>& plan = m_form->plan();
    for (QWidget* control : m_planControls)
        control->setVisible(plan.has_value());
    if (plan) {
        std::vector<Choice> variants;
        std::ranges::transform(plan->scenario->variants, std::back_inserter(variants), variantChoice);
        m_variants->setChoices(variants, static_cast<int>(plan->variant - plan->scenario->variants.data()));
    }
}

} // namespace blockscope
