#include "tests/gui/inspection.h"
#include "tests/gui/window_fixture.h"
#include "widgets/heatmap/heatmap_memory.h"
#include "widgets/heatmap/heatmap_panel.h"
#include "widgets/model/selection.h"

namespace blockscope::test {
namespace {

using namespace testing;

class HeatmapScenarios : public WindowFixture {
protected:
    void pickMode(const QString& mode) {
        clickButton(*child<HeatmapPanel>(window), mode);
        settle(window);
    }

    [[nodiscard]] QStringList legend() const { return child<ChipFlow>(window, "heatmapLegend")->texts(); }
    [[nodiscard]] QString toolTipOf(std::size_t cell) const {
        return toolTipAt(child<HeatmapPlot>(window), heatmap().panes.at(0).boxOf(cell).center().toPoint());
    }
};

TEST_F(HeatmapScenarios, JustBeforeEachLoadMemoryHoldsWhatThatLoadGot) {
    for (const char* scenario :
         {"scratch-reuse", "block-swap", "tile-reuse", "histogram", "scan", "spin-lock"}) {
        open(simulated(scenario));
        const RunPointer run = heatmap().run;
        const Trace& trace = run->trace;
        HeatmapIndex index(run);
        int compared = 0;
        for (EventIndex at = 1; at < trace.events.size(); at += 1 + trace.events.size() / 400) {
            const Event& load = trace.events[at];
            const std::optional<BufferCopy> copy = run->copyOf(at);
            if (!copy || !load.reads() || !load.touchesMemory())
                continue;
            const MemoryAtMoment memory(index, *copy, Moment::after(at - 1, trace.events[at - 1]), {});
            forEachCellUsed(trace, load, [&](std::size_t cell) {
                if (const CellNow now = memory.at(cell); now.value == CellNow::Value::Known) {
                    EXPECT_EQ(now.bits, CellBits::of(trace, load, cell, {load.value, load.value2}).bits)
                        << scenario << ", event " << at;
                    ++compared;
                }
            });
        }
        EXPECT_GT(compared, 20) << scenario;
    }
}

TEST_F(HeatmapScenarios, WhatIsClaimedWithoutTrustingTheOrderOfTheLogAgreesWithTheTrueOrder) {
    int doubted = 0;
    for (const char* scenario : {"scratch-reuse", "block-swap", "histogram", "scan", "spin-lock"}) {
        open(simulated(scenario));
        HeatmapIndex truth(heatmap().run);
        Trace trace = truth.run()->trace;
        trace.run.backend = Backend::Gpu;
        HeatmapIndex recording(analyzeRun(trace, Origin::File));
        for (std::uint64_t tenth = 1; tenth < 10; ++tenth) {
            const Moment moment = Moment::at(trace.events.back().time * tenth / 10);
            for (const auto& entry : truth.run()->analysis.cells) {
                const MemoryAtMoment exact(truth, entry.first, moment, {});
                const MemoryAtMoment careful(recording, entry.first, moment, {});
                for (std::size_t cell = 0; cell < entry.second.cells.size(); cell += 7) {
                    const CellNow now = careful.at(cell);
                    doubted += now.value == CellNow::Value::InDoubt ? 1 : 0;
                    ASSERT_TRUE(now.value != CellNow::Value::Known || now.bits == exact.at(cell).bits)
                        << scenario;
                    ASSERT_TRUE(now.facts.candidates != 1 || now.facts.writer == exact.at(cell).facts.writer)
                        << scenario;
                }
            }
        }
    }
    EXPECT_GT(doubted, 0);
}

TEST_F(HeatmapScenarios, NoPanelIsCutOffOrCoversAnotherInAnyMode) {
    for (const char* scenario : {"tile-reuse", "producer-consumer", "last-block"}) {
        open(simulated(scenario));
        for (const char* mode :
             {"Value", "Written by", "Read from", "Writes", "Wrong", "Races", "Never written"}) {
            SCOPED_TRACE(std::string(scenario) + ", " + mode);
            pickMode(mode);
            QRegion taken;
            for (const std::vector<HeatmapPane>* panels : {&heatmap().panes, &heatmap().neighbors}) {
                for (const HeatmapPane& panel : *panels) {
                    EXPECT_TRUE(child<HeatmapPlot>(window)->rect().contains(panel.area));
                    EXPECT_FALSE(taken.intersects(panel.area));
                    taken += panel.area;
                }
            }
            EXPECT_THAT(heatmap().neighbors, Not(IsEmpty()));
            EXPECT_THAT(layoutFaults(*child<HeatmapPanel>(window)), IsEmpty());
        }
    }
}

TEST_F(HeatmapScenarios, ReadFromShowsThatHalvesCameFromThePartnerOrFromCellsThatNobodyHadFilled) {
    open(simulated("block-swap", "geforce-8500gt"));
    pickMode("Read from");

    EXPECT_THAT(toolTipOf(256), Says("From block 0."));
    EXPECT_THAT(toolTipOf(768), Says("no block had written yet"));
    EXPECT_THAT(toolTipOf(2048 + 256), Says("From block 0."));
    EXPECT_THAT(legend(), Contains(Says("no block had written yet: 1,024")));
}

TEST_F(HeatmapScenarios, ReadFromShowsThatACopyThroughSharedScratchHoldsOtherBlocksData) {
    open(simulated("scratch-reuse"));
    pickMode("Read from");
    const HeatmapPane& b = heatmap().panes.at(0);
    const Buffer& buffer = heatmap().run->trace.buffer(b.copy.buffer);
    ASSERT_EQ(buffer.name, "b");

    // The input counts up, so a value tells which block's part it is of.
    for (std::size_t cell = 0; cell < b.grid.cells; ++cell) {
        const auto block =
            static_cast<std::size_t>(cellValue(buffer.type, buffer.after, cell)) / b.grid.columns;
        ASSERT_EQ(
            b.colors.pixel(static_cast<int>(cell % b.grid.columns), static_cast<int>(cell / b.grid.columns)),
            theme().blocks.at(block).rgb())
            << cell;
    }
    ASSERT_THAT(heatmap().neighbors,
                ElementsAre(Field(&HeatmapPane::caption, "a"), Field(&HeatmapPane::caption, "scratch")));
    EXPECT_THAT(toolTipAt(child<HeatmapPlot>(window), heatmap().neighbors[1].area.center()),
                Says("From a, by block"));
}

TEST_F(HeatmapScenarios, NeverWrittenShowsTheRowsThatAreScannedThoughNothingFilledThem) {
    open(simulated("shared-fill"));
    pickMode("Never written");

    EXPECT_THAT(legend(), IsSupersetOf({"read, though never written: 8,192", "written: 8,192"}));
}

} // namespace
} // namespace blockscope::test
