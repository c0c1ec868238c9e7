#pragma once

#include <cstdint>

// The rule by which a launch is checked as a stream. The simulator and the GPU both compile this file.

#ifdef __CUDACC__
#define BLOCKSCOPE_SHADOW __device__ __forceinline__
#else
#define BLOCKSCOPE_SHADOW [[gnu::always_inline]] inline
#endif

namespace blockscope::shadow {

/// How a cell has been used. Threads that nothing orders may all read it, or all use atomics on it; `Write`
/// stands for a store, and for any mixture.
enum class Use : std::uint8_t { None, Read, Atomic, Write };

BLOCKSCOPE_SHADOW Use joined(Use a, Use b) {
    return static_cast<Use>(static_cast<std::uint8_t>(a) | static_cast<std::uint8_t>(b));
}

/// Who has used a cell: one thread or one warp since the last `__syncwarp`, one block since its last barrier,
/// or several blocks in this launch. In a kernel whose `__syncwarp`s are of aligned tiles of lanes, read
/// "tile" for "warp".
enum class Users : std::uint8_t { Nobody, Thread, Warp, Block, Grid };

/// Phases are kept as remainders. Two that differ by the modulus look the same, which can only add a suspect;
/// the moduli are primes, so that no loop over powers of two does that each round.
constexpr std::uint32_t kPhaseModulus = 2039;
constexpr std::uint32_t kWarpPhaseModulus = 61;
constexpr std::uint32_t kSiteModulus = 64;

/// What one access brings to the rule.
struct Access {
    std::uint32_t thread = 0;
    std::uint32_t firstThreadOfBlock = 0;
    std::uint32_t threadsPerBlock = 0;
    std::uint32_t tileLanes = 0;
    /// Remainders of the whole-block barriers, and the whole-warp `__syncwarp`s, that the thread has passed.
    std::uint32_t phase = 0;
    std::uint32_t warpPhase = 0;
    std::uint32_t site = 0;
    /// An atomic of block scope is an atomic within its block, and a write to all others.
    Use useInBlock = Use::None;
    Use useInGrid = Use::None;
    bool isShared = false;
    bool reads = false;
    /// Nothing orders it after a write.
    bool isNonCoherent = false;

    [[nodiscard]] BLOCKSCOPE_SHADOW bool isInBlock(std::uint32_t other) const {
        return other - firstThreadOfBlock < threadsPerBlock;
    }

    /// 0 for its own thread, 1 for another of its tile, 2 for another of its block, and 3 for any other.
    [[nodiscard]] BLOCKSCOPE_SHADOW std::uint32_t distanceTo(std::uint32_t other) const {
        const std::uint32_t apart = (other - firstThreadOfBlock) ^ (thread - firstThreadOfBlock);
        return isInBlock(other) ? (apart != 0 ? 1U : 0U) + (apart >= tileLanes ? 1U : 0U) : 3U;
    }
};

/// All that is remembered of one cell. It packs into 64 bits, and zero stands for an untouched cell.
struct Word {
    /// One of `users`. Among several blocks it is of one that wrote, if any did.
    std::uint32_t owner = 0;
    Users users = Users::Nobody;
    /// In the whole launch, since the last barrier, and since the last `__syncwarp` or barrier. Among several
    /// blocks the second is `Write` if one block has written, and the third if more than one has.
    Use inLaunch = Use::None;
    Use inPhase = Use::None;
    Use inWarpPhase = Use::None;
    std::uint32_t phase = 0;
    std::uint32_t warpPhase = 0;
    /// A remainder of the site of the last write, or else of the first use in the phase. It tells conflicts
    /// apart, so that each kind gets an example.
    std::uint32_t site = 0;

    [[nodiscard]] BLOCKSCOPE_SHADOW static Word unpacked(std::uint64_t bits) {
        const auto high = static_cast<std::uint32_t>(bits >> 32);
        return {static_cast<std::uint32_t>(bits),
                static_cast<Users>(high & 7),
                static_cast<Use>(high >> 3 & 3),
                static_cast<Use>(high >> 5 & 3),
                static_cast<Use>(high >> 7 & 3),
                high >> 9 & 0x7ff,
                high >> 20 & 0x3f,
                high >> 26};
    }

    [[nodiscard]] BLOCKSCOPE_SHADOW std::uint64_t packed() const {
        const std::uint32_t high =
            static_cast<std::uint32_t>(users) | static_cast<std::uint32_t>(inLaunch) << 3 |
            static_cast<std::uint32_t>(inPhase) << 5 | static_cast<std::uint32_t>(inWarpPhase) << 7 |
            phase << 9 | warpPhase << 20 | site << 26;
        return std::uint64_t{high} << 32 | owner;
    }

    [[nodiscard]] BLOCKSCOPE_SHADOW bool hasSeveralWriters() const {
        return users == Users::Grid && inWarpPhase == Use::Write;
    }

    /// For a cell on which several blocks have used atomics, without all going through `note`.
    BLOCKSCOPE_SHADOW void noteSeveralWriters() {
        users = Users::Grid;
        inPhase = inWarpPhase = Use::Write;
    }

    /// Adds an access. Returns true if it conflicts with an earlier one, which is a race unless something
    /// other than these barriers orders the two; or if it reads shared memory that nothing has written.
    /// Of the owner it takes only `Access::distanceTo`, and either keeps it or puts the access's thread
    /// there.
    BLOCKSCOPE_SHADOW bool note(const Access& access) {
        // A block's shared memory takes over the shadow of one that has ended.
        const bool isOwnBlock = users != Users::Nobody && access.isInBlock(owner);
        if (!isOwnBlock && (access.isShared || users == Users::Nobody)) {
            *this = {access.thread,     Users::Thread, access.useInGrid, access.useInBlock,
                     access.useInBlock, access.phase,  access.warpPhase, access.site % kSiteModulus};
            return access.isShared && access.reads;
        }
        const bool readsUnwritten = access.isShared && access.reads && inLaunch == Use::Read;
        const bool mayBeStale = access.isNonCoherent && inLaunch != Use::Read;
        const bool conflicts = users == Users::Grid || !isOwnBlock ? noteInGrid(access) : noteInBlock(access);
        if (access.useInBlock == Use::Write)
            site = access.site % kSiteModulus;
        return conflicts || readsUnwritten || mayBeStale;
    }

private:
    BLOCKSCOPE_SHADOW bool noteInGrid(const Access& access) {
        if (users != Users::Grid) {
            users = Users::Grid;
            inPhase = inLaunch == Use::Read ? Use::None : Use::Write;
            inWarpPhase = Use::None;
        }
        if (access.useInGrid != Use::Read && inPhase == Use::None) {
            owner = access.thread;
            inPhase = Use::Write;
        } else if (access.useInGrid != Use::Read && !access.isInBlock(owner)) {
            inWarpPhase = Use::Write;
        }
        inLaunch = joined(inLaunch, access.useInGrid);
        return inLaunch == Use::Write;
    }

    BLOCKSCOPE_SHADOW bool noteInBlock(const Access& access) {
        const std::uint32_t first = access.firstThreadOfBlock;
        if (phase != access.phase) {
            *this = {access.thread, Users::Thread, inLaunch,         Use::None,
                     Use::None,     access.phase,  access.warpPhase, access.site % kSiteModulus};
        } else if (users == Users::Block || ((owner - first) ^ (access.thread - first)) >= access.tileLanes) {
            users = Users::Block;
        } else if (warpPhase != access.warpPhase) {
            *this = {access.thread, Users::Thread, inLaunch,         inPhase,
                     Use::None,     phase,         access.warpPhase, site};
        } else if (owner != access.thread) {
            users = Users::Warp;
        }
        inLaunch = joined(inLaunch, access.useInGrid);
        inPhase = joined(inPhase, access.useInBlock);
        inWarpPhase = joined(inWarpPhase, access.useInBlock);
        return users != Users::Thread && (users == Users::Block ? inPhase : inWarpPhase) == Use::Write;
    }
};

} // namespace blockscope::shadow
