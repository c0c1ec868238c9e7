#pragma once

#include "widgets/analyzed_run.h"

#include <QObject>

namespace blockscope {

/// The run on show and what the user has picked in it. Views follow this object, never each other.
/// What the user picked outlives a rerun of the same scenario, as far as the new run has it too.
class Selection : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    /// Null until the first run arrives.
    [[nodiscard]] const RunPointer& run() const { return m_run; }
    /// Empty if the run has no buffer to show.
    [[nodiscard]] std::optional<BufferCopy> copy() const { return m_copy; }
    [[nodiscard]] HeatmapMode mode() const { return m_mode; }
    /// Null if the run has no findings.
    [[nodiscard]] const Finding* finding() const;
    [[nodiscard]] std::size_t findingIndex() const { return m_finding; }
    /// A cell of `copy()`.
    [[nodiscard]] std::optional<std::size_t> cell() const { return m_cell; }

    void setRun(RunPointer run);
    /// Of a shared buffer, picks the most telling copy.
    void pickBuffer(BufferId buffer);
    void pickCopy(const BufferCopy& copy);
    void pickMode(HeatmapMode mode);
    void pickFinding(std::size_t index);
    void pickCell(std::optional<std::size_t> cell);
    /// Shows the run of `other` with the same picks.
    void follow(const Selection& other);

signals:
    /// Everything may have changed. No other signal accompanies this one.
    void runChanged();
    void copyChanged();
    void modeChanged();
    void findingChanged();
    void cellChanged();

private:
    [[nodiscard]] BufferCopy tellingCopy(BufferId buffer) const;
    [[nodiscard]] std::optional<BufferCopy> startingCopy() const;

    struct PickedCopy {
        std::string bufferName;
        BufferCopy copy;
    };

    RunPointer m_run;
    std::optional<BufferCopy> m_copy;
    HeatmapMode m_mode = HeatmapMode::Value;
    std::size_t m_finding = 0;
    std::optional<std::size_t> m_cell;
    std::optional<PickedCopy> m_pickedCopy;
    std::optional<HeatmapMode> m_pickedMode;
    std::optional<Finding> m_pickedFinding;
};

} // namespace blockscope
