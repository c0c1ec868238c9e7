#include "widgets/source/source_panel.h"

#include "widgets/base/background_job.h"
#include "widgets/base/labels.h"
#include "widgets/base/segmented_control.h"
#include "widgets/model/arrangement.h"
#include "widgets/model/run_wording.h"
#include "widgets/source/source_marks.h"
#include "widgets/source/source_ptx_pane.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>
#include <QKeyEvent>

#include <QRegularExpression>
#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

/// A name such as `racy` or `notResident` would be the answer to the question.
QString withKernelsUnnamed(QString text) {
    static const QRegularExpression kName(R"((__global__\s+void\s+)(?!__launch_bounds__)\w+)");
    return text.replace(kName, "\\1kernel");
}

} // namespace

SourcePanel::SourcePanel(Selection* selection, QWidget* parent)
    : Panel(parent), m_selection(selection), m_view(new SourceView), m_ptx(new PtxPane(selection)),
      m_panes(new QHBoxLayout), m_goTo(smallChooser("goTo", tr("Go to a marked line or another file"))),
      m_language(new SegmentedControl({tr("CUDA"), tr("PTX")})), m_loggedJob(new BackgroundJob(this)) {
    m_view->setObjectName("source");
    m_goTo->setPlaceholderText(tr("Go to"));
    m_goTo->setFixedWidth(scaled(68));
    m_language->setObjectName("language");
    m_language->setAccessibleName(tr("Show the source or its PTX"));
    addControl(m_goTo);
    addControl(m_language);
    m_panes->setSpacing(scaled(6));
    m_panes->addWidget(m_view, 1);
    m_panes->addWidget(m_ptx, 1);
    body()->setContentsMargins(0, 0, 0, scaled(6));
    body()->addLayout(m_panes, 1);

    for (const auto signal : {&Selection::runChanged, &Selection::findingChanged})
        connect(selection, signal, this, &SourcePanel::followRun);
    for (const auto signal : {&Selection::cellChanged, &Selection::explanationChanged})
        connect(selection, signal, this, &SourcePanel::followCell);
    connect(selection, &Selection::flowChanged, this,
            [this] { placesOfFlow(*m_selection).empty() ? showFile() : followRun(); });
    connect(selection, &Selection::focusChanged, this, &SourcePanel::followFocus);
    connect(selection, &Selection::momentChanged, this, &SourcePanel::followMoment);
    connect(selection, &Selection::framingChanged, this, [this](const Framing& before) {
        if (before.showsPtx != m_selection->framing().showsPtx)
            showFile();
    });
    connect(m_ptx, &PtxPane::listingChanged, this, &SourcePanel::showFile);
    connect(m_goTo, &QComboBox::activated, this, &SourcePanel::goToPlace);
    connect(m_language, &SegmentedControl::picked, this, [this](int index) { showPtx(index == 1); });
    connect(m_view, &SourceView::lineClicked, this, [this](std::uint32_t line) { focusLine(line, true); });
    connect(m_view, &SourceView::lineReached, this, [this](std::uint32_t line) { focusLine(line, false); });
    followRun();
    if (selection->run() && selection->focus().line)
        reveal(*selection->focus().line);
    followMoment();
}

void SourcePanel::followArrangement(const Arrangement* arrangement) {
    const auto follow = [this, arrangement] {
        const bool shows = std::ranges::any_of(
            std::array{PanelId::Warp, PanelId::Branches, PanelId::Cost, PanelId::Traffic, PanelId::Roofline},
            [arrangement](PanelId panel) { return arrangement->shows(panel); });
        if (std::exchange(m_showsCosts, shows) != shows)
            showFile();
    };
    connect(arrangement, &Arrangement::panelsChanged, this, follow);
    follow();
}

void SourcePanel::setOverlay(SourceOverlay overlay) {
    const bool movesOn = overlay.standsAlone != m_overlay.standsAlone;
    const std::vector<std::string> before = fileNames();
    m_overlay = std::move(overlay);
    if (movesOn || before != fileNames())
        followRun();
    else
        showFile();
}

void SourcePanel::showPtx(bool isShown) {
    Framing framing = m_selection->framing();
    framing.showsPtx = isShown;
    m_selection->setFraming(framing);
}

std::vector<std::string> SourcePanel::fileNames() const {
    std::vector<std::string> names;
    if (m_overlay.standsAlone)
        std::ranges::transform(m_overlay.files, std::back_inserter(names), &DraftedFile::name);
    else if (m_selection->run())
        std::ranges::transform(m_selection->run()->whole().trace.sources, std::back_inserter(names),
                               &SourceFile::name);
    return names;
}

const SourceFile* SourcePanel::fileThatRan() const {
    return m_selection->run() && !m_overlay.standsAlone
               ? sourceNamed(m_selection->run()->whole().trace, m_file)
               : nullptr;
}

void SourcePanel::followRun() {
    m_focus = m_selection->focus();
    findLoggedLines();
    findKernel();
    listPlaces();
    const std::vector<std::string> names = fileNames();
    // A rerun must not take the file away from under the user's hands.
    const bool stays = !m_view->isReadOnly() && std::ranges::count(names, m_file) > 0;
    openFile(stays ? m_file : m_places.empty() ? std::string() : m_places.front().file);
}

void SourcePanel::followFocus() {
    const Focus before = std::exchange(m_focus, m_selection->focus());
    if (before.block != m_focus.block || before.warp != m_focus.warp || before.thread != m_focus.thread)
        findLoggedLines();
    followLaunch();
    if (m_focus.line && m_focus.line != before.line)
        reveal(*m_focus.line);
}

void SourcePanel::followMoment() {
    followLaunch();
    if (const Site* site = m_selection->run() ? latestSite(*m_selection) : nullptr)
        reveal(site->position);
}

void SourcePanel::followLaunch() {
    const Launch* launch = m_selection->run() ? visibleLaunch(*m_selection) : nullptr;
    if (launch && SourcePosition{launch->file, launch->line} != m_kernel) {
        findKernel();
        listPlaces();
    }
    showFile();
}

void SourcePanel::followCell() {
    showFile();
    revealLitLines();
}

void SourcePanel::findLoggedLines() {
    m_loggedLines.clear();
    m_loggedJob->cancel();
    if (!m_selection->run() || !m_focus.block)
        return;
    m_loggedJob->start([run = m_selection->run(), focus = m_focus](
                           const std::stop_token& stop) { return linesLoggedBy(run->trace, focus, stop); },
                       [this](std::set<SourcePosition> lines) {
                           m_loggedLines = std::move(lines);
                           followCell();
                       });
}

void SourcePanel::findKernel() {
    const Launch* launch = m_selection->run() ? visibleLaunch(*m_selection) : nullptr;
    const SourceFile* file = launch ? sourceNamed(m_selection->run()->whole().trace, launch->file) : nullptr;
    m_kernel = launch ? SourcePosition{launch->file, launch->line} : SourcePosition();
    m_kernelEnd = 0;
    m_functions.clear();
    if (!file)
        return;
    const std::vector<SourceToken> tokens = scanSource(file->text);
    m_kernelEnd = functionBodyAt(tokens, launch->kernel, launch->line).lastLine;
    m_functions = deviceFunctionsIn(tokens, linesKnownToRun(m_selection->run()->trace, file->name));
    // Another file may call any of them.
    if (m_selection->run()->whole().trace.sources.size() > 1)
        std::erase_if(m_functions,
                      [](const DeviceFunctionLines& each) { return !each.isKernel && !each.isUsed; });
}

void SourcePanel::listPlaces() {
    const bool isOfRun = m_selection->run() && !m_overlay.standsAlone;
    const std::vector<std::string> names = fileNames();
    m_places = isOfRun ? visiblePlaces(*m_selection) : std::vector<FindingSite>();
    for (const std::string& name : names)
        if (names.size() > 1 || m_places.empty())
            m_places.push_back({name});
    m_goTo->clear();
    for (const FindingSite& place : m_places)
        m_goTo->addItem(place.line == 0
                            ? qtText(place.file)
                            : lineText(m_selection->run()->whole().trace, place.file, place.line) +
                                  (place.role.empty() ? "" : ": " + qtText(place.role)));
    m_goTo->setCurrentIndex(-1);
    m_goTo->view()->setMinimumWidth(m_goTo->view()->sizeHintForColumn(0) + scaled(16));
    m_goTo->setVisible(names.size() > 1 ||
                       (isOfRun && m_selection->run()->whole().trace.program && m_places.size() > 1));
}

void SourcePanel::goToPlace(int row) {
    const FindingSite place = m_places.at(row);
    m_goTo->setCurrentIndex(-1);
    if (!hasRoomForBoth())
        showPtx(false);
    openFile(place.file);
    goTo(place.file, m_lines.after(place.line));
}

void SourcePanel::goTo(const std::string& file, std::uint32_t line) {
    if (const auto names = fileNames(); std::ranges::count(names, file) == 0)
        return;
    if (file != m_file)
        openFile(file);
    m_view->reveal({line});
}

void SourcePanel::reveal(const SourcePosition& place) {
    if (m_overlay.standsAlone || (place.file != m_file && !m_view->isReadOnly()))
        return;
    if (place.file != m_file)
        goTo(place.file, 0);
    if (place.file == m_file)
        m_view->reveal({m_lines.after(place.line)});
}

void SourcePanel::revealLitLines() {
    std::vector<std::uint32_t> lit;
    for (const auto& [line, note] : m_view->notes()) {
        if (note.arrow == LineNote::Arrow::Latest || note.isFocused)
            return;
        if (note.isLit)
            lit.push_back(line);
    }
    if (m_view->isReadOnly())
        m_view->reveal(lit);
}

void SourcePanel::openFile(const std::string& name) {
    const bool isOther = std::exchange(m_file, name) != name;
    // Text is typed into one file, and another is no edit of it.
    const bool wasEditing = !m_view->isReadOnly();
    if (isOther)
        m_view->setEditing(false);
    showFile();
    m_view->setEditing(wasEditing);
    if (isOther)
        emit fileChanged();
}

SourceFrame SourcePanel::frameOfFile() const {
    SourceFrame frame;
    if (m_kernel.file == m_file) {
        frame.firstLine = m_lines.after(m_kernel.line);
        frame.lastLine = m_lines.after(m_kernelEnd);
        const auto isAskedFor = [this](const DeviceFunctionLines& function) {
            const auto holds = [&](const auto& place) {
                return place.file == m_file && function.head <= place.line && place.line <= function.last;
            };
            return std::ranges::any_of(m_places, holds) || (m_focus.line && holds(*m_focus.line));
        };
        for (const DeviceFunctionLines& function : m_functions) {
            if (!function.isUsed && !isAskedFor(function) && m_lines.after(function.first) != 0)
                frame.idleLines.emplace_back(m_lines.after(function.first), m_lines.after(function.last));
            else if (function.isUsed && function.last < m_kernel.line && m_lines.after(function.head) != 0)
                frame.helperLines.push_back(m_lines.after(function.head));
        }
    }
    // In a file with no host code, nothing after the last function that ran bears on it.
    if (frame.lastLine != 0 && !m_selection->run()->whole().trace.program &&
        m_mapped.first == m_mapped.second) {
        std::uint32_t last = frame.lastLine;
        for (const DeviceFunctionLines& function : m_functions)
            if (std::ranges::count(frame.idleLines, std::pair(function.first, function.last)) == 0)
                last = std::max(last, function.last);
        frame.idleLines.emplace_back(last + 1, std::numeric_limits<std::uint32_t>::max());
    }
    // The case's own lines, or else the highest ranked place.
    const Finding* finding = m_selection->shownCase();
    for (const FindingSite& place : m_places) {
        const bool isOfCase = finding && std::ranges::count(finding->sites, place) > 0;
        if (place.file == m_file && m_lines.after(place.line) != 0 && (isOfCase || frame.lines.empty()))
            frame.lines.push_back(m_lines.after(place.line));
    }
    if (const auto slow = slowestLine(*m_selection);
        m_showsCosts && slow && slow->file == m_file && m_lines.after(slow->line) != 0)
        frame.lines.push_back(m_lines.after(slow->line));
    return frame;
}

void SourcePanel::showFile() {
    const SourceFile* ran = fileThatRan();
    const auto drafted = std::ranges::find(m_overlay.files, m_file, &DraftedFile::name);
    const bool isDrafted = drafted != m_overlay.files.end();
    const QString before = ran ? qtText(ran->text) : QString();
    const QString text = isDrafted ? drafted->text : before;
    if (std::pair texts(before, text); texts != m_mapped) {
        m_lines = LineMap(before, text);
        m_mapped = std::move(texts);
    }

    LineNotes notes;
    if (ran) {
        LineNotes ofRun = selectionNotes(*m_selection, m_loggedLines, m_file);
        // A tooltip still has them.
        for (auto& [line, note] : ofRun) {
            note.isSlowest &= m_showsCosts;
            note.measure = m_showsCosts ? note.measure : QString();
        }
        if (m_ptx->listing() && !m_selection->isConcealed())
            addCompiledNotes(ofRun, *m_ptx->listing(), m_file, showsPtx());
        for (auto& [line, note] : ofRun)
            if (const std::uint32_t now = m_lines.after(line))
                notes[now] = std::move(note);
    }
    SourceFrame frame = ran ? frameOfFile() : SourceFrame();
    if (isDrafted && !drafted->errors.empty()) {
        frame.lines = {drafted->errors.begin()->first};
        frame.idleLines.clear();
    }
    for (const auto& [line, error] : isDrafted ? drafted->errors : std::map<std::uint32_t, QString>())
        notes[line].error = error;

    setTitle((ran || isDrafted) && !m_selection->isConcealed() ? qtText(m_file)
             : m_selection->run() && !ran && !isDrafted        ? tr("This run has no source")
                                                               : tr("Source"));
    arrangePanes();
    const bool hidesNames = m_selection->isConcealed() && !m_overlay.isBeingEdited;
    m_view->showSource(hidesNames ? withKernelsUnnamed(text) : text, std::move(notes), frame);
}

bool SourcePanel::offersPtx() const {
    // What the compiler made of the source is often the answer to the question.
    if (!m_selection->run() || m_overlay.standsAlone || m_selection->isConcealed())
        return false;
    const Trace& whole = m_selection->run()->whole().trace;
    return !whole.ptx.empty() && (whole.sources.empty() || !whole.sources.front().name.ends_with(".ptx"));
}

bool SourcePanel::showsPtx() const {
    return offersPtx() && m_selection->framing().showsPtx;
}

bool SourcePanel::hasRoomForBoth() const {
    return width() >= 2 * SourceView::leastWidth() || height() >= scaled(440);
}

void SourcePanel::arrangePanes() {
    const bool hadFocus = m_view->hasFocus() || m_ptx->isAncestorOf(focusWidget());
    const bool showsSource = !showsPtx() || hasRoomForBoth();
    m_language->setVisible(offersPtx());
    m_language->setCurrent(showsPtx() ? 1 : 0);
    m_panes->setDirection(width() >= 2 * SourceView::leastWidth() ? QBoxLayout::LeftToRight
                                                                  : QBoxLayout::TopToBottom);
    if (m_view->isHidden() != showsSource && m_ptx->isHidden() != showsPtx())
        return;
    m_view->setVisible(showsSource);
    m_ptx->setVisible(showsPtx());
    if (hadFocus)
        (showsSource ? static_cast<QWidget*>(m_view) : m_ptx)->setFocus();
}

void SourcePanel::focusLine(std::uint32_t line, bool toggles) {
    if (!fileThatRan())
        return;
    // A line that was typed since the run has no accesses to light up.
    const SourcePosition place{m_file, m_lines.before(line)};
    Focus focus = m_selection->focus();
    focus.line = place.line == 0 || (toggles && focus.line == place) ? std::nullopt : std::optional(place);
    m_selection->pickFocus(focus);
}

void SourcePanel::resizeEvent(QResizeEvent* event) {
    Panel::resizeEvent(event);
    arrangePanes();
}

void SourcePanel::keyPressEvent(QKeyEvent* event) {
    Focus focus = m_selection->focus();
    if (event->key() != Qt::Key_Escape || event->modifiers() != Qt::NoModifier || !focus.line) {
        Panel::keyPressEvent(event);
        return;
    }
    focus.line.reset();
    m_selection->pickFocus(focus);
}

} // namespace blockscope
