#include "widgets/cost/occupancy_diagram.h"

#include "gpu/run/trial_tally.h"
#include "gpu/support/wording.h"
#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"

#include <QPainter>

#include <algorithm>

namespace blockscope {
namespace {

/// From the top.
constexpr std::array kDrawnResources{SmResource::Threads, SmResource::Registers, SmResource::SharedMemory,
                                     SmResource::Blocks};

bool runsOut(const Occupancy& occupancy, SmResource resource) {
    return std::ranges::count(occupancy.limits(), resource) > 0;
}

QString resourceTitle(SmResource resource) {
    const QString name = resourceName(resource);
    return name.left(1).toUpper() + name.mid(1);
}

/// "512 of 2,048".
QString resourceUseText(const Occupancy& occupancy, SmResource resource) {
    const ResourceUse& use = occupancy.of(resource);
    if (resource == SmResource::Registers && occupancy.registersPerThread == 0)
        return OccupancyDiagram::tr("not counted");
    const auto amount = [resource](std::uint64_t number) {
        return resource == SmResource::SharedMemory ? qtText(bytesText(static_cast<double>(number)))
                                                    : numberText(number);
    };
    return OccupancyDiagram::tr("%1 of %2")
        .arg(amount(std::uint64_t{use.perBlock} * occupancy.blocksPerSm()), amount(use.perSm));
}

QString occupancyHeadline(const Occupancy& occupancy) {
    const QString share = qtText(percentText(occupancy.share()));
    const QString blocks = countedText(occupancy.blocksPerSm(), "block");
    if (occupancy.share() >= 1)
        return OccupancyDiagram::tr("%1 occupancy: the SM is full with %2").arg(share, blocks);
    return OccupancyDiagram::tr("%1 occupancy: out of %2 after %3").arg(share, limitsText(occupancy), blocks);
}

QString occupancyDetail(const ShownCost& shown, const Launch& launch, const Occupancy& occupancy) {
    QString text = (shown.kernels.size() > 1
                        ? OccupancyDiagram::tr("A block of the busiest, %1,").arg(qtText(launch.kernel))
                        : OccupancyDiagram::tr("A block")) +
                   OccupancyDiagram::tr(" has %1").arg(countedText(launch.threadsPerBlock(), "thread"));
    if (launch.threadsPerBlock() % kWarpSize != 0)
        text += OccupancyDiagram::tr(" (counted as %1)").arg(numberText(occupancy.threads.perBlock));
    if (occupancy.registersPerThread > 0)
        text += OccupancyDiagram::tr(" with %1 registers each").arg(occupancy.registersPerThread);
    if (occupancy.sharedMemory.perBlock > 0)
        text += OccupancyDiagram::tr(", and the SM sets aside %1 of shared memory for it")
                    .arg(qtText(bytesText(occupancy.sharedMemory.perBlock)));
    text += '.';
    const std::uint64_t blocks = launch.config.grid.count();
    if (const std::uint32_t sms = shown.run->trace.run.smCount;
        blocks < std::uint64_t{sms} * occupancy.blocksPerSm())
        text += OccupancyDiagram::tr(" This grid has only %1 for %2.")
                    .arg(countedText(blocks, "block"), countedText(sms, "SM"));
    return text;
}

} // namespace

OccupancyDiagram::OccupancyDiagram()
    : CostPicture(tr("Blocks on one SM"), tr("How many blocks fit on one SM, and what runs out?")) {}

CostPicture::Words OccupancyDiagram::arrange() {
    const Launch& launch = *cost().own.kernels.front().busiestLaunch;
    m_occupancy = launch.occupancy;
    if (!m_occupancy)
        return {.headline = launch.end == LaunchEnd::Refused ? tr("The device refused this launch")
                                                             : tr("Occupancy was not counted"),
                .detail = qtText(launch.detail)};
    Words words{occupancyHeadline(*m_occupancy),
                occupancyDetail(cost().own, launch, *m_occupancy),
                {Chip::key(Mark::Filled, theme().blocks.front(), tr("each color: a block")),
                 Chip::key(Mark::Dashes, theme().muted, tr("the next block"))}};
    words.tellsOfOccupancy = true;
    for (const SmResource resource : kDrawnResources)
        words.description << resourceTitle(resource) + ": " + resourceUseText(*m_occupancy, resource) +
                                 (runsOut(*m_occupancy, resource) ? tr(", no room for another block")
                                                                  : QString());
    return words;
}

void OccupancyDiagram::paintBar(QPainter& painter, const QRectF& bar, double end, SmResource resource) const {
    const ResourceUse& use = m_occupancy->of(resource);
    painter.fillRect(bar, theme().emptyCell);
    if (use.perBlock == 0 || use.perSm == 0)
        return;
    QRectF block(bar.topLeft(), QSizeF(bar.width() * use.perBlock / use.perSm, bar.height()));
    const double gap = std::min(scaled(1.5), block.width() / 4);
    const QFont font = Theme::strongFont(grown(12));
    const std::uint32_t count = m_occupancy->blocksPerSm();
    const bool isNumbered = resource == SmResource::Threads &&
                            advanceOf(QString::number(count), font) + 2 * gap < block.width() &&
                            bar.height() >= scaled(14);
    for (std::uint32_t number = 0; number < count; ++number) {
        const QColor& color = theme().blocks[number % theme().blocks.size()];
        painter.fillRect(block.adjusted(0, 0, -gap, 0), color);
        if (isNumbered)
            drawLine(painter, block, Qt::AlignHCenter, QString::number(number + 1), font,
                     theme().inkOn(color));
        block.translate(block.width(), 0);
    }
    block.setRight(std::min(block.right(), end));
    const bool isLoss = runsOut(*m_occupancy, resource) && m_occupancy->share() < 1;
    if (isLoss)
        painter.fillRect(QRectF(QPointF(bar.right(), bar.top()), block.bottomRight()), theme().badSoft);
    painter.setPen(QPen(isLoss ? theme().bad : theme().muted, scaled(isLoss ? 1.8 : 1.0), Qt::DashLine));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(block);
    if (isLoss) {
        const double side = std::min<double>(bar.height(), scaled(grown(18)));
        const double left = block.right() - bar.right() > side ? (bar.right() + block.right() - side) / 2
                                                               : block.right() + gap;
        drawMark(painter, {left, bar.center().y() - side / 2, side, side}, Mark::Cross, theme().bad);
    }
}

void OccupancyDiagram::paintEvent(QPaintEvent* /*event*/) {
    if (!m_occupancy)
        return;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const double gap = std::clamp(height() / 40.0, scaled(3.0), scaled(14.0));
    const double labelHeight = scaled(grown(19));
    const double end = width() - scaled(2.0);
    const double barWidth = end * 0.88;
    // The threads are what occupancy counts, so their bar is twice as high.
    const double spare = height() - gap - kDrawnResources.size() * (labelHeight + gap);
    const double barHeight =
        std::clamp<double>(spare / (kDrawnResources.size() + 1), scaled(3), scaled(grown(40)));
    double top = std::max(0.0, gap + (spare - barHeight * (kDrawnResources.size() + 1)) / 2);
    for (const SmResource resource : kDrawnResources) {
        QRectF label(0, top, barWidth, labelHeight);
        const bool isLimit = runsOut(*m_occupancy, resource);
        label.setRight(barWidth - gap -
                       drawLine(painter, label, Qt::AlignRight, resourceUseText(*m_occupancy, resource),
                                Theme::font(grown(13)), theme().muted));
        label.setLeft(gap + drawLine(painter, label, Qt::AlignLeft, resourceTitle(resource),
                                     Theme::strongFont(grown(13)), theme().text));
        if (isLimit)
            label.setLeft(label.left() + gap +
                          drawPill(painter, label, Qt::AlignLeft,
                                   m_occupancy->share() < 1 ? tr("runs out") : tr("full"),
                                   m_occupancy->share() < 1 ? Tone::Bad : Tone::Neutral));
        if (resource == SmResource::Threads && cost().own.kernels.size() == 1)
            drawPill(painter, label, Qt::AlignLeft, cost().advantageIn(CostMeasure::Occupancy), Tone::Good);
        const QRectF bar(0, top + labelHeight + 1, barWidth,
                         barHeight * (resource == SmResource::Threads ? 2 : 1));
        paintBar(painter, bar, end, resource);
        top = bar.bottom() + gap - 1;
    }
}

} // namespace blockscope
