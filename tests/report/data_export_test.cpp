#include "gpu/report/data_export.h"

#include "gpu/platform/child_process.h"
#include "gpu/report/csv_writer.h"
#include "gpu/run/runner.h"
#include "gpu/trace/trace_file.h"
#include "tests/cli/program_files.h"

#include <set>

namespace blockscope {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class DataExports : public testing::Test {
protected:
    static Trace simulated(const std::string& scenario, const std::string& variant = {}) {
        RunRequest request{.target = scenario, .deviceModel = "classroom"};
        if (!variant.empty())
            request.variant = variant;
        return Runner().run(request);
    }

    /// Runs `code` in the folder, with the system's Python, which is the one that has its NumPy.
    [[nodiscard]] std::string python(const std::string& code) const {
        const CommandResult result = runToEnd({{"/usr/bin/python3", "-c", code}, folder.path(), {}});
        EXPECT_TRUE(result.succeeded) << result.output;
        return result.output;
    }

    [[nodiscard]] json csvRows(const Trace& trace) const {
        exportData(trace, analyze(trace), folder.pathOf("t.csv"), {.format = DataFormat::Csv});
        return json::parse(python("import csv, json\nrows = csv.DictReader(open('t.csv', encoding='utf-8'), "
                                  "strict=True)\nprint(json.dumps(list(rows)))"));
    }

    [[nodiscard]] json perfetto(const Trace& trace, Freshness freshness = Freshness::Live) const {
        exportData(trace, analyze(trace), folder.pathOf("t.json"), {DataFormat::Perfetto, freshness});
        return json::parse(readWholeFile(folder.pathOf("t.json")));
    }

    TemporaryFolder folder;
};

std::vector<json> recordsWith(const json& records, const char* key, const json& value) {
    std::vector<json> found;
    std::ranges::copy_if(records, std::back_inserter(found),
                         [&](const json& record) { return record.contains(key) && record[key] == value; });
    return found;
}

/// Every slice lies on a named track and nests there, and the requests hold each event once.
void expectSoundTracks(const json& file, const Trace& trace) {
    const json& records = file.at("traceEvents");
    std::set<int> named;
    for (const json& record : recordsWith(records, "name", "thread_name"))
        EXPECT_TRUE(named.insert(record.at("tid").get<int>()).second);
    std::set<std::tuple<int, std::int64_t, std::int64_t>> slices;
    const auto nanoseconds = [](const json& time) { return std::llround(time.get<double>() * 1000); };
    std::size_t events = 0;
    for (const json& slice : recordsWith(records, "ph", "X")) {
        slices.emplace(slice.at("tid"), nanoseconds(slice.at("ts")), -nanoseconds(slice.at("dur")));
        if (slice.at("cat") == "request") {
            ASSERT_EQ(slice.at("args").at("event"), events);
            events += slice.at("args").at("lanes").get<std::size_t>();
        }
    }
    EXPECT_EQ(events, trace.events.size());
    std::map<int, std::vector<std::int64_t>> openUntil;
    for (const auto& [track, begin, negativeLength] : slices) {
        ASSERT_TRUE(named.contains(track));
        std::vector<std::int64_t>& ends = openUntil[track];
        while (!ends.empty() && ends.back() <= begin)
            ends.pop_back();
        ASSERT_TRUE(ends.empty() || begin - negativeLength <= ends.back()) << track << " at " << begin;
        ends.push_back(begin - negativeLength);
    }
}

TEST_F(DataExports, CsvHasARowForEachEventWithItsValues) {
    const Trace trace = simulated("lost-update");
    const json rows = csvRows(trace);
    ASSERT_EQ(rows.size(), trace.events.size());
    EXPECT_EQ(rows[0].at("source"), "Simulated, Classroom GPU, 4 SMs, staggered");
    std::vector<std::string> sums;
    for (const json& row : recordsWith(rows, "buffer", "sum"))
        sums.push_back(row.at("kind").get<std::string>() + " " + row.at("read").get<std::string>() + "/" +
                       row.at("written").get<std::string>() + " line " + row.at("line").get<std::string>());
    EXPECT_THAT(sums,
                ElementsAre("load 0/ line 11", "load 0/ line 11", "store /6 line 11", "store /22 line 11"));
    EXPECT_EQ(recordsWith(rows, "example_of", "1").size(), 2);
    EXPECT_EQ(rows.back().at("time_steps"), std::to_string(trace.events.back().time));
}

TEST_F(DataExports, CsvSpellsVectorsPartsOfCellsAndSkippedAccesses) {
    Trace trace;
    trace.buffers = {{.name = "v", .space = MemorySpace::Shared, .type = CellType::Float32, .shape = {8}}};
    trace.sites = {{EventKind::Store, 8, 255}, {EventKind::Load, 1, 1}, {EventKind::Atomic, 4, 15}};
    const auto bits = [](auto value) { return std::bit_cast<std::uint64_t>(value); };
    const auto access = [&trace](std::uint16_t site, Event event) {
        event.site = SiteId{site};
        event.kind = trace.sites[site].kind;
        trace.events.push_back(event);
    };
    access(0, {.value = bits(std::array{-1.5F, 2.F}), .offsetBytes = 8, .buffer = BufferId{0}});
    access(1, {.value = 0x2a, .offsetBytes = 9, .buffer = BufferId{0}});
    access(2, {.value = 0, .value2 = bits(std::array{3.F, 0.F}), .buffer = BufferId{0}});
    access(1, {.offsetBytes = -1, .buffer = BufferId{0}, .flags = kOutOfBounds});
    access(1, {.value = 16, .flags = kOutOfBounds});
    trace.launches = {{.eventCount = 5}};
    std::vector<std::string> shown;
    for (const json& row : csvRows(trace)) {
        shown.emplace_back();
        for (const char* column : {"cell", "offset_bytes", "read", "written", "fault"})
            shown.back() += row.at(column).get<std::string>() + "|";
    }
    EXPECT_THAT(shown, ElementsAre("2|8||[-1.5 2]||", "2|9|0x2a|||", "0|0|0|3||", "-1|-1|||out-of-bounds|",
                                   "|16|||out-of-bounds|"));
}

TEST_F(DataExports, UsersTextStaysText) {
    Trace trace = simulated("lost-update");
    trace.buffers[indexOf(trace.findBuffer("sum").value())].name = "=SUM(\"a\",\n\\b)\xff";
    trace.launches[0].kernel = "k<1, 2>";
    for (Site& site : trace.sites)
        site.position.file = "@\"x\".cu";
    const json row = recordsWith(csvRows(trace), "kind", "store").at(0);
    EXPECT_EQ(row.at("buffer"), "'=SUM(\"a\",\\x0a\\b)\\xff");
    EXPECT_EQ(row.at("kernel"), "k<1, 2>");
    EXPECT_EQ(row.at("file"), "'@\"x\".cu");
    EXPECT_EQ(csvText("\t+1;-2; @a-b"), "\"        '+1;'-2; '@a-b\"");

    const auto stores =
        recordsWith(perfetto(trace).at("traceEvents"), "name", "store =SUM(\"a\",\n\\b)\uFFFD");
    EXPECT_EQ(stores.at(0).at("args").at("line"), "@\"x\".cu:11");
}

TEST_F(DataExports, PerfettoHasTracksFindingsAndAnArrowBetweenEachPair) {
    const Trace trace = simulated("block-swap");
    const Analysis analysis = analyze(trace);
    const json file = perfetto(trace);
    const json& records = file.at("traceEvents");
    expectSoundTracks(file, trace);
    std::vector<std::string> groups;
    for (const json& record : recordsWith(records, "name", "process_name"))
        groups.push_back(record.at("args").at("name"));
    EXPECT_THAT(groups, ElementsAre(sourceLabel(trace.run, Freshness::Live), "SM 0", "SM 1", "SM 2", "SM 3"));
    EXPECT_EQ(file.at("otherData").at("result"), resultSummary(analysis));
    EXPECT_EQ(recordsWith(records, "cat", "block").size(), 4);
    EXPECT_EQ(recordsWith(records, "ph", "i").at(0).at("args").at("message"),
              analysis.findings.at(0).message);

    const std::vector<json> ends = recordsWith(records, "id", 1);
    const std::vector<json> examples = recordsWith(records, "cat", "example");
    ASSERT_EQ(ends.size(), 2);
    for (const std::size_t end : {0, 1}) {
        EXPECT_EQ(ends[end].at("ph"), end == 0 ? "s" : "f");
        EXPECT_EQ(ends[end].at("ts"), trace.events[analysis.findings[0].example.at(end)].time);
        EXPECT_EQ(ends[end].at("tid"), examples.at(end).at("tid"));
    }
    EXPECT_NE(ends[0].at("pid"), ends[1].at("pid"));
}

TEST_F(DataExports, PerfettoUsesASlotAgainAndKeepsTiedGpuTimesNested) {
    Trace trace = Runner().run({.target = "lost-update",
                                .variant = "tree",
                                .parameters = {{"blocks", 40}, {"threads", 64}},
                                .deviceModel = "geforce-8500gt"});
    const json file = perfetto(trace);
    expectSoundTracks(file, trace);
    std::set<int> slots;
    for (const json& block : recordsWith(file.at("traceEvents"), "cat", "block"))
        slots.insert(block.at("tid").get<int>());
    EXPECT_LE(slots.size(), trace.launches[0].residentBlocks);
    EXPECT_GE(recordsWith(file.at("traceEvents"), "cat", "wait").size(), 40);

    trace.run = {.backend = Backend::Gpu, .device = "A GPU", .smCount = 2, .timerTick = 32};
    for (Event& event : trace.events)
        event.time = 1000 + event.time / 5 * 32;
    const json recorded = perfetto(trace, Freshness::Recorded);
    expectSoundTracks(recorded, trace);
    EXPECT_EQ(recorded.at("otherData").at("source"), "Recording · A GPU · 2 SMs");
    EXPECT_EQ(recordsWith(recorded.at("traceEvents"), "cat", "request").back().at("ts"),
              static_cast<double>(trace.events.back().time) / 1000);
}

TEST_F(DataExports, ALaunchWithNoEventsStillGivesItsFinding) {
    Trace trace;
    trace.launches = {{.kernel = "k", .end = LaunchEnd::Refused, .detail = "too large"}};
    const json file = perfetto(trace);
    expectSoundTracks(file, trace);
    EXPECT_EQ(recordsWith(file.at("traceEvents"), "cat", "finding").at(0).at("args").at("kind"),
              "launch-error");
    EXPECT_EQ(csvRows(trace).size(), 0);
}

TEST_F(DataExports, CancelledInMidFileLeavesTheOldFileAlone) {
    const Trace trace = simulated("block-swap");
    folder.write("t.csv", "old");
    std::stop_source stop;
    double share = 0;
    const auto progress = [&](double done) {
        share = done;
        stop.request_stop();
    };
    EXPECT_THROW(
        exportData(trace, {}, folder.pathOf("t.csv"), {.stop = stop.get_token(), .progress = progress}),
        Cancelled);
    EXPECT_THAT(share, AllOf(testing::Gt(0), testing::Lt(1)));
    EXPECT_THAT(filesEndingIn(folder.path(), ""), ElementsAre("t.csv"));
    EXPECT_EQ(readWholeFile(folder.pathOf("t.csv")), "old");
}

TEST_F(DataExports, TheCommandLineWritesTheSameFromARunAndFromItsTrace) {
    const auto cli = [this](std::vector<std::string> words) {
        return runCliIn(folder.path(), std::move(words));
    };
    EXPECT_EQ(cli({"run", "lost-update", "--backend", "sim", "-o", "t.bstrace", "--csv", "run.csv",
                   "--perfetto", "run.json"})
                  .status,
              1);
    EXPECT_EQ(cli({"report", "t.bstrace", "--csv", "file.csv", "--perfetto", "file.json"}).status, 1);
    EXPECT_EQ(readWholeFile(folder.pathOf("run.csv")), readWholeFile(folder.pathOf("file.csv")));
    EXPECT_EQ(json::parse(readWholeFile(folder.pathOf("run.json"))),
              perfetto(loadTrace(folder.pathOf("t.bstrace"))));
    EXPECT_EQ(readWholeFile(folder.pathOf("run.json")), readWholeFile(folder.pathOf("file.json")));

    EXPECT_THAT(cli({"report", "t.bstrace", "--csv", "t.bstrace"}).err, HasSubstr("would overwrite"));
    EXPECT_THAT(cli({"run", "lost-update", "--perfetto", "lab.cu"}).err, HasSubstr("would overwrite"));
    EXPECT_THAT(cli({"report", "t.bstrace", "--csv", "none/t.csv"}).err, HasSubstr("cannot write"));
}

TEST_F(DataExports, NumPyOpensATraceWithAViewAsTheManualShows) {
    const Trace trace = simulated("block-swap");
    saveTrace(trace, folder.pathOf("swap.bstrace"), {"cell = 3\n"});
    const std::string manual = readWholeFile(testFolder("../docs") / "formats.md");
    const std::size_t begin = manual.find("import json, numpy");
    const std::string example = manual.substr(begin, manual.find("```", begin) - begin);
    const Buffer& first = trace.buffers.at(0);
    EXPECT_THAT(python(example + "print(trace['buffer0_after'].flat[5], trace['view.toml'])"),
                AllOf(testing::StartsWith(
                          std::to_string(std::ranges::count(trace.events, EventKind::Store, &Event::kind)) +
                          " " + first.name + " ("),
                      HasSubstr("\n" + cellText(first.type, first.after, 5) + " b'cell = 3\\n'")));
}

} // namespace
} // namespace blockscope
