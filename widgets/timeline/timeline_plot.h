#pragma once

#include "widgets/timeline/timeline_picture.h"

#include <QImage>
#include <QWidget>

namespace blockscope {

class BackgroundJob;
class Selection;

/// Rows by SM, block, warp or thread over the accesses by address and time, with the selected case and the
/// moment. It zooms, pans and picks by mouse and by key.
class TimelinePlot : public QWidget {
    Q_OBJECT

public:
    explicit TimelinePlot(Selection* selection, QWidget* parent = nullptr);

    /// Empty while the result is concealed.
    [[nodiscard]] const TimelinePicture& picture() const { return m_picture; }

    void zoomToCase();
    void zoomOut();

signals:
    void pictureChanged();

protected:
    void focusInEvent(QFocusEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    enum class Drag : std::uint8_t { None, MayClick, Pans, Scrubs };

    void reduce();
    void showPicture(TimelinePicture picture);
    void followMoment();
    /// The picture is of the selection's run, so its events and blocks may be picked.
    [[nodiscard]] bool isCurrent() const;
    [[nodiscard]] const TimelineFraming& framing() const;
    void scrubTo(double x);
    void click(const QPointF& point);
    void pickEvent(EventIndex index);
    /// These two return false for a key that is not theirs.
    bool zoomByKey(const QKeyEvent& key);
    bool pickByKey(const QKeyEvent& key);
    void focusNeighbor(int direction);

    Selection* m_selection;
    BackgroundJob* m_job;
    std::shared_ptr<const TimelineIndex> m_index;
    /// What the job is working on. Work on the same run is left to finish, so that pictures keep arriving.
    std::array<RunPointer, 2> m_busyWith;
    bool m_isStale = false;
    TimelinePicture m_picture;
    /// The picture without the cursor, so that a moving moment costs little.
    QImage m_painted;
    QRectF m_calloutLabel;
    Drag m_drag = Drag::None;
    QPointF m_pressedAt;
    QPointF m_draggedTo;
    bool m_showsFocusRing = false;
};

} // namespace blockscope
