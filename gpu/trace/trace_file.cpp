#include "gpu/trace/trace_file.h"

#include "gpu/formats/npy.h"
#include "gpu/formats/zip_archive.h"
#include "gpu/platform/whole_file.h"
#include "gpu/trace/trace_manifest.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr const char* kManifestEntry = "manifest.json";
constexpr const char* kEventsEntry = "events.npy";
constexpr const char* kViewEntry = "view.toml";
/// `Event`, member by member.
constexpr const char* kEventDtype =
    "[('time', '<u8'), ('value', '<u8'), ('value2', '<u8'), ('thread', '<u4'), ('offset_bytes', '<i4'), "
    "('site', '<u2'), ('buffer', '<u2'), ('sm', '<u2'), ('kind', '|u1'), ('flags', '|u1')]";

constexpr std::uint64_t kLongestManifestBytes = kGiB;
constexpr std::uint64_t kLongestNpyHeaderBytes = 64 << 10;
/// Deflate cannot do better, so an archive that claims more is refused before memory is set aside for it.
constexpr std::uint64_t kBestDeflateRatio = 1032;

constexpr std::uint64_t kLongestViewBytes = 8 << 10;

constexpr std::array kBufferContents{std::pair{"before", &Buffer::before}, std::pair{"after", &Buffer::after},
                                     std::pair{"expected", &Buffer::expected}};

std::string bufferEntry(std::size_t buffer, const char* contents) {
    return "buffer" + std::to_string(buffer) + "_" + contents + ".npy";
}

std::string snapshotEntry(std::size_t snapshot) {
    return "snapshot" + std::to_string(snapshot) + ".npy";
}

Bytes readContents(ZipReader& archive, const std::string& name, const Buffer& buffer) {
    const CellType type = buffer.type;
    const std::string file = archive.read(name, buffer.sizeBytes() + kLongestNpyHeaderBytes);
    const auto bytes = std::as_bytes(std::span(parseNpy(file, npyDtypeOf(type), sizeOf(type), name).data));
    return {bytes.begin(), bytes.end()};
}

/// No array is unpacked that is much larger than the manifest says.
void readArrays(ZipReader& archive, Trace& trace) {
    std::uint64_t eventBytes = 0;
    for (const Launch& launch : trace.launches)
        eventBytes += launch.eventCount * sizeof(Event);
    const std::string eventFile = archive.read(kEventsEntry, eventBytes + kLongestNpyHeaderBytes);
    const std::string_view events = parseNpy(eventFile, kEventDtype, sizeof(Event), kEventsEntry).data;
    trace.events.resize(events.size() / sizeof(Event));
    events.copy(reinterpret_cast<char*>(trace.events.data()), events.size());

    std::size_t entriesRead = 2; // The manifest and the events.
    for (std::size_t i = 0; i < trace.buffers.size(); ++i) {
        Buffer& buffer = trace.buffers[i];
        for (const auto& [contents, member] : kBufferContents) {
            const std::string name = bufferEntry(i, contents);
            if (!archive.has(name))
                continue;
            buffer.*member = readContents(archive, name, buffer);
            ++entriesRead;
        }
        // Most inputs end as they began.
        if (buffer.after == buffer.before)
            buffer.after = buffer.before;
    }
    for (std::size_t i = 0; trace.program && i < trace.program->snapshots.size(); ++i, ++entriesRead) {
        Snapshot& snapshot = trace.program->snapshots[i];
        if (indexOf(snapshot.buffer) >= trace.buffers.size())
            throw Error("a snapshot names no buffer", "");
        snapshot.contents = readContents(archive, snapshotEntry(i), trace.buffer(snapshot.buffer));
    }
    // No checksum covers an entry's name, and expected values under a damaged one must not go unnoticed.
    if (entriesRead + (archive.has(kViewEntry) ? 1 : 0) != archive.entryCount())
        throw Error("it has an entry that belongs to no buffer", "");
}

/// Turns what the zip and .npy readers throw into the error for a damaged trace.
template <typename Read>
auto unpacking(const std::string& origin, Read read) {
    try {
        return read();
    } catch (const Error& error) {
        throw damagedTrace(origin, error.cause());
    }
}

ZipReader openTrace(std::span<const std::byte> bytes, const std::string& origin) {
    const std::uint64_t limitBytes = std::min(kLargestTraceBytes, bytes.size() * kBestDeflateRatio);
    ZipReader archive = unpacking(origin, [&] { return ZipReader(bytes, limitBytes); });
    if (archive.unpackedBytes() > kLargestTraceBytes)
        throw damagedTrace(origin, "it unpacks to over " + limitText(kLargestTraceBytes));
    return archive;
}

Trace uncheckedTraceIn(std::span<const std::byte> bytes, const std::string& origin) {
    ZipReader archive = openTrace(bytes, origin);
    Trace trace = readManifest(
        unpacking(origin, [&] { return archive.read(kManifestEntry, kLongestManifestBytes); }), origin);
    unpacking(origin, [&] { readArrays(archive, trace); });
    return trace;
}

std::string viewIn(std::span<const std::byte> bytes) {
    try {
        return ZipReader(bytes, kLongestViewBytes).read(kViewEntry);
    } catch (const Error&) {
        return {};
    }
}

std::vector<ZipEntry> zipEntriesOf(const Trace& trace) {
    const std::array<std::uint64_t, 1> eventShape{trace.events.size()};
    std::vector<ZipEntry> entries{
        {kManifestEntry, writeManifest(trace), {}},
        {kEventsEntry, npyHeader(kEventDtype, eventShape), std::as_bytes(std::span(trace.events))}};
    for (std::size_t i = 0; i < trace.buffers.size(); ++i) {
        const Buffer& buffer = trace.buffers[i];
        for (const auto& [contents, member] : kBufferContents)
            if (!(buffer.*member).empty())
                entries.push_back({bufferEntry(i, contents), npyHeader(npyDtypeOf(buffer.type), buffer.shape),
                                   buffer.*member});
    }
    for (std::size_t i = 0; trace.program && i < trace.program->snapshots.size(); ++i) {
        const Snapshot& snapshot = trace.program->snapshots[i];
        const Buffer& buffer = trace.buffer(snapshot.buffer);
        entries.push_back(
            {snapshotEntry(i), npyHeader(npyDtypeOf(buffer.type), buffer.shape), snapshot.contents});
    }
    return entries;
}

} // namespace

Bytes traceToBytes(const Trace& trace, Compression compression) {
    return writeZip(zipEntriesOf(trace), compression == Compression::Deflate);
}

Trace traceFromBytes(std::span<const std::byte> bytes, const std::string& origin) {
    Trace trace = uncheckedTraceIn(bytes, origin);
    validateTrace(trace, origin);
    return trace;
}

Trace traceForReportFromBytes(std::span<const std::byte> bytes, const std::string& origin) {
    Trace trace = uncheckedTraceIn(bytes, origin);
    validateTraceForReport(trace, origin);
    return trace;
}

void saveTrace(const Trace& trace, const std::filesystem::path& path, std::string_view view) {
    std::vector<ZipEntry> entries = zipEntriesOf(trace);
    if (!view.empty())
        entries.push_back({kViewEntry, std::string(view), {}});
    const Bytes bytes = writeZip(entries, true);
    writeWholeFile(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

Trace loadTrace(const std::filesystem::path& path) {
    return loadTraceWithView(path).trace;
}

TraceWithView loadTraceWithView(const std::filesystem::path& path) {
    const std::string file = readFileUpTo(path, kLargestTraceBytes);
    const auto bytes = std::as_bytes(std::span(file));
    return {traceFromBytes(bytes, path), viewIn(bytes)};
}

} // namespace blockscope
