#include "app/session/run/runs_ahead.h"

#include "app/session/run/kernel_files.h"
#include "gpu/support/error.h"

#include <QThreadPool>

namespace blockscope {
namespace {

/// Slower runs need all the cores and much memory, and could not keep up with a hand.
constexpr std::chrono::milliseconds kSlowestRun{250};
/// Files may change unnoticed, so what was made from them lasts only as long as the slider keeps moving.
constexpr std::chrono::seconds kLifeOfRunsFromFiles{1};

} // namespace

RunPointer RunsAhead::Made::await() const try { return result.get(); } catch (const std::future_error&) {
    return nullptr;
}

RunsAhead::RunsAhead(ServerCommand command, const RunForm* form, RunQueue* visible, QObject* parent)
    : QObject(parent), m_form(form), m_visible(visible) {
    command.sharedGpu = nullptr;
    m_queue = std::make_unique<RunQueue>(command, nullptr);
    visible->takeRunsFrom(this);
    m_expiry.setSingleShot(true);
    connect(&m_expiry, &QTimer::timeout, this, &RunsAhead::drop);
    connect(form, &RunForm::wantsRun, this, &RunsAhead::followRequest);
    m_afterPicture.setSingleShot(true);
    m_afterPicture.setInterval(1);
    connect(visible, &RunQueue::arrived, &m_afterPicture, qOverload<>(&QTimer::start));
    connect(&m_afterPicture, &QTimer::timeout, this, &RunsAhead::foresee);
    connect(m_queue.get(), &RunQueue::arrived, this, &RunsAhead::finish);
    // A run at that stop meets the same failure, and reports it.
    connect(m_queue.get(), &RunQueue::failed, this, &RunsAhead::abandonUnderWay);
}

std::optional<RunsAhead::Made> RunsAhead::find(const RunRequest& request) const {
    const auto found = std::ranges::find(m_made, request, &Made::request);
    return found == m_made.end() ? std::nullopt : std::optional(*found);
}

void RunsAhead::drop() {
    abandonUnderWay();
    m_move.reset();
    m_wanted.clear();
    m_made.clear();
}

void RunsAhead::abandonUnderWay() {
    if (!std::exchange(m_underWay, std::nullopt))
        return;
    m_made.pop_back();
    m_queue->cancel();
}

void RunsAhead::followRequest(const RunRequest& request, Pace pace) {
    const std::vector<Setting> before = std::exchange(m_sliders, m_form->plan()->settings.sliders);
    const auto [old, moved] =
        std::ranges::mismatch(before, m_sliders, [](const Setting& a, const Setting& b) {
            return b.isUnset || a.value == b.value;
        });
    if (pace == Pace::AtOnce || request.backend != Backend::Simulator || request.moves ||
        old == before.end() || moved == m_sliders.end() || moved->needsCompiling)
        return drop();
    // Where a hand skips stops, there is no telling which comes next.
    const int stops = moved->positionOf(moved->value) - moved->positionOf(old->value);
    if (std::abs(stops) != 1)
        return drop();
    m_move = {moved->id, stops};
    m_sinceMove.start();
    m_wanted.clear();
    if (!find(request))
        abandonUnderWay();
    if (namesFiles(request))
        m_expiry.start(kLifeOfRunsFromFiles);
}

void RunsAhead::foresee() try {
    const auto slider = m_move ? std::ranges::find(m_sliders, m_move->slider, &Setting::id) : m_sliders.end();
    if (slider == m_sliders.end() || !m_form->plan() || m_visible->awaitsServer() ||
        m_visible->ranElsewhere() || m_sinceMove.hasExpired(kSlowestRun.count()))
        return;
    // The views' jobs for the visible run get the cores first.
    if (QThreadPool::globalInstance()->activeThreadCount() > 0)
        return m_afterPicture.start();
    m_wanted.clear();
    for (const int stops : {m_move->stops, -m_move->stops})
        if (const std::int64_t value = slider->valueAt(slider->positionOf(slider->value) + stops);
            value != slider->value)
            m_wanted.push_back(m_form->requestWith(slider->id, value));
    const auto isNeedless = [this](const Made& made) {
        return made.request != m_form->plan()->request && std::ranges::count(m_wanted, made.request) == 0;
    };
    if (isBusy() && isNeedless(m_made.back()))
        abandonUnderWay();
    std::erase_if(m_made, isNeedless);
    startNext();
} catch (const Error&) {
    drop(); // A move to that stop meets the same failure, and reports it.
}

void RunsAhead::startNext() {
    std::erase_if(m_wanted, [this](const RunRequest& each) { return find(each).has_value(); });
    if (isBusy() || m_wanted.empty())
        return;
    RunRequest request = m_wanted.front();
    const Made& made =
        m_made.emplace_back(Made{request, m_visible->previewsSliders(), m_underWay.emplace().get_future()});
    request.isPreview |= made.isPreview;
    m_queue->submit(request, Pace::AtOnce);
}

void RunsAhead::finish(const RunPointer& run) {
    if (auto promise = std::exchange(m_underWay, std::nullopt))
        promise->set_value(run);
    startNext();
}

} // namespace blockscope
