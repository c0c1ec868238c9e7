// The copies and memsets of `ProgramMemory`.

#include "gpu/analysis/footprint.h"
#include "gpu/device/address_space.h"
#include "gpu/runtime/call_failure.h"
#include "gpu/runtime/program_memory.h"
#include "gpu/trace/trace_validation.h"

#include <bit>
#include <utility>

namespace blockscope::runtime {
namespace {

/// Calls `visit` with each part of `piece` that lies in one row, and that part's offset in the buffer.
template <typename Byte, typename Visit>
void forEachRowOfPiece(const Transfer& transfer, std::uint64_t packedOffset, std::span<Byte> piece,
                       Visit visit) {
    if (transfer.pitchBytes == transfer.rowBytes)
        return visit(transfer.offsetBytes + packedOffset, piece);
    while (!piece.empty()) {
        const std::uint64_t inRow = packedOffset % transfer.rowBytes;
        const std::span<Byte> part =
            piece.first(std::min<std::uint64_t>(piece.size(), transfer.rowBytes - inRow));
        visit(transfer.offsetBytes + packedOffset / transfer.rowBytes * transfer.pitchBytes + inRow, part);
        packedOffset += part.size();
        piece = piece.subspan(part.size());
    }
}

} // namespace

std::optional<Transfer> ProgramMemory::locateTransfer(wire::Address begin, Transfer shape) const {
    const auto place = m_recorder.locate(begin);
    if (!place)
        return std::nullopt;
    const Buffer& buffer = m_recorder.trace().buffer(place->buffer);
    shape.buffer = place->buffer;
    shape.offsetBytes = place->offsetBytes;
    shape.launchesBefore = launchCount();
    shape.isOutOfBounds = buffer.freedAfterLaunches || !fitsIn(shape, buffer.sizeBytes());
    return shape;
}

std::optional<Transfer> ProgramMemory::planTransfer(const wire::Rows& side, Transfer shape,
                                                    wire::Stream stream) {
    if (shape.rowBytes > side.pitchBytes)
        throw CallFailure(wire::Status::InvalidPitchValue, "a row is wider than its pitch");
    const AddressSpace& space = m_recorder.device().addressSpace();
    if (side.begin != 0 && side.begin - space.base() >= AddressSpace::kSpanBytes)
        return std::nullopt;
    shape.pitchBytes = side.pitchBytes;
    std::optional<Transfer> planned = locateTransfer(side.begin, std::move(shape));
    if (!planned)
        throw CallFailure(wire::Status::InvalidValue,
                          side.begin == 0 ? "a pointer is null" : "a pointer is in no buffer");
    if (planned->isOutOfBounds) {
        planned->place = m_order.issue(stream);
        recordOutOfBounds(*planned);
        throw CallFailure(wire::Status::InvalidValue, "");
    }
    if (planned->pitchBytes == planned->rowBytes)
        planned->pitchBytes = planned->rowBytes *= std::exchange(planned->rows, 1);
    return planned;
}

void ProgramMemory::readOperand(Transfer transfer, std::span<std::byte> to) {
    transfer.writes = false;
    transfer.unwritten = m_recorder.unwrittenBytesOf(transfer).runs();
    readRows(transfer, 0, to);
    record(transfer, transfer.place);
}

void ProgramMemory::writeOperand(Transfer transfer, std::span<const std::byte> from) {
    transfer.writes = true;
    writeRows(transfer, 0, from);
    record(transfer, transfer.place);
}

void ProgramMemory::readRows(const Transfer& transfer, std::uint64_t packedOffset, std::span<std::byte> to) {
    const std::span<const std::byte> host = m_host.bytesOf(transfer.buffer);
    forEachRowOfPiece(transfer, packedOffset, to, [&](std::uint64_t offset, std::span<std::byte> part) {
        if (host.empty())
            m_host.readFromDevice(transfer.buffer, offset, part);
        else
            std::memcpy(part.data(), host.data() + offset, part.size());
    });
}

void ProgramMemory::writeRows(const Transfer& transfer, std::uint64_t packedOffset,
                              std::span<const std::byte> from) {
    const bool isOnDevice = m_host.bytesOf(transfer.buffer).empty();
    forEachRowOfPiece(transfer, packedOffset, from,
                      [&](std::uint64_t offset, std::span<const std::byte> part) {
                          if (isOnDevice)
                              m_host.writeToDevice(transfer.buffer, offset, part);
                          else
                              m_host.write(transfer.buffer, offset, part);
                      });
    m_snapshots.noteChange(transfer.buffer);
}

/// A copy from pageable to pageable memory is left to the program.
void ProgramMemory::moveBytes(const std::optional<Transfer>& source, const std::optional<Transfer>& target,
                              std::uint64_t sizeBytes) {
    if (target && !source)
        m_link.fetch(sizeBytes, [&](std::uint64_t offset, std::span<std::byte> piece) {
            writeRows(*target, offset, piece);
        });
    if (source && !target)
        m_link.deliver(sizeBytes, [&](std::uint64_t offset, std::span<std::byte> piece) {
            readRows(*source, offset, piece);
        });
    if (!source || !target)
        return;
    const std::uint64_t pieces = (sizeBytes + wire::kPieceBytes - 1) / wire::kPieceBytes;
    // As in memmove, so that a copy onto its own source gives the same at any size.
    const bool goesBackwards = source->buffer == target->buffer && source->offsetBytes < target->offsetBytes;
    for (std::uint64_t i = 0; i < pieces; ++i) {
        const std::uint64_t offset = (goesBackwards ? pieces - 1 - i : i) * wire::kPieceBytes;
        const std::span<std::byte> piece =
            m_link.scratch().first(std::min(wire::kPieceBytes, sizeBytes - offset));
        readRows(*source, offset, piece);
        writeRows(*target, offset, piece);
    }
}

void ProgramMemory::record(Transfer transfer, const StreamPlace& place) {
    transfer.place = place;
    transfer.launchesBefore = launchCount();
    if (transfer.writes)
        m_queues.noteWrite(transfer.buffer, {transfer.offsetBytes, extentOf(transfer).end});
    m_guards.closeAfter(transfer);
    m_lifetimes.noteUse(transfer.buffer,
                        {place, {transfer.call, transfer.position, place.stream, transfer.launchesBefore}});
    m_recorder.noteTransfer(transfer, m_order.clockOf(place));
    m_transfers.push_back(std::move(transfer));
}

bool ProgramMemory::isTooLate(const std::optional<Transfer>& transfer, const StreamPlace& place) {
    if (!transfer || !m_recorder.trace().buffer(transfer->buffer).freedAfterLaunches)
        return false;
    Transfer& late = m_transfers.emplace_back(*transfer);
    late.isOutOfBounds = true;
    late.launchesBefore = launchCount();
    late.place = place;
    return true;
}

bool ProgramMemory::copy(const wire::Copy& call, const CallSite& site) {
    Transfer shape{
        .call = site.function, .position = site.position(), .rowBytes = call.rowBytes, .rows = call.rows};
    const std::optional<Transfer> source = planTransfer(call.from, shape, call.stream);
    shape.writes = true;
    std::optional<Transfer> target = planTransfer(call.to, shape, call.stream);
    if ((call.mustGoToDevice && !target) || (call.mustComeFromDevice && !source))
        throw CallFailure(wire::Status::InvalidValue,
                          std::string("its direction needs the ") +
                              (call.mustGoToDevice && !target ? "first" : "second") +
                              " pointer to be the device's, and it is the host's; the destination comes "
                              "first, then the source");
    // Only a copy within the device returns before it has started, or an asynchronous one that has a side on
    // the device and needs no staging on its way out.
    const auto isOnDevice = [this](const std::optional<Transfer>& side) {
        return side && m_host.bytesOf(side->buffer).empty();
    };
    const auto isOnHost = [this](const wire::Rows& side) {
        const wire::MemoryKind kind = describe(side.begin).kind;
        return kind == wire::MemoryKind::Pinned || kind == wire::MemoryKind::Pageable;
    };
    // A graph's node reaches pageable memory when it runs, and orders nothing but by its edges.
    const bool isNode = StreamOrder::isBranch(call.stream);
    const bool waits = call.isAsync ? !isNode && (!target || (isOnHost(call.from) && isOnHost(call.to)))
                                    : !isOnDevice(source) || !isOnDevice(target);
    if (waits || (isNode && (!source || !target)))
        m_queues.requireEnded(call.stream);
    // A copy from pageable memory returns once its bytes are staged, which may be before they have arrived.
    const bool runsOn = !source && isOnDevice(target);
    if (waits && runsOn)
        m_order.waitFor(call.stream);
    const StreamPlace place = m_order.issue(call.stream);
    const std::uint64_t sizeBytes = call.rowBytes * call.rows;
    Bytes staged;
    if (!source && m_queues.holdsUp(place))
        m_link.fetch(sizeBytes, [&](std::uint64_t, std::span<std::byte> piece) {
            staged.insert(staged.end(), piece.begin(), piece.end());
        });
    m_queues.add(place, [=, this, staged = std::move(staged)]() mutable {
        if (isTooLate(source, place) || isTooLate(target, place))
            return;
        staged.empty() ? moveBytes(source, target, sizeBytes) : writeRows(target.value(), 0, staged);
        if (source) {
            m_unwritten.follow(*source, target);
            record(*source, place);
        } else if (target) {
            m_unwritten.followFromHost(*target);
        }
        if (target)
            record(*target, place);
    });
    if (waits && !runsOn)
        m_order.waitFor(call.stream);
    return waits;
}

void ProgramMemory::fill(const wire::Fill& call, const CallSite& site) {
    const std::optional<Transfer> target = planTransfer(call.to,
                                                        {.call = site.function,
                                                         .position = site.position(),
                                                         .writes = true,
                                                         .rowBytes = call.rowBytes,
                                                         .rows = call.rows},
                                                        call.stream);
    if (!target)
        throw CallFailure(wire::Status::InvalidValue, "the pointer is the host's");
    if (!std::has_single_bit(call.valueBytes) || call.valueBytes > sizeof call.value ||
        call.to.begin % call.valueBytes != 0)
        throw CallFailure(wire::Status::InvalidValue, "the pointer is no multiple of the element's size");
    const bool waits = !call.isAsync && !m_host.bytesOf(target->buffer).empty();
    if (waits)
        m_queues.requireEnded(call.stream);
    const StreamPlace place = m_order.issue(call.stream);
    m_queues.add(place, [=, this] {
        if (isTooLate(target, place))
            return;
        record(*target, place);
        const std::uint64_t sizeBytes = call.rowBytes * call.rows;
        const std::span<std::byte> piece = m_link.scratch().first(std::min(wire::kPieceBytes, sizeBytes));
        std::memcpy(piece.data(), &call.value, std::min<std::size_t>(call.valueBytes, piece.size()));
        for (std::size_t filled = call.valueBytes; filled < piece.size(); filled *= 2)
            std::memcpy(piece.data() + filled, piece.data(), std::min(filled, piece.size() - filled));
        for (std::uint64_t offset = 0; offset < sizeBytes; offset += piece.size())
            writeRows(*target, offset,
                      piece.first(std::min<std::uint64_t>(piece.size(), sizeBytes - offset)));
    });
    if (waits)
        m_order.waitFor(call.stream);
}

} // namespace blockscope::runtime
