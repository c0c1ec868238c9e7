#include "app/gui/window/counterpart_chooser.h"

#include "app/gui/common/dialogs.h"
#include "app/session/compare/comparison.h"
#include "widgets/base/theme.h"

#include <QAbstractItemView>

namespace blockscope {

CounterpartChooser::CounterpartChooser(Comparison* comparison, QWidget* parent)
    : QComboBox(parent), m_comparison(comparison) {
    setObjectName("counterpart");
    setAccessibleName(tr("What to compare with"));
    setToolTip(accessibleName());
    setFont(Theme::font(12));
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(17);
    setMinimumWidth(scaled(70));
    setMaxVisibleItems(20);
    connect(comparison, &Comparison::changed, this, &CounterpartChooser::refresh);
    connect(comparison->form(), &RunForm::changed, this, &CounterpartChooser::refresh);
    connect(this, &QComboBox::activated, this, [this](int row) {
        // Choosing makes the list anew.
        const std::function<void()> choose = m_choices.at(row);
        choose();
    });
    refresh();
}

void CounterpartChooser::addChoice(const QString& name, std::function<void()> choose) {
    addItem(name);
    m_choices.push_back(std::move(choose));
}

void CounterpartChooser::refresh() {
    const int highlighted = view()->isVisible() ? view()->currentIndex().row() : -1;
    clear();
    m_choices.clear();
    const std::vector<NamedContrast> offers = contrastsOnOffer(*m_comparison->form());
    const std::optional<Contrast> present = m_comparison->contrast();
    const auto offered =
        present ? std::ranges::find(offers, *present, &NamedContrast::contrast) : offers.end();
    if (offered == offers.end())
        addChoice(m_comparison->choiceName(), [] {});
    for (const NamedContrast& offer : offers)
        addChoice(offer.name, [this, contrast = offer.contrast] { m_comparison->follow(contrast); });
    addChoice(tr("Keep this run"), [this] { m_comparison->keep(); });
    addChoice(tr("A trace file\u2026"), [this] { askForFile(); });
    setCurrentIndex(offered == offers.end() ? 0 : static_cast<int>(offered - offers.begin()));
    view()->setMinimumWidth(view()->sizeHintForColumn(0) + scaled(24));
    // A run that arrives must not move the row that the user is about to choose.
    if (highlighted >= 0)
        view()->setCurrentIndex(model()->index(highlighted, 0));
}

void CounterpartChooser::askForFile() {
    refresh();
    const QFileDialog* dialog =
        askForFileToOpen(window(), tr("Compare with a trace"), {}, tr("Traces (*.bstrace)"));
    connect(dialog, &QFileDialog::fileSelected, m_comparison, &Comparison::openFile);
}

} // namespace blockscope
