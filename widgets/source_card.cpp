#include "widgets/source_card.h"

#include "widgets/run_wording.h"
#include "widgets/selection.h"
#include "widgets/source_view.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>

namespace blockscope {
namespace {

const SourceFile* sourceNamed(const Trace& trace, const std::string& name) {
    const auto file = std::ranges::find(trace.sources, name, &SourceFile::name);
    return file == trace.sources.end() ? nullptr : &*file;
}

/// The launch of the finding's example, or else the one that did the most.
const Launch* launchToShow(const Trace& trace, const Finding* finding) {
    if (finding && !finding->example.empty())
        return &trace.launches[trace.launchIndexOf(finding->example.front())];
    const auto busiest = std::ranges::max_element(trace.launches, {}, &Launch::eventCount);
    return busiest == trace.launches.end() ? nullptr : &*busiest;
}

/// The host's lines that bear on the picture, apart from the finding's own.
std::vector<FindingSite> hostLines(const AnalyzedRun& run, const Finding* finding) {
    std::vector<FindingSite> lines;
    const auto add = [&](const SourcePosition& position, const QString& role) {
        const auto isHere = [&](const FindingSite& site) {
            return site.file == position.file && site.line == position.line;
        };
        if (position.line > 0 && std::ranges::none_of(lines, isHere) &&
            !(finding && std::ranges::any_of(finding->sites, isHere)))
            lines.push_back({position.file, position.line, role.toStdString()});
    };
    const auto addLaunch = [&](std::uint32_t launch) {
        add(run.trace.launches[launch].launchedAt, SourceCard::tr("launch %1").arg(run.launchNumber(launch)));
    };
    if (finding) {
        for (const std::uint32_t index : finding->exampleTransfers) {
            const Transfer& transfer = run.transfers()[index];
            add(transfer.position,
                transfer.writes ? SourceCard::tr("host writes") : SourceCard::tr("host reads"));
        }
        for (const EventIndex event : finding->example)
            addLaunch(run.trace.launchIndexOf(event));
        if (finding->buffer && finding->kind != FindingKind::Race)
            add(run.trace.buffer(*finding->buffer).allocatedAt, SourceCard::tr("allocated"));
    }
    if (run.trace.launches.size() == 1)
        addLaunch(0);
    return lines;
}

} // namespace

SourceCard::SourceCard(Selection* selection, QWidget* parent)
    : Card(parent), m_selection(selection), m_view(new SourceView), m_goTo(new QComboBox) {
    m_goTo->setObjectName("goTo");
    m_goTo->setAccessibleName(tr("Go to a marked line or another file"));
    m_goTo->setToolTip(m_goTo->accessibleName());
    m_goTo->setFont(Theme::font(12));
    m_goTo->setFixedWidth(150);
    m_goTo->hide();
    setTitle(tr("Source"));
    addControl(m_goTo);
    body()->setContentsMargins(0, 0, 2, 6);
    body()->addWidget(m_view, 1);
    for (const auto signal : {&Selection::runChanged, &Selection::findingChanged})
        connect(selection, signal, this, &SourceCard::refresh);
    connect(m_goTo, &QComboBox::activated, this, &SourceCard::goToPlace);
}

void SourceCard::refresh() {
    const AnalyzedRun& run = *m_selection->run();
    const Trace& whole = run.whole().trace;
    const Finding* finding = m_selection->shownFinding();
    const Launch* launch = launchToShow(run.trace, finding);
    m_marked = hostLines(run, finding);
    m_places = finding ? finding->sites : std::vector<FindingSite>();
    const std::size_t findingLines = m_places.size();
    if (launch && !finding)
        m_places.push_back({launch->file, launch->line, launch->kernel});
    m_places.insert(m_places.end(), m_marked.begin(), m_marked.end());
    const auto first = std::ranges::find_if(
        m_places, [&](const FindingSite& place) { return place.line > 0 && sourceNamed(whole, place.file); });
    const SourceFile* file = first != m_places.end() ? sourceNamed(whole, first->file)
                             : whole.sources.empty() ? nullptr
                                                     : &whole.sources.front();
    std::vector<std::uint32_t> lines;
    for (const FindingSite& site : std::span(m_places).first(findingLines))
        if (file && site.file == file->name)
            lines.push_back(site.line);
    const std::uint32_t context = launch && file && launch->file == file->name ? launch->line
                                  : first != m_places.end() && lines.empty()   ? first->line
                                                                               : 0;
    listPlaces();
    if (file) {
        showFile(*file, lines, context);
    } else {
        setTitle(tr("This run has no source"));
        m_view->showSource({}, {}, {}, 0);
    }
}

void SourceCard::listPlaces() {
    const Trace& whole = m_selection->run()->whole().trace;
    std::erase_if(m_places, [&](const FindingSite& place) { return !sourceNamed(whole, place.file); });
    m_places.erase(std::unique(m_places.begin(), m_places.end()), m_places.end());
    for (std::size_t i = 0; whole.sources.size() > 1 && i < whole.sources.size(); ++i)
        m_places.push_back({whole.sources[i].name});
    m_goTo->clear();
    for (const FindingSite& place : m_places)
        m_goTo->addItem(place.line == 0 ? qtText(place.file)
                                        : lineText(whole, place.file, place.line) +
                                              (place.role.empty() ? "" : ": " + qtText(place.role)));
    m_goTo->view()->setMinimumWidth(m_goTo->view()->sizeHintForColumn(0) + 16);
    m_goTo->setVisible(whole.program && m_places.size() > 1);
}

void SourceCard::goToPlace(int row) {
    const FindingSite& place = m_places.at(row);
    constexpr std::uint32_t kLinesAbove = 5;
    showFile(*sourceNamed(m_selection->run()->whole().trace, place.file), {place.line},
             std::max(place.line, kLinesAbove + 1) - kLinesAbove);
    m_view->returnToFocus();
}

void SourceCard::showFile(const SourceFile& file, const std::vector<std::uint32_t>& focusLines,
                          std::uint32_t contextLine) {
    LineNotes notes = lineNotesOf(m_selection->run()->analysis, m_selection->shownFinding(), file.name);
    for (const FindingSite& site : m_marked)
        if (site.file == file.name)
            notes[site.line].role = qtText(site.role);
    setTitle(qtText(file.name));
    m_view->showSource(qtText(file.text), std::move(notes), focusLines, contextLine);
}

} // namespace blockscope
