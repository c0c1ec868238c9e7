#pragma once

#include "widgets/figure/drawing.h"
#include "widgets/figure/figure_spec.h"
#include "widgets/model/selection.h"

#include <QWidget>

namespace blockscope {

class Playback;

/// Views under the run's header, without controls, off screen and in a theme of their own. It keeps what its
/// source shows now.
class Figure : public QWidget {
    Q_OBJECT

public:
    Figure(const FigureSpec& spec, const FigureSource& source, QWidget* parent = nullptr);

    /// Calls `done` from the event loop, once all that the figure shows is final.
    void draw(const std::function<void(Drawing)>& done);
    /// These two need `FigureSpec::isAnimated`, and a `draw` that has ended. The positions are those of
    /// `StepIndex`.
    [[nodiscard]] std::size_t lastPosition() const;
    void seek(std::size_t position);

private:
    /// Returns the size that its layout is meant for.
    QSize addViews(const FigureSource& source);
    /// The title and the caption that the user gave, where no header has them.
    void addOwnWords();
    void addHeader(bool compares);
    void dropControls();
    /// Lays the figure out larger, which makes its text smaller, where two sources differ in more lines than
    /// fit.
    void fitDifference();

    FigureSpec m_spec;
    Selection* m_selection;
    Playback* m_playback = nullptr;
};

} // namespace blockscope
