#include "widgets/source/source_ptx_pane.h"

#include "widgets/base/background_job.h"
#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"
#include "widgets/source/source_marks.h"
#include "widgets/source/source_view.h"

#include <QBoxLayout>

#include <algorithm>

namespace blockscope {
namespace {

/// Counted from 1, as the lines of the view are.
template <typename Test>
std::vector<std::uint32_t> listingRowsWhere(const PtxListing& listing, Test test) {
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < listing.rows.size(); ++row)
        if (test(listing.rows[row]))
            rows.push_back(row + 1);
    return rows;
}

/// The row of the instruction or, if that is in a function of the toolkit, the first row of its source line.
std::uint32_t listingRowOf(const PtxListing& listing, std::uint32_t ptxLine, const SourcePosition& position) {
    auto rows =
        listingRowsWhere(listing, [&](const PtxRow& row) { return ptxLine != 0 && row.ptxLine == ptxLine; });
    if (rows.empty())
        rows = listingRowsWhere(listing, [&](const PtxRow& row) {
            return !row.origin.empty() && row.origin.front() == SourcePosition{position.file, position.line};
        });
    return rows.empty() ? 0 : rows.front();
}

void noteCaseRows(LineNotes& notes, const PtxListing& listing, const Trace& trace, const Finding& finding) {
    std::vector<EventIndex> events = finding.example;
    for (const FindingSite& place : finding.sites) {
        const auto event = std::ranges::find_if(events, [&](EventIndex each) {
            const Event& own = trace.events[each];
            const SourcePosition& position = trace.siteOf(own).position;
            const bool isOtherRole = place.role == (own.kind == EventKind::Store ? "read" : "write") &&
                                     own.kind != EventKind::Atomic;
            return position.line == place.line && position.file == place.file && !isOtherRole;
        });
        std::uint32_t ptxLine = 0;
        if (event != events.end()) {
            ptxLine = trace.siteOf(trace.events[*event]).ptxLine;
            events.erase(event);
        }
        if (const std::uint32_t row = listingRowOf(listing, ptxLine, {place.file, place.line})) {
            notes[row].tone = toneOf(finding);
            addToNote(notes[row].role, qtText(place.role.empty() ? nameOf(finding.kind) : place.role), ", ");
            addToNote(notes[row].details, qtText(finding.title), "\n");
        }
    }
}

void noteWhatRowsLack(LineNotes& notes, const PtxListing& listing) {
    for (std::uint32_t index = 0; index < listing.rows.size(); ++index) {
        const PtxRow& row = listing.rows[index];
        const auto line =
            row.kind == PtxRow::Kind::Source ? listing.lines.find(row.origin.front()) : listing.lines.end();
        if (line != listing.lines.end() && line->second.lack != CompiledLine::Lack::None)
            notes[index + 1] = {.details = line->second.lackSentence(),
                                .compiled = line->second.lackText(),
                                .isLacking = true,
                                .isStruckOut = line->second.lack == CompiledLine::Lack::Instructions};
        else if (!row.remark.isEmpty())
            notes[index + 1] = {.compiled = row.remark, .isLacking = true};
    }
}

SourceGutter gutterOfListing(const PtxListing& listing) {
    SourceGutter gutter;
    for (const PtxRow& row : listing.rows)
        gutter.numbers.push_back(
            row.kind == PtxRow::Kind::Instruction || row.origin.empty() ? 0 : row.origin.front().line);
    for (const PtxLoop& loop : listing.loops)
        gutter.loops.emplace_back(loop.firstRow + 1, loop.lastRow + 1);
    return gutter;
}

bool haveSameCode(const Trace& a, const Launch& inA, const Trace& b, const Launch& inB) {
    return inA.kernel == inB.kernel && inA.file == inB.file && inA.line == inB.line &&
           (&a == &b || (a.ptx == b.ptx && a.sources == b.sources));
}

} // namespace

PtxPane::PtxPane(Selection* selection, QWidget* parent)
    : QWidget(parent), m_selection(selection), m_job(new BackgroundJob(this)), m_heading(new QHBoxLayout),
      m_summary(plainLabel({}, Theme::font(12), theme().muted)),
      m_build(plainLabel({}, Theme::strongFont(12), theme().muted)),
      m_view(new SourceView(SourceView::Language::Ptx)) {
    m_view->setObjectName("ptx");
    setFocusProxy(m_view);
    m_summary->setObjectName("ptxSummary");
    m_summary->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_heading->setContentsMargins(scaled(14), 0, scaled(10), 0);
    m_heading->addWidget(m_summary, 1);
    m_heading->addWidget(m_build);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(scaled(4));
    column->addLayout(m_heading);
    column->addWidget(m_view, 1);

    for (const auto signal : {&Selection::runChanged, &Selection::findingChanged, &Selection::focusChanged,
                              &Selection::momentChanged})
        connect(selection, signal, this, &PtxPane::followLaunch);
    connect(selection, &Selection::focusChanged, this, &PtxPane::revealFocus);
    connect(selection, &Selection::momentChanged, this, &PtxPane::revealLatest);
    connect(m_view, &SourceView::lineClicked, this, [this](std::uint32_t row) { focusRow(row, true); });
    connect(m_view, &SourceView::lineReached, this, [this](std::uint32_t row) { focusRow(row, false); });
    followLaunch();
}

void PtxPane::setBuildSwitch(QWidget* control) {
    m_heading->addWidget(control);
    control->installEventFilter(this);
    m_build->setVisible(control->isHidden());
}

bool PtxPane::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::ShowToParent || event->type() == QEvent::HideToParent)
        m_build->setVisible(event->type() == QEvent::HideToParent);
    return QWidget::eventFilter(watched, event);
}

void PtxPane::followLaunch() {
    const RunPointer run = m_selection->run();
    const Launch* launch = run ? visibleLaunch(*m_selection) : nullptr;
    const bool isSame =
        launch && m_launch && haveSameCode(m_run->whole().trace, *m_launch, run->whole().trace, *launch);
    m_run = run;
    m_launch = launch;
    if (!isSame) {
        m_listing.reset();
        m_job->cancel();
    }
    if (!isSame && launch) {
        const std::size_t number = run->firstLaunch + (launch - run->trace.launches.data());
        m_job->start(
            [run, number](const std::stop_token& stop) {
                const Trace& whole = run->whole().trace;
                return std::make_shared<const PtxListing>(listPtx(whole, whole.launches[number], stop));
            },
            [this](std::shared_ptr<const PtxListing> listing) { takeListing(std::move(listing)); });
    }
    showListing();
}

void PtxPane::takeListing(std::shared_ptr<const PtxListing> listing) {
    m_listing = std::move(listing);
    QStringList lines;
    for (const PtxRow& row : m_listing->rows)
        lines << row.text;
    m_text = lines.join('\n');
    m_view->setGutter(gutterOfListing(*m_listing));
    showListing();
    revealFocus();
    revealLatest();
    emit listingChanged();
}

LineNotes PtxPane::rowNotes() const {
    LineNotes notes;
    noteWhatRowsLack(notes, *m_listing);
    if (const Finding* finding = m_selection->shownCase())
        noteCaseRows(notes, *m_listing, m_selection->run()->trace, *finding);
    for (const std::uint32_t row : focusedRows())
        notes[row].isLit = true;
    if (const std::uint32_t row = latestRow())
        notes[row].arrow = LineNote::Arrow::Latest;
    return notes;
}

std::vector<std::uint32_t> PtxPane::focusedRows() const {
    const std::optional<SourcePosition>& line = m_selection->focus().line;
    return line
               ? listingRowsWhere(
                     *m_listing, [&](const PtxRow& row) { return std::ranges::count(row.origin, *line) > 0; })
               : std::vector<std::uint32_t>();
}

std::uint32_t PtxPane::latestRow() const {
    const Site* site = latestSite(*m_selection);
    return site ? listingRowOf(*m_listing, site->ptxLine, site->position) : 0;
}

void PtxPane::showListing() {
    // A listing may have thousands of rows, and is mostly out of sight.
    if (!isVisible())
        return;
    showSummary();
    if (!m_listing) {
        m_view->showSource({}, {}, {});
        return;
    }
    LineNotes notes = rowNotes();
    SourceFrame frame{.firstLine = 1};
    for (const auto& [row, note] : notes)
        if (note.isUrgent())
            frame.lines.push_back(row);
    for (auto note = notes.begin(); frame.lines.empty() && note != notes.end(); ++note)
        if (note->second.isLacking)
            frame.lines.push_back(note->first);
    m_view->showSource(m_text, std::move(notes), frame);
}

void PtxPane::showSummary() {
    m_build->setText(m_run ? qtText(nameOf(m_run->trace.run.build)) : QString());
    QString whole = m_launch ? QString() : tr("No kernel was launched.");
    QString brief = whole;
    if (m_listing && m_listing->rows.empty()) {
        whole = brief = m_listing->problem;
    } else if (m_listing) {
        brief = m_listing->instructions == 1 ? tr("1 instruction")
                                             : tr("%1 instructions").arg(numberText(m_listing->instructions));
        whole = qtText(m_launch->kernel) + ": " + brief;
    }
    const QFontMetrics metrics = m_summary->fontMetrics();
    m_summary->setText(metrics.horizontalAdvance(whole) <= m_summary->width()
                           ? whole
                           : metrics.elidedText(brief, Qt::ElideRight, m_summary->width()));
    m_summary->setToolTip(plainToolTip(whole));
}

void PtxPane::revealFocus() {
    if (m_listing && isVisible())
        m_view->reveal(focusedRows());
}

void PtxPane::revealLatest() {
    if (const std::uint32_t row = m_listing && isVisible() ? latestRow() : 0)
        m_view->reveal({row});
}

void PtxPane::focusRow(std::uint32_t row, bool toggles) {
    if (!m_listing || row > m_listing->rows.size() || m_listing->rows[row - 1].origin.empty())
        return;
    const SourcePosition line = m_listing->rows[row - 1].origin.front();
    Focus focus = m_selection->focus();
    focus.line = toggles && focus.line == line ? std::nullopt : std::optional(line);
    m_selection->pickFocus(focus);
}

void PtxPane::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    showListing();
    revealFocus();
    revealLatest();
}

void PtxPane::resizeEvent(QResizeEvent* event) {
    QWidget::resizeEvent(event);
    showSummary();
}

} // namespace blockscope
