#include "app/session/remote/remote_control.h"

#include "app/session/run/run_form.h"

namespace blockscope {

RemoteControl::RemoteControl(RemoteGpu* server, RunForm* form, RunQueue* queue, QObject* parent)
    : QObject(parent), m_server(server), m_form(form), m_queue(queue) {
    connect(form, &RunForm::needsGpuStatus, this, [this] {
        if (m_server->isChosen())
            m_server->greet();
        else
            m_queue->warmUp();
    });
    connect(queue, &RunQueue::greeted, this, [this](const GpuStatus& gpu) {
        m_ownGpu = gpu;
        if (!m_server->isChosen())
            m_form->setGpu(gpu);
    });
    connect(server, &RemoteGpu::greeted, this, &RemoteControl::takeServersGpu);
    connect(server, &RemoteGpu::failed, this, &RemoteControl::failed);
    connect(server, &RemoteGpu::changed, this, &RemoteControl::changed);
    connect(form, &RunForm::changed, this, &RemoteControl::changed);
}

void RemoteControl::startWith(const RemoteOptions& options, RemoteGpu::Use use) {
    m_options = options;
    if (!options.address.isSet())
        return;
    m_server->choose(options, use);
    if (use == RemoteGpu::Use::Window)
        m_server->greet();
}

void RemoteControl::connectTo(const RemoteAddress& address) {
    RemoteOptions options = m_options;
    options.address = address;
    m_server->choose(options);
    m_switchesOnArrival = true;
    m_server->greet();
}

void RemoteControl::takeServersGpu(const GpuStatus& gpu) {
    remember(m_server->options().address);
    const bool wasAsked = std::exchange(m_switchesOnArrival, false);
    m_form->setGpu(gpu);
    if (!wasAsked)
        return;
    if (gpu.device && !m_form->target().empty())
        m_form->pickDevice(std::nullopt);
    if (gpu.device)
        return;
    if (plansForGpu())
        useSimulator();
    m_lastCause = tr("Connected, but there is no GPU. %1").arg(QString::fromStdString(gpu.problem));
    emit failed({m_lastCause, tr("On a cluster, ask for one with a runner such as: srun --gres=gpu:1")});
}

void RemoteControl::leave() {
    const bool neededServer = dependsOnServer();
    m_switchesOnArrival = false;
    m_server->leave();
    if (neededServer && !(m_ownGpu && m_ownGpu->device))
        useSimulator();
    if (!m_ownGpu) {
        m_queue->warmUp();
        return;
    }
    m_form->setGpu(*m_ownGpu);
    if (neededServer && m_ownGpu->device)
        m_form->pickDevice(std::nullopt);
}

void RemoteControl::useSimulator() {
    m_switchesOnArrival = false;
    if (!m_form->target().empty())
        m_form->pickDevice(m_form->deviceModels().front().name);
}

void RemoteControl::tryAgain() {
    const std::optional<protocol::Hello>& hello = m_server->hello();
    if (hello && !hello->gpu.device && !m_server->trouble())
        connectTo(m_server->options().address);
    else if (hello && !m_form->target().empty())
        m_form->rerun();
    else
        m_server->greet();
}

void RemoteControl::cancel() {
    if (!isAwaited())
        return;
    m_server->stopGreeting();
    m_lastCause = tr("You stopped waiting for %1.").arg(m_server->name());
    emit failed({m_lastCause, tr("Try again, or use the simulator.")});
}

bool RemoteControl::plansForGpu() const {
    return m_form->plan() && m_form->plan()->request.backend == Backend::Gpu;
}

bool RemoteControl::isAwaited() const {
    return m_server->isGreeting() && !m_form->gpu() && !m_form->plan() && !m_form->target().empty();
}

bool RemoteControl::dependsOnServer() const {
    return m_server->isChosen() && !m_form->target().empty() && (!m_form->plan() || plansForGpu());
}

std::vector<Remedy> RemoteControl::remediesFor(const Problem& problem) {
    const std::optional<Problem>& trouble = m_server->trouble();
    if (!m_server->isChosen() ||
        (problem.cause != m_lastCause && (!trouble || problem.cause != trouble->cause)))
        return {};
    std::vector<Remedy> remedies;
    if (dependsOnServer())
        remedies.push_back({tr("Use the simulator"), [this] { useSimulator(); }});
    remedies.push_back({tr("Try again"), [this] { tryAgain(); }});
    remedies.push_back({tr("Change the server..."), [this] { askForServer(); }});
    return remedies;
}

QString RemoteControl::waitingText() const {
    switch (m_server->state()) {
    case LinkState::Connecting:
        return tr("Connecting to %1...").arg(m_server->name());
    case LinkState::Slow:
        return tr("Still waiting for %1...").arg(m_server->name());
    case LinkState::Queued:
        return tr("Waiting in the queue on %1...").arg(m_server->name());
    case LinkState::Closed:
    case LinkState::Ready:
        break;
    }
    return {};
}

QString RemoteControl::statusText() const {
    const LinkState state = m_server->state();
    const std::optional<protocol::Hello>& hello = m_server->hello();
    if (state == LinkState::Queued)
        return tr("In the queue...");
    if (state == LinkState::Slow)
        return tr("Still waiting...");
    if (state == LinkState::Connecting || (state == LinkState::Closed && m_server->isGreeting()))
        return tr("Connecting...");
    if (hello && !hello->gpu.device)
        return tr("Has no GPU");
    if (state == LinkState::Ready)
        return tr("Connected");
    return hello && !m_server->trouble() ? tr("Idle, GPU given back") : tr("Not connected");
}

void RemoteControl::remember(const RemoteAddress& address) {
    constexpr std::size_t kMostServers = 8;
    if (!address.isSet() || (!m_recent.empty() && m_recent.front() == address))
        return;
    std::erase(m_recent, address);
    m_recent.insert(m_recent.begin(), address);
    m_recent.resize(std::min(m_recent.size(), kMostServers));
    emit recentChanged();
}

} // namespace blockscope
