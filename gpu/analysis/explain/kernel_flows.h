#pragma once

#include "gpu/analysis/explain/flow_walker.h"

#include <memory>

namespace blockscope {

/// The code of a trace's kernels, read from its PTX when first asked for.
class KernelFlows {
public:
    explicit KernelFlows(const Trace& trace);

    /// For the kernel that logged `access`. Null if the trace has no PTX for it that can be read.
    [[nodiscard]] FlowWalker* walkerFor(EventIndex access);

private:
    [[nodiscard]] FlowWalker* find(const std::string& kernel, SiteId site);
    [[nodiscard]] FlowWalker* walkerOf(const ptx::Module& module, const ptx::Function& kernel);

    const Trace& m_trace;
    /// By site.
    std::vector<bool> m_isLogged;
    std::optional<std::vector<ptx::Module>> m_modules;
    std::map<const ptx::Function*, std::unique_ptr<FlowWalker>> m_walkers;
    /// By launch.
    std::vector<std::optional<FlowWalker*>> m_found;
};

} // namespace blockscope
