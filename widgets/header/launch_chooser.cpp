#include "widgets/header/launch_chooser.h"

#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QListView>
#include <QPainter>
#include <QPushButton>

namespace blockscope {
namespace {

/// Blank where there is no finding, so that all rows line up.
QIcon findingsIcon(const std::vector<const Finding*>& findings) {
    constexpr int kSharpness = 2;
    QPixmap icon(QSize(16, 16) * kSharpness);
    icon.setDevicePixelRatio(kSharpness);
    icon.fill(Qt::transparent);
    if (!findings.empty()) {
        QPainter painter(&icon);
        const Finding* worst =
            std::ranges::max(findings, {}, [](const Finding* each) { return toneOf(*each); });
        drawMark(painter, {2, 2, 12, 12}, Mark::Triangle, theme().ink(toneOf(*worst)));
    }
    return icon;
}

QPushButton* stepButton(const QString& text, const QString& help, const QKeySequence& key) {
    auto* button = new QPushButton(text);
    button->setFont(Theme::font(12));
    button->setShortcut(key);
    button->setToolTip(help + " (" + key.toString(QKeySequence::NativeText) + ")");
    return button;
}

} // namespace

void LaunchListModel::setRun(RunPointer run) {
    beginResetModel();
    m_run = std::move(run);
    m_several = m_run->trace.launches.size() > 1 ? m_run->launchRange() : std::nullopt;
    endResetModel();
}

std::optional<LaunchRange> LaunchListModel::rangeAt(int row) const {
    if (row < firstLaunchRow())
        return row == 0 ? std::nullopt : m_several;
    const auto launch = static_cast<std::uint32_t>(row - firstLaunchRow());
    return LaunchRange{launch, launch};
}

int LaunchListModel::rowOf(std::optional<LaunchRange> range) const {
    if (!range)
        return 0;
    return range == m_several ? 1 : firstLaunchRow() + static_cast<int>(range->first);
}

int LaunchListModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() || !m_run
               ? 0
               : firstLaunchRow() + static_cast<int>(m_run->whole().trace.launches.size());
}

std::vector<const Finding*> LaunchListModel::findingsIn(std::optional<LaunchRange> range) const {
    std::vector<const Finding*> findings;
    for (const Finding& finding : m_run->whole().analysis.findings)
        if (hasCaseIn(finding, range))
            findings.push_back(&finding);
    return findings;
}

QVariant LaunchListModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const std::optional<LaunchRange> range = rangeAt(index.row());
    if (role == Qt::DisplayRole)
        return launchesText(m_run->whole().trace, range);
    if (role == Qt::DecorationRole)
        return findingsIcon(findingsIn(range));
    if (role != Qt::ToolTipRole && role != Qt::AccessibleDescriptionRole)
        return {};
    QStringList titles;
    for (const Finding* finding : findingsIn(range))
        titles << qtText(finding->title);
    titles.removeDuplicates();
    return role == Qt::ToolTipRole ? plainToolTip(titles.join('\n')) : titles.join('\n');
}

LaunchChooser::LaunchChooser(Selection* selection, QWidget* parent)
    : QWidget(parent), m_selection(selection), m_model(new LaunchListModel(this)), m_list(new QComboBox),
      m_previous(stepButton(tr("Previous"), tr("The launch before"), Qt::ALT | Qt::Key_Left)),
      m_next(stepButton(tr("Next"), tr("The launch after"), Qt::ALT | Qt::Key_Right)) {
    auto* rows = new QListView;
    rows->setUniformItemSizes(true);
    m_list->setObjectName("launch");
    m_list->setAccessibleName(tr("Launch"));
    m_list->setView(rows);
    m_list->setModel(m_model);
    m_list->setMaxVisibleItems(20);
    // Any other policy measures every row.
    m_list->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_list->setMinimumContentsLength(1);
    m_list->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    m_list->setMaximumWidth(scaled(720));
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(4);
    row->addWidget(m_list, 100);
    row->addWidget(m_previous);
    row->addWidget(m_next);
    row->addStretch(1);

    connect(selection, &Selection::runChanged, this, &LaunchChooser::refresh);
    connect(m_list, &QComboBox::activated, this, &LaunchChooser::pickRow);
    connect(m_previous, &QPushButton::clicked, this, [this] { pickRow(neighborRow(false)); });
    connect(m_next, &QPushButton::clicked, this, [this] { pickRow(neighborRow(true)); });
    if (selection->run())
        refresh();
}

int LaunchChooser::neighborRow(bool forwards) const {
    const auto count = static_cast<std::int64_t>(m_selection->run()->whole().trace.launches.size());
    const std::optional<LaunchRange> chosen = m_model->rangeAt(m_list->currentIndex());
    std::int64_t launch = forwards ? 0 : count - 1;
    if (chosen)
        launch = forwards ? std::int64_t{chosen->first} + 1 : std::int64_t{chosen->last} - 1;
    if (launch < 0 || launch >= count)
        return -1;
    return m_model->rowOf(
        LaunchRange{static_cast<std::uint32_t>(launch), static_cast<std::uint32_t>(launch)});
}

void LaunchChooser::pickRow(int row) {
    if (row < 0)
        return;
    // At once, so that a second click steps on from here even before this launch is drawn.
    m_list->setCurrentIndex(row);
    m_selection->pickLaunches(m_model->rangeAt(row));
}

void LaunchChooser::refresh() {
    m_model->setRun(m_selection->run());
    m_list->setCurrentIndex(m_model->rowOf(m_selection->run()->launchRange()));
    m_previous->setEnabled(neighborRow(false) >= 0);
    m_next->setEnabled(neighborRow(true) >= 0);
}

} // namespace blockscope
