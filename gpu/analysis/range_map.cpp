#include "gpu/analysis/range_map.h"

namespace blockscope {

void RangeMap::assign(ByteRange range, std::uint32_t value) {
    if (range.begin >= range.end)
        return;
    ByteRange merged = range;
    auto piece = m_pieces.lower_bound(range.begin);
    while (piece != m_pieces.end() && piece->second.begin <= range.end) {
        const auto [end, old] = *piece;
        if (old.value == value) {
            merged = {std::min(merged.begin, old.begin), std::max(merged.end, end)};
            piece = m_pieces.erase(piece);
        } else if (end == range.begin) {
            ++piece;
        } else {
            if (old.begin < range.begin)
                m_pieces.emplace_hint(piece, range.begin, old);
            if (end > range.end) {
                piece->second.begin = range.end;
                break;
            }
            piece = m_pieces.erase(piece);
        }
    }
    m_pieces.emplace_hint(piece, merged.end, Piece{merged.begin, value});
}

bool RangeMap::covers(ByteRange range) const {
    const auto piece = m_pieces.lower_bound(range.end);
    return piece != m_pieces.end() && piece->second.begin <= range.begin;
}

} // namespace blockscope
