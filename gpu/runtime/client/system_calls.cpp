// The system cannot fault on the program's behalf, so a call that is given a protected page would fail with
// EFAULT. This file stands in front of the C library's functions that hand a path, a struct or a short array
// to the system, and gives them copies in ordinary memory. protected_pages.cpp has those that move data.

#include "gpu/runtime/client/connection.h"
#include "gpu/runtime/client/library_functions.h"
#include "gpu/runtime/client/registered_pages.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <string>
#include <tuple>

#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>

namespace blockscope::client {
namespace {

/// Every argument of these functions is passed in an integer register.
using CallWords = std::array<std::size_t, 6>;
using WordFunction = std::size_t (*)(std::size_t, ...);

/// In place of an argument's size: it is a C string.
constexpr std::size_t kString = ~std::size_t{0};

bool isInProtectedPage(std::size_t address, std::size_t sizeBytes) {
    return address != 0 &&
           (isKnownDeviceAddress(pointerFrom(address)) || touchesClosedPage(pointerFrom(address), sizeBytes));
}

template <typename Function>
std::size_t callWith(Function function, const CallWords& words) {
    return function(words[0], words[1], words[2], words[3], words[4], words[5]);
}

/// `sizes` has the bytes that each argument points to, or 0. The copying takes the faults, so an early call
/// is a finding.
std::size_t callWithCopies(WordFunction function, const CallWords& words, const CallWords& sizes) {
    const auto needsCopy = [&](std::size_t i) {
        return sizes[i] != 0 && isInProtectedPage(words[i], sizes[i] == kString ? 1 : sizes[i]);
    };
    constexpr CallWords kPlaces{0, 1, 2, 3, 4, 5};
    if (std::none_of(kPlaces.begin(), kPlaces.end(), needsCopy))
        return callWith(function, words);
    std::array<std::string, 6> copies;
    CallWords passed = words;
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (!needsCopy(i))
            continue;
        const char* const bytes = static_cast<const char*>(pointerFrom(words[i]));
        copies[i].assign(bytes, sizes[i] == kString ? std::strlen(bytes) : sizes[i]);
        passed[i] = addressOf(copies[i].data());
    }
    const std::array<std::string, 6> before = copies;
    std::size_t result = callWith(function, passed);
    const int problem = errno;
    for (std::size_t i = 0; i < words.size(); ++i) {
        for (std::size_t at = 0; at < copies[i].size(); ++at)
            if (copies[i][at] != before[i][at])
                static_cast<char*>(pointerFrom(words[i]))[at] = copies[i][at];
        if (result == passed[i]) // As getcwd does.
            result = words[i];
    }
    errno = problem;
    return result;
}

/// For a function that does not say what its arguments are. After EFAULT, each counts as written,
/// which opens the page that it points into, and at the second try the next one.
template <typename Function>
std::size_t callAgainIfFaulted(Function function, const CallWords& words) {
    std::size_t result = callWith(function, words);
    for (const std::size_t offset : {std::size_t{0}, pageBytes()}) {
        if (static_cast<int>(result) != -1 || errno != EFAULT)
            break;
        for (const std::size_t word : words)
            if (isInProtectedPage(word, 1))
                std::ignore = reportFault({offset == 0 ? word : pageOf(word + offset), true, false});
        result = callWith(function, words);
    }
    return result;
}

/// An `int` argument leaves the upper half of its register undefined.
std::size_t lowHalf(std::size_t word) {
    return static_cast<std::uint32_t>(word);
}

std::size_t descriptorSetBytes(std::size_t count) {
    return (lowHalf(count) + 63) / 64 * 8;
}

std::size_t socketLengthAt(std::size_t address) {
    return address == 0 ? 0 : *static_cast<const socklen_t*>(pointerFrom(address));
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define BLOCKSCOPE_WORDS                                                                                     \
    std::size_t a, std::size_t b, std::size_t c, std::size_t d, std::size_t e, std::size_t f
#define BLOCKSCOPE_FORWARD(name, call)                                                                       \
    std::size_t own_##name(BLOCKSCOPE_WORDS) BLOCKSCOPE_REPLACES(name);                                      \
    std::size_t own_##name(BLOCKSCOPE_WORDS) {                                                               \
        static std::atomic<WordFunction> known{nullptr};                                                     \
        if (known == nullptr)                                                                                \
            known = reinterpret_cast<WordFunction>(dlsym(RTLD_NEXT, #name));                                 \
        const WordFunction next = known;                                                                     \
        const CallWords words{a, b, c, d, e, f};                                                             \
        return call;                                                                                         \
    }
/// The sizes may use the arguments, which are `a` to `f`.
#define BLOCKSCOPE_COPIES(name, ...) BLOCKSCOPE_FORWARD(name, callWithCopies(next, words, {__VA_ARGS__}))
#define BLOCKSCOPE_COPIES_AND_64(name, ...)                                                                  \
    BLOCKSCOPE_COPIES(name, __VA_ARGS__) BLOCKSCOPE_COPIES(name##64, __VA_ARGS__)

BLOCKSCOPE_COPIES_AND_64(stat, kString, sizeof(struct stat))
BLOCKSCOPE_COPIES_AND_64(lstat, kString, sizeof(struct stat))
BLOCKSCOPE_COPIES_AND_64(fstat, 0, sizeof(struct stat))
BLOCKSCOPE_COPIES_AND_64(fstatat, 0, kString, sizeof(struct stat))
BLOCKSCOPE_COPIES(statx, 0, kString, 0, 0, sizeof(struct statx))
BLOCKSCOPE_COPIES_AND_64(statfs, kString, sizeof(struct statfs))
BLOCKSCOPE_COPIES_AND_64(fstatfs, 0, sizeof(struct statfs))
BLOCKSCOPE_COPIES_AND_64(open, kString)
BLOCKSCOPE_COPIES_AND_64(openat, 0, kString)
// A stream's buffer may come to share a page with registered memory.
BLOCKSCOPE_FORWARD(fopen, (openSharedPages(), callWithCopies(next, words, {kString})))
BLOCKSCOPE_FORWARD(fopen64, (openSharedPages(), callWithCopies(next, words, {kString})))
BLOCKSCOPE_COPIES(opendir, kString)
BLOCKSCOPE_COPIES(access, kString)
BLOCKSCOPE_COPIES(chdir, kString)
BLOCKSCOPE_COPIES(mkdir, kString)
BLOCKSCOPE_COPIES(remove, kString)
BLOCKSCOPE_COPIES(unlink, kString)
BLOCKSCOPE_COPIES(rename, kString, kString)
BLOCKSCOPE_COPIES(readlink, kString, c)
BLOCKSCOPE_COPIES(readlinkat, 0, kString, d)
BLOCKSCOPE_COPIES(getcwd, b)
BLOCKSCOPE_COPIES(getdents64, 0, c)
BLOCKSCOPE_COPIES(getxattr, kString, kString, d)
BLOCKSCOPE_COPIES(getentropy, b)

BLOCKSCOPE_COPIES(pipe, 2 * sizeof(int))
BLOCKSCOPE_COPIES(pipe2, 2 * sizeof(int))
BLOCKSCOPE_COPIES(socketpair, 0, 0, 0, 2 * sizeof(int))
BLOCKSCOPE_COPIES(accept, 0, socketLengthAt(c), sizeof(socklen_t))
BLOCKSCOPE_COPIES(accept4, 0, socketLengthAt(c), sizeof(socklen_t))
BLOCKSCOPE_COPIES(getsockname, 0, socketLengthAt(c), sizeof(socklen_t))
BLOCKSCOPE_COPIES(getpeername, 0, socketLengthAt(c), sizeof(socklen_t))
BLOCKSCOPE_COPIES(getsockopt, 0, 0, 0, socketLengthAt(e), sizeof(socklen_t))
BLOCKSCOPE_COPIES(poll, b * sizeof(pollfd))
BLOCKSCOPE_COPIES(ppoll, b * sizeof(pollfd))
BLOCKSCOPE_COPIES(select, 0, descriptorSetBytes(a), descriptorSetBytes(a), descriptorSetBytes(a))
BLOCKSCOPE_COPIES(pselect, 0, descriptorSetBytes(a), descriptorSetBytes(a), descriptorSetBytes(a))
BLOCKSCOPE_COPIES(epoll_wait, 0, lowHalf(c) * sizeof(epoll_event))

BLOCKSCOPE_COPIES(clock_gettime, 0, sizeof(timespec))
BLOCKSCOPE_COPIES(clock_getres, 0, sizeof(timespec))
BLOCKSCOPE_COPIES(gettimeofday, sizeof(timeval))
BLOCKSCOPE_COPIES(nanosleep, sizeof(timespec), sizeof(timespec))
BLOCKSCOPE_COPIES(clock_nanosleep, 0, 0, sizeof(timespec), sizeof(timespec))
BLOCKSCOPE_COPIES(getitimer, 0, sizeof(itimerval))
BLOCKSCOPE_COPIES(setitimer, 0, sizeof(itimerval), sizeof(itimerval))
BLOCKSCOPE_COPIES(times, sizeof(tms))

BLOCKSCOPE_COPIES(wait, sizeof(int))
BLOCKSCOPE_COPIES(waitpid, 0, sizeof(int))
BLOCKSCOPE_COPIES(waitid, 0, 0, sizeof(siginfo_t))
BLOCKSCOPE_COPIES(wait4, 0, sizeof(int), 0, sizeof(rusage))
BLOCKSCOPE_COPIES(getrusage, 0, sizeof(rusage))
BLOCKSCOPE_COPIES_AND_64(getrlimit, 0, sizeof(rlimit))
BLOCKSCOPE_COPIES(sched_getaffinity, 0, 0, b)
BLOCKSCOPE_COPIES(sysinfo, sizeof(struct sysinfo))
BLOCKSCOPE_COPIES(uname, sizeof(utsname))

BLOCKSCOPE_FORWARD(ioctl, callAgainIfFaulted(next, words))
BLOCKSCOPE_FORWARD(fcntl, callAgainIfFaulted(next, words))
BLOCKSCOPE_FORWARD(prctl, callAgainIfFaulted(next, words))
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

/// It has a seventh argument.
long ownSyscall(long number, BLOCKSCOPE_WORDS) BLOCKSCOPE_REPLACES(syscall);
long ownSyscall(long number, BLOCKSCOPE_WORDS) {
    // No guarded static, whose lock makes this call.
    static std::atomic<WordFunction> next{nullptr};
    if (next == nullptr)
        next = reinterpret_cast<WordFunction>(dlsym(RTLD_NEXT, "syscall"));
    return static_cast<long>(callAgainIfFaulted(
        [number](auto... words) { return next.load()(number, words...); }, {a, b, c, d, e, f}));
}

} // namespace blockscope::client
