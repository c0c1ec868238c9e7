#include "widgets/heatmap/layout_chooser.h"

#include "widgets/base/labels.h"
#include "widgets/heatmap/heatmap_grid.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>
#include <QSpinBox>
#include <QStandardItemModel>

namespace blockscope {

LayoutChooser::LayoutChooser(Selection* selection, QWidget* parent)
    : QWidget(parent), m_selection(selection), m_types(smallChooser("type", tr("Type of the cells"))),
      m_rowWidth(new QSpinBox) {
    m_types->setToolTip(tr("Read the same bytes as another type"));
    for (std::size_t type = 0; type < EnumNames<CellType>::kNames.size(); ++type)
        m_types->addItem(qtText(cudaNameOf(static_cast<CellType>(type))));
    m_types->setMaxVisibleItems(m_types->count());
    m_types->view()->setMinimumWidth(m_types->sizeHint().width());
    m_rowWidth->setObjectName("rowWidth");
    m_rowWidth->setAccessibleName(tr("Cells in a row"));
    m_rowWidth->setToolTip(tr("Cells in a row. 0 returns to the buffer's own width."));
    m_rowWidth->setFont(Theme::codeFont());
    m_rowWidth->setAlignment(Qt::AlignRight);
    m_rowWidth->setButtonSymbols(QAbstractSpinBox::NoButtons);
    m_rowWidth->setKeyboardTracking(false);
    m_rowWidth->setRange(0, std::numeric_limits<int>::max());
    m_rowWidth->setFixedSize(scaled(62), m_types->sizeHint().height());

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(scaled(5));
    row->addWidget(m_types);
    row->addWidget(plainLabel(tr("in rows of"), Theme::font(12), theme().muted));
    row->addWidget(m_rowWidth);

    for (const auto signal : {&Selection::runChanged, &Selection::copyChanged})
        connect(selection, signal, this, &LayoutChooser::refresh);
    connect(m_types, &QComboBox::activated, this,
            [this](int type) { m_selection->pickType(static_cast<CellType>(type)); });
    connect(m_rowWidth, &QSpinBox::valueChanged, this, [this](int cells) {
        m_selection->pickRowWidth(cells);
        refresh();
    });
    refresh();
}

void LayoutChooser::refresh() {
    const std::optional<BufferCopy> copy = m_selection->copy();
    if (!copy)
        return;
    const Buffer& buffer = m_selection->run()->trace.buffer(copy->buffer);
    for (int type = 0; type < m_types->count(); ++type) {
        const bool fits = canReadAs(buffer, static_cast<CellType>(type));
        QStandardItem* item = qobject_cast<QStandardItemModel*>(m_types->model())->item(type);
        item->setEnabled(fits);
        item->setToolTip(
            fits ? QString()
                 : tr("%1 bytes are no whole number of these").arg(numberText(buffer.sizeBytes())));
    }
    m_types->setCurrentIndex(indexOf(buffer.type));
    constexpr int kFrameWidth = 36;
    m_types->setFixedWidth(m_types->fontMetrics().horizontalAdvance(m_types->currentText()) +
                           scaled(kFrameWidth));
    const QSignalBlocker quiet(m_rowWidth);
    m_rowWidth->setValue(static_cast<int>(CellGrid::of(buffer, m_selection->rowWidth()).columns));
}

} // namespace blockscope
