#include "widgets/warp/warp_panel.h"

#include "widgets/base/background_job.h"
#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"
#include "widgets/warp/warp_plot.h"

#include <QAbstractItemView>
#include <QComboBox>

namespace blockscope {
namespace {

/// "The worst of 128 requests on this line".
QString reasonForRequest(const ChosenRequest& chosen, const AnalyzedRun& run) {
    const Focus& focus = chosen.met.focus;
    QStringList limits;
    if (focus.block)
        limits << (focus.thread ? WarpPanel::tr("by this thread")
                   : focus.warp ? WarpPanel::tr("by this warp")
                                : WarpPanel::tr("by this block"));
    if (chosen.met.copy)
        limits << WarpPanel::tr("for this cell");
    if (focus.line)
        limits << WarpPanel::tr("at line %1").arg(focus.line->line);
    if (run.summary && !focus.block)
        limits << WarpPanel::tr("in the log");
    limits.prepend(chosen.among == 1 ? WarpPanel::tr("The only request")
                   : chosen.costed.waste() > 0
                       ? WarpPanel::tr("Worst of %1 requests").arg(numberText(chosen.among))
                       : WarpPanel::tr("One of %1 requests").arg(numberText(chosen.among)));
    return limits.join(' ') + ".";
}

} // namespace

WarpPanel::WarpPanel(Selection* selection, QWidget* parent)
    : VerdictPanel("warp", parent), m_selection(selection), m_surveyJob(new BackgroundJob(this)),
      m_choiceJob(new BackgroundJob(this)),
      m_lines(smallChooser("accessingLines", tr("Source line whose request is shown"))),
      m_plot(new WarpPlot(selection)) {
    m_lines->setFixedWidth(scaled(170));
    addControl(m_lines);
    setPlot(m_plot, tr("request"));

    connect(selection, &Selection::runChanged, this, &WarpPanel::survey);
    for (const auto signal : {&Selection::momentChanged, &Selection::focusChanged, &Selection::cellChanged})
        connect(selection, signal, this, &WarpPanel::chooseRequest);
    connect(m_lines, &QComboBox::activated, this, &WarpPanel::pickLine);
    showNothing(selection->run() ? QString() : tr("No run yet"));
    survey();
}

const WarpSurvey* WarpPanel::presentSurvey() const {
    return m_survey && m_survey->run == m_selection->run() && m_survey->peer == m_selection->peer()
               ? m_survey.get()
               : nullptr;
}

void WarpPanel::survey() {
    m_choiceJob->cancel();
    if (presentSurvey()) {
        m_surveyJob->cancel();
        listLines();
        chooseRequest();
    } else if (m_selection->run()) {
        m_surveyJob->start(
            [run = m_selection->run(), peer = m_selection->peer()](const std::stop_token& stop) {
                return std::make_shared<const WarpSurvey>(surveyRequests(run, peer, stop));
            },
            [this](std::shared_ptr<const WarpSurvey> found) {
                m_survey = std::move(found);
                listLines();
                chooseRequest();
            });
    }
}

void WarpPanel::listLines() {
    m_lines->clear();
    m_lines->addItem(tr("All lines"));
    for (const AccessingLine& line : m_survey->lines)
        if (!m_selection->isConcealed())
            m_lines->addItem(accessingLineText(m_survey->run->trace, line));
    m_lines->view()->setMinimumWidth(m_lines->view()->sizeHintForColumn(0) + scaled(24));
}

void WarpPanel::chooseRequest() {
    if (!presentSurvey())
        return;
    const Trace& trace = m_survey->run->trace;
    const std::optional<Moment> moment = m_selection->moment();
    const std::optional<EventIndex> latest = moment ? moment->latestEvent() : std::nullopt;
    if (const auto request =
            latest && *latest < trace.events.size() ? requestAround(trace, *latest) : std::nullopt) {
        m_choiceJob->cancel();
        showRequest({*request, costOf(trace, *request)}, tr("Made at this moment."));
        return;
    }
    m_choiceJob->start(
        [survey = m_survey, filter = requestFilterOf(*m_selection)](const std::stop_token& stop) {
            return worstRequest(*survey, filter, stop);
        },
        [this](const std::optional<ChosenRequest>& chosen) {
            if (chosen)
                showRequest(chosen->costed, reasonForRequest(*chosen, *m_survey->run));
            else
                showNothing(m_survey->run->summary
                                ? tr("This run is summarized, and its lanes need a replay of a block.")
                                : tr("No warp touched global or shared memory in this run."));
        });
}

void WarpPanel::showRequest(const CostedRequest& costed, const QString& reason) {
    m_plot->setPicture(warpPictureOf(*m_survey, costed));
    const WarpPicture& picture = m_plot->picture();
    const bool concealed = m_selection->isConcealed();
    setTitle(picture.isShared() ? tr("One warp and the banks") : tr("One warp and its sectors"),
             tr("One warp"));
    const QString question =
        picture.isShared() ? tr("How many passes will it take?") : tr("How many sectors will it touch?");
    if (concealed)
        setVerdict(question, Tone::Neutral, picture.subject, {});
    else
        setVerdict(picture.verdict, picture.tone, picture.subject + " " + reason, picture.legend);
    m_lines->setEnabled(!concealed);
    setCanStep(!concealed);

    const Event& access = costed.request.front();
    const SourcePosition& place = m_survey->run->trace.siteOf(access).position;
    const auto listed = std::ranges::find_if(m_survey->lines, [&](const AccessingLine& line) {
        const Event& other = line.worst.request.front();
        return line.position == SourcePosition{place.file, place.line} && other.kind == access.kind &&
               other.buffer == access.buffer;
    });
    const bool isListed = m_selection->focus().line && !concealed && listed != m_survey->lines.end();
    m_lines->setCurrentIndex(isListed ? static_cast<int>(listed - m_survey->lines.begin()) + 1 : 0);
}

void WarpPanel::showNothing(const QString& why) {
    m_plot->setPicture({});
    setTitle(tr("One warp"));
    setNotice(why);
    m_lines->setEnabled(false);
}

void WarpPanel::pickLine(int row) {
    if (!presentSurvey())
        return;
    const std::shared_ptr<const WarpSurvey> survey = m_survey;
    Focus focus;
    std::optional<Moment> moment;
    if (row > 0) {
        const AccessingLine& line = survey->lines.at(row - 1);
        focus.line = line.position;
        // The line alone brings up its worst request. Its other accesses need a moment to tell them apart.
        if (std::ranges::any_of(survey->lines, [&](const AccessingLine& other) {
                return focus.matches(survey->run->trace, 0, other.worst.request.front()) &&
                       survey->isWorse(other.worst, line.worst);
            }))
            moment = momentAfter(survey->run->trace, line.worst.request);
    }
    m_selection->pickCell(std::nullopt);
    m_selection->pickFocus(focus);
    m_selection->pickMoment(moment);
}

void WarpPanel::step(bool forwards) {
    const WarpPicture& picture = m_plot->picture();
    if (!picture.run || picture.run != m_selection->run())
        return;
    const Trace& trace = picture.run->trace;
    auto next = neighboringRequest(trace, picture.costed.request, m_selection->focus(), forwards);
    if (!next)
        next = neighboringRequest(trace, picture.costed.request, {}, forwards);
    if (next)
        m_selection->pickMoment(momentAfter(trace, *next));
}

} // namespace blockscope
