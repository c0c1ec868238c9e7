#pragma once

#include "widgets/card.h"
#include "widgets/line_notes.h"

class QComboBox;

namespace blockscope {

class Selection;
class SourceView;

/// The code that ran, at the selected finding or else at the kernel that was launched. For a program it can
/// also go to each marked line and to each file.
class SourceCard : public Card {
    Q_OBJECT

public:
    explicit SourceCard(Selection* selection, QWidget* parent = nullptr);

private:
    void refresh();
    void listPlaces();
    void goToPlace(int row);
    void showFile(const SourceFile& file, const std::vector<std::uint32_t>& focusLines,
                  std::uint32_t contextLine);

    Selection* m_selection;
    SourceView* m_view;
    QComboBox* m_goTo;
    /// The lines of the finding, then the host's lines that launched what is on show.
    std::vector<FindingSite> m_marked;
    /// By row of `m_goTo`.
    std::vector<FindingSite> m_places;
};

} // namespace blockscope
