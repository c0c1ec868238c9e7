#include "app/export/export_job.h"

#include "app/export/gif_writer.h"
#include "app/export/html_report.h"
#include "app/export/pdf_writer.h"
#include "app/export/svg_writer.h"
#include "app/session/workspace/saved_trace.h"
#include "app/session/workspace/workspace.h"
#include "gpu/platform/whole_file.h"
#include "gpu/report/data_export.h"
#include "widgets/base/theme_scope.h"
#include "widgets/figure/drawing_painter.h"
#include "widgets/figure/figure.h"

#include <QBuffer>

#include <algorithm>
#include <atomic>

namespace blockscope {
namespace {

const Selection* snapshotOf(const Selection* selection, QObject* parent) {
    if (!selection)
        return nullptr;
    auto* snapshot = new Selection(parent);
    snapshot->follow(*selection);
    return snapshot;
}

/// The two main views, and of the others those that have something to tell.
std::vector<FigureSpec> reportFigures(const ExportSource& source, const ThemeSettings& themeSettings) {
    std::vector<FigureSpec> figures;
    const auto add = [&](View view, int height, bool compares = false) {
        constexpr int kWidth = 1120;
        figures.push_back({.view = view,
                           .compares = compares,
                           .size = {kWidth, height},
                           .themeSettings = themeSettings,
                           .isConcealed = false,
                           .style = FigureStyle::Embedded});
    };
    const auto isWasteful = [](const LineMeasure& line) {
        return line.sectors > line.idealSectors || line.passes > line.idealPasses;
    };
    if (source.shown->copy())
        add(View::Heatmap, 460);
    if (source.shown->cell())
        add(View::Details, 320);
    add(View::Timeline, 520);
    const AnalyzedRun& run = *source.shown->run();
    for (const PanelId panel : kFurtherPictures)
        if (source.arrangement->shows(panel) || (panel == PanelId::Cost && !run.trace.launches.empty()) ||
            (panel == PanelId::Warp && std::ranges::any_of(run.analysis.measures, isWasteful)))
            add(viewOf(panel), panel == PanelId::Cost ? 320 : 460);
    if (source.offers(View::Outcomes))
        add(View::Outcomes, 420);
    if (source.other)
        add(View::Panels, 700, true);
    return figures;
}

} // namespace

void writeExport(const QByteArray& bytes, const QString& path, const std::stop_token& stop) {
    throwIfStopped(stop);
    writeWholeFile(path.toStdString(), {bytes.constData(), static_cast<std::size_t>(bytes.size())});
}

void writeDrawing(const Drawing& drawing, ExportFormat format, const QString& path,
                  const std::stop_token& stop) {
    if (format == ExportFormat::Svg)
        return writeExport(svgOf(drawing), path, stop);
    if (format == ExportFormat::Pdf)
        return writeExport(pdfOf({drawing}, drawing.title, stop), path, stop);
    QImage picture = imageOf(drawing);
    // A slide program then places it at the size of its layout, however many pixels it has.
    constexpr double kUnitsAMeter = 96 / 0.0254;
    const int dots = qRound(kUnitsAMeter * drawing.pixels.width() / drawing.size.width());
    picture.setDotsPerMeterX(dots);
    picture.setDotsPerMeterY(dots);
    QBuffer png;
    picture.save(&png, "PNG");
    writeExport(png.data(), path, stop);
}

ExportJob::ExportJob(const ExportSource& source, QObject* parent)
    : QObject(parent), m_source(source), m_worker(new BackgroundJob(this)) {
    m_source.shown = snapshotOf(source.shown, this);
    m_source.other = snapshotOf(source.other, this);
    connect(m_worker, &BackgroundJob::failed, this, &ExportJob::failed);
}

ExportJob::~ExportJob() = default;

void ExportJob::makeFigure(const FigureSpec& spec) {
    m_figure = std::make_unique<Figure>(spec, m_source);
    for (const BackgroundJob* job : m_figure->findChildren<BackgroundJob*>())
        connect(job, &BackgroundJob::failed, this, &ExportJob::failed, Qt::QueuedConnection);
}

void ExportJob::drawFigure(const std::function<void(Drawing)>& done) {
    // Queued, so that `done` is outside the figure's theme, and may delete it.
    m_figure->draw([this, done](Drawing drawing) {
        QMetaObject::invokeMethod(
            this, [done, drawing = std::move(drawing)]() mutable { done(std::move(drawing)); },
            Qt::QueuedConnection);
    });
}

void ExportJob::draw(const FigureSpec& spec, const std::function<void(Drawing)>& done) {
    makeFigure(spec);
    drawFigure([this, done](Drawing drawing) {
        m_figure.reset();
        done(std::move(drawing));
    });
}

void ExportJob::paint(const FigureSpec& spec, QSize pixels, const std::function<void(const QImage&)>& done) {
    draw(spec, [this, pixels, done](Drawing drawing) {
        drawing.pixels = pixels;
        m_worker->start([drawing](const std::stop_token& /*stop*/) { return imageOf(drawing); }, done);
    });
}

void ExportJob::drawEach(std::size_t count, const std::function<void(std::size_t)>& prepare,
                         const std::function<void(Drawings)>& done, Drawings drawn) {
    if (drawn.size() == count)
        return done(std::move(drawn));
    prepare(drawn.size());
    drawFigure([this, count, prepare, done, drawn = std::move(drawn)](Drawing drawing) mutable {
        drawn.push_back(std::move(drawing));
        drawEach(count, prepare, done, std::move(drawn));
    });
}

void ExportJob::finishWith(const std::function<void(const std::stop_token&)>& work) {
    m_figure.reset();
    m_worker->start(
        [work, own = m_order.figure.themeSettings](const std::stop_token& stop) {
            const ThemeScope scope(own);
            work(stop);
            return true;
        },
        [this](bool /*done*/) { emit written(); });
}

void ExportJob::write(const ExportOrder& order) {
    m_order = order;
    if (order.format > ExportFormat::Html)
        return writeData();
    if (order.format == ExportFormat::Html)
        return writeReport();
    if (order.format == ExportFormat::Gif)
        return startGif();
    draw(order.figure, [this, order](const Drawing& drawing) {
        finishWith([drawing, order](const std::stop_token& stop) {
            writeDrawing(drawing, order.format, order.path, stop);
        });
    });
}

void ExportJob::writeReport() {
    const std::vector<FigureSpec> specs = reportFigures(m_source, m_order.figure.themeSettings);
    const auto prepare = [this, specs](std::size_t index) {
        emit advanced(static_cast<double>(index) / static_cast<double>(specs.size() + 1));
        makeFigure(specs[index]);
    };
    drawEach(specs.size(), prepare, [this](const Drawings& figures) {
        finishWith([run = m_source.shown->run(), figures, order = m_order](const std::stop_token& stop) {
            writeExport(htmlReportOf(*run, figures, order.figure.title.value_or(QString()),
                                     order.figure.caption, stop),
                        order.path, stop);
        });
    });
}

void ExportJob::writeData() {
    const RunPointer run = wholeOf(m_source.shown->run());
    const std::string path = m_order.path.toStdString();
    if (m_order.format == ExportFormat::Trace) {
        const auto viewed = captureViewedRun(*m_source.workspace);
        return finishWith([viewed = viewed.value_or(ViewedRun{run}), path](const std::stop_token& /*stop*/) {
            saveViewedRun(viewed, path);
        });
    }
    const auto share = std::make_shared<std::atomic<double>>(0);
    m_progressTimer.callOnTimeout(this, [this, share] { emit advanced(*share); });
    m_progressTimer.start(100);
    const DataFormat format = m_order.format == ExportFormat::Csv ? DataFormat::Csv : DataFormat::Perfetto;
    finishWith([run, path, format, share](const std::stop_token& stop) {
        exportData(run->trace, run->analysis, path,
                   {.format = format,
                    .freshness = run->origin == Origin::Live ? Freshness::Live : Freshness::Recorded,
                    .stop = stop,
                    .progress = [share](double done) { *share = done; }});
    });
}

void ExportJob::startGif() {
    constexpr std::size_t kSamples = 5;
    FigureSpec spec = m_order.figure;
    spec.isAnimated = true;
    spec.isConcealed = false;
    // The window's own moment is the user's.
    spec.view = spec.view == View::Window ? View::Panels : spec.view;
    makeFigure(spec);
    const auto seekSample = [this](std::size_t index) {
        if (index > 0)
            m_figure->seek(m_figure->lastPosition() * (kSamples - 1 - index) / (kSamples - 2));
    };
    drawEach(kSamples, seekSample, [this](const Drawings& samples) {
        m_worker->start(
            [samples, own = m_order.figure.themeSettings](const std::stop_token& /*stop*/) {
                const ThemeScope scope(own);
                std::vector<QImage> images;
                std::ranges::transform(samples, std::back_inserter(images), imageOf);
                return std::make_shared<GifWriter>(images);
            },
            [this](std::shared_ptr<GifWriter> gif) {
                m_gif = std::move(gif);
                addFrame(0);
            });
    });
}

void ExportJob::addFrame(std::size_t frame) {
    constexpr double kSecondsARun = 8;
    constexpr double kLongestStepSeconds = 0.8;
    constexpr double kSecondsAtTheEnd = 2.5;
    const std::size_t end = m_figure->lastPosition();
    const std::size_t last = std::clamp<std::size_t>(end, 1, std::max(1, m_order.animation.frames - 1));
    if (frame > last)
        return afterEncoding([this] {
            finishWith([gif = m_gif, path = m_order.path](const std::stop_token& stop) {
                writeExport(gif->finish(), path, stop);
            });
        });
    const auto steps = static_cast<double>(last);
    const double whole =
        m_order.animation.seconds.value_or(std::min(kSecondsARun, kLongestStepSeconds * steps));
    const double seconds = frame == last ? kSecondsAtTheEnd : whole / steps;
    emit advanced(static_cast<double>(frame) / (steps + 1));
    m_figure->seek(end * frame / last);
    // The next frame is drawn while this one is encoded.
    drawFigure([this, frame, seconds](Drawing drawn) {
        afterEncoding([this, frame, seconds, drawing = std::make_shared<const Drawing>(std::move(drawn))] {
            m_afterEncoding.emplace();
            m_worker->start(
                [gif = m_gif, drawing, seconds](const std::stop_token& /*stop*/) {
                    gif->add(imageOf(*drawing), seconds);
                    return true;
                },
                [this](bool /*done*/) {
                    if (const auto next = std::exchange(m_afterEncoding, std::nullopt); next && *next)
                        (*next)();
                });
            addFrame(frame + 1);
        });
    });
}

void ExportJob::afterEncoding(std::function<void()> then) {
    if (m_afterEncoding)
        m_afterEncoding = std::move(then);
    else
        then();
}

} // namespace blockscope
