#include "gpu/sim/memory/printf_buffer.h"

#include "gpu/device/lost_prints.h"

namespace blockscope::sim {

void PrintfBuffer::add(std::string text) {
    m_records.push_back(std::move(text));
    if (m_records.size() * kPrintfRecordBytes <= m_capacityBytes)
        return;
    m_records.pop_front();
    ++m_lostRecords;
}

std::string PrintfBuffer::text() const {
    std::string all;
    for (const std::string& record : m_records)
        all += record;
    return all;
}

} // namespace blockscope::sim
