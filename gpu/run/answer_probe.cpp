#include "gpu/run/answer_probe.h"

#include "gpu/run/expected_values.h"

#include <algorithm>
#include <cmath>

namespace blockscope {
namespace {

using AnswerKind = PrintedAnswer::Kind;

constexpr int kMostProbeRuns = 6;

/// What a reduction of some cells gives.
struct Totals {
    double sum = 0;
    double sumOfSizes = 0;
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;

    Totals(const Buffer& buffer, const IndexSet& bytes) {
        cellsHolding(bytes, buffer).forEachRange([&](IndexSet::Range cells) {
            for (std::uint64_t cell = cells.begin; cell < cells.end; ++cell) {
                const double value = cellValue(buffer.type, buffer.after, cell);
                sum += value;
                sumOfSizes += std::abs(value);
                least = std::min(least, value);
                greatest = std::max(greatest, value);
            }
        });
    }
};

bool holdsExpectedInOtherOrder(const Buffer& buffer) {
    const auto sortedValuesOf = [&](std::span<const std::byte> contents) {
        std::vector<double> values(buffer.cellCount());
        for (std::size_t cell = 0; cell < values.size(); ++cell)
            values[cell] = cellValue(buffer.type, contents, cell);
        std::erase_if(values, [](double value) { return std::isnan(value); });
        std::ranges::sort(values);
        return values;
    };
    return sortedValuesOf(buffer.after) == sortedValuesOf(buffer.expected);
}

IndexSet wrongCellsOf(const Buffer& buffer) {
    IndexSet cells;
    for (std::size_t cell = 0; cell < buffer.cellCount(); ++cell)
        if (buffer.isWrong(buffer.after, cell))
            cells.append(IndexSet::Range{cell, cell + 1});
    return cells;
}

} // namespace

void AnswerProbe::setOthers(const std::vector<JudgedOutput>& judged,
                            const std::list<ProgramOutput>& unmatched) {
    std::ranges::copy_if(judged, std::back_inserter(m_right),
                         [](const JudgedOutput& each) { return !each.differs() && each.saysSomething; });
    std::ranges::copy_if(unmatched, std::back_inserter(m_unmatched), &ProgramOutput::isComputed);
}

OutputRole AnswerProbe::roleInReference(const ProgramOutput& wanted) const {
    return roleOf(m_reference, wanted.buffer,
                  cellsHolding(m_judge.wantedWritten(wanted), m_reference.buffer(wanted.buffer)).count());
}

bool AnswerProbe::mayBeScratch(const ProgramOutput& wanted) const {
    return m_reference.buffer(wanted.buffer).initialized && !m_right.empty();
}

bool AnswerProbe::accountsFor(const ProgramOutput& wanted, const PrintedAnswer& answer,
                              std::uint64_t doubtedCells) const {
    const Buffer& theirs = m_reference.buffer(wanted.buffer);
    const IndexSet cells = cellsHolding(m_judge.wantedWritten(wanted), theirs);
    if (const OutputRole role = roleInReference(wanted); role.isReducedInPlace && role.isOfOneBlock) {
        const PrintedNumber root{cellValue(theirs.type, theirs.after, cells.extent().begin)};
        return std::ranges::any_of(answer.agreeing,
                                   [&](const PrintedNumber& each) { return agree(each, root, theirs); });
    }
    return answer.agreeing.size() >= std::min(cells.count(), doubtedCells);
}

PrintedAnswer AnswerProbe::answerFrom(BufferId id, const ProgramOutput& wanted, const Buffer& buffer,
                                      const IndexSet& cells, CellChange change) {
    if (cells.count() < (change == CellChange::Rotate ? 2 : 1) || m_runs++ >= kMostProbeRuns)
        return {};
    const Trace changed = m_rerun(changeOfCells(m_trace, id, buffer.type, cells, change));
    PrintedAnswer answer = printedAnswerOf(m_trace, m_trace, changed, m_reference, buffer);
    // A number that differs in every run is a time that is not called one.
    if (answer.kind == AnswerKind::Different) {
        if (!m_repeated)
            m_repeated = m_rerun({});
        answer = printedAnswerOf(m_trace, *m_repeated, changed, m_reference, buffer);
    }
    const auto dependsOnThem = [&](const JudgedOutput& right) {
        const BufferId other = right.own.buffer;
        return other != id && indexOf(other) < changed.buffers.size() &&
               changed.buffer(other).after.size() == right.buffer.after.size() &&
               right.buffer.countWrong(changed.buffer(other).after) > 0;
    };
    if (answer.kind == AnswerKind::Different || changed.program.value().end != ProgramEnd::Exited)
        return answer;
    if (m_files.kind == AnswerKind::Same &&
        compareResultFiles(changed, m_reference).kind != AnswerKind::Same) {
        answer.kind = AnswerKind::Same;
        std::ranges::copy(resultsInFiles(m_reference, m_reference.buffer(wanted.buffer).type),
                          std::back_inserter(answer.agreeing));
    }
    if (answer.kind == AnswerKind::Same &&
        !accountsFor(wanted, answer, change == CellChange::Rotate ? cells.count() : UINT64_MAX))
        answer.kind = AnswerKind::OnlyTotal;
    // Host code hands them on to a later launch, whose result is right.
    if (!wanted.isFinal && std::ranges::any_of(m_right, dependsOnThem))
        answer.kind = AnswerKind::Same;
    return answer;
}

PrintedAnswer AnswerProbe::answerFromAllOf(const ProgramOutput& own, const ProgramOutput& wanted,
                                           const Buffer& buffer, bool isInPlace) {
    const IndexSet cells = cellsHolding(m_judge.ownWritten(own), buffer);
    // Host code that combines the cells reads the later ones too, and one that shows a sample does not.
    const IndexSet::Range extent = cells.extent();
    return answerFrom(own.buffer, wanted, buffer,
                      isInPlace ? cells : cells & IndexSet((extent.begin + extent.end) / 2, extent.end),
                      CellChange::Replace);
}

bool AnswerProbe::hasSameTotal(const JudgedOutput& judged) const {
    const Buffer& wanted = m_reference.buffer(judged.wanted.buffer);
    const Totals own(judged.buffer, m_judge.ownWritten(judged.own));
    const Totals theirs(wanted, m_judge.wantedWritten(judged.wanted));
    // Partial maxima have the greatest cell of their input among them.
    const auto sharesExtreme = [&](const Buffer& input) {
        if (&input == &wanted || input.after.size() < 2 * wanted.after.size() || input.type != wanted.type)
            return false;
        const Totals all(input, IndexSet(0, input.after.size()));
        return (all.greatest == theirs.greatest && all.greatest == own.greatest) ||
               (all.least == theirs.least && all.least == own.least && all.least != 0);
    };
    return std::abs(own.sum - theirs.sum) <= judged.buffer.tolerance * theirs.sumOfSizes ||
           (2 * judged.wrongCells >= judged.comparedCells &&
            std::ranges::any_of(m_reference.buffers, sharesExtreme));
}

PrintedAnswer AnswerProbe::answerFor(const JudgedOutput& differing) {
    const Buffer& buffer = differing.buffer;
    if (m_files.kind == AnswerKind::Different)
        return {};
    // Threads that append to a list with an atomic may do so in any order.
    if (differing.wrongCells > 0 && std::ranges::any_of(m_trace.sites, &Site::observes) &&
        holdsExpectedInOtherOrder(buffer)) {
        PrintedAnswer answer = answerFromAllOf(differing.own, differing.wanted, buffer, true);
        if (answer.kind < AnswerKind::OnlyTotal)
            answer.kind = AnswerKind::OnlyTotal;
        return answer;
    }
    const OutputRole role = roleInReference(differing.wanted);
    const bool keepsTotal = role.isIntermediate() && hasSameTotal(differing);
    const bool isRegrouped = differing.comparedCells == 1
                                 ? isFloatingPoint(buffer.type)
                                 : keepsTotal || 2 * differing.wrongCells >= differing.comparedCells;
    if (!role.isReducedInPlace && !(role.holdsPartials && isRegrouped))
        return answerFrom(differing.own.buffer, differing.wanted, buffer, wrongCellsOf(buffer),
                          CellChange::Rotate);
    PrintedAnswer answer = answerFromAllOf(differing.own, differing.wanted, buffer, role.isReducedInPlace);
    // The reference prints another sum, as far as can be told.
    if (answer.kind == AnswerKind::Unknown && !keepsTotal)
        answer = {};
    if (answer.kind == AnswerKind::None)
        answer = answerInPlaceOf(differing.wanted);
    if (answer.kind != AnswerKind::None)
        return answer;
    // It may print a few of the first cells.
    if (!role.isReducedInPlace && printOtherNumbers(m_trace, m_reference, buffer))
        if (answer = answerFromAllOf(differing.own, differing.wanted, buffer, true);
            answer.kind == AnswerKind::Different)
            return answer;
    if (keepsTotal && !role.isReducedInPlace && differing.missingCells == 0)
        return {role.isReadByWriter && mayBeScratch(differing.wanted) ? AnswerKind::Same
                                                                      : AnswerKind::Unknown};
    const bool hasRightRoot =
        role.isReducedInPlace &&
        !buffer.isWrong(buffer.after, differing.wanted.bytes.extent().begin / sizeOf(buffer.type));
    return {hasRightRoot ? AnswerKind::Unknown : AnswerKind::None};
}

PrintedAnswer AnswerProbe::answerInPlaceOf(const ProgramOutput& wanted) {
    const OutputRole role = roleInReference(wanted);
    if (!role.isIntermediate())
        return {};
    for (const ProgramOutput& own : m_unmatched) {
        Buffer buffer = m_trace.buffer(own.buffer);
        setTolerance(buffer, buffer.after);
        const bool isInPlace = roleOf(m_trace, own.buffer, buffer.cellCount()).isReducedInPlace;
        if (PrintedAnswer answer = answerFromAllOf(own, wanted, buffer, isInPlace);
            answer.kind >= AnswerKind::OnlyTotal)
            return answer;
    }
    return {role.isReducedInPlace && mayBeScratch(wanted) ? AnswerKind::Same : AnswerKind::None};
}

PrintedAnswer AnswerProbe::answerFromRightCells() {
    for (const JudgedOutput& right : m_right) {
        if (!printOtherNumbers(m_trace, m_reference, right.buffer))
            continue;
        // What was taken for padding is none if it goes into the answer.
        const IndexSet spare =
            IndexSet(0, right.buffer.cellCount()) - cellsHolding(right.own.bytes, right.buffer);
        PrintedAnswer answer =
            answerFrom(right.own.buffer, right.wanted, right.buffer, spare, CellChange::Replace);
        if (answer.kind == AnswerKind::Different)
            return answer;
        const OutputRole role = roleInReference(right.wanted);
        answer = answerFromAllOf(right.own, right.wanted, right.buffer,
                                 role.isReducedInPlace || !role.holdsPartials);
        if (answer.kind != AnswerKind::Different)
            continue;
        // Of a whole result, it may only show other cells.
        answer.kind = role.isIntermediate() ? AnswerKind::Different : AnswerKind::Unknown;
        return answer;
    }
    return {};
}

} // namespace blockscope
