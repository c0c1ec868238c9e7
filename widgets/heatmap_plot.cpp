#include "widgets/heatmap_plot.h"

#include "widgets/background_job.h"
#include "widgets/run_wording.h"
#include "widgets/selection.h"

#include <qcustomplot.h>

namespace blockscope {
namespace {

void paintGridLines(QPainter& painter, const QRect& area, const CellGrid& grid) {
    constexpr double kSmallestRuledCell = 9;
    const double width = area.width() / static_cast<double>(grid.columns);
    const double height = area.height() / static_cast<double>(grid.rows);
    for (std::size_t column = 1; width >= kSmallestRuledCell && column < grid.columns; ++column)
        painter.fillRect(area.left() + qRound(static_cast<double>(column) * width), area.top(), 1,
                         area.height(), theme().card);
    for (std::size_t row = 1; height >= kSmallestRuledCell && row < grid.rows; ++row)
        painter.fillRect(area.left(), area.top() + qRound(static_cast<double>(row) * height), area.width(),
                         height >= 30 ? 2 : 1, theme().card);
}

void paintCellLabels(QPainter& painter, const HeatmapPanel& panel) {
    painter.setFont(Theme::codeFont(std::max(1, panel.labelPixels)));
    for (const HeatmapLabel& label : panel.labels) {
        // A plate keeps stripes and grid lines off the text.
        if (!label.text.isEmpty()) {
            QRectF plate(0, 0,
                         (static_cast<double>(label.text.size()) + 1.6) * Theme::kCodeAdvance *
                             panel.labelPixels,
                         panel.labelPixels * 1.35);
            plate.moveCenter(label.box.center());
            painter.fillRect(plate & label.box.adjusted(2, 2, -1, -1), label.fill);
        }
        painter.setPen(theme().inkOn(label.fill));
        painter.drawText(label.box, Qt::AlignCenter | Qt::TextDontClip, label.text);
    }
}

void paintPanel(QPainter& painter, const HeatmapPanel& panel, const CellGrid& grid) {
    painter.drawImage(panel.area, panel.colors);
    const QBrush hatch = hatchBrush();
    painter.setPen(theme().hatch);
    painter.setBrush(Qt::NoBrush);
    for (const QRectF& box : panel.hatched) {
        painter.fillRect(box, hatch);
        // A patch this small could fall between two stripes.
        if (std::max(box.width(), box.height()) < hatch.textureImage().width() &&
            std::min(box.width(), box.height()) >= 3)
            painter.drawRect(box.toRect().adjusted(0, 0, -1, -1));
    }
    const QBrush dots = dotBrush();
    for (const QRectF& box : panel.dotted)
        painter.fillRect(box, dots);
    paintGridLines(painter, panel.area, grid);
    paintCellLabels(painter, panel);
    // Where cells are too narrow for lines, show how far each number reaches.
    for (const HeatmapLabel& label : panel.labels)
        if (label.box.left() > panel.area.left() + 1)
            painter.fillRect(QRectF(qRound(label.box.left()), label.box.top(), 1, label.box.height()),
                             theme().card);
    for (const QPointF& center : panel.ringed) {
        drawMark(painter, {center - QPointF(9.5, 9.5), QSizeF(19, 19)}, Mark::Ring, theme().card);
        drawMark(painter, {center - QPointF(8, 8), QSizeF(16, 16)}, Mark::Ring, theme().bad);
    }
    painter.setFont(Theme::strongFont(12));
    painter.setPen(theme().muted);
    painter.drawText(panel.area.topLeft() - QPoint(0, 6), panel.caption);
}

void paintPickedCell(QPainter& painter, const QRectF& cell) {
    QRectF box(QPointF(), cell.size().expandedTo({9, 9}));
    box.moveCenter(cell.center());
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(theme().text, 4, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.drawRect(box.toRect());
    painter.setPen(QPen(theme().card, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.drawRect(box.toRect());
}

} // namespace

HeatmapPlot::HeatmapPlot(Selection* selection, QWidget* parent) : PlotCanvas(parent), m_selection(selection) {
    setAccessibleName(tr("Heatmap"));
    setFocusPolicy(Qt::StrongFocus);
    for (const auto signal : {&Selection::runChanged, &Selection::copyChanged, &Selection::modeChanged})
        connect(selection, signal, this, &HeatmapPlot::reduce);
    connect(selection, &Selection::cellChanged, this, &HeatmapPlot::replot);
}

void HeatmapPlot::reduce() {
    const std::optional<BufferCopy> copy = m_selection->copy();
    if (!copy) {
        job()->cancel();
        showPicture({.run = m_selection->run()});
        return;
    }
    job()->start(
        [run = m_selection->run(), copy = *copy, mode = m_selection->mode(), pixels = size(),
         rowWidth = m_selection->rowWidth()](const std::stop_token& stop) {
            return reduceHeatmap(run, copy, mode, pixels, stop, rowWidth);
        },
        [this](HeatmapPicture picture) { showPicture(std::move(picture)); });
}

void HeatmapPlot::showPicture(HeatmapPicture picture) {
    m_picture = std::move(picture);
    clearPlot();
    const CellGrid& grid = m_picture.grid;
    for (const HeatmapPanel& panel : m_picture.panels) {
        QCPAxisRect* axes = addAxes(panel.area);
        if (grid.columns > 1)
            setTicks(axes->axis(QCPAxis::atBottom), static_cast<double>(grid.columns),
                     columnTicks(panel.area.width()));
        if (grid.rows > 1 && &panel == &m_picture.panels.front()) {
            QCPAxis* rows = axes->axis(QCPAxis::atLeft);
            setTicks(rows, static_cast<double>(grid.rows), rowTicks(panel.area.height()));
            if (!m_picture.rowOwners.empty()) {
                rows->setTickPen(Qt::NoPen);
                rows->setTickLabelPadding(15);
                rows->setTickLabelFont(Theme::font(12));
                rows->setTickLabelColor(theme().text);
            }
        }
    }
    replot();
    emit pictureChanged();
}

std::vector<PlotCanvas::Tick> HeatmapPlot::columnTicks(int width) const {
    const CellGrid& grid = m_picture.grid;
    const QString form = grid.rows > 1 ? "+%1" : "[%1]";
    const double labelWidth = static_cast<double>(form.arg(grid.columns).size() + 2) * kTickAdvance;
    const double cellWidth = width / static_cast<double>(grid.columns);
    const std::uint64_t step = tickStep(grid.columns, labelWidth * (cellWidth < 4 ? 1.5 : 1) / cellWidth);
    std::vector<Tick> ticks;
    for (std::size_t column = 0; column < grid.columns; column += step)
        if (column == 0 || (static_cast<double>(grid.columns - column) - 0.5) * cellWidth > labelWidth / 3)
            ticks.push_back({static_cast<double>(column) + 0.5, form.arg(column)});
    return ticks;
}

std::vector<PlotCanvas::Tick> HeatmapPlot::rowTicks(int height) const {
    const CellGrid& grid = m_picture.grid;
    const bool owned = !m_picture.rowOwners.empty();
    const std::uint64_t step = owned ? 1
                                     : tickStep(grid.columns % 32 == 0 ? grid.columns : grid.rows,
                                                17.0 * static_cast<double>(grid.rows) / height);
    std::vector<Tick> ticks;
    for (std::size_t row = 0; row < grid.rows; row += step)
        ticks.push_back(
            {static_cast<double>(row) + 0.5, owned ? m_picture.rowOwners[row].name : m_picture.rowName(row)});
    return ticks;
}

bool HeatmapPlot::showsSelection() const {
    return m_picture.run == m_selection->run() && m_selection->copy() == m_picture.copy;
}

void HeatmapPlot::paintMarks(QPainter& painter) const {
    if (m_picture.run && m_picture.panels.empty()) {
        painter.setFont(Theme::font());
        painter.setPen(theme().muted);
        painter.drawText(rect(), Qt::AlignCenter, tr("This run has no buffers."));
    }
    for (const HeatmapPanel& panel : m_picture.panels) {
        paintPanel(painter, panel, m_picture.grid);
        if (const auto cell = m_selection->cell(); cell && showsSelection())
            paintPickedCell(painter, m_picture.boxOf(panel, *cell));
    }
    for (std::size_t row = 0; row < m_picture.rowOwners.size(); ++row) {
        const QRectF first = m_picture.boxOf(m_picture.panels.front(), row * m_picture.grid.columns);
        drawMark(painter, {first.left() - 14, first.center().y() - 5.5, 9, 11}, Mark::Filled,
                 m_picture.rowOwners[row].color);
    }
}

QString HeatmapPlot::describe(const QPoint& position) const {
    const std::optional<std::size_t> cell = m_picture.cellAt(position);
    if (!cell)
        return {};
    const AnalyzedRun& run = *m_picture.run;
    return QStringList{cellName(run.trace.buffer(m_picture.copy.buffer), *cell),
                       valueSentence(run, m_picture.copy, *cell), writerSentence(run, m_picture.copy, *cell)}
        .join('\n');
}

void HeatmapPlot::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && showsSelection())
        m_selection->pickCell(m_picture.cellAt(event->position().toPoint()));
}

void HeatmapPlot::keyPressEvent(QKeyEvent* event) {
    const auto columns = static_cast<std::int64_t>(m_picture.grid.columns);
    const std::map<int, std::int64_t> moves{
        {Qt::Key_Left, -1}, {Qt::Key_Right, 1}, {Qt::Key_Up, -columns}, {Qt::Key_Down, columns}};
    const auto move = moves.find(event->key());
    if (event->key() == Qt::Key_Escape) {
        m_selection->pickCell(std::nullopt);
    } else if (move != moves.end() && showsSelection()) {
        const std::optional<std::size_t> cell = m_selection->cell();
        // A move off the top wraps to a huge index, and is refused like one off the bottom.
        if (const std::size_t next = cell ? *cell + move->second : 0; next < m_picture.grid.cells)
            m_selection->pickCell(next);
    } else {
        PlotCanvas::keyPressEvent(event);
    }
}

} // namespace blockscope
