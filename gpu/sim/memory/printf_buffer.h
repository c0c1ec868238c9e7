#pragma once

#include <cstdint>
#include <deque>
#include <string>

namespace blockscope::sim {

/// A device's printf buffer: a ring that is emptied when the launch ends, and overwrites its oldest records.
class PrintfBuffer {
public:
    explicit PrintfBuffer(std::uint64_t capacityBytes) : m_capacityBytes(capacityBytes) {}

    void add(std::string text);
    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::uint64_t lostRecords() const { return m_lostRecords; }

private:
    std::uint64_t m_capacityBytes;
    std::uint64_t m_lostRecords = 0;
    std::deque<std::string> m_records;
};

} // namespace blockscope::sim
