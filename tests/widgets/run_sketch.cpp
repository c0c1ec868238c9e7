#include "tests/widgets/run_sketch.h"

#include <algorithm>

namespace blockscope::test {

RunSketch::RunSketch() {
    m_trace.run = {.device = "sketch", .deviceTitle = "Sketch", .smCount = 2, .schedule = Schedule::Serial};
    m_trace.subject = {.scenario = "sketch", .title = "A sketch"};
    m_trace.sources = {
        {"sketch.cu", "__global__ void kernel(int* a) {\n    a[0] = 1;\n    int x = a[0];\n}\n"}};
}

BufferId RunSketch::global(const std::string& name, std::vector<std::uint64_t> shape,
                           const std::vector<int>& expected) {
    Buffer buffer{.name = name, .shape = std::move(shape), .initialized = !m_trace.program};
    buffer.before = buffer.after = Bytes(buffer.sizeBytes());
    const auto bytes = std::as_bytes(std::span(expected));
    buffer.expected.edit().assign(bytes.begin(), bytes.end());
    m_trace.buffers.push_back(std::move(buffer));
    return static_cast<BufferId>(m_trace.buffers.size() - 1);
}

BufferId RunSketch::shared(const std::string& name, std::uint64_t cells) {
    m_trace.buffers.push_back(
        {.name = name, .space = MemorySpace::Shared, .shape = {cells}, .initialized = false});
    return static_cast<BufferId>(m_trace.buffers.size() - 1);
}

void RunSketch::startProgram() {
    m_trace.program.emplace();
    m_trace.subject = {.scenario = "sketch.cu", .title = "sketch.cu"};
}

ProgramRun& RunSketch::program() {
    if (!m_trace.program)
        throw std::logic_error("the sketch is of no program");
    return *m_trace.program;
}

StreamPlace RunSketch::nextPlace() {
    const std::uint32_t number = m_operations++;
    StreamPlace place{.stream = m_stream, .number = number};
    if (const std::uint32_t below = std::exchange(m_streamEnds[m_stream], number + 1); below > 0)
        place.after = {{m_stream, below}};
    return place;
}

void RunSketch::hostWrites(BufferId buffer, std::size_t cells, int value, std::uint32_t line) {
    hostReads(buffer, line);
    Transfer& transfer = program().transfers.back();
    transfer.writes = true;
    transfer.rowBytes = cells * sizeof value;
    Buffer& memory = m_trace.buffers[indexOf(buffer)];
    for (std::size_t cell = 0; cell < cells; ++cell)
        std::memcpy(&memory.after.edit()[cell * sizeof value], &value, sizeof value);
    if (m_trace.launches.empty())
        memory.before = memory.after;
}

void RunSketch::hostReads(BufferId buffer, std::uint32_t line) {
    endLaunch();
    program().transfers.push_back({.call = "cudaMemcpyAsync",
                                   .position = {"sketch.cu", line},
                                   .buffer = buffer,
                                   .rowBytes = m_trace.buffer(buffer).sizeBytes(),
                                   .launchesBefore = static_cast<std::uint32_t>(m_trace.launches.size()),
                                   .place = nextPlace()});
}

void RunSketch::takeSnapshots(bool isAfter) {
    program().snapshotLaunches = static_cast<std::uint32_t>(m_trace.launches.size());
    for (std::size_t id = 0; id < m_trace.buffers.size(); ++id)
        if (const Buffer& buffer = m_trace.buffers[id]; buffer.space == MemorySpace::Global)
            program().snapshots.push_back(
                {static_cast<BufferId>(id), program().snapshotLaunches - 1, isAfter, buffer.after});
}

void RunSketch::launch(std::uint32_t blocks, std::uint32_t threads) {
    endLaunch();
    m_isLaunched = true;
    m_trace.launches.push_back({.kernel = "kernel",
                                .file = "sketch.cu",
                                .line = 1,
                                .config = {.grid = {blocks}, .block = {threads}},
                                .residentBlocks = blocks,
                                .firstEvent = static_cast<EventIndex>(m_trace.events.size())});
    if (m_trace.program) {
        m_trace.launches.back().place = nextPlace();
        m_trace.launches.back().launchedAt = {"sketch.cu",
                                              100 + static_cast<std::uint32_t>(m_trace.launches.size())};
        takeSnapshots(false);
    }
    ++m_time;
    for (std::uint32_t thread = 0; thread < blocks * threads; ++thread)
        log(EventKind::ThreadStart, thread, 1);
}

void RunSketch::endLaunch() {
    if (!std::exchange(m_isLaunched, false))
        return;
    const LaunchConfig config = m_trace.launches.back().config;
    ++m_time;
    for (std::uint32_t thread = 0; thread < config.grid.x * config.block.x; ++thread)
        log(EventKind::ThreadEnd, thread, 1);
    if (m_trace.program)
        takeSnapshots(true);
}

void RunSketch::log(EventKind kind, std::uint32_t thread, std::uint32_t line, Event event) {
    event.kind = kind;
    Site site{.kind = kind, .position = {"sketch.cu", line}};
    if (event.isAccess()) {
        site.sizeBytes = sizeof(int);
        site.usedBytes = 0xf;
        event.flags = kStartsRequest;
        ++m_time;
    }
    auto known = std::ranges::find(m_trace.sites, site);
    if (known == m_trace.sites.end())
        known = m_trace.sites.insert(known, site);
    Launch& launch = m_trace.launches.back();
    event.site = static_cast<SiteId>(known - m_trace.sites.begin());
    event.time = m_time;
    event.thread = ThreadId{thread};
    event.sm = static_cast<std::uint16_t>(indexOf(launch.blockOf(event.thread)) % m_trace.run.smCount);
    m_trace.events.push_back(event);
    ++launch.eventCount;
}

void RunSketch::store(std::uint32_t thread, BufferId buffer, std::size_t cell, int value,
                      std::uint32_t line) {
    const auto offset = static_cast<std::int32_t>(cell * sizeof value);
    if (Bytes& memory = m_trace.buffers[indexOf(buffer)].after.edit(); !memory.empty())
        std::memcpy(&memory[offset], &value, sizeof value);
    log(EventKind::Store, thread, line,
        {.value = static_cast<std::uint32_t>(value), .offsetBytes = offset, .buffer = buffer});
}

void RunSketch::load(std::uint32_t thread, BufferId buffer, std::size_t cell, std::uint32_t line) {
    const auto offset = static_cast<std::int32_t>(cell * sizeof(int));
    log(EventKind::Load, thread, line,
        {.value = readAs<std::uint32_t>(m_trace.buffer(buffer).after, offset),
         .offsetBytes = offset,
         .buffer = buffer});
}

RunPointer RunSketch::finish(Origin origin) {
    endLaunch();
    return analyzeRun(m_trace, origin);
}

} // namespace blockscope::test
