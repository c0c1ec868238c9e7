#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

#include <algorithm>
#include <utility>

namespace blockscope::ptx {

using Bits = std::uint64_t;
inline constexpr Bits kEveryBit = ~Bits{0};

inline Bits lowBits(std::uint64_t count) {
    return count >= 64 ? kEveryBit : (Bits{1} << count) - 1;
}
inline Bits shiftedUp(Bits bits, std::uint64_t count) {
    return count >= 64 ? 0 : bits << count;
}

/// What becomes of the bits of a value.
struct BitFates {
    Bits computed = 0;
    /// Stored outside the thread as they are, and after a shift or a mask.
    Bits copied = 0;
    Bits extracted = 0;

    [[nodiscard]] bool isEmpty() const { return (computed | copied | extracted) == 0; }
    BitFates& operator|=(const BitFates& other) {
        return *this = {computed | other.computed, copied | other.copied, extracted | other.extracted};
    }
};

/// What becomes of a value's bits on every way on, and on the ways that lead to certain instructions.
struct Demand {
    struct Possible {
        PossibleUse::Kind kind = PossibleUse::Kind::Computes;
        /// An index into the code.
        std::size_t user = 0;
        BitFates fates;
    };

    BitFates certain;
    std::vector<Possible> possible;

    [[nodiscard]] bool isEmpty() const { return certain.isEmpty() && possible.empty(); }
    void add(const Possible& added) {
        const auto same = std::ranges::find_if(possible, [&](const Possible& each) {
            return each.user == added.user && each.kind == added.kind;
        });
        if (same != possible.end())
            same->fates |= added.fates;
        else if (!added.fates.isEmpty())
            possible.push_back(added);
    }
    Demand& operator|=(const Demand& other) {
        certain |= other.certain;
        for (const Possible& each : other.possible)
            add(each);
        return *this;
    }
    template <typename Change>
    [[nodiscard]] Demand changed(Change change) const {
        Demand result{change(certain)};
        for (const Possible& each : possible)
            result.add({each.kind, each.user, change(each.fates)});
        return result;
    }
    template <typename Move>
    [[nodiscard]] Demand moved(Move move) const {
        return changed([&](BitFates own) {
            return BitFates{move(own.computed), move(own.copied), move(own.extracted)};
        });
    }
    [[nodiscard]] Demand part(std::uint64_t first, std::uint64_t count) const {
        return moved([&](Bits bits) { return first >= 64 ? 0 : bits >> first & lowBits(count); });
    }
    [[nodiscard]] Demand placedAt(std::uint64_t first) const {
        return moved([&](Bits bits) { return shiftedUp(bits, first); });
    }
};

} // namespace blockscope::ptx
