#include "app/cli/batch_output.h"

#include "app/cli/terminal.h"
#include "gpu/platform/this_process.h"
#include "gpu/platform/whole_file.h"
#include "gpu/support/wording.h"

#include <iostream>

namespace blockscope {

void writeSarif(const CommandLine& line, std::span<const TargetReport> reports) {
    if (line.sarifFile.empty())
        return;
    const std::string log = reportSarif(reports, std::filesystem::current_path());
    if (line.sarifFile == "-")
        std::cout << log;
    else
        writeWholeFile(line.sarifFile, log);
}

BatchOutput::BatchOutput(const CommandLine& line, std::span<const RunRequest> requests)
    : m_line(line), m_isDone(requests.size()) {
    for (const RunRequest& request : requests)
        m_reports.push_back(targetReportOf(
            request.target, Error("the batch was stopped before this target was done", "Check it again.")));
    updateSarif(false);
    if (line.json) {
        std::cout << batchJsonStart();
        setProvisionalOutput(unprintedJson());
    }
}

void BatchOutput::add(std::size_t index, TargetReport report) {
    const TargetReport& done = m_reports[index] = std::move(report);
    m_isDone[index] = true;
    ++m_doneCount;
    showStatusLine({});
    if (m_line.printsText())
        std::cout << "==== " << printable(done.target) << " ====\n" << done.text << std::endl;
    if (!m_line.printsText() || !isTerminal(StandardStream::Output))
        tellUser("[" + std::to_string(m_doneCount) + "/" + std::to_string(m_reports.size()) + "] " +
                 done.target + ": " + (done.summary.empty() ? "" : done.summary.front()));
    updateSarif(false);
    if (!m_line.json)
        return;
    setProvisionalOutput({});
    for (; m_printedCount < m_reports.size() && m_isDone[m_printedCount]; ++m_printedCount)
        std::cout << batchJsonEntry(m_reports, m_printedCount);
    setProvisionalOutput(unprintedJson());
}

void BatchOutput::showProgress(const std::vector<std::string>& running) {
    const std::string text = std::to_string(m_doneCount) + " of " + counted(std::ssize(m_reports), "target") +
                             " done" + (running.empty() ? "" : "; checking " + listed(running));
    if (std::exchange(m_progress, text) != text)
        showStatusLine(text);
}

ExitStatus BatchOutput::finish() {
    showStatusLine({});
    setProvisionalOutput({});
    if (m_line.printsText())
        std::cout << summaryText(m_reports);
    if (m_line.json)
        std::cout << unprintedJson();
    updateSarif(true);
    return exitStatusOf(m_reports);
}

std::string BatchOutput::unprintedJson() const {
    std::string text;
    for (std::size_t index = m_printedCount; index < m_reports.size(); ++index)
        text += batchJsonEntry(m_reports, index);
    return text + batchJsonEnd(m_reports);
}

void BatchOutput::updateSarif(bool isFinal) {
    const std::string& file = m_line.sarifFile;
    std::error_code ignored;
    // A pipe cannot be written anew.
    if (isFinal || (file != "-" && file != "/dev/stdout" && !std::filesystem::is_other(file, ignored)))
        writeSarif(m_line, m_reports);
    else if (file == "-")
        setProvisionalOutput(reportSarif(m_reports, std::filesystem::current_path()));
}

} // namespace blockscope
