#pragma once

#include "widgets/timeline/transport_button.h"

class QBoxLayout;
class QLabel;
class QPushButton;
class QSlider;

namespace blockscope {

class Playback;

/// The buttons, keys and slider of a `Playback`, and what has just happened.
class TransportBar : public QWidget {
    Q_OBJECT

public:
    explicit TransportBar(Playback* playback, QWidget* parent = nullptr);

    /// In full: the label may have had to shorten it.
    [[nodiscard]] const QString& sentence() const { return m_sentence; }
    [[nodiscard]] QSize minimumSizeHint() const override;

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    [[nodiscard]] QBoxLayout* makeButtons();
    void setUpSlider();
    void setUpMenu();
    void showState();
    void fitSentence();

    Playback* m_playback;
    TransportButton* m_play = nullptr;
    QLabel* m_sentenceLabel;
    QLabel* m_moment;
    QSlider* m_slider;
    /// Its menu has the strides and the speeds.
    QPushButton* m_stride;
    QString m_sentence;
};

} // namespace blockscope
