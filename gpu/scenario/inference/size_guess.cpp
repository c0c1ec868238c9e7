#include "gpu/scenario/inference/size_guess.h"

#include "gpu/scenario/inference/size_limits.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace blockscope::indexing {
namespace {

/// A block must have a thread for each cell of `if (threadIdx.x < 256) bins[threadIdx.x] = 0;`.
double threadsToFillShared(const KernelModel& model, Symbols& symbols, std::size_t axis) {
    const Polynomial thread(symbols.ofAxis(Symbol::Kind::Thread, axis));
    double threads = 0;
    for (const Access& access : model.accesses)
        for (const Subscript& subscript : access.subscripts)
            if (access.kind == Access::Kind::Store && subscript.index == thread &&
                std::ranges::count(access.guards, thread - subscript.size + 1) > 0 &&
                symbols.valueOf(subscript.size) <= 1024)
                threads = std::max(threads, symbols.valueOf(subscript.size));
    return threads;
}

class SizeGuesser {
public:
    using Kind = Symbol::Kind;

    SizeGuesser(const KernelModel& model, const LaunchGuess& launch, const std::vector<SymbolId>& unknowns,
                Symbols& symbols, IndexBounds& bounds)
        : m_model(model), m_launch(launch), m_unknowns(unknowns), m_open(unknowns.begin(), unknowns.end()),
          m_symbols(symbols), m_bounds(bounds) {
        for (const Access& access : model.accesses) {
            m_limits.insert(access.guards.begin(), access.guards.end());
            for (const SymbolId id : symbols.within(access.index, Kind::Counter))
                m_counters.insert(id);
        }
        m_limits.insert(model.loops.begin(), model.loops.end());
        for (const AxisGuess& axis : launch) {
            m_limits.insert({axis.extent.value_or(0), axis.threads.value_or(0)});
            m_axes += axis.usesThread || axis.usesBlock ? 1 : 0;
        }
    }

    SizeGuess guess() {
        for (const SymbolId id : m_unknowns)
            m_symbols[id].value = 1;
        setSmallOnes();
        setBlock();
        setExtents();
        setLoops();
        deriveGuards();
        openGuards();
        sizeDeclaredArrays();
        std::vector<SymbolId> strides = takeStrides();
        for (const SymbolId id : std::exchange(m_open, {}))
            m_symbols[id].value =
                nameHolds(m_symbols[id].name, "nnz nonzero edges") &&
                        !nameHolds(m_symbols[id].name, "max per")
                    ? 2000
                    : smallValueNamed(m_symbols[id].name)
                          .value_or(nameHolds(m_symbols[id].name,
                                              "=n =m size len count num width height row col dim")
                                        ? 24
                                        : 3);
        m_guess.isStrict |= lowerSizes(m_model, m_launch, m_unknowns, m_symbols, m_bounds);
        updateDerived();
        for (const SymbolId id : strides)
            derive(id, strides);
        roundToMultiples();
        updateDerived();
        meetAssertions(m_model, m_unknowns, m_symbols);
        return m_guess;
    }

private:
    [[nodiscard]] double valueOf(const Polynomial& polynomial) const { return m_symbols.valueOf(polynomial); }

    [[nodiscard]] std::vector<SymbolId> unknownsIn(const Polynomial& polynomial) const {
        return m_symbols.thoseIn(m_unknowns, polynomial);
    }

    [[nodiscard]] bool isLimit(SymbolId id) const {
        return std::ranges::any_of(m_limits,
                                   [&](const Polynomial& limit) { return m_symbols.isIn(id, limit); });
    }

    [[nodiscard]] bool isStride(SymbolId id) const {
        for (const Access& access : m_model.accesses)
            for (const auto& term : m_symbols.strides(access.index))
                if (term.second.has(id))
                    return true;
        return false;
    }

    /// Gives the open unknowns in `size` the least values with which it reaches `target`.
    void reach(const Polynomial& size, double target, bool areUnlike = true) {
        std::vector<SymbolId> open = unknownsIn(size);
        std::erase_if(open, [this](SymbolId id) { return m_open.erase(id) == 0; });
        const auto set = [&](double value) {
            for (std::size_t i = 0; i < open.size(); ++i)
                m_symbols[open[i]].value = value + (areUnlike ? 2 * static_cast<double>(i) : 0);
            return valueOf(size) >= target;
        };
        double high = 2;
        while (!open.empty() && high < 64 * target && !set(high))
            high *= 2;
        double low = high / 2;
        while (high - low > 1) {
            const double middle = std::floor((low + high) / 2);
            (set(middle) ? high : low) = middle;
        }
        set(high);
    }

    /// A window slides with the threads: its counter has the stride of a thread in the same index.
    [[nodiscard]] bool isWindow(SymbolId counter) const {
        return std::ranges::any_of(m_model.accesses, [&](const Access& access) {
            auto strides = m_symbols.strides(access.index);
            const Polynomial own = strides[{counter}];
            return !own.isZero() && std::ranges::any_of(strides, [&](const auto& term) {
                return (term.second == own || term.second == own * -1) &&
                       m_symbols[term.first[0]].kind == Kind::Thread;
            });
        });
    }

    /// Two loops of one index end with it, as those over a square filter do.
    [[nodiscard]] bool endsTwoLoops(SymbolId id) const {
        const auto endsWithIt = [&](SymbolId counter) {
            return !m_symbols[counter].operands.empty() && m_symbols[counter].operands[0] == Polynomial(id);
        };
        return std::ranges::any_of(m_model.accesses, [&](const Access& access) {
            return std::ranges::count_if(m_symbols.within(access.index, Kind::Counter), endsWithIt) > 1;
        });
    }

    void setSmallOnes() {
        for (const SymbolId id : m_unknowns) {
            const auto isWhole = [&](const AxisGuess& axis) {
                return axis.extent && unknownsIn(*axis.extent) == std::vector{id};
            };
            const auto endsWindow = [&](SymbolId counter) {
                const std::vector<Polynomial>& ends = m_symbols[counter].operands;
                return !ends.empty() && !m_symbols.isVarying(ends[0]) &&
                       unknownsIn(ends[0]) == std::vector{id} && isWindow(counter);
            };
            const std::string& name = m_symbols[id].name;
            const bool isOnlyStride = isStride(id) && !isLimit(id) && !nameHolds(name, "channel dilat");
            const bool isRowLength = nameHolds(name, "bin bucket class") &&
                                     std::ranges::any_of(m_launch, [&](const AxisGuess& axis) {
                                         return axis.threads && m_symbols.isIn(id, *axis.threads);
                                     });
            if (std::ranges::any_of(m_launch, isWhole) || isOnlyStride || isRowLength)
                continue;
            const auto value =
                nameHolds(name, "_dim _size") && nameHolds(name, "head") ? 16 : smallValueNamed(name);
            if (value || endsTwoLoops(id) || std::ranges::any_of(m_counters, endsWindow)) {
                m_symbols[id].value = value.value_or(3);
                m_open.erase(id);
            }
        }
    }

    [[nodiscard]] bool isQuadratic(const Polynomial& extent) const {
        return std::ranges::any_of(unknownsIn(extent), [&](SymbolId id) {
            return extent.terms().rbegin()->first.size() == 1 && isStride(id);
        });
    }

    void setBlock() {
        const auto dimensions = std::ranges::count_if(m_launch, &AxisGuess::usesThread);
        const bool hasShared = std::ranges::any_of(
            m_model.arrays, [](const Array& array) { return array.kind >= Array::Kind::Shared; });
        const bool isForOneWarp = hasShared && m_model.names.contains("__syncwarp") &&
                                  !m_model.names.contains("__syncthreads") && !m_model.names.contains("sync");
        const bool shuffles = std::ranges::any_of(
            m_model.names, [](const std::string& name) { return name.starts_with("__shfl"); });
        const bool hasAtomics = std::ranges::count(m_model.accesses, Access::Kind::Atomic, &Access::kind) > 0;
        const bool findsWarps = std::ranges::any_of(m_limits, [&](const Polynomial& each) {
            return m_symbols.holds(each, Kind::Remainder) || m_symbols.holds(each, Kind::Floor);
        });
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const AxisGuess& guess = m_launch[axis];
            double usual = !guess.usesThread ? 1 : dimensions == 3 ? 8 : dimensions == 2 ? 16 : 128;
            if (usual == 128 && ((guess.extent && isQuadratic(*guess.extent) && !hasShared) || m_axes == 3))
                usual = 32;
            if (axis == 0 && guess.usesThread && shuffles &&
                (dimensions > 1 || (!hasShared && !hasAtomics && !findsWarps)))
                usual = 32;
            if (usual == 128 && isForOneWarp)
                usual = 32;
            if (dimensions == 1 && !guess.threads)
                usual = std::max(usual, threadsToFillShared(m_model, m_symbols, axis));
            if (guess.threads) {
                m_guess.isStrict = m_guess.isStrict || m_symbols.holds(*guess.threads, Kind::Argument);
                reach(*guess.threads, std::min(usual, 64.0), false);
            }
            blockSize(axis) = guess.threads ? valueOf(*guess.threads) : usual;
        }
        // A template may be told the block's size only to leave out steps.
        for (const SymbolId id : m_unknowns)
            if (m_symbols[id].kind == Kind::Macro && nameHolds(m_symbols[id].name, "block thread bdim") &&
                m_open.erase(id) > 0)
                m_symbols[id].value = blockSize(0);
    }

    [[nodiscard]] double& blockSize(std::size_t axis) {
        return m_symbols[m_symbols.ofAxis(Kind::BlockSize, axis)].value;
    }

    void setExtents() {
        constexpr std::array kBlocksBySide{2.5, 1.75, 1.25};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const AxisGuess& guess = m_launch[axis];
            m_symbols[m_symbols.ofAxis(Kind::GridSize, axis)].value = !guess.usesBlock ? 1
                                                                      : axis == 0
                                                                          ? 4
                                                                          : 4 - static_cast<double>(axis);
            if (!guess.extent)
                continue;
            reach(guess.perBlock, m_axes == 1 ? std::max(16.0, 2 * blockSize(axis)) : 16, false);
            const double tile = valueOf(guess.perBlock);
            const bool isFlat = m_axes == 1 && !isQuadratic(*guess.extent);
            const double blocks = tile == 1   ? (axis == 0 ? 6 : 3)
                                  : isFlat    ? 125.0 / 32
                                  : tile > 32 ? 1.25
                                              : kBlocksBySide[axis];
            reach(*guess.extent, std::ceil(tile * blocks));
        }
    }

    void setLoops() {
        double single = 24;
        for (const Polynomial& loop : m_model.loops) {
            const std::vector<SymbolId> counters = m_symbols.within(loop, Kind::Counter);
            const std::vector<Polynomial>& ends = m_symbols[counters.back()].operands;
            if (ends.empty())
                continue;
            const std::size_t open = m_open.size();
            reach(ends[1], 8, false);
            const double step = valueOf(ends[1]);
            const Polynomial end = m_symbols.uniformPart(ends[0]);
            const bool countsTiles = m_symbols.holds(end, Kind::Floor) || m_symbols.holds(end, Kind::Ceiling);
            reach(end, step > 4 ? std::ceil(2.5 * step) : countsTiles ? 3 : single);
            single = std::max(4.0, single - (open == m_open.size() ? 0 : 6));
        }
    }

    void setDerived(SymbolId id, const Polynomial& size) {
        m_symbols[id].value = valueOf(size);
        if (size.constant() || m_symbols.isIn(id, size) || m_symbols.holds(size, Kind::GridSize) ||
            m_symbols.holds(size, Kind::BlockSize))
            return;
        m_guess.derived[id] = size;
        m_derivedInOrder.push_back(id);
    }

    void updateDerived() {
        for (const SymbolId id : m_derivedInOrder)
            m_symbols[id].value = valueOf(m_guess.derived[id]);
    }

    /// `row < rowsOfA` beside `row < rowsOfC` means the same size.
    void deriveGuards() {
        for (const Access& access : m_model.accesses)
            for (const Polynomial& guard : access.guards)
                for (const SymbolId id : unknownsIn(guard)) {
                    const Polynomial index = guard + Polynomial(id) - 1;
                    const auto end = m_open.contains(id) && !m_symbols.isIn(id, index)
                                         ? m_bounds.endOf(index, {})
                                         : std::nullopt;
                    const auto isOpen = [this](SymbolId each) { return m_open.contains(each); };
                    if (end && valueOf(*end) > 1 && !unknownsIn(*end).empty() &&
                        std::ranges::none_of(unknownsIn(*end), isOpen)) {
                        setDerived(id, *end);
                        m_open.erase(id);
                    }
                }
    }

    /// A size that only a guard reads lets all threads by.
    void openGuards() {
        Guards guards;
        for (const Access& access : m_model.accesses)
            std::ranges::copy(access.guards, std::back_inserter(guards));
        std::ranges::copy(m_model.comparisons, std::back_inserter(guards));
        for (const Polynomial& guard : guards)
            for (const SymbolId id : unknownsIn(guard))
                if (const Polynomial index = guard + Polynomial(id) - 1;
                    m_open.contains(id) && nameHolds(m_symbols[id].name, "=n size len count num") &&
                    !isStride(id) && !m_symbols.isIn(id, index))
                    if (const auto end = m_bounds.endOf(index, {}); end && valueOf(*end) > 24)
                        reach(Polynomial(id), valueOf(*end));
    }

    /// Those that only multiply indexes, the innermost first.
    [[nodiscard]] std::vector<SymbolId> takeStrides() {
        std::vector<SymbolId> strides(m_unknowns.rbegin(), m_unknowns.rend());
        std::erase_if(strides,
                      [this](SymbolId id) { return !m_open.contains(id) || !isStride(id) || isLimit(id); });
        std::ranges::stable_sort(strides, {}, [this](SymbolId id) {
            std::ptrdiff_t most = 0;
            for (const Access& access : m_model.accesses)
                most = std::max(most,
                                std::ranges::count_if(m_symbols.strides(access.index),
                                                      [&](const auto& term) { return term.second.has(id); }));
            return -most;
        });
        for (const SymbolId id : strides)
            m_open.erase(id);
        return strides;
    }

    /// A row is as long as what the kernel reaches in it.
    void derive(SymbolId id, const std::vector<SymbolId>& strides) {
        const std::vector<SymbolId> pending(std::ranges::find(strides, id), strides.end());
        std::optional<Polynomial> longest;
        for (const Access& access : m_model.accesses) {
            const Polynomial inner = access.index.termsWhere([&](const Monomial& monomial) {
                return std::ranges::find_first_of(monomial, pending) == monomial.end();
            });
            std::optional<Polynomial> unit;
            for (const auto& term : m_symbols.strides(access.index))
                if (const auto rest = term.second.over(Polynomial(id));
                    rest && valueOf(*rest) > 0 && (!unit || valueOf(*rest) < valueOf(*unit)))
                    unit = rest;
            if (!unit)
                continue;
            const Polynomial rows = (inner + access.width - 1).dividedBy(*unit).first;
            const auto length = m_bounds.endOf(m_symbols.isVarying(rows) ? rows : inner, access.guards);
            if (length && (!longest || valueOf(*length) > valueOf(*longest)))
                longest = length;
        }
        setDerived(id, longest && valueOf(*longest) > 1 ? *longest : strides.size() == 1 ? 2 : 1);
    }

    /// A macro that only sizes an array makes room for what is put there.
    void sizeDeclaredArrays() {
        std::map<Polynomial, double> needed;
        for (const Access& access : m_model.accesses)
            for (const Subscript& subscript : access.subscripts)
                if (const auto end = m_bounds.endOf(subscript.index, access.guards); end && valueOf(*end) > 4)
                    needed[subscript.size] = std::max(needed[subscript.size], valueOf(*end));
        for (const auto& [size, cells] : needed)
            reach(size, cells, false);
    }

    void roundToMultiples() {
        m_bounds.multiples.clear();
        for (const Access& access : m_model.accesses)
            static_cast<void>(m_bounds.endOf(access));
        for (int pass = 0; pass < 2; ++pass)
            for (const auto& [size, unit] : m_bounds.multiples) {
                m_guess.isStrict = true;
                const auto fits = [&, &whole = size, &part = unit] {
                    return std::fmod(valueOf(whole), std::max(1.0, valueOf(part))) == 0;
                };
                std::vector<SymbolId> free = unknownsIn(size);
                std::erase_if(free, [this](SymbolId id) { return m_guess.derived.contains(id); });
                std::erase_if(free, [&, &part = unit](SymbolId id) { return m_symbols.isIn(id, part); });
                if (!free.empty()) {
                    double& value = m_symbols[std::ranges::max(free, {}, [this](SymbolId id) {
                                        return m_symbols[id].value;
                                    })].value;
                    for (const double last = value + std::min(valueOf(unit), 1e5); !fits() && value < last;)
                        ++value;
                }
                for (const SymbolId id : m_symbols.within(unit, Kind::BlockSize))
                    while (free.empty() && !fits() && !m_launch[m_symbols[id].place].threads &&
                           m_symbols[id].value > 1)
                        --m_symbols[id].value;
            }
    }

    const KernelModel& m_model;
    const LaunchGuess& m_launch;
    const std::vector<SymbolId>& m_unknowns;
    /// Those that have no value yet.
    std::set<SymbolId> m_open;
    Symbols& m_symbols;
    IndexBounds& m_bounds;
    /// The guards, and the sizes of the launch.
    std::set<Polynomial> m_limits;
    std::set<SymbolId> m_counters;
    int m_axes = 0;
    SizeGuess m_guess;
    std::vector<SymbolId> m_derivedInOrder;
};

} // namespace

SizeGuess guessSizes(const KernelModel& model, const LaunchGuess& launch,
                     const std::vector<SymbolId>& unknowns, Symbols& symbols, IndexBounds& bounds) {
    return SizeGuesser(model, launch, unknowns, symbols, bounds).guess();
}

} // namespace blockscope::indexing
