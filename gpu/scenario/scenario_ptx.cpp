#include "gpu/scenario/scenario_ptx.h"

#include "gpu/compile/compiler.h"

namespace blockscope {
namespace {

std::string fingerprintLine(const Scenario& scenario, Build build) {
    return "// Generated from " + scenario.source.name + ", " + std::string(nameOf(build)) +
           ", fingerprint " + compileFingerprint(scenario.source, build, scenario.headers) + "\n";
}

} // namespace

std::string storedPtxName(Build build) {
    return std::string(nameOf(build)) + ".ptx";
}

bool hasCurrentPtx(const Scenario& scenario, Build build) {
    const auto stored = scenario.storedPtx.find(build);
    return stored != scenario.storedPtx.end() && stored->second.starts_with(fingerprintLine(scenario, build));
}

std::string generatePtx(const Scenario& scenario, Build build) {
    return fingerprintLine(scenario, build) + compileToPtx(scenario.source, build, scenario.headers);
}

std::string ptxFor(const Scenario& scenario, Build build) {
    if (scenario.isPtx())
        return scenario.source.text;
    return hasCurrentPtx(scenario, build) ? scenario.storedPtx.at(build) : generatePtx(scenario, build);
}

} // namespace blockscope
