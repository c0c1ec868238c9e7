#pragma once

#include <QFrame>

class QHBoxLayout;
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
    void setTitle(const QString& title);
    void addControl(QWidget* control);
    [[nodiscard]] QVBoxLayout* body() const { return m_body; }

private:
    QLabel* m_title;
    QWidget* m_controls;
    QVBoxLayout* m_body;
};

} // namespace blockscope
