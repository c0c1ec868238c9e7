#pragma once

#include "widgets/source/line_notes.h"
#include "widgets/source/source_ptx.h"

#include <QWidget>

class QHBoxLayout;
class QLabel;

namespace blockscope {

class BackgroundJob;
class Selection;
class SourceView;

/// The PTX of the visible launch, linked to its source lines through the selection's focus.
class PtxPane : public QWidget {
    Q_OBJECT

public:
    explicit PtxPane(Selection* selection, QWidget* parent = nullptr);

    /// Of the visible run. Null until it has been made.
    [[nodiscard]] const PtxListing* listing() const { return m_listing.get(); }
    /// While `control` is not hidden, it takes the place of the build's name.
    void setBuildSwitch(QWidget* control);

signals:
    void listingChanged();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void followLaunch();
    void takeListing(std::shared_ptr<const PtxListing> listing);
    void showListing();
    void showSummary();
    void revealFocus();
    void revealLatest();
    void focusRow(std::uint32_t row, bool toggles);
    [[nodiscard]] LineNotes rowNotes() const;
    /// Rows count from 1, and 0 is none.
    [[nodiscard]] std::vector<std::uint32_t> focusedRows() const;
    [[nodiscard]] std::uint32_t latestRow() const;

    Selection* m_selection;
    BackgroundJob* m_job;
    QHBoxLayout* m_heading;
    QLabel* m_summary;
    QLabel* m_build;
    SourceView* m_view;
    /// What the listing is of, or is being made of.
    RunPointer m_run;
    const Launch* m_launch = nullptr;
    std::shared_ptr<const PtxListing> m_listing;
    QString m_text;
};

} // namespace blockscope
