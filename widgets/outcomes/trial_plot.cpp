#include "widgets/outcomes/trial_plot.h"

#include "widgets/base/labels.h"
#include "widgets/base/plot_canvas.h"
#include "widgets/base/theme.h"
#include "widgets/outcomes/outcomes_source.h"

#include <QKeyEvent>
#include <QToolTip>
#include <qcustomplot.h>

namespace blockscope {

TrialPlot::TrialPlot(OutcomesSource* trials, QWidget* parent)
    : QWidget(parent), m_trials(trials), m_plot(makeVectorPlot(this)) {
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setMinimumHeight(scaled(72));
    showToolTipsOf(*this, [this](const QPoint& position) {
        const std::optional<std::size_t> item = itemAt(position);
        return item ? plainToolTip(itemText(*item)) : QString();
    });
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    m_plot->setLocale(QLocale::English);
    m_plot->setAutoAddPlottableToLegend(false);
    styleAxes(*m_plot);
    // The legend is one line below the axes.
    QCPLegend* legend = m_plot->legend;
    auto* line = new QCPLayoutGrid;
    m_plot->plotLayout()->addElement(1, 0, line);
    line->addElement(0, 0, legend);
    line->addElement(0, 1, new QCPLayoutElement(m_plot));
    line->setColumnStretchFactor(0, 1e-3);
    m_plot->plotLayout()->setRowStretchFactor(1, 1e-3);
    m_plot->plotLayout()->setRowSpacing(0);
    legend->setFillOrder(QCPLegend::foColumnsFirst);
    legend->setMargins({});
    legend->setBorderPen(Qt::NoPen);
    legend->setBrush(Qt::NoBrush);
    legend->setTextColor(theme().text);
    legend->setColumnSpacing(scaled(14));
    legend->setVisible(true);
}

void TrialPlot::followTrials() {
    connect(m_trials, &OutcomesSource::changed, this, &TrialPlot::refresh);
    connect(m_trials, &OutcomesSource::started, this, [this] { m_cursor.reset(); });
    refresh();
}

void TrialPlot::refresh() {
    QStringList texts;
    for (std::size_t item = 0; item < itemCount(); ++item)
        texts << itemText(item).section('\n', 0, 0);
    setAccessibleDescription(texts.join('\n'));

    m_plot->clearPlottables();
    m_plot->clearItems();
    m_plot->legend->simplify();
    m_plot->legend->setFont(Theme::font(grown(12)));
    m_plot->legend->setIconSize(scaled(26), QFontMetrics(m_plot->legend->font()).height());
    for (QCPAxis* axis : {m_plot->xAxis, m_plot->yAxis}) {
        axis->setTickLabelFont(Theme::font(grown(12)));
        axis->setLabelFont(Theme::font(grown(12)));
    }
    for (QCPItemRect*& box : m_boxes) {
        box = new QCPItemRect(m_plot);
        box->setClipToAxisRect(false);
        box->topLeft->setType(QCPItemPosition::ptAbsolute);
        box->bottomRight->setType(QCPItemPosition::ptAbsolute);
    }
    m_boxes[0]->setLayer("background");
    m_boxes[0]->setBrush(theme().accentSoft);
    m_boxes[0]->setPen(Qt::NoPen);
    m_boxes[1]->setPen(QPen(theme().faint));
    m_boxes[2]->setPen(QPen(theme().accent, scaled(1.5)));
    if (itemCount() > 0)
        addItems();
    if (m_trials->isOutOfDate()) {
        auto* veil = new QCPItemRect(m_plot);
        QColor color = theme().panel;
        color.setAlphaF(0.6F);
        veil->setPen(Qt::NoPen);
        veil->setBrush(color);
        veil->topLeft->setType(QCPItemPosition::ptAxisRectRatio);
        veil->bottomRight->setType(QCPItemPosition::ptAxisRectRatio);
    }
    // The items have places only once the axes are laid out.
    m_plot->setViewport(rect());
    m_plot->replot(QCustomPlot::rpQueuedRefresh);
    markItems();
}

void TrialPlot::markItems() {
    const std::array<std::optional<std::size_t>, 3> items{
        shownItem(), m_hovered, hasFocus() && itemCount() > 0 ? std::optional(cursorItem()) : std::nullopt};
    for (std::size_t i = 0; i < items.size(); ++i) {
        const std::size_t item = items[i].value_or(itemCount());
        m_boxes[i]->setVisible(item < itemCount());
        if (item < itemCount()) {
            m_boxes[i]->topLeft->setCoords(itemOutline(item).topLeft());
            m_boxes[i]->bottomRight->setCoords(itemOutline(item).bottomRight());
        }
    }
    m_plot->replot(QCustomPlot::rpQueuedRefresh);
}

int TrialPlot::grown(int pixels) const {
    const double room = std::min(width() / scaled(700.0), height() / scaled(260.0));
    return qRound(pixels * std::clamp(room, 1.0, 1.5));
}

QCPItemText* TrialPlot::addText(const QString& text, const QPointF& place, Qt::Alignment alignment,
                                const QColor& color) {
    return addPlotText(*m_plot, text, place, alignment, Theme::strongFont(grown(13)), color);
}

std::optional<std::size_t> TrialPlot::itemAt(const QPointF& position) const {
    for (std::size_t item = 0; item < itemCount(); ++item)
        if (itemArea(item).contains(position))
            return item;
    return std::nullopt;
}

std::size_t TrialPlot::cursorItem() const {
    return std::min(m_cursor.value_or(shownItem().value_or(0)), itemCount() - 1);
}

void TrialPlot::resizeEvent(QResizeEvent* /*event*/) {
    m_plot->setGeometry(rect());
    refresh();
}

void TrialPlot::mousePressEvent(QMouseEvent* event) {
    if (const auto item = itemAt(event->position()); item && event->button() == Qt::LeftButton) {
        m_cursor = item;
        openItem(*item);
    }
}

void TrialPlot::mouseMoveEvent(QMouseEvent* event) {
    if (const auto item = itemAt(event->position()); std::exchange(m_hovered, item) != item) {
        setCursor(item ? Qt::PointingHandCursor : Qt::ArrowCursor);
        markItems();
    }
}

void TrialPlot::leaveEvent(QEvent* /*event*/) {
    m_hovered.reset();
    markItems();
}

void TrialPlot::keyPressEvent(QKeyEvent* event) {
    if (itemCount() == 0 || (event->modifiers() & ~Qt::KeypadModifier))
        return event->ignore();
    const std::size_t item = cursorItem();
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Up:
    case Qt::Key_A:
    case Qt::Key_W:
        m_cursor = item - std::min<std::size_t>(item, 1);
        break;
    case Qt::Key_Right:
    case Qt::Key_Down:
    case Qt::Key_D:
    case Qt::Key_S:
        m_cursor = std::min(item + 1, itemCount() - 1);
        break;
    case Qt::Key_Home:
        m_cursor = 0;
        break;
    case Qt::Key_End:
        m_cursor = itemCount() - 1;
        break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
    case Qt::Key_Space:
        return openItem(item);
    default:
        return event->ignore();
    }
    QToolTip::showText(mapToGlobal(itemOutline(*m_cursor).bottomLeft().toPoint()),
                       plainToolTip(itemText(*m_cursor)), this);
    markItems();
}

} // namespace blockscope
