#pragma once

#include <QFrame>

class QBoxLayout;
class QLabel;
class QVBoxLayout;

namespace blockscope {

/// A white panel with a title, controls beside it, and a body.
class Card : public QFrame {
    Q_OBJECT

public:
    explicit Card(QWidget* parent = nullptr);

    [[nodiscard]] QString title() const;
    /// Leaves out the controls, for a figure.
    void hideControls();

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
    QLabel* m_title;
    QWidget* m_controls;
    QVBoxLayout* m_body;
};

} // namespace blockscope
