#include "widgets/compare/line_diff.h"

#include "widgets/model/common_subsequence.h"

#include <QRegularExpression>

#include <algorithm>
#include <span>

namespace blockscope {
namespace {

struct LineWords {
    std::vector<std::string> texts;
    std::vector<DiffLine::Stretch> places;

    explicit LineWords(const QString& line) {
        // Generated code can have lines of any length, and nobody reads that far.
        constexpr qsizetype kLongestLine = 600;
        static const QRegularExpression word(R"(\w+|<<<|>>>|\S)");
        for (const QRegularExpressionMatch& match : word.globalMatch(line.left(kLongestLine))) {
            texts.push_back(match.captured().toStdString());
            places.push_back(
                {static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedLength())});
        }
    }
};

/// From 0 to 1. Brackets and commas count, but a line needs some of its words too.
double likenessOf(const LineWords& left, const LineWords& right) {
    const auto weightOf = [](const std::string& word) {
        return std::min<double>(3, static_cast<double>(word.size()));
    };
    double shared = 0;
    double all = 1e-9;
    for (const IndexPair& place : commonPlaces(left.texts, right.texts))
        shared += 2 * weightOf(left.texts[place.first]);
    for (const LineWords* side : {&left, &right})
        for (const std::string& word : side->texts)
            all += weightOf(word);
    return shared / all;
}

/// Which removed line became which added one: the pairs, in order, that are most alike in all.
std::vector<IndexPair> pairVersions(std::span<const ExcerptLine> left, std::span<const ExcerptLine> right) {
    constexpr double kLeastLikeness = 0.42;
    constexpr std::size_t kMostComparisons = 2500;
    if (left.empty() || right.empty() || left.size() * right.size() > kMostComparisons)
        return {};
    std::vector<LineWords> rightWords;
    for (const ExcerptLine& line : right)
        rightWords.emplace_back(line.text);
    std::vector best(left.size() + 1, std::vector<double>(right.size() + 1));
    for (std::size_t i = left.size(); i-- > 0;) {
        const LineWords words(left[i].text);
        for (std::size_t j = right.size(); j-- > 0;) {
            const double likeness = likenessOf(words, rightWords[j]);
            best[i][j] = std::max({best[i + 1][j], best[i][j + 1],
                                   likeness >= kLeastLikeness ? likeness + best[i + 1][j + 1] : 0});
        }
    }
    std::vector<IndexPair> pairs;
    for (std::size_t i = 0, j = 0; i < left.size() && j < right.size();) {
        if (best[i][j] == best[i + 1][j])
            ++i;
        else if (best[i][j] == best[i][j + 1])
            ++j;
        else
            pairs.emplace_back(i++, j++);
    }
    return pairs;
}

DiffRow rowOfVersions(const ExcerptLine& left, const ExcerptLine& right, const QStringList& slightWords) {
    if (left.text.simplified() == right.text.simplified())
        return {{DiffLine{left}, DiffLine{right}}};
    const std::array words{LineWords(left.text), LineWords(right.text)};
    std::array lines{DiffLine{left}, DiffLine{right}};
    std::vector<IndexPair> common = commonPlaces(words[0].texts, words[1].texts);
    common.emplace_back(words[0].texts.size(), words[1].texts.size());
    std::array<std::size_t, 2> next{};
    bool isSlight = true;
    for (const IndexPair& place : common) {
        for (std::size_t side = 0; side < 2; ++side) {
            const std::size_t end = side == 0 ? place.first : place.second;
            if (next[side] < end) {
                const DiffLine::Stretch& first = words[side].places[next[side]];
                const DiffLine::Stretch& last = words[side].places[end - 1];
                lines[side].changes.push_back({first.start, last.start + last.length - first.start});
                isSlight = isSlight && slightWords.contains(lines[side].changedWords().back());
            }
            next[side] = end + 1;
        }
    }
    const bool isMarked = !lines[0].changes.empty() || !lines[1].changes.empty();
    return {{lines[0], lines[1]}, isSlight && isMarked ? Difference::Slight : Difference::Real};
}

/// Lines that have nothing to do with each other share rows, which saves height.
void appendUnrelated(std::vector<DiffRow>& rows, std::span<const ExcerptLine> left,
                     std::span<const ExcerptLine> right) {
    for (std::size_t index = 0; index < std::max(left.size(), right.size()); ++index) {
        DiffRow row{.difference = Difference::Slight};
        if (index < left.size())
            row.sides[0] = DiffLine{left[index]};
        if (index < right.size())
            row.sides[1] = DiffLine{right[index]};
        for (const std::optional<DiffLine>& line : row.sides)
            if (line && !line->text.trimmed().isEmpty())
                row.difference = Difference::Real;
        rows.push_back(row);
    }
}

/// How many lines at the start of each side hold the same words, broken at other places; 0 if none do.
IndexPair rewrappedStart(std::span<const ExcerptLine> left, std::span<const ExcerptLine> right,
                         const QStringList& slightWords) {
    constexpr std::size_t kMostLines = 3;
    const auto wordsOf = [&slightWords](std::span<const ExcerptLine> lines) {
        std::vector<std::string> words;
        for (const ExcerptLine& line : lines)
            for (const std::string& word : LineWords(line.text).texts)
                words.push_back(slightWords.contains(QString::fromStdString(word)) ? std::string() : word);
        return words;
    };
    // Where a comment or a directive ends, a line break is more than white space.
    const auto mayWrap = [](const ExcerptLine& line) {
        return line.position.line > 0 && !line.text.contains("//") && !line.text.contains('#');
    };
    for (std::size_t i = 1; i <= std::min(kMostLines, left.size()) && mayWrap(left[i - 1]); ++i)
        for (std::size_t j = 1; j <= std::min(kMostLines, right.size()) && mayWrap(right[j - 1]); ++j)
            if (wordsOf(left.first(i)) == wordsOf(right.first(j)))
                return i + j > 2 ? IndexPair(i, j) : IndexPair();
    return {};
}

/// Calls `between` with the lines before each pair and after the last, and `at` with each pair.
template <typename Between, typename At>
void walkPairs(std::span<const ExcerptLine> left, std::span<const ExcerptLine> right,
               const std::vector<IndexPair>& pairs, Between between, At at) {
    IndexPair next;
    for (const auto& [i, j] : pairs) {
        between(left.subspan(next.first, i - next.first), right.subspan(next.second, j - next.second));
        at(left[i], right[j]);
        next = {i + 1, j + 1};
    }
    between(left.subspan(next.first), right.subspan(next.second));
}

std::vector<std::string> comparableTexts(const Excerpt& lines) {
    std::vector<std::string> texts;
    // Only its indentation says which block a lone brace closes.
    for (const ExcerptLine& line : lines)
        texts.push_back((line.text.trimmed() == "}" ? line.text : line.text.simplified()).toStdString());
    return texts;
}

} // namespace

QStringList DiffLine::changedWords() const {
    QStringList words;
    for (const Stretch& change : changes)
        words << text.mid(change.start, change.length);
    return words;
}

bool DiffRow::changes(std::size_t side) const {
    const std::optional<DiffLine>& line = sides.at(side);
    return difference == Difference::Real && line && !line->text.trimmed().isEmpty();
}

std::vector<DiffRow> diffLines(const Excerpt& left, const Excerpt& right, const QStringList& slightWords,
                               const std::stop_token& stop) {
    using Lines = std::span<const ExcerptLine>;
    std::vector<DiffRow> rows;
    const auto appendChanged = [&](Lines removed, Lines added) {
        throwIfStopped(stop);
        const IndexPair rewrapped = rewrappedStart(removed, added, slightWords);
        const std::size_t first = rows.size();
        appendUnrelated(rows, removed.first(rewrapped.first), added.first(rewrapped.second));
        for (DiffRow& row : std::span(rows).subspan(first))
            row.difference = Difference::Slight;
        removed = removed.subspan(rewrapped.first);
        added = added.subspan(rewrapped.second);
        walkPairs(
            removed, added, pairVersions(removed, added),
            [&rows](Lines own, Lines other) { appendUnrelated(rows, own, other); },
            [&](const ExcerptLine& own, const ExcerptLine& other) {
                rows.push_back(rowOfVersions(own, other, slightWords));
            });
    };
    walkPairs(left, right, commonPlaces(comparableTexts(left), comparableTexts(right)), appendChanged,
              [&rows](const ExcerptLine& own, const ExcerptLine& other) {
                  rows.push_back({{DiffLine{own}, DiffLine{other}}});
              });
    return rows;
}

std::vector<FoldedRow> foldRows(const std::vector<DiffRow>& rows, Difference least, std::size_t context) {
    std::vector<bool> isKept(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row)
        for (std::size_t near = row - std::min(row, context);
             rows[row].difference >= least && near <= row + context && near < rows.size(); ++near)
            isKept[near] = true;
    std::vector<FoldedRow> shown;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (isKept[row])
            shown.push_back({row});
        else if (row > 0 && !isKept[row - 1])
            ++shown.back().folded;
        else
            shown.push_back({row, 1});
    }
    // To fold a single row would save next to nothing.
    for (FoldedRow& each : shown)
        if (each.folded == 1)
            each.folded = 0;
    return shown;
}

} // namespace blockscope
