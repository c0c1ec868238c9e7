#pragma once

#include "app/session/run/program_sliders.h"
#include "app/session/run/run_queue.h"
#include "gpu/scenario/settings.h"

namespace blockscope {

struct Recording;

/// Everything that the next run is made from, with the defaults filled in.
struct RunPlan {
    /// Null for a program.
    std::shared_ptr<const Scenario> scenario;
    /// Of `scenario`.
    const Variant* variant = nullptr;
    DeviceInfo device;
    Settings settings;
    /// Names every parameter's value.
    RunRequest request;
    /// Set if nothing is to run. Each slider then has one stop, and `device` only a name and a size.
    const Recording* recording = nullptr;
    /// Set, with the reason, if the machine has a GPU that is too old for this code.
    std::optional<GpuStatus> unsuitableGpu;
};

/// `scenario` is null for a program. Throws `Error` for a request that cannot be run. To clamp is
/// also to run what no recording fits.
[[nodiscard]] RunPlan planRun(std::shared_ptr<const Scenario> scenario, const RunRequest& wanted,
                              const GpuStatus& gpu, OutOfRange policy);

/// A scenario or a device on offer, and the name by which a request asks for it.
template <typename Thing>
struct Offer {
    std::string name;
    Thing thing;
};

/// What the user has asked for, and what there is to choose from. A value that does not fit the present
/// variant or device is kept, and comes back when it fits again.
class RunForm : public QObject {
    Q_OBJECT

public:
    using ScenarioOffers = std::vector<Offer<std::shared_ptr<const Scenario>>>;

    explicit RunForm(QObject* parent);

    /// Empty until there is a scenario or a program and, if it matters, word of the GPU.
    [[nodiscard]] const std::optional<RunPlan>& plan() const { return m_plan; }
    [[nodiscard]] const ScenarioOffers& scenarios() const { return m_scenarios; }
    /// Those that were opened in this window, the newest first.
    [[nodiscard]] const std::vector<OpenedProgram>& programs() const { return m_programs; }
    /// Null unless the target is one of them.
    [[nodiscard]] const OpenedProgram* program() const;
    /// The files of kernels that were opened or pasted, the newest first, each with what was chosen for it.
    [[nodiscard]] const std::vector<RunRequest>& kernelFiles() const { return m_kernelFiles; }
    [[nodiscard]] bool isOfKernelFile() const;
    /// The plan's, or the program's.
    [[nodiscard]] std::vector<Setting> sliders() const;
    /// What `setChoice` changes.
    [[nodiscard]] std::vector<Guess> guesses() const;
    /// What was asked for, with no defaults filled in. It may not be fit to run.
    [[nodiscard]] RunRequest request() const;
    /// The plan's request if that slider of its scenario were moved. Throws `Error`.
    [[nodiscard]] RunRequest requestWith(const std::string& id, std::int64_t value) const;
    [[nodiscard]] const std::vector<Offer<DeviceInfo>>& deviceModels() const { return m_deviceModels; }
    /// Empty until the server has said.
    [[nodiscard]] const std::optional<GpuStatus>& gpu() const { return m_gpu; }
    [[nodiscard]] const std::string& target() const { return m_wanted.target; }

    /// Takes the request as it is, without moving a value into range.
    void start(const RunRequest& request);
    void setGpu(const GpuStatus& gpu);

    /// A program that was opened before keeps its options, and takes the new list of sources.
    void openProgram(OpenedProgram opened);
    /// Changes `program()`, if there is one, and starts no run.
    void editProgram(const std::function<void(OpenedProgram&)>& edit);
    /// Picks `text`, under a name that no file has.
    void openPasted(const std::string& name, const std::string& text);
    /// Takes it from `kernelFiles()`.
    void forgetKernelFile(const std::string& target);
    /// Leaves the target, so that nothing runs until another is picked.
    void clearTarget();

    /// Of `scenarios()`, `programs()` or `kernelFiles()`, or the absolute path of a folder or a .cu file.
    void pickTarget(const std::string& target);
    void pickVariant(const std::string& variant);
    /// `id` is that of one of `sliders()`.
    void setParameter(const std::string& id, std::int64_t value, Pace pace);
    void resetSliders();
    /// In place of a `Guess`, or back to it if `value` is empty. Throws `Error` for one that is not
    /// understood, and then changes nothing.
    void setChoice(const std::string& key, const std::string& value, Pace pace);
    /// A kernel's name or a file's path; empty for none.
    void pickReference(const std::string& reference);
    void setJitter(std::uint32_t jitterNs, Pace pace);
    /// The GPU if `model` is empty.
    void pickDevice(const std::optional<std::string>& model);
    /// Holds for every variant that has one, until a device is picked.
    void pickRecording();
    void pickSchedule(Schedule schedule);
    void pickBuild(Build build);
    /// Any other change of what is asked for.
    void amend(const std::function<void(RunRequest&)>& change, Pace pace = Pace::AtOnce);
    /// With the next seed.
    void runAgain();
    /// With the same seed.
    void rerun();

signals:
    /// `start` was called. `aboutToPlan` follows.
    void starting(const blockscope::RunRequest& request);
    /// A receiver may add to `wanted`, or take from it what no longer fits.
    void aboutToPlan(blockscope::RunRequest& wanted);
    void changed();
    /// `program()` may have other options than before under the same target. `changed` follows.
    void programOpened();
    void wantsRun(const blockscope::RunRequest& request, blockscope::Pace pace);
    void failed(const blockscope::Problem& problem);
    /// A run is wanted, but not before the server has said which GPU it has.
    void needsGpuStatus();

private:
    void replan(Pace pace = Pace::AtOnce, OutOfRange policy = OutOfRange::Clamp);
    /// Adds what the request names to the offers. Null for a program. Throws `Error`.
    std::shared_ptr<const Scenario> offerWanted(OutOfRange policy);
    /// Files a .cu target under the programs or the files of kernels, as its saved text now says.
    void classifyTarget();
    void readProgramSliders(OutOfRange policy);
    /// A macro that the user has since changed in the source is no longer overridden by its slider.
    void followOwnMacros(const NamedValues& values);

    ScenarioOffers m_scenarios;
    std::vector<OpenedProgram> m_programs;
    ProgramSliders m_programSliders;
    std::vector<RunRequest> m_kernelFiles;
    /// As the target's source last defined them.
    NamedValues m_ownMacros;
    std::vector<Offer<DeviceInfo>> m_deviceModels;
    std::optional<GpuStatus> m_gpu;
    RunRequest m_wanted;
    std::optional<RunPlan> m_plan;
    /// Set while a plan waits for word of the GPU.
    std::optional<OutOfRange> m_postponed;
};

} // namespace blockscope
