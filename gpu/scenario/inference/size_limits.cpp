#include "gpu/scenario/inference/size_limits.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace blockscope::indexing {
namespace {

/// Of one line of the kernel.
constexpr double kMostGuessedAccesses = 400'000;
constexpr double kMostGuessedThreads = 10'000;
constexpr double kMostAccessesForMacros = 4'000'000;

class SizeLimiter {
public:
    using Kind = Symbol::Kind;

    SizeLimiter(const KernelModel& model, const LaunchGuess& launch, const std::vector<SymbolId>& unknowns,
                Symbols& symbols, IndexBounds& bounds)
        : m_model(model), m_launch(launch), m_unknowns(unknowns), m_symbols(symbols), m_bounds(bounds) {}

    bool lower() {
        shortenRun();
        return fitDeclaredArrays();
    }

private:
    [[nodiscard]] double valueOf(const Polynomial& polynomial) const { return m_symbols.valueOf(polynomial); }

    /// Roughly, how often the busiest line runs; and the sizes that decide it.
    [[nodiscard]] std::pair<double, std::vector<Polynomial>> busiestLine() const {
        std::pair<double, std::vector<Polynomial>> busiest;
        for (const Access& access : m_model.accesses) {
            std::vector<Polynomial> counts;
            for (const auto& count : m_bounds.counts)
                counts.push_back(count.second);
            for (const SymbolId id : m_symbols.within(access.index, Kind::Counter))
                if (const auto& ends = m_symbols[id].operands; !ends.empty())
                    counts.push_back(m_symbols.ceiling(m_symbols.uniformPart(ends[0]), ends[1]));
            double product = 1;
            for (const Polynomial& count : counts)
                product *= std::max(1.0, valueOf(count));
            if (product > busiest.first)
                busiest = {product, counts};
        }
        return busiest;
    }

    /// Lowers to the next power of two the largest of `candidates` for which that lowers `measure`. False if
    /// there is none.
    bool lowerOne(std::vector<SymbolId> candidates, double least, const std::function<double()>& measure) {
        std::ranges::stable_sort(candidates, {}, [this](SymbolId id) { return -m_symbols[id].value; });
        const double before = measure();
        return std::ranges::any_of(candidates, [&](SymbolId id) {
            const double value =
                std::exchange(m_symbols[id].value, std::exp2(std::ceil(std::log2(m_symbols[id].value)) - 1));
            const bool helps = m_symbols[id].value >= least && measure() < before;
            m_symbols[id].value = helps ? m_symbols[id].value : value;
            return helps;
        });
    }

    void shortenRun() {
        const auto work = [this] { return busiestLine().first; };
        std::vector<SymbolId> macros;
        for (const Polynomial& count : busiestLine().second)
            std::ranges::copy(m_symbols.within(count, Kind::Macro), std::back_inserter(macros));
        const auto isTile = [this](SymbolId id) {
            return std::ranges::any_of(m_launch, [&](const AxisGuess& axis) {
                return m_symbols.isIn(id, axis.threads.value_or(0)) || m_symbols.isIn(id, axis.perBlock);
            });
        };
        std::erase_if(macros, isTile);
        const auto load = [&] {
            double threads = 1;
            for (const auto& count : m_bounds.counts)
                threads *= valueOf(count.second);
            return work() / kMostGuessedAccesses + threads / kMostGuessedThreads;
        };
        if (work() > kMostAccessesForMacros) {
            while (load() > 1 && lowerOne(macros, 32, load)) {
            }
        }
        std::vector<SymbolId> sizes = m_unknowns;
        std::erase_if(sizes, isTile);
        while (work() > kMostGuessedAccesses && lowerOne(sizes, 3, work)) {
        }
    }

    /// True if some size had to be lowered.
    bool fitDeclaredArrays() {
        bool isLowered = false;
        for (const Access& access : m_model.accesses)
            for (const Subscript& subscript : access.subscripts)
                if (const auto end = m_bounds.endOf(subscript.index, access.guards)) {
                    const auto excess = [&] { return valueOf(*end - subscript.size); };
                    while (excess() > 0 && lowerOne(m_symbols.thoseIn(m_unknowns, *end), 1, excess))
                        isLowered = true;
                }
        return isLowered;
    }

    const KernelModel& m_model;
    const LaunchGuess& m_launch;
    const std::vector<SymbolId>& m_unknowns;
    Symbols& m_symbols;
    IndexBounds& m_bounds;
};

} // namespace

void meetAssertions(const KernelModel& model, const std::vector<SymbolId>& unknowns, Symbols& symbols) {
    constexpr int kFurthestChange = 4096;
    const bool needsPowersOfTwo =
        model.names.contains("__brev") || nameHolds(model.kernel, "bitonic fft butterfly");
    for (const SymbolId id : needsPowersOfTwo ? unknowns : std::vector<SymbolId>())
        if (double& value = symbols[id].value; value >= 1)
            value = std::exp2(std::floor(std::log2(value)));
    for (const Polynomial& zero : model.assertedZeros)
        for (const SymbolId id : symbols.thoseIn(unknowns, zero)) {
            const double first = symbols[id].value;
            for (int change = 1; change <= kFurthestChange && symbols.valueOf(zero) != 0; ++change)
                symbols[id].value = change < kFurthestChange ? first + change : first;
        }
}

bool lowerSizes(const KernelModel& model, const LaunchGuess& launch, const std::vector<SymbolId>& unknowns,
                Symbols& symbols, IndexBounds& bounds) {
    return SizeLimiter(model, launch, unknowns, symbols, bounds).lower();
}

} // namespace blockscope::indexing
