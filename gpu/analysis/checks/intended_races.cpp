#include "gpu/analysis/checks/intended_races.h"

#include "gpu/source/source_scan.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

namespace blockscope {
namespace {

/// The lines of `text` that have the mark in a comment.
std::set<std::uint32_t> markedLinesOf(std::string text) {
    for (const SourceToken& token : scanSource(text))
        std::replace_if(
            text.begin() + (token.text.data() - text.data()),
            text.begin() + (token.text.data() - text.data()) + std::ssize(token.text),
            [](char letter) { return letter != '\n'; }, ' ');
    std::set<std::uint32_t> marked;
    std::uint32_t line = 1;
    std::string letters;
    for (const unsigned char letter : text) {
        if (letter == '\n') {
            ++line;
            letters.clear();
        } else if (std::isalpha(letter) != 0 || letter == ':') {
            letters += static_cast<char>(std::tolower(letter));
            if (letters.ends_with("blockscope:intended"))
                marked.insert(line);
        }
    }
    return marked;
}

} // namespace

void markIntendedRaces(const Trace& trace, std::span<Finding> findings) {
    std::map<std::string, std::set<std::uint32_t>> lines;
    const auto isMarked = [&](const FindingSite& site) {
        const auto [entry, isNew] = lines.try_emplace(site.file);
        if (const auto source = std::ranges::find(trace.sources, site.file, &SourceFile::name);
            isNew && source != trace.sources.end())
            entry->second = markedLinesOf(source->text);
        return entry->second.contains(site.line);
    };
    for (Finding& race : findings) {
        if (race.kind != FindingKind::Race)
            continue;
        race.isIntended =
            (race.buffer && std::ranges::count(trace.intendedRaces, trace.buffer(*race.buffer).name) > 0) ||
            (race.isMerged() ? std::ranges::all_of(race.sites, isMarked)
                             : std::ranges::any_of(race.sites, isMarked));
        if (race.isIntended) {
            race.advice = "It is marked as intended, so it does not fail the run.";
            race.proposals.clear();
        }
    }
}

} // namespace blockscope
