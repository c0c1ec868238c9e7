#include "widgets/model/playback.h"

#include "widgets/base/background_job.h"
#include "widgets/model/selection.h"

namespace blockscope {

Playback::Playback(Selection* selection, QObject* parent)
    : QObject(parent), m_selection(selection), m_job(new BackgroundJob(this)) {
    constexpr int kFrameMs = 40;
    m_timer.setInterval(kFrameMs);
    connect(&m_timer, &QTimer::timeout, this, &Playback::advance);
    connect(selection, &Selection::runChanged, this, &Playback::indexRun);
    connect(selection, &Selection::momentChanged, this, [this] {
        if (m_selection->moment() != m_played)
            pause();
    });
    indexRun();
}

const StepIndex* Playback::steps() const {
    return m_steps && m_run == m_selection->run() && !m_selection->isConcealed() ? &*m_steps : nullptr;
}

void Playback::indexRun() {
    if (m_run != m_selection->run() || m_selection->isConcealed())
        m_timer.stop();
    if (m_run != m_selection->run()) {
        m_run = m_selection->run();
        m_steps.reset();
        m_waitingMoves.clear();
        m_job->start([run = m_run](const std::stop_token& stop) { return StepIndex(run, stop); },
                     [this](StepIndex index) {
                         m_steps = std::move(index);
                         for (auto& move : std::exchange(m_waitingMoves, {}))
                             whenIndexed(std::move(move));
                         emit changed();
                     });
    }
    emit changed();
}

void Playback::whenIndexed(std::function<void(const StepIndex&)> move) {
    if (const StepIndex* index = steps())
        move(*index);
    else if (m_job->isBusy() && !m_selection->isConcealed())
        m_waitingMoves.push_back(std::move(move));
}

void Playback::play() {
    whenIndexed([this](const StepIndex& index) {
        m_played = m_selection->moment().value_or(Moment::start());
        m_position = static_cast<double>(index.positionOf(m_played));
        m_selection->pickMoment(m_played);
        m_sinceFrame.start();
        m_timer.start();
        emit changed();
    });
}

void Playback::pause() {
    if (!isPlaying())
        return;
    m_timer.stop();
    emit changed();
}

void Playback::setSpeed(double speed) {
    if (std::exchange(m_speed, speed) != speed)
        emit changed();
}

void Playback::setStride(Stride stride) {
    if (std::exchange(m_stride, stride) != stride)
        emit changed();
}

void Playback::advance() {
    constexpr double kSecondsARun = 8;
    constexpr double kFewestStepsASecond = 1.25;
    constexpr double kLongestFrameSeconds = 0.2;
    const StepIndex* index = steps();
    if (!index)
        return pause();
    const double rate = std::max(kFewestStepsASecond, static_cast<double>(index->count()) / kSecondsARun);
    const double seconds = std::min(static_cast<double>(m_sinceFrame.restart()) / 1000, kLongestFrameSeconds);
    const auto before = static_cast<std::size_t>(m_position);
    m_position += rate * m_speed * seconds;
    if (static_cast<std::size_t>(m_position) == before)
        return;
    m_played = index->momentAt(static_cast<std::size_t>(m_position));
    m_selection->pickMoment(m_played);
    if (!m_played)
        pause();
}

void Playback::stepForward(Stride stride) {
    whenIndexed([this, stride](const StepIndex& index) {
        pause();
        m_selection->pickMoment(index.next(m_selection->moment(), stride, m_selection->focus()));
    });
}

void Playback::stepBack(Stride stride) {
    whenIndexed([this, stride](const StepIndex& index) {
        pause();
        m_selection->pickMoment(index.previous(m_selection->moment(), stride, m_selection->focus()));
    });
}

void Playback::seek(std::size_t position) {
    whenIndexed([this, position](const StepIndex& index) {
        pause();
        m_selection->pickMoment(index.momentAt(position));
    });
}

void Playback::goToStart() {
    seek(0);
}

void Playback::goToEnd() {
    seek(std::numeric_limits<std::size_t>::max());
}

} // namespace blockscope
