#include "gpu/support/error.h"

namespace blockscope {

Error::Error(const std::string& where, const std::string& problem, std::string nextStep)
    : Error(where.empty() ? problem : where + ": " + problem, std::move(nextStep)) {}

Error::Error(const std::string& problem, std::string nextStep)
    : std::runtime_error(nextStep.empty() ? problem : problem + "\n" + nextStep), m_cause(problem),
      m_nextStep(std::move(nextStep)) {}

} // namespace blockscope
