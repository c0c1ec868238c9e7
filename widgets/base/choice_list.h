#pragma once

#include "widgets/base/marks.h"
#include "widgets/base/theme.h"

#include <QListWidget>

namespace blockscope {

struct Choice {
    QString text;
    /// A few words at the right edge.
    QString tag;
    Tone tone = Tone::Neutral;
    QString toolTip;
    /// It names the rows below it, and cannot be picked.
    bool isHeading = false;

    bool operator==(const Choice&) const = default;
};

/// A list of which one row is picked. It asks for the height of its rows, and scrolls if it gets less.
class ChoiceList : public QListWidget {
    Q_OBJECT

public:
    enum class Style : std::uint8_t { Plain, Radio };

    /// It shrinks no further than `fewestRows`.
    ChoiceList(Style style, int fewestRows, QWidget* parent = nullptr);

    /// Does not signal. `current` may be -1.
    void setChoices(const std::vector<Choice>& choices, int current);
    [[nodiscard]] const std::vector<Choice>& choices() const { return m_choices; }

    [[nodiscard]] QSize sizeHint() const override;
    [[nodiscard]] QSize minimumSizeHint() const override;

signals:
    void picked(int row);

protected:
    void focusInEvent(QFocusEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    std::vector<Choice> m_choices;
    int m_fewestRows;
    bool m_isFilling = false;
};

} // namespace blockscope
