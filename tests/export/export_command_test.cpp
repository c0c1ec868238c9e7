#include "gpu/compile/program_build.h"
#include "gpu/platform/whole_file.h"
#include "tests/export/export_readers.h"
#include "tests/widgets/user_actions.h"
#include "widgets/base/theme.h"

#include <QDir>
#include <QProcess>
#include <QTemporaryDir>

namespace blockscope::test {
namespace {

using namespace testing;

/// Runs the programs as a user on a machine with no display would.
class ExportCommand : public Test {
protected:
    int run(const QString& commandLine) {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
            environment.remove(name);
        QStringList words = commandLine.split(' ');
        words.replaceInStrings("''", "");
        const QString program = QCoreApplication::applicationDirPath() + "/" + words.takeFirst();
        QProcess process;
        process.setProcessEnvironment(environment);
        process.setWorkingDirectory(folder.path());
        process.start(program, words);
        EXPECT_TRUE(process.waitForFinished(kPatienceMs));
        EXPECT_EQ(process.exitStatus(), QProcess::NormalExit);
        errors = process.readAllStandardError();
        return process.exitCode();
    }

    QImage exported(const QString& arguments) {
        QFile::remove(folder.filePath("out.png"));
        EXPECT_EQ(run("blockscope export " + arguments + " -o out.png"), 0) << errors.toStdString();
        return QImage(folder.filePath("out.png"));
    }

    /// The path of what was written.
    QString exportedTo(const QString& name, const QString& arguments) {
        EXPECT_EQ(run("blockscope export " + arguments + " -o " + name), 0) << errors.toStdString();
        EXPECT_EQ(errors, "");
        return folder.filePath(name);
    }

    QString wordsOf(const QString& arguments) {
        return readMarkup(exportedTo("out.svg", arguments)).text.simplified();
    }

    const QString swap = "block-swap --device-model geforce-8500gt";
    QTemporaryDir folder;
    QString errors;
};

TEST_F(ExportCommand, EachViewHasItsPlotsTheVerdictsAndTheSourceLabel) {
    for (const QString view : {"heatmap", "timeline", "window"}) {
        SCOPED_TRACE(view.toStdString());
        const QImage picture = exported(swap + " --size 1280x720 --view " + view);
        ASSERT_EQ(picture.size(), QSize(1280, 720));
        EXPECT_EQ(countPixels(picture, theme().values.at(1)) > 1000, view != "timeline");
        EXPECT_EQ(countPixels(picture, theme().blocks[2]) > 2000, view == "timeline");
        const QImage header = picture.copy(0, 0, 1280, 240);
        EXPECT_GT(countPixels(header, theme().badSoft), 5000);
        EXPECT_GT(countPixels(header, theme().neutralSoft), 2000);
    }
}

TEST_F(ExportCommand, ABareFigureHasOnlyThePlotItsLegendAndWhereTheRunCameFrom) {
    const QString words = wordsOf(swap + " --bare");
    EXPECT_THAT(words, AllOf(Says("differs from expected"), Says("Simulator"), Says("GeForce 8500 GT")));
    EXPECT_THAT(words, Not(AnyOf(Says("Result"), Says("Value:"), Says("__global__"))));
    EXPECT_EQ(words.count("Blocks swap"), 1) << "only as the file's name for itself";
    EXPECT_EQ(exported(swap + " --bare").pixelColor(0, 0), theme().panel);
    EXPECT_EQ(run("blockscope export " + swap + " --bare --view window -o out.png"), 2);
}

TEST_F(ExportCommand, AnEmptyTitleLeavesNoneAndACaptionIsInEveryFigure) {
    EXPECT_EQ(wordsOf(swap + " --view heatmap").count("Blocks swap"), 2);
    EXPECT_EQ(wordsOf(swap + " --view heatmap --title ''").count("Blocks swap"), 1);
    for (const QString kind :
         {"--view window", "--bare", "--view heatmap --title ''", "--compare auto", "--runs 2"})
        EXPECT_THAT(wordsOf(swap + " --caption Exhibit-A " + kind), Says("Exhibit-A")) << kind.toStdString();
}

TEST_F(ExportCommand, AComparisonShowsEveryLineThatDiffersInFull) {
    EXPECT_THAT(wordsOf(swap + " --compare two-kernels --panels heatmap,source --size 1280x720"),
                AllOf(Says("void swapInto"), Not(Says("more lines"))));
}

TEST_F(ExportCommand, ChartsOfManyRunsAreShapesAndText) {
    EXPECT_THAT(wordsOf("lost-update --backend sim --set blocks=2 --set threads=1 --runs 20"),
                AllOf(Says("value of sum"), Says("right"), Says(" runs")));
    EXPECT_THAT(wordsOf(swap + " --sweep threads=256..512"),
                AllOf(Says("Share of runs"), Says("100%"), Says("race found")));
}

TEST_F(ExportCommand, BufferAndModeChooseWhatIsDrawn) {
    const QString races = swap + " --view heatmap --mode races";
    EXPECT_GT(countPixels(exported(races), theme().badCell), 100'000);
    const QImage staged = exported(races + " --buffer staged");
    EXPECT_LT(countPixels(staged, theme().badCell), 100'000) << "the racy buffer is small beside it";
    EXPECT_GT(countPixels(staged, theme().calmCell), 500'000);
}

TEST_F(ExportCommand, ASavedTraceGivesThePictureOfItsRun) {
    ASSERT_EQ(run("blockscope-cli run " + swap + " -o swap.bstrace"), 1);
    const QImage fromFile = exported("swap.bstrace --view timeline");
    EXPECT_EQ(fromFile.size(), QSize(1920, 1080));
    EXPECT_TRUE(fromFile == exported(swap + " --view timeline"));
}

TEST_F(ExportCommand, AProgramTakesItsSourcesFlagsAndArgumentsAndShowsTheLaunchAskedFor) {
    if (nvccStatus().path.empty())
        GTEST_SKIP() << "There is no nvcc.";
    writeWholeFile(folder.filePath("count.cpp").toStdString(), "int blocks() { return BLOCKS; }\n");
    writeWholeFile(folder.filePath("lab.cu").toStdString(), R"(int blocks();
        __global__ void mark(char* marks) { marks[threadIdx.x] = blockIdx.x; }
        int main(int argc, char**) {
            char* marks;
            cudaMalloc(&marks, 6);
            mark<<<1, 6>>>(marks);
            if (argc > 1)
                mark<<<blocks(), 6>>>(marks);
        })");
    const QString lab =
        "blockscope export lab.cu count.cpp -DBLOCKS=2 --backend sim --view heatmap -o out.png ";
    const auto racyPixels = [&](const QString& options) {
        EXPECT_EQ(run(lab + options + " -- again"), 0) << errors.toStdString();
        return countPixels(QImage(folder.filePath("out.png")), theme().badCell);
    };
    const int inOneRow = racyPixels("--row-width 6");
    EXPECT_GT(inOneRow, 100'000);
    EXPECT_THAT(racyPixels("--launch all --type uint16 --row-width 2"), AllOf(Gt(100'000), Ne(inOneRow)));
    EXPECT_EQ(racyPixels("--launch 1 --mode races"), 0);
    EXPECT_EQ(run(lab + "--launch 2"), 2);
    EXPECT_THAT(errors, AllOf(Says("no launch 2"), Says("from 1 to 1")));
    EXPECT_EQ(run(lab + "--type float32"), 2);
    EXPECT_THAT(errors, Says("marks has 6 bytes"));
}

TEST_F(ExportCommand, PicksComparisonsAndManyRunsNeedNoWindow) {
    const QString lost = "lost-update --backend sim ";
    EXPECT_THAT(wordsOf(swap + " --view details --cell 600"), AllOf(Says("a[600]"), Says("expected 4")));
    EXPECT_THAT(wordsOf(swap + " --view details --finding 3"), Says("3 of 4"));
    EXPECT_THAT(wordsOf(swap + " --view timeline --rows warp --moment 46 --focus-block 2 --title Mine"),
                AllOf(Says("warp 0"), Says("step 46"), Says("Focus: block 2"), Says("Mine")));
    EXPECT_THAT(wordsOf(lost + "--compare auto"),
                AllOf(Says("Result: wrong"), Says("Result: right"), Says("Source difference")));
    EXPECT_THAT(wordsOf(lost + "--view heatmap --compare seed=7 --compare build=as-written"),
                AllOf(Says("optimized \u00b7 seed 1"), Says("as-written \u00b7 seed 7")));
    EXPECT_THAT(wordsOf(lost + "--runs 12"),
                AllOf(Says("Outcomes of many runs"), Says("of 12"), Says("Classroom GPU")));
    EXPECT_THAT(wordsOf("block-swap --recording --view heatmap"),
                AllOf(Says("Recording \u00b7 NVIDIA"), Says("plain runs")));
    EXPECT_THAT(wordsOf(lost + "--sweep threads=1..3 --runs 2"), Says("Sweep of threads"));
    EXPECT_EQ(exported(lost + "--view source --size 800x600 --density 3").size(), QSize(2400, 1800));
    EXPECT_THAT(gifFrames(exportedTo("out.gif", lost + "--frames 4 --size 640x480")), SizeIs(4));
}

TEST_F(ExportCommand, ATraceKeepsThePicksThatItWasExportedWith) {
    exportedTo("kept.bstrace", swap + " --mode written-by --moment 46");
    EXPECT_THAT(wordsOf("kept.bstrace --view heatmap"), AllOf(Says("Written by: int a"), Says("step 46")));
}

TEST_F(ExportCommand, ALessonBecomesAPdfAFolderOrAPage) {
    writeWholeFile(folder.filePath("mine.toml").toStdString(), R"(format = 1
        title = "Mine & <yours>"
        [[step]]
        title = "One ../sum"
        question = "What is <b>left</b>?"
        caption = "Not 28 <script>."
        target = "lost-update"
        device_model = "classroom"
        panels = ["heatmap", "details"]
        [[step]]
        hidden = false
        caption = "Both sides."
        target = "lost-update"
        device_model = "classroom"
        [step.compare]
        variant = "atomic")");
    EXPECT_THAT(pdfPageTexts(exportedTo("mine.pdf", "mine.toml --questions")),
                ElementsAre(AllOf(Says("One ../sum"), Says("What is <b>left</b>?"), Says("Result hidden"),
                                  Not(Says("Race"))),
                            AllOf(Says("One ../sum"), Says("Not 28 <script>."), Says("Result: wrong")),
                            AllOf(Says("Both sides."), Says("Result: wrong"), Says("Result: right"))));
    EXPECT_THAT(QDir(exportedTo("slides", "mine.toml --format svg")).entryList(QDir::Files),
                ElementsAre("01-one-sum.svg", AllOf(Says("02-"), Says(".svg"))));
    const ReadMarkup page = readMarkup(exportedTo("mine.html", "--lesson mine.toml --questions"));
    EXPECT_THAT(page.text,
                AllOf(Says("Mine & <yours>"), Says("What is <b>left</b>?"), Says("Not 28 <script>.")));
    EXPECT_EQ(page.elements.count("svg"), 3);
    EXPECT_THAT(page.elements, AllOf(Contains("details"), Not(Contains("script"))));
    EXPECT_THAT(wordsOf("mine.toml --step 2"), Says("Both sides."));
}

TEST_F(ExportCommand, ALessonsSummaryIsASlideOfItsWords) {
    writeWholeFile(
        folder.filePath("words.toml").toStdString(),
        "format = 1\n[[step]]\nkind = 'summary'\ntitle = 'To take home'\npoints = ['Barriers wait']\n");
    EXPECT_THAT(wordsOf("words.toml --step 1"), AllOf(Says("To take home"), Says("Barriers wait")));
}

TEST_F(ExportCommand, ALessonRunsNoProgramUnasked) {
    writeWholeFile(folder.filePath("lab.toml").toStdString(), "format = 1\n[[step]]\ntarget = \"lab.cu\"\n");
    writeWholeFile(folder.filePath("lab.cu").toStdString(), "int main() {}\n");
    EXPECT_EQ(run("blockscope export lab.toml -o lab.pdf"), 2);
    EXPECT_THAT(errors, AllOf(Says("lab.cu"), Says("--allow-programs")));
    EXPECT_FALSE(QFile::exists(folder.filePath("lab.pdf")));
}

TEST_F(ExportCommand, BadInputNamesTheCauseAndTheNextStepAndWritesNothing) {
    const QString simulate = "export lost-update --backend sim ";
    const std::vector<std::tuple<QString, const char*, const char*>> cases{
        {"export lost-updat -o a.png", "lost-updat", "lost-update"},
        {simulate + "--variant nope -o a.png", "nope", "racy"},
        {simulate + "--set threads=0 -o a.png", "threads=0", "--set threads="},
        {simulate + "--view map -o a.png", "map", "heatmap"},
        {simulate + "--mode hot -o a.png", "hot", "written-by"},
        {simulate + "--buffer nope -o a.png", "nope", "sum"},
        {simulate + "--launch 1 -o a.png", "--launch", "Leave it out"},
        {simulate + "--type real -o a.png", "real", "float32"},
        {simulate + "--row-width 0 -o a.png", "--row-width", "1 or more"},
        {"missing.cu", "missing.cu", "Check"},
        {simulate + "--size 10x10 -o a.png", "10x10", "WIDTHxHEIGHT"},
        {simulate + "--size big -o a.png", "big", "WIDTHxHEIGHT"},
        {simulate + "-o a.jpg", "a.jpg", ".png"},
        {simulate + "-o missing/a.png", "missing/a.png", "folder"},
        {simulate + "--cell 1 -o a.png", "no cell 1", "from 0 to 0"},
        {simulate + "--finding 2 -o a.png", "no finding 2", "from 1 to 1"},
        {simulate + "--focus-block 1 -o a.png", "no block 1", "from 0 to 0"},
        {simulate + "--moment 101% -o a.png", "101%", "steps"},
        {simulate + "--zoom-time 50..20 -o a.png", "50..20", "FROM..TO"},
        {simulate + "--compare nope -o a.png", "nope", "racy"},
        {simulate + "--compare color=red -o a.png", "color", "seed=2"},
        {simulate + "--size 4000x3000 --density 3 -o a.png", "8192", "Lower"},
        {simulate + "--view outcomes -o a.gif", "no playback", ".png"},
        {"export -o a.png", "nothing to export", "Name a scenario"},
        {"export --lesson founding-problems -o a.png", "only one figure", "--step"},
        {"export --lesson founding-problems --step 99 -o a.pdf", "no step 99", "from 1 to"},
        {simulate.trimmed(), "--output", "--help"},
        {"export missing.bstrace -o a.png", "missing.bstrace", "Check"},
        {"export missing.bstrace --seed 2 -o a.png", "run options", "Leave them out"},
        {"lost-update --variant nope", "nope", "racy"},
        {"lost-update", "no display", "blockscope export"},
    };
    for (const auto& [arguments, cause, nextStep] : cases) {
        SCOPED_TRACE(arguments.toStdString());
        EXPECT_EQ(run("blockscope " + arguments), 2);
        EXPECT_THAT(errors, AllOf(Says(cause), Says(nextStep)));
        EXPECT_TRUE(QDir(folder.path()).isEmpty());
    }
}

} // namespace
} // namespace blockscope::test
