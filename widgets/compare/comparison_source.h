#pragma once

#include "widgets/base/background_job.h"
#include "widgets/model/arrangement.h"

#include <memory>
#include <optional>

namespace blockscope {

class Selection;
struct Scenario;

/// Two runs side by side, as the views of a comparison read them.
class ComparisonSource : public QObject {
    Q_OBJECT

public:
    /// How the view shows the two runs. It is kept here so that it outlives the view.
    struct Viewing {
        /// What to show where there is no room for everything.
        std::optional<PanelId> page;
        bool showsAllLines = false;
    };

    using QObject::QObject;

    [[nodiscard]] virtual Selection* shown() const = 0;
    /// Null while there is no second run to show. Let go of it at `otherReplaced`.
    [[nodiscard]] virtual Selection* other() const = 0;
    /// What was chosen, in a few words.
    [[nodiscard]] virtual QString choiceName() const = 0;
    /// The heading of the second run, with %1 for its own name.
    [[nodiscard]] virtual QString otherNameForm() const = 0;
    /// Why there is no second run, if it failed.
    [[nodiscard]] virtual const std::optional<Problem>& problem() const = 0;
    /// That of the sidebar; may be null.
    [[nodiscard]] virtual std::shared_ptr<const Scenario> scenario() const = 0;
    [[nodiscard]] virtual Viewing& viewing() = 0;

signals:
    /// `other()` is another object, or null.
    void otherReplaced();
    /// The choice, or `problem()`.
    void changed();
};

} // namespace blockscope
