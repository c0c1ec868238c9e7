#pragma once

#include "widgets/model/analyzed_run.h"

#include <QAbstractListModel>
#include <QWidget>

class QComboBox;
class QPushButton;

namespace blockscope {

class Selection;

/// All launches, then the visible range if it is several, then each launch. Rows are worded only when asked
/// for, since there may be thousands.
class LaunchListModel : public QAbstractListModel {
    Q_OBJECT

public:
    using QAbstractListModel::QAbstractListModel;

    void setRun(RunPointer run);
    /// Empty for all launches.
    [[nodiscard]] std::optional<LaunchRange> rangeAt(int row) const;
    [[nodiscard]] int rowOf(std::optional<LaunchRange> range) const;

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

private:
    [[nodiscard]] int firstLaunchRow() const { return m_several ? 2 : 1; }
    /// The findings with a case in `range`, the highest ranked first.
    [[nodiscard]] std::vector<const Finding*> findingsIn(std::optional<LaunchRange> range) const;

    RunPointer m_run;
    std::optional<LaunchRange> m_several;
};

/// Picks one of a program's launches, or all of them.
class LaunchChooser : public QWidget {
    Q_OBJECT

public:
    explicit LaunchChooser(Selection* selection, QWidget* parent = nullptr);

private:
    void refresh();
    void pickRow(int row);
    /// The row of the launch before or after those chosen; -1 if there is none.
    [[nodiscard]] int neighborRow(bool forwards) const;

    Selection* m_selection;
    LaunchListModel* m_model;
    QComboBox* m_list;
    QPushButton* m_previous;
    QPushButton* m_next;
};

} // namespace blockscope
