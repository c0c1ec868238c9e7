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
    explicit DevicePanel(RunForm* form, QWidget* parent = nullptr);

    /// Adds "Connect to a GPU server" to the devices, and shows how things stand with that server.
    void offerServer(RemoteControl* remote);

private:
    void refresh();
    void listRecording(const RunPlan& plan);
    void listGpu(const RunPlan& plan);
    void listDevices(const RunPlan& plan);

    RunForm* m_form;
    RemoteControl* m_remote = nullptr;
    QComboBox* m_devices;
    QComboBox* m_schedules;
    QComboBox* m_builds;
};

} // namespace blockscope
