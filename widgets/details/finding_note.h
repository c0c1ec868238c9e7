#pragma once

#include <QFrame>

#include <array>
#include <map>

class QLabel;

namespace blockscope {

/// The sizes that the details panel tries for its text, in pixels at 100%: it grows where there is room.
inline constexpr std::array kDetailsTextSizes{17, 15, 13, 12};

/// How much the rows of a list or a table grow beside text of `pixels`, as far as `width` lets them.
[[nodiscard]] double growthOfRows(int pixels, int width);

/// A tinted box with what is wrong, what would fix it, and what is in doubt. Empty parts take no room.
class FindingNote : public QFrame {
    Q_OBJECT

public:
    /// Its labels are called `names`, in that order.
    explicit FindingNote(const std::array<QString, 3>& names, QWidget* parent = nullptr);

    void setWords(const QString& message, const QString& advice, const QString& doubts = {});
    /// Gives the text the largest of these sizes, in pixels at 100%, that fits into `room`, or else the last.
    /// Returns the height that it takes.
    int fitInto(const QSize& room, std::initializer_list<int> sizes);
    /// The height that it takes with text of that size. It may leave the text at any size.
    [[nodiscard]] int heightAt(int width, int pixels);
    /// True if that height is within `room`. It measures only where an estimate leaves that open.
    [[nodiscard]] bool fitsAt(const QSize& room, int pixels);
    void setTextSize(int pixels);

private:
    std::array<QLabel*, 3> m_labels;
    /// By width and size of text, for the present words. Measuring takes longer than drawing.
    std::map<std::pair<int, int>, int> m_heights;
};

} // namespace blockscope
