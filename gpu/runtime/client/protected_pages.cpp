// Blockscope write-protects managed and pinned memory to learn what host code changes. This file keeps that
// from the program: it handles the faults, and stands in front of the C library's functions that would fail
// on such pages or take the faults away.

#include "gpu/runtime/client/connection.h"
#include "gpu/runtime/client/library_functions.h"
#include "gpu/runtime/client/registered_pages.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <atomic>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

namespace blockscope::client {
namespace {

using Access = wire::Guard::Access;

/// Each step takes two signals. After so many, a closed page that host code needs stays open.
constexpr std::uint64_t kMostSteps = 200'000;
std::atomic<std::uint64_t> stepsTaken{0};

/// What the program has asked for on SIGSEGV and on SIGTRAP.
std::array<struct sigaction, 2> programsActions{};

bool isHandledHere(int signal) {
    return signal == SIGSEGV || signal == SIGTRAP;
}

struct sigaction& programsAction(int signal) {
    return programsActions[signal == SIGSEGV ? 0 : 1];
}

/// The pages that are open for the one instruction that this thread is making, and their guards after it.
struct Step {
    std::array<wire::Guard, 32> pages;
    std::size_t count = 0;

    [[nodiscard]] bool hasOpened(wire::Address page) const {
        return std::any_of(pages.begin(), pages.begin() + count,
                           [page](const wire::Guard& each) { return each.pages.begin == page; });
    }
};
thread_local Step currentStep;

#ifdef __x86_64__
constexpr bool kHasTrapFlag = true;

bool isWrite(void* context) {
    return (static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & 2) != 0;
}

bool isUpdate(void* context) {
    const auto* code =
        pointerFrom<const std::uint8_t*>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
    // Past the prefixes for the operand's size and for the upper registers, to LOCK or XCHG.
    while (*code == 0x66 || (*code & 0xf0) == 0x40)
        ++code;
    return *code == 0xf0 || (*code & 0xfe) == 0x86;
}

void setTrapFlag(void* context, bool isSet) {
    constexpr greg_t kTrapFlag = 0x100;
    greg_t& flags = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL];
    flags = isSet ? flags | kTrapFlag : flags & ~kTrapFlag;
}
#else
constexpr bool kHasTrapFlag = false;

bool isWrite(void* /*context*/) {
    return false;
}

bool isUpdate(void* /*context*/) {
    return false;
}

void setTrapFlag(void* /*context*/, bool /*isSet*/) {}
#endif

/// Lets the instruction that faulted at `address` run, and has SIGTRAP come after it. Until then no other
/// thread makes a call, for which Blockscope would read the memory too early.
void beginStep(const void* address, bool writes, Access afterwards, void* context) {
    takeTurn();
    stepsTaken += isFollowed() ? 0 : 1;
    const wire::Guard guard{
        {pageOf(addressOf(address)), pageBytes()}, afterwards, !isKnownDeviceAddress(address)};
    currentStep.pages[currentStep.count++] = guard;
    guard.isRegistered ? holdPagesOpen() : protect({guard.pages, writes ? Access::All : Access::Read});
    setTrapFlag(context, true);
}

void endStep(void* context) {
    for (; currentStep.count > 0; --currentStep.count) {
        const wire::Guard& guard = currentStep.pages[currentStep.count - 1];
        guard.isRegistered ? endHoldOnPages() : protect(guard);
        endTurn();
    }
    setTrapFlag(context, false);
}

/// True if the instruction can be tried again.
bool resolveFault(const void* address, void* context) {
    // Not every system says whether it was a write, but only a write faults in a page that is open to reads.
    const bool writes = isWrite(context) || currentStep.hasOpened(pageOf(addressOf(address)));
    const Turn own;
    const bool hasTrapFlag = kHasTrapFlag && currentStep.count < currentStep.pages.size();
    const bool canStep = hasTrapFlag && stepsTaken < kMostSteps;
    if (isBesideGuardedBytes(address, writes)) {
        canStep ? beginStep(address, writes, Access::None, context) : abandonRegisteredPages();
        return true;
    }
    const wire::Fault::Answer answer = reportFault(
        {addressOf(address), writes, canStep, hasTrapFlag, isUpdate(context), currentStep.count > 0});
    if (answer.afterStep != Access::All)
        beginStep(address, writes, answer.afterStep, context);
    return answer.mayRetry;
}

void onSignal(int signal, siginfo_t* info, void* context) {
    if (signal == SIGTRAP && currentStep.count > 0)
        return endStep(context);
    if (signal == SIGSEGV && info->si_code > 0 && resolveFault(info->si_addr, context))
        return;
    const struct sigaction action = programsAction(signal);
    if ((action.sa_flags & SA_RESETHAND) != 0)
        programsAction(signal) = {};
    if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
        return (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, info, context)
                                                   : action.sa_handler(signal);
    const struct sigaction usual {};
    BLOCKSCOPE_NEXT(sigaction)(signal, &usual, nullptr);
    std::fflush(stdout);
    std::raise(signal);
}

__attribute__((constructor(101))) void catchFaults() {
    struct sigaction action {};
    action.sa_sigaction = onSignal;
    // The handler may write to a stand-in for registered memory, and fault there.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const int signal : {SIGSEGV, SIGTRAP})
        BLOCKSCOPE_NEXT(sigaction)(signal, &action, nullptr);
}

template <typename Change>
int keepFaultsUnblocked(Change change, int how, const sigset_t* wanted, sigset_t* old) {
    if (wanted == nullptr || how == SIG_UNBLOCK)
        return change(how, wanted, old);
    sigset_t signals = *wanted;
    sigdelset(&signals, SIGSEGV);
    sigdelset(&signals, SIGTRAP);
    return change(how, &signals, old);
}

bool mayBeProtected(const iovec* parts, std::size_t count) {
    return count <= IOV_MAX && std::any_of(parts, parts + count, [](const iovec& part) {
               return isKnownDeviceAddress(part.iov_base) || touchesClosedPage(part.iov_base, part.iov_len);
           });
}

/// Whole pages, as O_DIRECT wants them, with room for all the parts. `iov_base` is null if there is no room.
struct OrdinaryMemory : iovec {
    OrdinaryMemory(const iovec* parts, std::size_t count) : iovec{} {
        for (std::size_t i = 0; i < count; ++i)
            iov_len += parts[i].iov_len;
        iov_base = std::aligned_alloc(pageBytes(), pageOf(iov_len) + pageBytes());
    }
    OrdinaryMemory(const OrdinaryMemory&) = delete;
    OrdinaryMemory& operator=(const OrdinaryMemory&) = delete;
    ~OrdinaryMemory() { std::free(iov_base); }

    [[nodiscard]] char* at(std::size_t offset) const { return static_cast<char*>(iov_base) + offset; }
};

/// The system cannot fault on the program's behalf, so `call` fills ordinary memory, from which the bytes are
/// copied. It gets the parts to fill, and returns how many bytes it stored.
template <typename Call>
ssize_t fillParts(const iovec* parts, std::size_t count, Call call) {
    if (!mayBeProtected(parts, count))
        return call(parts, count);
    const OrdinaryMemory whole(parts, count);
    if (whole.iov_base == nullptr)
        return -1;
    const ssize_t stored = call(&whole, 1);
    for (std::size_t i = 0, done = 0; i < count && static_cast<ssize_t>(done) < stored;
         done += parts[i++].iov_len)
        std::memcpy(parts[i].iov_base, whole.at(done), std::min(parts[i].iov_len, stored - done));
    return stored;
}

/// `fillParts` for a call that takes one pointer.
template <typename Call>
ssize_t fillBytes(void* bytes, std::size_t sizeBytes, Call call) {
    const iovec part{bytes, sizeBytes};
    return fillParts(&part, 1, [&](const iovec* parts, std::size_t) { return call(parts->iov_base); });
}

template <typename Read>
std::size_t readItems(Read read, void* items, std::size_t itemBytes, std::size_t count, FILE* file) {
    if (const iovec part{items, itemBytes * count}; itemBytes == 0 || !mayBeProtected(&part, 1))
        return read(items, itemBytes, count, file);
    return std::max<ssize_t>(0,
                             fillBytes(items, itemBytes * count,
                                       [&](void* to) {
                                           return static_cast<ssize_t>(read(to, 1, itemBytes * count, file));
                                       })) /
           itemBytes;
}

/// As `fillParts`, for a call that reads the parts. The copy takes the faults, so an early one is a finding.
template <typename Call>
ssize_t sendParts(const iovec* parts, std::size_t count, Call call) {
    if (!mayBeProtected(parts, count))
        return call(parts, count);
    const OrdinaryMemory whole(parts, count);
    if (whole.iov_base == nullptr)
        return -1;
    for (std::size_t i = 0, done = 0; i < count; done += parts[i++].iov_len)
        std::memcpy(whole.at(done), parts[i].iov_base, parts[i].iov_len);
    return call(&whole, 1);
}

template <typename Call>
ssize_t sendBytes(const void* bytes, std::size_t sizeBytes, Call call) {
    const iovec part{const_cast<void*>(bytes), sizeBytes};
    return sendParts(&part, 1, [&](const iovec* parts, std::size_t) { return call(parts->iov_base); });
}

} // namespace

int ownSigaction(int signal, const struct sigaction* wanted, struct sigaction* old)
    BLOCKSCOPE_REPLACES(sigaction);
int ownSigaction(int signal, const struct sigaction* wanted, struct sigaction* old) {
    if (!isHandledHere(signal))
        return BLOCKSCOPE_NEXT(sigaction)(signal, wanted, old);
    const struct sigaction previous = programsAction(signal);
    if (wanted != nullptr)
        programsAction(signal) = *wanted;
    if (old != nullptr)
        *old = previous;
    return 0;
}

sighandler_t ownSignal(int signal, sighandler_t handler) BLOCKSCOPE_REPLACES(signal);
sighandler_t ownSignal(int signal, sighandler_t handler) {
    if (!isHandledHere(signal))
        return BLOCKSCOPE_NEXT(signal)(signal, handler);
    struct sigaction action {};
    action.sa_handler = handler;
    ownSigaction(signal, &action, &action);
    return action.sa_handler;
}

int ownSigprocmask(int how, const sigset_t* wanted, sigset_t* old) BLOCKSCOPE_REPLACES(sigprocmask);
int ownSigprocmask(int how, const sigset_t* wanted, sigset_t* old) {
    return keepFaultsUnblocked(BLOCKSCOPE_NEXT(sigprocmask), how, wanted, old);
}

int ownPthreadSigmask(int how, const sigset_t* wanted, sigset_t* old) BLOCKSCOPE_REPLACES(pthread_sigmask);
int ownPthreadSigmask(int how, const sigset_t* wanted, sigset_t* old) {
    return keepFaultsUnblocked(BLOCKSCOPE_NEXT(pthread_sigmask), how, wanted, old);
}

std::size_t ownFread(void* items, std::size_t itemBytes, std::size_t count, FILE* file)
    BLOCKSCOPE_REPLACES(fread);
std::size_t ownFread(void* items, std::size_t itemBytes, std::size_t count, FILE* file) {
    return readItems(BLOCKSCOPE_NEXT(fread), items, itemBytes, count, file);
}

std::size_t ownFreadUnlocked(void* items, std::size_t itemBytes, std::size_t count, FILE* file)
    BLOCKSCOPE_REPLACES(fread_unlocked);
std::size_t ownFreadUnlocked(void* items, std::size_t itemBytes, std::size_t count, FILE* file) {
    return readItems(BLOCKSCOPE_NEXT(fread_unlocked), items, itemBytes, count, file);
}

ssize_t ownRead(int file, void* bytes, std::size_t count) BLOCKSCOPE_REPLACES(read);
ssize_t ownRead(int file, void* bytes, std::size_t count) {
    return fillBytes(bytes, count, [&](void* to) { return BLOCKSCOPE_NEXT(read)(file, to, count); });
}

ssize_t ownPread(int file, void* bytes, std::size_t count, off_t offset) BLOCKSCOPE_REPLACES(pread);
ssize_t ownPread(int file, void* bytes, std::size_t count, off_t offset) {
    return fillBytes(bytes, count, [&](void* to) { return BLOCKSCOPE_NEXT(pread)(file, to, count, offset); });
}

ssize_t ownPread64(int file, void* bytes, std::size_t count, off_t offset) BLOCKSCOPE_REPLACES(pread64);
ssize_t ownPread64(int file, void* bytes, std::size_t count, off_t offset) {
    return ownPread(file, bytes, count, offset);
}

ssize_t ownReadv(int file, const iovec* parts, int count) BLOCKSCOPE_REPLACES(readv);
ssize_t ownReadv(int file, const iovec* parts, int count) {
    return fillParts(parts, count, [&](const iovec* to, std::size_t size) {
        return BLOCKSCOPE_NEXT(readv)(file, to, static_cast<int>(size));
    });
}

ssize_t ownPreadv(int file, const iovec* parts, int count, off_t offset) BLOCKSCOPE_REPLACES(preadv);
ssize_t ownPreadv(int file, const iovec* parts, int count, off_t offset) {
    return fillParts(parts, count, [&](const iovec* to, std::size_t size) {
        return BLOCKSCOPE_NEXT(preadv)(file, to, static_cast<int>(size), offset);
    });
}

ssize_t ownRecvfrom(int socket, void* bytes, std::size_t count, int flags, sockaddr* sender,
                    socklen_t* senderBytes) BLOCKSCOPE_REPLACES(recvfrom);
ssize_t ownRecvfrom(int socket, void* bytes, std::size_t count, int flags, sockaddr* sender,
                    socklen_t* senderBytes) {
    return fillBytes(bytes, count, [&](void* to) {
        return BLOCKSCOPE_NEXT(recvfrom)(socket, to, count, flags, sender, senderBytes);
    });
}

ssize_t ownRecv(int socket, void* bytes, std::size_t count, int flags) BLOCKSCOPE_REPLACES(recv);
ssize_t ownRecv(int socket, void* bytes, std::size_t count, int flags) {
    return ownRecvfrom(socket, bytes, count, flags, nullptr, nullptr);
}

ssize_t ownRecvmsg(int socket, msghdr* message, int flags) BLOCKSCOPE_REPLACES(recvmsg);
ssize_t ownRecvmsg(int socket, msghdr* message, int flags) {
    return fillParts(message->msg_iov, message->msg_iovlen, [&](const iovec* to, std::size_t size) {
        msghdr copy = *message;
        copy.msg_iov = const_cast<iovec*>(to);
        copy.msg_iovlen = size;
        const ssize_t stored = BLOCKSCOPE_NEXT(recvmsg)(socket, &copy, flags);
        message->msg_namelen = copy.msg_namelen;
        message->msg_controllen = copy.msg_controllen;
        message->msg_flags = copy.msg_flags;
        return stored;
    });
}

ssize_t ownPreadv64(int file, const iovec* parts, int count, off_t offset) BLOCKSCOPE_REPLACES(preadv64);
ssize_t ownPreadv64(int file, const iovec* parts, int count, off_t offset) {
    return ownPreadv(file, parts, count, offset);
}

ssize_t ownGetrandom(void* bytes, std::size_t count, unsigned flags) BLOCKSCOPE_REPLACES(getrandom);
ssize_t ownGetrandom(void* bytes, std::size_t count, unsigned flags) {
    return fillBytes(bytes, count, [&](void* to) { return BLOCKSCOPE_NEXT(getrandom)(to, count, flags); });
}

std::size_t ownFwrite(const void* items, std::size_t itemBytes, std::size_t count, FILE* file)
    BLOCKSCOPE_REPLACES(fwrite);
std::size_t ownFwrite(const void* items, std::size_t itemBytes, std::size_t count, FILE* file) {
    return std::max<ssize_t>(0, sendBytes(items, itemBytes * count, [&](const void* from) {
                                 return static_cast<ssize_t>(
                                     BLOCKSCOPE_NEXT(fwrite)(from, itemBytes, count, file));
                             }));
}

ssize_t ownWrite(int file, const void* bytes, std::size_t count) BLOCKSCOPE_REPLACES(write);
ssize_t ownWrite(int file, const void* bytes, std::size_t count) {
    return sendBytes(bytes, count,
                     [&](const void* from) { return BLOCKSCOPE_NEXT(write)(file, from, count); });
}

ssize_t ownPwrite(int file, const void* bytes, std::size_t count, off_t offset) BLOCKSCOPE_REPLACES(pwrite);
ssize_t ownPwrite(int file, const void* bytes, std::size_t count, off_t offset) {
    return sendBytes(bytes, count,
                     [&](const void* from) { return BLOCKSCOPE_NEXT(pwrite)(file, from, count, offset); });
}

ssize_t ownWritev(int file, const iovec* parts, int count) BLOCKSCOPE_REPLACES(writev);
ssize_t ownWritev(int file, const iovec* parts, int count) {
    return sendParts(parts, count, [&](const iovec* from, std::size_t size) {
        return BLOCKSCOPE_NEXT(writev)(file, from, static_cast<int>(size));
    });
}

ssize_t ownPwrite64(int file, const void* bytes, std::size_t count, off_t offset)
    BLOCKSCOPE_REPLACES(pwrite64);
ssize_t ownPwrite64(int file, const void* bytes, std::size_t count, off_t offset) {
    return ownPwrite(file, bytes, count, offset);
}

ssize_t ownSendto(int socket, const void* bytes, std::size_t count, int flags, const sockaddr* receiver,
                  socklen_t receiverBytes) BLOCKSCOPE_REPLACES(sendto);
ssize_t ownSendto(int socket, const void* bytes, std::size_t count, int flags, const sockaddr* receiver,
                  socklen_t receiverBytes) {
    return sendBytes(bytes, count, [&](const void* from) {
        return BLOCKSCOPE_NEXT(sendto)(socket, from, count, flags, receiver, receiverBytes);
    });
}

ssize_t ownSend(int socket, const void* bytes, std::size_t count, int flags) BLOCKSCOPE_REPLACES(send);
ssize_t ownSend(int socket, const void* bytes, std::size_t count, int flags) {
    return ownSendto(socket, bytes, count, flags, nullptr, 0);
}

ssize_t ownSendmsg(int socket, const msghdr* message, int flags) BLOCKSCOPE_REPLACES(sendmsg);
ssize_t ownSendmsg(int socket, const msghdr* message, int flags) {
    return sendParts(message->msg_iov, message->msg_iovlen, [&](const iovec* from, std::size_t size) {
        msghdr copy = *message;
        copy.msg_iov = const_cast<iovec*>(from);
        copy.msg_iovlen = size;
        return BLOCKSCOPE_NEXT(sendmsg)(socket, &copy, flags);
    });
}

} // namespace blockscope::client
