#include "widgets/cost/cost_panel.h"

#include "widgets/base/glossary.h"
#include "widgets/base/labels.h"
#include "widgets/cost/cost_picture.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>

#include <set>

namespace blockscope {
namespace {

std::set<std::string> kernelNamesOf(const Trace& trace) {
    std::set<std::string> names;
    for (const Launch& launch : trace.launches)
        names.insert(launch.kernel);
    return names;
}

/// Which launches the numbers are of, unless that is plain.
QString costedLaunchesText(const ShownCost& shown) {
    const AnalyzedRun& run = *shown.run;
    if (run.whole().trace.launches.size() == 1)
        return {};
    if (run.trace.launches.size() == 1)
        return CostPanel::tr("Launch %1, %2.")
            .arg(run.launchNumber(0))
            .arg(qtText(shown.kernels.front().name));
    if (shown.kernels.size() > 1)
        return CostPanel::tr("%1 launches of %2 kernels.")
            .arg(numberText(run.trace.launches.size()))
            .arg(shown.kernels.size());
    const std::string& name = shown.kernels.front().name;
    const auto launches = std::ranges::count(run.trace.launches, name, &Launch::kernel);
    return CostPanel::tr("%1 of %2.")
        .arg(launches == 1 ? CostPanel::tr("One launch")
                           : CostPanel::tr("%1 launches").arg(numberText(launches)),
             qtText(name));
}

} // namespace

CostPanel::CostPanel(Selection* selection, CostPicture* picture, QWidget* parent)
    : Panel(parent), m_selection(selection), m_picture(picture),
      m_kernels(smallChooser("costedKernel", tr("Kernel whose cost is shown"))),
      m_headline(paragraph({}, Theme::strongFont(15))),
      m_detail(paragraph({}, Theme::font(12), theme().muted)), m_legend(new ChipFlow(18)),
      m_gaps(paragraph({}, Theme::font(12), theme().warning)) {
    setTitle(picture->accessibleName());
    m_kernels->setFixedWidth(scaled(140));
    m_headline->setObjectName("costHeadline");
    m_detail->setObjectName("costDetail");
    m_gaps->setObjectName("costGaps");
    explainTermsIn(*m_headline);
    explainTermsIn(*m_detail);
    addControl(m_kernels);
    body()->setSpacing(scaled(2));
    body()->addWidget(m_headline);
    body()->addWidget(m_detail);
    body()->addWidget(picture, 1);
    body()->addWidget(m_legend);
    body()->addWidget(m_gaps);

    connect(selection, &Selection::runChanged, this, &CostPanel::refresh);
    connect(selection, &Selection::framingChanged, this, [this](const Framing& before) {
        if (before.costedKernel != m_selection->framing().costedKernel)
            refresh();
    });
    connect(m_kernels, &QComboBox::activated, this, [this] {
        Framing framing = m_selection->framing();
        framing.costedKernel = m_kernels->currentData().toString().toStdString();
        m_selection->setFraming(framing);
    });
    refresh();
}

void CostPanel::listKernels() {
    m_kernels->clear();
    m_kernels->addItem(tr("All kernels"), QString());
    if (m_selection->run())
        for (const std::string& name : kernelNamesOf(m_selection->run()->trace))
            m_kernels->addItem(qtText(name), qtText(name));
    m_kernels->setCurrentIndex(std::max(0, m_kernels->findData(qtText(m_selection->framing().costedKernel))));
    m_kernels->view()->setMinimumWidth(m_kernels->view()->sizeHintForColumn(0) + scaled(24));
    m_kernels->setVisible(m_kernels->count() > 2);
}

void CostPanel::refresh() {
    listKernels();
    const RunPointer& run = m_selection->run();
    const bool isDrawn = run && !run->analysis.cost.launches.empty() && !m_selection->isConcealed();
    CostPicture::Words words{.headline = !run                         ? tr("No run yet")
                                         : m_selection->isConcealed() ? m_picture->question()
                                                                      : tr("No kernel was launched")};
    QStringList gaps;
    if (isDrawn) {
        const std::string& kernel = m_selection->framing().costedKernel;
        ComparedCost cost{ShownCost::of(run, kernel)};
        if (const RunPointer& peer = m_selection->peer(); peer && !peer->analysis.cost.launches.empty())
            cost.peer = ShownCost::of(peer, kernel);
        const QString launches = costedLaunchesText(cost.own);
        words = m_picture->present(std::move(cost));
        words.detail = QString(launches + " " + words.detail).trimmed();
        for (const std::string& gap : run->analysis.cost.gaps)
            gaps << qtText(gap);
        if (run->analysis.cost.lacksRegisters && !words.tellsOfOccupancy)
            gaps.removeLast();
    }
    m_headline->setText(words.headline);
    m_headline->setAlignment(isDrawn ? Qt::AlignLeft | Qt::AlignTop : Qt::AlignCenter);
    body()->setStretchFactor(m_headline, isDrawn ? 0 : 1);
    m_headline->setVisible(!words.headline.isEmpty());
    m_detail->setText(words.detail);
    m_detail->setVisible(!words.detail.isEmpty());
    m_picture->setVisible(isDrawn);
    m_legend->setVisible(!words.legend.empty());
    m_legend->setChips(std::move(words.legend));
    m_gaps->setText(gaps.join(' '));
    m_gaps->setVisible(!gaps.isEmpty());
}

} // namespace blockscope
