#include "tests/analysis/program_sketch.h"

namespace blockscope::proof {
namespace {

/// Host code is on no stream that anything else uses.
constexpr std::uint32_t kHostStream = 1000000;

void joinMarks(std::map<std::uint32_t, std::uint32_t>& marks,
               const std::map<std::uint32_t, std::uint32_t>& more) {
    for (const auto& [stream, below] : more)
        marks[stream] = std::max(marks[stream], below);
}

} // namespace

ProgramSketch::ProgramSketch() : m_program(&trace.program.emplace()) {
    trace.run.smCount = 1;
    trace.sites = {{.kind = EventKind::ThreadStart}, {.kind = EventKind::ThreadEnd}};
}

BufferId ProgramSketch::allocate(const std::string& name, std::uint64_t cells, bool initialized) {
    trace.buffers.push_back({.name = name, .shape = {cells}, .initialized = initialized});
    return static_cast<BufferId>(trace.buffers.size() - 1);
}

StreamPlace ProgramSketch::issue(std::uint32_t stream) {
    Marks& marks = m_streams[stream];
    joinMarks(marks, m_host);
    StreamPlace place{StreamId{stream}, m_issued++, m_settled};
    for (const auto& [other, below] : marks)
        if (below > m_settled)
            place.after.push_back({StreamId{other}, below});
    marks[stream] = m_issued;
    return place;
}

SiteId ProgramSketch::siteOf(const Step& step) {
    const auto [entry, isNew] = m_sites.try_emplace(step.line, static_cast<SiteId>(trace.sites.size()));
    if (isNew)
        trace.sites.push_back({.kind = step.kind,
                               .sizeBytes = step.sizeBytes,
                               .usedBytes = static_cast<std::uint16_t>((1U << step.sizeBytes) - 1),
                               .ordering = step.ordering,
                               .scope = step.scope,
                               .position = {"main.cu", step.line},
                               .resultIsUsed = step.resultIsUsed});
    return entry->second;
}

Launch& ProgramSketch::launch(const std::string& kernel, std::uint32_t stream, const std::vector<Step>& steps,
                              std::uint32_t blocks) {
    const auto first = static_cast<EventIndex>(trace.events.size());
    const auto addToAll = [&](EventKind kind, SiteId site) {
        for (std::uint32_t block = 0; block < blocks; ++block)
            if (!trace.run.loggedBlocks || trace.run.loggedBlocks->holds(BlockId{block}))
                trace.events.push_back({.thread = ThreadId{block}, .site = site, .kind = kind});
    };
    addToAll(EventKind::ThreadStart, SiteId{0});
    for (const Step& step : steps) {
        const std::uint64_t bytes = step.value * 0x0101010101010101U;
        trace.events.push_back({.value = step.kind == EventKind::Store ? bytes : 0,
                                .value2 = step.flags == 0 ? bytes : 0,
                                .thread = ThreadId{step.block},
                                .offsetBytes = step.offsetBytes,
                                .site = siteOf(step),
                                .buffer = step.buffer,
                                .kind = step.kind,
                                .flags = step.flags});
    }
    addToAll(EventKind::ThreadEnd, SiteId{1});
    return trace.launches.emplace_back(
        Launch{.kernel = kernel,
               .file = "main.cu",
               .line = 1,
               .config = {.grid = {blocks}},
               .firstEvent = first,
               .eventCount = static_cast<std::uint32_t>(trace.events.size() - first),
               .launchedAt = {"main.cu", hostLine++},
               .place = issue(stream)});
}

Transfer& ProgramSketch::copyFrom(BufferId buffer, std::uint64_t offsetBytes, std::uint64_t sizeBytes,
                                  std::uint32_t stream) {
    return m_program->transfers.emplace_back(
        Transfer{.call = "cudaMemcpyAsync",
                 .position = {"main.cu", hostLine++},
                 .buffer = buffer,
                 .offsetBytes = offsetBytes,
                 .rowBytes = sizeBytes,
                 .launchesBefore = static_cast<std::uint32_t>(trace.launches.size()),
                 .place = issue(stream)});
}

Transfer& ProgramSketch::copyTo(BufferId buffer, std::uint64_t offsetBytes, std::uint64_t sizeBytes,
                                std::uint32_t stream) {
    Transfer& transfer = copyFrom(buffer, offsetBytes, sizeBytes, stream);
    transfer.writes = true;
    return transfer;
}

Transfer& ProgramSketch::readOnHost(BufferId buffer, std::uint64_t offsetBytes, std::uint64_t sizeBytes) {
    Transfer& transfer = copyFrom(buffer, offsetBytes, sizeBytes, kHostStream);
    transfer.call.clear();
    return transfer;
}

void ProgramSketch::makeWait(std::uint32_t stream, std::uint32_t other) {
    joinMarks(m_streams[stream], Marks(m_streams[other]));
}

void ProgramSketch::synchronize(std::uint32_t stream) {
    joinMarks(m_host, m_streams[stream]);
}

} // namespace blockscope::proof
