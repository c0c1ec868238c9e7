#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

namespace blockscope {

/// Asks work to stop when `outer` does, or once the time is over.
class TimedStop {
public:
    TimedStop(const std::stop_token& outer, std::chrono::duration<double> allowed)
        : m_forward(outer, [this] { m_source.request_stop(); }),
          m_timer([this, allowed](const std::stop_token& done) {
              std::mutex mutex;
              std::unique_lock lock(mutex);
              std::condition_variable_any().wait_for(lock, done, allowed, [] { return false; });
              m_source.request_stop();
          }) {}

    [[nodiscard]] std::stop_token token() const { return m_source.get_token(); }

private:
    std::stop_source m_source;
    std::stop_callback<std::function<void()>> m_forward;
    std::jthread m_timer;
};

} // namespace blockscope
