#pragma once

#include <QWidget>

class QComboBox;

namespace blockscope {

class RemoteControl;
class RunForm;
struct RunPlan;

/// The choice of back end, schedule and build.
class DevicePanel : public QWidget {
    Q_OBJECT

public:
    DevicePanel(RunForm* form, RemoteControl* remote, QWidget* parent = nullptr);

private:
    void refresh();
    void listRecording(const RunPlan& plan);
    void listGpu(const RunPlan& plan);
    void listDevices(const RunPlan& plan);

    RunForm* m_form;
    RemoteControl* m_remote;
    QComboBox* m_devices;
    QComboBox* m_schedules;
    QComboBox* m_builds;
};

} // namespace blockscope
