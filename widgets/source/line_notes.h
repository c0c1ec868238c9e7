#pragma once

#include "gpu/analysis/analysis.h"
#include "widgets/base/theme.h"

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
    /// Its measure is the worst of the run, and there is no finding to show instead.
    bool isSlowest = false;
    /// The line's findings and all of its measures.
    QString details;
    /// What the line was compiled to, such as "load, store" or "no instructions".
    QString compiled;
    /// `compiled` tells of something that is missing.
    bool isLacking = false;
    bool isStruckOut = false;
    /// The compiler's messages, one a line.
    QString error;

    /// The focused block or thread ran it, or it touched the picked cell.
    bool isLit = false;
    bool isFocused = false;
    /// It has just run, or it made the call that the line which has just run is in.
    enum class Arrow : std::uint8_t { None, Caller, Latest } arrow = Arrow::None;
    /// Why it is lit or has the arrow. It is left out where there is no room.
    QString activity;

    /// It is to be seen wherever the text is scrolled to.
    [[nodiscard]] bool isUrgent() const {
        return !error.isEmpty() || (!role.isEmpty() && tone != Tone::Neutral);
    }

    bool operator==(const LineNote&) const = default;
};

/// By line number.
using LineNotes = std::map<std::uint32_t, LineNote>;

/// Adds `part` to `text`, unless it is there already.
void addToNote(QString& text, const QString& part, const QString& separator);

/// `selected` need not be one of the analysis's own findings, and may be null.
[[nodiscard]] LineNotes lineNotesOf(const Analysis& analysis, const Finding* selected,
                                    const std::string& file);

} // namespace blockscope
