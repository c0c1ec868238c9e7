#include "widgets/timeline/transport_bar.h"

#include "widgets/base/labels.h"
#include "widgets/model/playback.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"

#include <QAction>
#include <QBoxLayout>
#include <QMenu>
#include <QMouseEvent>
#include <QPushButton>
#include <QSlider>
#include <QStyle>

namespace blockscope {
namespace {

/// A press on the groove takes the handle there, as in a video player.
class ScrubSlider : public QSlider {
public:
    ScrubSlider() : QSlider(Qt::Horizontal) {}

protected:
    void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
    void mouseMoveEvent(QMouseEvent* event) override {
        const int handle = scaled(16);
        if (event->type() == QEvent::MouseButtonPress ? event->button() == Qt::LeftButton
                                                      : event->buttons().testFlag(Qt::LeftButton))
            setValue(QStyle::sliderValueFromPosition(minimum(), maximum(), event->pos().x() - handle / 2,
                                                     width() - handle));
    }
};

QString transportMomentText(const Trace& trace, const std::optional<Moment>& moment) {
    if (!moment)
        return TransportBar::tr("end");
    return *moment == Moment::start() ? TransportBar::tr("start") : timeText(trace, moment->time);
}

QString strideName(Stride stride) {
    return std::array{TransportBar::tr("By access"), TransportBar::tr("By barrier"),
                      TransportBar::tr("By launch")}
        .at(static_cast<std::size_t>(stride));
}

} // namespace

TransportBar::TransportBar(Playback* playback, QWidget* parent)
    : QWidget(parent), m_playback(playback), m_sentenceLabel(plainLabel({}, Theme::font(12))),
      m_moment(plainLabel({}, Theme::codeFont(11), theme().muted)), m_slider(new ScrubSlider),
      m_stride(new QPushButton) {
    setAccessibleName(tr("Playback"));
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    m_sentenceLabel->setObjectName("stepSentence");
    m_sentenceLabel->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_moment->setObjectName("moment");
    m_moment->setAlignment(Qt::AlignCenter);
    // The slider must not change its length under the mouse.
    m_moment->setMinimumWidth(m_moment->fontMetrics().horizontalAdvance(tr("step %1").arg("00,000")));

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(scaled(2), 0, 0, 0);
    row->setSpacing(scaled(8));
    row->addLayout(makeButtons());
    row->addWidget(m_stride);
    auto* scrubbing = new QHBoxLayout;
    scrubbing->setSpacing(scaled(4));
    scrubbing->addWidget(m_slider, 1);
    scrubbing->addWidget(m_moment);
    auto* middle = new QVBoxLayout;
    middle->setSpacing(0);
    middle->addWidget(m_sentenceLabel);
    middle->addLayout(scrubbing);
    row->addLayout(middle, 1);
    setUpSlider();
    setUpMenu();

    connect(playback, &Playback::changed, this, &TransportBar::showState);
    for (const auto signal : {&Selection::momentChanged, &Selection::focusChanged})
        connect(playback->selection(), signal, this, &TransportBar::showState);
    showState();
}

QBoxLayout* TransportBar::makeButtons() {
    using Symbol = TransportButton::Symbol;
    Playback* playback = m_playback;
    const auto add = [&](const QString& text, const QKeySequence& key, const std::function<void()>& act) {
        QAction* action = addAction(text, key);
        action->setToolTip(tr("%1 (%2)").arg(text, key.toString(QKeySequence::NativeText)));
        connect(action, &QAction::triggered, playback, act);
        return action;
    };
    QAction* back = add(tr("Step back"), Qt::Key_Comma, [=] { playback->stepBack(playback->stride()); });
    QAction* forward =
        add(tr("Step forward"), Qt::Key_Period, [=] { playback->stepForward(playback->stride()); });
    m_play = new TransportButton(add(tr("Play or pause"), Qt::Key_K,
                                     [=] { playback->isPlaying() ? playback->pause() : playback->play(); }),
                                 Symbol::Play, false);
    add(tr("Previous barrier"), Qt::Key_BracketLeft, [=] { playback->stepBack(Stride::Barrier); });
    add(tr("Next barrier"), Qt::Key_BracketRight, [=] { playback->stepForward(Stride::Barrier); });
    add(tr("Previous launch"), Qt::Key_BraceLeft, [=] { playback->stepBack(Stride::Launch); });
    add(tr("Next launch"), Qt::Key_BraceRight, [=] { playback->stepForward(Stride::Launch); });
    add(tr("To the start"), Qt::CTRL | Qt::Key_Home, [=] { playback->goToStart(); });
    add(tr("To the end"), Qt::CTRL | Qt::Key_End, [=] { playback->goToEnd(); });
    auto* buttons = new QHBoxLayout;
    buttons->setSpacing(0);
    buttons->addWidget(new TransportButton(back, Symbol::Step, true));
    buttons->addWidget(m_play);
    buttons->addWidget(new TransportButton(forward, Symbol::Step, false));
    return buttons;
}

void TransportBar::setUpSlider() {
    m_slider->setObjectName("scrubber");
    m_slider->setAccessibleName(tr("Moment"));
    connect(m_slider, &QSlider::valueChanged, m_playback,
            [playback = m_playback](int position) { playback->seek(static_cast<std::size_t>(position)); });
}

void TransportBar::setUpMenu() {
    auto* menu = new QMenu(this);
    const auto add = [&](const QString& text, auto value, auto get, auto set) {
        QAction* entry = menu->addAction(text, m_playback, [this, value, set] { (m_playback->*set)(value); });
        entry->setCheckable(true);
        connect(menu, &QMenu::aboutToShow, entry,
                [this, entry, value, get] { entry->setChecked((m_playback->*get)() == value); });
    };
    for (const Stride stride : {Stride::Access, Stride::Barrier, Stride::Launch})
        add(strideName(stride), stride, &Playback::stride, &Playback::setStride);
    menu->addSeparator();
    for (const double speed : {0.1, 0.5, 1.0, 2.0, 4.0})
        add(tr("Play at %1\u00d7").arg(speed), speed, &Playback::speed, &Playback::setSpeed);
    m_stride->setObjectName("stride");
    m_stride->setToolTip(tr("How far a step goes, and the speed of playing"));
    m_stride->setFont(Theme::font(12));
    m_stride->setMenu(menu);
    m_stride->setFixedWidth(scaled(92));
}

void TransportBar::showState() {
    const Selection& selection = *m_playback->selection();
    const std::optional<Moment> moment = selection.moment();
    const bool canMove =
        selection.run() && !selection.isConcealed() && !selection.run()->trace.events.empty();
    for (QAction* action : actions())
        action->setEnabled(canMove);
    m_slider->setEnabled(canMove);
    m_play->setSymbol(m_playback->isPlaying() ? TransportButton::Symbol::Pause
                                              : TransportButton::Symbol::Play);
    m_stride->setText(strideName(m_playback->stride()));
    m_moment->setText(selection.run() ? transportMomentText(selection.run()->trace, moment) : QString());
    m_moment->setMinimumWidth(std::max(m_moment->minimumWidth(), m_moment->sizeHint().width()));

    const QSignalBlocker quiet(m_slider);
    const StepIndex* steps = m_playback->steps();
    m_slider->setMaximum(steps ? static_cast<int>(steps->count()) + 1 : 1);
    m_slider->setPageStep(std::max(1, m_slider->maximum() / 10));
    m_slider->setValue(steps ? static_cast<int>(steps->positionOf(moment)) : canMove ? 1 : 0);
    if (steps)
        m_sentence = steps->sentenceAt(moment, selection.focus());
    else if (selection.isConcealed())
        m_sentence = tr("No access has been made yet.");
    else
        m_sentence = selection.run() && !moment ? endSentence(selection.run()->trace) : QString();
    m_slider->setAccessibleDescription(m_moment->text());
    setAccessibleDescription(m_sentence);
    fitSentence();
}

void TransportBar::fitSentence() {
    const QString shown =
        m_sentenceLabel->fontMetrics().elidedText(m_sentence, Qt::ElideRight, m_sentenceLabel->width());
    m_sentenceLabel->setText(shown);
    m_sentenceLabel->setToolTip(shown == m_sentence ? QString() : plainToolTip(m_sentence));
}

QSize TransportBar::minimumSizeHint() const {
    return {scaled(300), QWidget::minimumSizeHint().height()};
}

void TransportBar::resizeEvent(QResizeEvent* /*event*/) {
    layout()->activate();
    fitSentence();
}

} // namespace blockscope
