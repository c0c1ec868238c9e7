#pragma once

#include "gpu/device/device.h"
#include "gpu/runtime/stream_order.h"
#include "gpu/trace/trace.h"

#include <chrono>
#include <set>

namespace blockscope::runtime {

/// Keeps host code out of the bytes of managed, pinned and registered memory that the device writes, and from
/// writing those that it reads, until the host has waited for it. Work is done as it is issued, so a missing
/// wait would otherwise go unseen. Every page with such a byte is closed, and host code that touches its
/// other bytes is let through one instruction at a time.
class PageGuards {
public:
    /// What a fault turns out to be.
    struct Ruling {
        bool isRace = false;
        /// Part of the buffer goes unguarded from here on, perhaps with no race.
        bool givesUp = false;
        /// How the page is protected. Unless that is `All`, the access needs a step.
        wire::Guard::Access page = wire::Guard::Access::All;
        /// For a step: the addresses around it, in its page, for which the ruling is the same.
        wire::Range alike;
    };

    explicit PageGuards(const StreamOrder& order) : m_order(order) {}

    /// Makes a buffer one that is guarded. `addresses` are where host code has it.
    void watch(BufferId buffer, wire::Range addresses, bool isRegistered = false);
    /// Appends what opens its registered memory, if it has any.
    void forget(BufferId buffer, std::vector<wire::Guard>& guards);
    /// The buffer that stands in for registered memory at this address, or else in its page, and the offset.
    [[nodiscard]] std::optional<std::pair<BufferId, std::uint64_t>>
    findRegistered(wire::Address address) const;
    [[nodiscard]] bool isRegistered(BufferId buffer) const;

    void closeAfter(const Trace& trace, const Launch& launch, const Kernel& kernel,
                    const std::map<BufferId, Footprint>& footprints);
    void closeAfter(const Transfer& transfer);
    /// While a host function runs, what it follows is open.
    void setFunctionRuns(bool runs);
    /// Closes all of every buffer, whatever the device does with it, or ends that.
    void setClosesAll(bool closesAll);
    [[nodiscard]] bool closesAll() const { return m_closesAll; }
    /// Makes an exception from that, to reads or to all accesses, until `endExceptions`.
    void addException(BufferId buffer, IndexSet::Range bytes, bool writes);
    void endExceptions();
    /// After a race, or if the access needs a step that cannot be made, all of the buffer is opened.
    /// `stack` is the user's, innermost first.
    [[nodiscard]] Ruling judge(BufferId buffer, std::uint64_t offsetBytes, const wire::Fault& fault,
                               const Trace& trace, std::span<const SourcePosition> stack);
    /// True while pages are open for a thread that has waited, and `update` has to close them for the others.
    [[nodiscard]] bool hasPagesToClose() const { return !m_openForNow.empty(); }

    /// Opens what the host has waited for, and returns the buffers whose protections have changed.
    [[nodiscard]] std::vector<BufferId> update();
    /// Appends the closed pages of a buffer, in the order in which the program must protect them.
    void addProtections(BufferId buffer, std::vector<wire::Guard>& guards) const;

private:
    struct Closed {
        StreamPlace user;
        /// What is left to host code.
        wire::Guard::Access access = wire::Guard::Access::None;
        IndexSet bytes;
        /// The launch's place in the source, if it uses these bytes as it would a flag for the host.
        std::optional<SourcePosition> flagsOf;
        /// It has a fence or a release for the host, which has waited for it once it has polled a flag.
        bool signals = false;
        /// Some thread has waited for it.
        bool wasAwaited = false;
        /// Such a thread has come to the buffer within its `openTime`.
        bool isOpenForNow = false;
        /// It holds bytes of earlier operations of that stream too.
        bool isMerged = false;
        /// The host thread that issued it.
        std::uint32_t issuer = 0;
        /// Few ranges that cover the bytes: whole pages, except in registered memory.
        std::vector<IndexSet::Range> cover;
    };
    struct Watched {
        wire::Range addresses;
        bool isRegistered = false;
        std::vector<Closed> closed;
        /// The covers of what is closed to all access, and to writes.
        std::array<IndexSet, 2> covers;
        /// The exceptions for reads, and for all accesses.
        std::array<IndexSet, 2> exceptions;
        /// Doubles each time, so that a long loop faults seldom.
        std::chrono::milliseconds openTime{1};
    };

    void close(BufferId buffer, Closed added);
    void openIf(const std::function<bool(const Closed&)>& isOver);
    [[nodiscard]] bool staysClosedForOthers(const Watched& watched) const;
    /// Opens what the caller has waited for, and returns false if that changes nothing.
    bool openAwaited(BufferId buffer, bool isUsersCode);
    /// Returns false unless host code uses the byte as a flag, which is then opened.
    bool openIfFlag(BufferId buffer, Closed& flags, std::uint64_t offsetBytes, const wire::Fault& fault,
                    const Trace& trace, std::span<const SourcePosition> stack);
    [[nodiscard]] bool isSuspended(const Closed& closed) const;
    /// Returns true if the covers have changed.
    bool updateCovers(Watched& watched) const;

    const StreamOrder& m_order;
    std::map<BufferId, Watched> m_watched;
    /// Those that have closed bytes, and those whose covers are out of date.
    std::set<BufferId> m_guarded;
    std::set<BufferId> m_changed;
    /// Those that have exceptions.
    std::set<BufferId> m_excepted;
    /// Those that have something open for now, and until when.
    std::map<BufferId, std::chrono::steady_clock::time_point> m_openForNow;
    bool m_closesAll = false;
    bool m_functionRuns = false;
};

} // namespace blockscope::runtime
