#include "app/gui/export/export_sign.h"
#include "app/session/scheduler/manual_schedule.h"
#include "app/session/settings/appearance.h"
#include "app/session/workspace/presentation.h"
#include "gpu/scenario/scenario_copy.h"
#include "gpu/trace/trace_file.h"
#include "tests/gui/random_user.h"
#include "tests/gui/window_fixture.h"
#include "tests/harness/processes.h"
#include "tests/harness/temporary_folder.h"
#include "widgets/model/arrangement.h"

#include <QClipboard>
#include <QPixmapCache>
#include <QThreadPool>

#include <iostream>

#include <malloc.h>

#ifdef __SANITIZE_ADDRESS__
// g++ ships no header that declares it.
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();
#endif

namespace blockscope::test {
namespace {

using namespace testing;

/// What the window holds.
struct Footprint {
    double heapMegabytes = 0;
    qsizetype widgets = 0;
    qsizetype descriptors = 0;
    std::size_t processes = 0;
};

std::size_t heapBytesInUse() {
#ifdef __SANITIZE_ADDRESS__
    return __sanitizer_get_current_allocated_bytes();
#else
    return mallinfo2().uordblks + mallinfo2().hblkhd;
#endif
}

int numberFromEnvironment(const char* variable, int usual) {
    return qEnvironmentVariableIsSet(variable) ? qEnvironmentVariableIntValue(variable) : usual;
}

class RandomActions : public WindowFixture {
protected:
    RandomActions() {
        QObject::connect(&workspace, &Workspace::failed, [](const Problem& problem) {
            std::cout << "  " << problem.cause.left(150).simplified().toStdString() << std::endl;
            EXPECT_THAT(problem.cause + problem.nextStep,
                        Not(AnyOf(Says("process that runs the kernels"), Says("fault in Blockscope"))));
        });
        open(simulated("lost-update"));
        saveTrace(workspace.selection()->run()->trace, folder.pathOf("run.bstrace"));
        copyBuiltInScenario("block-swap", {}, folder.pathOf("own"));
        folder.write("lab.cu",
                     "#include <cstdio>\n"
                     "__global__ void shift(int* a) { a[threadIdx.x] = a[threadIdx.x + 1]; }\n"
                     "int main() {\n    int* a;\n    cudaMalloc(&a, 256);\n    cudaMemset(a, 1, 128);\n"
                     "    for (int i = 1; i < 4; ++i) shift<<<i, 64>>>(a);\n    puts(\"done\");\n}\n");
    }

    /// Back to the first picture, which must still be right.
    Footprint footprintAtRest() {
        for (QDialog* dialog : window.findChildren<QDialog*>())
            dialog->close();
        for (ExportSign* sign : window.findChildren<ExportSign*>())
            sign->deleteLater();
        workspace.cancel();
        if (workspace.presentation()->isOn())
            workspace.presentation()->stop();
        if (workspace.manual()->isActive())
            workspace.manual()->stop();
        workspace.comparison()->stop();
        workspace.appearance()->choose({});
        workspace.arrangement()->setPanels({});
        workspace.arrangement()->setShares({});
        workspace.arrangement()->setShows(Extra::Sidebar, true);
        window.resize(1280, 720);
        open(simulated("lost-update"));
        EXPECT_EQ(workspace.selection()->run()->trace.subject.scenario, "lost-update");
        EXPECT_FALSE(showsProblem()) << textOf("cause").toStdString();
        QApplication::clipboard()->clear();
        QPixmapCache::clear();
        QThreadPool::globalInstance()->waitForDone();
        awaitPicture();
        return {static_cast<double>(heapBytesInUse()) / 1e6, QApplication::allWidgets().size(),
                QDir("/proc/self/fd").count(), descendantsOf(getpid()).size()};
    }

    TemporaryFolder folder;
};

TEST_F(RandomActions, CrashNothingAndLeaveNothingBehind) {
    constexpr int kRounds = 10;
    const int count = numberFromEnvironment("BLOCKSCOPE_ACTIONS", 100);
    const int seed = numberFromEnvironment("BLOCKSCOPE_ACTIONS_SEED", 1);
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomUser user(&window, &workspace, folder.path(), seed);
    std::vector<Footprint> footprints;
    for (int round = 1; round <= kRounds; ++round) {
        user.act(count / kRounds);
        const Footprint& now = footprints.emplace_back(footprintAtRest());
        std::cout << "At rest after " << count / kRounds * round << " actions: " << now.heapMegabytes
                  << " MB of heap, " << now.widgets << " widgets, " << now.descriptors << " descriptors, "
                  << now.processes << " processes" << std::endl;
    }
    // Qt's caches of fonts and the like fill in the first half. The margins are for what is first used later.
    const Footprint& half = footprints.at(kRounds / 2 - 1);
    EXPECT_LT(footprints.back().heapMegabytes, half.heapMegabytes + 16);
    EXPECT_LT(footprints.back().widgets, half.widgets + 200);
    EXPECT_LT(footprints.back().descriptors, half.descriptors + 30);
    // Three servers, each with the shell that cleans up after it.
    EXPECT_LE(footprints.back().processes, half.processes + 3 * 2);
}

} // namespace
} // namespace blockscope::test
