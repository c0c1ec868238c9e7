#include "widgets/heatmap_card.h"

#include "widgets/heatmap_plot.h"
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

} // namespace

HeatmapCard::HeatmapCard(Selection* selection, QWidget* parent)
    : Card(parent), m_selection(selection), m_buffers(heatmapChooser("buffer", tr("Buffer"))),
      m_blocks(heatmapChooser("copy", tr("Block whose shared memory is shown"))),
      m_modes(new SegmentedControl(modeLabels())) {
    auto* heatmap = new HeatmapPlot(selection);
    auto* legend = new ChipFlow(18);
    legend->setObjectName("heatmapLegend");
    setTitle(tr("Memory"));
    addControl(m_blocks);
    addControl(m_buffers);
    addControl(m_modes);
    body()->addWidget(heatmap, 1);
    body()->addWidget(legend);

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
    refreshTitle();
}

void HeatmapCard::refreshChoosers() {
    const AnalyzedRun& run = *m_selection->run();
    const std::optional<BufferCopy> shown = m_selection->copy();
    m_buffers->clear();
    for (uint id = 0; id < run.trace.buffers.size(); ++id) {
        const Buffer& buffer = run.trace.buffers[id];
        if (!buffer.internal)
            m_buffers->addItem(buffer.space == MemorySpace::Shared
                                   ? tr("%1 (shared)").arg(qtText(buffer.name))
                                   : qtText(buffer.name),
                               id);
    }
    m_buffers->setVisible(m_buffers->count() > 1);

    m_copies = shown ? run.copiesOf(shown->buffer) : std::vector<BufferCopy>();
    QStringList blocks;
    if (m_copies.size() > 1)
        for (const BufferCopy& copy : m_copies)
            blocks << blockName(run.trace, {copy.launch, copy.block});
    m_blocks->clear();
    m_blocks->addItems(blocks);
    m_blocks->setVisible(!blocks.isEmpty());
    if (shown) {
        m_buffers->setCurrentIndex(m_buffers->findData(uint{indexOf(shown->buffer)}));
        m_blocks->setCurrentIndex(static_cast<int>(std::ranges::find(m_copies, *shown) - m_copies.begin()));
    }
    // Only as wide as the name that it shows, so that a small window keeps title and controls on one line.
    constexpr int kChooserFrameWidth = 36;
    m_buffers->setFixedWidth(
        std::min(kWidestChooser,
                 m_buffers->fontMetrics().horizontalAdvance(m_buffers->currentText()) + kChooserFrameWidth));
    m_buffers->view()->setMinimumWidth(m_buffers->view()->sizeHintForColumn(0) + kChooserFrameWidth);
    refreshTitle();
}

void HeatmapCard::refreshTitle() {
    m_modes->setCurrent(indexOf(m_selection->mode()));
    const std::optional<BufferCopy> shown = m_selection->copy();
    QString text = shown ? copyTitle(m_selection->run()->trace, *shown) : tr("Memory");
    if (m_isFigure)
        text = tr("%1: %2").arg(modeLabels().at(indexOf(m_selection->mode())), text);
    setTitle(text, shown ? declarationOf(m_selection->run()->trace.buffer(shown->buffer)) : text);
}

} // namespace blockscope
