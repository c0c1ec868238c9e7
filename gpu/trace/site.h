#pragma once

#include "gpu/trace/event.h"
#include "gpu/trace/source_position.h"

#include <string>
#include <vector>

namespace blockscope {

/// The memory order of an access or a fence, as PTX names it. `Weak` is a plain access.
enum class Ordering : std::uint8_t { Weak, Volatile, Relaxed, Acquire, Release, AcquireRelease };
template <>
struct EnumNames<Ordering> {
    static constexpr std::array kNames{"weak", "volatile", "relaxed", "acquire", "release", "acq_rel"};
};

/// Which threads an atomic or a fence covers.
enum class Scope : std::uint8_t { Block, Device, System };
template <>
struct EnumNames<Scope> {
    static constexpr std::array kNames{"block", "device", "system"};
};

/// An instruction's part in asynchronous copies. Commits and waits are logged as fences that order nothing.
enum class AsyncRole : std::uint8_t {
    None,
    Copy,   ///< Its load or its store. Neither is done before a wait that covers it.
    Commit, ///< Makes a group of the thread's copies since its last commit.
    Wait,   ///< Covers all but the thread's newest `Site::pendingGroups` groups.
    Arrive, ///< An atomic on a barrier, whose phase then waits for the thread's copies so far.
    Test,   ///< A load that waits for a barrier's phase.
};
template <>
struct EnumNames<AsyncRole> {
    static constexpr std::array kNames{"none", "copy", "commit", "wait", "arrive", "test"};
};

/// One logged instruction: what all of its events share.
struct Site {
    EventKind kind = EventKind::Load;
    std::uint8_t sizeBytes = 0;
    /// A bit per byte. A loaded vector element that the kernel never uses is no access.
    std::uint16_t usedBytes = 0;
    Ordering ordering = Ordering::Weak;
    Scope scope = Scope::System;
    /// The instruction's name with its modifiers, such as "ld.global.f32".
    std::string instruction;
    /// The innermost line that is the user's: code inside a toolkit header counts as the line that called it.
    SourcePosition position;
    /// The user's calls that led here, innermost first.
    std::vector<SourcePosition> callers;
    /// Line in `Trace::ptx`.
    std::uint32_t ptxLine = 0;
    /// False for a load or an atomic whose result the kernel never acts on.
    bool resultIsUsed = true;
    /// The instruction belongs to a toolkit header, such as CUB's, and `position` is the line that called it.
    bool isInHeader = false;
    /// A load through the read-only cache, which need not see any write of its own launch.
    bool isNonCoherent = false;
    AsyncRole async = AsyncRole::None;
    std::uint8_t pendingGroups = 0;
    /// Those of `usedBytes` that the kernel is certain to compute with. Others it may only copy.
    std::uint16_t computedBytes = 0;
    /// In unoptimized code: the bits that a load is certain to take out of its word, or those that a store to
    /// a bit-field leaves as they were. 0 for other accesses.
    std::uint64_t fieldBits = 0;
    /// It reads in order to write the same bits back beside new ones, as a store to a bit-field does.
    bool onlyWritesBack = false;
    /// One of several loads that copy one struct.
    bool isPartOfCopy = false;
    /// It copies a field that the kernel never uses, and so is no access.
    bool isUnusedField = false;
    /// An atomic whose result only decides when the thread gets a lock.
    bool isLockTicket = false;
    /// For a fault in a local variable: its name if that is known, and the step of each of its indices.
    std::string variable;
    std::vector<std::uint64_t> stridesBytes;

    [[nodiscard]] bool writes() const { return kind == EventKind::Store || kind == EventKind::Atomic; }
    /// A read to which it matters what the cell held. An exchange whose result is dropped is a store.
    [[nodiscard]] bool needsContents() const {
        if (isUnusedField || (onlyWritesBack && computedBytes == 0))
            return false;
        return kind == EventKind::Load || (kind == EventKind::Atomic &&
                                           (resultIsUsed || instruction.find(".exch") == std::string::npos));
    }
    /// One lane's part of a `load_matrix_sync` or `store_matrix_sync`.
    [[nodiscard]] bool isOfTile() const { return instruction.starts_with("wmma."); }
    [[nodiscard]] bool isTextureFetch() const {
        return instruction.starts_with("tex.") || instruction.starts_with("tld4.");
    }
    /// Relaxed, acquire and release loads and stores are atomics too; volatile ones are not.
    [[nodiscard]] bool isAtomic() const { return ordering >= Ordering::Relaxed; }
    [[nodiscard]] bool acquires() const {
        return ordering == Ordering::Acquire || ordering == Ordering::AcquireRelease;
    }
    [[nodiscard]] bool releases() const {
        return ordering == Ordering::Release || ordering == Ordering::AcquireRelease;
    }
    /// An atomic or volatile read from which the thread learns that a write has happened. An `atomicAdd`
    /// whose result is dropped learns nothing: to count it would call a lucky order safe.
    [[nodiscard]] bool observes() const {
        return (kind == EventKind::Load || kind == EventKind::Atomic) && ordering != Ordering::Weak &&
               (resultIsUsed || acquires());
    }

    bool operator==(const Site&) const = default;
};

} // namespace blockscope
