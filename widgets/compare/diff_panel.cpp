#include "widgets/compare/diff_panel.h"

#include "widgets/compare/comparison_source.h"
#include "widgets/compare/diff_view.h"
#include "widgets/compare/run_difference.h"
#include "widgets/model/selection.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QResizeEvent>

namespace blockscope {
namespace {

constexpr int kHeadingAndMargins = 52;

} // namespace

DiffPanel::DiffPanel(ComparisonSource* comparison, QWidget* parent)
    : Panel(parent), m_comparison(comparison), m_job(new BackgroundJob(this)), m_view(new DiffView),
      m_unfold(new QPushButton(tr("All lines"))) {
    setTitle(tr("Source difference"));
    m_unfold->setFont(Theme::font(12));
    m_unfold->setToolTip(tr("Also show the lines that are equal"));
    m_unfold->setCheckable(true);
    addControl(m_unfold);
    body()->addWidget(m_view, 1);

    connect(m_unfold, &QPushButton::toggled, this, [this](bool isDown) {
        m_comparison->viewing().showsAllLines = isDown;
        m_view->setUnfolded(isDown);
    });
    connect(m_view, &DiffView::foldClicked, m_unfold, &QPushButton::click);
    connect(m_view, &DiffView::linePicked, this, [this](std::size_t side, const SourcePosition& position) {
        if (Selection* selection = selectionOf(side)) {
            Focus focus = selection->focus();
            focus.line = focus.line == position ? std::nullopt : std::optional(position);
            selection->pickFocus(focus);
        }
    });
    connect(comparison, &ComparisonSource::otherReplaced, this, [this] { watch(m_comparison->other()); });
    connect(comparison, &ComparisonSource::changed, this,
            [this] { m_unfold->setChecked(m_comparison->viewing().showsAllLines); });
    m_unfold->setChecked(comparison->viewing().showsAllLines);
    watch(comparison->shown());
    watch(comparison->other());
}

Selection* DiffPanel::selectionOf(std::size_t side) const {
    return side == 0 ? m_comparison->shown() : m_comparison->other();
}

void DiffPanel::watch(const Selection* selection) {
    if (selection) {
        connect(selection, &Selection::runChanged, this, &DiffPanel::refresh);
        for (const auto signal : {&Selection::findingChanged, &Selection::focusChanged})
            connect(selection, signal, this, &DiffPanel::markLines);
    }
    refresh();
}

void DiffPanel::refresh() {
    markLines();
    std::array<RunPointer, 2> runs;
    for (std::size_t side = 0; side < runs.size(); ++side)
        if (const Selection* selection = selectionOf(side); selection && selection->run())
            runs[side] = wholeOf(selection->run());
    if (std::exchange(m_runs, runs) == runs)
        return;
    if (!runs[0] || !runs[1]) {
        m_job->cancel();
        m_view->setRows({});
        setTitle(tr("Source difference"));
        return;
    }

    m_job->start(
        [runs, scenario = m_comparison->scenario()](const std::stop_token& stop) {
            return differenceOf(*runs[0], *runs[1], scenario.get(), stop);
        },
        [this](RunDifference difference) {
            setTitle(difference.summary, difference.briefSummary);
            m_view->setRows(std::move(difference.rows));
            measureLines();
        });
}

void DiffPanel::measureLines() {
    m_heightOfAllLines = std::min(QWIDGETSIZE_MAX, scaled(kHeadingAndMargins) + m_view->heightOfAllRows());
    emit linesChanged();
}

int DiffPanel::heightOfChanges() const {
    return std::min(m_heightOfAllLines, scaled(kHeadingAndMargins) + m_view->heightOfChanges());
}

void DiffPanel::resizeEvent(QResizeEvent* event) {
    Panel::resizeEvent(event);
    // Long lines wrap.
    if (event->size().width() != event->oldSize().width() && m_runs[0] && m_runs[1] && !m_job->isBusy())
        measureLines();
}

void DiffPanel::markLines() {
    for (std::size_t side = 0; side < 2; ++side) {
        DiffView::Marks marks;
        if (const Selection* selection = selectionOf(side)) {
            marks.focus = selection->focus().line;
            if (const Finding* finding = selection->shownCase())
                for (const FindingSite& site : finding->sites)
                    marks.finding.insert({site.file, site.line});
        }
        m_view->setMarks(side, std::move(marks));
    }
}

} // namespace blockscope
