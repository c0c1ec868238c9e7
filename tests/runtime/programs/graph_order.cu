// Graphs whose edges order their nodes, or do not. The argument names one.
#include <string>
#include <vector>

constexpr int n = 64;

__global__ void produce(int* cells) { cells[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x; }
__global__ void consume(const int* cells, int* doubled) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    doubled[i] = 2 * cells[i];
}
__global__ void countTo(int* cells, int end, cudaGraphConditionalHandle more);
cudaGraphNode_t add(cudaGraph_t graph, void* kernel, std::vector<void*> arguments, std::vector<cudaGraphNode_t> after) {
    cudaGraphNode_t node;
    const cudaKernelNodeParams launch{kernel, 4, n / 4, 0, arguments.data(), nullptr};
    cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &launch);
    return node;
}

int main(int, char** argv) {
    const std::string order = argv[1];
    int *cells, *doubled, host[n];
    cudaMalloc(&cells, sizeof host);
    cudaMalloc(&doubled, sizeof host);
    cudaMemset(cells, 0, sizeof host);
    cudaStream_t own, other;
    cudaStreamCreate(&own);
    cudaStreamCreate(&other);
    cudaEvent_t event;
    cudaEventCreate(&event);
    cudaGraph_t graph, inner;
    cudaGraphNode_t first, between;
    cudaGraphCreate(&graph, 0);
    if (order == "cluster") {
        cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
        cluster.val.clusterDim = {2, 1, 1};
        const cudaLaunchConfig_t config{4, n / 4, 0, own, &cluster, 1};
        cudaLaunchKernelEx(&config, produce, cells);
    } else if (order == "fork-before" || order == "fork-after") {
        cudaStreamBeginCapture(own, cudaStreamCaptureModeGlobal);
        cudaEventRecord(event, own);
        produce<<<4, n / 4, 0, own>>>(cells);
        if (order == "fork-after")
            cudaEventRecord(event, own);
        cudaStreamWaitEvent(other, event);
        consume<<<4, n / 4, 0, other>>>(cells, doubled);
        cudaEventRecord(event, other);
        cudaStreamWaitEvent(own, event);
        cudaStreamEndCapture(own, &graph);
    } else if (order.find("free") != std::string::npos) {
        int* temporary;
        cudaMemAllocNodeParams memory{{cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeDevice, 0}}, nullptr, 0, sizeof host};
        cudaGraphAddMemAllocNode(&first, graph, nullptr, 0, &memory);
        temporary = static_cast<int*>(memory.dptr);
        if (order == "use-after-free")
            cudaGraphAddMemFreeNode(&first, graph, &first, 1, temporary);
        cudaGraphNode_t use = add(graph, (void*)produce, {&temporary}, {first});
        if (order != "use-after-free")
            cudaGraphAddMemFreeNode(&between, graph, order == "free-after-use" ? &use : &first, 1, temporary);
    } else if (order.find("again") == 0) {
        cudaMemAllocNodeParams memory{{cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeDevice, 0}}, nullptr, 0, sizeof host};
        cudaGraphAddMemAllocNode(&first, graph, nullptr, 0, &memory);
        between = add(graph, (void*)produce, {&memory.dptr}, {first});
        first = add(graph, (void*)consume, {&memory.dptr, &doubled}, {between});
        cudaGraphAddMemFreeNode(&first, graph, &first, 1, memory.dptr);
    } else if (order.find("cond") == 0) {
        cudaGraphNodeParams choice{cudaGraphNodeTypeConditional};
        auto& [handle, type, size, bodies] = choice.conditional;
        cudaGraphConditionalHandleCreate(&handle, graph, 1, order == "cond-unset" ? 0 : cudaGraphCondAssignDefault);
        type = order == "cond-while" ? cudaGraphCondTypeWhile : order == "cond-switch" ? cudaGraphCondTypeSwitch : cudaGraphCondTypeIf;
        size = order == "cond-while" ? 1 : 2;
        int end = 5, beside = 1;
        if (order == "cond-beside")
            add(graph, (void*)countTo, {&doubled, &beside, &handle}, {});
        cudaGraphAddNode(&first, graph, nullptr, nullptr, 0, &choice);
        add(bodies[0], (void*)countTo, {&cells, &end, &handle}, {});
    } else {
        first = add(graph, (void*)produce, {&cells}, {});
        if (order == "through-empty")
            cudaGraphAddEmptyNode(&first, graph, &first, 1);
        if (order == "beside-pageable-copy")
            cudaGraphAddMemcpyNode1D(&between, graph, &first, 1, host, cells, sizeof host, cudaMemcpyDeviceToHost);
        const bool hasEdge = order != "no-edge" && order != "beside-pageable-copy" && order != "child-without-edge";
        if (order.find("child") == 0) {
            cudaGraphCreate(&inner, 0);
            add(inner, (void*)consume, {&cells, &doubled}, {});
            cudaGraphAddChildGraphNode(&between, graph, &first, hasEdge ? 1 : 0, inner);
        } else {
            add(graph, (void*)consume, {&cells, &doubled}, hasEdge ? std::vector{first} : std::vector<cudaGraphNode_t>());
        }
    }
    cudaGraphExec_t exec;
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphLaunch(exec, own);
    if (order.find("again") == 0) {
        cudaGraphNodeSetEnabled(exec, between, order == "again");
        cudaGraphLaunch(exec, own);
    }
    if (order == "twice")
        cudaGraphLaunch(exec, other);
    if (order == "kernel-behind" || order == "kernel-beside")
        produce<<<4, n / 4, 0, order == "kernel-behind" ? own : other>>>(doubled);
    cudaDeviceSynchronize();
    if (order.find("cond") == 0 && cudaMemcpy(host, cells, sizeof(int), cudaMemcpyDeviceToHost) == cudaSuccess)
        printf("%d rounds\n", host[0]);
}

__global__ void countTo(int* cells, int end, cudaGraphConditionalHandle more) {
    if (blockIdx.x + threadIdx.x == 0)
        cudaGraphSetConditional(more, end > 1 && ++*cells < end);
}
