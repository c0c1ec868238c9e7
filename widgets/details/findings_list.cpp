#include "widgets/details/findings_list.h"

#include "gpu/support/wording.h"
#include "widgets/base/background_job.h"
#include "widgets/base/labels.h"
#include "widgets/base/marks.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"

#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

#include <algorithm>

namespace blockscope {
namespace {

/// "write 20, read 24", by line: what tells findings of one title apart.
QString linesOfFinding(const Trace& trace, const Finding& finding) {
    constexpr qsizetype kMostLines = 3;
    std::vector<FindingSite> sites = finding.sites;
    std::stable_sort(sites.begin(), sites.end(),
                     [](const FindingSite& a, const FindingSite& b) { return a.line < b.line; });
    QStringList parts;
    for (const FindingSite& site : sites) {
        const bool isElsewhere = !trace.sources.empty() && site.file != trace.sources.front().name;
        if (site.line > 0)
            parts << qtText(site.role) + " " +
                         (isElsewhere ? lineText(trace, site.file, site.line)
                                      : "L" + QString::number(site.line));
    }
    parts.removeDuplicates();
    return parts.mid(0, kMostLines).join(", ") + (parts.size() > kMostLines ? "\u2026" : "");
}

/// By its lines, and by the threads of its example.
bool findingMatches(const Trace& trace, const Finding& finding, const Focus& focus) {
    const auto hasEvent = [&](const Focus& wanted) {
        return std::ranges::any_of(finding.example, [&](EventIndex event) {
            return wanted.matches(trace, trace.launchIndexOf(event), trace.events[event]);
        });
    };
    if (focus.isEmpty())
        return false;
    return hasEvent(focus) ||
           (!focus.block && std::ranges::any_of(finding.sites, [&](const FindingSite& site) {
               return focus.line == SourcePosition{site.file, site.line};
           }));
}

class FindingDelegate : public QStyledItemDelegate {
public:
    explicit FindingDelegate(FindingsList* list) : QStyledItemDelegate(list), m_list(list) {}

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& /*option*/,
                                 const QModelIndex& /*index*/) const override {
        return {1, FindingsList::heightOfRow(m_list->growth())};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const auto tone = static_cast<Tone>(index.data(FindingsList::ToneOfRow).toInt());
        const bool isPicked = index.row() == m_list->currentRow();
        const bool isLit = index.data(FindingsList::IsLit).toBool();
        const QRect whole(QPoint(), option.rect.size() / m_list->growth());
        const QRectF row = QRectF(whole).adjusted(0.5, 0.5, -0.5, -0.5);
        painter->save();
        painter->translate(option.rect.topLeft());
        painter->scale(m_list->growth(), m_list->growth());
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setBrush(option.state.testFlag(QStyle::State_MouseOver) ? QBrush(theme().page) : QBrush());
        if (isPicked || isLit)
            painter->setBrush(isPicked ? theme().wash(tone) : theme().accentSoft);
        const bool hasKeys =
            option.state.testFlags(QStyle::State_HasFocus | QStyle::State_KeyboardFocusChange);
        painter->setPen(hasKeys ? QPen(theme().accent) : QPen(Qt::NoPen));
        painter->drawRoundedRect(row, scaled(5.0), scaled(5.0));
        if (isLit)
            painter->fillRect(QRectF(row.topLeft(), QSizeF(scaled(3.0), row.height())), theme().accent);
        const double side = scaled(11.0);
        drawMark(*painter, {row.left() + scaled(8.0), row.center().y() - side / 2, side, side},
                 Mark::Triangle, theme().ink(tone));

        QRect box = whole.adjusted(scaled(26), 0, -scaled(6), 0);
        painter->setFont(Theme::strongFont(11));
        painter->setPen(isPicked ? theme().text : theme().muted);
        const QString lines = painter->fontMetrics().elidedText(index.data(FindingsList::Lines).toString(),
                                                                Qt::ElideLeft, box.width() / 2);
        painter->drawText(box, Qt::AlignRight | Qt::AlignVCenter, lines);
        box.adjust(0, 0, -painter->fontMetrics().horizontalAdvance(lines) - scaled(6), 0);
        painter->setFont(isPicked ? Theme::strongFont(12) : Theme::font(12));
        painter->setPen(theme().text);
        // The buffer's name comes last, and matters most.
        painter->drawText(
            box, Qt::AlignVCenter,
            painter->fontMetrics().elidedText(index.data().toString(), Qt::ElideMiddle, box.width()));
        painter->restore();
    }

private:
    FindingsList* m_list;
};

} // namespace

FindingsList::FindingsList(Selection* selection, QWidget* parent)
    : QListWidget(parent), m_selection(selection) {
    setObjectName("findings");
    setAccessibleName(tr("Findings"));
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setItemDelegate(new FindingDelegate(this));
    viewport()->setAttribute(Qt::WA_Hover);

    connect(selection, &Selection::runChanged, this, &FindingsList::fill);
    for (const auto signal : {&Selection::findingChanged, &Selection::focusChanged})
        connect(selection, signal, this, &FindingsList::showSelection);
    connect(this, &QListWidget::currentRowChanged, this, [this](int row) {
        if (!m_isFollowing && row >= 0)
            m_selection->pickFinding(row);
    });
    // The row that is picked already still leads back to its launch and its cell.
    for (const auto signal : {&QListWidget::pressed, &QListWidget::activated})
        connect(this, signal, this, [this](const QModelIndex& row) {
            if (!m_selection->job()->isBusy())
                m_selection->pickFinding(row.row());
        });
    fill();
}

int FindingsList::heightOfRow(double growth) {
    return qRound(scaled(22) * growth);
}

void FindingsList::setGrowth(double growth) {
    if (growth == m_growth)
        return;
    m_growth = growth;
    doItemsLayout();
}

void FindingsList::fill() {
    const QScopedValueRollback following(m_isFollowing, true);
    const AnalyzedRun* run = m_selection->isConcealed() ? nullptr : m_selection->run().get();
    const int rows = run ? static_cast<int>(run->analysis.findings.size()) : 0;
    // Rows are used again, so that a click may end in the row in which it began.
    while (count() > rows)
        delete takeItem(count() - 1);
    for (int row = 0; row < rows; ++row) {
        const Finding& finding = run->analysis.findings[row];
        QListWidgetItem* entry = row < count() ? item(row) : new QListWidgetItem(this);
        const QString lines = linesOfFinding(run->trace, finding);
        entry->setText(qtText(finding.title));
        entry->setData(Lines, lines);
        entry->setData(Qt::AccessibleDescriptionRole, lines);
        entry->setData(ToneOfRow, static_cast<int>(toneOf(finding)));
        entry->setToolTip(plainToolTip(
            QString("%1\n%2\n%3, %4")
                .arg(qtText(finding.title), lines, qtText(gradeOf(finding)), casesText(finding))));
    }
    showSelection();
}

void FindingsList::showSelection() {
    const QScopedValueRollback following(m_isFollowing, true);
    const RunPointer& run = m_selection->run();
    for (int row = 0; row < count() && row < std::ssize(run->analysis.findings); ++row)
        item(row)->setData(IsLit,
                           findingMatches(run->trace, run->analysis.findings[row], m_selection->focus()));
    setCurrentRow(static_cast<int>(m_selection->findingIndex()));
}

void FindingsList::resizeEvent(QResizeEvent* event) {
    QListWidget::resizeEvent(event);
    scrollTo(currentIndex());
}

} // namespace blockscope
