#pragma once

#include <QComboBox>

#include <functional>

namespace blockscope {

class Comparison;

/// The list of what a comparison's right side can be.
class CounterpartChooser : public QComboBox {
    Q_OBJECT

public:
    explicit CounterpartChooser(Comparison* comparison, QWidget* parent = nullptr);

private:
    void refresh();
    void addChoice(const QString& name, std::function<void()> choose);
    void askForFile();

    Comparison* m_comparison;
    /// By row.
    std::vector<std::function<void()>> m_choices;
};

} // namespace blockscope
