#pragma once

#include <QWidget>

class QLabel;
class QTableView;

namespace blockscope {

class BackgroundJob;
class CellHistoryModel;
class Selection;
struct CellHistory;

/// The picked cell: its value, the expected one, who wrote it, and every access to it.
class CellPanel : public QWidget {
    Q_OBJECT

public:
    explicit CellPanel(Selection* selection, QWidget* parent = nullptr);

private:
    void refresh();
    void showHistory(CellHistory history);

    Selection* m_selection;
    BackgroundJob* m_job;
    CellHistoryModel* m_history;
    QLabel* m_summary;
    QLabel* m_caption;
    QTableView* m_table;
};

} // namespace blockscope
