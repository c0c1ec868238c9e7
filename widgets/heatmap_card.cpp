#include "widgets/heatmap_card.h"

#include "widgets/heatmap_plot.h"
#include "widgets/layout_chooser.h"
#include "widgets/run_wording.h"
#include "widgets/segmented_control.h"
#include "widgets/selection.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>

namespace blockscope {
namespace {

constexpr int kWidestChooser = 150;

/// In the order of `HeatmapMode`.
QStringList modeLabels() {
    return {HeatmapCard::tr("Value"), HeatmapCard::tr("Written by"), HeatmapCard::tr("Wrong"),
            HeatmapCard::tr("Races"), HeatmapCard::tr("Writes")};
}

QComboBox* heatmapChooser(const char* id, const QString& name) {
    auto* chooser = new QComboBox;
    chooser->setObjectName(id);
    chooser->setAccessibleName(name);
    chooser->setToolTip(name);
    chooser->setFont(Theme::font(12));
    chooser->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    chooser->setMaximumWidth(kWidestChooser);
    chooser->hide();
    return chooser;
}

/// Only as wide as the name that it shows, so that a small window keeps title and controls on one line.
void fitToCurrentText(QComboBox* chooser) {
    constexpr int kFrameWidth = 36;
    chooser->setFixedWidth(std::min(
        kWidestChooser, chooser->fontMetrics().horizontalAdvance(chooser->currentText()) + kFrameWidth));
    chooser->view()->setMinimumWidth(chooser->view()->sizeHintForColumn(0) + kFrameWidth);
}

} // namespace

HeatmapCard::HeatmapCard(Selection* selection, QWidget* parent)
    : Card(parent), m_selection(selection), m_buffers(heatmapChooser("buffer", tr("Buffer"))),
      m_blocks(heatmapChooser("copy", tr("Block whose shared memory is shown"))),
      m_modes(new SegmentedControl(modeLabels())), m_layout(new LayoutChooser(selection)) {
    auto* heatmap = new HeatmapPlot(selection);
    auto* legend = new ChipFlow(18);
    legend->setObjectName("heatmapLegend");
    setTitle(tr("Memory"));
    addControl(m_blocks);
    addControl(m_buffers);
    addControl(m_modes);
    body()->addWidget(heatmap, 1);
    auto* footer = new QHBoxLayout;
    footer->addWidget(legend, 1, Qt::AlignVCenter);
    footer->addWidget(m_layout, 0, Qt::AlignBottom);
    body()->addLayout(footer);
    m_layout->hide();

    connect(heatmap, &HeatmapPlot::pictureChanged, legend,
            [heatmap, legend] { legend->setChipsKeepingHeight(heatmap->picture().legend); });
    for (const auto signal : {&Selection::runChanged, &Selection::copyChanged, &Selection::modeChanged})
        connect(selection, signal, legend, &ChipFlow::releaseHeight);
    for (const auto signal : {&Selection::runChanged, &Selection::copyChanged})
        connect(selection, signal, this, &HeatmapCard::refreshChoosers);
    connect(selection, &Selection::modeChanged, this, &HeatmapCard::refreshTitle);
    connect(m_buffers, &QComboBox::activated, this,
            [this] { m_selection->pickBuffer(static_cast<BufferId>(m_buffers->currentData().toUInt())); });
    connect(m_blocks, &QComboBox::activated, this,
            [this](int index) { m_selection->pickCopy(BufferCopy(m_copies.at(index))); });
    connect(m_modes, &SegmentedControl::picked, this,
            [this](int index) { m_selection->pickMode(static_cast<HeatmapMode>(index)); });
}

void HeatmapCard::showAsFigure() {
    m_isFigure = true;
    hideControls();
    m_layout->hide();
    refreshTitle();
}

void HeatmapCard::refreshChoosers() {
    const bool isProgram = m_selection->run()->whole().trace.program.has_value();
    listBuffers();
    listCopies();
    // A program has no expected values.
    m_modes->setSegmentVisible(indexOf(HeatmapMode::Wrong), !isProgram);
    m_modes->setVisible(m_selection->copy().has_value());
    m_layout->setVisible(isProgram && m_selection->copy() && !m_isFigure);
    refreshTitle();
}

void HeatmapCard::listBuffers() {
    const AnalyzedRun& run = *m_selection->run();
    m_buffers->clear();
    // Among a program's many buffers, those that the launches on show touched come first.
    for (const bool leading : {true, false}) {
        for (uint id = 0; id < run.trace.buffers.size(); ++id) {
            const Buffer& buffer = run.trace.buffers[id];
            if (buffer.internal || leading != (!run.whole().trace.program || run.uses[id].accesses > 0))
                continue;
            const QString name = qtText(buffer.name);
            m_buffers->addItem(buffer.space == MemorySpace::Shared ? tr("%1 (shared)").arg(name) : name, id);
            if (!leading)
                m_buffers->setItemData(m_buffers->count() - 1, theme().comment, Qt::ForegroundRole);
        }
    }
    m_buffers->setVisible(m_buffers->count() > 1);
    if (const std::optional<BufferCopy> shown = m_selection->copy())
        m_buffers->setCurrentIndex(m_buffers->findData(uint{indexOf(shown->buffer)}));
    fitToCurrentText(m_buffers);
}

void HeatmapCard::listCopies() {
    const AnalyzedRun& run = *m_selection->run();
    const std::optional<BufferCopy> shown = m_selection->copy();
    m_copies = shown ? run.copiesOf(shown->buffer) : std::vector<BufferCopy>();
    // Of very many, those around the one on show.
    constexpr std::ptrdiff_t kReach = 1024;
    const std::ptrdiff_t at = std::ranges::find(m_copies, shown.value_or(BufferCopy())) - m_copies.begin();
    m_copies.resize(std::min(std::ssize(m_copies), at + kReach));
    m_copies.erase(m_copies.begin(), m_copies.begin() + std::max(at, kReach) - kReach);
    QStringList blocks;
    if (m_copies.size() > 1)
        for (const BufferCopy& copy : m_copies)
            blocks << blockName(run, {copy.launch, copy.block});
    m_blocks->clear();
    m_blocks->addItems(blocks);
    m_blocks->setVisible(!blocks.isEmpty());
    m_blocks->setCurrentIndex(static_cast<int>(std::min(at, kReach)));
    fitToCurrentText(m_blocks);
}

void HeatmapCard::refreshTitle() {
    m_modes->setCurrent(indexOf(m_selection->mode()));
    const std::optional<BufferCopy> shown = m_selection->copy();
    QString text = shown ? copyTitle(*m_selection->run(), *shown) : tr("Memory");
    if (m_isFigure && m_selection->rowWidth() > 0)
        text = tr("%1, in rows of %2").arg(text, numberText(m_selection->rowWidth()));
    if (m_isFigure)
        text = tr("%1: %2").arg(modeLabels().at(indexOf(m_selection->mode())), text);
    setTitle(text, shown ? declarationOf(m_selection->run()->trace.buffer(shown->buffer)) : text);
}

} // namespace blockscope
