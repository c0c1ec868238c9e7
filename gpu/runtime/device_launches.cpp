#include "gpu/runtime/device_launches.h"

#include "gpu/analysis/wording/phrases.h"
#include "gpu/compile/client_build.h"
#include "gpu/device/kernel.h"
#include "gpu/ptx/passes/call_graph.h"
#include "gpu/ptx/passes/link.h"
#include "gpu/ptx/syntax/names.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"

#include <algorithm>

namespace blockscope::runtime {
namespace {

using device_queue::Operation;

/// Of a parent that is replayed.
constexpr std::uint64_t kMostReplayedEvents = 10'000'000;
constexpr wire::CreateStream kNonBlockingStream{.flags = 1, .priority = 0, .isPerThread = false};

/// A conditional handle is the address of its value.
constexpr std::string_view kSetConditional = R"(
.version 6.3
.target sm_75
.address_size 64
.visible .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value) {
    .reg .b64 %to;
    .reg .b32 %value;
    ld.param.b64 %to, [handle];
    ld.param.b32 %value, [value];
    st.global.u32 [%to], %value;
    ret;
}
)";

std::uint64_t alignedUp(std::uint64_t offset, std::uint64_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

/// Where each argument starts in a slot, and then where the last ends.
std::vector<std::uint64_t> argumentOffsetsOf(const ptx::Function& kernel) {
    std::vector<std::uint64_t> offsets;
    std::uint64_t end = 0;
    for (const ptx::Variable& parameter : kernel.parameters) {
        end = alignedUp(end, parameter.alignmentBytes());
        offsets.push_back(sizeof(device_queue::Request) + end);
        end += parameter.sizeBytes();
    }
    offsets.push_back(sizeof(device_queue::Request) + end);
    return offsets;
}

KernelCall callInSlot(const ptx::Module& module, std::span<const std::byte> slot) {
    const auto request = readAs<device_queue::Request>(slot);
    const auto kernel = std::ranges::find_if(module.functions, [&](const ptx::Function& function) {
        return function.isKernel && ptx::pointerTo(module, function) == request.target;
    });
    if (kernel == module.functions.end())
        throw Error("a kernel launches through a pointer that is no kernel's",
                    "Take the kernel's address in device code.");
    KernelCall call{.kernel = kernel->name,
                    .config = {.grid = {request.grid[0], request.grid[1], request.grid[2]},
                               .block = {request.block[0], request.block[1], request.block[2]},
                               .dynamicSharedBytes = request.dynamicSharedBytes}};
    const std::vector<std::uint64_t> offsets = argumentOffsetsOf(*kernel);
    for (std::size_t i = 0; i < kernel->parameters.size(); ++i) {
        const auto argument = slot.subspan(offsets[i], kernel->parameters[i].sizeBytes());
        call.arguments.emplace_back(argument.begin(), argument.end());
    }
    return call;
}

bool conflict(const Footprint& a, const Footprint& b) {
    return !(a.written & (b.read | b.changed())).isEmpty() || !(a.read & b.changed()).isEmpty() ||
           !(a.atomic & (b.read | b.written)).isEmpty();
}

Error waitingRefusal(const Kernel& kernel) {
    return {"dynamic parallelism is not supported while a kernel waits or is held up, as " + kernel.name() +
                " is",
            "Use a tail launch in place of a flag, and synchronize before a kernel that launches others."};
}

/// On an H100, a kernel's memset and copy of memory that it had allocated moved nothing.
void requireNoCopyOfHeap(const Recorder& recorder, const KernelCall& call) {
    if (!call.kernel.starts_with("_ZN10blockscope"))
        return;
    for (const Bytes& argument : call.arguments)
        if (const auto place = argument.size() == sizeof(wire::Address)
                                   ? recorder.locate(readAs<wire::Address>(argument))
                                   : std::nullopt;
            place && recorder.trace().buffer(place->buffer).name == "device_heap")
            throw Error("a kernel's " + ptx::sourceName(call.kernel) +
                            " of memory that a kernel allocated is not supported",
                        "Use memcpy or memset, or memory from the host's cudaMalloc.");
}

} // namespace

ptx::Module linkProgramModule(const std::string& ptx, const std::string& fileName) {
    if (ptx.find(".version") == std::string::npos)
        throw Error("the kernel was compiled by plain nvcc, and cannot be checked",
                    "Compile all of the program's files and libraries with blockscope-nvcc.");
    const std::string whole =
        ptx + std::string(ptx.find("cudaGraphSetConditional") != std::string::npos ? kSetConditional : "");
    if (ptx.find("__cudaCDP2") == std::string::npos)
        return ptx::link(whole, fileName);
    ptx::Module module = ptx::link(whole + "\n" + compileDeviceRuntime(), fileName);
    std::uint64_t slotBytes = 0;
    for (const ptx::Function& function : module.functions)
        if (function.isKernel)
            slotBytes = std::max(
                slotBytes, alignedUp(argumentOffsetsOf(function).back(), alignof(device_queue::Request)));
    for (ptx::Variable& variable : module.variables) {
        if (variable.name == device_queue::kSlotsName)
            variable.dimensions = {slotBytes * device_queue::kSlots};
        else if (variable.name == device_queue::kSlotBytesName)
            variable.initializer = {ptx::Operand::integer(static_cast<std::int64_t>(slotBytes))};
    }
    return module;
}

bool DeviceLaunches::mayLaunch(const KernelCall& call) {
    const Kernel& kernel = *m_recorder.kernelOf(call);
    const auto& variables = m_recorder.module(call.module).variables();
    const auto slots = variables.find(device_queue::kSlotsName);
    return slots != variables.end() &&
           std::ranges::any_of(kernel.flat().code, [&](const ptx::Instruction& instruction) {
               return !instruction.operands.empty() &&
                      static_cast<DevicePointer>(instruction.operands.back().number) == slots->second.address;
           });
}

void DeviceLaunches::requireNoChildren(const KernelCall& call) {
    if (mayLaunch(call))
        throw waitingRefusal(*m_recorder.kernelOf(call));
}

Recorder::Place DeviceLaunches::placeOf(ModuleId module, const char* variable) {
    return m_recorder.locate(indexOf(m_recorder.module(module).variables().at(variable).address)).value();
}

std::deque<DeviceLaunches::Request> DeviceLaunches::takeRequests(const KernelCall& call) {
    const BufferId counts = placeOf(call.module, device_queue::kCountsName).buffer;
    const std::uint32_t count = readAs<device_queue::Counts>(m_recorder.read(counts)).slots;
    m_recorder.write(counts, Bytes(sizeof(device_queue::Counts)));
    const Trace& trace = m_recorder.trace();
    const Launch& launch = trace.launches.back();
    if (count > device_queue::kSlots)
        throw Error("one launch of " + launch.kernel + " makes over " + withThousands(device_queue::kSlots) +
                        " launches of its own",
                    "Launch fewer and larger grids.");
    const BufferId slots = placeOf(call.module, device_queue::kSlotsName).buffer;
    const std::size_t slotBytes = trace.buffer(slots).sizeBytes() / device_queue::kSlots;
    Bytes contents(count * slotBytes);
    m_recorder.read(slots, 0, contents);
    std::deque<Request> requests(count);
    const std::map<DeviceCall, EventIndex> calls = findDeviceCalls(trace, launch, slots);
    std::map<ThreadId, std::uint32_t> made;
    for (std::size_t i = 0; i < count; ++i) {
        const auto slot = std::span<const std::byte>(contents).subspan(i * slotBytes, slotBytes);
        Request& request = requests[i];
        request.queued = readAs<device_queue::Request>(slot);
        if (request.queued.operation == Operation::Launch)
            request.call = callInSlot(m_recorder.module(call.module).ptx(), slot);
        request.call.module = call.module;
        const auto thread = static_cast<ThreadId>(request.queued.thread);
        request.caller = {thread, made[thread]++};
        if (const auto event = calls.find(request.caller); event != calls.end()) {
            request.event = launch.summary ? kNoEvent : event->second - launch.firstEvent;
            request.call.launchedAt = trace.siteOf(trace.events[event->second]).position;
        }
    }
    return requests;
}

/// The analysis compares launches that are both logged.
void DeviceLaunches::noteConflicts() {
    const Trace& trace = m_recorder.trace();
    for (Parent& parent : m_parents) {
        if (!parent.launch || (parent.running && !trace.launches.back().summary))
            continue;
        for (const auto& [buffer, own] : m_recorder.lastEffects().footprints) {
            const auto other = parent.footprints.find(buffer);
            if (other == parent.footprints.end() || trace.buffer(buffer).internal ||
                !conflict(own, other->second))
                continue;
            // Later the parent's inputs may be gone.
            if (parent.conflicting.empty() && trace.launches[*parent.launch].summary)
                parent.replayed = m_recorder.replayAccesses(*parent.launch, kMostReplayedEvents);
            Footprint& all = parent.conflicting[parent.caller][buffer];
            all = {all.read | own.read, all.written | own.written, all.atomic | own.atomic};
        }
    }
}

void DeviceLaunches::checkConflicts(const Parent& parent) {
    const Trace& trace = parent.replayed ? *parent.replayed : m_recorder.trace();
    const Launch& launch = trace.launches[parent.replayed ? 0 : parent.launch.value()];
    const std::map<DeviceCall, EventIndex> calls = findDeviceCalls(trace, launch, parent.slots);
    std::map<EventIndex, std::map<BufferId, Footprint>> byEvent;
    for (const auto& [caller, footprints] : parent.conflicting)
        if (calls.contains(caller))
            byEvent[calls.at(caller)] = footprints;
    const std::string lead = "Races between " + launch.kernel + " and the kernels that it launches ";
    if (byEvent.size() < parent.conflicting.size() || (launch.summary && !parent.replayed))
        m_memory.noteUnchecked(lead +
                               "were not checked, since they share memory and are too large to log. Raise "
                               "--max-events.");
    else if (const std::optional<EventIndex> access = findUnorderedAccess(trace, launch, byEvent))
        m_memory.noteUnchecked(lead + "are likely: they use what it accesses at " +
                               linePhrase(trace, trace.events[*access]) +
                               ", which need not come before their launch. Raise --max-events to see them.");
}

void DeviceLaunches::noteEnd(const KernelCall& call, wire::Stream stream) {
    const bool launches = mayLaunch(call);
    if (m_recorder.lastEffects().suspension != Suspension::None && (launches || !m_parents.empty()))
        throw waitingRefusal(*m_recorder.kernelOf(call));
    noteConflicts();
    if (!launches || m_recorder.trace().launches.back().end != LaunchEnd::Finished)
        return;
    std::deque<Request> requests = takeRequests(call);
    if (requests.empty())
        return;
    m_parents.push_back({.stream = stream,
                         .requests = std::move(requests),
                         .launch = static_cast<std::uint32_t>(m_recorder.trace().launches.size() - 1),
                         .footprints = m_recorder.lastEffects().footprints,
                         .end = m_order.createEvent(false),
                         .slots = placeOf(call.module, device_queue::kSlotsName).buffer});
    m_order.record(m_parents.back().end, stream);
}

wire::Stream DeviceLaunches::streamOf(Parent& parent, std::uint64_t stream) {
    // No stream of the kernel's has an odd number below those of its blocks.
    const std::uint64_t key =
        stream == device_queue::kFireAndForgetStream ? 2 * parent.streams.size() + 1 : stream;
    const auto [entry, isNew] = parent.streams.try_emplace(key);
    if (isNew) {
        entry->second = m_order.createStream(kNonBlockingStream);
        m_order.makeWait(entry->second, parent.end);
    }
    return entry->second;
}

void DeviceLaunches::endParent() {
    Parent parent = std::move(m_parents.back());
    m_parents.pop_back();
    if (!parent.conflicting.empty())
        checkConflicts(parent);
    for (const auto& [key, stream] : parent.streams) {
        m_order.record(parent.end, stream);
        m_order.makeWait(parent.stream, parent.end);
        m_order.destroy(stream);
    }
    for (const auto& [key, event] : parent.events)
        m_order.destroy(event);
    m_order.destroy(parent.end);
    if (!parent.tails.empty())
        m_parents.push_back({.stream = parent.stream, .requests = std::move(parent.tails)});
}

bool DeviceLaunches::carryOutNext() {
    Parent& parent = m_parents.back();
    Request request = std::move(parent.requests.front());
    parent.requests.pop_front();
    const device_queue::Request& queued = request.queued;
    if (queued.operation == Operation::None)
        return true;
    if (parent.launch && queued.stream == device_queue::kTailStream) {
        if (queued.operation == Operation::Launch)
            parent.tails.push_back(std::move(request));
        return true;
    }
    const wire::Stream stream = parent.launch ? streamOf(parent, queued.stream) : parent.stream;
    if (queued.operation != Operation::Launch) {
        const auto [event, isNew] = parent.events.try_emplace(queued.target);
        if (isNew)
            event->second = m_order.createEvent(false);
        queued.operation == Operation::RecordEvent
            ? m_order.record(event->second, stream, request.call.launchedAt)
            : m_order.makeWait(stream, event->second);
        return true;
    }
    requireNoCopyOfHeap(m_recorder, request.call);
    const auto number = static_cast<std::uint32_t>(m_recorder.trace().launches.size());
    parent.caller = request.caller;
    if (parent.launch && request.event != kNoEvent) {
        parent.running = m_children.size();
        m_children.push_back({*parent.launch, request.event, number, number});
    }
    // A chain of tail launches may be long.
    if (!parent.launch && parent.requests.empty())
        m_parents.pop_back();
    request.call.place = m_order.issue(stream);
    request.call.clock = &m_order.clockOf(*request.call.place);
    const bool canGoOn = m_start(request.call);
    for (const Parent& ancestor : m_parents)
        if (ancestor.running)
            m_children[*ancestor.running].end = number + 1;
    if (canGoOn)
        noteEnd(request.call, stream);
    return canGoOn;
}

void DeviceLaunches::runChildren(const KernelCall& call, wire::Stream stream) {
    noteEnd(call, stream);
    for (bool canGoOn = true; !m_parents.empty();) {
        Parent& parent = m_parents.back();
        parent.running.reset();
        if (canGoOn && !parent.requests.empty())
            canGoOn = carryOutNext();
        else if (parent.launch)
            endParent();
        else
            m_parents.pop_back();
    }
}

} // namespace blockscope::runtime
