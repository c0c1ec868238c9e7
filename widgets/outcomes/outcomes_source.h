#pragma once

#include "gpu/run/trial_series.h"

#include <QObject>

namespace blockscope {

/// Many runs, as the outcomes panel reads and steers them.
class OutcomesSource : public QObject {
    Q_OBJECT

public:
    /// What there is to repeat.
    enum class Subject : std::uint8_t { None, Recording, Runnable };

    using QObject::QObject;

    [[nodiscard]] virtual Subject subject() const = 0;
    /// The parameters of the subject.
    [[nodiscard]] virtual std::vector<Setting> sliders() const = 0;
    [[nodiscard]] virtual bool isBusy() const = 0;
    /// Empty before the first start.
    [[nodiscard]] virtual const std::optional<TrialSeries>& series() const = 0;
    /// As of the last `changed`.
    [[nodiscard]] virtual const OutcomeHistogram& histogram() const = 0;
    /// The form asks for something else now, or the source has changed.
    [[nodiscard]] virtual bool isOutOfDate() const = 0;
    /// The bar, or the swept value, that the main views show.
    [[nodiscard]] virtual std::optional<std::size_t> shownBar() const = 0;
    [[nodiscard]] virtual std::optional<std::int64_t> shownValue() const = 0;
    /// What came of the last try to open a run; may be empty.
    [[nodiscard]] virtual const QString& notice() const = 0;
    /// What the panel's fields say.
    [[nodiscard]] virtual const TrialPlan& draft() const = 0;

    virtual void setDraft(const TrialPlan& draft) = 0;
    /// Replaces earlier results. It waits for the form to hear of the GPU.
    virtual void start(const TrialPlan& plan) = 0;
    /// What has come in stays.
    virtual void cancel() = 0;
    /// Shows a logged run with that outcome in the main views.
    virtual void openBar(std::size_t bar) = 0;
    /// Sets the swept parameter, and in the simulator a seed that failed there.
    virtual void openValue(std::int64_t value) = 0;

signals:
    void started();
    /// Anything that the panel shows.
    void changed();
};

} // namespace blockscope
