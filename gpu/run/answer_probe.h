#pragma once

#include "gpu/run/output_judge.h"
#include "gpu/run/output_probe.h"
#include "gpu/run/result_files.h"

#include <list>

namespace blockscope {

/// Finds what a program made of an output that is not the reference's, and whether that agrees: its printed
/// lines, its files, its exit status, or its other outputs. An answer of kind `None` leaves the verdict to
/// the cells.
class AnswerProbe {
public:
    /// All of these must outlive it.
    AnswerProbe(const Trace& trace, const Trace& reference, const OutputJudge& judge, const Rerun& rerun)
        : m_trace(trace), m_reference(reference), m_judge(judge), m_rerun(rerun),
          m_files(compareResultFiles(trace, reference)) {}

    [[nodiscard]] const AnswerVerdict& files() const { return m_files; }

    /// The program's outputs that have a match in the reference, and those that have none.
    void setOthers(const std::vector<JudgedOutput>& judged, const std::list<ProgramOutput>& unmatched);

    [[nodiscard]] PrintedAnswer answerFor(const JudgedOutput& differing);
    /// For an output of the reference that the program has none like.
    [[nodiscard]] PrintedAnswer answerInPlaceOf(const ProgramOutput& wanted);
    /// Host code may combine the right cells in a wrong way. `Unknown` comes with its lines too.
    [[nodiscard]] PrintedAnswer answerFromRightCells();

private:
    /// True if its cells have the same sum as the reference's, or the same maximum or minimum of an input.
    [[nodiscard]] bool hasSameTotal(const JudgedOutput& judged) const;
    [[nodiscard]] OutputRole roleInReference(const ProgramOutput& wanted) const;
    /// True if `answer` has all that the reference's output holds. A total does not: row sums and column
    /// sums have the same. Only `doubtedCells` need a number each.
    [[nodiscard]] bool accountsFor(const ProgramOutput& wanted, const PrintedAnswer& answer,
                                   std::uint64_t doubtedCells) const;
    /// True if host code could read the reference's output, but has another, which the program got right.
    [[nodiscard]] bool mayBeScratch(const ProgramOutput& wanted) const;
    /// `buffer` is the output's, with its type and tolerance.
    [[nodiscard]] PrintedAnswer answerFromAllOf(const ProgramOutput& own, const ProgramOutput& wanted,
                                                const Buffer& buffer, bool isInPlace);
    [[nodiscard]] PrintedAnswer answerFrom(BufferId id, const ProgramOutput& wanted, const Buffer& buffer,
                                           const IndexSet& cells, CellChange change);

    const Trace& m_trace;
    const Trace& m_reference;
    const OutputJudge& m_judge;
    const Rerun& m_rerun;
    AnswerVerdict m_files;
    /// Those in which no cell differs, and some says something.
    std::vector<JudgedOutput> m_right;
    std::vector<ProgramOutput> m_unmatched;
    std::optional<Trace> m_repeated;
    int m_runs = 0;
};

} // namespace blockscope
