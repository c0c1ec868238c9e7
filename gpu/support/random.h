#pragma once

#include <cstdint>
#include <random>

namespace blockscope {

/// Seeded numbers that are the same with every standard library, which its distributions are not.
class Random {
public:
    explicit Random(std::uint64_t seed) : m_engine(seed) {}

    [[nodiscard]] std::uint64_t bits() { return m_engine(); }
    /// From 0 to `count` - 1.
    [[nodiscard]] std::uint32_t below(std::uint64_t count) {
        return static_cast<std::uint32_t>(m_engine() % count);
    }

private:
    std::mt19937_64 m_engine;
};

} // namespace blockscope
