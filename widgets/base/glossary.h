#pragma once

#include <QString>

#include <vector>

class QLabel;

namespace blockscope {

struct GlossaryEntry {
    QString term;
    QString meaning;
    /// A regular expression for the words that stand for it.
    QString pattern;
};

/// The words of the window that a newcomer to CUDA may not know, in the order of the alphabet.
[[nodiscard]] const std::vector<GlossaryEntry>& glossary();

/// A tooltip that explains the first few terms in `text`; empty if it has none.
[[nodiscard]] QString glossaryToolTip(const QString& text);

/// Gives `label` the tooltip of whatever it says when the pointer rests on it.
void explainTermsIn(QLabel& label);

} // namespace blockscope
