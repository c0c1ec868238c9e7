#include "widgets/source/source_line_map.h"

#include "widgets/model/common_subsequence.h"

#include <QStringList>

#include <QHash>
#include <algorithm>
#include <optional>

namespace blockscope {
namespace {

/// The lines that occur once, and their places.
struct UniqueLines {
    std::vector<std::string> texts;
    std::vector<qsizetype> places;

    explicit UniqueLines(const QStringList& lines) {
        QHash<QString, int> counts;
        for (const QString& line : lines)
            ++counts[line];
        for (qsizetype place = 0; place < lines.size(); ++place)
            if (counts[lines[place]] == 1) {
                texts.push_back(lines[place].toStdString());
                places.push_back(place);
            }
    }
};

std::uint32_t counterpartOf(std::uint32_t line, const std::vector<std::uint32_t>& table) {
    return table.empty() ? line : line < table.size() ? table[line] : 0;
}

} // namespace

LineMap::LineMap(const QString& before, const QString& after) {
    if (before == after)
        return;
    const QStringList oldLines = before.split('\n');
    const QStringList newLines = after.split('\n');
    m_after.resize(oldLines.size() + 1);
    m_before.resize(newLines.size() + 1);
    const auto pair = [this](qsizetype oldLine, qsizetype newLine) {
        m_after[oldLine + 1] = newLine + 1;
        m_before[newLine + 1] = oldLine + 1;
    };
    // As in a patience diff, unique lines are the anchors. A repeated line is paired only next to a paired
    // one.
    qsizetype oldNext = 0;
    qsizetype newNext = 0;
    const auto pairUpTo = [&](qsizetype oldEnd, qsizetype newEnd) {
        while (oldNext < oldEnd && newNext < newEnd && oldLines[oldNext] == newLines[newNext])
            pair(oldNext++, newNext++);
        while (oldNext < oldEnd && newNext < newEnd && oldLines[oldEnd - 1] == newLines[newEnd - 1])
            pair(--oldEnd, --newEnd);
    };
    const UniqueLines oldUnique(oldLines);
    const UniqueLines newUnique(newLines);
    for (const auto& [oldAnchor, newAnchor] : commonPlaces(oldUnique.texts, newUnique.texts)) {
        pairUpTo(oldUnique.places[oldAnchor] + 1, newUnique.places[newAnchor] + 1);
        oldNext = oldUnique.places[oldAnchor] + 1;
        newNext = newUnique.places[newAnchor] + 1;
    }
    pairUpTo(oldLines.size(), newLines.size());
}

std::uint32_t LineMap::after(std::uint32_t lineBefore) const {
    return counterpartOf(lineBefore, m_after);
}

std::uint32_t LineMap::before(std::uint32_t lineAfter) const {
    return counterpartOf(lineAfter, m_before);
}

TextChange TextChange::between(const QString& before, const QString& after) {
    const qsizetype shorter = std::min(before.size(), after.size());
    qsizetype head =
        std::mismatch(before.begin(), before.begin() + shorter, after.begin()).first - before.begin();
    if (head > 0 && before[head - 1].isHighSurrogate())
        --head;
    qsizetype tail =
        std::mismatch(before.rbegin(), before.rbegin() + (shorter - head), after.rbegin()).first -
        before.rbegin();
    if (tail > 0 && before[before.size() - tail].isLowSurrogate())
        --tail;
    return {head, before.size() - head - tail, after.size() - head - tail};
}

} // namespace blockscope
