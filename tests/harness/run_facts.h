#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/cuda/gpu_device.h"

#include <gtest/gtest.h>

#include <set>

namespace blockscope {

/// By name, so that a failure is readable.
inline std::set<std::string_view> kindsFoundBy(const Analysis& analysis) {
    std::set<std::string_view> kinds;
    for (const Finding& finding : analysis.findings)
        kinds.insert(nameOf(finding.kind));
    return kinds;
}

inline std::vector<double> finalValues(const Trace& trace, std::string_view name) {
    std::vector<double> values;
    for (const Buffer& buffer : trace.buffers)
        for (std::size_t cell = 0; buffer.name == name && cell < buffer.cellCount(); ++cell)
            values.push_back(cellValue(buffer.type, buffer.after, cell));
    return values;
}

/// A fixture whose tests skip on a machine with no GPU.
template <typename Base = testing::Test>
class NeedsGpu : public Base {
protected:
    void SetUp() override {
        if (!gpuStatus().device)
            GTEST_SKIP() << gpuStatus().problem;
    }
};

} // namespace blockscope
