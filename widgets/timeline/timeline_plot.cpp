#include "widgets/timeline/timeline_plot.h"

#include "widgets/base/background_job.h"
#include "widgets/base/labels.h"
#include "widgets/model/detail_requests.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"
#include "widgets/timeline/timeline_axes.h"
#include "widgets/timeline/timeline_hit.h"
#include "widgets/timeline/timeline_painter.h"
#include "widgets/timeline/timeline_zoom.h"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>

#include <cmath>

namespace blockscope {
namespace {

/// Only what the class may know before the run: the launches.
void paintConcealedTimeline(QPainter& painter, const QRect& area, const Trace& trace) {
    constexpr std::size_t kMostNamed = 3;
    QStringList lines;
    for (Launch launch : std::span(trace.launches).first(std::min(trace.launches.size(), kMostNamed))) {
        launch.end = LaunchEnd::Finished;
        lines << painter.fontMetrics().elidedText(launchText(trace, launch), Qt::ElideMiddle,
                                                  area.width() - scaled(16));
    }
    if (trace.launches.size() > kMostNamed)
        lines.back() = QString(QChar(0x2026));
    lines << QObject::tr("Who runs when is hidden until the result is revealed.");
    drawMark(painter, area, Mark::Filled, theme().page);
    painter.drawText(area, Qt::AlignCenter | Qt::TextWordWrap, lines.join('\n'));
}

/// Returns the callout's label too.
std::pair<QImage, QRectF> paintedTimeline(const TimelinePicture& picture, double ratio) {
    QImage image(picture.request.size * ratio, QImage::Format_RGB32);
    image.setDevicePixelRatio(ratio);
    image.fill(theme().panel);
    QPainter painter(&image);
    const QRectF label = paintTimeline(painter, picture);
    painter.end();
    return {std::move(image), label};
}

} // namespace

TimelinePlot::TimelinePlot(Selection* selection, QWidget* parent)
    : QWidget(parent), m_selection(selection), m_job(new BackgroundJob(this)) {
    setAccessibleName(tr("Timeline"));
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setMinimumSize(240, 90);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    showToolTipsOf(*this, [this](const QPoint& position) {
        return plainToolTip(hitTimeline(m_picture, position).text);
    });
    for (const auto signal : {&Selection::runChanged, &Selection::copyChanged, &Selection::findingChanged,
                              &Selection::cellChanged, &Selection::focusChanged})
        connect(selection, signal, this, &TimelinePlot::reduce);
    connect(selection, &Selection::framingChanged, this, [this](const Framing& before) {
        if (before.timeline != framing())
            reduce();
    });
    connect(selection, &Selection::momentChanged, this, &TimelinePlot::followMoment);
}

const TimelineFraming& TimelinePlot::framing() const {
    return m_selection->framing().timeline;
}

bool TimelinePlot::isCurrent() const {
    return !m_picture.isEmpty() && m_picture.request.index->run == m_selection->run();
}

void TimelinePlot::reduce() {
    const std::array runs{m_selection->run(), m_selection->peer()};
    if (!runs[0] || m_selection->isConcealed()) {
        m_job->cancel();
        showPicture({});
        return;
    }
    m_isStale = m_job->isBusy() && m_busyWith == runs;
    if (m_isStale)
        return;
    m_busyWith = runs;
    if (m_index && (m_index->run != runs[0] || m_index->peer != runs[1]))
        m_index.reset();
    const Finding* shown = m_selection->shownCase();
    if (shown && isBesideDetail(*runs[0], *shown))
        shown = nullptr;
    TimelineRequest wanted{m_index,
                           m_selection->copy(),
                           m_selection->cell(),
                           shown ? std::optional(*shown) : std::nullopt,
                           m_selection->focus(),
                           framing(),
                           size()};
    if (const TimelineRequest& last = m_picture.request;
        m_index && last.index == m_index &&
        (shown ? last.shownCase && last.shownCase->kind == shown->kind &&
                     last.shownCase->example == shown->example
               : !last.shownCase))
        wanted.threads = last.threads;
    m_job->start(
        [wanted, runs, ratio = devicePixelRatioF()](const std::stop_token& stop) {
            TimelineRequest request = wanted;
            if (!request.index)
                request.index = std::make_shared<const TimelineIndex>(runs[0], runs[1], stop);
            TimelinePicture picture = reduceTimeline(request, stop);
            auto painted = picture.isEmpty() ? std::pair<QImage, QRectF>() : paintedTimeline(picture, ratio);
            return std::pair(std::move(picture), std::move(painted));
        },
        [this](auto made) {
            m_index = made.first.request.index;
            if (std::exchange(m_isStale, false))
                reduce();
            showPicture(std::move(made.first));
            std::tie(m_painted, m_calloutLabel) = made.second;
        });
}

void TimelinePlot::showPicture(TimelinePicture picture) {
    m_picture = std::move(picture);
    m_painted = {};
    setAccessibleDescription(m_picture.request.index ? describeTimeline(m_picture) : QString());
    update();
    emit pictureChanged();
}

void TimelinePlot::followMoment() {
    update();
    const std::optional<Moment> moment = m_selection->moment();
    // A zoom that has been asked for and is not yet drawn is newer than the moment, and stays.
    if (moment && isCurrent() && m_drag == Drag::None && framing().time == m_picture.request.framing.time)
        m_selection->frameTimeline(framingWithTime(m_picture, framing(), moment->time));
}

void TimelinePlot::zoomToCase() {
    if (isCurrent() && framing().rowKind == m_picture.rows.kind)
        m_selection->frameTimeline(framingOfCase(m_picture));
}

void TimelinePlot::zoomOut() {
    m_selection->frameTimeline(
        {.rowKind = framing().rowKind, .showsAllAccesses = framing().showsAllAccesses});
}

void TimelinePlot::focusInEvent(QFocusEvent* event) {
    m_showsFocusRing = event->reason() == Qt::TabFocusReason || event->reason() == Qt::BacktabFocusReason;
    update();
}

void TimelinePlot::resizeEvent(QResizeEvent* /*event*/) {
    reduce();
}

void TimelinePlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setFont(Theme::font());
    painter.setPen(theme().muted);
    if (m_selection->run() && m_selection->isConcealed()) {
        paintConcealedTimeline(painter, rect(), m_selection->run()->trace);
    } else if (!m_picture.isEmpty()) {
        const double ratio = painter.deviceTransform().m11();
        if (paintsVectors(painter)) {
            painter.save();
            m_calloutLabel = paintTimeline(painter, m_picture);
            painter.restore();
        } else if (m_painted.isNull() || m_painted.devicePixelRatio() != ratio) {
            std::tie(m_painted, m_calloutLabel) = paintedTimeline(m_picture, ratio);
        }
        if (!paintsVectors(painter))
            painter.drawImage(0, 0, m_painted);
        if (const std::optional<Moment> moment = m_selection->moment(); moment && isCurrent()) {
            painter.setClipRegion(QRegion(rect()) - m_calloutLabel.toAlignedRect());
            paintTimelineCursor(painter, m_picture, *moment);
            painter.setClipping(false);
        }
    } else if (m_picture.request.index) {
        painter.drawText(rect(), Qt::AlignCenter,
                         m_picture.request.run().trace.isPaused()
                             ? tr("No thread has moved yet.")
                             : tr("No thread ran, so there is nothing to draw."));
    }
    if (hasFocus() && m_showsFocusRing) {
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(theme().accent, 1.5));
        painter.setBrush(Qt::NoBrush);
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.75, 0.75, -0.75, -0.75), 4, 4);
    }
}

void TimelinePlot::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || !isCurrent())
        return;
    m_pressedAt = m_draggedTo = event->position();
    m_drag = m_pressedAt.y() >= m_picture.timeAxis.top() ? Drag::Scrubs : Drag::MayClick;
    if (m_drag == Drag::Scrubs)
        scrubTo(m_pressedAt.x());
}

void TimelinePlot::mouseMoveEvent(QMouseEvent* event) {
    const QPointF point = event->position();
    if (!isCurrent())
        return;
    if (m_drag == Drag::MayClick &&
        (point - m_pressedAt).manhattanLength() >= QApplication::startDragDistance())
        m_drag = Drag::Pans;
    if (m_drag == Drag::Scrubs) {
        scrubTo(point.x());
    } else if (m_drag == Drag::Pans) {
        const QPointF back = std::exchange(m_draggedTo, point) - point;
        const TimelineFraming moved = TimelineAxis::ofTime(m_picture).panned(framing(), back.x());
        m_selection->frameTimeline(TimelineAxis::at(m_picture, m_pressedAt.y()).panned(moved, back.y()));
    }
    const bool isOnAxis = m_drag == Drag::Scrubs || point.y() >= m_picture.timeAxis.top();
    setCursor(m_drag == Drag::Pans ? Qt::ClosedHandCursor : isOnAxis ? Qt::SizeHorCursor : Qt::ArrowCursor);
}

void TimelinePlot::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton)
        return;
    if (std::exchange(m_drag, Drag::None) == Drag::MayClick && isCurrent())
        click(m_pressedAt);
    unsetCursor();
}

void TimelinePlot::scrubTo(double x) {
    const TimelineIndex& index = *m_picture.request.index;
    const std::uint64_t time = m_picture.scale.timeAt(x);
    if (x < m_picture.scale.xOf(index.active.begin) - scaled(4))
        m_selection->pickMoment(Moment::start());
    else
        m_selection->pickMoment(time > index.active.end ||
                                        x > m_picture.scale.xOf(index.active.end) + scaled(8)
                                    ? std::nullopt
                                    : std::optional(index.steps.momentAtTime(time)));
}

void TimelinePlot::click(const QPointF& point) {
    const TimelineHit hit = hitTimeline(m_picture, point);
    if (hit.event)
        pickEvent(*hit.event);
    else
        m_selection->pickFocus(hit.focus == m_selection->focus() ? Focus() : hit.focus);
}

void TimelinePlot::pickEvent(EventIndex index) {
    const RunPointer run = m_selection->run();
    const Event& event = run->trace.events[index];
    if (const std::optional<BufferCopy> copy = run->copyOf(index);
        copy && event.touchesMemory() && !run->trace.buffer(event.buffer).internal) {
        m_selection->pickPlace({*copy, firstCellOf(run->trace, event)});
    }
    m_selection->pickFocus(Focus::onThreadOf(run->trace, index));
}

void TimelinePlot::wheelEvent(QWheelEvent* event) {
    if (!isCurrent())
        return event->ignore();
    constexpr double kDegreesANotch = 120;
    const QPointF notches = QPointF(event->angleDelta()) / kDegreesANotch;
    const QPointF point = event->position();
    const TimelineAxis time = TimelineAxis::ofTime(m_picture);
    const TimelineAxis upright = TimelineAxis::at(m_picture, point.y());
    const double factor = std::pow(1.3, notches.y());
    if (event->modifiers().testFlag(Qt::ShiftModifier))
        m_selection->frameTimeline(
            upright.panned(framing(), -(notches.x() + notches.y()) * upright.pixels / 5));
    else if (std::abs(notches.x()) > std::abs(notches.y()))
        m_selection->frameTimeline(time.panned(framing(), -notches.x() * time.pixels / 10));
    else if (event->modifiers().testFlag(Qt::ControlModifier) || point.x() < m_picture.rows.area.left())
        m_selection->frameTimeline(upright.magnified(framing(), factor * factor, point.y()));
    else
        m_selection->frameTimeline(time.magnified(framing(), factor, point.x()));
}

void TimelinePlot::keyPressEvent(QKeyEvent* event) {
    if (!isCurrent() || !(zoomByKey(*event) || pickByKey(*event)))
        return event->ignore();
    if (!std::exchange(m_showsFocusRing, true))
        update();
}

bool TimelinePlot::zoomByKey(const QKeyEvent& key) {
    const auto sign = [&key](std::initializer_list<int> less, std::initializer_list<int> more) {
        return static_cast<double>(std::ranges::count(more, key.key()) - std::ranges::count(less, key.key()));
    };
    const bool isControl = key.modifiers().testFlag(Qt::ControlModifier);
    const TimelineAxis time = TimelineAxis::ofTime(m_picture);
    if (const double down = sign({Qt::Key_Up, Qt::Key_W}, {Qt::Key_Down, Qt::Key_S}); down != 0) {
        const TimelineAxis axis =
            isControl ? TimelineAxis::ofAddresses(m_picture) : TimelineAxis::ofRows(m_picture);
        m_selection->frameTimeline(key.modifiers().testFlag(Qt::ShiftModifier)
                                       ? axis.magnified(framing(), std::pow(2, -down), axis.middle())
                                       : axis.panned(framing(), down * axis.pixels / 4));
        return true;
    }
    if (isControl || key.modifiers().testFlag(Qt::AltModifier))
        return false;
    if (const double right = sign({Qt::Key_Left, Qt::Key_A}, {Qt::Key_Right, Qt::Key_D}); right != 0) {
        m_selection->frameTimeline(time.panned(framing(), right * time.pixels / 5));
    } else if (const double closer = sign({Qt::Key_Minus}, {Qt::Key_Plus, Qt::Key_Equal}); closer != 0) {
        const std::optional<Moment> moment = m_selection->moment();
        const double anchor = moment ? m_picture.scale.xOf(moment->time) : time.middle();
        m_selection->frameTimeline(time.magnified(framing(), std::pow(2, closer), anchor));
    } else if (key.key() == Qt::Key_0) {
        zoomOut();
    } else if (key.key() == Qt::Key_F) {
        zoomToCase();
    } else {
        return false;
    }
    return true;
}

bool TimelinePlot::pickByKey(const QKeyEvent& key) {
    const EventRun step = stepAt(m_selection->run()->trace, m_selection->moment(), m_selection->focus());
    if (key.key() == Qt::Key_N) {
        focusNeighbor(key.modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1);
    } else if ((key.key() == Qt::Key_Return || key.key() == Qt::Key_Enter) && !step.isEmpty()) {
        pickEvent(step.first);
    } else if (key.key() == Qt::Key_Escape && (m_selection->cell() || !m_selection->focus().isEmpty())) {
        m_selection->pickFocus({});
        m_selection->pickCell(std::nullopt);
    } else {
        return false;
    }
    return true;
}

void TimelinePlot::focusNeighbor(int direction) {
    const TimelineRows kind = std::max(framing().rowKind, TimelineRows::Block);
    const RowMap map(*m_picture.request.index, kind);
    if (map.count() == 0)
        return;
    const auto count = static_cast<double>(map.count());
    const auto focused = map.ownersOf(m_selection->focus());
    const double wanted = focused ? static_cast<double>(map.rowOf(focused->front())) + direction
                          : kind == framing().rowKind ? std::ceil(framing().rows.from * count)
                                                      : 0;
    const double row = std::clamp(wanted, 0.0, count - 1);
    m_selection->pickFocus(map.focusOn(map.ownerOf(static_cast<std::uint64_t>(row))));
    TimelineFraming moved = framing();
    const double place = ((row + 0.5) / count - moved.rows.from) / moved.rows.width();
    if (kind == moved.rowKind && (place < 0 || place > 1))
        moved.rows = moved.rows.panned(place - 0.5);
    m_selection->frameTimeline(moved);
}

} // namespace blockscope
