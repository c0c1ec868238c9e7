#include "app/gui/command/lesson_export.h"

#include "app/export/export_job.h"
#include "app/export/html_page.h"
#include "app/export/markup.h"
#include "app/export/pdf_writer.h"
#include "app/gui/command/export_selection.h"
#include "app/gui/command/export_waiting.h"
#include "app/gui/window/main_window.h"
#include "app/session/lesson/lesson_document.h"
#include "app/session/workspace/view_restorer.h"
#include "app/session/workspace/workspace.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"
#include "widgets/base/theme_scope.h"
#include "widgets/model/run_wording.h"

#include <QDir>
#include <QRegularExpression>

#include <algorithm>

namespace blockscope {
namespace {

struct LessonSlide {
    /// From 1.
    std::size_t step = 0;
    QString title;
    QString question;
    QString caption;
    bool isQuestion = false;
    Drawing drawing;
};

void requireExportable(const Lesson& lesson, const ExportOptions& options) {
    if (lesson.steps.empty())
        throw Error(*options.lesson, "the lesson has no steps", "Add some in the window's Lesson menu.");
    if (options.step && (*options.step < 1 || *options.step > lesson.steps.size()))
        throw Error("--step", "there is no step " + std::to_string(*options.step),
                    "Give a number from 1 to " + std::to_string(lesson.steps.size()) + ".");
    if (const std::vector<std::string> programs = programsOf(lesson);
        !programs.empty() && !options.mayRunPrograms)
        throw Error(*options.lesson,
                    "the lesson would compile " + listed(programs) + " and run that with your rights",
                    "If you trust it, add --allow-programs.");
}

/// Returns the figure of that step, which is then in view.
FigureSpec showLessonStep(Workspace& workspace, ViewRestorer& restorer, const LessonStep& step,
                          const ExportOptions& options, const Arrangement::Panels& panels) {
    awaitWorkspace(workspace, [&] { restorer.restore(step.view); });
    if (!panels.empty())
        workspace.arrangement()->setPanels(panels);
    applySelectionOptions(workspace, options);
    FigureSpec spec = options.order().figure;
    if (!ExportSource::of(&workspace, makeMainWindow).offers(spec.view))
        throw Error("--view", "this step makes only one run, so it has no outcomes", "Choose another view.");
    if (!options.isBare) {
        if (!spec.title && !step.title.empty())
            spec.title = qtText(step.title);
        spec.caption = spec.caption.isEmpty() ? qtText(step.caption) : spec.caption;
    }
    return spec;
}

void addLessonSlides(std::vector<LessonSlide>& slides, Workspace& workspace, LessonSlide slide,
                     FigureSpec spec, bool asksFirst, ExportFormat format) {
    // A page has the words as its own text.
    const bool hasWords = format != ExportFormat::Html;
    spec.title = hasWords ? spec.title : std::nullopt;
    for (const bool isQuestion : {true, false}) {
        if (isQuestion && !asksFirst)
            continue;
        spec.isConcealed = slide.isQuestion = isQuestion;
        spec.caption = !hasWords ? QString() : isQuestion ? slide.question : slide.caption;
        slide.drawing = awaitDrawing(workspace, spec);
        slides.push_back(slide);
    }
}

/// Of a title or a summary, laid out as a presentation is.
Drawing drawTextStep(const LessonStep& step, const FigureSpec& spec) {
    const ThemeScope scope(ThemeSettings{spec.themeSettings.shade});
    TextSlide slide(slideWordsOf(step));
    slide.setAttribute(Qt::WA_DontShowOnScreen);
    slide.setFixedSize(spec.size.scaled(960, 540, Qt::KeepAspectRatioByExpanding));
    slide.show();
    Drawing drawing = recordDrawing(slide);
    drawing.pixels = spec.size * spec.density;
    drawing.title = qtText(step.title);
    return drawing;
}

QString slideFileName(const LessonSlide& slide, std::size_t steps) {
    constexpr int kLongestName = 48;
    static const QRegularExpression kGaps(R"([^\p{L}\p{N}]+)");
    static const QRegularExpression kEnds(R"(^[-\d]+|-$)");
    const auto digits = std::max<qsizetype>(2, QString::number(steps).size());
    const QString name = slide.title.toLower().replace(kGaps, "-").left(kLongestName).remove(kEnds);
    // A question sorts before its answer.
    return QString::number(slide.step).rightJustified(digits, '0') + (slide.isQuestion ? "-0-question" : "") +
           (name.isEmpty() ? name : "-" + name);
}

void writeLessonFolder(const std::vector<LessonSlide>& slides, std::size_t steps, const ExportOrder& order,
                       const RunInputs& inputs) {
    if (!QDir().mkpath(order.path))
        throw Error(order.path.toStdString(), "cannot make the folder",
                    "Check the path and its permissions.");
    for (const LessonSlide& slide : slides) {
        const QString path =
            QDir(order.path).filePath(slideFileName(slide, steps) + "." + qtText(nameOf(order.format)));
        inputs.requireUntouchedBy("-o", path.toStdString());
        writeDrawing(slide.drawing, order.format, path);
    }
}

QByteArray lessonPageOf(const std::vector<LessonSlide>& slides, const QString& title) {
    HtmlPage page(title);
    page.addMarkup("<nav><ul>");
    for (const LessonSlide& slide : slides)
        if (!slide.isQuestion)
            page.addMarkup("<li>" +
                           textElement("a", slide.title, QString("href=\"#step%1\"").arg(slide.step)) +
                           "</li>");
    page.addMarkup("</ul></nav>");
    bool isAnswer = false;
    for (const LessonSlide& slide : slides) {
        if (isAnswer) {
            page.addMarkup("<details>" + textElement("summary", QObject::tr("Show the result")));
        } else {
            page.addMarkup(QString(R"(<section class="slide" id="step%1">)").arg(slide.step));
            page.addText("h2", slide.title);
            page.addText("p", slide.question, "strong");
        }
        page.addText("p", slide.isQuestion ? QString() : slide.caption);
        page.addFigure(slide.drawing);
        if (!slide.isQuestion)
            page.addMarkup(isAnswer ? "</details></section>" : "</section>");
        isAnswer = slide.isQuestion;
    }
    return page.file();
}

void writeLessonSlides(const std::vector<LessonSlide>& slides, const Lesson& lesson,
                       const ExportOptions& options, const RunInputs& inputs) {
    const ExportOrder order = options.order();
    const QString title = qtText(lesson.title.empty() ? *options.lesson : lesson.title);
    if (options.writesFolder)
        return writeLessonFolder(slides, lesson.steps.size(), order, inputs);
    if (order.format == ExportFormat::Html)
        return writeExport(lessonPageOf(slides, title), order.path);
    std::vector<Drawing> pages;
    std::ranges::transform(slides, std::back_inserter(pages), &LessonSlide::drawing);
    writeExport(pdfOf(pages, title), order.path);
}

} // namespace

void exportLesson(Workspace& workspace, const ExportOptions& options, const Arrangement::Panels& panels,
                  const RunInputs& inputs) {
    const Lesson lesson = loadLesson(qtText(*options.lesson));
    requireExportable(lesson, options);
    const bool isOneFile =
        !options.writesFolder && options.format != ExportFormat::Pdf && options.format != ExportFormat::Html;
    ViewRestorer restorer(&workspace, nullptr);
    std::vector<LessonSlide> slides;
    for (std::size_t number = options.step.value_or(1); number <= options.step.value_or(lesson.steps.size());
         ++number) {
        const LessonStep& step = lesson.steps[number - 1];
        try {
            ExportOrder order = options.order();
            if (!step.hasRun()) {
                if (isOneFile && order.format != ExportFormat::Png && order.format != ExportFormat::Svg)
                    throw Error("a title or a summary has no run", "Export it as PNG, SVG or PDF.");
                const Drawing drawing = drawTextStep(step, order.figure);
                if (isOneFile)
                    return writeDrawing(drawing, order.format, order.path);
                slides.push_back({.step = number, .title = qtText(step.title), .drawing = drawing});
                continue;
            }
            order.figure = showLessonStep(workspace, restorer, step, options, panels);
            inputs.requireUntouchedBy("-o", options.file);
            if (isOneFile)
                return awaitExport(workspace, order);
            const QString given = order.figure.title.value_or(QString());
            const QString title = given.isEmpty() ? qtText(step.title) : given;
            addLessonSlides(slides, workspace,
                            {number, title.isEmpty() ? runTitle(workspace.selection()->run()->trace) : title,
                             qtText(step.question), order.figure.caption},
                            order.figure,
                            options.asksQuestions && step.hidden && options.view != View::Window,
                            options.format);
        } catch (const Error& error) {
            throw Error("step " + std::to_string(number), error.cause(), error.nextStep());
        }
    }
    writeLessonSlides(slides, lesson, options, inputs);
}

} // namespace blockscope
