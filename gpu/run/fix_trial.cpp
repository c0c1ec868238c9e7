#include "gpu/run/fix_trial.h"

#include "gpu/support/text_layout.h"

#include <algorithm>

namespace blockscope {
namespace {

std::vector<std::string_view> linesToFix(const Fix& fix, const std::vector<SourceFile>& sources) {
    return textLines(std::ranges::find(sources, fix.file, &SourceFile::name)->text);
}

/// Where the lines of a fixed file were before the fix.
class FormerLines {
public:
    FormerLines(const Fix& fix, const std::vector<SourceFile>& sources) : m_fix(fix) {
        std::uint32_t former = fix.firstLine;
        const std::vector<FixLine> diff = diffOf(fix, sources);
        for (auto line = diff.begin(); line != diff.end();) {
            const auto kept = std::ranges::find(line, diff.end(), ' ', &FixLine::mark);
            const auto removed = std::ranges::count(line, kept, '-', &FixLine::mark);
            const auto added = kept - line - removed;
            for (std::uint32_t i = 0; i < added; ++i)
                m_ofNewLines.push_back(removed == added ? former + i : removed == 1 ? former : 0);
            former += static_cast<std::uint32_t>(removed);
            if (line = kept; line != diff.end()) {
                m_ofNewLines.push_back(former++);
                ++line;
            }
        }
    }

    /// 0 for a line that the fix wrote, unless it is plain which line it rewrites.
    [[nodiscard]] std::uint32_t of(const FindingSite& site) const {
        if (site.file != m_fix.file || site.line < m_fix.firstLine)
            return site.line;
        const std::size_t index = site.line - m_fix.firstLine;
        return index < m_ofNewLines.size()
                   ? m_ofNewLines[index]
                   : m_fix.lastLine + 1 + static_cast<std::uint32_t>(index - m_ofNewLines.size());
    }

private:
    const Fix& m_fix;
    std::vector<std::uint32_t> m_ofNewLines;
};

bool isWorse(const Outcome& before, const Outcome& after) {
    return (after.result == Result::Wrong && before.result != Result::Wrong) ||
           after.wrongCells > before.wrongCells ||
           (after.plainRuns.wrong > 0 && before.plainRuns.wrong == 0) || after.cutoff != Cutoff::None ||
           after.incompleteReasons.size() > before.incompleteReasons.size();
}

/// An atomic silences any lost update, also one that comes of a wrong index. Only the result tells them
/// apart.
bool onlyHidesTheFault(const Fix& fix, const Outcome& before, const Outcome& after) {
    return after.result == Result::Wrong && after.findings.empty() &&
           std::ranges::any_of(diffOf(fix, before.sources), [](const FixLine& line) {
               return line.mark == '+' && line.text.find("atomic") != std::string::npos;
           });
}

} // namespace

std::string fixedText(const Fix& fix, const std::vector<SourceFile>& sources) {
    std::string text;
    std::uint32_t number = 0;
    for (const std::string_view line : linesToFix(fix, sources)) {
        if (++number == fix.firstLine)
            text += fix.text;
        else if (number < fix.firstLine || number > fix.lastLine)
            text.append(line).append("\n");
    }
    return text;
}

std::vector<FixLine> diffOf(const Fix& fix, const std::vector<SourceFile>& sources) {
    const std::vector<std::string_view> all = linesToFix(fix, sources);
    const std::vector<std::string_view> added = textLines(fix.text);
    std::vector<FixLine> diff;
    auto next = added.begin();
    for (std::size_t index = fix.firstLine - 1; index < std::min<std::size_t>(fix.lastLine, all.size());
         ++index) {
        const auto kept = std::find(next, added.end(), all[index]);
        for (; kept != added.end() && next != kept; ++next)
            diff.push_back({'+', std::string(*next)});
        diff.push_back({kept == added.end() ? '-' : ' ', std::string(all[index])});
        next += kept == added.end() ? 0 : 1;
    }
    for (; next != added.end(); ++next)
        diff.push_back({'+', std::string(*next)});
    return diff;
}

std::optional<std::set<std::size_t>> findingsLeftBy(const Fix& fix, const Outcome& before,
                                                    const Outcome& after,
                                                    std::span<const ReportedFinding> known) {
    if (isWorse(before, after) || onlyHidesTheFault(fix, before, after))
        return std::nullopt;
    const FormerLines former(fix, before.sources);
    std::set<std::size_t> left;
    for (const ReportedFinding& found : after.findings) {
        std::set<std::pair<std::string, std::uint32_t>> lines;
        for (const FindingSite& site : found.finding.sites)
            lines.emplace(site.file, former.of(site));
        const auto same = std::ranges::find_if(known, [&](const ReportedFinding& each) {
            std::set<std::pair<std::string, std::uint32_t>> own;
            for (const FindingSite& site : each.finding.sites)
                own.emplace(site.file, site.line);
            return each.finding.kind == found.finding.kind && each.buffer == found.buffer &&
                   each.finding.severity >= found.finding.severity &&
                   (each.finding.isMerged() ? std::ranges::includes(own, lines) : own == lines);
        });
        if (same == known.end())
            return std::nullopt;
        left.insert(same - known.begin());
    }
    return left;
}

} // namespace blockscope
