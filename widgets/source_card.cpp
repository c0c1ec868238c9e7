#include "widgets/source_card.h"

#include "widgets/run_wording.h"
#include "widgets/selection.h"
#include "widgets/source_view.h"

#include <QBoxLayout>

namespace blockscope {
namespace {

const SourceFile* fileToShow(const Trace& trace, const Finding* finding) {
    std::vector<std::string> names;
    if (finding)
        for (const FindingSite& site : finding->sites)
            names.push_back(site.file);
    if (!trace.launches.empty())
        names.push_back(trace.launches.front().file);
    for (const std::string& name : names)
        if (const auto file = std::ranges::find(trace.sources, name, &SourceFile::name);
            file != trace.sources.end())
            return &*file;
    return trace.sources.empty() ? nullptr : &trace.sources.front();
}

/// The launch of the finding's example, or else the one that did the most.
const Launch* launchToShow(const Trace& trace, const Finding* finding) {
    if (finding && !finding->example.empty())
        return &trace.launches[trace.launchIndexOf(finding->example.front())];
    const auto busiest = std::ranges::max_element(trace.launches, {}, &Launch::eventCount);
    return busiest == trace.launches.end() ? nullptr : &*busiest;
}

} // namespace

SourceCard::SourceCard(Selection* selection, QWidget* parent)
    : Card(parent), m_selection(selection), m_view(new SourceView) {
    setTitle(tr("Source"));
    body()->setContentsMargins(0, 0, 2, 6);
    body()->addWidget(m_view, 1);
    for (const auto signal : {&Selection::runChanged, &Selection::findingChanged})
        connect(selection, signal, this, &SourceCard::refresh);
}

void SourceCard::refresh() {
    const AnalyzedRun& run = *m_selection->run();
    const Finding* finding = m_selection->finding();
    const SourceFile* file = fileToShow(run.trace, finding);
    setTitle(file ? qtText(file->name) : tr("This run has no source"));
    if (!file) {
        m_view->showSource({}, {}, {}, 0);
        return;
    }
    std::vector<std::uint32_t> lines;
    if (finding)
        for (const FindingSite& site : finding->sites)
            if (site.file == file->name)
                lines.push_back(site.line);
    const Launch* launch = launchToShow(run.trace, finding);
    m_view->showSource(qtText(file->text), lineNotesOf(run.analysis, finding, file->name), lines,
                       launch && launch->file == file->name ? launch->line : 0);
}

} // namespace blockscope
