#include "app/gui/window/reference_chooser.h"

#include "app/gui/common/dialogs.h"
#include "app/session/run/run_form.h"
#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>

namespace blockscope {

ReferenceChooser::ReferenceChooser(RunForm* form, QWidget* parent)
    : QWidget(parent), m_form(form), m_list(smallChooser("reference", tr("Reference"))) {
    m_list->setToolTip(
        tr("What is known to be right. It runs on the same input, and gives the expected values"));
    m_list->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(plainLabel(tr("Reference"), Theme::font()));
    row->addWidget(m_list, 1);
    connect(m_list, &QComboBox::activated, this, [this](int index) {
        if (index == m_list->count() - 1)
            askForFile();
        else
            m_form->pickReference(m_list->itemData(index).toString().toStdString());
    });
    connect(form, &RunForm::changed, this, &ReferenceChooser::refresh);
    refresh();
}

void ReferenceChooser::refresh() {
    if (m_list->view()->isVisible())
        return;
    m_list->clear();
    m_list->addItem(tr("None"), "");
    if (const auto& plan = m_form->plan(); plan && plan->scenario && plan->scenario->isInferred)
        for (const Variant& variant : plan->scenario->variants)
            m_list->addItem(qtText(variant.id), qtText(variant.id));
    const QString chosen = qtText(m_form->request().reference);
    if (m_list->findData(chosen) < 0)
        m_list->addItem(chosen.section('/', -1), chosen);
    m_list->setCurrentIndex(m_list->findData(chosen));
    m_list->addItem(m_form->program() ? tr("A program...") : tr("Another file..."));
    m_list->view()->setMinimumWidth(std::min(m_list->view()->sizeHintForColumn(0) + scaled(16), scaled(400)));
}

void ReferenceChooser::askForFile() {
    const QFileDialog* dialog = askForFileToOpen(
        window(),
        m_form->program() ? tr("Choose the reference, which runs with your rights")
                          : tr("Choose the reference"),
        QFileInfo(qtText(m_form->target())).path(),
        isScriptFile(m_form->target()) ? tr("Python scripts (*.py)") : tr("CUDA files (*.cu *.CU)"));
    connect(dialog, &QFileDialog::fileSelected, m_form,
            [form = m_form](const QString& path) { form->pickReference(path.toStdString()); });
    connect(dialog, &QDialog::rejected, this, &ReferenceChooser::refresh);
}

} // namespace blockscope
