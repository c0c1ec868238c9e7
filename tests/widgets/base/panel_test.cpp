#include "tests/widgets/user_actions.h"
#include "widgets/base/panel.h"

#include <QLabel>

namespace blockscope::test {
namespace {

class CountingPanel : public Panel {
public:
    CountingPanel() { setTitle("A title that is far too long to stand beside the tabs of a narrow panel"); }

    int layoutRequests = 0;

protected:
    bool event(QEvent* event) override {
        layoutRequests += event->type() == QEvent::LayoutRequest ? 1 : 0;
        return Panel::event(event);
    }
};

TEST(Panel, ComesToRestWithNoRoomForItsTitle) {
    CountingPanel panel;
    panel.setTabs(new QLabel("Tabs"));
    panel.setFixedSize(300, 200);
    panel.show();
    const auto countRequests = [&panel] {
        for (int round = 0; round < 20; ++round)
            QCoreApplication::sendPostedEvents();
        return std::exchange(panel.layoutRequests, 0);
    };
    countRequests();
    EXPECT_EQ(panel.title(), "");
    EXPECT_EQ(countRequests(), 0);
}

} // namespace
} // namespace blockscope::test
