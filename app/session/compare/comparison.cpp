#include "app/session/compare/comparison.h"

#include "app/session/compare/second_queue.h"
#include "gpu/device/replay.h"
#include "gpu/run/fix_trial.h"
#include "gpu/support/error.h"
#include "gpu/support/file_kinds.h"
#include "widgets/compare/selection_link.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"

#include <QFileInfo>

namespace blockscope {
namespace {

/// Two programs may be two versions of one, but two scenarios have nothing in common.
bool areComparable(const AnalyzedRun& one, const AnalyzedRun& other) {
    return one.trace.program || other.trace.program
               ? one.trace.program && other.trace.program
               : one.trace.subject.scenario == other.trace.subject.scenario;
}

} // namespace

Comparison::Comparison(RunForm* form, Selection* shown, const ServerCommand& server, QObject* parent)
    : ComparisonSource(parent), m_form(form), m_shown(shown), m_queue(new SecondQueue(server, this)) {
    connect(form, &RunForm::wantsRun, this, [this](const RunRequest&, Pace pace) { m_pace = pace; });
    connect(form, &RunForm::changed, this, &Comparison::formChanged);
    connect(shown, &Selection::runChanged, this, &Comparison::shownRunChanged);
    connect(m_queue, &SecondQueue::arrived, this, &Comparison::receive);
    connect(m_queue, &SecondQueue::failed, this, &Comparison::fail);
    connect(m_queue, &SecondQueue::busyChanged, this, &Comparison::reportBusy);
}

void Comparison::takeTurnsWith(const RunQueue* first) {
    m_queue->takeTurnsWith(first);
}

bool Comparison::isBusy() const {
    return m_queue->isBusy() || (m_other && m_other->job()->isBusy());
}

std::optional<Contrast> Comparison::contrast() const {
    return m_kind == Kind::Following ? std::optional(m_contrast) : std::nullopt;
}

QString Comparison::otherNameForm() const {
    if (isKept())
        return tr("Kept: %1");
    if (fixTrial() != nullptr)
        return tr("With the fix: %1");
    const std::optional<Contrast> followed = contrast();
    return followed && followed->edits && followed->edits->empty() ? tr("Before the edit: %1")
                                                                   : QString("%1");
}

std::shared_ptr<const Scenario> Comparison::scenario() const {
    return m_form->plan() ? m_form->plan()->scenario : nullptr;
}

QString Comparison::choiceName() const {
    if (const FixTrial* trial = fixTrial())
        return trial->hasPassed ? tr("The fix") : tr("Trying a fix");
    if (m_kind == Kind::Following)
        return contrastName(m_contrast, *m_form);
    if (m_kind == Kind::Kept)
        return tr("The kept run");
    return m_request ? QFileInfo(qtText(m_request->target)).fileName()
           : m_run   ? tr("The saved run")
                     : tr("Another run");
}

void Comparison::become(Kind kind) {
    const bool wasActive = isActive();
    m_kind = kind;
    m_problem.reset();
    if (kind == Kind::Following || kind == Kind::Fixed)
        m_kept.reset();
    showOther();
    if (wasActive != isActive())
        emit activeChanged();
    emit changed();
}

void Comparison::start() {
    if (isActive())
        return;
    if (m_kept && m_kept != m_shownRun && !m_isShownOutdated) {
        m_run = m_kept;
        m_request = m_keptRequest;
        become(Kind::Kept);
    } else {
        await(std::nullopt);
    }
}

void Comparison::startWith(const RunRequest& request) {
    m_viewing = {};
    m_awaitsPartner = true;
    await(request);
}

void Comparison::await(std::optional<RunRequest> request) {
    m_queue->cancel();
    m_request = std::move(request);
    m_run.reset();
    become(Kind::Awaited);
    decide();
}

void Comparison::decide() {
    const std::optional<RunPlan>& plan = m_form->plan();
    const bool hasTarget = !m_form->target().empty();
    if (m_kind != Kind::Awaited || (hasTarget && !plan))
        return;
    if (m_request)
        decideFor(RunRequest(*m_request));
    else if (const std::optional<Contrast> telling = plan ? bestContrast(*plan) : std::nullopt)
        follow(*telling);
    else if (!m_isShownOutdated)
        keep();
}

void Comparison::decideFor(const RunRequest& request) {
    const std::optional<RunPlan>& plan = m_form->plan();
    if (isTraceFile(request.target)) {
        openFile(qtText(request.target));
    } else if (plan && request.target == plan->request.target && request.program == plan->request.program) {
        try {
            const GpuStatus gpu = m_form->gpu().value_or(GpuStatus());
            follow(Contrast::between(*plan, planRun(plan->scenario, request, gpu, OutOfRange::Reject), gpu));
        } catch (const Error& error) {
            become(Kind::Fixed);
            fail(Problem::of(error));
        }
    } else {
        become(Kind::Fixed);
        m_queue->submit(request, Pace::AtOnce);
    }
}

void Comparison::follow(const Contrast& contrast) {
    m_contrast = contrast;
    // Unlike a slider's step, another choice has nothing to do with the picture that is there.
    m_run.reset();
    become(Kind::Following);
    submitFollower(Pace::AtOnce, true);
}

void Comparison::tryFixes() {
    if (m_shownRun && m_shown->finding() != nullptr)
        tryProposal({m_shownRun, m_shown->findingIndex()});
}

const Comparison::FixTrial* Comparison::fixTrial() const {
    return m_kind == Kind::Following && m_fixTrial.before && m_contrast.edits == m_fixTrial.edits
               ? &m_fixTrial
               : nullptr;
}

void Comparison::tryProposal(FixTrial trial) {
    const std::vector<Fix>& proposals = trial.before->analysis.findings.at(trial.finding).proposals;
    const std::optional<RunPlan>& plan = m_form->plan();
    if (trial.proposal >= proposals.size() || !plan) {
        stop();
        emit failed({tr("No edit that was tried fixes this finding"),
                     tr("Each did not compile or run, left the finding, brought another, or made the result "
                        "worse.")});
        return;
    }
    const Fix& fix = proposals[trial.proposal];
    trial.edits = plan->request.edits;
    trial.edits[fix.file] = fixedText(fix, trial.before->trace.sources);
    m_fixTrial = std::move(trial);
    follow({.edits = m_fixTrial.edits});
}

bool Comparison::rejectsFix(const RunPointer& run) {
    if (fixTrial() == nullptr || m_fixTrial.hasPassed)
        return false;
    if (run) {
        const AnalyzedRun& shown = *m_fixTrial.before;
        const Outcome before = outcomeOf(shown.trace, shown.analysis);
        const auto left =
            findingsLeftBy(shown.analysis.findings[m_fixTrial.finding].proposals[m_fixTrial.proposal], before,
                           outcomeOf(run->trace, run->analysis), before.findings);
        m_fixTrial.hasPassed = left && !left->contains(m_fixTrial.finding);
    }
    if (m_fixTrial.hasPassed)
        return false;
    // The queue is still in the middle of its signal.
    QMetaObject::invokeMethod(
        this,
        [this] {
            if (fixTrial() != nullptr && !m_fixTrial.hasPassed)
                tryProposal({m_fixTrial.before, m_fixTrial.finding, m_fixTrial.proposal + 1});
        },
        Qt::QueuedConnection);
    return true;
}

void Comparison::keep() {
    if (!m_shownRun)
        return;
    m_queue->close();
    m_run = m_kept = m_shownRun;
    m_request = m_keptRequest = m_shownRequest;
    become(Kind::Kept);
}

void Comparison::openFile(const QString& traceFile) {
    m_queue->close();
    m_run.reset();
    m_request = RunRequest{.target = traceFile.toStdString()};
    become(Kind::Fixed);
    m_queue->open(traceFile);
}

void Comparison::showStored(const RunPointer& run) {
    m_queue->close();
    m_run = run;
    m_request.reset();
    become(Kind::Fixed);
}

void Comparison::stop() {
    m_queue->close();
    m_run.reset();
    m_request.reset();
    m_fixTrial = {};
    become(Kind::None);
}

void Comparison::formChanged() {
    const std::optional<Pace> pace = std::exchange(m_pace, std::nullopt);
    const std::optional<RunPlan>& plan = m_form->plan();
    const std::optional<RunPlan> before = std::exchange(m_lastPlan, plan);
    const bool isNewTarget = std::exchange(m_lastTarget, m_form->target()) != m_form->target();
    m_isShownOutdated = m_isShownOutdated || isNewTarget;
    if (m_kind == Kind::Following && isNewTarget) {
        await(std::nullopt);
    } else if (m_kind == Kind::Following && pace && plan) {
        // The sidebar has been set to what the right side shows, so the two change places.
        if (before && m_contrast.parameters.empty() && m_contrast.withValuesOf(*plan) == m_contrast)
            m_contrast = m_contrast.withValuesOf(*before);
        // The same request once more means that its files have changed.
        submitFollower(*pace, before && before->request == plan->request);
        emit changed();
    } else {
        decide();
    }
}

void Comparison::submitFollower(Pace pace, bool evenIfSame) {
    const std::optional<RunPlan>& plan = m_form->plan();
    if (!plan)
        return;
    try {
        const RunRequest request = m_contrast.appliedTo(*plan, m_form->gpu().value_or(GpuStatus())).request;
        if (std::exchange(m_request, request) != request || evenIfSame || m_problem)
            m_queue->submit(request, pace);
    } catch (const Error& error) {
        m_queue->cancel();
        m_request.reset();
        fail(Problem::of(error));
    }
}

void Comparison::shownRunChanged() {
    const RunPointer whole = wholeOf(m_shown->run());
    const RunPointer before = std::exchange(m_shownRun, whole);
    if (!whole || whole == before)
        return;
    m_isShownOutdated = false;
    const std::optional<RunPlan>& plan = m_form->plan();
    m_shownRequest = plan && whole->origin != Origin::File ? std::optional(plan->request) : std::nullopt;
    // While a slider moves, the plan is ahead of the picture.
    for (const ParameterValue& parameter : whole->trace.subject.parameters)
        if (m_shownRequest)
            m_shownRequest->parameters[parameter.id] = parameter.value;
    if (m_kept && !areComparable(*m_kept, *whole))
        m_kept.reset();
    const bool leavesPair = before && !areComparable(*before, *whole) && !m_awaitsPartner &&
                            !(m_run && areComparable(*m_run, *whole));
    m_awaitsPartner = false;
    if (leavesPair && (m_kind == Kind::Kept || m_kind == Kind::Fixed))
        await(std::nullopt);
    decide();
    showOther();
}

void Comparison::receive(const RunPointer& run) {
    if (rejectsFix(run))
        return;
    m_run = run;
    m_problem.reset();
    showOther();
    emit changed();
}

void Comparison::fail(const Problem& problem) {
    if (rejectsFix(nullptr))
        return;
    m_problem = problem;
    m_run.reset();
    showOther();
    emit changed();
    emit failed(problem);
}

void Comparison::showOther() {
    const bool isPair =
        m_run && m_shownRun && (m_kind != Kind::Following || areComparable(*m_run, *m_shownRun));
    const RunPointer wanted = isPair ? m_run : nullptr;
    if (std::exchange(m_given, wanted) == wanted)
        return;
    if (!wanted) {
        dropOther();
        return;
    }
    if (!m_other) {
        m_other = new Selection(this);
        connect(m_other, &Selection::runChanged, this, &Comparison::linkOther);
        connect(m_other, &Selection::detailAsked, this, &Comparison::fetchReads);
        connect(m_queue, &SecondQueue::fetched, m_other, &Selection::addDetail);
        connect(m_other->job(), &BackgroundJob::failed, this, &Comparison::fail);
        connect(m_other->job(), &BackgroundJob::becameBusy, this, &Comparison::reportBusy);
        connect(m_other->job(), &BackgroundJob::becameIdle, this, &Comparison::reportBusy);
    }
    m_other->setRun(wanted);
}

void Comparison::linkOther() {
    // A program's run may have to be cut to some launches first, so this can come later than `setRun`.
    disconnect(m_other, &Selection::runChanged, this, &Comparison::linkOther);
    m_link = new SelectionLink(m_shown, m_other, this);
    emit otherReplaced();
}

void Comparison::fetchReads() {
    // A run from a file is replayed only with the user's consent.
    const std::optional<DetailRequest>& missing = m_other->missingDetail();
    const RunPointer& run = m_other->newest();
    if (missing && m_other->mode() == HeatmapMode::Reads && run->origin == Origin::Live &&
        whyNotReplayable(run->recorded->trace, missing->launch).empty())
        m_queue->replay(run->recorded, *missing);
}

void Comparison::dropOther() {
    delete std::exchange(m_link, nullptr);
    Selection* other = std::exchange(m_other, nullptr);
    other->disconnect(this);
    other->job()->disconnect(this);
    other->deleteLater();
    emit otherReplaced();
    m_shown->setPeer(nullptr);
    reportBusy();
}

void Comparison::reportBusy() {
    if (std::exchange(m_wasBusy, isBusy()) != isBusy())
        emit busyChanged();
}

} // namespace blockscope
