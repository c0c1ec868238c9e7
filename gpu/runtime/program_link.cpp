#include "gpu/runtime/program_link.h"

#include "gpu/runtime/program_process.h"
#include "gpu/support/error.h"

namespace blockscope::runtime {
namespace {

using wire::kPieceBytes;

MemoryFile::Part stagingIn(MemoryFile& file) {
    std::optional<MemoryFile::Part> staging = file.append(wire::kStagingBytes);
    if (!staging)
        throw Error("there is no room for the memory that Blockscope shares with the program",
                    "Check the limits on memory and on the size of files.");
    return std::move(*staging);
}

} // namespace

ProgramLink::ProgramLink() : m_staging(stagingIn(m_file)) {}

std::span<std::byte> ProgramLink::slot(std::uint64_t offsetBytes) const {
    return m_staging.bytes().subspan(offsetBytes % wire::kStagingBytes, kPieceBytes);
}

void ProgramLink::sendPiece(std::uint64_t offsetBytes, std::uint64_t sizeBytes) {
    const wire::Reply reply{.isInterim = true,
                            .piece = {offsetBytes, std::min(kPieceBytes, sizeBytes - offsetBytes)}};
    m_process->send(std::as_bytes(std::span(&reply, 1)));
}

void ProgramLink::awaitReceipt() {
    if (std::array<std::byte, 1> receipt{}; !m_process->receive(receipt))
        throw ProgramGone();
}

void ProgramLink::protect(std::span<const wire::Guard> guards) {
    if (guards.empty() || m_process == nullptr)
        return;
    const wire::Reply reply{.isInterim = true, .guards = guards.size()};
    m_process->send(std::as_bytes(std::span(&reply, 1)));
    m_process->send(std::as_bytes(guards));
    awaitReceipt();
}

void ProgramLink::fetch(std::uint64_t sizeBytes, const PieceVisitor& take) {
    sendPiece(0, sizeBytes);
    for (std::uint64_t offset = 0; offset < sizeBytes; offset += kPieceBytes) {
        if (offset + kPieceBytes < sizeBytes)
            sendPiece(offset + kPieceBytes, sizeBytes);
        awaitReceipt();
        take(offset, slot(offset).first(std::min(kPieceBytes, sizeBytes - offset)));
    }
}

void ProgramLink::deliver(std::uint64_t sizeBytes, const PieceVisitor& fill) {
    for (std::uint64_t offset = 0; offset < sizeBytes; offset += kPieceBytes) {
        fill(offset, slot(offset).first(std::min(kPieceBytes, sizeBytes - offset)));
        sendPiece(offset, sizeBytes);
        if (offset > 0)
            awaitReceipt();
    }
    awaitReceipt();
}

} // namespace blockscope::runtime
