#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace blockscope {

/// The bytes of a buffer from `begin` up to `end`.
struct ByteRange {
    std::size_t begin = 0;
    std::size_t end = 0;

    [[nodiscard]] bool overlaps(const ByteRange& other) const {
        return begin < other.end && other.begin < end;
    }
    [[nodiscard]] ByteRange within(const ByteRange& other) const {
        return {std::max(begin, other.begin), std::min(end, other.end)};
    }
    /// The least that holds both.
    [[nodiscard]] ByteRange joined(const ByteRange& other) const {
        return {std::min(begin, other.begin), std::max(end, other.end)};
    }
};

/// For each byte, the number that it was given last, if any. The cost is by the range, not by the byte.
class RangeMap {
public:
    void assign(ByteRange range, std::uint32_t value);

    /// Calls `test` with each stretch of `range` that has one number, rising, and that number, until it
    /// returns true.
    template <typename Test>
    bool anyIn(ByteRange range, Test test) const {
        for (auto piece = m_pieces.upper_bound(range.begin);
             piece != m_pieces.end() && piece->second.begin < range.end; ++piece)
            if (test(range.within({piece->second.begin, piece->first}), piece->second.value))
                return true;
        return false;
    }

    template <typename Visit>
    void forEachIn(ByteRange range, Visit visit) const {
        anyIn(range, [&](ByteRange part, std::uint32_t value) {
            visit(part, value);
            return false;
        });
    }

    /// True if all of `range` has one number.
    [[nodiscard]] bool covers(ByteRange range) const;

private:
    struct Piece {
        std::size_t begin = 0;
        std::uint32_t value = 0;
    };

    /// By end. Neighbours with one value are one piece.
    std::map<std::size_t, Piece> m_pieces;
};

} // namespace blockscope
