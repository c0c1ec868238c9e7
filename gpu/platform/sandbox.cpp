#include "gpu/platform/sandbox.h"

#include "gpu/platform/child_process.h"
#include "gpu/platform/confined_path.h"
#include "gpu/platform/file_status.h"
#include "gpu/platform/whole_file.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <set>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace blockscope {
namespace {

using SandboxPath = std::filesystem::path;

constexpr auto kSandboxInputs = "/.inputs";
constexpr std::uint64_t kMostSandboxFiles = 100'000;
constexpr std::chrono::milliseconds kBetweenMeasurements{20};

std::vector<SandboxPath> entriesOf(const SandboxPath& folder) {
    std::vector<SandboxPath> entries;
    std::error_code problem;
    for (std::filesystem::directory_iterator entry(folder, problem), end; !problem && entry != end;
         entry.increment(problem))
        entries.push_back(entry->path());
    return entries;
}

std::vector<SandboxPath> systemPaths(bool hasGpu) {
    std::vector<SandboxPath> paths{"/usr/share",       "/etc/alternatives", "/etc/ld.so.cache",
                                   "/etc/ld.so.conf",  "/etc/ld.so.conf.d", "/etc/localtime",
                                   "/etc/nvcc.profile"};
    for (const char* prefix : {"/", "/usr", "/usr/local"})
        std::ranges::copy(softwareFoldersIn(prefix), std::back_inserter(paths));
    // NVIDIA's driver reads there which devices it has.
    paths.emplace_back(hasGpu ? "/sys" : "/sys/devices/system/cpu");
    return paths;
}

/// The words for bwrap, which mounts in their order.
class SandboxMounts {
public:
    void add(std::initializer_list<std::string> more) { words.insert(words.end(), more); }

    void addEmptyFolder(const SandboxPath& path, std::uint64_t sizeBytes) {
        add({"--size", std::to_string(sizeBytes), "--tmpfs", path});
    }

    /// Each goes where it really lies, and the links on the way to it are made too.
    void addVisible(const std::vector<SandboxPath>& paths) {
        std::set<SandboxPath> places;
        std::set<SandboxPath> links;
        std::error_code missing;
        for (const SandboxPath& path : paths) {
            if (!path.is_absolute() || !std::filesystem::exists(path, missing) || withoutLinks(path) == "/")
                continue;
            places.insert(withoutLinks(path));
            SandboxPath start;
            for (const SandboxPath& part : normalAbsolute(path))
                if (std::filesystem::is_symlink(start /= part, missing)) {
                    links.insert(start);
                    start = withoutLinks(start);
                }
        }
        for (const SandboxPath& place : places)
            if (!isVisible(place))
                add({"--ro-bind", place, m_visible.emplace_back(place)});
        for (const SandboxPath& link : links)
            if (!isVisible(link))
                add({"--symlink", withoutLinks(link), link});
    }

    [[nodiscard]] bool isVisible(const SandboxPath& place) const {
        return std::ranges::any_of(m_visible, [&place](const SandboxPath& folder) {
            return (place / "").native().starts_with((folder / "").native());
        });
    }

    std::vector<std::string> words;

private:
    std::vector<SandboxPath> m_visible;
};

struct ProcessUse {
    std::uint64_t ownBytes = 0;
    std::uint64_t sharedBytes = 0;
    std::uint64_t threads = 0;
};

/// All 0 for a process that has ended.
ProcessUse useOf(const SandboxPath& process) {
    ProcessUse use;
    std::ifstream status(process / "status");
    for (std::string line; std::getline(status, line);) {
        const auto number = [&line] { return std::stoull(line.substr(line.find(':') + 1)); };
        if (line.starts_with("RssAnon:") || line.starts_with("VmSwap:"))
            use.ownBytes += number() << 10;
        else if (line.starts_with("RssShmem:"))
            use.sharedBytes = number() << 10;
        else if (line.starts_with("Threads:"))
            use.threads = number();
    }
    return use;
}

std::string memoryExcess(std::uint64_t limitBytes) {
    return "used over " + limitText(limitBytes) + " of memory (--memory raises that limit)";
}

} // namespace

std::vector<SandboxPath> softwareFoldersIn(const SandboxPath& prefix) {
    constexpr std::array kNames{"bin",     "sbin",    "lib",  "lib32",  "lib64",
                                "libexec", "include", "nvvm", "targets"};
    std::vector<SandboxPath> folders = entriesOf(prefix);
    std::erase_if(folders, [&](const SandboxPath& folder) {
        const std::string name = folder.filename();
        return std::ranges::count(kNames, name) == 0 && !name.ends_with("-linux-gnu");
    });
    return folders;
}

Command confinedCommand(const std::vector<std::string>& words, const SandboxPlan& plan) {
    SandboxMounts mounts;
    // A signal from inside does not reach a namespace's first process, and all others end with it.
    mounts.add({"bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
                "--as-pid-1", "--die-with-parent", "--new-session", "--clearenv", "--chdir", "/"});
    mounts.addEmptyFolder("/", plan.diskBytes);
    // Root may write the kernel's settings even with no capability.
    mounts.add({"--dir", "/tmp", "--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys", "--dev", "/dev"});
    mounts.addEmptyFolder(kSandboxTemporaries, plan.diskBytes);
    mounts.add({"--setenv", "TMPDIR", kSandboxTemporaries});
    mounts.addEmptyFolder("/dev/shm", 64 * kMiB);
    for (const SandboxPath& device : entriesOf("/dev"))
        if (plan.hasGpu && (device.native().starts_with("/dev/nvidia") || device == "/dev/dxg"))
            mounts.add({"--dev-bind", device, device});
    mounts.add({"--remount-ro", "/dev"});

    std::vector<SandboxPath> visible = systemPaths(plan.hasGpu);
    visible.insert(visible.end(), plan.visible.begin(), plan.visible.end());
    mounts.addVisible(visible);
    std::set<SandboxPath> hidden;
    std::ranges::transform(plan.hidden, std::inserter(hidden, hidden.end()), withoutLinks);
    for (const SandboxPath& folder : hidden)
        if (mounts.isVisible(folder) && isFolder(folder))
            mounts.addEmptyFolder(folder, plan.diskBytes);
    mounts.add({"--ro-bind", words.front(), words.front()});
    if (!plan.inputs.empty())
        mounts.add({"--ro-bind", plan.inputs, kSandboxInputs});

    for (const std::string& name : plan.inheritedVariables)
        if (const char* value = std::getenv(name.c_str()))
            mounts.add({"--setenv", name, value});
    for (const auto& [name, value] : plan.environment)
        mounts.add({"--setenv", name, value});
    mounts.add({"--"});
    mounts.words.insert(mounts.words.end(), words.begin(), words.end());
    return {std::move(mounts.words)};
}

std::string sandboxProblem() {
    if (findInPath("bwrap").empty())
        return "bubblewrap (bwrap) is not installed";
    const CommandResult result =
        runToEnd(confinedCommand({withoutLinks("/bin/sh"), "-c", ":"}, {.diskBytes = kMiB}));
    return result.succeeded
               ? ""
               : "bubblewrap does not work: " + result.output.substr(0, result.output.find('\n'));
}

SandboxGuard::SandboxGuard(std::uint64_t memoryBytes)
    : m_memoryBytes(memoryBytes), m_mostTasks(256 + std::uint64_t{4} * std::thread::hardware_concurrency()) {
    // Anywhere else, `watch` would kill all of the user's processes.
    if (getpid() != 1 || !isFolder(kSandboxInputs))
        throw Error("this process is not the first of a sandbox", "Use 'blockscope-cli check'.");
    std::filesystem::copy(kSandboxInputs, "/",
                          std::filesystem::copy_options::recursive |
                              std::filesystem::copy_options::skip_existing);
    // When the machine runs out of memory, the kernel ends these processes first.
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    // Its memory and its descriptors can then not be opened through /proc, and it cannot be traced.
    prctl(PR_SET_DUMPABLE, 0);
    // This bounds what can start between two measurements. Before Linux 5.14 it counts all of the user's
    // tasks.
    const rlimit tasks{m_mostTasks + 4096, m_mostTasks + 4096};
    setrlimit(RLIMIT_NPROC, &tasks);
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    m_watcher = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

std::string SandboxGuard::excess() const {
    const std::scoped_lock lock(m_mutex);
    return m_excess;
}

// Resource limits cannot do this: they are for each process, count address space that is only reserved, and
// do not bind root. Control groups are not to be had without privileges.
std::string SandboxGuard::findExcess() const {
    std::vector<SandboxPath> processes = entriesOf("/proc");
    std::erase_if(processes, [](const SandboxPath& entry) {
        return entry.filename().native().find_first_not_of("0123456789") != std::string::npos;
    });
    ProcessUse total{.threads = processes.size()};
    for (std::size_t i = 0; i < processes.size() && total.threads <= m_mostTasks; ++i) {
        const ProcessUse use = useOf(processes[i]);
        total.ownBytes += use.ownBytes;
        total.sharedBytes = std::max(total.sharedBytes, use.sharedBytes);
        total.threads += std::max<std::uint64_t>(use.threads, 1) - 1;
    }
    if (total.threads > m_mostTasks)
        return "started over " + std::to_string(m_mostTasks) + " processes and threads";
    if (total.ownBytes + total.sharedBytes > m_memoryBytes)
        return memoryExcess(m_memoryBytes);
    struct statvfs disk {};
    for (const char* mount : {kSandboxTemporaries, "/dev/shm", "/"})
        if (statvfs(mount, &disk) == 0 && disk.f_files - disk.f_ffree > kMostSandboxFiles)
            return "made over " + counted(kMostSandboxFiles, "file");
    if (disk.f_bfree == 0)
        return "wrote over " + limitText(disk.f_blocks * disk.f_frsize / kMiB * kMiB) + " of files";
    return {};
}

void SandboxGuard::watch(const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kBetweenMeasurements)) {
        const std::string found = findExcess();
        if (found.empty())
            continue;
        if (const std::scoped_lock lock(m_mutex); m_excess.empty())
            m_excess = found;
        kill(-1, SIGKILL);
        if (const ProcessUse own = useOf("/proc/self"); own.ownBytes + own.sharedBytes > m_memoryBytes) {
            std::fputs(("it " + memoryExcess(m_memoryBytes) + "\n").c_str(), stderr);
            std::_Exit(EXIT_FAILURE);
        }
    }
}

} // namespace blockscope
