// Prints the rows of docs/performance.md that concern the window, which opens off screen at 1600 x 900.
// Usage, from the repository's root: blockscope-window-bench [sliders [SCENARIO...]] [frames] [paste
// [FILE.cu]], or blockscope-window-bench FILE.cu [-DNAME...]. A program is timed alone, since the peak of
// memory is that of the process.
#include "app/gui/window/main_window.h"
#include "app/gui/window/setting_slider.h"
#include "app/session/run/compile_ahead.h"
#include "app/session/run/run_channel.h"
#include "app/session/run/runs_ahead.h"
#include "app/session/workspace/workspace.h"
#include "gpu/compile/nvrtc.h"
#include "gpu/platform/text_encoding.h"
#include "gpu/platform/this_process.h"
#include "gpu/platform/whole_file.h"
#include "gpu/support/error.h"
#include "widgets/heatmap/heatmap_plot.h"
#include "widgets/model/arrangement.h"
#include "widgets/model/playback.h"
#include "widgets/timeline/timeline_plot.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QFile>
#include <QSlider>
#include <QUuid>
#include <QWheelEvent>

#include <QDeadlineTimer>
#include <cstdio>

namespace blockscope {
namespace {

constexpr int kSamples = 60;
/// What takes longer than this in all is done less often, but at least `kFewestSamples` times.
constexpr std::chrono::seconds kTimeForSamples{3};
constexpr int kFewestSamples = 8;
/// A hand that drags a slider over 30 stops a second.
constexpr std::chrono::milliseconds kTimeForAStop{33};

struct Times {
    double medianMs = 0;
    double slowMs = 0;

    static Times of(std::vector<double> samples) {
        std::ranges::sort(samples);
        return {samples.at(samples.size() / 2), samples.at((samples.size() * 95 - 1) / 100)};
    }
};

class BenchWindow {
public:
    BenchWindow() {
        QObject::connect(&workspace, &Workspace::failed,
                         [this](const Problem& problem) { m_problem = problem; });
        window.resize(1600, 900);
        window.show();
    }

    void open(const RunRequest& request) {
        workspace.start(request);
        while (!workspace.form()->plan() && !m_problem)
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        awaitPicture();
    }

    /// From the start of `act(sample)` until all that it led to is painted: the median and the 95th
    /// percentile. `prepare` is not timed.
    Times time(
        const std::function<void(int)>& act, const std::function<void()>& prepare = [] {}) {
        std::vector<double> times;
        const QDeadlineTimer enough(kTimeForSamples);
        for (int sample = 0; sample < (enough.hasExpired() ? kFewestSamples : kSamples); ++sample) {
            prepare();
            QElapsedTimer clock;
            clock.start();
            act(sample);
            awaitPicture(true);
            times.push_back(static_cast<double>(clock.nsecsElapsed()) / 1e6);
        }
        return Times::of(std::move(times));
    }

    void awaitPicture(bool takesPreview = false) {
        const auto isBusy = [&] {
            return (workspace.isBusy() && !(takesPreview && workspace.queue()->showsPreview())) ||
                   std::ranges::any_of(window.findChildren<BackgroundJob*>(), &BackgroundJob::isBusy) ||
                   std::ranges::any_of(workspace.findChildren<BackgroundJob*>(), &BackgroundJob::isBusy);
        };
        do {
            while (isBusy())
                QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
            // A new layout asks for a repaint in turn.
            for (int round = 0; round < 3; ++round)
                QCoreApplication::processEvents();
        } while (isBusy());
        if (const std::optional<Problem> problem = std::exchange(m_problem, std::nullopt))
            throw Error(problem->cause.toStdString(), problem->nextStep.toStdString());
    }

    [[nodiscard]] const AnalyzedRun& run() const { return workspace.selection()->run()->whole(); }

    Workspace workspace{ServerCommand::besideThisProgram()};
    MainWindow window{&workspace};

private:
    std::optional<Problem> m_problem;
};

void idleFor(std::chrono::milliseconds time) {
    QEventLoop rest;
    QTimer::singleShot(time, Qt::PreciseTimer, &rest, &QEventLoop::quit);
    rest.exec();
}

/// To the next stop and back, each time with nothing made ahead.
Times timeFirstMoves(BenchWindow& bench, QSlider& slider) {
    const int usual = slider.value();
    const int beside = usual < slider.maximum() ? usual + 1 : usual - 1;
    return bench.time([&](int sample) { slider.setValue(sample % 2 == 0 ? beside : usual); },
                      [&bench] {
                          bench.workspace.findChild<RunsAhead*>()->drop();
                          idleFor(kTimeForAStop / 2);
                      });
}

/// To and fro over the five stops around `usual`.
Times timeDrag(BenchWindow& bench, QSlider& slider, int usual) {
    const int first = std::max(0, std::min(usual - 2, slider.maximum() - 4));
    const int last = std::min(first + 4, slider.maximum());
    int direction = 1;
    QDeadlineTimer nextMove;
    return bench.time(
        [&](int) {
            nextMove.setRemainingTime(kTimeForAStop, Qt::PreciseTimer);
            direction = slider.value() == last ? -1 : slider.value() == first ? 1 : direction;
            slider.setValue(slider.value() + direction);
        },
        [&nextMove] { idleFor(std::chrono::milliseconds(nextMove.remainingTime())); });
}

/// Of the first slider of the visible run that can move and needs no compiling.
void timeSlider(BenchWindow& bench) {
    const std::string scenario = bench.run().trace.subject.scenario;
    const QList<SettingSlider*> settings = bench.window.findChildren<SettingSlider*>();
    const auto movable = std::ranges::find_if(settings, [](const SettingSlider* each) {
        return each->isVisible() && each->setting().stopCount() > 1 && !each->setting().needsCompiling;
    });
    if (movable == settings.end()) {
        std::printf("  %-46s has no slider\n", scenario.c_str());
        return;
    }
    const SettingSlider* setting = *movable;
    auto* slider = setting->findChild<QSlider*>();
    const int usual = slider->value();
    const Times unforeseen = timeFirstMoves(bench, *slider);
    const bool isPreview = bench.workspace.queue()->showsPreview();
    const Backend first = bench.run().trace.run.backend;
    bench.awaitPicture();
    const bool isSimulated = first != bench.run().trace.run.backend;
    const Times dragged = timeDrag(bench, *slider, usual);
    slider->setValue(usual);
    bench.awaitPicture();
    QImage screen(bench.window.size(), QImage::Format_RGB32);
    const Times redrawn = bench.time([&](int) { bench.window.render(&screen); });
    const std::string name = scenario + " " + bench.run().trace.subject.variant + ", " +
                             setting->setting().id +
                             (isSimulated ? " (simulated)"
                              : isPreview ? " (preview)"
                                          : "");
    std::printf(
        "  %-46s %4d stops %6zu events  redraw %4.1f ms  drag %5.1f ms %4.1fx (95%% %5.1f ms)  first move "
        "%5.1f ms %4.1fx (95%% %5.1f ms)\n",
        name.c_str(), slider->maximum() + 1, bench.run().trace.events.size(), redrawn.medianMs,
        dragged.medianMs, dragged.medianMs / redrawn.medianMs, dragged.slowMs, unforeseen.medianMs,
        unforeseen.medianMs / redrawn.medianMs, unforeseen.slowMs);
}

void timeSlider(BenchWindow& bench, const Scenario& scenario, Backend backend) {
    for (const Variant& variant : scenario.variants) {
        bench.open({.target = scenario.id, .variant = variant.id, .backend = backend});
        if (std::ranges::count(bench.run().analysis.findings, FindingKind::Hang, &Finding::kind) == 0)
            break;
    }
    timeSlider(bench);
}

/// From a rest in which the next stops are compiled, to the picture of one of them.
void timeCompilingSlider(BenchWindow& bench) {
    const std::vector<Setting> sliders = bench.workspace.form()->sliders();
    const auto macro = std::ranges::find(sliders, true, &Setting::needsCompiling);
    if (macro == sliders.end())
        return;
    QEventLoop rest;
    QObject::connect(bench.workspace.findChild<CompileAhead*>(), &CompileAhead::finished, &rest,
                     &QEventLoop::quit);
    bench.workspace.form()->rerun();
    rest.exec();
    QElapsedTimer clock;
    clock.start();
    bench.workspace.form()->setParameter(macro->id, macro->valueAt(macro->positionOf(macro->value) - 1),
                                         Pace::Streaming);
    bench.awaitPicture(true);
    std::printf("  %-46s %6.1f ms\n", (macro->id + ", to a stop that was compiled ahead").c_str(),
                static_cast<double>(clock.nsecsElapsed()) / 1e6);
}

void timePaste(const std::string& file) {
    std::puts("Paste to first picture in the simulator; target: at most 3x NVRTC's own time");
    // No cache may have seen the text.
    const auto freshText = [text = decodeSource(readWholeFile(file))] {
        return text + "\n// " + QUuid::createUuid().toString().toStdString() + "\n";
    };
    BenchWindow bench;
    const Scenario& builtIn = *loadScenario("tile-reuse");
    bench.open({.target = builtIn.id, .backend = Backend::Simulator});
    const Times compiled = bench.time([&](int) {
        std::ignore = runNvrtc({"pasted.cu", freshText()}, {},
                               {"--gpu-architecture=compute_75", "--std=c++17", "--generate-line-info"}, {});
    });
    const Times pasted = bench.time([&](int) { bench.workspace.paste(QString::fromStdString(freshText())); });
    std::printf("  %-46s median %6.1f ms  95%% %6.1f ms  NVRTC %6.1f ms  %5.1fx\n", file.c_str(),
                pasted.medianMs, pasted.slowMs, compiled.medianMs, pasted.medianMs / compiled.medianMs);
    bench.awaitPicture();
    std::puts("Its slider to picture, beside that of a built-in scenario; target: as quick");
    timeSlider(bench);
    timeCompilingSlider(bench);
    timeSlider(bench, builtIn, Backend::Simulator);
}

/// Of all scenarios, unless `words` name some.
void timeSliders(Backend backend, const QStringList& words) {
    std::puts(backend == Backend::Gpu ? "Slider to picture on the GPU; target: 95% within 33 ms"
                                      : "Slider to picture in the simulator; target: at most 2.5x a redraw");
    BenchWindow bench;
    const auto isNamed = [&words](const auto& scenario) { return words.contains(scenario->id.c_str()); };
    for (const auto& scenario : builtInScenarios())
        if (isNamed(scenario) || std::ranges::none_of(builtInScenarios(), isNamed))
            timeSlider(bench, *scenario, backend);
}

void turnWheel(QWidget* plot, QPoint notches) {
    const QPointF point(plot->width() * 0.7, plot->height() * 0.6);
    QWheelEvent turn(point, plot->mapToGlobal(point), {}, notches * QWheelEvent::DefaultDeltasPerStep, {}, {},
                     Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(plot, &turn);
}

std::vector<std::pair<std::string, Times>> timeFrames(const std::string& file, const std::string& size) {
    BenchWindow bench;
    bench.workspace.arrangement()->setPanels(Arrangement::fourPanels());
    bench.open({.target = "tests/bench/" + file,
                .backend = Backend::Simulator,
                .timeoutSeconds = 120,
                .maxEvents = 50'000'000,
                .program = {.arguments = {size}}});
    std::printf("  %s %s: %zu events\n", file.c_str(), size.c_str(), bench.run().trace.events.size());
    std::vector<std::pair<std::string, Times>> rows;
    const auto timePlot = [&](const std::string& name, QWidget* plot) {
        const auto sway = [](int sample, int reach) { return sample / reach % 2 == 0 ? 1 : -1; };
        rows.emplace_back(name + " zoom", bench.time([&](int sample) {
            turnWheel(plot, {0, sway(sample, 10)});
        }));
        for (int notch = 0; notch < 3; ++notch) {
            turnWheel(plot, {0, 1});
            bench.awaitPicture();
        }
        rows.emplace_back(name + " pan", bench.time([&](int sample) {
            turnWheel(plot, {sway(sample, 2), 0});
        }));
        bench.workspace.selection()->setFraming({});
        bench.awaitPicture();
    };
    timePlot("timeline", bench.window.findChild<TimelinePlot*>());
    timePlot("heatmap", bench.window.findChild<HeatmapPlot*>());
    Playback* playback = bench.workspace.playback();
    rows.emplace_back("scrub", bench.time([&](int sample) {
        playback->seek(playback->steps()->count() * (sample + 1) / (kSamples + 1));
    }));
    return rows;
}

void compareFrames(const std::string& file, const std::string& smallSize, const std::string& largeSize) {
    std::puts("Frames at 10 million events against 100,000; target: at most 2x");
    const auto small = timeFrames(file, smallSize);
    const auto large = timeFrames(file, largeSize);
    for (std::size_t row = 0; row < small.size(); ++row)
        std::printf("  %-14s 95%% %5.1f ms against %5.1f ms  %5.1fx  (median %5.1f against %5.1f)\n",
                    small[row].first.c_str(), large[row].second.slowMs, small[row].second.slowMs,
                    large[row].second.slowMs / small[row].second.slowMs, large[row].second.medianMs,
                    small[row].second.medianMs);
}

double peakMegabytesOf(qint64 process) {
    QFile status(QString("/proc/%1/status").arg(process));
    if (!status.open(QFile::ReadOnly))
        throw Error("the memory of a process cannot be read", "Mount /proc.");
    return QString(status.readAll()).section("VmHWM:", 1).section("kB", 0, 0).toDouble() * 1024 / 1e6;
}

void timeLargeProgram(const QString& file, const QStringList& flags) {
    BenchWindow bench;
    RunRequest request{.target = file.toStdString()};
    for (const QString& flag : flags)
        request.program.compilerFlags.push_back(flag.toStdString());
    // The run has ended no earlier than the last word of a launch under way.
    QElapsedTimer clock;
    clock.start();
    QElapsedTimer sinceRun = clock;
    QObject::connect(bench.workspace.findChild<RunChannel*>(), &RunChannel::progressed, &bench.window,
                     [&sinceRun] { sinceRun.restart(); });
    bench.open(request);
    const double pictureSeconds = static_cast<double>(sinceRun.elapsed()) / 1000;
    double bufferBytes = 0;
    for (const Buffer& buffer : bench.run().trace.buffers)
        bufferBytes += buffer.space == MemorySpace::Global ? static_cast<double>(buffer.sizeBytes()) : 0;
    std::printf("%s %s on %s: %.1f s in all, %zu findings; targets: 2 s to a picture, and 2 s to a block\n",
                qPrintable(file), qPrintable(flags.join(' ')), bench.run().trace.run.deviceTitle.c_str(),
                static_cast<double>(clock.elapsed()) / 1000, bench.run().analysis.findings.size());
    std::printf("  %-34s %6.2f s\n", "from the run's end to its picture", pictureSeconds);
    Selection& selection = *bench.workspace.selection();
    const auto timeOnce = [&](const std::string& name, const std::function<void()>& act) {
        clock.restart();
        act();
        bench.awaitPicture();
        std::printf("  %-34s %6.2f s\n", name.c_str(), static_cast<double>(clock.elapsed()) / 1000);
    };
    const auto blocks =
        static_cast<std::uint32_t>(selection.run()->trace.launches.front().config.grid.count());
    for (const std::uint32_t block : {blocks / 2, blocks / 3, blocks - 1})
        timeOnce("detail of block " + std::to_string(block), [&] {
            selection.pickFocus({.block = LaunchBlock{0, BlockId{block}}});
        });
    for (const HeatmapMode mode :
         {HeatmapMode::WrittenBy, HeatmapMode::Races, HeatmapMode::NeverWritten, HeatmapMode::Value})
        timeOnce("heatmap " + std::string(nameOf(mode)), [&] { selection.pickMode(mode); });
    if (selection.finding())
        timeOnce("detail of the first finding", [&] { selection.pickFinding(0); });
    std::printf("  peak memory: window %.0f MB, child %.0f MB; target: %.0f MB\n",
                peakMegabytesOf(QCoreApplication::applicationPid()),
                peakMegabytesOf(bench.workspace.queue()->serverProcessId()), 4 * bufferBytes / 1e6 + 500);
}

void runBenchmarks(const QStringList& rows) {
    if (!rows.isEmpty() && isCudaFile(rows.front().toStdString()))
        return timeLargeProgram(rows.front(), rows.mid(1));
    if (rows.isEmpty() || rows.contains("sliders")) {
        timeSliders(Backend::Simulator, rows);
        if (gpuStatus().device)
            timeSliders(Backend::Gpu, rows);
        else
            std::printf("Slider to picture on the GPU: skipped, since %s\n", gpuStatus().problem.c_str());
    }
    if (rows.isEmpty() || rows.contains("paste")) {
        const std::string named = rows.value(rows.indexOf("paste") + 1).toStdString();
        timePaste(isCudaFile(named) ? named : "tests/bench/kernels.cu");
    }
    if (rows.isEmpty() || rows.contains("frames")) {
        compareFrames("tile.cu", "32", "160");
        compareFrames("saxpy.cu", "20000", "2000000");
    }
}

} // namespace
} // namespace blockscope

int main(int argc, char** argv) {
    blockscope::keepFreedMemory();
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    qputenv("QT_QPA_PLATFORM", "offscreen");
    QApplication application(argc, argv);
    blockscope::installTheme(application);
    try {
        blockscope::runBenchmarks(QApplication::arguments().mid(1));
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 2;
    }
}
