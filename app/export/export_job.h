#pragma once

#include "app/export/export_order.h"
#include "widgets/base/background_job.h"
#include "widgets/figure/drawing.h"

#include <QTimer>

namespace blockscope {

class Figure;
class GifWriter;

/// Writes one drawing as PNG, SVG or PDF, whole or not at all. Throws `Error` or `Cancelled`.
void writeDrawing(const Drawing& drawing, ExportFormat format, const QString& path,
                  const std::stop_token& stop = {});
/// The same for a file that is ready.
void writeExport(const QByteArray& bytes, const QString& path, const std::stop_token& stop = {});

/// One export of what its source shows now, whatever that shows later. The GUI thread only paints; encoding
/// and writing are on a worker. Deleting the job cancels it, and leaves no file.
class ExportJob : public QObject {
    Q_OBJECT

public:
    /// `source` needs a run.
    explicit ExportJob(const ExportSource& source, QObject* parent = nullptr);
    ~ExportJob() override;

    /// Each job does one of these three.
    void write(const ExportOrder& order);
    void draw(const FigureSpec& spec, const std::function<void(Drawing)>& done);
    /// `pixels` stands in for the size of the picture, and leaves its layout as it is.
    void paint(const FigureSpec& spec, QSize pixels, const std::function<void(const QImage&)>& done);

signals:
    /// From 0 to 1. Quick work does not tell.
    void advanced(double share);
    void written();
    void failed(const blockscope::Problem& problem);

private:
    using Drawings = std::vector<Drawing>;

    void makeFigure(const FigureSpec& spec);
    void drawFigure(const std::function<void(Drawing)>& done);
    /// Calls `prepare` with 0, 1 and so on, and draws the figure after each.
    void drawEach(std::size_t count, const std::function<void(std::size_t)>& prepare,
                  const std::function<void(Drawings)>& done, Drawings drawn = {});
    void finishWith(const std::function<void(const std::stop_token&)>& work);
    void writeReport();
    void writeData();
    void startGif();
    void addFrame(std::size_t frame);
    /// Calls `then` once the frame before is in the GIF, and never if that fails.
    void afterEncoding(std::function<void()> then);

    ExportSource m_source;
    ExportOrder m_order;
    BackgroundJob* m_worker;
    std::unique_ptr<Figure> m_figure;
    std::shared_ptr<GifWriter> m_gif;
    /// Set while a frame is being encoded: what is to follow, which may be nothing yet.
    std::optional<std::function<void()>> m_afterEncoding;
    QTimer m_progressTimer;
};

} // namespace blockscope
