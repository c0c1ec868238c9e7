#include "gpu/analysis/order/clock.h"

#include <bit>

namespace blockscope {

/// A radix tree whose branches skip the bits on which all keys below them agree.
struct Clock::Node {
    /// A leaf's key, or any key below a branch.
    std::uint64_t key = 0;
    /// The bit that tells `low` from `high`; 0 in a leaf.
    std::uint64_t bit = 0;
    std::uint32_t value = 0;
    std::uint32_t references = 0;
    Tree low;
    Tree high;
};

Clock::Tree::Tree(Node node) : m_node(new Node(std::move(node))) {
    m_node->references = 1;
}

Clock::Tree::Tree(const Tree& other) : m_node(other.m_node) {
    if (m_node != nullptr)
        ++m_node->references;
}

void Clock::Tree::release() {
    if (--m_node->references == 0)
        delete m_node;
}

std::uint32_t Clock::at(std::uint64_t key) const {
    const Node* node = m_root.get();
    while (node != nullptr && node->bit != 0)
        node = ((key & node->bit) != 0 ? node->high : node->low).get();
    return node != nullptr && node->key == key ? node->value : 0;
}

void Clock::raise(std::uint64_t key, std::uint32_t value) {
    if (at(key) >= value)
        return;
    m_root = joined(m_root, Tree(Node{.key = key, .value = value}));
    m_stampValue = 0;
}

void Clock::stamp(std::uint32_t key, std::uint32_t value) {
    raise(key, value);
    m_stampKey = key;
    m_stampValue = value;
}

bool Clock::isWithin(const Clock& other) const {
    return !m_root || m_root == other.m_root || (m_stampValue != 0 && other.at(m_stampKey) >= m_stampValue);
}

void Clock::join(const Clock& other) {
    if (other.isWithin(*this))
        return;
    if (isWithin(other)) {
        *this = other;
    } else if (Tree root = joined(m_root, other.m_root); root != m_root) {
        m_root = std::move(root);
        m_stampValue = 0;
    }
}

Clock::Tree Clock::joined(const Tree& a, const Tree& b) {
    if (a == b || !a || !b)
        return a ? a : b;
    if (a->bit < b->bit)
        return joined(b, a);
    if (const std::uint64_t split = std::bit_floor(a->key ^ b->key); split > a->bit) {
        const bool aIsHigh = (a->key & split) != 0;
        return Tree(Node{.key = a->key, .bit = split, .low = aIsHigh ? b : a, .high = aIsHigh ? a : b});
    }
    if (a->bit == 0)
        return a->value > b->value ? a : b;
    const bool sameLevel = a->bit == b->bit;
    const bool bIsHigh = (b->key & a->bit) != 0;
    const Tree none;
    Tree low = joined(a->low, sameLevel ? b->low : bIsHigh ? none : b);
    Tree high = joined(a->high, sameLevel ? b->high : bIsHigh ? b : none);
    // Returning an input keeps the trees shared, which is what makes later joins cheap.
    if (sameLevel && low == b->low && high == b->high)
        return b;
    if (low == a->low && high == a->high)
        return a;
    return Tree(Node{.key = a->key, .bit = a->bit, .low = std::move(low), .high = std::move(high)});
}

} // namespace blockscope
