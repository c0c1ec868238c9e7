#pragma once

#include <QListWidget>

namespace blockscope {

class Selection;

/// A row per finding: its title, and what each of its lines does. Those that match the focus are lit.
class FindingsList : public QListWidget {
    Q_OBJECT

public:
    /// The lines are a string, the tone an int, and the light a bool.
    enum Role : std::uint16_t { Lines = Qt::UserRole, ToneOfRow, IsLit };

    explicit FindingsList(Selection* selection, QWidget* parent = nullptr);

    [[nodiscard]] static int heightOfRow(double growth);
    [[nodiscard]] double growth() const { return m_growth; }
    /// Draws the rows this many times as large.
    void setGrowth(double growth);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void fill();
    void showSelection();

    Selection* m_selection;
    double m_growth = 1;
    bool m_isFollowing = false;
};

} // namespace blockscope
