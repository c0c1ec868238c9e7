#pragma once

#include "gpu/platform/memory_file.h"
#include "gpu/runtime/client/wire.h"

#include <functional>

namespace blockscope::runtime {

class ProgramProcess;

/// The program ended, or met the time limit, in the middle of a call.
class ProgramGone : public std::exception {};

/// What Blockscope has the program do in the middle of one of its calls. Each may throw `ProgramGone`.
class ProgramLink {
public:
    /// Gets a piece of a copy, and its offset in the copy's packed rows.
    using PieceVisitor = std::function<void(std::uint64_t offsetBytes, std::span<std::byte> piece)>;

    /// Throws `Error`.
    ProgramLink();
    /// The process starts later, since it needs the file.
    void connect(ProgramProcess& process) { m_process = &process; }
    /// Says that the program has ended, and needs no more protections.
    void disconnect() { m_process = nullptr; }

    /// What the program gets as `wire::kHostMemoryFile`.
    [[nodiscard]] MemoryFile& file() { return m_file; }
    /// Room for a piece of a copy in which the program has no part.
    [[nodiscard]] std::span<std::byte> scratch() const { return slot(0); }

    /// Returns once the program's pages are protected so.
    void protect(std::span<const wire::Guard> guards);
    /// Gives `take` the pageable source of the current copy, piece by piece.
    void fetch(std::uint64_t sizeBytes, const PieceVisitor& take);
    /// Has `fill` make each piece, and gives it to the pageable target of the current copy.
    void deliver(std::uint64_t sizeBytes, const PieceVisitor& fill);

private:
    /// The two slots take turns, so that both processes copy at once.
    [[nodiscard]] std::span<std::byte> slot(std::uint64_t offsetBytes) const;
    void sendPiece(std::uint64_t offsetBytes, std::uint64_t sizeBytes);
    void awaitReceipt();

    MemoryFile m_file;
    MemoryFile::Part m_staging;
    ProgramProcess* m_process = nullptr;
};

} // namespace blockscope::runtime
