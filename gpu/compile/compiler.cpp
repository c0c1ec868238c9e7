#include "gpu/compile/compiler.h"

#include "gpu/compile/disk_cache.h"
#include "gpu/compile/nvrtc.h"
#include "gpu/compile/standard_headers.h"
#include "gpu/ptx/passes/tidy.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/ptx/syntax/printer.h"
#include "gpu/source/source_scan.h"

#include <algorithm>

namespace blockscope {
namespace {

std::vector<std::string> compileOptions(const SourceFile& source, Build build,
                                        std::span<const SourceFile> headers) {
    const auto copies = [](const SourceFile& file) { return copiesAsynchronously(file.text); };
    // compute_75 is the oldest target of CUDA 13.
    return {copies(source) || std::ranges::any_of(headers, copies) ? "--gpu-architecture=compute_80"
                                                                   : "--gpu-architecture=compute_75",
            "--std=c++17", build == Build::Optimized ? "--generate-line-info" : "--device-debug"};
}

} // namespace

std::string compileFingerprint(const SourceFile& source, Build build, std::span<const SourceFile> headers) {
    std::vector<std::string> parts = compileOptions(source, build, headers);
    parts.insert(parts.end(), {source.name, source.text});
    for (const SourceFile& header : headers)
        parts.insert(parts.end(), {header.name, header.text});
    return hashOf(parts);
}

std::string compileToPtx(const SourceFile& source, Build build, std::span<const SourceFile> headers) {
    const CompilerStatus& compiler = compilerStatus();
    const std::array key{compileFingerprint(source, build, headers), compiler.version, compiler.includeFolder,
                         compileFingerprint({"", kImplicitIncludes}, build, standardHeaders())};
    // NVRTC's own output is what is kept, so that an entry does not depend on this program's version.
    const std::string generated = DiskCache::ofUser().text(hashOf(key) + ".nvrtc", [&] {
        return runNvrtc(source, headers, compileOptions(source, build, headers));
    });

    const auto isUserFile = [&](const std::string& path) {
        const auto isAt = [&path](const SourceFile& file) {
            return path == file.name || path.ends_with("/" + file.name);
        };
        const bool isToolkits =
            !compiler.includeFolder.empty() && path.starts_with(compiler.includeFolder + "/");
        return !isToolkits && (isAt(source) || std::ranges::any_of(headers, isAt));
    };
    return ptx::print(ptx::tidy(ptx::parse(generated, source.name + " as PTX"), isUserFile));
}

} // namespace blockscope
