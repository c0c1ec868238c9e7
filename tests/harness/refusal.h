#pragma once

#include "gpu/support/error.h"

#include <gtest/gtest.h>

#include <functional>

namespace blockscope {

/// The message of the `Error` that `action` throws. The test fails if there is none, or it has no next step.
inline std::string refusalOf(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        EXPECT_NE(error.nextStep(), "") << error.what();
        return error.what();
    }
    ADD_FAILURE() << "nothing was refused";
    return {};
}

} // namespace blockscope
