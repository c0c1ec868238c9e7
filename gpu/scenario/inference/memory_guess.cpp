#include "gpu/scenario/inference/memory_guess.h"

#include <algorithm>

namespace blockscope::indexing {
namespace {

/// A shorter row is a pixel's channels, or the like, and is drawn beside the next.
constexpr double kShortestRow = 5;
/// A global array whose accesses have no bound may be this large, just in case.
constexpr double kCellsToSpare = 16384;

class ArrayGuesser {
public:
    using Kind = Symbol::Kind;
    using Holds = ArrayGuess::Holds;

    ArrayGuesser(const KernelModel& model, const LaunchGuess& launch, const std::vector<SymbolId>& arguments,
                 Symbols& symbols, IndexBounds& bounds)
        : m_model(model), m_arguments(arguments), m_symbols(symbols), m_bounds(bounds),
          m_guesses(model.arrays.size()) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const Polynomial threads = bounds.counts.at(symbols.ofAxis(Kind::Thread, axis));
            const Polynomial all =
                launch[axis].extent.value_or(threads * bounds.counts.at(symbols.ofAxis(Kind::Block, axis)));
            m_threads = m_threads * threads;
            m_items = m_items * all;
            m_sides.push_back(all);
            for (const SymbolId id : launch[axis].perBlock.symbols())
                if (launch[axis].usesThread && launch[axis].extent)
                    m_tiles.insert(id);
            for (const SymbolId id : launch[axis].extent.value_or(0).symbols())
                m_extents.insert(id);
        }
    }

    std::vector<ArrayGuess> guess() {
        for (const Polynomial& loop : m_model.loops)
            noteLoopEnds(loop);
        for (std::size_t array = 0; array < m_guesses.size(); ++array)
            if (isSizeBehindPointer(array))
                setHolds(array, Holds::Size, m_items);
        for (const Access& access : m_model.accesses)
            for (const SymbolId id : m_symbols.within(access.index, Kind::Loaded))
                noteIndex(id, access);
        for (std::size_t array = 0; array < m_guesses.size(); ++array)
            m_guesses[array].shape = shapeOf(array);
        // The kernel may reach these in ways that were not followed.
        Polynomial largest = m_items;
        for (std::size_t array = 0; array < m_guesses.size(); ++array)
            if (m_model.arrays[array].kind == Array::Kind::Argument)
                keepLarger(largest, cellsOf(m_guesses[array].shape));
        for (std::size_t array = 0; array < m_guesses.size(); ++array)
            coverUnbounded(array, largest);
        for (std::size_t array = 0; array < m_guesses.size(); ++array)
            fitView(array);
        for (std::size_t array = 0; array < m_guesses.size(); ++array)
            m_guesses[array].padding = paddingOf(array);
        return std::move(m_guesses);
    }

private:
    [[nodiscard]] double valueOf(const Polynomial& polynomial) const { return m_symbols.valueOf(polynomial); }

    void keepLarger(Polynomial& largest, const Polynomial& candidate) const {
        if (valueOf(candidate) > valueOf(largest))
            largest = candidate;
    }

    [[nodiscard]] static Polynomial cellsOf(const std::vector<Polynomial>& shape) {
        Polynomial cells = shape.empty() ? 0 : 1;
        for (const Polynomial& size : shape)
            cells = cells * size;
        return cells;
    }

    [[nodiscard]] std::optional<Polynomial> argumentNamed(std::string_view parts) const {
        for (const SymbolId id : m_arguments)
            if (nameHolds(m_symbols[id].name, parts))
                return Polynomial(id);
        return std::nullopt;
    }

    void setHolds(std::size_t array, Holds holds, const Polynomial& end) {
        m_guesses[array].holds = holds;
        m_guesses[array].end = end;
        m_bounds.ends[array] = holds == Holds::Indexes ? end : end + 1;
    }

    [[nodiscard]] bool isSizeBehindPointer(std::size_t array) const {
        return !isFloatingPoint(m_model.arrays[array].cell) &&
               nameHolds(m_model.arrays[array].name, "=n =d_n =dev_n size len count num") &&
               std::ranges::count(m_model.accesses, array, &Access::array) > 0 &&
               std::ranges::all_of(m_model.accesses, [&](const Access& access) {
                   return access.array != array || (!access.writes() && access.index.isZero());
               });
    }

    /// A loop from one loaded number to another goes through a part of a list.
    void noteLoopEnds(const Polynomial& loop) {
        std::set<std::size_t> starts;
        std::set<std::size_t> ends;
        for (const auto& [monomial, stride] : m_symbols.strides(loop))
            if (const Symbol& symbol = m_symbols[monomial.front()]; symbol.kind == Kind::Loaded)
                (valueOf(stride) > 0 ? starts : ends).insert(symbol.place);
        const auto named = argumentNamed("nnz nonzero edges");
        for (const std::size_t array : ends) {
            if (!starts.empty()) {
                setHolds(array, Holds::Offsets, named.value_or(m_items * 4));
                setHolds(*starts.begin(), Holds::Offsets, m_guesses[array].end);
            } else if (m_guesses[array].holds == Holds::Values) {
                setHolds(array, Holds::Counts, argumentNamed("max").value_or(8));
            }
        }
    }

    /// 'a' for `(text[i] - 'a') / 4`; else 0.
    [[nodiscard]] std::int64_t letterSubtractedFrom(SymbolId loaded, Polynomial index) const {
        for (const SymbolId quotient : m_symbols.within(index, Kind::Floor))
            if (m_symbols[quotient].operands[0].has(loaded))
                index = m_symbols[quotient].operands[0];
        const std::int64_t letter = -m_symbols.uniformPart(index).constant().value_or(0);
        return letter == 'a' || letter == 'A' || letter == '0' ? letter : 0;
    }

    void noteIndex(SymbolId loaded, const Access& access) {
        const std::size_t array = m_symbols[loaded].place;
        const auto isInRemainder = [&](SymbolId id) { return m_symbols[id].operands[0].has(loaded); };
        const auto firstUse = std::ranges::find(m_model.accesses, array, &Access::array);
        if (m_guesses[array].holds > Holds::Indexes ||
            std::ranges::any_of(m_symbols.within(access.index, Kind::Remainder), isInRemainder) ||
            (firstUse != m_model.accesses.end() && firstUse->kind == Access::Kind::Store))
            return;
        std::optional<Polynomial> end;
        const Polynomial stride = m_symbols.strides(access.index)[{loaded}];
        for (const Subscript& subscript : access.subscripts)
            if (subscript.index == Polynomial(loaded))
                end = subscript.size;
        for (const Polynomial& guard : access.guards)
            if (const Polynomial limit = Polynomial(loaded) - guard + 1;
                !m_symbols.isVarying(limit) && valueOf(limit) > 1)
                end = limit;
        const Polynomial known = cellsOf(shapeOf(access.array, true));
        if (!end && valueOf(stride) > 0 && valueOf(known) > valueOf(stride))
            end = m_symbols.floor(known, stride);
        const bool counts = access.kind == Access::Kind::Atomic || access.kind == Access::Kind::Update;
        if (!end)
            end = argumentNamed(counts ? "bin bucket class row" : "vocab col vertices nodes");
        if (const CellType cell = m_model.arrays[array].cell; sizeOf(cell) == 1) {
            const std::int64_t all = cell == CellType::Int8 ? 128 : 256;
            if (!end || valueOf(*end) > static_cast<double>(all) || stride.isZero())
                end = all;
        }
        if (const std::int64_t letter = letterSubtractedFrom(loaded, access.index); letter != 0) {
            m_guesses[array].first = letter;
            end = letter + (letter == '0' ? 10 : 26);
        }
        const Polynomial usual = counts ? 32 : m_items;
        if (m_guesses[array].holds == Holds::Values || (end && valueOf(*end) < valueOf(m_guesses[array].end)))
            setHolds(array, Holds::Indexes, end.value_or(usual));
    }

    /// `index` as rows of some stride, and those perhaps as rows again. `cells` is what it reaches.
    [[nodiscard]] std::vector<Polynomial> rowsOf(const Polynomial& index, const Guards& guards,
                                                 const Polynomial& cells, int levels) {
        std::vector<Polynomial> widths;
        for (const auto& [monomial, stride] : m_symbols.strides(index)) {
            const std::vector<SymbolId> factors = stride.symbols();
            const bool isTile =
                m_symbols.holds(stride, Kind::BlockSize) || m_symbols.holds(stride, Kind::Ceiling) ||
                std::ranges::any_of(factors, [this](SymbolId id) { return m_tiles.contains(id); });
            const Symbol& symbol = m_symbols[monomial.front()];
            const bool isOfData =
                m_symbols.holds(stride, Kind::Argument) ||
                std::ranges::any_of(factors, [this](SymbolId id) { return m_extents.contains(id); });
            const bool isRow =
                symbol.kind == Kind::Thread ? symbol.place > 0 || !isTile : !isTile && isOfData;
            if (isRow && valueOf(stride) >= (levels == 2 ? kShortestRow : 2))
                widths.push_back(stride);
        }
        std::ranges::sort(widths, {}, [this](const Polynomial& width) { return valueOf(width); });
        for (const Polynomial& width : levels > 0 ? widths : std::vector<Polynomial>()) {
            const auto [row, column] = index.dividedBy(width);
            const auto rows = m_bounds.endOf(row, guards);
            const auto columns = m_bounds.endOf(column, guards);
            if (!rows || !columns || valueOf(*columns) > valueOf(width) ||
                valueOf(*rows * width) < valueOf(cells) || valueOf((*rows - 1) * width) > valueOf(cells))
                continue;
            std::vector<Polynomial> shape = rowsOf(row, guards, *rows, levels - 1);
            shape.push_back(width);
            return shape;
        }
        return {withoutBorder(cells, m_symbols)};
    }

    /// Empty if no access has a bound.
    [[nodiscard]] std::vector<Polynomial> shapeOf(std::size_t array, bool skipsLoaded = false) {
        std::vector<Polynomial> best;
        for (const Access& access : m_model.accesses) {
            if (access.array != array || access.kind == Access::Kind::Passed ||
                (skipsLoaded &&
                 (m_symbols.holds(access.index, Kind::Loaded) || !m_symbols.isVarying(access.index))))
                continue;
            std::optional<Polynomial> cells = m_bounds.endOf(access);
            if (!cells || valueOf(*cells) < 1)
                continue;
            // `i <= n` for `i < n` is a mistake to show, and not to make room for.
            if ((*cells - 1).symbol() && m_symbols.uniformPart(access.index).isZero() &&
                m_symbols.holds(access.index, Kind::Block) && m_symbols.strides(access.index).size() == 2)
                cells = *cells - 1;
            const std::vector<Polynomial> shape =
                rowsOf(access.index + access.width - 1, access.guards, *cells, 2);
            if (std::pair(valueOf(cellsOf(shape)), shape.size()) >
                std::pair(valueOf(cellsOf(best)), best.size()))
                best = shape;
        }
        return best;
    }

    /// A stencil that reads a named radius before its cell, and checks no position at all, counts on padding.
    /// One that checks the other end has forgotten this one.
    [[nodiscard]] Polynomial paddingOf(std::size_t array) const {
        const auto isOfPosition = [this](const Polynomial& each) {
            return m_symbols.holds(each, Kind::Block);
        };
        Polynomial padding;
        if (m_model.arrays[array].kind != Array::Kind::Argument || m_model.arrays[array].textureAxes > 0 ||
            m_guesses[array].shape.size() != 1 || std::ranges::any_of(m_model.comparisons, isOfPosition))
            return padding;
        for (const Access& access : m_model.accesses)
            if (const Polynomial before = 0 - m_symbols.uniformPart(access.index);
                access.array == array && !access.writes() && before.symbol() && isOfPosition(access.index) &&
                nameHolds(m_symbols[*before.symbol()].name, "rad halo pad ghost =r"))
                keepLarger(padding, before);
        return padding;
    }

    /// A texture has a texel for each thread, and a table of rows needs their length last.
    void fitView(std::size_t id) {
        const Array& array = m_model.arrays[id];
        std::vector<Polynomial>& shape = m_guesses[id].shape;
        if (array.rowLength) {
            Polynomial rows = 1;
            for (const Access& access : m_model.accesses)
                if (access.array == id)
                    keepLarger(rows, withoutBorder(m_bounds
                                                       .endOf(access.index.dividedBy(*array.rowLength).first,
                                                              access.guards)
                                                       .value_or(m_items),
                                                   m_symbols));
            shape = {rows, *array.rowLength};
        } else if (array.textureAxes == 1) {
            shape = {m_symbols.ceiling(cellsOf(shape), array.elementCells) * array.elementCells};
        } else if (array.textureAxes > 1) {
            shape = {m_sides[0] * array.elementCells};
            for (std::size_t axis = 1; axis < array.textureAxes; ++axis)
                shape.insert(shape.begin(), valueOf(m_sides[axis]) > 1 ? m_sides[axis] : 8);
        }
    }

    void coverUnbounded(std::size_t array, const Polynomial& largest) {
        std::vector<Polynomial>& shape = m_guesses[array].shape;
        const bool isShared = m_model.arrays[array].kind >= Array::Kind::Shared;
        if (!isShared && !shape.empty() && !cellsOf(shape).constant())
            return;
        Polynomial cells = cellsOf(shape);
        bool isUsed = false;
        for (const Access& access : m_model.accesses) {
            isUsed = isUsed || access.array == array;
            if (access.array != array || (access.kind != Access::Kind::Passed && m_bounds.endOf(access)))
                continue;
            const bool counts = access.kind == Access::Kind::Atomic || access.kind == Access::Kind::Update;
            Polynomial any = isShared ? m_threads : m_items;
            for (const SymbolId id : isShared ? std::vector<SymbolId>() : m_arguments)
                keepLarger(any, Polynomial(id));
            m_bounds.otherEnd = (counts ? argumentNamed("bin bucket class") : std::nullopt).value_or(any);
            const Polynomial reached = withoutBorder(m_bounds.endOf(access).value_or(largest), m_symbols);
            m_bounds.otherEnd.reset();
            const bool isFar =
                valueOf(reached) > std::max(8 * valueOf(largest), isShared ? 0 : kCellsToSpare) ||
                access.kind == Access::Kind::Passed;
            keepLarger(cells, isFar ? (isShared ? m_threads * 2 : largest) : reached);
        }
        if (cells != cellsOf(shape) || shape.empty())
            shape = {isUsed && valueOf(cells) >= 1 ? cells : isShared ? 0 : m_items};
    }

    const KernelModel& m_model;
    const std::vector<SymbolId>& m_arguments;
    Symbols& m_symbols;
    IndexBounds& m_bounds;
    std::vector<ArrayGuess> m_guesses;
    /// Of a block, and what the whole launch covers.
    Polynomial m_threads = 1;
    Polynomial m_items = 1;
    /// That, by axis.
    std::vector<Polynomial> m_sides;
    /// The names that size a block's share.
    std::set<SymbolId> m_tiles;
    /// Those that size what the grid covers.
    std::set<SymbolId> m_extents;
};

} // namespace

std::vector<ArrayGuess> guessArrays(const KernelModel& model, const LaunchGuess& launch,
                                    const std::vector<SymbolId>& arguments, Symbols& symbols,
                                    IndexBounds& bounds) {
    return ArrayGuesser(model, launch, arguments, symbols, bounds).guess();
}

} // namespace blockscope::indexing
