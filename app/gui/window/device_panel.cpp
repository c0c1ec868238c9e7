#include "app/gui/window/device_panel.h"

#include "app/session/remote/remote_control.h"
#include "app/session/run/run_form.h"
#include "gpu/run/recordings.h"
#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QGridLayout>
#include <QStandardItemModel>

namespace blockscope {
namespace {

QComboBox* deviceChooser(const char* id, const QString& name) {
    QComboBox* chooser = smallChooser(id, name);
    chooser->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    return chooser;
}

/// `meanings` are in the order of the enumerators.
template <typename Enum>
void addEnumItems(QComboBox* chooser, const QStringList& meanings) {
    for (const char* name : EnumNames<Enum>::kNames) {
        const int row = chooser->count();
        chooser->addItem(name);
        chooser->setItemData(row, meanings.value(row), Qt::ToolTipRole);
    }
}

} // namespace

DevicePanel::DevicePanel(RunForm* form, RemoteControl* remote, QWidget* parent)
    : QWidget(parent), m_form(form), m_remote(remote),
      m_devices(deviceChooser("device", tr("Where the kernels run"))),
      m_schedules(deviceChooser("schedule", tr("Schedule: the order in which the simulator runs warps"))),
      m_builds(deviceChooser("build", tr("Build: how the kernels are compiled"))) {
    addEnumItems<Schedule>(m_schedules,
                           {tr("Warps take turns, after seeded delays"),
                            tr("One instruction each, with no delays"), tr("A seeded random order"),
                            tr("One warp after another"), tr("One warp after another, last first")});
    addEnumItems<Build>(m_builds, {tr("What really runs; the compiler may drop or move accesses"),
                                   tr("Keeps every access in the source (-G)")});
    auto* below = new QHBoxLayout;
    below->addWidget(m_schedules, 1);
    below->addWidget(m_builds, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(scaled(4));
    column->addWidget(m_devices);
    column->addLayout(below);

    connect(form, &RunForm::changed, this, &DevicePanel::refresh);
    connect(m_devices, &QComboBox::activated, this, [this](int row) {
        if (row == m_devices->count() - 1) {
            refresh();
            m_remote->askForServer();
        } else if (row > std::ssize(m_form->deviceModels())) {
            m_form->pickRecording();
        } else {
            m_form->pickDevice(row == 0 ? std::nullopt
                                        : std::optional(m_form->deviceModels().at(row - 1).name));
        }
    });
    connect(m_schedules, &QComboBox::activated, this,
            [this](int row) { m_form->pickSchedule(static_cast<Schedule>(row)); });
    connect(m_builds, &QComboBox::activated, this,
            [this](int row) { m_form->pickBuild(static_cast<Build>(row)); });
    connect(remote->server(), &RemoteGpu::changed, this, [this] {
        // A list that is open would lose the row that the user is at.
        if (!m_devices->view()->isVisible())
            refresh();
    });
    refresh();
}

void DevicePanel::listGpu(const RunPlan& plan) {
    const std::optional<GpuStatus> gpu =
        m_form->gpu() && plan.unsuitableGpu ? plan.unsuitableGpu : m_form->gpu();
    if (m_remote->server()->isChosen() && !m_remote->server()->hello()) {
        m_devices->addItem(tr("GPU on %1").arg(m_remote->server()->name()));
        qobject_cast<QStandardItemModel*>(m_devices->model())->item(0)->setEnabled(false);
    } else if (gpu && gpu->device) {
        m_devices->addItem(tr("GPU: %1").arg(qtText(gpu->device->title)));
    } else {
        m_devices->addItem(gpu ? tr("GPU: %1").arg(qtText(gpu->problem)) : tr("GPU: looking for one"));
        QStandardItem* item = qobject_cast<QStandardItemModel*>(m_devices->model())->item(0);
        item->setEnabled(false);
        if (gpu)
            item->setToolTip(plainToolTip(qtText(gpu->problem + "\n" + gpu->nextStep)));
    }
}

void DevicePanel::listDevices(const RunPlan& plan) {
    m_devices->clear();
    listGpu(plan);
    int current = 0;
    for (const auto& [name, model] : m_form->deviceModels()) {
        const int row = m_devices->count();
        if (plan.device.backend == Backend::Simulator &&
            name == plan.request.deviceModel.value_or(plan.device.id))
            current = row;
        m_devices->addItem(tr("Simulator: %1").arg(qtText(model.title)));
        m_devices->setItemData(
            row,
            tr("%1, each holding %2")
                .arg(countedText(model.smCount, "SM"), countedText(model.threadsPerSm, "thread")),
            Qt::ToolTipRole);
    }
    m_devices->setCurrentIndex(current);
    listRecording(plan);
    m_devices->addItem(tr("Connect to a GPU server..."));
    constexpr int kWidestList = 720;
    m_devices->view()->setMinimumWidth(
        std::min(m_devices->view()->sizeHintForColumn(0) + 16, scaled(kWidestList)));
}

void DevicePanel::listRecording(const RunPlan& plan) {
    const Recording* recording =
        plan.variant ? findRecording(plan.request.target, plan.variant->id) : nullptr;
    if (!recording)
        return;
    const int row = m_devices->count();
    m_devices->addItem(tr("Recording: %1").arg(qtText(recording->gpuAndDate())));
    m_devices->setItemData(row, tr("This variant as it ran on a real GPU"), Qt::ToolTipRole);
    if (plan.recording)
        m_devices->setCurrentIndex(row);
}

void DevicePanel::refresh() {
    const std::optional<RunPlan>& plan = m_form->plan();
    if (!plan)
        return;
    listDevices(*plan);
    m_schedules->setVisible(plan->device.backend == Backend::Simulator);
    m_schedules->setCurrentIndex(indexOf(plan->request.schedule.value_or(plan->device.defaultSchedule)));
    m_builds->setVisible(!plan->recording);
    m_builds->setCurrentIndex(indexOf(plan->request.build.value_or(RunInfo().build)));
}

} // namespace blockscope
