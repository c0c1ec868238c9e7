#pragma once

#include <QWidget>

class QBoxLayout;
class QLabel;
class QPushButton;

namespace blockscope {

class ChipFlow;
class LaunchChooser;
class Selection;

/// Says what ran, where and with which settings, and gives the two verdicts. For a program it also
/// says how that ended, and offers its launches.
class RunHeader : public QWidget {
    Q_OBJECT

public:
    enum class Form : std::uint8_t {
        /// The explanation's first sentence, and the rest on demand.
        Window,
        /// Two lines, which leave the room to the picture. It does not say where the run came from.
        Slide,
        /// A line of text names the launch, in place of the chooser.
        Figure,
    };

    explicit RunHeader(Selection* selection, Form form = Form::Window, QWidget* parent = nullptr);

    /// Puts `button` to the right of the title. A slide has no place for one.
    void addButton(QWidget* button);
    /// Each stands in for the run's own title or explanation, unless it is empty.
    void setCaption(const QString& title, const QString& text);
    /// False where other widgets give the verdicts and explain them.
    void setShowsVerdicts(bool shows);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();
    void fitSlideTitle();
    void showWords();
    void showVerdicts();

    Selection* m_selection;
    Form m_form;
    QBoxLayout* m_titleRow;
    QBoxLayout* m_buttons;
    QLabel* m_title;
    QLabel* m_explanation;
    QPushButton* m_more;
    LaunchChooser* m_launches;
    ChipFlow* m_verdicts;
    QLabel* m_doubts;
    QString m_ownTitle;
    QString m_ownText;
    bool m_showsVerdicts = true;
};

} // namespace blockscope
