#pragma once

#include <stdexcept>
#include <string>

namespace blockscope {

/// Bad input, or something that could not be done. It says where, what, and what to do next.
class Error : public std::runtime_error {
public:
    /// `where` is a place such as "scenario.toml:12", or empty.
    Error(const std::string& where, const std::string& problem, std::string nextStep);
    Error(const std::string& problem, std::string nextStep);

    /// The place and the problem, without the next step. `what()` has all three.
    [[nodiscard]] const std::string& cause() const { return m_cause; }
    [[nodiscard]] const std::string& nextStep() const { return m_nextStep; }

private:
    std::string m_cause;
    std::string m_nextStep;
};

/// Thrown by long calls whose stop token was triggered. It is no failure: nobody wants the result any more.
class Cancelled : public std::runtime_error {
public:
    Cancelled() : std::runtime_error("cancelled") {}
};

} // namespace blockscope
