#include "widgets/model/selection.h"

#include "widgets/base/background_job.h"
#include "widgets/model/cell_explanation.h"
#include "widgets/model/detail_requests.h"

namespace blockscope {
namespace {

/// The cell of `after` that starts where `cell` of `before` did, if they are the same buffer.
std::optional<std::size_t> sameCell(const Buffer& before, std::size_t cell, const Buffer& after) {
    const std::size_t moved = cell * sizeOf(before.type) / sizeOf(after.type);
    return before.name == after.name && moved < after.cellCount() ? std::optional(moved) : std::nullopt;
}

} // namespace

bool haveSameSubject(const Trace& a, const Trace& b) {
    const auto pathOf = [](const Trace& trace) {
        return trace.sources.empty() ? std::string() : trace.sources.front().path;
    };
    return a.subject.scenario == b.subject.scenario && pathOf(a) == pathOf(b);
}

Selection::Selection(QObject* parent)
    : QObject(parent), m_job(new BackgroundJob(this)), m_explanationJob(new BackgroundJob(this)),
      m_flowJob(new BackgroundJob(this)) {}

const CellReach& Selection::cellReach() const {
    static const CellReach kNone;
    return explanation() ? m_explanation->reach : kNone;
}

std::optional<CellPlace> Selection::place() const {
    return m_copy && m_cell && !m_concealed ? std::optional(CellPlace{*m_copy, *m_cell, m_read})
                                            : std::nullopt;
}

std::optional<CellPlace> Selection::previousCell() const {
    return m_linkedFrom.empty() || m_concealed ? std::nullopt : std::optional(m_linkedFrom.back());
}

const Finding* Selection::finding() const {
    return m_run && !m_concealed && m_finding < m_run->analysis.findings.size()
               ? &m_run->analysis.findings[m_finding]
               : nullptr;
}

const Finding* Selection::shownFinding() const {
    return finding() && showsFinding(*m_run, m_finding) ? finding() : nullptr;
}

const Finding* Selection::shownCase() const {
    // The pictures go with the words: beside the list of findings, they show the picked one's example.
    if (m_explanation && m_explanation->shownCase && !m_concealed &&
        m_framing.details != DetailsPage::Findings)
        return &*m_explanation->shownCase;
    return shownFinding();
}

std::size_t Selection::rowWidth() const {
    if (!m_copy)
        return 0;
    const auto width = m_preferences.rowWidths.find(LastingName::ofBuffer(m_run->trace, m_copy->buffer));
    return width == m_preferences.rowWidths.end() ? 0 : width->second;
}

void Selection::setRun(RunPointer run) {
    if (m_newest && !haveSameSubject(m_newest->trace, run->trace)) {
        m_preferences = {};
        m_focus = {};
        m_framing = {.heatmap = {.allBuffers = m_framing.heatmap.allBuffers},
                     .timeline = {.rowKind = m_framing.timeline.rowKind},
                     .showsPtx = m_framing.showsPtx};
    }
    m_newest = std::move(run);
    m_details = m_newest->details;
    m_missingDetail.reset();
    m_seeksFinding = false;
    update();
}

void Selection::update() {
    const Recipe wanted{m_newest, m_preferences.typesIn(m_newest->trace), m_preferences.launchesIn(*m_newest),
                        m_details};
    RunPointer whole = wanted.types.empty() ? wanted.source : nullptr;
    if (wanted.source == m_recipe.source && wanted.types == m_recipe.types)
        whole = wholeOf(m_run);
    if (wanted == m_recipe || (whole && whole->details == wanted.details && !wanted.launches)) {
        show(wanted, wanted == m_recipe ? m_run : whole);
        m_job->cancel();
        return;
    }
    m_job->start(
        [wanted, whole](const std::stop_token& stop) {
            RunPointer typed = whole ? whole : retypeRun(*wanted.source, wanted.types, stop);
            if (typed->details != wanted.details)
                typed = withDetails(typed->recorded, wanted.details, stop);
            return wanted.launches ? cutRun(typed, *wanted.launches, stop) : typed;
        },
        [this, wanted](RunPointer run) { show(wanted, std::move(run)); });
}

void Selection::show(const Recipe& recipe, RunPointer run) {
    const bool hasNewDetail = recipe.source == m_recipe.source &&
                              loggedDetailOf(recipe.details) != loggedDetailOf(m_recipe.details);
    m_recipe = recipe;
    const RunPointer previous = std::exchange(m_run, std::move(run));
    m_finding = m_preferences.findingIn(*m_run);
    if (m_run != previous) {
        m_moment.reset();
        m_linkedFrom.clear();
        m_read = kNoEvent;
    }
    m_focus = m_focus.within(m_run->trace);
    const Finding* shown = m_finding < m_run->analysis.findings.size() && showsFinding(*m_run, m_finding)
                               ? &m_run->analysis.findings[m_finding]
                               : nullptr;
    m_mode = m_preferences.modeIn(*m_run, shown);
    const std::optional<BufferCopy> before = std::exchange(m_copy, m_preferences.copyIn(*m_run, shown));
    if (m_cell && before && m_copy && haveSameSubject(previous->whole().trace, m_run->whole().trace) &&
        previous->trace.subject.variant == m_run->trace.subject.variant)
        m_cell =
            sameCell(previous->trace.buffer(before->buffer), *m_cell, m_run->trace.buffer(m_copy->buffer));
    else
        m_cell.reset();
    if (std::exchange(m_seeksFinding, false)) {
        const std::optional<CellPlace> example = shown ? placeOfExample(*m_run, *shown) : std::nullopt;
        m_copy = example ? example->copy : m_copy;
        m_cell = example ? std::optional(example->cell) : std::nullopt;
    }
    if (!m_cell || m_copy != before) {
        m_linkedFrom.clear();
        m_read = kNoEvent;
    }
    if (const std::optional<Zoom> zoom =
            hasNewDetail
                ? zoomOfDetail(*m_run,
                               m_framing.details == DetailsPage::Findings && !m_focus.block ? shown : nullptr)
                : std::nullopt)
        m_framing.timeline = {.rowKind = m_framing.timeline.rowKind, .time = *zoom};
    explain();
    emit runChanged();
    seekDetailOfReads();
}

void Selection::pickBuffer(BufferId buffer) {
    pickCopy(bestCopy(*m_run, finding(), buffer));
}

void Selection::pickCopy(const BufferCopy& copy) {
    m_preferences.copy = {LastingName::ofBuffer(m_run->trace, copy.buffer), copy};
    if (m_copy == copy)
        return;
    pickCell(std::nullopt);
    if (m_copy && m_copy->buffer != copy.buffer)
        m_framing.heatmap = {.allBuffers = m_framing.heatmap.allBuffers};
    m_copy = copy;
    emit copyChanged();
    if (m_run->trace.buffer(copy.buffer).space == MemorySpace::Shared)
        seekDetailOfBlock({copy.launch, copy.block});
    seekDetailOfReads();
}

void Selection::pickMode(HeatmapMode mode) {
    m_preferences.mode = mode;
    if (std::exchange(m_mode, mode) != mode)
        emit modeChanged();
    if (!m_run || mode != HeatmapMode::Reads)
        return;
    if (const std::optional<BufferCopy> read = m_preferences.copyIn(*m_run, shownFinding());
        read && !m_preferences.copy && !m_cell && read != m_copy)
        pickCopy(*read);
    seekDetailOfReads();
}

void Selection::pickFinding(std::size_t index) {
    m_preferences.finding = m_run->whole().analysis.findings.at(index);
    m_linkedFrom.clear();
    const bool isAnother = std::exchange(m_finding, index) != index;
    turnTo(DetailsPage::Findings);
    if (isAnother)
        emit findingChanged();
    const std::optional<DetailRequest> request =
        detailOfFinding(m_run->whole(), m_run->whole().analysis.findings[index]);
    // The replay takes the place of the focused block's.
    if (request && m_focus.block)
        pickFocus({});
    if (m_run->whole().trace.program) {
        m_preferences.copy.reset();
        m_preferences.mode.reset();
        m_preferences.launches.reset();
        m_preferences.allLaunches = false;
        m_read = kNoEvent;
        m_seeksFinding = true;
        update();
    } else {
        goToFinding();
    }
    seekDetail(request);
}

void Selection::goToFinding() {
    const Finding& picked = m_run->analysis.findings[m_finding];
    if (const std::optional<CellPlace> example = placeOfExample(*m_run, picked))
        return moveTo(*example);
    setCell(std::nullopt);
    if (picked.buffer && !m_run->trace.buffer(*picked.buffer).internal)
        pickBuffer(*picked.buffer);
}

void Selection::pickCell(std::optional<std::size_t> cell) {
    m_linkedFrom.clear();
    m_seeksFinding = false;
    setCell(cell);
    if (cell || m_framing.details == DetailsPage::Cell)
        turnTo(std::nullopt);
    seekDetailOfCell();
}

void Selection::pickPlace(const CellPlace& place) {
    m_linkedFrom.clear();
    moveTo(place);
    turnTo(std::nullopt);
    seekDetailOfCell();
}

void Selection::followLink(const CellPlace& place) {
    if (const std::optional<CellPlace> from = this->place(); from && from != place)
        m_linkedFrom.push_back(*from);
    moveTo(place);
    turnTo(std::nullopt);
}

void Selection::goBack() {
    if (const std::optional<CellPlace> back = previousCell()) {
        m_linkedFrom.pop_back();
        moveTo(*back);
        turnTo(std::nullopt);
    }
}

void Selection::moveTo(const CellPlace& place) {
    m_preferences.copy = {LastingName::ofBuffer(m_run->trace, place.copy.buffer), place.copy};
    if (m_copy == place.copy)
        return setCell(place.cell, place.read);
    if (m_copy && m_copy->buffer != place.copy.buffer)
        m_framing.heatmap = {.allBuffers = m_framing.heatmap.allBuffers};
    // No view may find the cell of one buffer with another.
    m_copy = place.copy;
    m_cell = place.cell;
    m_read = place.read;
    changeCell(true);
}

void Selection::setCell(std::optional<std::size_t> cell, EventIndex read) {
    if (m_cell == cell && m_read == read)
        return;
    m_cell = cell;
    m_read = read;
    changeCell(false);
}

void Selection::changeCell(bool isInAnotherCopy) {
    const Finding* caseBefore = shownCase();
    const std::shared_ptr<const CellExplanation> explanationBefore = m_explanation;
    const bool hadFlow = m_flow != nullptr;
    explain();
    if (isInAnotherCopy)
        emit copyChanged();
    emit cellChanged();
    if (explanationBefore)
        emit explanationChanged();
    if (hadFlow)
        emit flowChanged();
    if (shownCase() != caseBefore)
        emit findingChanged();
}

void Selection::turnTo(std::optional<DetailsPage> page) {
    Framing framing = m_framing;
    framing.details = page;
    setFraming(framing);
}

void Selection::pickLaunches(std::optional<LaunchRange> range) {
    const Trace& trace = m_run->whole().trace;
    m_preferences.allLaunches = !range;
    if (range)
        m_preferences.launches = {LastingName::ofLaunch(trace, range->first),
                                  LastingName::ofLaunch(trace, range->last)};
    update();
}

void Selection::pickType(CellType type) {
    if (!m_copy)
        return;
    pickCopy(BufferCopy(*m_copy));
    m_preferences.types[LastingName::ofBuffer(m_run->trace, m_copy->buffer)] = type;
    update();
}

void Selection::pickRowWidth(std::size_t cells) {
    if (!m_copy || cells == rowWidth())
        return;
    pickCopy(BufferCopy(*m_copy));
    m_preferences.rowWidths[LastingName::ofBuffer(m_run->trace, m_copy->buffer)] = cells;
    emit copyChanged();
}

void Selection::setPreferences(const SelectionPreferences& preferences) {
    pickCell(std::nullopt);
    m_preferences = preferences;
    update();
}

void Selection::pickMoment(std::optional<Moment> moment) {
    if (std::exchange(m_moment, moment) != moment)
        emit momentChanged();
}

void Selection::pickFocus(const Focus& focus) {
    const Focus before = std::exchange(m_focus, focus);
    if (before != focus)
        emit focusChanged();
    if (focus.block && focus.block != before.block)
        seekDetailOfBlock(*focus.block);
}

void Selection::setFraming(const Framing& framing) {
    const Finding* caseBefore = shownCase();
    const std::shared_ptr<const CellFlow> flowBefore = flow();
    const Framing before = std::exchange(m_framing, framing);
    seekFlow();
    const bool isAnotherCase = shownCase() != caseBefore;
    if (before != m_framing)
        emit framingChanged(before);
    if (isAnotherCase)
        emit findingChanged();
    if (flow() != flowBefore)
        emit flowChanged();
}

void Selection::frameHeatmap(const HeatmapFraming& heatmap) {
    Framing framing = m_framing;
    framing.heatmap = heatmap;
    setFraming(framing);
}

void Selection::frameTimeline(const TimelineFraming& timeline) {
    Framing framing = m_framing;
    framing.timeline = timeline;
    setFraming(framing);
}

void Selection::setPeer(RunPointer peer) {
    if (const RunPointer before = std::exchange(m_peer, std::move(peer)); before != m_peer && m_run)
        emit runChanged();
}

void Selection::setConcealed(bool concealed) {
    if (std::exchange(m_concealed, concealed) != concealed && m_run)
        emit runChanged();
}

void Selection::follow(const Selection& other) {
    m_newest = other.m_newest;
    m_details = other.m_details;
    m_preferences = other.m_preferences;
    m_recipe = other.m_recipe;
    m_run = other.m_run;
    m_copy = other.m_copy;
    m_mode = other.m_mode;
    m_finding = other.m_finding;
    m_cell = other.m_cell;
    m_read = other.m_read;
    m_linkedFrom = other.m_linkedFrom;
    m_moment = other.m_moment;
    m_focus = other.m_focus;
    m_framing = other.m_framing;
    m_peer = other.m_peer;
    m_concealed = other.m_concealed;
    if (other.m_explanation) {
        m_explanationJob->cancel();
        m_flowJob->cancel();
        m_explanation = other.m_explanation;
        m_flow = other.m_flow;
        m_missingDetail = other.m_missingDetail;
        seekFlow();
    } else {
        explain();
    }
    emit runChanged();
}

} // namespace blockscope
