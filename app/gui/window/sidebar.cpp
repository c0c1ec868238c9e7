#include "app/gui/window/sidebar.h"

#include "app/gui/common/action_button.h"
#include "app/gui/window/device_panel.h"
#include "app/gui/window/launch_panel.h"
#include "app/gui/window/page.h"
#include "app/gui/window/program_panel.h"
#include "app/gui/window/run_commands.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/workspace.h"
#include "widgets/base/choice_list.h"
#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"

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
    layout->setContentsMargins(scaled(kSidebarInset), scaled(above), scaled(kSidebarInset - 2), 0);
    layout->addWidget(widget);
    holder->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    return holder;
}

QWidget* openButtons(const WindowParts& parts) {
    QPushButton* open = actionButton(parts.open);
    QPushButton* recent = menuButton(parts.recent);
    auto* buttons = new QWidget;
    auto* row = new QHBoxLayout(buttons);
    row->setContentsMargins({});
    row->setSpacing(scaled(4));
    row->addWidget(open, 1);
    row->addWidget(recent);
    return buttons;
}

QWidget* runButtons(const RunCommands& commands) {
    auto* buttons = new QWidget;
    auto* grid = new QGridLayout(buttons);
    grid->setContentsMargins({});
    grid->setSpacing(scaled(4));
    for (QAction* action : {commands.runAgain(), commands.repeat(), commands.manual(), commands.sweep()}) {
        QPushButton* button = actionButton(action);
        const int place = grid->count();
        button->setObjectName(place == 0 ? "primary" : "");
        button->setFont(place < 2 ? Theme::strongFont(14) : Theme::font(12));
        button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        grid->addWidget(button, place / 2, place % 2);
    }
    return buttons;
}

} // namespace

Sidebar::Sidebar(const WindowParts& parts, QWidget* parent)
    : QScrollArea(parent), m_workspace(parts.workspace), m_form(m_workspace->form()),
      m_scenarios(new ChoiceList(ChoiceList::ThemeSettings::Plain, 4)),
      m_variants(new ChoiceList(ChoiceList::ThemeSettings::Radio, 4)),
      m_name(inset(plainLabel("Blockscope", Theme::strongFont(19)), 0)), m_open(inset(openButtons(parts), 0)),
      m_runButtons(inset(runButtons(*parts.runs), 4)) {
    m_scenarios->setObjectName("scenarios");
    m_scenarios->setAccessibleName(tr("Scenario"));
    m_variants->setObjectName("variants");
    m_variants->setAccessibleName(tr("Variant"));
    m_scenarioSection = {inset(sectionLabel(tr("Scenario")), 4), m_scenarios};
    m_variantSection = {inset(sectionLabel(tr("Variant")), 4), m_variants};
    m_programSection = {inset(sectionLabel(tr("Program")), 4), inset(new ProgramPanel(m_form), 0)};
    m_launchSection = {inset(sectionLabel(tr("Launch")), 4), inset(new LaunchPanel(m_form), 0)};
    auto* devices = new DevicePanel(m_form);
    devices->offerServer(m_workspace->remote());
    m_deviceSection = {inset(sectionLabel(tr("Run on")), 2), inset(devices, 2)};
    layOut();
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFixedWidth(scaled(248));

    connect(m_form, &RunForm::changed, this, &Sidebar::refresh);
    connect(m_workspace->presentation(), &Presentation::changed, this, &Sidebar::refresh);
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
    column->setContentsMargins(scaled(9), scaled(10), scaled(9), scaled(8));
    column->setSpacing(scaled(3));
    column->addWidget(m_name);
    column->addWidget(m_open);
    column->addWidget(m_scenarioSection.heading);
    column->addWidget(m_scenarios, 100);
    for (const Section* section :
         {&m_variantSection, &m_programSection, &m_launchSection, &m_deviceSection}) {
        // Before each heading, some air that a small screen does without. Variants and a program never meet.
        if (section != &m_programSection) {
            column->addItem(new QSpacerItem(0, scaled(14), QSizePolicy::Minimum, QSizePolicy::Maximum));
            column->setStretch(column->count() - 1, 6);
        }
        column->addWidget(section->heading);
        column->addWidget(section->body, section->body == m_variants ? 1000 : 0);
    }
    column->addWidget(m_runButtons);
    column->addStretch(1);
    setWidget(contents);
}

void Sidebar::resizeEvent(QResizeEvent* event) {
    constexpr int kLeastHeightForName = 800;
    m_name->setVisible(height() >= scaled(kLeastHeightForName));
    QScrollArea::resizeEvent(event);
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
    m_runButtons->setVisible(current >= 0);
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
    const bool isInLesson = m_workspace->presentation()->isOn() && m_workspace->presentation()->place();
    m_open->setVisible(!isInLesson);
    m_scenarioSection.setVisible(!isInLesson);
    m_variantSection.setVisible(hasScenario);
    m_programSection.setVisible(m_form->program() != nullptr);
    // Of a program's launches only the jitter can be set.
    m_launchSection.setVisible(hasScenario || (plan && plan->device.backend == Backend::Gpu));
    m_deviceSection.setVisible(plan.has_value());
    if (hasScenario) {
        std::vector<Choice> variants;
        std::ranges::transform(plan->scenario->variants, std::back_inserter(variants), variantChoice);
        // The tags would give the answer away.
        if (m_workspace->selection()->isConcealed())
            for (Choice& choice : variants)
                choice.tag.clear();
        m_variants->setChoices(variants, static_cast<int>(plan->variant - plan->scenario->variants.data()));
    }
}

} // namespace blockscope
