#include "gpu/compile/nvcc_build.h"

#include "gpu/compile/disk_cache.h"
#include "gpu/platform/file_status.h"
#include "gpu/platform/text_encoding.h"
#include "gpu/platform/whole_file.h"
#include "gpu/support/error.h"
#include "gpu/support/file_kinds.h"
#include "gpu/support/resources.h"

#include <atomic>
#include <future>
#include <mutex>
#include <sstream>
#include <thread>

namespace blockscope {
namespace {

constexpr std::string_view kClientFolder = "gpu/runtime/client/";
constexpr std::string_view kUnitName = "blockscope_unit";

// With a section for each function, the linker drops what is never reached, and the calls in it. Older
// versions of the linker misread DWARF 5.
constexpr std::array kHostWords{"-gdwarf-4",       "-g1",      "-ffunction-sections",
                                "-fdata-sections", "-pthread", "-w"};
/// Turns off the optimizations that drop a frame, or give a call or a memory access the line of another.
constexpr std::string_view kKeepLinesWords =
    "-fno-optimize-sibling-calls -fno-crossjumping -fno-tree-tail-merge -fno-ipa-icf -fno-partial-inlining "
    "-fno-code-hoisting -fno-tree-sink -fno-tree-cselim -fno-tree-ter -fno-if-conversion -fno-store-merging "
    "-fno-tree-slp-vectorize -fno-tree-loop-distribute-patterns";
/// With no level, plain nvcc does not optimize. Programs written for that get the same results: nothing is
/// fused, the C library computes its own functions, signed integers wrap, and pointers may alias. With
/// -fsanitize=unreachable a function that lacks its `return` still returns.
constexpr std::string_view kDefaultLevelWords =
    "-O2 -ffp-contract=off -frounding-math -fwrapv -fno-strict-aliasing -fno-aggressive-loop-optimizations "
    "-fno-finite-loops "
    "-fno-delete-null-pointer-checks -fno-lifetime-dse -fsanitize=unreachable "
    "-fsanitize-undefined-trap-on-error -U_FORTIFY_SOURCE";
/// pow(x, 2) and x * x may differ in the last bit. A .cpp file keeps the built-in, for constant expressions.
constexpr std::array kDefaultLevelCudaWords{"-Xcompiler=-fno-builtin-pow,-fno-builtin-powf"};
constexpr std::array kDeviceWords{"--no-compress", "--extended-lambda", "--expt-relaxed-constexpr", "-w"};
constexpr std::array kLinkerWords{"-no-pie", "-Wl,--gc-sections", "-pthread"};
constexpr std::array kClientWords{"-std=c++17", "-O1", "-I.", "-w",
                                  "-Xcompiler=-pthread,-ffunction-sections"};

/// How the compiler's tools say that they could not write. The preprocessor may give a wrong reason.
constexpr std::array kNoRoomMessages{"No space left on device\n", "Disk quota exceeded\n", "File too large\n",
                                     "File size limit exceeded", "fatal error: when writing output to"};

CommandResult runNvcc(std::vector<std::string> words, const std::filesystem::path& folder,
                      const std::stop_token& stop) {
    words.insert(words.begin(), nvccStatus().path);
    // Messages are read, so they must be English. A cancelled nvcc leaves its temporary files behind.
    CommandResult result = runToEnd(
        {std::move(words), folder, {{"LC_ALL", "C"}, {"TMPDIR", "."}, {"CCACHE_DISABLE", "1"}}}, stop);
    const auto says = [&result](const char* text) { return result.output.find(text) != std::string::npos; };
    if (!result.succeeded && std::ranges::any_of(kNoRoomMessages, says))
        throw Error(folder, "the compiler has no room for its temporary files",
                    "Make room on that disk, or set TMPDIR to a folder on another.");
    return result;
}

/// Both a C string and a word of gcc's response files.
std::string inQuotes(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : text) {
        if (letter == '"' || letter == '\\')
            quoted += '\\';
        quoted += letter;
    }
    return quoted + "\"";
}

std::string responseFileOf(const std::vector<std::string>& words) {
    std::string text;
    for (const std::string& word : words)
        text += inQuotes(word) + "\n";
    return text;
}

/// An included name has no escapes.
std::string includeLine(const std::string& path) {
    const bool hasQuote = path.find('"') != std::string::npos;
    if (path.find_first_of(hasQuote ? ">\r\n" : "\r\n") != std::string::npos)
        throw Error(path, "the compiler cannot read a path with a line end, or with both \" and >",
                    "Rename the file or its folder.");
    return hasQuote ? "#include <" + path + ">\n" : "#include \"" + path + "\"\n";
}

std::string unitFolder(std::size_t file) {
    return "unit" + std::to_string(file);
}

/// Without the lines that say that the generated file included the user's.
std::string withoutUnitLines(const std::string& messages) {
    std::istringstream lines(messages);
    std::string kept;
    for (std::string line; std::getline(lines, line);) {
        if (line.find("from " + std::string(kUnitName)) != std::string::npos) {
            if (line.starts_with(' ') && kept.ends_with(",\n"))
                kept[kept.size() - 2] = ':';
        } else if (!line.empty() && line.find(kUnitName) == std::string::npos) {
            kept += line + "\n";
        }
    }
    return kept.empty() ? messages : kept.substr(0, kept.size() - 1);
}

const char* clientSuffix(bool perThreadStream) {
    return perThreadStream ? "-per-thread.client" : ".client";
}

/// What nvcc makes of the client's sources, of which "client.cpp" includes all that are C++. It is cached.
std::string compileFromClientFolder(const std::string& suffix, std::vector<std::string> words,
                                    const std::stop_token& stop) {
    const auto compile = [&] {
        const ScratchFolder scratch;
        std::string unit;
        for (const Resource& file : resources()) {
            if (file.path.starts_with(kClientFolder))
                scratch.write(file.path, file.contents);
            if (file.path.starts_with(kClientFolder) && file.path.ends_with(".cpp"))
                unit += includeLine(std::string(file.path));
        }
        scratch.write("client.cpp", unit);
        words.insert(words.end(), {"-o", "made"});
        if (const CommandResult result = runNvcc(words, scratch.path(), stop); !result.succeeded)
            throw Error(nvccStatus().path, "cannot compile Blockscope's CUDA runtime:\n" + result.output,
                        "Install the CUDA Toolkit 12 or 13, and a g++ that it supports.");
        return readWholeFile(scratch.path() / "made");
    };
    // Builds that start together need it only once, and so does a process that has no cache.
    static std::mutex mutex;
    static std::map<std::string, std::string> objects;
    const std::scoped_lock lock(mutex);
    const std::string name = toolchainFingerprint() + suffix;
    if (!objects.contains(name))
        objects.emplace(name, DiskCache::ofUser().text(name, compile));
    return objects.at(name);
}

} // namespace

NvccBuild::NvccBuild(BuildRecipe recipe, std::span<const UserFile> copies, std::stop_token stop)
    : m_recipe(std::move(recipe)), m_stop(std::move(stop)) {
    for (const UserFile& file : copies) {
        m_copied.insert(file.path);
        m_scratch.write(pathToRead(file.path),
                        "#line 1 " + inQuotes(file.path) + "\n" + decodeSource(file.bytes));
    }
}

std::optional<std::string> NvccBuild::compile() {
    m_scratch.write("host-flags", responseFileOf(hostCompilerWords()));
    // Only g++ has these options, and only g++ reads a spec file. Another host compiler does not optimize.
    const std::string& level = m_recipe.flags.hostLevel;
    m_scratch.write("host-specs", "*self_spec:\n+ " +
                                      std::string(level.empty() ? kDefaultLevelWords : level) + " " +
                                      std::string(kKeepLinesWords) + "\n");
    std::vector<std::optional<std::string>> failures(m_recipe.files.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t file = next++; file < failures.size(); file = next++)
            failures[file] = compileFile(file);
    };
    std::vector<std::future<void>> workers(
        std::min<std::size_t>(failures.size(), std::clamp(std::thread::hardware_concurrency(), 1U, 8U)));
    for (std::future<void>& worker : workers)
        worker = std::async(std::launch::async, work);
    for (std::future<void>& worker : workers)
        worker.get();
    const auto failure = std::ranges::find_if(failures, [](const auto& any) { return any.has_value(); });
    return failure == failures.end() ? std::nullopt : *failure;
}

std::vector<IncludedFile> NvccBuild::includedFiles() const {
    const std::string copyFolder = m_scratch.path() / "copies";
    std::vector<IncludedFile> files;
    for (std::size_t file = 0; file < m_recipe.files.size(); ++file) {
        // The device's pass and the host's may include different files.
        std::set<std::filesystem::path> outputs;
        std::error_code ignored;
        for (const auto& entry :
             std::filesystem::directory_iterator(m_scratch.path() / unitFolder(file), ignored))
            if (entry.path().extension() == ".ii" || entry.path().extension() == ".i")
                outputs.insert(entry.path());
        for (const std::filesystem::path& output : outputs)
            for (IncludedFile& included : includedFilesOf(readWholeFile(output))) {
                if (included.path.starts_with(copyFolder))
                    included.path.erase(0, copyFolder.size());
                if (included.path.starts_with('/'))
                    files.push_back(std::move(included));
            }
    }
    return files;
}

std::optional<RejectedPtx> NvccBuild::assemble() const {
    const std::string& target = m_recipe.flags.architecture;
    std::vector<std::string> words{"-cubin", "-Xptxas=-O0", "-w", "checked.ptx"};
    words.push_back("-arch=sm" + target.substr(target.find('_')));
    for (std::size_t file = 0; file < m_recipe.files.size(); ++file) {
        if (!isCuda(file))
            continue;
        std::string ptx =
            readWholeFile(m_scratch.path() / unitFolder(file) / (std::string(kUnitName) + ".ptx"));
        // ptxas cannot read a quote in a path the way that the compiler writes it.
        for (std::size_t at = 0; (at = ptx.find("\\\"", at)) != std::string::npos;)
            ptx.replace(at, 2, "\\042");
        m_scratch.write(unitFolder(file) + "/checked.ptx", ptx);
        if (const auto failure = failureOf(words, unitFolder(file)))
            return RejectedPtx{std::move(ptx), *failure};
    }
    return std::nullopt;
}

std::optional<std::string> NvccBuild::link(const std::string& clientObject) const {
    const NvccFlags& flags = m_recipe.flags;
    std::vector<std::string> linkerWords(kLinkerWords.begin(), kLinkerWords.end());
    linkerWords.insert(linkerWords.end(), flags.linkerWords.begin(), flags.linkerWords.end());
    for (const std::filesystem::path& folder : flags.libraryFolders)
        linkerWords.insert(linkerWords.end(),
                           {"-L" + folder.string(), "-Xlinker", "-rpath", "-Xlinker", folder});
    // The client comes first, so that its statics are made before the program's and outlive them.
    linkerWords.emplace_back("client.o");
    for (std::size_t file = 0; file < m_recipe.files.size(); ++file)
        linkerWords.push_back(unitFolder(file) + "/unit.o");
    for (const std::string& library : flags.libraries)
        linkerWords.push_back("-l" + library);
    linkerWords.insert(linkerWords.end(), {"-ldl", "-lrt"});
    m_scratch.write("client.o", clientObject);
    m_scratch.write("link-flags", responseFileOf(linkerWords));
    // nvcc knows the host compiler, and wants one input of its own.
    m_scratch.write("empty.a", "!<arch>\n");
    return failureOf({"-arch=" + flags.architecture, "-cudart=none", "--cudadevrt=none", "--no-device-link",
                      "-Xcompiler=@link-flags", "empty.a", "-o", executable().filename()},
                     "");
}

bool NvccBuild::isCuda(std::size_t file) const {
    return m_recipe.flags.allFilesAreCuda || isCudaFile(m_recipe.files[file].string());
}

std::optional<std::string> NvccBuild::compileFile(std::size_t file) const {
    const NvccFlags& flags = m_recipe.flags;
    const bool isC = m_recipe.files[file].extension() == ".c";
    const std::string unit = std::string(kUnitName) + (isCuda(file) ? ".cu" : isC ? ".c" : ".cpp");
    std::string text;
    for (const std::string& header : flags.firstIncludes)
        text += includeLine(pathToRead(header));
    m_scratch.write(unitFolder(file) + "/" + unit, text + includeLine(pathToRead(m_recipe.files[file])));

    std::vector<std::string> words{"-c",
                                   unit,
                                   "-o",
                                   "unit.o",
                                   "-arch=" + flags.architecture,
                                   "-Xcompiler=@../host-flags,-specs=../host-specs"};
    words.insert(words.end(), flags.nvccWords.begin(), flags.nvccWords.end());
    if (isCuda(file)) {
        words.insert(words.end(), kDeviceWords.begin(), kDeviceWords.end());
        if (flags.hostLevel.empty())
            words.insert(words.end(), kDefaultLevelCudaWords.begin(), kDefaultLevelCudaWords.end());
        words.insert(words.end(), {m_recipe.build == Build::Optimized ? "-lineinfo" : "-G", "--keep"});
    } else {
        words.emplace_back("-Xcompiler=-save-temps");
    }
    return failureOf(std::move(words), unitFolder(file));
}

std::optional<std::string> NvccBuild::failureOf(std::vector<std::string> nvccWords,
                                                const std::string& folder) const {
    const CommandResult result = runNvcc(std::move(nvccWords), m_scratch.path() / folder, m_stop);
    if (result.succeeded)
        return std::nullopt;
    std::string messages = result.output;
    const std::string copyFolder = m_scratch.path() / "copies";
    for (std::size_t at = 0; (at = messages.find(copyFolder, at)) != std::string::npos;)
        messages.erase(at, copyFolder.size());
    return withoutUnitLines(messages);
}

std::string NvccBuild::pathToRead(const std::string& path) const {
    if (!m_copied.contains(path))
        return path;
    return m_scratch.path() / "copies" / std::filesystem::path(path).lexically_normal().relative_path();
}

std::vector<std::string> NvccBuild::hostCompilerWords() const {
    const NvccFlags& flags = m_recipe.flags;
    std::vector<std::string> words(kHostWords.begin(), kHostWords.end());
    words.insert(words.end(), flags.hostCompilerWords.begin(), flags.hostCompilerWords.end());
    // A copy includes other copies where there are any, and else what lies beside its original.
    for (const std::string& path : m_copied)
        words.push_back("-iquote" + std::filesystem::path(path).parent_path().string());
    for (const std::filesystem::path& folder : flags.includeFolders) {
        if (!m_copied.empty())
            words.push_back("-I" + (m_scratch.path() / "copies" / folder.relative_path()).string());
        words.push_back("-I" + folder.string());
    }
    for (const std::filesystem::path& folder : flags.systemIncludeFolders)
        words.push_back("-isystem" + folder.string());
    for (const std::string& mapping : m_recipe.typedPaths)
        words.push_back("-fmacro-prefix-map=" + mapping);
    return words;
}

std::uint32_t countRegisters(const std::string& ptx, const std::string& kernel, std::uint32_t capability,
                             std::uint32_t mostRegisters) {
    const auto numberAfter = [](const std::string& text, std::string_view lead) {
        const std::size_t at = text.rfind(lead);
        return static_cast<std::uint32_t>(
            at == std::string::npos ? 0 : std::strtoul(text.c_str() + at + lead.size(), nullptr, 10));
    };
    std::vector<std::string> words{
        "-cubin", "-w", "-Xptxas=-v,--options-file=entry", "counted.ptx",
        "-arch=sm_" + std::to_string(std::max(capability, numberAfter(ptx, "\n.target sm_")))};
    if (mostRegisters > 0)
        words.push_back("-maxrregcount=" + std::to_string(mostRegisters));
    std::vector<std::string> key = words;
    key.insert(key.end(), {nvccStatus().version, kernel, ptx});
    const std::string report = DiskCache::ofUser().text(hashOf(key) + ".registers", [&] {
        const ScratchFolder scratch;
        scratch.write("counted.ptx", ptx);
        scratch.write("entry", "-e " + kernel + "\n");
        return runNvcc(words, scratch.path(), {}).output;
    });
    return numberAfter(report, ": Used ");
}

std::string toolchainFingerprint() {
    std::vector<std::string> parts{BLOCKSCOPE_VERSION, nvccStatus().version, std::string(kKeepLinesWords),
                                   std::string(kDefaultLevelWords)};
    for (const std::filesystem::path& tool : {nvccStatus().path, findInPath("gcc"), findInPath("g++")})
        parts.insert(parts.end(), {tool, stampOf(tool)});
    for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "NVCC_CCBIN",
                             "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
        const char* value = std::getenv(name);
        parts.emplace_back(value == nullptr ? "" : value);
    }
    const auto add = [&parts](const auto&... lists) {
        (parts.insert(parts.end(), lists.begin(), lists.end()), ...);
    };
    add(kHostWords, kDefaultLevelCudaWords, kDeviceWords, kLinkerWords, kClientWords);
    for (const Resource& file : resources())
        if (file.path.starts_with(kClientFolder))
            parts.insert(parts.end(), {std::string(file.path), std::string(file.contents)});
    return hashOf(parts);
}

std::string compileClient(bool perThreadStream, const std::stop_token& stop) {
    std::vector<std::string> words{"-c", "client.cpp"};
    words.insert(words.end(), kClientWords.begin(), kClientWords.end());
    if (perThreadStream)
        words.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM");
    return compileFromClientFolder(clientSuffix(perThreadStream), words, stop);
}

void shareClient(const DiskCache& cache, bool perThreadStream, const std::stop_token& stop) {
    std::ignore = cache.text(toolchainFingerprint() + clientSuffix(perThreadStream),
                             [&] { return compileClient(perThreadStream, stop); });
}

} // namespace blockscope
