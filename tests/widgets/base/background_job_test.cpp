#include "gpu/support/error.h"
#include "tests/widgets/user_actions.h"

#include <future>

namespace blockscope::test {
namespace {

TEST(BackgroundJob, TheNewestWorkWinsAndStopsTheOlder) {
    QObject root;
    auto* job = new BackgroundJob(&root);
    const auto started = std::make_shared<std::promise<void>>();
    std::vector<int> delivered;
    const auto deliver = [&delivered](int result) { delivered.push_back(result); };
    job->start(
        [started](const std::stop_token& stop) {
            std::promise<void> stopped;
            const std::stop_callback onStop(stop, [&stopped] { stopped.set_value(); });
            started->set_value();
            stopped.get_future().wait();
            return 1;
        },
        deliver);
    started->get_future().wait();
    job->start([](const std::stop_token& /*stop*/) { return 2; }, deliver);
    settle(root);
    EXPECT_THAT(delivered, testing::ElementsAre(2));
}

TEST(BackgroundJob, AnErrorComesBackWithItsNextStep) {
    QObject root;
    auto* job = new BackgroundJob(&root);
    Problem heard;
    QObject::connect(job, &BackgroundJob::failed, &root,
                     [&heard](const Problem& problem) { heard = problem; });
    job->start([](const std::stop_token& /*stop*/) -> int { throw Error("it broke", "Mend it."); },
               [](int /*result*/) { ADD_FAILURE() << "delivered"; });
    settle(root);
    EXPECT_THAT(heard.cause, Says("it broke"));
    EXPECT_EQ(heard.nextStep, "Mend it.");
}

} // namespace
} // namespace blockscope::test
