#include "gpu/compile/client_build.h"

#include "gpu/compile/nvcc_command.h"
#include "gpu/compile/nvidia_libraries.h"
#include "gpu/compile/toolkit.h"
#include "gpu/platform/this_process.h"
#include "gpu/platform/whole_file.h"
#include "gpu/support/error.h"
#include "gpu/support/resources.h"

#include <algorithm>
#include <array>
#include <future>
#include <map>
#include <mutex>

namespace blockscope {
namespace {

constexpr std::array kClientWords{
    "-c",         "client.cpp", "-o", "made",
    "-std=c++17", "-I.",        "-w", "-Xcompiler=-Og,-pthread,-ffunction-sections,-fPIC"};
/// Each file that is compiled with -rdc calls a function of its own whose name starts so. nvcc would define
/// them in its device link.
constexpr std::string_view kRegisterLinked = "__cudaRegisterLinkedBinary";

/// Those of one of the client's subfolders, or of its top folder if `library` is empty.
std::vector<std::string> clientSourcesOf(std::string_view library) {
    const std::string folder = std::string(kClientFolder).append(library) + (library.empty() ? "" : "/");
    std::vector<std::string> paths;
    for (const Resource& file : resources())
        if (file.path.starts_with(folder) && file.path.ends_with(".cpp") &&
            file.path.find('/', folder.size()) == std::string_view::npos)
            paths.emplace_back(file.path);
    return paths;
}

std::vector<std::string> clientWords(bool perThreadStream) {
    std::vector<std::string> words(kClientWords.begin(), kClientWords.end());
    if (perThreadStream)
        words.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM");
    return words;
}

std::string cachedNameOf(std::string_view library, bool perThreadStream) {
    std::vector<std::string> parts = clientWords(perThreadStream);
    parts.insert(parts.end(), {toolchainFingerprint(), std::string(library)});
    return hashOf(parts) + ".client";
}

void writeClientSources(const ScratchFolder& scratch) {
    for (const Resource& file : resources())
        if (file.path.starts_with(kClientFolder))
            scratch.write(file.path, file.contents);
}

/// The contents of the file "made".
std::string madeByNvcc(std::vector<std::string> words, const ScratchFolder& scratch,
                       const std::stop_token& stop) {
    if (const CommandResult result = runNvcc(std::move(words), scratch.path(), stop); !result.succeeded)
        throw Error(nvccStatus().path, "cannot compile Blockscope's CUDA runtime:\n" + result.output,
                    "Install the CUDA Toolkit 12 or 13, and a g++ that it supports.");
    return readWholeFile(scratch.path() / "made");
}

std::string compileStandIn(std::string_view library, bool perThreadStream, const std::stop_token& stop) {
    const std::string name = cachedNameOf(library, perThreadStream);
    const auto compile = [&] {
        // Blockscope's own build leaves the runtime there, for the toolkit that it found.
        const auto built = std::filesystem::path(ownExecutable()).parent_path() / "cache";
        if (std::optional<std::string> object = DiskCache::ofUserIn(built).read(name))
            return std::move(*object);
        const ScratchFolder scratch;
        writeClientSources(scratch);
        std::string unit;
        for (const std::string& path : clientSourcesOf(library))
            unit += includeLine(path);
        scratch.write("client.cpp", unit);
        return madeByNvcc(clientWords(perThreadStream), scratch, stop);
    };
    // Builds that start together need it only once, and so does a process that has no cache.
    struct Object {
        std::mutex mutex;
        std::string contents;
    };
    static std::mutex mutex;
    static std::map<std::string, Object> objects;
    std::unique_lock lock(mutex);
    Object& object = objects[name];
    lock.unlock();
    const std::scoped_lock own(object.mutex);
    if (object.contents.empty())
        object.contents = DiskCache::ofUser().text(name, compile);
    return object.contents;
}

/// The subfolders that a function needs if the top folder lacks it.
std::vector<std::string_view> foldersFor(const std::string& function) {
    if (const std::optional<NvidiaLibrary> library = nvidiaLibraryDefining(function)) {
        if (library->fileStart == "cuda")
            return {"cuda", "graphs", "textures"};
        return {library->fileStart};
    }
    if (function.starts_with("__cuda"))
        return {};
    const auto has = [&function](const char* piece) { return function.find(piece) != std::string::npos; };
    return {std::ranges::any_of(std::array{"Array", "Texture", "Surface", "Channel"}, has) ? "textures"
                                                                                           : "graphs"};
}

/// Without the suffixes that the toolkit's macros add for versions and per-thread streams.
std::string asCalled(std::string name) {
    for (const std::string_view suffix : {"_ptsz", "_ptds", "_v2", "_v3"})
        if (name.ends_with(suffix))
            name.erase(name.size() - suffix.size());
    return name;
}

/// The problem and the next step, for a function that the client lacks.
std::pair<std::string, std::string> refusalOfCall(const std::string& symbol, bool perThreadStream) {
    const auto has = [&symbol](const char* piece) { return symbol.find(piece) != std::string::npos; };
    const std::optional<NvidiaLibrary> library = nvidiaLibraryDefining(symbol);
    const std::string title(library ? library->title : "the CUDA runtime");
    if (library && clientSourcesOf(library->fileStart).empty())
        return {title + " is not supported", std::string(library->nextStep)};
    if (has("Graphics") || has("GL"))
        return {"sharing memory with graphics APIs is not supported",
                "Use memory from cudaMalloc, and copy the result to the host."};
    if (has("Ipc") || has("ShareableHandle"))
        return {"sharing memory between processes (IPC) is not supported", "Do the work in one process."};
    if (!perThreadStream && (has("_ptsz") || has("_ptds")))
        return {"per-thread default streams that a file turns on by itself are not supported",
                "Give --default-stream=per-thread."};
    return {"this call of " + title + " is not supported", "Leave it out, or use another in its place."};
}

/// Weak, so that whatever the client defines takes their place.
std::string stubsFor(std::span<const std::string> functions, bool perThreadStream) {
    const auto registers = [](const std::string& name) { return name.starts_with(kRegisterLinked); };
    std::string text = "extern \"C\" {\n"
                       "void blockscopeStopAsUnsupported(const char*, const char*, const char*);\n"
                       "void blockscopeRegisterLinked(void*, void*, unsigned);\n";
    for (const std::string& name : functions) {
        const auto [problem, nextStep] = refusalOfCall(name, perThreadStream);
        text += "__attribute__((weak)) void " + name + "(void* a, void* b) { " +
                (registers(name) ? "blockscopeRegisterLinked(a, b, " +
                                       std::to_string(std::ranges::count_if(functions, registers))
                                 : "blockscopeStopAsUnsupported(" + inQuotes(problem) + ", " +
                                       inQuotes(nextStep) + ", " + inQuotes(asCalled(name))) +
                "); }\n";
    }
    return text + "}\n";
}

} // namespace

std::string compileClient(bool perThreadStream, const std::stop_token& stop) {
    return compileStandIn("", perThreadStream, stop);
}

void shareClient(const DiskCache& cache, bool perThreadStream, const std::stop_token& stop) {
    std::ignore =
        cache.text(cachedNameOf("", perThreadStream), [&] { return compileClient(perThreadStream, stop); });
}

std::string compileDeviceRuntime() {
    return DiskCache::ofUser().text(cachedNameOf("device", false), [] {
        const ScratchFolder scratch;
        writeClientSources(scratch);
        std::string ptx = madeByNvcc({"-ptx", "-rdc=true", "-arch=compute_75", "-std=c++17", "-w", "-I.",
                                      "-o", "made", std::string(kClientFolder) + "device/device_runtime.cu"},
                                     scratch, {});
        constexpr std::string_view kOwnLead = "standInCdp";
        for (std::size_t at = 0; (at = ptx.find(kOwnLead, at)) != std::string::npos;)
            ptx.replace(at, kOwnLead.size(), "__cudaCDP2");
        return ptx;
    });
}

bool isNvidiaFunction(std::string_view symbol) {
    // They are C's, whose names come without parameters.
    return std::ranges::all_of(
               symbol, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }) &&
           (nvidiaLibraryDefining(symbol) || symbol.starts_with("__cuda") ||
            (symbol.starts_with("cuda") && symbol.size() > 4 && std::isupper(symbol[4]) != 0));
}

std::vector<std::string> writeStandIns(const ScratchFolder& scratch, std::span<const std::string> functions,
                                       bool perThreadStream, const std::stop_token& stop) {
    std::map<std::string_view, std::future<std::string>> objects;
    for (const std::string& name : functions)
        for (const std::string_view folder : foldersFor(name))
            if (!objects.contains(folder) && !clientSourcesOf(folder).empty())
                objects[folder] =
                    std::async(std::launch::async, compileStandIn, folder, perThreadStream, stop);
    std::vector<std::string> files;
    for (auto& [folder, object] : objects)
        scratch.write(files.emplace_back(std::string(folder) + ".o"), object.get());
    scratch.write(files.emplace_back("stubs.cpp"), stubsFor(functions, perThreadStream));
    return files;
}

std::string linkClientLibrary(std::span<const std::string> functions, bool perThreadStream,
                              std::vector<std::string> hostWords, const std::stop_token& stop,
                              const std::string& versionScript) {
    std::vector<std::string> key = hostWords;
    key.insert(key.end(),
               {cachedNameOf("", perThreadStream), stubsFor(functions, perThreadStream), versionScript});
    return DiskCache::ofUser().text(hashOf(key) + ".library", [&] {
        const ScratchFolder scratch;
        std::future client = std::async(std::launch::async, compileClient, perThreadStream, stop);
        if (!versionScript.empty()) {
            scratch.write("versions", versionScript);
            hostWords.emplace_back("-Wl,--version-script=versions");
        }
        hostWords.insert(hostWords.end(), {"-shared", "-fPIC", "-pthread", "client.o"});
        std::ranges::move(writeStandIns(scratch, functions, perThreadStream, stop),
                          std::back_inserter(hostWords));
        scratch.write("client.o", client.get());
        hostWords.insert(hostWords.end(), {"-ldl", "-lrt"});
        return madeByNvcc(linkWords(scratch, hostWords, "made"), scratch, stop);
    });
}

} // namespace blockscope
