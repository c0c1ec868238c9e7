#include "gpu/serve/remote/packing.h"

#include "gpu/compile/nvcc_flags.h"
#include "gpu/platform/confined_path.h"
#include "gpu/platform/whole_file.h"
#include "gpu/scenario/scenario.h"
#include "gpu/scenario/scenario_folder.h"
#include "gpu/scenario/scenario_ptx.h"
#include "gpu/source/includes.h"
#include "gpu/source/source_scan.h"
#include "gpu/support/base64.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <array>
#include <regex>
#include <set>

namespace blockscope {
namespace {

using LocalPath = std::filesystem::path;

constexpr std::size_t kMostBundleFiles = 5000;

bool isLocalFile(const LocalPath& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
}

bool isLocalFolder(const LocalPath& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

std::string bundlePathOf(const LocalPath& path) {
    const LocalPath normal = std::filesystem::absolute(path).lexically_normal();
    return normal.has_filename() ? normal : normal.parent_path();
}

/// The server has its own, which fit its compiler.
bool holdsSystemHeaders(const LocalPath& folder) {
    const std::string path = bundlePathOf(folder) + "/";
    return path.starts_with("/usr/include/") || path.starts_with("/usr/local/cuda") ||
           isLocalFile(folder / "cuda_runtime.h");
}

class BundlePacker {
public:
    /// False if it was there already.
    bool addFile(const LocalPath& path) {
        const std::string name = bundlePathOf(path);
        addFolder(std::filesystem::absolute(path).parent_path());
        std::error_code unreadable;
        if (const auto [first, isNew] = m_origins.emplace(name, path); !isNew) {
            if (!std::filesystem::equivalent(first->second, path, unreadable))
                throw Error(path,
                            "a link leads this path and " + first->second.string() +
                                " to two files that would be one on the server",
                            "Name them without a '..' after the link.");
            return false;
        }
        const std::uintmax_t size = std::filesystem::file_size(path, unreadable);
        count(path, unreadable ? 0 : size);
        m_bundle.contents[name] = toBase64(readWholeFile(path));
        return true;
    }

    void addFolder(const LocalPath& path) {
        // "a/../b" leads nowhere without a.
        LocalPath prefix;
        for (const LocalPath& part : std::filesystem::absolute(path)) {
            if (part == "..")
                m_folders.insert(bundlePathOf(prefix));
            prefix /= part;
        }
        m_folders.insert(bundlePathOf(prefix));
    }

    void addTree(const LocalPath& path) {
        if (!isLocalFolder(path)) {
            addFile(path);
            return;
        }
        addFolder(path);
        m_bundle.trees.push_back(bundlePathOf(path));
        std::error_code problem;
        constexpr auto kFollowLinks = std::filesystem::directory_options::follow_directory_symlink;
        for (std::filesystem::recursive_directory_iterator entry(path, kFollowLinks, problem), end;
             !problem && entry != end; entry.increment(problem)) {
            // Links may lead in a circle.
            count(entry->path(), 0);
            if (isLocalFile(entry->path()))
                addFile(entry->path());
            else if (isLocalFolder(entry->path()))
                addFolder(entry->path());
        }
        if (problem)
            throw Error(path, "cannot read the folder: " + problem.message(), "Check its permissions.");
    }

    [[nodiscard]] bool hasRoomFor(const LocalPath& file) const {
        std::error_code unreadable;
        return std::filesystem::file_size(file, unreadable) <= kMostBundleBytes - m_bytes;
    }

    void addInput(const std::string& input) {
        count("standard input", input.size());
        m_bundle.input = toBase64(input);
    }

    [[nodiscard]] std::optional<FileBundle> finish() {
        if (m_bundle.contents.empty())
            return std::nullopt;
        m_bundle.here = bundlePathOf(".");
        m_bundle.folders.assign(m_folders.begin(), m_folders.end());
        return std::move(m_bundle);
    }

private:
    void count(const std::string& name, std::uint64_t bytes) {
        m_bytes += bytes;
        if (m_bytes > kMostBundleBytes ||
            std::max(m_bundle.contents.size(), m_folders.size()) >= kMostBundleFiles)
            throw Error(name,
                        "with this, more than " + std::to_string(kMostBundleBytes >> 20) + " MB or " +
                            counted(kMostBundleFiles, "file") + " would go to the server",
                        "Use less input, or keep it on the server and name it by its absolute path there.");
    }

    FileBundle m_bundle;
    std::set<std::string> m_folders;
    /// By path in the bundle.
    std::map<std::string, LocalPath> m_origins;
    std::uint64_t m_bytes = 0;
};

/// What a program's sources say of the files and the input that it needs.
class ProgramScan {
public:
    explicit ProgramScan(const RunRequest& request) {
        const NvccFlags flags = readNvccFlags(request.program.compilerFlags);
        for (const auto* list : {&flags.includeFolders, &flags.systemIncludeFolders})
            for (const LocalPath& folder : *list)
                if (isLocalFolder(folder) && !holdsSystemHeaders(folder))
                    sources.folders.push_back(folder);
        sources.files.emplace_back(request.target);
        sources.files.insert(sources.files.end(), request.program.sources.begin(),
                             request.program.sources.end());
        for (const std::string& name : flags.firstIncludes)
            sources.addHeader(name, ".");
        for (const std::string& flag : request.program.compilerFlags)
            for (const std::string& name : scanText(flag))
                sources.addHeader(name, LocalPath(request.target).parent_path());
        sources.follow(kMostBundleFiles, [this](std::string_view text) { return scanText(text); });
    }

    IncludeSearch sources;
    /// The strings in them that could be relative paths.
    std::set<std::string> literals;
    bool readsInput = false;

private:
    /// Returns the names of the headers to send. One with an absolute name is the server's own.
    std::vector<std::string> scanText(std::string_view text) {
        constexpr std::array kInputWords{"stdin", "scanf", "getchar",      "getchar_unlocked", "gets",
                                         "cin",   "wcin",  "STDIN_FILENO", "\"/dev/stdin\"",   "read"};
        std::vector<std::string> headers = includedNames(text);
        std::erase_if(headers, [](const std::string& name) { return name.starts_with('/'); });
        for (const SourceToken& token : scanSource(text)) {
            readsInput = readsInput || std::ranges::count(kInputWords, token.text) > 0;
            if (token.text.size() < 3 || !token.text.starts_with('"') || token.text[1] == '/')
                continue;
            const std::string literal(token.text.substr(1, token.text.size() - 2));
            literals.insert(literal);
            // A macro may hold a header's name.
            if (isHeaderFile(literal))
                headers.push_back(literal);
        }
        return headers;
    }
};

/// True if `path` lies in `folder` once links are followed, and nothing on the way there is hidden.
bool liesOpenlyIn(const LocalPath& path, const LocalPath& folder) {
    const std::optional<LocalPath> within = pathWithin(folder, path);
    return within && std::ranges::none_of(*within, [](const LocalPath& part) {
               return part != "." && part.string().starts_with('.');
           });
}

/// Adds the file that the program may open by `name`, or else the folder in which it may make one.
void packNamedData(BundlePacker& packer, const LocalPath& workingFolder, const LocalPath& name) {
    const LocalPath path = workingFolder / name;
    if (isLocalFile(path))
        packer.addFile(path);
    else if (name.is_relative() && isLocalFolder(path))
        packer.addFolder(path);
    else if (name.is_relative() && isLocalFolder(path.parent_path()))
        packer.addFolder(path.parent_path());
}

void packProgram(BundlePacker& packer, const RunRequest& request) {
    const ProgramScan scan(request);
    for (const LocalPath& file : scan.sources.files)
        packer.addFile(file);
    for (const LocalPath& folder : scan.sources.folders)
        packer.addFolder(folder);

    const LocalPath workingFolder =
        std::filesystem::current_path() / request.program.workingDirectory.value_or("");
    if (isLocalFolder(workingFolder))
        packer.addFolder(workingFolder);
    const auto isTooLarge = [&](const LocalPath& path) {
        return isLocalFile(path) && !packer.hasRoomFor(path);
    };
    const auto packArgument = [&](const LocalPath& name) {
        // The server may see the same file, as a cluster does.
        if (name.is_relative() || !isTooLarge(name))
            packNamedData(packer, workingFolder, name);
    };
    for (const std::string& argument : request.program.arguments) {
        packArgument(argument);
        if (const std::size_t equals = argument.find('='); equals != std::string::npos)
            packArgument(argument.substr(equals + 1));
    }
    // The user has typed the arguments, but a string is the author's word, and may name an old output.
    const LocalPath sourceFolder = std::filesystem::absolute(request.target).parent_path();
    for (const std::string& literal : scan.literals) {
        const LocalPath path = workingFolder / literal;
        if (isTooLarge(path))
            packer.addFolder(path.parent_path());
        else if (!isLocalFile(path) || liesOpenlyIn(path, workingFolder) || liesOpenlyIn(path, sourceFolder))
            packNamedData(packer, workingFolder, literal);
    }
    if (request.program.input)
        packer.addInput(*request.program.input);
}

void packScenario(BundlePacker& packer, const std::string& target) {
    const auto scenario = loadScenario(target);
    if (std::ranges::count(builtInScenarios(), scenario) > 0)
        return;
    const LocalPath path = isLocalFolder(target) ? LocalPath(target) : LocalPath(target).parent_path();
    const ScenarioFolder folder = ScenarioFolder::onDisk(path.empty() ? "." : path);
    const std::string description = folder.read(folder.spellingOf(kScenarioFile));
    const std::regex fileKey(R"(\bfile["']?[ \t]*=[ \t]*["']{1,3}([^"'\n]{1,255})["'])");
    std::set<std::string> loaded;
    for (std::sregex_iterator each(description.begin(), description.end(), fileKey), end; each != end; ++each)
        loaded.insert(each->str(1));
    for (const std::string& name : folder.names())
        if (isScenarioFile(name) || name == folder.spellingOf(kExplanationFile) ||
            name == scenario->source.name || name == storedPtxName(Build::Optimized) ||
            name == storedPtxName(Build::AsWritten) ||
            std::ranges::count(scenario->headers, name, &SourceFile::name) > 0 || loaded.contains(name))
            packer.addFile(folder.pathOf(name));
}

} // namespace

std::optional<FileBundle> packFiles(const RunRequest& request, std::span<const std::string> extraPaths) {
    BundlePacker packer;
    if (request.isProgram()) {
        packProgram(packer, request);
        for (const std::string& path : extraPaths)
            packer.addTree(path);
    } else {
        packScenario(packer, request.target);
    }
    if (request.deviceModel && request.deviceModel->ends_with(".toml"))
        packer.addFile(*request.deviceModel);
    return packer.finish();
}

bool mayReadStandardInput(const RunRequest& request) {
    return ProgramScan(request).readsInput;
}

} // namespace blockscope
