#pragma once

#include <QFrame>

class QBoxLayout;
class QHBoxLayout;
class QLabel;
class QVBoxLayout;

namespace blockscope {

/// A panel with a title, controls beside it, and a body. Where the heading is short of room, the title gets
/// brief, then rows of buttons fold into lists, and last the controls move below the title.
class Panel : public QFrame {
    Q_OBJECT

public:
    explicit Panel(QWidget* parent = nullptr);

    [[nodiscard]] QString title() const;
    /// Leaves out the controls, for a figure or a slide.
    void hideControls();
    /// Leaves out the border and the title.
    void hideFrame();
    /// Puts `tabs` before the title, which then shows only where there is room.
    void setTabs(QWidget* tabs);

protected:
    /// `brief` stands in where the controls leave too little room.
    void setTitle(const QString& title, const QString& brief = {});
    void addControl(QWidget* control);
    [[nodiscard]] QVBoxLayout* body() const { return m_body; }

    bool event(QEvent* event) override;

private:
    void fitTitle();

    QString m_fullTitle;
    QString m_briefTitle;
    QBoxLayout* m_heading;
    QHBoxLayout* m_naming;
    QWidget* m_tabs = nullptr;
    QLabel* m_title;
    QWidget* m_controls;
    QVBoxLayout* m_body;
};

} // namespace blockscope
