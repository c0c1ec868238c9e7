#pragma once

#include "gpu/analysis/analysis.h"

namespace blockscope::proof {

/// An access or a fence. Steps on one line must agree in all that a `Site` holds.
struct Step {
    std::uint32_t line = 0;
    EventKind kind = EventKind::Load;
    BufferId buffer = kNoBuffer;
    std::int32_t offsetBytes = 0;
    /// Every byte that it writes gets this value.
    std::uint8_t value = 1;
    Ordering ordering = Ordering::Weak;
    Scope scope = Scope::Device;
    std::uint8_t sizeBytes = 4;
    /// Every block has one thread.
    std::uint32_t block = 0;
    bool resultIsUsed = true;
    std::uint8_t flags = 0;
};

/// Builds the trace of a program call by call. No stream waits for another unless it is told to.
class ProgramSketch {
public:
    ProgramSketch();

    /// Of 4-byte cells, and with no contents unless `Trace::buffers` is given some.
    BufferId allocate(const std::string& name, std::uint64_t cells, bool initialized = true);
    Launch& launch(const std::string& kernel, std::uint32_t stream, const std::vector<Step>& steps,
                   std::uint32_t blocks = 1);
    Transfer& copyTo(BufferId buffer, std::uint64_t offsetBytes, std::uint64_t sizeBytes,
                     std::uint32_t stream = 0);
    Transfer& copyFrom(BufferId buffer, std::uint64_t offsetBytes, std::uint64_t sizeBytes,
                       std::uint32_t stream = 0);
    Transfer& readOnHost(BufferId buffer, std::uint64_t offsetBytes, std::uint64_t sizeBytes);
    /// cudaEventRecord on `other`, and cudaStreamWaitEvent on `stream`.
    void makeWait(std::uint32_t stream, std::uint32_t other);
    void synchronize(std::uint32_t stream);
    void synchronize() { m_settled = m_issued; }

    [[nodiscard]] ProgramRun& program() { return *m_program; }

    Trace trace;
    /// Where the next launch or transfer is in the source.
    std::uint32_t hostLine = 100;

private:
    using Marks = std::map<std::uint32_t, std::uint32_t>;

    StreamPlace issue(std::uint32_t stream);
    SiteId siteOf(const Step& step);

    ProgramRun* m_program;
    std::map<std::uint32_t, SiteId> m_sites;
    std::map<std::uint32_t, Marks> m_streams;
    Marks m_host;
    std::uint32_t m_issued = 0;
    std::uint32_t m_settled = 0;
};

} // namespace blockscope::proof
