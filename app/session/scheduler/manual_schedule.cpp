#include "app/session/scheduler/manual_schedule.h"

#include "gpu/support/error.h"
#include "gpu/trace/move_text.h"
#include "widgets/model/selection.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

bool haveSameThreads(const RunRequest& a, const RunRequest& b) {
    return a.parameters == b.parameters && a.deviceModel == b.deviceModel &&
           a.build.value_or(Build::Optimized) == b.build.value_or(Build::Optimized);
}

/// The server reports text that cannot be read.
std::vector<Move> readableMoves(const std::string& text) {
    try {
        return movesFromText(text);
    } catch (const Error&) {
        return {};
    }
}

} // namespace

ManualSchedule::ManualSchedule(RunForm* form, Selection* selection, QObject* parent)
    : SchedulerSource(parent), m_form(form), m_selection(selection) {
    connect(form, &RunForm::starting, this, [this] { m_takesRequestAsIs = true; });
    connect(form, &RunForm::aboutToPlan, this, &ManualSchedule::adopt);
    connect(form, &RunForm::changed, this, &ManualSchedule::followForm);
    connect(selection, &Selection::runChanged, this, &ManualSchedule::followRun);
}

QString ManualSchedule::obstacleToStart() const {
    if (m_form->program())
        return tr("A whole program cannot be scheduled by hand, since each move would run it again. Put its "
                  "kernel in a scenario folder.");
    return m_form->target().empty() ? tr("A saved trace cannot be run further. Pick a scenario.") : QString();
}

std::span<const Move> ManualSchedule::moves() const {
    return std::span(m_moves).first(m_replayedMoves.value_or(m_moves.size()));
}

void ManualSchedule::start() {
    if (m_isActive || !obstacleToStart().isEmpty())
        return;
    m_takesRequestAsIs = true;
    m_form->amend([this](RunRequest& wanted) {
        m_cameFromGpu = wanted.backend == Backend::Gpu;
        if (m_cameFromGpu)
            wanted.backend = Backend::Simulator;
        wanted.moves = "";
    });
    m_outline.wantsKeyboard = true;
}

void ManualSchedule::stop() {
    if (!m_isActive)
        return;
    m_form->amend([this](RunRequest& wanted) {
        if (m_cameFromGpu && !wanted.deviceModel && !wanted.schedule)
            wanted.backend = Backend::Gpu;
        wanted.moves.reset();
    });
}

void ManualSchedule::adopt(RunRequest& wanted) {
    const bool isAsIs = std::exchange(m_takesRequestAsIs, false);
    if (!isAsIs && (!m_request || wanted.target != m_request->target || wanted.backend == Backend::Gpu))
        wanted.moves.reset();
    const bool startsOver = !isAsIs && wanted.moves && !haveSameThreads(wanted, *m_request);
    if (startsOver)
        wanted.moves = "";
    wanted.pausesAtRefusal = wanted.moves.has_value();
    if (isAsIs || startsOver || !wanted.moves) {
        m_moves = readableMoves(wanted.moves.value_or(""));
        m_undone.clear();
        m_outline = {};
    }
    if (!m_isSubmitting) {
        m_oldMoves = m_moves.size();
        m_refusal.reset();
    }
    m_cameFromGpu = m_cameFromGpu && wanted.moves;
    m_replayedMoves.reset();
    m_isUpToDate = false;
    m_request = wanted.moves ? std::optional(wanted) : std::nullopt;
}

void ManualSchedule::followForm() {
    if (m_form->target().empty()) {
        m_request.reset();
        m_refusal.reset();
    }
    if (std::exchange(m_isActive, m_request.has_value()) != m_request.has_value())
        emit activeChanged();
    emit changed();
}

void ManualSchedule::followRun() {
    const RunPointer run = m_selection->run();
    const bool isNew = std::exchange(m_followedRun, run).lock() != run;
    if (isNew && run->trace.isPaused())
        QMetaObject::invokeMethod(this, &ManualSchedule::markLastMove, Qt::QueuedConnection);
    if (isNew && m_isActive && run->trace.manual && run->trace.manual->moves == movesToText(m_moves)) {
        const ManualRun& manual = *run->trace.manual;
        m_isUpToDate = true;
        if (manual.movesMade < m_moves.size()) {
            m_refusal = {m_moves[manual.movesMade], QString::fromStdString(manual.refusal)};
            dropRefusedMove(manual.movesMade);
        } else {
            m_oldMoves = m_moves.size();
        }
    }
    emit changed();
}

/// Moves that the user has made in the meantime get their turn all the same.
void ManualSchedule::dropRefusedMove(std::size_t index) {
    if (m_oldMoves == m_moves.size()) {
        m_replayedMoves = index;
        return;
    }
    m_moves.erase(m_moves.begin() + static_cast<std::ptrdiff_t>(index),
                  m_moves.begin() + static_cast<std::ptrdiff_t>(std::max(index + 1, m_oldMoves)));
    m_oldMoves = index;
    submit();
}

/// Views mark the event that a moment tells of. This moment leaves nothing out.
void ManualSchedule::markLastMove() {
    const RunPointer& run = m_selection->run();
    if (!run->trace.isPaused() || m_selection->moment())
        return;
    if (const auto told = eventOfLastMove(run->trace))
        m_selection->pickMoment(
            Moment{run->trace.events.back().time, static_cast<EventIndex>(run->trace.events.size()), *told});
}

void ManualSchedule::beginEdit() {
    m_moves.resize(moves().size());
    m_replayedMoves.reset();
    m_oldMoves = std::min(m_oldMoves, m_moves.size());
    m_refusal.reset();
}

void ManualSchedule::submit() {
    m_oldMoves = std::min(m_oldMoves, m_moves.size());
    m_isSubmitting = true;
    m_form->amend([this](RunRequest& wanted) { wanted.moves = movesToText(m_moves); }, Pace::Streaming);
    m_isSubmitting = false;
}

void ManualSchedule::make(const Move& move) {
    if (!m_isActive)
        return refuse({move, obstacleToStart()});
    beginEdit();
    m_moves.push_back(move);
    m_undone.clear();
    submit();
}

void ManualSchedule::refuse(const Refusal& refusal) {
    m_refusal = refusal;
    emit changed();
}

void ManualSchedule::undo() {
    if (!m_isActive || moves().empty())
        return;
    beginEdit();
    m_undone.push_back(m_moves.back());
    m_moves.pop_back();
    submit();
}

void ManualSchedule::redo() {
    if (!m_isActive || !canRedo())
        return;
    beginEdit();
    m_moves.push_back(m_undone.back());
    m_undone.pop_back();
    submit();
}

void ManualSchedule::restart() {
    if (!m_isActive)
        return;
    beginEdit();
    m_undone.insert(m_undone.end(), m_moves.rbegin(), m_moves.rend());
    m_moves.clear();
    submit();
}

} // namespace blockscope
