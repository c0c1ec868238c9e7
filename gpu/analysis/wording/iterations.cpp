#include "gpu/analysis/wording/iterations.h"

#include "gpu/analysis/wording/fix_proposals.h"

namespace blockscope {
namespace {

std::ptrdiff_t countStatements(std::span<const StatementPlace> places, Statement::Kind kind) {
    return std::ranges::count(places, kind,
                              [](const StatementPlace& place) { return place.statement->kind; });
}

/// How many of the thread's earlier events pass `test`. Empty unless the log has them all.
template <typename Test>
std::optional<std::size_t> countEarlier(const AccessInSource& access, Test test) {
    std::size_t count = 0;
    for (const Event* event : access.around.before) {
        if (event->thread != access.event.thread)
            continue;
        if (event->kind == EventKind::ThreadStart)
            return count;
        count += test(*event) ? 1 : 0;
    }
    return std::nullopt;
}

class LoopAroundRace {
public:
    LoopAroundRace(const Trace& trace, const Nesting& nesting, std::size_t depth, bool isSameWarp)
        : m_trace(trace), m_depth(depth), m_loop(nesting[depth]),
          m_isOutermost(countStatements(std::span(nesting).first(depth), Statement::Kind::Loop) == 0) {
        for (const Statement& body : m_loop.statement->children)
            for (const Statement& each : body.children)
                if (body.kind == Statement::Kind::Block && m_barrier == nullptr &&
                    isBarrier(each, isSameWarp))
                    m_barrier = &each;
    }

    /// From 1. The passes of a barrier in the loop's body count them; else those of the access itself.
    [[nodiscard]] std::optional<std::size_t> iterationOf(const AccessInSource& access) const {
        const auto index = static_cast<EventIndex>(&access.event - m_trace.events.data());
        if (!m_isOutermost || m_trace.launches[m_trace.launchIndexOf(index)].summary)
            return std::nullopt;
        const Site& own = m_trace.siteOf(access.event);
        if (m_barrier != nullptr && m_depth + 2 < access.nesting.size()) {
            const auto passes = countEarlier(access, [this](const Event& event) {
                const SourcePosition& position = m_trace.siteOf(event).position;
                return (event.kind == EventKind::Barrier || event.kind == EventKind::WarpSync) &&
                       position.line == m_barrier->firstLine() && position.file == m_loop.file->name;
            });
            const std::size_t begun = access.nesting[m_depth + 2].statement < m_barrier ? 1 : 0;
            return passes && *passes + begun > 0 ? std::optional(*passes + begun) : std::nullopt;
        }
        // A line of several statements, such as a swap, may store more than once.
        const Tokens body =
            m_loop.statement->children.empty() ? Tokens() : m_loop.statement->children.front().tokens;
        if (countStatements(access.nesting, Statement::Kind::Loop) != 1 ||
            std::ranges::count_if(body, [&](const SourceToken& each) {
                return each.line == own.position.line && each.text == ";";
            }) > 1)
            return std::nullopt;
        // A statement may load from several places, and the optimizer may drop some; its store comes once.
        const auto countAtStatement = [&](EventKind kind) {
            return countEarlier(access, [&](const Event& event) {
                const Site& site = m_trace.siteOf(event);
                return event.kind == kind && site.position.line == own.position.line &&
                       site.callers == own.callers &&
                       (kind == EventKind::Store ? event.buffer == access.event.buffer
                                                 : site.position == own.position);
            });
        };
        const bool isBeforeStore = firstOf(access.around.after, [&](const Event& event) {
                                       return event.thread == access.event.thread &&
                                              event.kind == EventKind::Store &&
                                              event.buffer == access.event.buffer &&
                                              m_trace.siteOf(event).position.line == own.position.line;
                                   }) != nullptr;
        const auto earlier = countAtStatement(isBeforeStore ? EventKind::Store : access.event.kind);
        return earlier ? std::optional(*earlier + 1) : std::nullopt;
    }

    [[nodiscard]] bool countsByBarrier() const { return m_barrier != nullptr; }

private:
    const Trace& m_trace;
    std::size_t m_depth;
    const StatementPlace& m_loop;
    bool m_isOutermost;
    const Statement* m_barrier = nullptr;
};

} // namespace

Iterations iterationsOf(const Trace& trace, const AccessInSource& a, const AccessInSource& b,
                        bool isSameWarp) {
    const std::size_t common = commonDepth(a.nesting, b.nesting);
    std::size_t depth = common;
    while (depth > 0 && !a.nesting[depth - 1].is(Statement::Kind::Loop))
        --depth;
    if (depth == 0)
        return {.isOneIteration = true};
    const StatementPlace& place = a.nesting[--depth];
    const std::string loop = "the loop at " + linePhrase(trace, place, place.statement->firstLine());

    Iterations found;
    bool isAEarlier = true;
    if (common < std::min(a.nesting.size(), b.nesting.size()) &&
        a.nesting[common - 1].is(Statement::Kind::Block)) {
        const auto [above, below] = std::minmax(a.nesting[common].statement, b.nesting[common].statement);
        const Statement* barrier =
            std::find_if(above, below, [=](const Statement& each) { return isBarrier(each, isSameWarp); });
        if (barrier != below)
            found.passedBarrier = linePhrase(trace, a.nesting[common], barrier->firstLine());
        isAEarlier = a.nesting[common].statement == below;
    }
    const LoopAroundRace counter(trace, a.nesting, depth, isSameWarp);
    const std::optional<std::size_t> ofA = counter.iterationOf(a);
    const std::optional<std::size_t> ofB = counter.iterationOf(b);
    if (ofA && ofB)
        isAEarlier = *ofA <= *ofB;
    const std::string& earlier = isAEarlier ? a.role : b.role;
    const std::string later = (a.role == b.role ? "other " : "") + (isAEarlier ? b.role : a.role);
    if (ofA && ofB) {
        found.isOneIteration = ofA == ofB;
        const std::string first = "iteration " + std::to_string(std::min(*ofA, *ofB)) + " of " + loop;
        const bool maySkip =
            !counter.countsByBarrier() &&
            countStatements(std::span(a.nesting).subspan(depth), Statement::Kind::If) +
                    countStatements(std::span(b.nesting).subspan(depth), Statement::Kind::If) >
                0;
        found.sentence =
            (found.isOneIteration ? " Both belong to " + first
                                  : " The " + earlier + " belongs to " + first + " and the " + later +
                                        " to iteration " + std::to_string(std::max(*ofA, *ofB))) +
            (maySkip ? ", counting those in which each thread gets to its line." : ".");
    } else if (!found.passedBarrier.empty()) {
        found.sentence = " The " + earlier + " belongs to one iteration of " + loop + " and the " + later +
                         " to the next.";
    } else if (!counter.countsByBarrier()) {
        found.sentence =
            " Nothing keeps the iterations of " + loop + " apart, so the two may be of different ones.";
    }
    return found;
}

} // namespace blockscope
