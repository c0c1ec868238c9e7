#pragma once

#include "gpu/trace/trace.h"

#include <filesystem>

namespace blockscope {

constexpr int kTraceVersion = 3;
constexpr int kOldestTraceVersion = 2;
/// Packed or unpacked.
constexpr std::uint64_t kLargestTraceBytes = std::uint64_t{16} << 30;

enum class Compression : std::uint8_t { None, Deflate };

/// The contents of a .bstrace file: a zip of manifest.json and .npy arrays.
[[nodiscard]] Bytes traceToBytes(const Trace& trace, Compression compression = Compression::None);

/// Checks every index and size, so that what reads the trace need not. Throws `Error`, which names `origin`.
[[nodiscard]] Trace traceFromBytes(std::span<const std::byte> bytes, const std::string& origin = "trace");

/// The same for a trace that is only to be reported on: a program's buffers may have no contents.
[[nodiscard]] Trace traceForReportFromBytes(std::span<const std::byte> bytes, const std::string& origin);

/// The parts of a file that only the window understands. Each is empty if it is absent, damaged or too long.
struct ViewEntries {
    /// view.toml
    std::string view;
    /// compared.bstrace
    std::string compared;
    /// outcomes.json
    std::string outcomes;
};

/// Compressed. The file appears whole or not at all. Throws `Error`.
void saveTrace(const Trace& trace, const std::filesystem::path& path, const ViewEntries& view = {});

/// Throws `Error`.
[[nodiscard]] Trace loadTrace(const std::filesystem::path& path);

struct TraceWithView {
    Trace trace;
    ViewEntries entries;
};

/// Throws `Error`, but never for the view.
[[nodiscard]] TraceWithView loadTraceWithView(const std::filesystem::path& path);

} // namespace blockscope
