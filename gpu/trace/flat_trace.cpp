#include "gpu/trace/flat_trace.h"

#include "gpu/formats/binary_fields.h"
#include "gpu/platform/large_array.h"
#include "gpu/trace/trace_manifest.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr std::string_view kFlatMagic = "blockscope-flat " BLOCKSCOPE_VERSION "\n";
/// In place of an array's size: these contents equal those that they are compared with.
constexpr std::uint64_t kSameContents = ~std::uint64_t{0};
constexpr std::size_t kFlatAlignment = 8;

std::size_t paddingAfter(std::size_t sizeBytes) {
    return -sizeBytes % kFlatAlignment;
}

/// Hands `arrays` all that the manifest lacks.
void visitFlatArrays(auto& trace, auto& arrays) {
    arrays.items(trace.events);
    for (auto& buffer : trace.buffers) {
        arrays.contents(buffer.before, {});
        arrays.contents(buffer.after, buffer.before);
        arrays.contents(buffer.expected, buffer.after);
        arrays.items(buffer.summary.writers);
        arrays.set(buffer.summary.written, buffer);
        arrays.set(buffer.summary.racing, buffer);
    }
    for (auto& launch : trace.launches)
        if (launch.summary)
            arrays.items(launch.summary->blocks);
    for (auto& detail : trace.details)
        arrays.items(detail.events);
    for (std::size_t i = 0; trace.program && i < trace.program->snapshots.size(); ++i) {
        auto& snapshot = trace.program->snapshots[i];
        if (indexOf(snapshot.buffer) >= trace.buffers.size())
            throw Error("a snapshot names no buffer", "");
        arrays.contents(snapshot.contents, trace.buffer(snapshot.buffer).after);
    }
}

class FlatTraceWriter {
public:
    /// `all` must outlive the writer.
    void items(const auto& all) { m_arrays.emplace_back(std::as_bytes(std::span(all))); }
    void set(const IndexSet& set, const Buffer& /*buffer*/) { items(set.runs()); }
    void contents(const SharedBytes& own, const SharedBytes& other) {
        if (own == other)
            m_arrays.emplace_back();
        else
            items(own.get());
    }

    [[nodiscard]] Bytes joined() const {
        std::size_t mostBytes = kFlatMagic.size() + kFlatAlignment;
        for (const auto& array : m_arrays)
            mostBytes += sizeof(std::uint64_t) + (array ? array->size() : 0) + kFlatAlignment;
        Bytes bytes;
        reserveLarge(bytes, mostBytes);
        const auto append = [&bytes](std::span<const std::byte> more) {
            bytes.insert(bytes.end(), more.begin(), more.end());
            bytes.resize(bytes.size() + paddingAfter(more.size()));
        };
        append(std::as_bytes(std::span(kFlatMagic)));
        for (const auto& array : m_arrays) {
            append(bytesOf<std::uint64_t>(array ? array->size() : kSameContents));
            if (array)
                append(*array);
        }
        return bytes;
    }

private:
    std::vector<std::optional<std::span<const std::byte>>> m_arrays;
};

class FlatTraceReader {
public:
    explicit FlatTraceReader(std::span<const std::byte> bytes) : m_reader(bytes) { take(kFlatMagic.size()); }

    [[nodiscard]] std::span<const std::byte> nextArray() { return take(m_reader.next<std::uint64_t>()); }
    [[nodiscard]] bool isAtEnd() const { return m_reader.isAtEnd(); }

    template <typename T>
    void items(std::vector<T>& all) {
        all = copyOfItems<T>(nextArray());
    }
    void set(IndexSet& set, const Buffer& buffer) {
        set = bytesOfBuffer(copyOfItems<IndexSet::Run>(nextArray()), buffer, "a summary");
    }
    void contents(SharedBytes& own, const SharedBytes& other) {
        const auto sizeBytes = m_reader.next<std::uint64_t>();
        own = sizeBytes == kSameContents ? other : SharedBytes(copyOfItems<std::byte>(take(sizeBytes)));
    }

private:
    template <typename T>
    static std::vector<T> copyOfItems(std::span<const std::byte> bytes) {
        static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= kFlatAlignment);
        const auto* const first = reinterpret_cast<const T*>(bytes.data());
        std::vector<T> all;
        reserveLarge(all, bytes.size() / sizeof(T));
        all.assign(first, first + bytes.size() / sizeof(T));
        return all;
    }

    std::span<const std::byte> take(std::size_t sizeBytes) {
        const std::span<const std::byte> taken = m_reader.take(sizeBytes);
        m_reader.take(paddingAfter(sizeBytes));
        return taken;
    }

    binary::Reader m_reader;
};

} // namespace

Bytes flatTraceOf(const Trace& trace) {
    const Bytes manifest = writeBinaryManifest(trace);
    FlatTraceWriter writer;
    writer.items(manifest);
    visitFlatArrays(trace, writer);
    return writer.joined();
}

bool isFlatTrace(std::span<const std::byte> bytes) {
    return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size())
        .starts_with(kFlatMagic);
}

Trace readFlatTrace(std::span<const std::byte> bytes) {
    FlatTraceReader reader(bytes);
    Trace trace = readBinaryManifest(reader.nextArray());
    visitFlatArrays(trace, reader);
    if (!reader.isAtEnd())
        throw Error("it has an array that belongs to no buffer", "");
    return trace;
}

} // namespace blockscope
