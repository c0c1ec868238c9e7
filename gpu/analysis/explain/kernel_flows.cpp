#include "gpu/analysis/explain/kernel_flows.h"

#include "gpu/ptx/passes/flatten.h"
#include "gpu/ptx/syntax/names.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/support/error.h"

#include <algorithm>

namespace blockscope {

KernelFlows::KernelFlows(const Trace& trace)
    : m_trace(trace), m_isLogged(trace.sites.size()), m_found(trace.launches.size()) {
    for (const Event& event : trace.events)
        if (event.isAccess())
            m_isLogged[indexOf(event.site)] = true;
}

FlowWalker* KernelFlows::walkerFor(EventIndex access) {
    const std::uint32_t launch = m_trace.launchIndexOf(access);
    std::optional<FlowWalker*>& found = m_found[launch];
    if (!found)
        found = find(m_trace.launches[launch].kernel, m_trace.events[access].site);
    return *found;
}

FlowWalker* KernelFlows::find(const std::string& kernel, SiteId site) {
    if (!m_modules)
        m_modules = ptx::parseEach(m_trace.ptx);
    std::vector<FlowWalker*> fitting;
    for (const ptx::Module& module : *m_modules)
        for (const ptx::Function& function : module.functions)
            if (function.isKernel && function.hasBody && ptx::sourceName(function.name) == kernel)
                if (FlowWalker* walker = walkerOf(module, function);
                    walker != nullptr && walker->graph().markerOf(site) != FlowGraph::kNoMarker)
                    fitting.push_back(walker);
    // Overloads share their name, and without line numbers the sites of what they call too.
    return fitting.size() == 1 ? fitting.front() : nullptr;
}

FlowWalker* KernelFlows::walkerOf(const ptx::Module& module, const ptx::Function& kernel) {
    const auto [entry, isNew] = m_walkers.try_emplace(&kernel);
    if (!isNew)
        return entry->second.get();
    // Any addresses will do that no constant of the code is likely to equal.
    std::map<std::string, std::uint64_t> addresses;
    const auto addressOf = [&addresses](const ptx::Variable& variable) {
        return addresses.emplace(variable.name, 0x7b5c'0000'0100 + (addresses.size() << 32)).first->second;
    };
    try {
        entry->second = std::make_unique<FlowWalker>(
            FlowGraph(ptx::flatten(module, kernel, {.addressOf = addressOf}), m_trace, m_isLogged));
    } catch (const Error&) {
        return nullptr;
    }
    return entry->second.get();
}

} // namespace blockscope
