#include "widgets/heatmap/heatmap_panel.h"

#include "widgets/base/labels.h"
#include "widgets/base/segmented_control.h"
#include "widgets/heatmap/heatmap_layout.h"
#include "widgets/heatmap/heatmap_plot.h"
#include "widgets/heatmap/heatmap_wording.h"
#include "widgets/heatmap/layout_chooser.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>
#include <QMouseEvent>
#include <QPushButton>

#include <algorithm>

namespace blockscope {
namespace {

constexpr int kWidestChooser = 150;

/// In the order of their buttons.
constexpr std::array kOfferedModes{HeatmapMode::Value, HeatmapMode::WrittenBy,   HeatmapMode::ReadFrom,
                                   HeatmapMode::Reads, HeatmapMode::WriteCount,  HeatmapMode::Wrong,
                                   HeatmapMode::Races, HeatmapMode::NeverWritten};

int buttonOfMode(HeatmapMode mode) {
    return static_cast<int>(std::ranges::find(kOfferedModes, mode) - kOfferedModes.begin());
}

QStringList modeLabels() {
    QStringList labels;
    for (const HeatmapMode mode : kOfferedModes)
        labels << heatmapModeName(mode);
    return labels;
}

QComboBox* heatmapChooser(const char* id, const QString& name) {
    QComboBox* chooser = smallChooser(id, name);
    chooser->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    chooser->setMaximumWidth(scaled(kWidestChooser));
    chooser->hide();
    return chooser;
}

/// Only as wide as the name that it shows, so that a small window keeps title and controls on one line.
void fitToCurrentText(QComboBox* chooser) {
    constexpr int kFrameWidth = 36;
    chooser->setFixedWidth(
        std::min(scaled(kWidestChooser),
                 chooser->fontMetrics().horizontalAdvance(chooser->currentText()) + scaled(kFrameWidth)));
    chooser->view()->setMinimumWidth(chooser->view()->sizeHintForColumn(0) + scaled(kFrameWidth));
}

} // namespace

HeatmapPanel::HeatmapPanel(Selection* selection, QWidget* parent)
    : Panel(parent), m_selection(selection), m_plot(new HeatmapPlot(selection)), m_legend(new ChipFlow(18)),
      m_buffers(heatmapChooser("buffer", tr("Buffer"))),
      m_blocks(heatmapChooser("copy", tr("Block whose shared memory is shown"))),
      m_allBuffers(new QPushButton(tr("All"))), m_modes(new SegmentedControl(modeLabels())),
      m_layout(new LayoutChooser(selection)) {
    m_legend->setObjectName("heatmapLegend");
    m_legend->setAccessibleName(tr("Legend of the heatmap"));
    m_legend->setMouseTracking(true);
    m_legend->installEventFilter(this);
    m_allBuffers->setObjectName("allBuffers");
    m_allBuffers->setAccessibleName(tr("All buffers"));
    m_allBuffers->setToolTip(tr("Show the other buffers beside this one"));
    m_allBuffers->setCheckable(true);
    m_allBuffers->setFont(Theme::font(12));
    m_allBuffers->setFixedWidth(m_allBuffers->fontMetrics().horizontalAdvance(m_allBuffers->text()) +
                                scaled(26));
    m_modes->setObjectName("heatmapMode");
    addControl(m_blocks);
    addControl(m_buffers);
    addControl(m_allBuffers);
    addControl(m_modes);
    body()->addWidget(m_plot, 1);
    auto* footer = new QHBoxLayout;
    footer->addWidget(m_legend, 1, Qt::AlignVCenter);
    footer->addWidget(m_layout, 0, Qt::AlignBottom);
    body()->addLayout(footer);
    connectParts();
    refreshChoosers();
}

void HeatmapPanel::connectParts() {
    connect(m_plot, &HeatmapPlot::pictureChanged, m_legend,
            [this] { m_legend->setChipsKeepingHeight(m_plot->picture().legend); });
    for (const auto signal : {&Selection::runChanged, &Selection::copyChanged, &Selection::modeChanged})
        connect(m_selection, signal, m_legend, &ChipFlow::releaseHeight);
    for (const auto signal : {&Selection::runChanged, &Selection::copyChanged})
        connect(m_selection, signal, this, &HeatmapPanel::refreshChoosers);
    connect(m_selection, &Selection::modeChanged, this, &HeatmapPanel::refreshTitle);
    connect(m_selection, &Selection::framingChanged, this,
            [this] { m_allBuffers->setChecked(m_selection->framing().heatmap.allBuffers); });
    connect(m_buffers, &QComboBox::activated, this,
            [this] { m_selection->pickBuffer(static_cast<BufferId>(m_buffers->currentData().toUInt())); });
    connect(m_blocks, &QComboBox::activated, this,
            [this](int index) { m_selection->pickCopy(BufferCopy(m_copies.at(index))); });
    connect(m_allBuffers, &QPushButton::clicked, this, [this](bool all) {
        HeatmapFraming framing = m_selection->framing().heatmap;
        framing.allBuffers = all;
        m_selection->frameHeatmap(framing);
    });
    connect(m_modes, &SegmentedControl::picked, this,
            [this](int index) { m_selection->pickMode(kOfferedModes.at(index)); });
}

bool HeatmapPanel::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() != QEvent::MouseButtonPress && event->type() != QEvent::MouseMove)
        return Panel::eventFilter(watched, event);
    const auto* mouse = static_cast<QMouseEvent*>(event);
    const std::map<std::size_t, LaunchBlock>& blocks = m_plot->picture().legendBlocks;
    const std::optional<std::size_t> chip = m_legend->chipAt(mouse->position().toPoint());
    const auto block = chip ? blocks.find(*chip) : blocks.end();
    m_legend->setCursor(block == blocks.end() ? Qt::ArrowCursor : Qt::PointingHandCursor);
    if (block == blocks.end() || mouse->button() != Qt::LeftButton)
        return false;
    m_plot->toggleFocus(block->second);
    return true;
}

void HeatmapPanel::showAsFigure() {
    m_isFigure = true;
    hideControls();
    m_plot->showAsFigure();
    m_layout->hide();
    refreshTitle();
}

void HeatmapPanel::refreshChoosers() {
    const RunPointer& run = m_selection->run();
    const std::optional<BufferCopy> shown = m_selection->copy();
    const bool isProgram = run && run->whole().trace.program.has_value();
    bool hasNeighbors = false;
    if (run) {
        listBuffers();
        listCopies();
        for (std::size_t number = 0; shown && number < run->trace.buffers.size(); ++number)
            if (const auto id = static_cast<BufferId>(number); id != shown->buffer)
                hasNeighbors |= isShownAsNeighbor(*run, id);
    }
    m_allBuffers->setVisible(hasNeighbors);
    m_allBuffers->setChecked(m_selection->framing().heatmap.allBuffers);
    // A program has expected values only from a reference.
    m_modes->setSegmentVisible(buttonOfMode(HeatmapMode::Wrong), !isProgram || run->whole().trace.reference);
    m_modes->setVisible(shown.has_value());
    m_modes->setEnabled(!m_selection->isConcealed());
    m_layout->setVisible(isProgram && shown && !m_isFigure);
    refreshTitle();
}

void HeatmapPanel::listBuffers() {
    const AnalyzedRun& run = *m_selection->run();
    m_buffers->clear();
    // Among a program's many buffers, those that the visible launches touched come first.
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

void HeatmapPanel::listCopies() {
    const AnalyzedRun& run = *m_selection->run();
    const std::optional<BufferCopy> shown = m_selection->copy();
    m_copies = shown ? run.copiesOf(shown->buffer) : std::vector<BufferCopy>();
    // Of very many, those around the visible one.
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

void HeatmapPanel::refreshTitle() {
    m_modes->setCurrent(buttonOfMode(m_selection->mode()));
    const std::optional<BufferCopy> shown = m_selection->copy();
    QString text = shown ? copyTitle(*m_selection->run(), *shown) : tr("Memory");
    if (m_isFigure && m_selection->rowWidth() > 0)
        text = tr("%1, in rows of %2").arg(text, numberText(m_selection->rowWidth()));
    if (m_isFigure)
        text = tr("%1: %2").arg(heatmapModeName(m_selection->mode()), text);
    setTitle(text, shown ? declarationOf(m_selection->run()->trace.buffer(shown->buffer)) : text);
}

} // namespace blockscope
