#include "app/export/feedback_page.h"

#include "app/export/html_report.h"
#include "app/export/markup.h"
#include "gpu/support/wording.h"
#include "widgets/model/run_wording.h"

#include <algorithm>

namespace blockscope {
namespace {

Tone toneOfResult(const std::string& word) {
    return word == "right" ? Tone::Good : word == "unchecked" ? Tone::Warning : Tone::Bad;
}

QString inputResultText(const InputMarks& input) {
    if (!input.failure.empty())
        return QObject::tr("could not be run");
    if (input.wrongCells > 0)
        return (input.findings.empty() ? QObject::tr("%1 of %2 cells wrong")
                                       : QObject::tr("up to %1 of %2 cells wrong"))
            .arg(numberText(input.wrongCells), numberText(input.checkedCells));
    if (input.result == Result::Wrong)
        return QObject::tr("wrong: the program reports a failure");
    return input.result == Result::Right ? QObject::tr("right") : QObject::tr("could not be compared");
}

QString inputTrafficText(std::uint64_t bytes, std::uint64_t referenceBytes) {
    const std::string ratio = trafficRatioText(bytes, referenceBytes);
    return ratio.empty()
               ? QString()
               : QObject::tr("%2 bytes, %1 × the reference's").arg(qtText(ratio), numberText(bytes));
}

void addInputsTable(HtmlPage& page, const StudentMarks& marks) {
    page.addMarkup("<table class=\"marks\"><tr>");
    for (const QString& heading : {QObject::tr("Arguments"), QObject::tr("Result"), QObject::tr("Findings"),
                                   QObject::tr("Global reads"), QObject::tr("Global writes")})
        page.addText("th", heading);
    page.addMarkup("</tr>");
    for (const InputMarks& input : marks.inputs)
        page.addMarkup(
            "<tr>" + textElement("td", qtText(input.arguments), "class=\"code\"") +
            textElement("td", inputResultText(input),
                        "class=\"result " + toneClass(toneOfResult(input.resultWord())) + '"') +
            textElement("td", qtText(StudentMarks{.inputs = {input}}.findingsText())) +
            textElement("td", inputTrafficText(input.traffic.read, input.referenceTraffic.read)) +
            textElement("td", inputTrafficText(input.traffic.written, input.referenceTraffic.written)) +
            "</tr>");
    page.addMarkup("</table>");
}

void noteMarkedSites(LineNotes& notes, const SourceFile& source, const std::vector<FindingSite>& sites,
                     const QString& subject, Tone tone) {
    for (const FindingSite& site : sites)
        if (site.file == source.name) {
            LineNote& note = notes[site.line];
            note.tone = std::max(note.tone, tone);
            addToNote(note.role, subject + (site.role.empty() ? "" : ": " + qtText(site.role)), ", ");
        }
}

void addWrongCell(HtmlPage& page, const MarkedCell& cell, const SourceFile& source) {
    page.addMarkup("<article class=\"Bad\">");
    page.addText("h3", cell.value.empty()
                           ? QObject::tr("%1 should be %2").arg(qtText(cell.name), qtText(cell.expected))
                           : QObject::tr("%1 is %2, and should be %3")
                                 .arg(qtText(cell.name), qtText(cell.value), qtText(cell.expected)));
    page.addText("p", qtText(cell.message));
    addReportSites(page, {&source, 1}, cell.sites);
    page.addMarkup("</article>");
}

/// Each once, as the shown input has it if it does.
std::vector<MarkedFinding> distinctFindings(const StudentMarks& marks) {
    std::vector<MarkedFinding> distinct = marks.inputs[marks.shownInput()].findings;
    for (const InputMarks& input : marks.inputs)
        for (const MarkedFinding& marked : input.findings)
            if (std::ranges::none_of(distinct, [&](const MarkedFinding& known) {
                    return known.finding.kind == marked.finding.kind &&
                           known.finding.sites == marked.finding.sites;
                }))
                distinct.push_back(marked);
    return distinct;
}

void addMarkedFindings(HtmlPage& page, const StudentMarks& marks, LineNotes& notes) {
    const std::vector<MarkedFinding> findings = distinctFindings(marks);
    if (!findings.empty())
        page.addText("h2", QObject::tr("Findings"));
    std::optional<Fix> lastFix;
    for (const auto& [finding, fix] : findings) {
        addReportFinding(page, {&marks.source, 1}, finding);
        noteMarkedSites(notes, marks.source, finding.sites, qtText(nameOf(finding.kind)), toneOf(finding));
        if (!fix || fix->file != marks.source.name || std::exchange(lastFix, fix) == fix)
            continue;
        page.addText("p", fix->firstLine == fix->lastLine
                              ? QObject::tr("It goes away with this in place of line %1:").arg(fix->firstLine)
                              : QObject::tr("It goes away with this in place of lines %1 to %2:")
                                    .arg(fix->firstLine)
                                    .arg(fix->lastLine));
        page.addText("pre", qtText(fix->text));
    }
}

} // namespace

QByteArray feedbackPageOf(const StudentMarks& marks, const std::vector<Drawing>& figures) {
    const InputMarks& shown = marks.inputs.at(marks.shownInput());
    HtmlPage page(QObject::tr("Feedback for %1").arg(qtText(marks.student)));
    const auto right = std::ranges::count(marks.inputs, Result::Right, &InputMarks::result);
    const auto unchecked = std::ranges::count(marks.inputs, "unchecked", &InputMarks::resultWord);
    const std::string findings = marks.findingsText();
    page.addMarkup("<p>");
    page.addText(
        "span",
        QObject::tr("Right on %1 of %2").arg(right).arg(countedText(std::ssize(marks.inputs), "input")) +
            (unchecked > 0 ? QObject::tr(", %1 unchecked").arg(unchecked) : QString()),
        "pill " + toneClass(toneOfResult(marks.resultWord())));
    if (!findings.empty())
        page.addText("span", QObject::tr("Findings: %1").arg(qtText(findings)),
                     "pill " + toneClass(findings == "none" ? Tone::Good : Tone::Warning));
    page.addMarkup("</p>");
    addInputsTable(page, marks);

    LineNotes notes;
    page.addText("h2", !shown.failure.empty() ? QObject::tr("Why it could not be run")
                       : shown.arguments.empty()
                           ? QObject::tr("The run")
                           : QObject::tr("The run with %1").arg(qtText(shown.arguments)));
    page.addText("pre", qtText(shown.failure));
    if (shown.wrongCell) {
        addWrongCell(page, *shown.wrongCell, marks.source);
        // Only the likeliest line is painted as a fault.
        std::vector<FindingSite> sites = shown.wrongCell->sites;
        const QString cell = qtText(shown.wrongCell->name);
        if (!sites.empty()) {
            const FindingSite first{sites.front().file, sites.front().line,
                                    QObject::tr("look here").toStdString()};
            noteMarkedSites(notes, marks.source, {first}, cell, Tone::Bad);
            sites.erase(sites.begin());
        }
        noteMarkedSites(notes, marks.source, sites, cell, Tone::Warning);
    }
    for (const auto* sentences : {&shown.incompleteReasons, &shown.remarks})
        for (const std::string& sentence : *sentences)
            page.addText("p", qtText(sentence), "doubt");
    for (const Drawing& figure : figures)
        page.addFigure(figure);
    addReportStream(page, QObject::tr("What it printed"), shown.output);
    addMarkedFindings(page, marks, notes);
    if (!marks.source.text.empty()) {
        page.addText("h2", QObject::tr("Your source"));
        addReportSource(page, marks.source, 0, std::move(notes));
    }
    return page.file();
}

} // namespace blockscope
