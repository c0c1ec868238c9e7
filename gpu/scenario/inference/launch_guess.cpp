#include "gpu/scenario/inference/launch_guess.h"

#include <algorithm>
#include <utility>

namespace blockscope::indexing {
namespace {

using Kind = Symbol::Kind;

constexpr double kMostThreadsInABlock = 1024;
/// A guard below this picks some threads, such as those of a halo, and is no size.
constexpr double kSmallestExtent = 9;
constexpr std::string_view kSizeNames =
    "=n =m =nx =ny =nz size len count num total elem width col row height dim batch";

/// Indexes are read as numbers of mixed radix: each of `threadIdx`, `blockIdx` and the loops' counters runs
/// up to the next larger stride, unless a guard or a declared size ends it sooner.
class LaunchGuesser {
public:
    LaunchGuesser(const KernelModel& model, Symbols& symbols, const std::vector<SymbolId>& arguments)
        : m_model(model), m_symbols(symbols) {
        // These values only put strides in order: a block's size before a tile's, and that before a row's.
        for (const SymbolId id : arguments)
            symbols[id].value = nameHolds(symbols[id].name, "tile block")           ? 64
                                : nameHolds(symbols[id].name, "radius halo pad =r") ? 2
                                                                                    : 4096;
        for (std::size_t axis = 0; axis < 3; ++axis)
            for (const Kind kind : {Kind::BlockSize, Kind::GridSize})
                symbols[symbols.ofAxis(kind, axis)].value = 1.5;
        for (const Access& access : model.accesses) {
            m_sums.insert(access.index);
            m_sums.insert(access.guards.begin(), access.guards.end());
        }
        m_sums.insert(model.loops.begin(), model.loops.end());
        for (const SymbolId id : arguments) {
            const auto reads = [&](const Polynomial& sum) { return symbols.isIn(id, sum); };
            if (!nameHolds(symbols[id].name, kSizeNames) || nameHolds(symbols[id].name, "bin iter step"))
                continue;
            m_sizes.push_back(id);
            if (std::ranges::none_of(m_sums, reads))
                m_spareSizes.push_back(id);
        }
    }

    LaunchGuess guess() {
        LaunchGuess launch;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const auto uses = [&](const std::string& name, Kind kind) {
                return m_model.names.contains(name + "." + "xyz"[axis]) ||
                       std::ranges::any_of(m_sums, [&](const Polynomial& sum) {
                           return sum.has(m_symbols.ofAxis(kind, axis));
                       });
            };
            launch[axis].usesThread = uses("threadIdx", Kind::Thread);
            launch[axis].usesBlock = uses("blockIdx", Kind::Block);
        }
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (launch[axis].usesBlock) {
                findExtent(launch, axis);
                findExtentByStrides(launch[axis], axis);
            }
        for (std::size_t axis = 3; axis-- > 0;)
            if (launch[axis].usesBlock && !launch[axis].extent)
                assumeExtent(launch, axis);
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (launch[axis].usesThread)
                launch[axis].threads = threadsOf(launch, axis);
        return launch;
    }

private:
    [[nodiscard]] double valueOf(const Polynomial& polynomial) const { return m_symbols.valueOf(polynomial); }

    /// 0 unless it is positive.
    [[nodiscard]] Polynomial strideOf(const Polynomial& sum, SymbolId id) const {
        const Polynomial stride = m_symbols.strides(sum)[{id}];
        return valueOf(stride) > 0 ? stride : 0;
    }

    [[nodiscard]] bool isGlobal(const Access& access) const {
        return m_model.arrays[access.array].kind <= Array::Kind::Variable;
    }

    /// The varying term of `sum` with the smallest stride above that of `id`.
    [[nodiscard]] std::optional<std::pair<Monomial, Polynomial>> nextAfter(const Polynomial& sum,
                                                                           SymbolId id) const {
        const double own = valueOf(strideOf(sum, id));
        std::optional<std::pair<Monomial, Polynomial>> next;
        for (const auto& term : m_symbols.strides(sum))
            if (own > 0 && valueOf(term.second) > own &&
                (!next || valueOf(term.second) < valueOf(next->second)))
                next = term;
        return next;
    }

    void keepLeast(std::optional<Polynomial>& least, const Polynomial& candidate) const {
        if (valueOf(candidate) > 1 && (!least || valueOf(candidate) < valueOf(*least)))
            least = candidate;
    }

    /// The factors of a block's stride that are no sizes of the data: `TILE` of `TILE * n`.
    [[nodiscard]] Polynomial tileOf(const Polynomial& sum, std::size_t axis) const {
        const Polynomial stride = strideOf(sum, m_symbols.ofAxis(Kind::Block, axis));
        std::optional<Polynomial> tile;
        for (const auto& [monomial, own] : m_symbols.strides(sum))
            if (const auto ratio = stride.over(own); ratio &&
                                                     m_symbols.holds(Polynomial(monomial, 1), Kind::Thread) &&
                                                     valueOf(*ratio) <= kMostThreadsInABlock)
                keepLeast(tile, *ratio);
        return tile.value_or(1);
    }

    /// A load may reach into a halo, which the grid need not cover.
    [[nodiscard]] Polynomial extentOf(const Polynomial& guard, bool isOfStore) const {
        const Polynomial extent = 1 - m_symbols.uniformPart(guard);
        Polynomial largest;
        for (const auto& [monomial, coefficient] : extent.terms())
            if (const Polynomial term(monomial, coefficient); valueOf(term) > valueOf(largest))
                largest = term;
        return isOfStore || valueOf(largest) > valueOf(extent) ? withoutBorder(extent, m_symbols) : largest;
    }

    void findExtent(LaunchGuess& launch, std::size_t axis) {
        const SymbolId block = m_symbols.ofAxis(Kind::Block, axis);
        AxisGuess& guess = launch[axis];
        std::tuple<bool, bool, double> bestRank;
        const auto consider = [&](const Polynomial& guard, bool isOfStore) {
            const Polynomial stride = strideOf(guard, block);
            const auto next = nextAfter(guard, block);
            const bool isInner = next && !m_symbols.holds(next->second, Kind::GridSize) &&
                                 m_symbols.holds(Polynomial(next->first, 1), Kind::Block);
            const Polynomial extent = isInner ? next->second : extentOf(guard, isOfStore);
            if (stride.isZero() || valueOf(extent) < kSmallestExtent ||
                std::ranges::any_of(m_symbols.strides(guard),
                                    [&](const auto& term) { return valueOf(term.second) < 0; }))
                return;
            // Another axis already covers all of it.
            const bool isCovered = m_symbols.holds(stride, Kind::GridSize);
            if (m_symbols.holds(extent, Kind::GridSize))
                return;
            if (const std::tuple rank(m_symbols.within(guard, Kind::Block).size() == 1, isOfStore,
                                      valueOf(extent) / valueOf(stride));
                rank > bestRank) {
                bestRank = rank;
                guess.extent = isCovered ? 1 : extent;
                guess.perBlock = isCovered ? 1 : stride;
            }
        };
        for (const Access& access : m_model.accesses)
            for (const Polynomial& guard : access.guards)
                consider(guard, access.writes() && isGlobal(access));
        for (const Polynomial& comparison : guess.extent ? std::set<Polynomial>() : m_model.comparisons)
            consider(comparison, false);
    }

    /// Where no guard ends the axis, the next larger stride does.
    void findExtentByStrides(AxisGuess& guess, std::size_t axis) {
        const SymbolId block = m_symbols.ofAxis(Kind::Block, axis);
        const auto threads = countByRoom(m_symbols.ofAxis(Kind::Thread, axis));
        // Only an index with a thread in it shows a block's tile.
        std::vector<Polynomial> indexes;
        for (const bool hasThread : {true, false})
            for (const Access& access : m_model.accesses)
                if (m_symbols.holds(access.index, Kind::Thread) == hasThread)
                    indexes.push_back(access.index);
        for (std::size_t i = 0; i < indexes.size() && !guess.extent; ++i) {
            Polynomial& index = indexes[i];
            // A step by as many cells as a block has threads stays within the block's share.
            if (const auto step = nextAfter(index, block); step && step->second == threads)
                index = index - Polynomial(step->first, 1) * step->second;
            if (const auto next = nextAfter(index, block);
                next && !m_symbols.holds(next->second, Kind::GridSize) &&
                next->first != Monomial{m_symbols.ofAxis(Kind::Thread, axis)}) {
                const Polynomial stride = strideOf(index, block);
                const Polynomial tile = tileOf(index, axis);
                const auto extent = (next->second * tile).over(stride);
                guess.extent = extent.value_or(next->second);
                guess.perBlock = extent ? tile : stride;
            }
        }
    }

    [[nodiscard]] std::optional<Polynomial> takeSpareSize(std::string_view preferred) {
        auto spare = std::ranges::find_if(
            m_spareSizes, [&](SymbolId id) { return nameHolds(m_symbols[id].name, preferred); });
        if (m_spareSizes.empty())
            return std::nullopt;
        spare = spare == m_spareSizes.end() ? m_spareSizes.begin() : spare;
        const Polynomial size(*spare);
        m_spareSizes.erase(spare);
        return size;
    }

    /// For the outermost axis of the data, where no guard ends it.
    void assumeExtent(LaunchGuess& launch, std::size_t axis) {
        const SymbolId block = m_symbols.ofAxis(Kind::Block, axis);
        AxisGuess& guess = launch[axis];
        for (const Access& access : m_model.accesses) {
            for (const SymbolId id : m_symbols.within(access.index, Kind::Floor))
                if (const Symbol& row = m_symbols[id];
                    row.operands[0].has(block) && !m_symbols.isVarying(row.operands[1]) &&
                    m_symbols.holds(row.operands[1], Kind::Argument) &&
                    !strideOf(row.operands[0], block).isZero() &&
                    !m_symbols.holds(strideOf(row.operands[0], block), Kind::GridSize)) {
                    guess.extent =
                        row.operands[1] *
                        takeSpareSize("batch row height")
                            .value_or(m_sizes.size() == 1 && row.operands[1].symbol() ? row.operands[1] : 4);
                    guess.perBlock = strideOf(row.operands[0], block);
                    return;
                }
            Polynomial stride = strideOf(access.index, block);
            if (stride.isZero() || m_symbols.holds(stride, Kind::GridSize))
                continue;
            // A size counts whole structs.
            stride = stride.over(m_model.arrays[access.array].elementCells).value_or(stride);
            const Polynomial tile = tileOf(access.index, axis);
            const Polynomial rowSize = stride.over(tile).value_or(1);
            const bool isFlat = !m_symbols.holds(stride, Kind::Argument) && !launch[1].usesBlock;
            const auto isRowSize = [&](const AxisGuess& other) { return other.extent == rowSize; };
            guess.extent = takeSpareSize(axis == 2 ? "batch depth" : "row height =m");
            if (!guess.extent && tile != 1 && std::ranges::any_of(launch, isRowSize))
                guess.extent = rowSize;
            guess.perBlock = isFlat ? stride : tile;
            if (guess.extent && (tile != 1 || !isFlat))
                return;
            if (guess.extent)
                m_spareSizes.insert(m_spareSizes.begin(), *guess.extent->symbol());
            guess.extent.reset();
            if (tile != 1)
                return;
        }
        guess.extent = takeSpareSize("row batch");
    }

    /// True if a guard lets only some of the block's threads by, other than one on `partner` too.
    [[nodiscard]] bool isForSomeThreads(const Access& access, SymbolId thread,
                                        const Monomial& partner = {}) const {
        return std::ranges::any_of(access.guards, [&](const Polynomial& guard) {
            const std::map<Monomial, Polynomial> strides = m_symbols.strides(guard);
            return !strideOf(guard, thread).isZero() && !m_symbols.holds(guard, Kind::Block) &&
                   !strides.contains(partner);
        });
    }

    /// From stores, which no two threads share, and from loops in which the threads take turns.
    [[nodiscard]] std::optional<Polynomial> countByStrides(SymbolId thread) {
        std::optional<Polynomial> count;
        const auto consider = [&](const Polynomial& sum, const Access* store) {
            if (const auto next = nextAfter(sum, thread);
                next && !(store && isForSomeThreads(*store, thread, next->first)))
                keepLeast(count, m_symbols.floor(next->second, strideOf(sum, thread)));
        };
        std::map<std::pair<std::size_t, bool>, Polynomial> previous;
        for (const Access& access : m_model.accesses) {
            const bool isStore = access.kind == Access::Kind::Store || access.kind == Access::Kind::Update;
            if (isStore)
                consider(access.index, &access);
            const Polynomial stride = strideOf(access.index, thread);
            if (stride.isZero() || isForSomeThreads(access, thread))
                continue;
            // A loop that is written out: a[i], then a[i + 256].
            Polynomial& last = previous.try_emplace({access.array, isStore}, access.index).first->second;
            const Polynomial distance = access.index - std::exchange(last, access.index);
            const auto next = nextAfter(access.index, thread);
            const bool dividesTile =
                next && next->second.over(distance).value_or(0).constant().value_or(0) > 1;
            if (!m_symbols.isVarying(distance) && valueOf(distance) / valueOf(stride) >= 8 &&
                (isStore || dividesTile))
                keepLeast(count, m_symbols.floor(distance, stride));
        }
        for (const Polynomial& loop : m_model.loops)
            consider(loop, nullptr);
        return count;
    }

    /// As many as the shared arrays have room for.
    [[nodiscard]] std::optional<Polynomial> countByRoom(SymbolId thread) {
        std::optional<Polynomial> count;
        const SymbolId blockSize = m_symbols.ofAxis(Kind::BlockSize, m_symbols[thread].place);
        for (const Access& access : m_model.accesses)
            for (const Subscript& subscript : access.subscripts) {
                const Polynomial stride = strideOf(subscript.index, thread);
                if (stride.isZero() || m_model.arrays[access.array].kind == Array::Kind::Argument ||
                    isForSomeThreads(access, thread))
                    continue;
                Polynomial rest = subscript.index - stride * Polynomial(thread);
                for (const SymbolId id : rest.symbols())
                    if (const Symbol& counter = m_symbols[id];
                        counter.kind == Kind::Counter && !counter.operands.empty())
                        rest = rest.replaced(id,
                                             m_symbols.ceiling(counter.operands[0], counter.operands[1]) - 1);
                const auto [perThread, fixed] = rest.dividedBy(Polynomial(blockSize));
                if (!m_symbols.isVarying(rest) && !m_symbols.holds(rest, Kind::Argument) &&
                    valueOf(fixed) >= 0)
                    keepLeast(count,
                              m_symbols.floor(subscript.size - 1 - fixed + stride, stride + perThread));
            }
        return count;
    }

    [[nodiscard]] std::optional<Polynomial> countOf(SymbolId thread) {
        std::optional<Polynomial> count = countByRoom(thread);
        const auto byStrides = countByStrides(thread);
        const bool fitsAnyBlock = byStrides && m_symbols.holds(*byStrides, Kind::BlockSize);
        if (byStrides && !fitsAnyBlock && (!count || valueOf(*byStrides) <= valueOf(*count)))
            count = byStrides;
        m_fitsAnyBlock = m_fitsAnyBlock || fitsAnyBlock;
        std::set<SymbolId> rows;
        for (const Polynomial& sum : m_sums)
            for (const SymbolId id : m_symbols.within(sum, Kind::Floor))
                if (m_symbols[id].operands[0] == Polynomial(thread) &&
                    !m_symbols.isVarying(m_symbols[id].operands[1]))
                    rows.insert(id);
        // As `threadIdx.x / 32`: so many rows of so many threads.
        for (const SymbolId row : rows)
            if (const auto rowCount = countOf(row))
                if (const Polynomial all = *rowCount * m_symbols[row].operands[1];
                    valueOf(all) < kMostThreadsInABlock || !m_fitsAnyBlock)
                    keepLeast(count, all);
        return count;
    }

    /// A loop that starts by `blockDim.x` and steps by `THREADS * gridDim.x` takes the two to be the same.
    [[nodiscard]] std::optional<Polynomial> threadsByGridStride(std::size_t axis) {
        const Polynomial blockSize(m_symbols.ofAxis(Kind::BlockSize, axis));
        for (const Polynomial& loop : m_model.loops)
            for (const auto& [monomial, stride] : m_symbols.strides(loop))
                if (auto threads = stride.over(Polynomial(m_symbols.ofAxis(Kind::GridSize, axis)));
                    threads && m_symbols[monomial.front()].kind == Kind::Counter &&
                    !m_symbols.holds(*threads, Kind::BlockSize) && valueOf(*threads) > 1 &&
                    strideOf(loop, m_symbols.ofAxis(Kind::Block, axis)) == blockSize)
                    return threads;
        return std::nullopt;
    }

    [[nodiscard]] std::optional<Polynomial> threadsOf(const LaunchGuess& launch, std::size_t axis) {
        const SymbolId thread = m_symbols.ofAxis(Kind::Thread, axis);
        m_fitsAnyBlock = false;
        if (auto threads = threadsByGridStride(axis))
            return threads;
        std::optional<Polynomial> threads = countOf(thread);
        const auto isPossible = [this](const Polynomial& count) {
            return !m_symbols.holds(count, Kind::BlockSize) && !m_symbols.holds(count, Kind::GridSize) &&
                   (valueOf(count) <= kMostThreadsInABlock || m_symbols.holds(count, Kind::Argument));
        };
        // Where blocks step by their size, a few cells more in a tile are padding.
        if (threads && threads->terms().size() == 2 &&
            m_symbols.holds(launch[axis].perBlock, Kind::BlockSize))
            if (const auto [monomial, padding] = *threads->terms().begin(); monomial.empty() && padding > 0)
                threads = *threads - padding;
        if (threads && isPossible(*threads))
            return threads;
        threads.reset();
        for (const Polynomial& sum : m_sums)
            if (const auto next = nextAfter(sum, thread);
                next && !m_symbols.holds(next->second, Kind::Argument))
                keepLeast(threads, m_symbols.floor(next->second, strideOf(sum, thread)));
        if (m_fitsAnyBlock || (threads && m_symbols.holds(*threads, Kind::BlockSize)) ||
            m_symbols.holds(launch[axis].perBlock, Kind::BlockSize))
            return std::nullopt;
        if (threads && isPossible(*threads) && valueOf(*threads) >= 4)
            return threads;
        threads = threadsForAllItems(thread, launch[axis].usesBlock);
        return threads && isPossible(*threads) ? threads : std::nullopt;
    }

    /// Where one block has a thread for each item.
    [[nodiscard]] std::optional<Polynomial> threadsForAllItems(SymbolId thread, bool usesBlock) {
        std::optional<Polynomial> threads;
        for (const Access& access : m_model.accesses) {
            const Polynomial stride = strideOf(access.index, thread);
            if (stride.isZero() || !isGlobal(access))
                continue;
            for (const Polynomial& guard : access.guards)
                if (const Polynomial extent = withoutBorder(1 - m_symbols.uniformPart(guard), m_symbols);
                    m_symbols.strides(guard).size() == 1 && !strideOf(guard, thread).isZero() &&
                    valueOf(extent) >= kSmallestExtent)
                    return m_symbols.ceiling(extent, strideOf(guard, thread));
            if (const auto next = nextAfter(access.index, thread))
                keepLeast(threads, m_symbols.floor(next->second, stride));
            else if (!usesBlock && m_symbols.holds(stride, Kind::Argument))
                keepLeast(threads, takeSpareSize("row height").value_or(stride.symbol() ? stride : 3));
            else if (!usesBlock && !m_sizes.empty())
                keepLeast(threads, m_symbols.floor(Polynomial(m_sizes.front()), stride));
        }
        return threads;
    }

    const KernelModel& m_model;
    Symbols& m_symbols;
    /// Every index and guard.
    std::set<Polynomial> m_sums;
    /// The arguments that are named like sizes, and those of them that no index or guard reads.
    std::vector<SymbolId> m_sizes;
    std::vector<SymbolId> m_spareSizes;
    /// The present axis steps by `blockDim`.
    bool m_fitsAnyBlock = false;
};

} // namespace

Polynomial withoutBorder(const Polynomial& size, const Symbols& symbols) {
    for (const auto& [monomial, coefficient] : size.terms()) {
        Polynomial whole(monomial, coefficient);
        const double border = symbols.valueOf(whole - size);
        if (!monomial.empty() && !symbols.holds(whole - size, Kind::Argument) && border >= 0 &&
            border <= symbols.valueOf(whole) / 2)
            return whole;
    }
    return size;
}

LaunchGuess guessLaunch(const KernelModel& model, Symbols& symbols, const std::vector<SymbolId>& arguments) {
    return LaunchGuesser(model, symbols, arguments).guess();
}

} // namespace blockscope::indexing
