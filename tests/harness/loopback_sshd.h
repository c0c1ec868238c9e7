#pragma once

#include "gpu/compile/disk_cache.h"
#include "gpu/platform/child_process.h"
#include "gpu/platform/file_status.h"
#include "tests/harness/temporary_folder.h"

#include <algorithm>
#include <csignal>
#include <functional>
#include <sstream>
#include <thread>

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace blockscope {

/// False if `isSo` is not within a minute.
inline bool becomesTrue(const std::function<bool()>& isSo) {
    for (int attempt = 0; attempt < 12'000 && !isSo(); ++attempt)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return isSo();
}

/// A real sshd on the loopback address, with throw-away keys, a home folder and temporary files of its own.
/// While it exists, `ssh` on this process's PATH reads its configuration and nothing in ~/.ssh. There "gpu1"
/// logs in, "locked" has the wrong key, "stranger" has an unknown host key, and at "closed" nobody listens.
class LoopbackSshd : public TemporaryFolder {
public:
    static constexpr auto kProgram = "/usr/sbin/sshd";
    static constexpr auto kInstalled = "home/blockscope/bin/blockscope-cli";

    [[nodiscard]] static bool isAvailable() {
        return access(kProgram, X_OK) == 0 && !findInPath("ssh").empty();
    }

    LoopbackSshd() : m_formerPath(std::getenv("PATH")) {
        for (const char* folder : {"bin", "tmp", "home/blockscope/bin"})
            std::filesystem::create_directories(pathOf(folder));
        for (const char* key : {"host_key", "user_key"})
            if (!runToEnd({{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", pathOf(key)}}).succeeded)
                throw std::runtime_error("ssh-keygen failed");
        write("profile", "");
        write("logins", "");
        write("servers", "");
        write("login", "echo $PPID >>" + pathOf("logins") + "\n. " + pathOf("profile") +
                           "\nexec /bin/sh -c \"$SSH_ORIGINAL_COMMAND\"\n");
        writeScript(kInstalled, "echo $$ >>" + pathOf("servers") + "\nexec " + realCli() + " \"$@\"");
        writeScript("bin/ssh",
                    "exec " + findInPath("ssh").string() + " -F " + pathOf("ssh_config") + " \"$@\"");
        const int port = bindLoopback(m_closedPort);
        startServer(port);
        setenv("PATH", (pathOf("bin") + ":" + m_formerPath).c_str(), 1);
    }

    ~LoopbackSshd() { setenv("PATH", m_formerPath.c_str(), 1); }

    [[nodiscard]] static std::string realCli() {
        return std::filesystem::read_symlink("/proc/self/exe").replace_filename("blockscope-cli");
    }

    void writeScript(const std::string& name, const std::string& body) const {
        write(name, "#!/bin/sh\n" + body + "\n");
        chmod(pathOf(name).c_str(), S_IRWXU);
    }

    /// The processes of sshd that serve or served a login, in order.
    [[nodiscard]] std::vector<pid_t> logins() const { return numbersIn("logins"); }
    /// The processes of the installed blockscope-cli, in order.
    [[nodiscard]] std::vector<pid_t> servers() const { return numbersIn("servers"); }

    [[nodiscard]] static bool isRunning(pid_t process) {
        std::error_code gone;
        return std::filesystem::exists("/proc/" + std::to_string(process) + "/exe", gone);
    }
    [[nodiscard]] bool hasServer() const { return std::ranges::any_of(servers(), isRunning); }
    /// True during a run that brought files along.
    [[nodiscard]] bool hasFiles() const { return !std::filesystem::is_empty(pathOf("tmp")); }

    /// Ends the newest login's connection with no word to either side.
    void cutLink() const { kill(logins().at(logins().size() - 1), SIGKILL); }

private:
    static int bindLoopback(Descriptor& holder) {
        holder = Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        auto* generic = reinterpret_cast<sockaddr*>(&address);
        if (bind(holder.number(), generic, size) != 0 || getsockname(holder.number(), generic, &size) != 0)
            throw std::system_error(errno, std::generic_category(), "bind");
        return ntohs(address.sin_port);
    }

    void startServer(int closedPort) {
        Descriptor reserved;
        const std::string port = std::to_string(bindLoopback(reserved));
        write("known_hosts", "[127.0.0.1]:" + port + " " + readWholeFile(pathOf("host_key.pub")));
        write("ssh_config",
              "Host locked\nIdentityFile " + pathOf("host_key") + "\nHost * !locked\nIdentityFile " +
                  pathOf("user_key") + "\nHost stranger\nUserKnownHostsFile /dev/null\n" +
                  "Host closed\nPort " + std::to_string(closedPort) + "\nHost *\nHostName 127.0.0.1\nPort " +
                  port + "\nUserKnownHostsFile " + pathOf("known_hosts") +
                  "\nGlobalKnownHostsFile /dev/null\nStrictHostKeyChecking yes\nIdentitiesOnly yes"
                  "\nIdentityAgent none\nKexAlgorithms curve25519-sha256\n");
        write("sshd_config", "ListenAddress 127.0.0.1:" + port + "\nHostKey " + pathOf("host_key") +
                                 "\nAuthorizedKeysFile " + pathOf("user_key.pub") +
                                 "\nPidFile none\nStrictModes no\nUsePAM no\nPermitUserRC no"
                                 "\nAuthenticationMethods publickey\nForceCommand exec /bin/sh " +
                                 pathOf("login") + "\nSetEnv PATH=/usr/bin:/bin HOME=" + pathOf("home") +
                                 " TMPDIR=" + pathOf("tmp") +
                                 " XDG_CACHE_HOME=" + cacheFolder().parent_path().string() + "\n");
        // As root sshd wants this empty folder, which only a booted system has.
        if (geteuid() == 0)
            mkdir("/run/sshd", 0755);
        write("log", "");
        reserved.close();
        m_daemon.emplace(Command{{kProgram, "-D", "-E", pathOf("log"), "-f", pathOf("sshd_config")}});
        const auto listens = [this] {
            return readWholeFile(pathOf("log")).find("listening") != std::string::npos;
        };
        if (!becomesTrue([&] { return listens() || m_daemon->end(); }) || !listens())
            throw std::runtime_error("sshd did not start: " + readWholeFile(pathOf("log")));
    }

    [[nodiscard]] std::vector<pid_t> numbersIn(const std::string& name) const {
        std::istringstream lines(readWholeFile(pathOf(name)));
        std::vector<pid_t> numbers;
        for (pid_t number = 0; lines >> number && number > 1;)
            numbers.push_back(number);
        return numbers;
    }

    std::string m_formerPath;
    /// Bound, so that nothing else can come to listen there.
    Descriptor m_closedPort;
    std::optional<ChildProcess> m_daemon;
};

} // namespace blockscope
