#include "gpu/sim/printf_buffer.h"

namespace blockscope::sim {
namespace {

std::uint64_t recordBytes(const PrintedText& printed) {
    return 128 + printed.argumentBytes;
}

} // namespace

void PrintfBuffer::add(PrintedText printed) {
    m_usedBytes += recordBytes(printed);
    m_records.push_back(std::move(printed));
    for (; m_usedBytes > m_capacityBytes; ++m_lostRecords) {
        m_usedBytes -= recordBytes(m_records.front());
        m_records.pop_front();
    }
}

std::string PrintfBuffer::text() const {
    std::string all;
    for (const PrintedText& record : m_records)
        all += record.text;
    return all;
}

} // namespace blockscope::sim
