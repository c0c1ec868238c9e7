#pragma once

// Graphs live in the program. A launch issues their nodes on streams of its own, which only the edges order.

#include "gpu/runtime/client/work.h"

/// For the parameters that CUDA 13 has added to some functions.
#if CUDART_VERSION >= 13000
#define BLOCKSCOPE_SINCE_13(...) __VA_ARGS__
#else
#define BLOCKSCOPE_SINCE_13(...)
#endif

namespace blockscope::client {

/// A node's or a graph's address is its handle for as long as it lives.
struct Node {
    Node(Graph& owner, Work what);
    Node(const Node&) = delete;
    Node& operator=(const Node&) = delete;
    ~Node();

    Graph& graph;
    Work work;
    std::vector<Node*> dependencies;
    /// No two nodes ever share an id. A clone has that of its original too.
    std::uint64_t id;
    std::uint64_t originalId = 0;
    bool isEnabled = true;
};

struct Graph {
    Graph();
    Graph(const Graph&) = delete;
    Graph& operator=(const Graph&) = delete;
    ~Graph();

    Node& add(Work work, std::vector<Node*> dependencies);
    [[nodiscard]] std::unique_ptr<Graph> clone() const;
    /// Looks in child graphs too. Null if there is none.
    [[nodiscard]] Node* findCloneOf(const Node& original) const;
    /// Each after its dependencies, and otherwise the oldest first. Those in or behind a cycle are missing.
    [[nodiscard]] std::vector<Node*> sorted() const;

    std::vector<std::unique_ptr<Node>> nodes;
    /// The fills that give conditional handles their default values at each launch.
    std::vector<Work> defaults;
};

/// What chooses among the bodies of a conditional node.
struct Condition {
    /// As `cudaGraphConditionalNodeType` has them.
    enum Type : std::uint8_t { If, While, Switch };
    Type type;
    wire::Address handle;
    Origin origin;
    /// For the program to fill.
    std::vector<cudaGraph_t> bodies;
};

/// Reserves the memory, and sets `work.memory.dptr`.
cudaError_t makeAllocationWork(const char* function, const cudaMemAllocNodeParams& memory, Work& work);

inline cudaGraph_t handleOf(Graph* graph) {
    return reinterpret_cast<cudaGraph_t>(graph);
}
inline cudaGraphNode_t handleOf(Node* node) {
    return reinterpret_cast<cudaGraphNode_t>(node);
}

// These give null for a bad handle, and have then failed the call with cudaErrorInvalidValue.
Graph* graphFrom(cudaGraph_t handle, const char* function = __builtin_FUNCTION());
/// With a `type`, the node must be of it.
Node* nodeFrom(cudaGraphNode_t handle, std::optional<cudaGraphNodeType> type = {},
               const char* function = __builtin_FUNCTION());
/// The copy of a node in an executable graph.
Node* nodeFrom(cudaGraphExec_t exec, cudaGraphNode_t handle, std::optional<cudaGraphNodeType> type = {},
               const char* function = __builtin_FUNCTION());
/// Empty unless all are different nodes of `graph`.
std::optional<std::vector<Node*>> nodesFrom(const Graph& graph, const cudaGraphNode_t* handles,
                                            std::size_t count, const char* function = __builtin_FUNCTION());

#if CUDART_VERSION >= 12030
/// Stops the run at an edge that lets its second node start before its first has ended.
void requirePlainEdges(const cudaGraphEdgeData* edges, std::size_t count,
                       const char* function = __builtin_FUNCTION());
#endif

} // namespace blockscope::client
