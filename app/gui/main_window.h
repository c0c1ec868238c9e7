#pragma once

#include <QWidget>

namespace blockscope {

class Workspace;

/// Lays out the sidebar and the views, and wires them to `workspace`, which must outlive it.
class MainWindow : public QWidget {
    Q_OBJECT

public:
    explicit MainWindow(Workspace* workspace, QWidget* parent = nullptr);
};

} // namespace blockscope
