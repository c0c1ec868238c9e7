// Adds nodes to graphs, and gets and sets their parameters, in a graph or in an executable one.

#include "gpu/runtime/client/graphs/graph.h"
#include "gpu/runtime/client/unsupported.h"

namespace blockscope::client {
namespace {

/// Makes a node's work on behalf of a function.
using MakeWork = std::function<cudaError_t(const char* function, Work& work)>;

cudaError_t refuseNullParameters(const char* function) {
    return refuse(cudaErrorInvalidValue, "its parameters are null", function);
}

MakeWork ofKernel(const cudaKernelNodeParams* kernel) {
    return [=](const char* function, Work& work) {
        if (kernel != nullptr && kernel->extra != nullptr)
            stopAsUnsupported("a kernel node's field 'extra' is not supported",
                              "Pass the arguments in kernelParams.", function);
        const cudaError_t error =
            kernel == nullptr ? refuseNullParameters(function) : makeKernelWork(function, *kernel, work);
        return error != cudaSuccess ? error : tryKernelWork(function, {}, work);
    };
}

MakeWork ofCopy(const cudaMemcpy3DParms* volume) {
    return [=](const char* function, Work& work) { return makeCopyWork(function, volume, work); };
}

/// With an `offset`, the side that `isToSymbol` names is a symbol.
MakeWork ofBytes(const void* to, const void* from, std::size_t count, cudaMemcpyKind kind,
                 std::optional<std::size_t> offset = {}, bool isToSymbol = false) {
    return [=](const char* function, Work& work) {
        cudaMemcpy3DParms volume = copyOfBytes(to, from, count, kind);
        const cudaError_t error = offset ? resolveSymbol(function, volume, isToSymbol, *offset) : cudaSuccess;
        return error != cudaSuccess ? error : makeCopyWork(function, &volume, work);
    };
}

MakeWork ofFill(const cudaMemsetParams* fill) {
    return [=](const char* function, Work& work) {
        if (fill == nullptr)
            return refuseNullParameters(function);
        if (fill->elementSize != 1 && fill->elementSize != 2 && fill->elementSize != 4)
            return refuse(cudaErrorInvalidValue, "elementSize must be 1, 2 or 4", function);
        if (fill->width == 0 || fill->height == 0)
            return refuse(cudaErrorInvalidValue, "width or height is 0; a single row has a height of 1",
                          function);
        cudaMemsetParams rows = *fill;
        rows.pitch = rows.height == 1 ? rows.width * rows.elementSize : rows.pitch;
        work = fillWork(function, rows);
        return cudaSuccess;
    };
}

MakeWork ofHost(const cudaHostNodeParams* host) {
    return [=](const char* function, Work& work) {
        if (host == nullptr || host->fn == nullptr)
            return refuseNullParameters(function);
        work = hostWork(function, *host);
        return cudaSuccess;
    };
}

MakeWork ofChild(cudaGraph_t handle) {
    return [=](const char* function, Work& work) {
        const Graph* const child = graphFrom(handle, function);
        if (child == nullptr)
            return cudaErrorInvalidValue;
        work.type = cudaGraphNodeTypeGraph;
        work.child = child->clone();
        return cudaSuccess;
    };
}

MakeWork ofEvent(cudaGraphNodeType type, cudaEvent_t event) {
    return [=](const char* function, Work& work) {
        work = eventWork(function, type, event);
        return event == nullptr ? refuseNullParameters(function) : cudaSuccess;
    };
}

template <typename Parameters>
MakeWork ofAllocation(Parameters* memory) {
    return [=](const char* function, Work& work) {
        if (memory == nullptr)
            return refuseNullParameters(function);
        const cudaError_t error =
            makeAllocationWork(function, {memory->poolProps, nullptr, 0, memory->bytesize, nullptr}, work);
        memory->dptr = work.memory.dptr;
        return error;
    };
}

MakeWork ofFree(void* pointer) {
    return [=](const char* function, Work& work) {
        work = freeWork(function, pointer);
        return cudaSuccess;
    };
}

cudaError_t leaveEmpty(const char* /*function*/, Work& /*work*/) {
    return cudaSuccess;
}

#if CUDART_VERSION >= 12030
cudaError_t makeConditionalWork(const char* function, cudaConditionalNodeParams& given, Work& work) {
    const auto type = static_cast<Condition::Type>(given.type);
    if (type > Condition::Switch || given.size == 0 ||
        (type != Condition::Switch && given.size > (type == Condition::If ? 2 : 1)))
        return refuse(cudaErrorInvalidValue, "its type of condition cannot have that number of bodies",
                      function);
    if (given.handle == 0)
        return refuse(cudaErrorInvalidValue, "its handle is not from cudaGraphConditionalHandleCreate",
                      function);
    work.type = cudaGraphNodeTypeConditional;
    work.child = std::make_shared<Graph>();
    work.condition = std::make_shared<Condition>(Condition{type, given.handle, Origin(function), {}});
    while (work.condition->bodies.size() < given.size) {
        Work& body = work.child->add({}, {}).work;
        body.child = std::make_shared<Graph>();
        work.condition->bodies.push_back(handleOf(body.child.get()));
    }
    given.phGraph_out = work.condition->bodies.data();
    return cudaSuccess;
}
#endif

#if CUDART_VERSION >= 12020
MakeWork ofAnyType(cudaGraphNodeParams* any) {
    return [=](const char* function, Work& work) {
        switch (any == nullptr ? cudaGraphNodeTypeCount : any->type) {
        case cudaGraphNodeTypeKernel: {
            const auto& given = any->kernel;
            const cudaKernelNodeParams kernel{given.func,           given.gridDim,      given.blockDim,
                                              given.sharedMemBytes, given.kernelParams, given.extra};
            return ofKernel(&kernel)(function, work);
        }
        case cudaGraphNodeTypeMemcpy:
            return ofCopy(&any->memcpy.copyParams)(function, work);
        case cudaGraphNodeTypeMemset: {
            const auto& given = any->memset;
            const cudaMemsetParams fill{given.dst,         given.pitch, given.value,
                                        given.elementSize, given.width, given.height};
            return ofFill(&fill)(function, work);
        }
        case cudaGraphNodeTypeHost: {
            const cudaHostNodeParams host{any->host.fn, any->host.userData};
            return ofHost(&host)(function, work);
        }
        case cudaGraphNodeTypeGraph:
            return ofChild(any->graph.graph)(function, work);
        case cudaGraphNodeTypeEmpty:
            return cudaSuccess;
        case cudaGraphNodeTypeWaitEvent:
            return ofEvent(any->type, any->eventWait.event)(function, work);
        case cudaGraphNodeTypeEventRecord:
            return ofEvent(any->type, any->eventRecord.event)(function, work);
        case cudaGraphNodeTypeMemAlloc:
            return ofAllocation(&any->alloc)(function, work);
        case cudaGraphNodeTypeMemFree:
            return ofFree(any->free.dptr)(function, work);
#if CUDART_VERSION >= 12030
        case cudaGraphNodeTypeConditional:
            return makeConditionalWork(function, any->conditional, work);
#endif
        case cudaGraphNodeTypeCount:
            return refuseNullParameters(function);
        default:
            stopAsUnsupported("semaphore nodes are not supported", "Use an event.", function);
        }
    };
}
#endif

cudaError_t addNode(cudaGraphNode_t* added, cudaGraph_t handle, const cudaGraphNode_t* dependencies,
                    std::size_t count, const MakeWork& make, const char* function = __builtin_FUNCTION()) {
    if (added == nullptr)
        return refuseNullResult(function);
    Graph* const graph = graphFrom(handle, function);
    auto before = graph == nullptr ? std::nullopt : nodesFrom(*graph, dependencies, count, function);
    if (!before)
        return cudaErrorInvalidValue;
    Work work;
    const cudaError_t error = make(function, work);
    return error != cudaSuccess ? error
                                : give(added, handleOf(&graph->add(std::move(work), std::move(*before))));
}

cudaError_t setWork(Node* node, const MakeWork& make, const char* function = __builtin_FUNCTION()) {
    Work work;
    if (const cudaError_t error = node == nullptr ? cudaErrorInvalidValue : make(function, work))
        return error;
    if (work.type != node->work.type)
        return refuse(cudaErrorInvalidValue, "the node is of another type", function);
    work.attributes = node->work.attributes;
    node->work = std::move(work);
    return cudaSuccess;
}

template <typename Part>
cudaError_t getPart(cudaGraphNode_t handle, cudaGraphNodeType type, Part Work::*part, Part* result,
                    const char* function = __builtin_FUNCTION()) {
    const Node* const node = nodeFrom(handle, type, function);
    return node == nullptr ? cudaErrorInvalidValue : give(result, node->work.*part, function);
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
/// Defines the three functions that add a node and set its work. `make` gives that from the parameters `...`.
#define BLOCKSCOPE_NODE_FUNCTIONS(Add, Set, make, ...)                                                       \
    cudaError_t cudaGraphAdd##Add(cudaGraphNode_t* added, cudaGraph_t graph, const cudaGraphNode_t* before,  \
                                  size_t beforeCount, __VA_ARGS__) {                                         \
        return addNode(added, graph, before, beforeCount, make);                                             \
    }                                                                                                        \
    cudaError_t cudaGraph##Set(cudaGraphNode_t node, __VA_ARGS__) {                                          \
        return setWork(nodeFrom(node), make);                                                                \
    }                                                                                                        \
    cudaError_t cudaGraphExec##Set(cudaGraphExec_t exec, cudaGraphNode_t node, __VA_ARGS__) {                \
        return setWork(nodeFrom(exec, node), make);                                                          \
    }

extern "C" {

BLOCKSCOPE_NODE_FUNCTIONS(KernelNode, KernelNodeSetParams, ofKernel(kernel),
                          const cudaKernelNodeParams* kernel)
BLOCKSCOPE_NODE_FUNCTIONS(MemcpyNode, MemcpyNodeSetParams, ofCopy(volume), const cudaMemcpy3DParms* volume)
BLOCKSCOPE_NODE_FUNCTIONS(MemcpyNode1D, MemcpyNodeSetParams1D, ofBytes(to, from, count, kind), void* to,
                          const void* from, size_t count, cudaMemcpyKind kind)
BLOCKSCOPE_NODE_FUNCTIONS(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
                          ofBytes(to, from, count, kind, offset, true), const void* to, const void* from,
                          size_t count, size_t offset, cudaMemcpyKind kind)
BLOCKSCOPE_NODE_FUNCTIONS(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
                          ofBytes(to, from, count, kind, offset, false), void* to, const void* from,
                          size_t count, size_t offset, cudaMemcpyKind kind)
BLOCKSCOPE_NODE_FUNCTIONS(MemsetNode, MemsetNodeSetParams, ofFill(fill), const cudaMemsetParams* fill)
BLOCKSCOPE_NODE_FUNCTIONS(HostNode, HostNodeSetParams, ofHost(host), const cudaHostNodeParams* host)
BLOCKSCOPE_NODE_FUNCTIONS(ChildGraphNode, ChildGraphNodeSetParams, ofChild(child), cudaGraph_t child)
BLOCKSCOPE_NODE_FUNCTIONS(EventRecordNode, EventRecordNodeSetEvent,
                          ofEvent(cudaGraphNodeTypeEventRecord, event), cudaEvent_t event)
BLOCKSCOPE_NODE_FUNCTIONS(EventWaitNode, EventWaitNodeSetEvent, ofEvent(cudaGraphNodeTypeWaitEvent, event),
                          cudaEvent_t event)
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                  const cudaGraphNode_t* pDependencies, size_t numDependencies) {
    return addNode(pGraphNode, graph, pDependencies, numDependencies, leaveEmpty);
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                     const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                     cudaMemAllocNodeParams* nodeParams) {
    return addNode(pGraphNode, graph, pDependencies, numDependencies, ofAllocation(nodeParams));
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                    const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                    void* dptr) {
    return addNode(pGraphNode, graph, pDependencies, numDependencies, ofFree(dptr));
}

#if CUDART_VERSION >= 12020
cudaError_t cudaGraphAddNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                             const cudaGraphNode_t* pDependencies,
                             BLOCKSCOPE_SINCE_13(const cudaGraphEdgeData* dependencyData, )
                                 size_t numDependencies,
                             cudaGraphNodeParams* nodeParams) {
    BLOCKSCOPE_SINCE_13(requirePlainEdges(dependencyData, numDependencies));
    return addNode(pGraphNode, graph, pDependencies, numDependencies, ofAnyType(nodeParams));
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* nodeParams) {
    return setWork(nodeFrom(node), ofAnyType(nodeParams));
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t graphExec, cudaGraphNode_t node,
                                       cudaGraphNodeParams* nodeParams) {
    return setWork(nodeFrom(graphExec, node), ofAnyType(nodeParams));
}
#endif

#if CUDART_VERSION >= 12030
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned defaultValue, unsigned flags) {
    Graph* const found = graphFrom(graph);
    if (found == nullptr)
        return cudaErrorInvalidValue;
    wire::Allocation value;
    if (const cudaError_t error = forward(
            __func__, wire::Allocate{wire::MemoryKind::Device, sizeof defaultValue, 1, 0, false, {}}, &value))
        return error;
    if ((flags & cudaGraphCondAssignDefault) != 0)
        found->defaults.push_back(fillWork(__func__, {pointerFrom(value.range.begin), sizeof defaultValue,
                                                      defaultValue, sizeof defaultValue, 1, 1}));
    return give(handle, value.range.begin);
}
#endif

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* pNodeParams) {
    return getPart(node, cudaGraphNodeTypeKernel, &Work::kernel, pNodeParams);
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* pNodeParams) {
    return getPart(node, cudaGraphNodeTypeMemcpy, &Work::copy, pNodeParams);
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* pNodeParams) {
    return getPart(node, cudaGraphNodeTypeMemset, &Work::fill, pNodeParams);
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* pNodeParams) {
    return getPart(node, cudaGraphNodeTypeHost, &Work::host, pNodeParams);
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* pGraph) {
    const Node* const found = nodeFrom(node, cudaGraphNodeTypeGraph);
    return found == nullptr ? cudaErrorInvalidValue : give(pGraph, handleOf(found->work.child.get()));
}

// NOLINTBEGIN(readability-identifier-naming): the toolkit's header names these parameters.
cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event_out) {
    return getPart(node, cudaGraphNodeTypeEventRecord, &Work::event, event_out);
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event_out) {
    return getPart(node, cudaGraphNodeTypeWaitEvent, &Work::event, event_out);
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* params_out) {
    return getPart(node, cudaGraphNodeTypeMemAlloc, &Work::memory, params_out);
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* dptr_out) {
    const Node* const found = nodeFrom(node, cudaGraphNodeTypeMemFree);
    return found == nullptr ? cudaErrorInvalidValue
                            : give(static_cast<void**>(dptr_out), found->work.memory.dptr);
}
// NOLINTEND(readability-identifier-naming)

} // extern "C"
} // namespace blockscope::client
