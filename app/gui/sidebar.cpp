#include "app/gui/sidebar.h"

#include "app/gui/device_panel.h"
#include "app/gui/launch_panel.h"
#include "app/gui/program_panel.h"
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

Choice programChoice(const OpenedProgram& program) {
    QStringList files{qtText(program.target)};
    std::ranges::transform(program.options.sources, std::back_inserter(files), qtText);
    return {.text = files.front().section('/', -1),
            .tag = files.size() > 1 ? Sidebar::tr("yours, %1 files").arg(files.size()) : Sidebar::tr("yours"),
            .toolTip = files.join('\n')};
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
      m_variants(new ChoiceList(ChoiceList::Look::Radio, 4)), m_runAgain(new QPushButton(tr("Run again"))),
      m_open(new QPushButton(tr("Open your program..."))) {
    m_scenarios->setObjectName("scenarios");
    m_scenarios->setAccessibleName(tr("Scenario"));
    m_variants->setObjectName("variants");
    m_variants->setAccessibleName(tr("Variant"));
    m_runAgain->setObjectName("primary");
    m_runAgain->setFont(Theme::strongFont(14));
    m_runAgain->setShortcut(Qt::Key_F5);
    m_runAgain->setToolTip(tr("Run with the next seed (F5)"));
    m_open->setFont(Theme::font());
    m_open->setShortcut(Qt::CTRL | Qt::Key_O);
    m_open->setToolTip(
        tr("A .cu file with main(), or a saved trace (Ctrl+O). You can also drop it on the window."));
    m_variantSection = {inset(sectionLabel(tr("Variant")), 8), m_variants};
    m_programSection = {inset(sectionLabel(tr("Program")), 4), inset(new ProgramPanel(form), 0)};
    m_launchSection = {inset(sectionLabel(tr("Launch")), 4), inset(new LaunchPanel(form), 0)};
    m_deviceSection = {inset(sectionLabel(tr("Run on")), 2), inset(new DevicePanel(form), 2)};
    layOut();
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFixedWidth(248);

    connect(form, &RunForm::changed, this, &Sidebar::refresh);
    connect(m_runAgain, &QPushButton::clicked, form, &RunForm::runAgain);
    connect(m_open, &QPushButton::clicked, this, &Sidebar::wantsFiles);
    connect(m_scenarios, &ChoiceList::picked, this, &Sidebar::pickTarget);
    connect(m_variants, &ChoiceList::picked, this, [this](int row) {
        if (const auto& plan = m_form->plan(); plan && plan->scenario)
            m_form->pickVariant(plan->scenario->variants.at(row).id);
    });
    refresh();
}

void Sidebar::layOut() {
    auto* contents = new QWidget;
    contents->setObjectName("contents");
    auto* column = new QVBoxLayout(contents);
    column->setContentsMargins(9, 12, 9, 12);
    column->setSpacing(3);
    column->addWidget(inset(plainLabel("Blockscope", Theme::strongFont(19)), 0));
    column->addWidget(inset(m_open, 3));
    column->addWidget(inset(sectionLabel(tr("Scenario")), 6));
    column->addWidget(m_scenarios, 100);
    for (const Section* section :
         {&m_variantSection, &m_programSection, &m_launchSection, &m_deviceSection}) {
        // Before each heading, some air that a small screen does without. Variants and a program never meet.
        if (section != &m_programSection) {
            column->addItem(new QSpacerItem(0, 20, QSizePolicy::Minimum, QSizePolicy::Maximum));
            column->setStretch(column->count() - 1, 6);
        }
        column->addWidget(section->heading);
        column->addWidget(section->body, section->body == m_variants ? 1000 : 0);
    }
    column->addWidget(inset(m_runAgain, 6));
    column->addStretch(1);
    setWidget(contents);
}

void Sidebar::Section::setVisible(bool visible) const {
    heading->setVisible(visible);
    body->setVisible(visible);
}

void Sidebar::listTargets() {
    std::vector<Choice> targets;
    int current = -1;
    const auto add = [&](const std::string& target, const Choice& choice) {
        if (target == m_form->target())
            current = static_cast<int>(targets.size());
        targets.push_back(choice);
    };
    for (const OpenedProgram& program : m_form->programs())
        add(program.target, programChoice(program));
    for (const auto& [name, scenario] : m_form->scenarios())
        add(name, {.text = qtText(scenario->name), .toolTip = qtText(scenario->title)});
    m_scenarios->setChoices(targets, current);
    m_runAgain->setVisible(current >= 0);
}

void Sidebar::pickTarget(int row) {
    const auto programs = static_cast<int>(m_form->programs().size());
    m_form->pickTarget(row < programs ? m_form->programs().at(row).target
                                      : m_form->scenarios().at(row - programs).name);
}

void Sidebar::refresh() {
    listTargets();
    const std::optional<RunPlan>& plan = m_form->plan();
    const bool hasScenario = plan && plan->scenario;
    m_variantSection.setVisible(hasScenario);
    m_programSection.setVisible(m_form->program() != nullptr);
    // Of a program's launches only the jitter can be set.
    m_launchSection.setVisible(hasScenario || (plan && plan->device.backend == Backend::Gpu));
    m_deviceSection.setVisible(plan.has_value());
    if (hasScenario) {
        std::vector<Choice> variants;
        std::ranges::transform(plan->scenario->variants, std::back_inserter(variants), variantChoice);
        m_variants->setChoices(variants, static_cast<int>(plan->variant - plan->scenario->variants.data()));
    }
}

} // namespace blockscope
