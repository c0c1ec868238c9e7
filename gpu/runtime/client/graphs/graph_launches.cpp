// Executable graphs.

#include "gpu/runtime/client/graphs/graph.h"

#include <algorithm>
#include <utility>

namespace blockscope::client {
namespace {

struct Executable {
    std::unique_ptr<Graph> graph;
    unsigned long long flags = 0;
    std::uint32_t number = 0;
    /// Made as launches need them. The first event is the end of the last launch.
    std::vector<wire::Stream> branches;
    std::vector<wire::Event> events;
};

struct Executables {
    std::map<const void*, std::unique_ptr<Executable>> byHandle;
    std::uint32_t made = 0;
};

Executable* executableFrom(cudaGraphExec_t handle, const char* function = __builtin_FUNCTION()) {
    if (const Turn own; processWide<Executables>().byHandle.count(handle) > 0)
        return reinterpret_cast<Executable*>(handle);
    refuse(cudaErrorInvalidValue, "the executable graph was never instantiated, or is destroyed", function);
    return nullptr;
}

/// One launch. A node goes on the stream of a dependency if it is the first to follow that, and else on a new
/// one. Events stand for its other edges.
class GraphLaunch {
public:
    GraphLaunch(const char* function, Executable& executable)
        : m_origin(function), m_executable(executable) {}

    /// The launches of one executable graph never overlap.
    cudaError_t run(wire::Stream stream) {
        for (const auto& node : m_executable.graph->nodes)
            if (node->work.type == cudaGraphNodeTypeMemAlloc &&
                (m_executable.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) == 0 &&
                m_error == cudaSuccess)
                note(m_origin.forward(wire::UseGraphMemory{
                    wire::UseGraphMemory::RequireFreed, addressOf(node->work.memory.dptr), {}}));
        const wire::Event end = nextEvent();
        wait(stream, end);
        if (m_error != cudaSuccess)
            return m_error;
        setDefaults(*m_executable.graph, stream);
        issue(*m_executable.graph, stream);
        note(m_origin.forward(wire::RecordEvent{end, stream}));
        return m_error;
    }

private:
    struct Issued {
        wire::Stream branch{};
        wire::Event end{};
        bool isFollowed = false;
        bool isLastOfBranch = true;
    };

    /// Runs the graph after what is in `stream`, which then waits for it.
    void issue(const Graph& graph, wire::Stream stream) {
        if (graph.nodes.empty())
            return;
        const wire::Event start = record(stream);
        std::map<std::uint64_t, Issued> issued;
        for (const Node* const node : graph.sorted()) {
            const auto continued =
                std::find_if(node->dependencies.begin(), node->dependencies.end(),
                             [&](const Node* each) { return issued[each->id].isLastOfBranch; });
            const wire::Stream branch =
                continued == node->dependencies.end() ? nextBranch() : issued[(*continued)->id].branch;
            if (node->dependencies.empty())
                wait(branch, start);
            for (const Node* const dependency : node->dependencies) {
                Issued& before = issued[dependency->id];
                before.isFollowed = true;
                if (before.branch != branch || !std::exchange(before.isLastOfBranch, false))
                    wait(branch, before.end);
            }
            if (node->work.condition)
                issueChosen(*node->work.condition, *node->work.child, branch);
            else if (node->work.child)
                issue(*node->work.child, branch);
            else if (node->work.issue && node->isEnabled)
                note(node->work.issue(branch, node->work));
            issued[node->id] = {branch, record(branch)};
        }
        for (const auto& [id, each] : issued)
            if (!each.isFollowed)
                wait(stream, each.end);
    }

    void setDefaults(const Graph& graph, wire::Stream stream) {
        for (const Work& fill : graph.defaults)
            note(fill.issue(stream, fill));
        for (const auto& node : graph.nodes)
            if (node->work.child)
                setDefaults(*node->work.child, stream);
    }

    /// A loop's rounds follow each other, so they use the same branches and events.
    void issueChosen(const Condition& condition, const Graph& bodies, wire::Stream stream) {
        const std::uint32_t firstBranch = m_branchesUsed;
        const std::size_t firstEvent = m_eventsUsed;
        do {
            std::uint32_t value = 0;
            note(condition.origin.forward(wire::ReadCondition{condition.handle, stream}, &value));
            const std::size_t chosen = condition.type == Condition::Switch ? value : value == 0 ? 1 : 0;
            if (m_error != cudaSuccess || chosen >= bodies.nodes.size())
                return;
            const std::uint32_t branches = std::exchange(m_branchesUsed, firstBranch);
            const std::size_t events = std::exchange(m_eventsUsed, firstEvent);
            issue(*bodies.nodes[chosen]->work.child, stream);
            m_branchesUsed = std::max(m_branchesUsed, branches);
            m_eventsUsed = std::max(m_eventsUsed, events);
        } while (condition.type == Condition::While);
    }

    wire::Stream nextBranch() {
        if (m_branchesUsed == m_executable.branches.size())
            note(m_origin.forward(wire::CreateBranch{m_executable.number, m_branchesUsed},
                                  &m_executable.branches.emplace_back()));
        return m_executable.branches[m_branchesUsed++];
    }

    wire::Event nextEvent() {
        if (m_eventsUsed == m_executable.events.size())
            note(m_origin.forward(wire::CreateEvent{false}, &m_executable.events.emplace_back()));
        return m_executable.events[m_eventsUsed++];
    }

    wire::Event record(wire::Stream stream) {
        const wire::Event event = nextEvent();
        note(m_origin.forward(wire::RecordEvent{event, stream}));
        return event;
    }

    void wait(wire::Stream stream, wire::Event event) {
        note(m_origin.forward(wire::MakeStreamWait{stream, event}));
    }

    void note(cudaError_t error) { m_error = m_error != cudaSuccess ? m_error : error; }

    Origin m_origin;
    Executable& m_executable;
    std::uint32_t m_branchesUsed = 0;
    std::size_t m_eventsUsed = 0;
    cudaError_t m_error = cudaSuccess;
};

bool hasCycle(const Graph& graph) {
    return graph.sorted().size() < graph.nodes.size() ||
           std::any_of(graph.nodes.begin(), graph.nodes.end(),
                       [](const auto& node) { return node->work.child && hasCycle(*node->work.child); });
}

cudaError_t instantiate(cudaGraphExec_t* handle, cudaGraph_t of, unsigned long long flags,
                        const char* function = __builtin_FUNCTION()) {
    const Graph* const graph = graphFrom(of, function);
    if (graph == nullptr)
        return cudaErrorInvalidValue;
    if (handle == nullptr)
        return refuseNullResult(function);
    if (hasCycle(*graph))
        return refuse(cudaErrorInvalidValue, "the graph's edges form a cycle", function);
    const Turn own;
    auto executable = std::make_unique<Executable>(
        Executable{graph->clone(), flags, processWide<Executables>().made++, {}, {}});
    *handle = reinterpret_cast<cudaGraphExec_t>(executable.get());
    processWide<Executables>().byHandle[*handle] = std::move(executable);
    return cudaSuccess;
}

/// Nodes are paired in the order in which they were added, and so are the dependencies of each.
cudaGraphExecUpdateResultInfo compareForUpdate(const Graph& old, const Graph& given) {
    if (old.nodes.size() != given.nodes.size())
        return {cudaGraphExecUpdateErrorTopologyChanged, nullptr, nullptr};
    std::map<const Node*, Node*> pairs;
    for (std::size_t i = 0; i < old.nodes.size(); ++i)
        pairs[old.nodes[i].get()] = given.nodes[i].get();
    for (const auto& before : old.nodes) {
        Node* const now = pairs[before.get()];
        if (!std::equal(before->dependencies.begin(), before->dependencies.end(), now->dependencies.begin(),
                        now->dependencies.end(), [&](const Node* a, const Node* b) { return pairs[a] == b; }))
            return {cudaGraphExecUpdateErrorTopologyChanged, handleOf(now), nullptr};
        if (before->work.type != now->work.type)
            return {cudaGraphExecUpdateErrorNodeTypeChanged, handleOf(now), nullptr};
        if (now->work.child)
            if (const auto inChild = compareForUpdate(*before->work.child, *now->work.child);
                inChild.result != 0)
                return inChild;
    }
    return {};
}

void takeWork(Graph& old, const Graph& given) {
    old.defaults = given.defaults;
    for (std::size_t i = 0; i < old.nodes.size(); ++i) {
        Work& work = old.nodes[i]->work;
        const std::shared_ptr<Graph> child = work.child;
        work = given.nodes[i]->work;
        if (child)
            takeWork(*child, *std::exchange(work.child, child));
    }
}

} // namespace

Node* nodeFrom(cudaGraphExec_t exec, cudaGraphNode_t handle, std::optional<cudaGraphNodeType> type,
               const char* function) {
    const Executable* const executable = executableFrom(exec, function);
    const Node* const original = executable == nullptr ? nullptr : nodeFrom(handle, type, function);
    Node* const node = original == nullptr ? nullptr : executable->graph->findCloneOf(*original);
    if (original != nullptr && node == nullptr)
        refuse(cudaErrorInvalidValue, "the node was not in the graph when that was instantiated", function);
    return node;
}

extern "C" {

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* pGraphExec, cudaGraph_t graph, unsigned long long flags) {
    return instantiate(pGraphExec, graph, flags);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags) {
    return instantiate(pGraphExec, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* instantiateParams) {
    if (instantiateParams == nullptr)
        return refuse(cudaErrorInvalidValue, "its parameters are null");
    const cudaError_t error = instantiate(pGraphExec, graph, instantiateParams->flags);
    instantiateParams->errNode_out = nullptr;
    instantiateParams->result_out =
        error == cudaSuccess ? cudaGraphInstantiateSuccess : cudaGraphInstantiateError;
    return error;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t graphExec, unsigned long long* flags) {
    const Executable* const executable = executableFrom(graphExec);
    return executable == nullptr
               ? cudaErrorInvalidValue
               : give(flags, executable->flags & ~std::uint64_t{cudaGraphInstantiateFlagUpload});
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    const Executable* const executable = executableFrom(graphExec);
    if (executable == nullptr)
        return cudaErrorInvalidValue;
    // After a reset or a fault these fail, which is nothing that the program did.
    for (const wire::Stream branch : executable->branches)
        exchange(requestFor("", wire::DestroyStream{branch}), {});
    for (const wire::Event event : executable->events)
        exchange(requestFor("", wire::DestroyEvent{event}), {});
    const Turn own;
    processWide<Executables>().byHandle.erase(graphExec);
    return cudaSuccess;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t graphExec, cudaStream_t stream) {
    return executableFrom(graphExec) == nullptr ? cudaErrorInvalidValue
                                                : forward(__func__, wire::DescribeStream{streamFrom(stream)});
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    Executable* const executable = executableFrom(graphExec);
    if (executable == nullptr)
        return cudaErrorInvalidValue;
    const cudaError_t error = captures().requireUncaptured(__func__, streamFrom(stream));
    return error != cudaSuccess ? error : GraphLaunch(__func__, *executable).run(streamFrom(stream));
}

// Programs try an update, and instantiate afresh if it fails, so that is no finding.
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t hGraphExec, cudaGraph_t hGraph,
                                cudaGraphExecUpdateResultInfo* resultInfo) {
    const Executable* const executable = executableFrom(hGraphExec);
    const Graph* const graph = executable == nullptr ? nullptr : graphFrom(hGraph);
    if (graph == nullptr)
        return cudaErrorInvalidValue;
    if (const cudaError_t error = give(resultInfo, compareForUpdate(*executable->graph, *graph)))
        return error;
    if (resultInfo->result != cudaGraphExecUpdateSuccess)
        return remembered(cudaErrorGraphExecUpdateFailure);
    takeWork(*executable->graph, *graph);
    return cudaSuccess;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t hGraphExec, cudaGraphNode_t hNode, unsigned isEnabled) {
    Node* const node = nodeFrom(hGraphExec, hNode);
    if (node == nullptr)
        return cudaErrorInvalidValue;
    if (node->work.type > cudaGraphNodeTypeMemset)
        return refuse(cudaErrorInvalidValue, "only kernel, memcpy and memset nodes can be disabled");
    node->isEnabled = isEnabled != 0;
    return cudaSuccess;
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t hGraphExec, cudaGraphNode_t hNode, unsigned* isEnabled) {
    const Node* const node = nodeFrom(hGraphExec, hNode);
    return node == nullptr ? cudaErrorInvalidValue : give(isEnabled, node->isEnabled);
}

} // extern "C"
} // namespace blockscope::client
