#include "tests/instructions/inputs.h"

#include "gpu/support/random.h"

#include <array>
#include <bit>
#include <limits>
#include <map>

namespace blockscope::instructions {
namespace {

using Values = std::vector<std::uint64_t>;
constexpr std::size_t kMainEdges = 16;
constexpr std::size_t kPairedCases = kMainEdges * kMainEdges;

Values integerEdges(unsigned bits) {
    const std::uint64_t top = std::uint64_t{1} << (bits - 1);
    const std::uint64_t half = std::uint64_t{1} << (bits / 2);
    const std::uint64_t ones = ~std::uint64_t{0};
    Values edges{0,   1,       2,       7,    ones,     ones - 1, ones - 6, top,
                 255, top - 1, top + 1, half, half - 1, 0 - half, ones / 3, ones / 3 * 2};
    // The limits of narrower types, and ties when rounding to 24 and 53 bits.
    for (const unsigned power : {7U, 8U, 15U, 16U, 23U, 24U, 25U, 31U, 32U, 53U, 54U})
        for (const std::uint64_t step : {ones, std::uint64_t{0}, std::uint64_t{1}, std::uint64_t{3}})
            if (const std::uint64_t value = (std::uint64_t{1} << power) + step; power < bits)
                edges.insert(edges.end(), {value, 0 - value});
    return edges;
}

template <typename T, typename Bits>
Values floatEdges() {
    using Limits = std::numeric_limits<T>;
    const T tiny = Limits::denorm_min();
    const T belowOne = 1 - Limits::epsilon() / 2;
    Values edges;
    const auto add = [&](T value) { edges.push_back(std::bit_cast<Bits>(value)); };
    for (const T value : {T{0}, T{1}, tiny, Limits::infinity(), Limits::max(), Limits::min()}) {
        add(value);
        add(-value);
    }
    for (const T value : {Limits::quiet_NaN(), Limits::min() - tiny, belowOne, T{3}})
        add(value);
    edges.insert(edges.end(), {static_cast<Bits>(~Bits{0}), std::bit_cast<Bits>(Limits::infinity()) + 1});
    for (const double value :
         {0.5,           1.5,           2.5,     0.1,      127.5,        128.5,          255.5,
          32767.5,       32768.5,       65535.5, 0x1p31,   0x1p31 - 128, 0x1p31 - 0.5,   0x1p32,
          0x1p32 - 256,  0x1p32 - 0.5,  0x1p63,  0x1p64,   0x1p126,      0x1.8p126,      0x1p-127,
          0x1p-149,      0x1p-150,      3.14159, 126.5,    149.0,        0x1.000001p0,   0x1.000003p0,
          0x1p63 - 1024, 0x1p64 - 2048, 0x1p-24, 0x1p-126, 0x1p23 - 0.5, 0x1.ffffffp-127}) {
        add(static_cast<T>(value));
        add(static_cast<T>(-value));
    }
    return edges;
}

/// The upper half of a pair runs through the same cases in another order.
Values halfEdges(std::uint64_t infinity) {
    const std::uint64_t least = infinity & (0 - infinity);
    const std::uint64_t one = 0x4000 - least;
    Values edges;
    for (const std::uint64_t size : {std::uint64_t{0}, one, std::uint64_t{1}, infinity, infinity - 1, least,
                                     one + 1, std::uint64_t{0x7fff}, least - 1, one - 1, one - least,
                                     one + least / 2, 0x4000 + least / 4, infinity + 1})
        edges.insert(edges.end(), {size, size | 0x8000});
    for (std::size_t i = 0; i < edges.size(); ++i)
        edges[i] |= (edges[(i * 5 + 3) % edges.size()] & 0xffff) << 16;
    return edges;
}

Values edgesOf(Domain domain) {
    if (halfInfinityOf(domain) != 0)
        return halfEdges(halfInfinityOf(domain));
    if (domain == Domain::Float32)
        return floatEdges<float, std::uint32_t>();
    if (domain == Domain::Float64)
        return floatEdges<double, std::uint64_t>();
    if (domain == Domain::BitCount)
        return {0, 1, 5, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 257, 0xffffffff, 256, 0x10001};
    return integerEdges(bitsOf(domain));
}

std::uint64_t randomValue(Domain domain, Random& random) {
    const std::uint64_t bits = random.bits();
    const std::uint64_t sign = random.below(2);
    const std::uint64_t exponent = random.below(12);
    if (domain == Domain::BitCount)
        return bits % 70;
    if (random.below(3) == 0)
        return bits;
    // Floats of like size, so that their sums round and cancel.
    if (halfInfinityOf(domain) != 0)
        return (bits & (halfInfinityOf(domain) == 0x7c00 ? 0x8fff8fff : 0x81ff81ff)) +
               (halfInfinityOf(domain) == 0x7c00 ? 0x38003800 : 0x3f003f00);
    if (domain == Domain::Float32)
        return sign << 31 | (123 + exponent) << 23 | bits >> 41;
    if (domain == Domain::Float64)
        return sign << 63 | (1019 + exponent) << 52 | bits >> 12;
    return (bits >> (63 - random.below(bitsOf(domain)))) ^ (0 - sign);
}

std::uint64_t valueOf(Column column, std::size_t index, const Values& edges, Random& random) {
    const std::size_t warp = index / 32;
    if (column.domain == Domain::Predicate)
        return warp < 2 && column.position == 0 ? warp : random.below(2);
    if (column.domain == Domain::ShuffleControl) {
        const std::uint64_t segmentMask = 32 - (32U >> warp % 6);
        return warp < 12 ? segmentMask << 8 | (warp < 6 ? 31 : 0) : random.bits() & 0x1f1f;
    }
    if (column.domain == Domain::Repeating32 || column.domain == Domain::Repeating64)
        return edges[(warp + random.below(1 + warp % 4 * 3)) % kMainEdges];
    if (index < kPairedCases) {
        const std::array<std::size_t, 2> paired{index % kMainEdges, index / kMainEdges};
        return edges[column.position < 2 ? paired.at(column.position) : random.below(kMainEdges)];
    }
    if (const std::size_t further = index - kPairedCases + kMainEdges;
        column.position == 0 && further < edges.size())
        return edges[further];
    return random.below(8) == 0 ? edges[random.below(edges.size())] : randomValue(column.domain, random);
}

} // namespace

std::uint64_t halfInfinityOf(Domain domain) {
    return domain >= Domain::BFloat ? 0x7f80 : domain >= Domain::Half ? 0x7c00 : 0;
}

unsigned bitsOf(Domain domain) {
    switch (domain) {
    case Domain::Predicate:
        return 1;
    case Domain::Int16:
    case Domain::Half:
    case Domain::BFloat:
        return 16;
    case Domain::Int64:
    case Domain::Float64:
    case Domain::Repeating64:
        return 64;
    default:
        return 32;
    }
}

const std::vector<std::uint64_t>& Column::values() const {
    static std::map<Column, Values> made;
    Values& result = made[*this];
    if (!result.empty())
        return result;
    Random random(static_cast<std::uint64_t>(domain) * 8 + position);
    const Values edges = edgesOf(domain);
    for (std::size_t index = 0; index < kCases; ++index)
        result.push_back(valueOf(*this, index, edges, random) & ~std::uint64_t{0} >> (64 - bitsOf(domain)));
    return result;
}

} // namespace blockscope::instructions
