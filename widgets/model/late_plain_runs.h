#pragma once

#include "gpu/trace/trace.h"

#include <mutex>

namespace blockscope {

/// The count of a GPU run's plain runs, where those are made after its picture. Any thread may use it.
class LatePlainRuns {
public:
    /// Empty while they are awaited.
    [[nodiscard]] std::optional<PlainRuns> count() const {
        const std::scoped_lock lock(m_mutex);
        return m_count;
    }

    void settle(const PlainRuns& count) {
        const std::scoped_lock lock(m_mutex);
        m_count = count;
    }

private:
    mutable std::mutex m_mutex;
    std::optional<PlainRuns> m_count;
};

} // namespace blockscope
