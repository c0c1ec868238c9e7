#include "widgets/figure/figure.h"

#include "widgets/base/labels.h"
#include "widgets/base/theme_scope.h"
#include "widgets/compare/selection_link.h"
#include "widgets/figure/drawing_painter.h"
#include "widgets/figure/figure_panels.h"
#include "widgets/figure/moment_strip.h"
#include "widgets/header/run_header.h"
#include "widgets/model/playback.h"
#include "widgets/model/run_wording.h"

#include <QAbstractButton>
#include <QAbstractTextDocumentLayout>
#include <QBoxLayout>
#include <QTextEdit>

namespace blockscope {
namespace {

/// The least room that a layout gets, by how much it holds.
constexpr QSize kRoomForOnePanel(960, 540);
constexpr QSize kRoomForOneRow(1120, 630);
constexpr QSize kRoomForTwoRows(1280, 720);
constexpr QSize kRoomForWindow(1600, 900);

void layOutOffScreen(QWidget& page, QSize room, QSize pixels) {
    const double scale = std::min(static_cast<double>(pixels.width()) / room.width(),
                                  static_cast<double>(pixels.height()) / room.height());
    page.setAttribute(Qt::WA_DontShowOnScreen);
    page.setAttribute(Qt::WA_QuitOnClose, false);
    // Several panels shrink with a small picture, since they would not fit at their usual size.
    const bool shrinks = room == kRoomForOneRow || room == kRoomForTwoRows;
    page.setFixedSize(pixels / (shrinks ? scale : std::max(1.0, scale)));
}

} // namespace

Figure::Figure(const FigureSpec& spec, const FigureSource& source, QWidget* parent)
    : QWidget(parent, Qt::Window), m_spec(spec), m_selection(new Selection(this)) {
    const ThemeScope scope(spec.themeSettings);
    keepTheme(*this);
    m_selection->follow(*source.shown);
    m_selection->setConcealed(spec.isConcealed.value_or(source.shown->isConcealed()));
    auto* column = new QVBoxLayout(this);
    column->setSizeConstraint(QLayout::SetNoConstraint);
    column->setContentsMargins({});
    if (spec.view == View::Window)
        column->addWidget(source.makeWindow());
    layOutOffScreen(*this, spec.view == View::Window ? kRoomForWindow : addViews(source), spec.size);
}

QSize Figure::addViews(const FigureSource& source) {
    Selection* other = nullptr;
    if (source.other && m_spec.compares && m_spec.view != View::Outcomes && !m_selection->isConcealed()) {
        other = new Selection(this);
        other->follow(*source.other);
        new SelectionLink(m_selection, other, this);
    } else {
        m_selection->setPeer(nullptr);
    }
    auto* column = static_cast<QBoxLayout*>(layout());
    column->setSpacing(scaled(8));
    if (!m_spec.isBare) {
        column->setContentsMargins(scaled(16), scaled(12), scaled(16), scaled(14));
        auto* header = new RunHeader(m_selection, RunHeader::Form::Figure);
        column->addWidget(header);
        // The sides of a comparison, and many runs, bring their own verdicts and say where they ran.
        header->setShowsVerdicts(!other && m_spec.view != View::Outcomes);
        const bool namesNoVariant = other && m_spec.title.isEmpty();
        header->setCaption(namesNoVariant ? qtText(m_selection->run()->trace.subject.title) : m_spec.title,
                           m_spec.caption);
    }
    const FigurePanels panels(m_spec.view, m_selection, other, source);
    column->addWidget(panels.make(), 1);
    if (m_spec.isAnimated || (panels.followsMoment() && m_selection->moment() && !m_selection->isConcealed()))
        m_playback = new Playback(m_selection, this);
    if (m_playback || !m_selection->focus().isEmpty())
        column->addWidget(new MomentStrip(m_selection, m_playback));
    if (panels.rows() > 1)
        return kRoomForTwoRows;
    return other || m_spec.view == View::Panels ? kRoomForOneRow : kRoomForOnePanel;
}

void Figure::dropControls() {
    // Asking lays out all of the text, which a view needs in order to scroll to its line.
    for (const QTextEdit* text : findChildren<QTextEdit*>())
        static_cast<void>(text->document()->documentLayout()->documentSize());
    // Runs that are still coming in color this from outside the figure's theme.
    if (auto* label = findChild<QLabel*>("trialLabel"))
        setTextColor(*label, theme().muted);
    if (m_spec.view == View::Window)
        return;
    for (QAbstractButton* button : findChildren<QAbstractButton*>())
        button->hide();
    for (QAbstractScrollArea* area : findChildren<QAbstractScrollArea*>()) {
        area->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    }
}

void Figure::draw(const std::function<void(Drawing)>& done) {
    const ThemeScope scope(m_spec.themeSettings);
    show();
    whenSettled(this, [this, done] {
        dressParts(*this);
        dropControls();
        whenSettled(this, [this, done] {
            Drawing drawing = recordDrawing(*this);
            drawing.pixels = m_spec.size * m_spec.density;
            drawing.title = m_spec.title.isEmpty()
                                ? runTitle(m_selection->run()->trace) + ": " + titleOf(m_spec.view)
                                : m_spec.title;
            done(std::move(drawing));
        });
    });
}

std::size_t Figure::lastPosition() const {
    return m_playback->steps() ? m_playback->steps()->count() + 1 : 0;
}

void Figure::seek(std::size_t position) {
    const ThemeScope scope(m_spec.themeSettings);
    m_playback->seek(position);
}

} // namespace blockscope
