#include "gpu/run/output_comparison.h"

#include "gpu/run/answer_probe.h"
#include "gpu/run/earlier_results.h"
#include "gpu/run/expected_values.h"
#include "gpu/support/text_layout.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <list>
#include <map>

namespace blockscope {
namespace {

/// How many of a program's outputs are tried for one of the reference's.
constexpr std::size_t kMostOutputsTried = 16;
constexpr std::size_t kLongestQuote = 80;

class OutputComparison {
public:
    OutputComparison(Trace& trace, const Trace& reference, const Rerun& rerun)
        : m_trace(trace), m_reference(reference), m_own(outputsOf(trace)), m_others(outputsOf(reference)),
          m_judge(trace, reference), m_answers(trace, reference, m_judge, rerun), m_rerun(rerun),
          // From the last, since a buffer that is used again holds only the last of several results.
          m_free(m_own.outputs.rbegin(), m_own.outputs.rend()),
          m_wanted(m_others.outputs.rbegin(), m_others.outputs.rend()) {
        std::erase_if(m_wanted,
                      [&](const ProgramOutput& each) { return !reference.buffer(each.buffer).isChecked(); });
    }

    void run(Reference& result, std::vector<std::string>& remarks) {
        const bool hasAnyToCompare = !m_wanted.empty();
        matchOutputs();
        if (m_trace.program.value().end == ProgramEnd::Exited && !m_trace.program->hasFailed())
            judgeIntermediates(result, remarks);
        matchInputs(result, remarks);
        std::uint64_t wrongCells = 0;
        for (const JudgedOutput& judged : m_judged) {
            result.counterparts[indexOf(judged.own.buffer)] = judged.wanted.buffer;
            result.comparedCells += judged.comparedCells;
            result.missingCells += judged.missingCells;
            wrongCells += judged.wrongCells;
            if (judged.missingCells > 0)
                remarks.push_back("It copies back less of " + judged.buffer.name +
                                  " than the reference does.");
        }
        noteUnmatched(result, remarks);
        if (!hasAnyToCompare)
            remarks.emplace_back(
                "Nothing is compared: no fixed result of a kernel reaches the reference's host code.");
        if (wrongCells + result.missingCells == 0 && !mayBeRight(remarks)) {
            result.comparedCells = 0;
            return;
        }
        for (JudgedOutput& judged : m_judged) {
            if (judged.wrongCells > 0 || m_trace.subject.firstBuffer.empty())
                m_trace.subject.firstBuffer = judged.buffer.name;
            m_trace.buffers[indexOf(judged.own.buffer)] = std::move(judged.buffer);
        }
    }

private:
    /// Gives each wanted output the least wrong of the free ones that `fits` it, if that has no more than
    /// `mostWrongCells`.
    template <typename Fits>
    void match(Fits fits, std::uint64_t mostWrongCells = UINT64_MAX) {
        std::erase_if(m_wanted, [&](const ProgramOutput& wanted) {
            std::optional<JudgedOutput> best;
            std::size_t tried = 0;
            for (const ProgramOutput& own : m_free) {
                if (!fits(own, wanted))
                    continue;
                if (JudgedOutput judged = m_judge.judge(own, wanted);
                    !best || judged.wrongCells < best->wrongCells)
                    best = std::move(judged);
                if (best->wrongCells == 0 || ++tried == kMostOutputsTried)
                    break;
            }
            if (!best || best->wrongCells > mostWrongCells)
                return false;
            m_free.erase(std::ranges::find(m_free, best->own.buffer, &ProgramOutput::buffer));
            m_judged.push_back(std::move(*best));
            return true;
        });
    }

    void matchOutputs() {
        const auto isAsLong = [](const ProgramOutput& own, const ProgramOutput& wanted) {
            return own.bytes.count() == wanted.bytes.count();
        };
        // Names go first, or two results that are swapped would each find their match.
        if (m_free.size() == m_wanted.size())
            match([&](const ProgramOutput& own, const ProgramOutput& wanted) {
                return m_trace.buffer(own.buffer).name == m_reference.buffer(wanted.buffer).name &&
                       isAsLong(own, wanted);
            });
        match(isAsLong, 0);
        // What the reference fetches on its way, a right program may do without, and is then unchecked.
        const bool hasAsMany = m_free.size() == m_wanted.size();
        match([&](const ProgramOutput& own, const ProgramOutput& wanted) {
            return (wanted.isFinal || hasAsMany) && isAsLong(own, wanted);
        });
        match([&](const ProgramOutput& own, const ProgramOutput& wanted) {
            return wanted.isFinal && own.isFinal &&
                   m_trace.buffer(own.buffer).sizeBytes() == m_reference.buffer(wanted.buffer).sizeBytes();
        });
        std::erase_if(m_wanted, [&](const ProgramOutput& wanted) {
            std::size_t tried = 0;
            for (auto own = m_free.begin(); own != m_free.end() && tried++ < kMostOutputsTried; ++own)
                if (auto judged = wanted.isFinal ? m_judge.judgePadded(*own, wanted) : std::nullopt) {
                    m_free.erase(own);
                    m_judged.push_back(std::move(*judged));
                    return true;
                }
            return false;
        });
    }

    /// Sets aside the outputs that are only steps towards the answer, which then decides.
    void judgeIntermediates(Reference& result, std::vector<std::string>& remarks) {
        using Kind = PrintedAnswer::Kind;
        PrintedAnswer wrong;
        const auto setsAside = [&](const PrintedAnswer& answer, const std::string& subject) {
            if (answer.kind == Kind::Different)
                wrong = answer;
            if (answer.kind == Kind::None || answer.kind == Kind::Different)
                return false;
            (answer.kind == Kind::Same ? m_hasRightAnswer : m_hasUnknownAnswer) = true;
            remarks.push_back(subject + (answer.kind == Kind::Same
                                             ? " is only a step on the way. What is made of it agrees."
                                         : answer.kind == Kind::Unknown
                                             ? " may be only a step on the way. To be judged, both programs "
                                               "must print what is made of it, or write that to a file."
                                             : " gives the same total, as a wrong one could. If only the "
                                               "total counts, let the reference compute it on the device."));
            return true;
        };
        m_answers.setOthers(m_judged, m_free);
        if (m_wanted.empty() && std::ranges::none_of(m_judged, &JudgedOutput::differs))
            wrong = m_answers.answerFromRightCells();
        std::erase_if(m_judged, [&](const JudgedOutput& judged) {
            return judged.differs() &&
                   setsAside(m_answers.answerFor(judged),
                             "Its " + judged.buffer.name + " differs from the reference's, but");
        });
        std::erase_if(m_wanted, [&](const ProgramOutput& wanted) {
            return setsAside(m_answers.answerInPlaceOf(wanted),
                             "The reference's " + m_reference.buffer(wanted.buffer).name);
        });
        result.comparedCells += m_hasRightAnswer ? 1 : 0;
        if (wrong.kind != Kind::None)
            remarks.push_back("It printed \"" + clipped(wrong.line, kLongestQuote) +
                              "\" where the reference printed \"" +
                              clipped(wrong.referenceLine, kLongestQuote) + "\".");
        m_hasUnknownAnswer |= wrong.kind == Kind::Unknown;
        bool isWrong = wrong.kind == Kind::Different;
        for (const AnswerVerdict& verdict :
             {m_answers.files(), std::ranges::any_of(m_judged, &JudgedOutput::differs)
                                     ? AnswerVerdict()
                                     : compareEarlierResults(m_trace, m_reference, m_rerun)}) {
            m_hasUnknownAnswer |= verdict.kind == Kind::Unknown;
            isWrong |= verdict.kind == Kind::Different;
            if (!verdict.remark.empty())
                remarks.push_back(verdict.remark);
        }
        if (!isWrong)
            return;
        if (std::ranges::none_of(m_judged, &JudgedOutput::differs)) {
            m_wanted.clear();
            ++result.comparedCells;
            ++result.missingCells;
        }
    }

    /// By their contents, and of those that are alike by name, and then in order.
    void matchInputs(Reference& result, std::vector<std::string>& remarks) const {
        const auto textOf = [](const SharedBytes& bytes) {
            return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        };
        std::map<std::string_view, std::list<BufferId>> byContents;
        std::map<std::string_view, BufferId> byName;
        for (const BufferId id : m_others.inputs) {
            byContents[textOf(m_reference.buffer(id).after)].push_back(id);
            byName[m_reference.buffer(id).name] = id;
        }
        std::vector<std::string> different;
        for (const BufferId id : m_own.inputs) {
            const Buffer& buffer = m_trace.buffer(id);
            std::list<BufferId>& alike = byContents[textOf(buffer.after)];
            const auto named = byName.find(buffer.name);
            if (!alike.empty()) {
                const auto same =
                    named == byName.end() ? alike.end() : std::ranges::find(alike, named->second);
                const auto chosen = same == alike.end() ? alike.begin() : same;
                result.counterparts[indexOf(id)] = *chosen;
                alike.erase(chosen);
            } else if (named != byName.end() &&
                       m_reference.buffer(named->second).sizeBytes() == buffer.sizeBytes()) {
                result.counterparts[indexOf(id)] = named->second;
                different.push_back(buffer.name);
            }
        }
        if (!different.empty() && std::ranges::any_of(m_judged, &JudgedOutput::wrongCells))
            remarks.push_back("Its kernels' input differs from the reference's, in " + listedFew(different) +
                              ".");
    }

    void noteUnmatched(Reference& result, std::vector<std::string>& remarks) const {
        std::vector<std::string> names;
        std::uint64_t cells = 0;
        for (const ProgramOutput& wanted : m_wanted) {
            const Buffer& buffer = m_reference.buffer(wanted.buffer);
            const std::uint64_t count = cellsHolding(wanted.bytes, buffer).count();
            cells += count;
            names.push_back(buffer.name + " (" + counted(static_cast<std::int64_t>(count), "cell") + ")");
        }
        if (names.empty())
            return;
        if (m_own.deliversAny) {
            remarks.push_back(
                "The reference's " + listedFew(names) +
                " is not compared, since this program has no result of that size on the device.");
            return;
        }
        result.comparedCells += cells;
        result.missingCells += cells;
        remarks.push_back("No result of a kernel reaches its host code. The reference gives " +
                          listedFew(names) + ".");
    }

    /// For a run in which no cell is wrong.
    [[nodiscard]] bool mayBeRight(std::vector<std::string>& remarks) const {
        if ((m_judged.empty() && !m_hasRightAnswer) || m_hasUnknownAnswer ||
            m_trace.program.value().end != ProgramEnd::Exited || !m_wanted.empty())
            return false;
        if (m_hasRightAnswer || std::ranges::any_of(m_judged, &JudgedOutput::saysSomething))
            return true;
        remarks.emplace_back(
            "The reference's result is all zeros or NaN, which proves nothing. Choose another input.");
        return false;
    }

    Trace& m_trace;
    const Trace& m_reference;
    ProgramOutputs m_own;
    ProgramOutputs m_others;
    OutputJudge m_judge;
    AnswerProbe m_answers;
    const Rerun& m_rerun;
    /// The outputs of the program and of the reference that have no match yet.
    std::list<ProgramOutput> m_free;
    std::list<ProgramOutput> m_wanted;
    std::vector<JudgedOutput> m_judged;
    /// Of what was made of outputs that are set aside.
    bool m_hasRightAnswer = false;
    bool m_hasUnknownAnswer = false;
};

/// Blockscope ended it, so its buffers are not its answer.
bool wasStoppedEarly(const Trace& trace) {
    return trace.program.value().end == ProgramEnd::TimedOut ||
           (trace.program.value().end == ProgramEnd::Stopped && !trace.program.value().detail.empty()) ||
           std::ranges::any_of(trace.launches,
                               [](const Launch& launch) { return launch.end >= LaunchEnd::TimedOut; });
}

} // namespace

void compareWithReference(Trace& trace, std::shared_ptr<const Trace> reference, const Rerun& rerun) {
    Reference result{reference->subject.scenario, std::move(reference),
                     std::vector(trace.buffers.size(), kNoBuffer)};
    std::vector<std::string>& remarks = trace.program.value().remarks;
    std::ranges::copy(result.run->program.value().remarks, std::back_inserter(remarks));
    if (!wasStoppedEarly(trace))
        OutputComparison(trace, *result.run, rerun).run(result, remarks);
    if (std::ranges::none_of(trace.buffers,
                             [](const Buffer& each) { return each.countWrong(each.after) > 0; }))
        result.run.reset();
    else
        trace.subject.firstMode = HeatmapMode::Wrong;
    trace.program.value().writtenFiles.clear();
    trace.reference = std::move(result);
}

} // namespace blockscope
