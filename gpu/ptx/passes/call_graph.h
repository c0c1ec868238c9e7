#pragma once

#include "gpu/ptx/syntax/module.h"

#include <unordered_map>

namespace blockscope::ptx {

// A flat kernel has no functions left to point at. A pointer to one is a number instead, and a call through
// it compares that number with each function that it could stand for.

/// The value of a pointer to `function`, which belongs to `module`. It is the same in every kernel.
[[nodiscard]] std::uint64_t pointerTo(const Module& module, const Function& function);

/// The defined device functions whose address some instruction or initializer takes.
[[nodiscard]] std::vector<const Function*> findPointedAtFunctions(const Module& module);

/// Which functions of a module call which. The module must outlive it.
class CallGraph {
public:
    explicit CallGraph(const Module& module);

    /// As `Module::findFunction`, without a search.
    [[nodiscard]] const Function* find(std::string_view name) const;
    /// What a call through a pointer may reach.
    [[nodiscard]] const std::vector<const Function*>& pointedAt() const { return m_pointedAt; }
    /// True if the function may call itself, however indirectly.
    [[nodiscard]] bool isRecursive(const Function& function);

private:
    const std::vector<const Function*>& calleesOf(const Function& function);

    std::unordered_map<std::string_view, const Function*> m_functions;
    std::vector<const Function*> m_pointedAt;
    std::unordered_map<const Function*, std::vector<const Function*>> m_callees;
    std::unordered_map<const Function*, bool> m_isRecursive;
};

} // namespace blockscope::ptx
