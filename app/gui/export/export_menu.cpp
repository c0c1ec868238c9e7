#include "app/gui/export/export_menu.h"

#include "app/export/export_job.h"
#include "app/gui/common/action_button.h"
#include "app/gui/export/export_dialog.h"
#include "app/gui/export/export_sign.h"
#include "app/session/compare/comparison.h"
#include "app/session/lesson/lesson_document.h"
#include "app/session/remote/remote_control.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/workspace.h"
#include "gpu/run/run_inputs.h"
#include "gpu/support/error.h"
#include "widgets/figure/figure_panels.h"
#include "widgets/model/playback.h"
#include "widgets/model/run_wording.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QLabel>
#include <QPlainTextEdit>
#include <QRegularExpression>
#include <QTextEdit>

namespace blockscope {
namespace {

QString exportFileFilter(ExportFormat format) {
    const std::array kinds{ExportMenu::tr("PNG pictures"),        ExportMenu::tr("SVG drawings"),
                           ExportMenu::tr("PDF documents"),       ExportMenu::tr("Animated GIFs"),
                           ExportMenu::tr("Web pages"),           ExportMenu::tr("Blockscope traces"),
                           ExportMenu::tr("Traces for Perfetto"), ExportMenu::tr("Tables")};
    return QString("%1 (*.%2)").arg(kinds.at(indexOf(format)), qtText(nameOf(format)));
}

QString suggestedFileName(const Subject& subject, const ExportOrder& order) {
    QStringList words{qtText(subject.scenario), qtText(subject.variant)};
    if (subject.scenario.empty())
        words.front() = QFileInfo(qtText(subject.title)).completeBaseName();
    if (order.format <= ExportFormat::Gif)
        words << qtText(nameOf(order.figure.view));
    words.removeAll(QString());
    // Qt's question before overwriting would read a name with tags as HTML.
    return words.join('-').replace(QRegularExpression(R"([^\p{L}\p{N}_.]+)"), "-") + "." +
           qtText(nameOf(order.format));
}

/// Throws `Error` if the export would replace a file that the window's runs or its lesson read.
void requireHarmlessExport(const Workspace& workspace, const ExportOrder& order) {
    RunInputs inputs;
    // An open trace may be saved again, with the present view.
    if (const auto request = workspace.request();
        request && !(isTraceFile(request->target) && order.format == ExportFormat::Trace))
        inputs.add(*request, workspace.remote()->sentPaths());
    if (const auto other = workspace.comparison()->otherRequest())
        inputs.add(*other);
    inputs.add(workspace.lesson()->file().toStdString());
    addInputsOf(workspace.lesson()->lesson(), inputs);
    inputs.requireUntouchedBy("the export", order.path.toStdString());
}

/// Read-only text does not claim the key for itself.
bool copySelectedText(QWidget* focused) {
    if (auto* text = qobject_cast<QTextEdit*>(focused); text && text->textCursor().hasSelection())
        text->copy();
    else if (auto* plain = qobject_cast<QPlainTextEdit*>(focused);
             plain && plain->textCursor().hasSelection())
        plain->copy();
    else if (const auto* label = qobject_cast<QLabel*>(focused); label && label->hasSelectedText())
        QApplication::clipboard()->setText(label->selectedText());
    else
        return false;
    return true;
}

} // namespace

ExportMenu::ExportMenu(Workspace* workspace, WindowMaker makeWindow, QWidget* window)
    : QMenu(tr("Export"), window), m_selection(workspace->selection()), m_workspace(workspace),
      m_makeWindow(makeWindow) {
    setObjectName("exportMenu");
    for (const View view : {View::Heatmap, View::Timeline, View::Window})
        addEntry(tr("%1 as PNG...").arg(titleOf(view)), {}, [this, view] {
            askForFile({.figure = usualFigure(source().offers(view) ? view : View::Panels)});
        });
    addSeparator();
    addEntry(tr("Any figure as PNG, SVG or PDF..."), {Qt::CTRL | Qt::SHIFT | Qt::Key_E},
             [this] { openDialog(m_last.format == ExportFormat::Gif ? ExportFormat::Png : m_last.format); });
    addEntry(tr("Playback as GIF..."), {}, [this] { openDialog(ExportFormat::Gif); });
    addEntry(tr("Copy as a figure"), {QKeySequence::Copy}, [this] { copyFocused(); });
    addEntry(tr("Copy the plot only"), {}, [this] {
        const View view =
            focusedView() == View::Panels ? viewOf(*source().arrangement->panels().begin()) : focusedView();
        const FigureSpec usual = usualFigure(view);
        copy({.view = view,
              .size = usual.size,
              .density = usual.density,
              .themeSettings = usual.themeSettings,
              .style = FigureStyle::Bare});
    });
    addSeparator();
    const auto addFile = [this](const QString& text, ExportFormat format,
                                const QList<QKeySequence>& keys = {}) {
        addEntry(text, keys,
                 [this, format] { askForFile({.format = format, .figure = usualFigure(View::Heatmap)}); });
    };
    addFile(tr("Report as HTML..."), ExportFormat::Html);
    addFile(tr("This run and view as a trace..."), ExportFormat::Trace, {Qt::CTRL | Qt::SHIFT | Qt::Key_S});
    addFile(tr("Events as JSON for Perfetto..."), ExportFormat::Perfetto);
    addFile(tr("Events as CSV..."), ExportFormat::Csv);
}

void ExportMenu::addEntry(const QString& text, const QList<QKeySequence>& keys,
                          const std::function<void()>& act) {
    QAction* action = addCommand(parentWidget(), text, keys);
    addAction(action);
    action->setEnabled(m_selection->run() != nullptr);
    connect(m_selection, &Selection::runChanged, action, [action] { action->setEnabled(true); });
    connect(action, &QAction::triggered, this, act);
}

ExportSource ExportMenu::source() const {
    return ExportSource::of(m_workspace, m_makeWindow);
}

FigureSpec ExportMenu::usualFigure(View view) const {
    FigureSpec spec{.view = view,
                    .size = m_last.figure.size,
                    .density = m_last.figure.density,
                    .themeSettings = m_last.figure.themeSettings};
    if (view == View::Window) {
        spec.size = parentWidget()->size();
        spec.density = qRound(parentWidget()->devicePixelRatio());
    }
    const Presentation* presentation = m_workspace->presentation();
    if (const LessonStep* step = presentation->isOn() ? presentation->shownStep() : nullptr) {
        spec.title = step->title.empty() ? std::nullopt : std::optional(qtText(step->title));
        spec.caption = qtText(m_selection->isConcealed() ? step->question : step->caption);
    }
    return spec;
}

View ExportMenu::focusedView() const {
    for (const QWidget* each = parentWidget()->focusWidget(); each; each = each->parentWidget()) {
        const QString name = each->objectName();
        if (!name.endsWith("Panel"))
            continue;
        const auto panel = enumNamed<PanelId>(name.left(name.lastIndexOf("Panel")).toStdString());
        if (panel && source().offers(viewOf(*panel)))
            return viewOf(*panel);
    }
    return View::Panels;
}

void ExportMenu::openDialog(ExportFormat format) {
    if (m_workspace)
        m_workspace->playback()->pause();
    ExportOrder order{.format = format, .figure = usualFigure(focusedView()), .animation = m_last.animation};
    if (format == ExportFormat::Gif)
        order.figure.size = Animation::kUsualSize;
    auto* dialog = new ExportDialog([this] { return source(); }, order, parentWidget()->window());
    connect(dialog, &ExportDialog::chosen, this, [this](const ExportOrder& chosen, bool copies) {
        const FigureSpec before = std::exchange(m_last, chosen).figure;
        // The size of a GIF is no wish for the next picture.
        if (chosen.format == ExportFormat::Gif) {
            m_last.figure.size = before.size;
            m_last.figure.density = before.density;
        }
        copies ? copy(chosen.figure) : askForFile(chosen);
    });
    dialog->open();
}

void ExportMenu::askForFile(const ExportOrder& order) {
    auto* dialog =
        new QFileDialog(parentWidget()->window(), tr("Export"), m_folder, exportFileFilter(order.format));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(qtText(nameOf(order.format)));
    dialog->selectFile(suggestedFileName(m_selection->run()->whole().trace.subject, order));
    connect(dialog, &QFileDialog::fileSelected, this, [this, order](const QString& path) {
        m_folder = QFileInfo(path).absolutePath();
        ExportOrder placed = order;
        placed.path = path;
        // Whoever types figure.pdf wants a PDF.
        placed.format = exportFormatOf(path).value_or(order.format);
        write(placed);
    });
    dialog->open();
}

std::pair<ExportJob*, ExportSign*> ExportMenu::startJob(const QString& text) {
    auto* sign = new ExportSign(parentWidget()->window());
    auto* job = new ExportJob(source(), sign);
    sign->showWork(text);
    connect(sign, &ExportSign::cancelled, sign, &QObject::deleteLater);
    connect(job, &ExportJob::advanced, sign, &ExportSign::showShare);
    connect(job, &ExportJob::failed, sign, &QObject::deleteLater);
    connect(job, &ExportJob::failed, this, &ExportMenu::failed);
    return {job, sign};
}

void ExportMenu::write(const ExportOrder& order) {
    try {
        requireHarmlessExport(*m_workspace, order);
    } catch (const Error& error) {
        emit failed(Problem::of(error));
        return;
    }
    const QString name = QFileInfo(order.path).fileName();
    const auto [job, sign] = startJob(tr("Writing %1...").arg(name));
    connect(job, &ExportJob::written, this, [this, shown = sign, name, path = order.path] {
        shown->showResult(tr("Saved %1").arg(name));
        emit exported(path);
    });
    job->write(order);
}

void ExportMenu::copyFocused() {
    if (!copySelectedText(parentWidget()->focusWidget()))
        copy(usualFigure(focusedView()));
}

void ExportMenu::copy(const FigureSpec& spec) {
    const auto [job, sign] = startJob(tr("Copying..."));
    job->paint(spec, spec.size * spec.density, [this, shown = sign, view = spec.view](const QImage& picture) {
        QApplication::clipboard()->setImage(picture);
        shown->showResult(tr("Copied as a figure: %1").arg(titleOf(view)));
        emit copied();
    });
}

} // namespace blockscope
