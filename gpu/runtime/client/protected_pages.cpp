// Blockscope write-protects managed and pinned memory to learn what host code changes. This file keeps that
// from the program: it handles the faults, and stands in front of the C library's functions that would fail
// on such pages or take the faults away.

#include "gpu/runtime/client/connection.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <memory>

#include <dlfcn.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

/// The C library's own function of that name.
#define BLOCKSCOPE_NEXT(name)                                                                                \
    ([] {                                                                                                    \
        static const auto next = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name));               \
        return next;                                                                                         \
    }())
/// Declares a function that the program and its libraries get in place of `name`, unless it has its own.
#define BLOCKSCOPE_REPLACES(name) __asm__(#name) __attribute__((weak))

namespace blockscope::client {
namespace {

/// What the program has asked for on SIGSEGV.
struct sigaction programsAction {};

void onFault(int signal, siginfo_t* info, void* context) {
    bool writes = false;
#ifdef __x86_64__
    writes = (static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & 2) != 0;
#endif
    if (info->si_code > 0 && reportFault(info->si_addr, writes))
        return;
    const struct sigaction action = programsAction;
    if ((action.sa_flags & SA_RESETHAND) != 0)
        programsAction = {};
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
    action.sa_sigaction = onFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    BLOCKSCOPE_NEXT(sigaction)(SIGSEGV, &action, nullptr);
}

template <typename Change>
int keepFaultsUnblocked(Change change, int how, const sigset_t* wanted, sigset_t* old) {
    if (wanted == nullptr || how == SIG_UNBLOCK)
        return change(how, wanted, old);
    sigset_t signals = *wanted;
    sigdelset(&signals, SIGSEGV);
    return change(how, &signals, old);
}

/// The system cannot fault on the program's behalf, so `call` fills ordinary memory, from which the bytes are
/// copied. It gets the parts to fill, and returns how many bytes it stored.
template <typename Call>
ssize_t fillParts(const iovec* parts, std::size_t count, Call call) {
    if (count > IOV_MAX || std::none_of(parts, parts + count, [](const iovec& part) {
            return isKnownDeviceAddress(part.iov_base);
        }))
        return call(parts, count);
    std::size_t sizeBytes = 0;
    for (std::size_t i = 0; i < count; ++i)
        sizeBytes += parts[i].iov_len;
    // As O_DIRECT wants it.
    constexpr std::size_t kAlignmentBytes = 4096;
    const std::unique_ptr<char, decltype(&std::free)> ordinary(
        static_cast<char*>(
            std::aligned_alloc(kAlignmentBytes, (sizeBytes / kAlignmentBytes + 1) * kAlignmentBytes)),
        std::free);
    if (!ordinary)
        return -1;
    const iovec whole{ordinary.get(), sizeBytes};
    const ssize_t stored = call(&whole, 1);
    for (std::size_t i = 0, done = 0; i < count && static_cast<ssize_t>(done) < stored;
         done += parts[i++].iov_len)
        std::memcpy(parts[i].iov_base, ordinary.get() + done, std::min(parts[i].iov_len, stored - done));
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
    if (!isKnownDeviceAddress(items) || itemBytes == 0)
        return read(items, itemBytes, count, file);
    return std::max<ssize_t>(0,
                             fillBytes(items, itemBytes * count,
                                       [&](void* to) {
                                           return static_cast<ssize_t>(read(to, 1, itemBytes * count, file));
                                       })) /
           itemBytes;
}

/// Takes the faults that a system call which reads these bytes could not, so that an early one is a finding.
void touchPages(const void* bytes, std::size_t sizeBytes) {
    constexpr std::size_t kPageBytes = 4096;
    for (std::size_t offset = 0; offset < sizeBytes && isKnownDeviceAddress(bytes);
         offset += kPageBytes - (addressOf(bytes) + offset) % kPageBytes)
        std::ignore = +static_cast<const volatile char*>(bytes)[offset];
}

void touchParts(const iovec* parts, std::size_t count) {
    for (std::size_t i = 0; i < count && count <= IOV_MAX; ++i)
        touchPages(parts[i].iov_base, parts[i].iov_len);
}

} // namespace

int ownSigaction(int signal, const struct sigaction* wanted, struct sigaction* old)
    BLOCKSCOPE_REPLACES(sigaction);
int ownSigaction(int signal, const struct sigaction* wanted, struct sigaction* old) {
    if (signal != SIGSEGV)
        return BLOCKSCOPE_NEXT(sigaction)(signal, wanted, old);
    const struct sigaction previous = programsAction;
    if (wanted != nullptr)
        programsAction = *wanted;
    if (old != nullptr)
        *old = previous;
    return 0;
}

sighandler_t ownSignal(int signal, sighandler_t handler) BLOCKSCOPE_REPLACES(signal);
sighandler_t ownSignal(int signal, sighandler_t handler) {
    if (signal != SIGSEGV)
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
    touchPages(items, itemBytes * count);
    return BLOCKSCOPE_NEXT(fwrite)(items, itemBytes, count, file);
}

ssize_t ownWrite(int file, const void* bytes, std::size_t count) BLOCKSCOPE_REPLACES(write);
ssize_t ownWrite(int file, const void* bytes, std::size_t count) {
    touchPages(bytes, count);
    return BLOCKSCOPE_NEXT(write)(file, bytes, count);
}

ssize_t ownPwrite(int file, const void* bytes, std::size_t count, off_t offset) BLOCKSCOPE_REPLACES(pwrite);
ssize_t ownPwrite(int file, const void* bytes, std::size_t count, off_t offset) {
    touchPages(bytes, count);
    return BLOCKSCOPE_NEXT(pwrite)(file, bytes, count, offset);
}

ssize_t ownWritev(int file, const iovec* parts, int count) BLOCKSCOPE_REPLACES(writev);
ssize_t ownWritev(int file, const iovec* parts, int count) {
    touchParts(parts, count);
    return BLOCKSCOPE_NEXT(writev)(file, parts, count);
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
    touchPages(bytes, count);
    return BLOCKSCOPE_NEXT(sendto)(socket, bytes, count, flags, receiver, receiverBytes);
}

ssize_t ownSend(int socket, const void* bytes, std::size_t count, int flags) BLOCKSCOPE_REPLACES(send);
ssize_t ownSend(int socket, const void* bytes, std::size_t count, int flags) {
    return ownSendto(socket, bytes, count, flags, nullptr, 0);
}

ssize_t ownSendmsg(int socket, const msghdr* message, int flags) BLOCKSCOPE_REPLACES(sendmsg);
ssize_t ownSendmsg(int socket, const msghdr* message, int flags) {
    touchParts(message->msg_iov, message->msg_iovlen);
    return BLOCKSCOPE_NEXT(sendmsg)(socket, message, flags);
}

} // namespace blockscope::client
