#include "gpu/platform/child_process.h"

#include <gtest/gtest.h>

namespace blockscope {
namespace {

TEST(ChildProcess, TakesMoreInputThanAPipeHoldsWhileItWrites) {
    const std::string text(1 << 20, 'x');
    ChildProcess child({{"sh", "-c", "echo problem >&2; head -c 1048576; exit 3"}});
    child.send(text);
    EXPECT_EQ(child.awaitEnd().status, 3);
    EXPECT_TRUE(child.output() == text);
    EXPECT_EQ(child.errorOutput(), "problem\n");
}

TEST(ChildProcess, SendingToOneThatHasEndedDoesNoHarm) {
    ChildProcess child({{"true"}});
    EXPECT_TRUE(child.awaitEnd().succeeded());
    child.send(std::string(1 << 20, 'x'));
    EXPECT_FALSE(child.exchange({}).input);
}

} // namespace
} // namespace blockscope
