#pragma once

#include "gpu/analysis/analysis.h"
#include "widgets/theme.h"

#include <QString>

namespace blockscope {

/// What the source pane says beside one line.
struct LineNote {
    /// What the line does in the selected finding, such as "read, write"; empty if it has no part in it.
    QString role;
    /// Of the worst finding on the line; `Neutral` if there is none.
    Tone tone = Tone::Neutral;
    /// The measures that are worse than ideal, in a few words.
    QString measure;
    /// The line's findings and all of its measures.
    QString details;
};

/// By line number.
using LineNotes = std::map<std::uint32_t, LineNote>;

[[nodiscard]] LineNotes lineNotesOf(const Analysis& analysis, const Finding* selected,
                                    const std::string& file);

} // namespace blockscope
