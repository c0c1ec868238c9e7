#pragma once

#include <cstdint>
#include <utility>

namespace blockscope {

/// A sparse vector clock: a number for each key, 0 where none is set. Copies share their nodes, and a join
/// skips what two clocks share, so handing a clock from lock holder to lock holder costs only the change.
/// All copies of a clock must stay on one thread.
class Clock {
public:
    Clock() = default;

    [[nodiscard]] bool isEmpty() const { return !m_root; }
    [[nodiscard]] std::uint32_t at(std::uint64_t key) const;
    /// Makes the number at `key` at least `value`.
    void raise(std::uint64_t key, std::uint32_t value);
    /// As `raise`, with the promise that any clock which reaches `value` at `key` holds all of this one. A
    /// join with such a clock is then one look-up, however far apart the two have grown.
    void stamp(std::uint32_t key, std::uint32_t value);
    /// Raises every key to its number in `other`.
    void join(const Clock& other);
    /// True if one is an unchanged copy of the other. Clocks that are only equal give false.
    [[nodiscard]] bool isCopyOf(const Clock& other) const { return m_root == other.m_root; }

private:
    struct Node;
    /// A counted reference. With `std::shared_ptr` nodes are two thirds larger, and counting takes atomics.
    class Tree {
    public:
        Tree() = default;
        explicit Tree(Node node);
        Tree(const Tree& other);
        Tree(Tree&& other) noexcept : m_node(std::exchange(other.m_node, nullptr)) {}
        Tree& operator=(Tree other) noexcept {
            std::swap(m_node, other.m_node);
            return *this;
        }
        ~Tree() {
            if (m_node != nullptr)
                release();
        }

        [[nodiscard]] const Node* get() const { return m_node; }
        const Node* operator->() const { return m_node; }
        explicit operator bool() const { return m_node != nullptr; }
        bool operator==(const Tree&) const = default;

    private:
        void release();

        Node* m_node = nullptr;
    };

    static Tree joined(const Tree& a, const Tree& b);

    [[nodiscard]] bool isWithin(const Clock& other) const;

    Tree m_root;
    std::uint32_t m_stampKey = 0;
    /// 0 if the clock has changed since its stamp, or never had one.
    std::uint32_t m_stampValue = 0;
};

} // namespace blockscope
