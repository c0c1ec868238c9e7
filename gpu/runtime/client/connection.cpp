#include "gpu/runtime/client/connection.h"
#include "gpu/runtime/client/host_functions.h"
#include "gpu/runtime/client/host_threads.h"
#include "gpu/runtime/client/registered_memory.h"
#include "gpu/runtime/client/registered_pages.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include <algorithm>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <unwind.h>

namespace blockscope::client {
namespace {

OwnMutex turn;
thread_local std::size_t turnsTaken = 0;
std::atomic<bool> lastReplyWasFollowed{false};
std::atomic<bool> lastReplyHadPagesToClose{false};
thread_local bool isExchanging = false;
std::atomic<std::uint64_t> callsOtherThanFaults{0};

/// Empty until `isDeviceAddress` has asked for them.
std::atomic<wire::Address> deviceAddressesBegin{0};
std::atomic<wire::Address> deviceAddressesEnd{0};
std::atomic<bool> hasClosedPagesToReads{false};

[[noreturn]] void giveUp() {
    std::fputs("This program was built by Blockscope, and runs only under it.\n", stderr);
    std::_Exit(EXIT_FAILURE);
}

template <typename Byte, typename Move>
void moveAll(Byte* bytes, std::size_t count, Move move) {
    while (count > 0) {
        errno = 0;
        const ssize_t moved = move(wire::kSocket, bytes, count, MSG_NOSIGNAL);
        if (moved <= 0 && errno != EINTR)
            giveUp();
        bytes += moved > 0 ? moved : 0;
        count -= moved > 0 ? moved : 0;
    }
}

void sendAll(const void* bytes, std::size_t count) {
    moveAll(static_cast<const char*>(bytes), count, send);
}

void receiveAll(void* bytes, std::size_t count) {
    moveAll(static_cast<char*>(bytes), count, recv);
}

std::string receiveText(std::size_t count) {
    std::string text(count, '\0');
    receiveAll(text.data(), count);
    return text;
}

/// A frame that a signal interrupted gets an address just past the start of its instruction, so that in
/// every frame the byte before the address has the right line.
void recordStack(wire::Request& request) {
    std::pair rest{request.stack.begin(), request.stack.end()};
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* state) {
            auto& [next, end] = *static_cast<decltype(rest)*>(state);
            int isInterrupted = 0;
            *next = _Unwind_GetIPInfo(frame, &isInterrupted);
            // Line tables know nothing of where a position-independent program was loaded.
            *next += isInterrupted - _r_debug.r_map->l_addr;
            return ++next == end ? _URC_END_OF_STACK : _URC_NO_REASON;
        },
        &rest);
}

char* staging() {
    static void* const mapped =
        mmap(nullptr, wire::kStagingBytes, PROT_READ | PROT_WRITE, MAP_SHARED, wire::kHostMemoryFile, 0);
    if (mapped == MAP_FAILED) {
        std::perror("Blockscope: cannot map the memory for copies");
        std::abort();
    }
    return static_cast<char*>(mapped);
}

void applyGuards(std::uint64_t count) {
    for (; count > 0; --count) {
        wire::Guard guard;
        receiveAll(&guard, sizeof guard);
        guard.isRegistered ? guardRegisteredBytes(guard) : protect(guard);
    }
}

wire::Reply awaitLastReply(const Payloads& payloads) {
    while (true) {
        // Most replies come sooner than a sleeping core would wake.
        constexpr int kLooksBeforeSleep = 200;
        char first = 0;
        for (int look = 0;
             look < kLooksBeforeSleep && recv(wire::kSocket, &first, 1, MSG_PEEK | MSG_DONTWAIT) < 0; ++look)
            sched_yield();
        wire::Reply reply;
        receiveAll(&reply, sizeof reply);
        if (!reply.isInterim)
            return reply;
        if (reply.piece.sizeBytes > 0)
            payloads.movePiece(reply.piece, staging() + reply.piece.begin % wire::kStagingBytes);
        applyGuards(reply.guards);
        sendAll("", 1);
    }
}

/// Runs before the constructors that register kernels.
__attribute__((constructor(101))) void start() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(wire::kSocket, F_SETFD, FD_CLOEXEC);
    fcntl(wire::kHostMemoryFile, F_SETFD, FD_CLOEXEC);
    // As on a terminal, so that a crash or a kill loses no whole line.
    // The buffers are not on the heap, where they could share a page with registered memory.
    static std::array<std::array<char, BUFSIZ>, 2> buffers;
    std::setvbuf(stdout, buffers[0].data(), _IOLBF, BUFSIZ);
    std::setvbuf(stdin, buffers[1].data(), _IOFBF, BUFSIZ);
}

wire::Reply sendAndReceive(wire::Request request, const Payloads& payloads, std::string& output,
                           std::string& errorOutput) {
    request.payloadBytes = payloads.sentBytes;
    isExchanging = true;
    request.callNumber = nextCallNumber();
    callsOtherThanFaults += request.number == wire::numberOf<wire::Fault>() ? 0 : 1;
    sendAll(&request, sizeof request);
    sendAll(payloads.sent, payloads.sentBytes);
    const wire::Reply reply = awaitLastReply(payloads);
    if (std::string text = receiveText(reply.payloadBytes); payloads.received != nullptr)
        *payloads.received = std::move(text);
    output += receiveText(reply.outputBytes);
    errorOutput += receiveText(reply.errorOutputBytes);
    applyGuards(reply.guards);
    lastReplyWasFollowed = reply.isFollowed;
    lastReplyHadPagesToClose = reply.hasPagesToClose;
    isExchanging = false;
    return reply;
}

} // namespace

void takeTurn() {
    if (turnsTaken++ == 0)
        turn.lock();
}

void endTurn() {
    if (--turnsTaken == 0)
        turn.unlock();
}

bool hasTurn() {
    return turnsTaken > 0;
}

bool isFollowed() {
    return lastReplyWasFollowed;
}

bool hasPagesToClose() {
    return lastReplyHadPagesToClose;
}

wire::Reply exchange(wire::Request request, const Payloads& payloads) {
    const int programsErrno = errno;
    wire::Reply reply;
    std::string output;
    std::string errorOutput;
    bool needsAdvancing = false;
    {
        const Turn own;
        const PagesHeldOpen open;
        std::optional<StandInsInUse> standIns;
        if (isFollowed() || request.number == wire::numberOf<wire::Launch>() ||
            request.number == wire::numberOf<wire::RunBlas>() ||
            request.number == wire::numberOf<wire::UseGenerator>() ||
            request.number == wire::numberOf<wire::Copy>() || request.number == wire::numberOf<wire::Fill>())
            standIns.emplace();
        reply = sendAndReceive(request, payloads, output, errorOutput);
        if (takeUnguardedNotice()) {
            sendAndReceive(requestFor("", wire::NoteUnguarded{}), {}, output, errorOutput);
            needsAdvancing = isFollowed();
        }
    }
    if (needsAdvancing || reply.hasPagesToClose)
        advanceInBackground();
    std::fwrite(output.data(), 1, output.size(), stdout);
    std::fwrite(errorOutput.data(), 1, errorOutput.size(), stderr);
    errno = programsErrno;
    return reply;
}

cudaError_t exchangeUntilReady(wire::Request request, const Payloads& payloads, void* answer,
                               std::size_t answerBytes) {
    constexpr useconds_t kLongestPauseMicroseconds = 1000;
    wire::Reply reply = exchange(request, payloads);
    const int programsErrno = errno;
    for (useconds_t pause = 1; reply.status == wire::Status::NotReady;
         pause = std::min(2 * pause, kLongestPauseMicroseconds)) {
        {
            const ThreadBlocked blocked;
            usleep(pause);
        }
        request.caller = currentCaller();
        reply = exchange(request, payloads);
    }
    errno = programsErrno;
    if (answer != nullptr && reply.status == wire::Status::Success)
        std::memcpy(answer, reply.answer.data(), answerBytes);
    return remembered(static_cast<cudaError_t>(reply.status));
}

void describeCaller(wire::Request& request) {
    request.caller = currentCaller();
    noteApiOf(request);
    if (!readScriptsStack(request))
        recordStack(request);
}

wire::Fault::Answer reportFault(const wire::Fault& fault) {
    // For reads, and for writes.
    thread_local std::array<std::pair<std::uint64_t, wire::Fault::Answer>, 2> lastAnswers{};
    auto& [calls, answer] = lastAnswers[fault.writes ? 1 : 0];
    if (isExchanging)
        return {};
    if (!fault.canStep || calls != callsOtherThanFaults ||
        fault.address - answer.alike.begin >= answer.alike.sizeBytes) {
        calls = callsOtherThanFaults;
        answer = {};
        forward("", fault, &answer);
    }
    return answer;
}

std::size_t pageBytes() {
    return getpagesize();
}

bool hasClosedPages() {
    return hasClosedPagesToReads;
}

void protect(const wire::Guard& guard) {
    if (guard.access == wire::Guard::Access::None)
        hasClosedPagesToReads = true;
    constexpr std::array kProtections{PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    mprotect(pointerFrom(guard.pages.begin), guard.pages.sizeBytes,
             kProtections.at(static_cast<std::size_t>(guard.access)));
}

bool isKnownDeviceAddress(const void* pointer) {
    return addressOf(pointer) < deviceAddressesEnd && addressOf(pointer) >= deviceAddressesBegin;
}

bool isDeviceAddress(const void* pointer) {
    static const wire::Range addresses = [] {
        wire::Range range;
        forward("", wire::GetDeviceAddresses{}, &range);
        // Keeps the program's own memory out. Under a limit on addresses this fails, and does little harm.
        if (mmap(pointerFrom(range.begin), range.sizeBytes, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED &&
            errno == EEXIST) {
            std::fputs("Blockscope: the program's own memory lies where the device's does.\n", stderr);
            std::abort();
        }
        deviceAddressesBegin = range.begin;
        deviceAddressesEnd = range.begin + range.sizeBytes;
        return range;
    }();
    return addressOf(pointer) - addresses.begin < addresses.sizeBytes;
}

bool mapHostMemory(const wire::Allocation& allocation) {
    void* const wanted = pointerFrom(allocation.range.begin);
    return isDeviceAddress(wanted) &&
           mmap(wanted, allocation.range.sizeBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                wire::kHostMemoryFile, static_cast<off_t>(allocation.fileOffset)) == wanted &&
           forward("", wire::NoteMapped{allocation.range.begin}) == cudaSuccess;
}

} // namespace blockscope::client
