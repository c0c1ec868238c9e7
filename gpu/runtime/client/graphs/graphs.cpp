// The nodes and edges of graphs.

#include "gpu/runtime/client/graphs/graph.h"
#include "gpu/runtime/client/unsupported.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <set>

namespace blockscope::client {
namespace {

struct GraphHandles {
    std::set<const void*> graphs;
    std::set<const void*> nodes;
};

std::atomic<std::uint64_t> nodesMade{0};

using Edge = std::pair<Node*, Node*>;

std::vector<Edge> edgesOf(const Graph& graph) {
    std::vector<Edge> edges;
    for (const auto& node : graph.nodes)
        for (Node* const dependency : node->dependencies)
            edges.emplace_back(dependency, node.get());
    return edges;
}

bool dependsOn(const Node& node, const Node* other) {
    return std::count(node.dependencies.begin(), node.dependencies.end(), other) > 0;
}

/// Gives only the count if `list` is null, and else fills its `*count` places, with null beyond the nodes.
cudaError_t giveNodes(const char* function, const std::vector<Node*>& nodes, cudaGraphNode_t* list,
                      std::size_t* count) {
    if (list == nullptr || count == nullptr)
        return give(count, nodes.size(), function);
    for (std::size_t i = 0; i < *count; ++i)
        list[i] = i < nodes.size() ? handleOf(nodes[i]) : nullptr;
    return give(count, std::min(*count, nodes.size()));
}

cudaError_t giveNodesIf(const char* function, const Graph* graph, const std::function<bool(Node&)>& isWanted,
                        cudaGraphNode_t* list, std::size_t* count) {
    if (graph == nullptr)
        return cudaErrorInvalidValue;
    std::vector<Node*> wanted;
    for (const auto& node : graph->nodes)
        if (isWanted(*node))
            wanted.push_back(node.get());
    return giveNodes(function, wanted, list, count);
}

#if CUDART_VERSION >= 13000
void givePlainEdges(cudaGraphEdgeData* edges, const std::size_t* count) {
    if (edges != nullptr && count != nullptr)
        std::fill_n(edges, *count, cudaGraphEdgeData{});
}
#endif

void removeDependency(Node& node, const Node* dependency) {
    node.dependencies.erase(std::remove(node.dependencies.begin(), node.dependencies.end(), dependency),
                            node.dependencies.end());
}

cudaError_t changeEdges(const char* function, cudaGraph_t handle, const cudaGraphNode_t* from,
                        const cudaGraphNode_t* to, std::size_t count, bool adds) {
    const Graph* const graph = graphFrom(handle, function);
    if (graph == nullptr)
        return cudaErrorInvalidValue;
    if (count > 0 && (from == nullptr || to == nullptr))
        return refuse(cudaErrorInvalidValue, "a list of nodes is null", function);
    for (std::size_t i = 0; i < count; ++i) {
        const std::array handles{from[i], to[i]};
        const auto ends = nodesFrom(*graph, handles.data(), handles.size(), function);
        if (!ends)
            return cudaErrorInvalidValue;
        if (dependsOn(*ends->back(), ends->front()) == adds)
            return refuse(cudaErrorInvalidValue, adds ? "the edge is there already" : "there is no such edge",
                          function);
        adds ? ends->back()->dependencies.push_back(ends->front())
             : removeDependency(*ends->back(), ends->front());
    }
    return cudaSuccess;
}

} // namespace

Node::Node(Graph& owner, Work what) : graph(owner), work(std::move(what)), id(++nodesMade) {
    const Turn own;
    processWide<GraphHandles>().nodes.insert(this);
}

Node::~Node() {
    const Turn own;
    processWide<GraphHandles>().nodes.erase(this);
}

Graph::Graph() {
    const Turn own;
    processWide<GraphHandles>().graphs.insert(this);
}

Graph::~Graph() {
    const Turn own;
    processWide<GraphHandles>().graphs.erase(this);
}

Node& Graph::add(Work work, std::vector<Node*> dependencies) {
    Node& node = *nodes.emplace_back(std::make_unique<Node>(*this, std::move(work)));
    node.dependencies = std::move(dependencies);
    return node;
}

std::unique_ptr<Graph> Graph::clone() const {
    auto copy = std::make_unique<Graph>();
    copy->defaults = defaults;
    std::map<const Node*, Node*> clones;
    for (const auto& node : nodes) {
        Node& added = copy->add(node->work, node->dependencies);
        added.originalId = node->id;
        if (added.work.child)
            added.work.child = added.work.child->clone();
        clones[node.get()] = &added;
    }
    for (const auto& node : copy->nodes)
        for (Node*& dependency : node->dependencies)
            dependency = clones[dependency];
    return copy;
}

Node* Graph::findCloneOf(const Node& original) const {
    for (const auto& node : nodes) {
        if (node->originalId == original.id)
            return node.get();
        if (Node* const inChild = node->work.child ? node->work.child->findCloneOf(original) : nullptr)
            return inChild;
    }
    return nullptr;
}

std::vector<Node*> Graph::sorted() const {
    std::map<const Node*, std::vector<Node*>> dependents;
    for (const auto& [from, to] : edgesOf(*this))
        dependents[from].push_back(to);
    std::map<std::uint64_t, Node*> ready;
    for (const auto& node : nodes)
        if (node->dependencies.empty())
            ready[node->id] = node.get();
    std::map<std::uint64_t, std::size_t> placedDependencies;
    std::vector<Node*> order;
    while (!ready.empty()) {
        order.push_back(ready.extract(ready.begin()).mapped());
        for (Node* const next : dependents[order.back()])
            if (++placedDependencies[next->id] == next->dependencies.size())
                ready[next->id] = next;
    }
    return order;
}

Graph* graphFrom(cudaGraph_t handle, const char* function) {
    if (const Turn own; processWide<GraphHandles>().graphs.count(handle) > 0)
        return reinterpret_cast<Graph*>(handle);
    refuse(cudaErrorInvalidValue, "the graph was never created, or is destroyed", function);
    return nullptr;
}

Node* nodeFrom(cudaGraphNode_t handle, std::optional<cudaGraphNodeType> type, const char* function) {
    const Turn own;
    const bool isNode = processWide<GraphHandles>().nodes.count(handle) > 0;
    if (auto* const node = reinterpret_cast<Node*>(handle); isNode && (!type || type == node->work.type))
        return node;
    refuse(cudaErrorInvalidValue,
           isNode ? "the node is of another type" : "a node was never added, or is destroyed", function);
    return nullptr;
}

std::optional<std::vector<Node*>> nodesFrom(const Graph& graph, const cudaGraphNode_t* handles,
                                            std::size_t count, const char* function) {
    std::vector<Node*> nodes;
    for (std::size_t i = 0; i < count; ++i) {
        Node* const node = nodeFrom(handles == nullptr ? nullptr : handles[i], {}, function);
        if (node == nullptr)
            return std::nullopt;
        if (&node->graph != &graph || std::count(nodes.begin(), nodes.end(), node) > 0) {
            refuse(cudaErrorInvalidValue, "a node is of another graph, or is named twice", function);
            return std::nullopt;
        }
        nodes.push_back(node);
    }
    return nodes;
}

#if CUDART_VERSION >= 12030
void requirePlainEdges(const cudaGraphEdgeData* edges, std::size_t count, const char* function) {
    for (std::size_t i = 0; edges != nullptr && i < count; ++i)
        if (edges[i].from_port != 0 || edges[i].type != cudaGraphDependencyTypeDefault)
            stopAsUnsupported("edges with a port or of cudaGraphDependencyTypeProgrammatic are not supported",
                              "Use a plain edge.", function);
}
#endif

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* pGraph, unsigned flags) {
    if (flags != 0)
        return refuse(cudaErrorInvalidValue, "the flags must be 0");
    return pGraph == nullptr ? refuseNullResult() : give(pGraph, handleOf(new Graph));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    const std::unique_ptr<Graph> found(graphFrom(graph));
    return found ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaGraphClone(cudaGraph_t* pGraphClone, cudaGraph_t originalGraph) {
    const Graph* const graph = graphFrom(originalGraph);
    if (graph == nullptr)
        return cudaErrorInvalidValue;
    return pGraphClone == nullptr ? refuseNullResult()
                                  : give(pGraphClone, handleOf(graph->clone().release()));
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* pNode, cudaGraphNode_t originalNode,
                                     cudaGraph_t clonedGraph) {
    const Node* const original = nodeFrom(originalNode);
    const Graph* const graph = original == nullptr ? nullptr : graphFrom(clonedGraph);
    if (graph == nullptr)
        return cudaErrorInvalidValue;
    Node* const found = graph->findCloneOf(*original);
    return found == nullptr ? refuse(cudaErrorInvalidValue, "the graph has no clone of that node")
                            : give(pNode, handleOf(found));
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
    const Node* const found = nodeFrom(node);
    if (found == nullptr)
        return cudaErrorInvalidValue;
    auto& nodes = found->graph.nodes;
    for (const auto& other : nodes)
        removeDependency(*other, found);
    nodes.erase(
        std::find_if(nodes.begin(), nodes.end(), [&](const auto& each) { return each.get() == found; }));
    return cudaSuccess;
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* pType) {
    const Node* const found = nodeFrom(node);
    return found == nullptr ? cudaErrorInvalidValue : give(pType, found->work.type);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* numNodes) {
    const auto any = [](Node&) { return true; };
    return giveNodesIf(__func__, graphFrom(graph), any, nodes, numNodes);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* pRootNodes, size_t* pNumRootNodes) {
    const auto isRoot = [](Node& node) { return node.dependencies.empty(); };
    return giveNodesIf(__func__, graphFrom(graph), isRoot, pRootNodes, pNumRootNodes);
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              BLOCKSCOPE_SINCE_13(cudaGraphEdgeData* edgeData, ) size_t* numEdges) {
    const Graph* const found = graphFrom(graph);
    if (found == nullptr)
        return cudaErrorInvalidValue;
    BLOCKSCOPE_SINCE_13(givePlainEdges(edgeData, numEdges));
    std::array<std::vector<Node*>, 2> ends;
    for (const auto& [first, second] : edgesOf(*found)) {
        ends[0].push_back(first);
        ends[1].push_back(second);
    }
    std::size_t places = numEdges == nullptr || from == nullptr ? 0 : *numEdges;
    giveNodes(__func__, ends[0], from, &places);
    return giveNodes(__func__, ends[1], to, numEdges);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* pDependencies,
                                         BLOCKSCOPE_SINCE_13(cudaGraphEdgeData* edgeData, )
                                             size_t* pNumDependencies) {
    const Node* const found = nodeFrom(node);
    BLOCKSCOPE_SINCE_13(givePlainEdges(edgeData, pNumDependencies));
    return found == nullptr ? cudaErrorInvalidValue
                            : giveNodes(__func__, found->dependencies, pDependencies, pNumDependencies);
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* pDependentNodes,
                                           BLOCKSCOPE_SINCE_13(cudaGraphEdgeData* edgeData, )
                                               size_t* pNumDependentNodes) {
    const Node* const found = nodeFrom(node);
    BLOCKSCOPE_SINCE_13(givePlainEdges(edgeData, pNumDependentNodes));
    const auto isDependent = [found](Node& other) { return dependsOn(other, found); };
    return giveNodesIf(__func__, found == nullptr ? nullptr : &found->graph, isDependent, pDependentNodes,
                       pNumDependentNodes);
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to,
                                     BLOCKSCOPE_SINCE_13(const cudaGraphEdgeData* edgeData, )
                                         size_t numDependencies) {
    BLOCKSCOPE_SINCE_13(requirePlainEdges(edgeData, numDependencies));
    return changeEdges(__func__, graph, from, to, numDependencies, true);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to,
                                        BLOCKSCOPE_SINCE_13(const cudaGraphEdgeData* /*edgeData*/, )
                                            size_t numDependencies) {
    return changeEdges(__func__, graph, from, to, numDependencies, false);
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned /*flags*/) {
    constexpr std::array kLabels{"KERNEL",     "MEMCPY",       "MEMSET", "HOST", "GRAPH",     "EMPTY",
                                 "EVENT_WAIT", "EVENT_RECORD", "",       "",     "MEM_ALLOC", "MEM_FREE",
                                 "",           "CONDITIONAL"};
    const Graph* const found = graphFrom(graph);
    if (found == nullptr)
        return cudaErrorInvalidValue;
    std::string text = "digraph dot {\n";
    for (const auto& node : found->nodes)
        text += std::to_string(node->id) + " [label=\"" + kLabels.at(node->work.type) + "\"];\n";
    for (const auto& [from, to] : edgesOf(*found))
        text += std::to_string(from->id) + " -> " + std::to_string(to->id) + ";\n";
    std::FILE* const file = path == nullptr ? nullptr : std::fopen(path, "w");
    const bool isWritten = file != nullptr && std::fprintf(file, "%s}\n", text.c_str()) > 0;
    return file != nullptr && std::fclose(file) == 0 && isWritten
               ? cudaSuccess
               : refuse(cudaErrorOperatingSystem, "the file cannot be written");
}

} // extern "C"
} // namespace blockscope::client
