#include "gpu/scenario/inference/kernel_file.h"

#include "gpu/compile/absent_headers.h"
#include "gpu/compile/compiler.h"
#include "gpu/formats/toml_fields.h"
#include "gpu/platform/file_status.h"
#include "gpu/platform/text_encoding.h"
#include "gpu/platform/whole_file.h"
#include "gpu/scenario/inference/matched_arguments.h"
#include "gpu/scenario/inference/missing_names.h"
#include "gpu/scenario/inference/scenario_text.h"
#include "gpu/scenario/real_choices.h"
#include "gpu/scenario/scenario_folder.h"
#include "gpu/source/includes.h"
#include "gpu/support/file_kinds.h"
#include "gpu/support/text_layout.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <regex>

namespace blockscope {
namespace {

using indexing::KernelGuess;

constexpr std::size_t kMostKernelsInAFile = 100;
constexpr std::size_t kMostKernelHeaders = 200;
constexpr std::uint64_t kMostKernelFileBytes = kMiB;
constexpr std::size_t kInferencesKept = 4;

/// The file, and then the headers that it includes, by the names that it uses for them.
std::vector<SourceFile> kernelSourcesOf(const std::filesystem::path& path, const KernelFile& file,
                                        const std::map<std::string, std::string>& edits) {
    std::vector<SourceFile> sources;
    std::vector<std::filesystem::path> places;
    const auto add = [&](const std::string& name, const std::filesystem::path& place) {
        const auto edit = edits.find(name);
        sources.push_back({name, edit != edits.end()
                                     ? withUnixLineEnds(edit->second)
                                     : decodeSource(readFileUpTo(place, kMostKernelFileBytes))});
        places.push_back(place);
    };
    add(path.filename(), path);
    for (std::size_t i = 0; i < sources.size() && sources.size() < kMostKernelHeaders; ++i)
        for (const std::string& name : includedNames(sources[i].text)) {
            IncludeSearch search{.folders = file.includeFolders};
            search.addHeader(name, places[i].parent_path());
            if (!search.files.empty() && !name.starts_with('/') &&
                std::ranges::count(sources, name, &SourceFile::name) == 0)
                add(name, search.files.front());
        }
    return sources;
}

/// With a last header for what they lack.
std::vector<SourceFile> completed(std::vector<SourceFile> sources, const KernelFile& file) {
    const std::string name = guessedHeaderOf(sources.front().name);
    const std::string guessed = indexing::guessedDeclarations(sources, file.macros, file.choices);
    if (!guessed.empty())
        sources.push_back({name, "// Guesses for what " + sources.front().name +
                                     " uses and does not declare.\n" + guessed});
    return sources;
}

/// The guesses for the kernels of one file.
struct FileGuesses {
    std::vector<std::string> names;
    std::map<std::string, KernelGuess> kernels;
    std::map<std::string, Error> refused;

    FileGuesses(const std::vector<SourceFile>& sources, const KernelFile& file) {
        const indexing::KernelSource source(sources, file.macros);
        names = source.kernels();
        if (names.empty()) {
            // A missing brace hides a kernel, and the compiler can say where.
            if (compilerStatus().available && definesKernel(sources.front().text))
                static_cast<void>(
                    compileToPtx(sources.front(), Build::Optimized, std::span(sources).subspan(1)));
            throw Error(sources.front().name, "has no kernel and no main()",
                        "Add a __global__ function, or name it beside the file that has main().");
        }
        if (names.size() > kMostKernelsInAFile)
            throw Error(sources.front().name, "has over " + std::to_string(kMostKernelsInAFile) + " kernels",
                        "Split the file.");
        for (const std::string& name : names)
            try {
                kernels.emplace(name, source.guess(name, file.choices));
            } catch (const Error& error) {
                refused.emplace(name, error);
            }
        // Kernels with the same arguments are versions of one another, and get the same data.
        for (auto& [name, kernel] : kernels)
            if (const KernelGuess* model = modelFor(kernel))
                shareSizes(kernel, KernelGuess(*model));
    }

    [[nodiscard]] const KernelGuess& at(const std::string& name, const std::string& where) const {
        if (const auto error = refused.find(name); error != refused.end())
            throw Error(error->second);
        if (!kernels.contains(name))
            throw unknownName(where, "kernel", name, names);
        return kernels.at(name);
    }

private:
    [[nodiscard]] const KernelGuess* modelFor(const KernelGuess& kernel) const {
        const KernelGuess* model = nullptr;
        for (const std::string& name : names)
            if (const auto other = kernels.find(name);
                other != kernels.end() &&
                std::ranges::equal(kernel.inputs, other->second.inputs, {}, &indexing::KernelInput::name,
                                   &indexing::KernelInput::name) &&
                (model == nullptr || (other->second.isStrict && !model->isStrict)))
                model = &other->second;
        return model;
    }
};

/// All that a scenario is inferred from, but the .npy files.
struct InferenceInputs {
    std::vector<SourceFile> sources;
    std::vector<SourceFile> referenceSources;

    explicit InferenceInputs(const KernelFile& file) : sources(kernelSourcesOf(file.path, file, file.edits)) {
        if (isCudaFile(file.reference))
            referenceSources = kernelSourcesOf(file.reference, file, {});
        for (const auto& [name, text] : file.edits)
            if (std::ranges::count(sources, name, &SourceFile::name) == 0 && !isHeaderFile(name))
                throw unknownName(file.path, "source file", name, namesIn(sources, &SourceFile::name));
    }

    bool operator==(const InferenceInputs&) const = default;
};

/// The scenario's folder, and what its scenario.toml cannot say.
struct Inference {
    std::map<std::string, std::string> files;
    std::map<std::string, indexing::VariantText> variants;
    std::map<std::string, Error> refused;
    /// The floating-point macros that the user has set.
    RealValues reals;

    Inference(const KernelFile& file, InferenceInputs inputs, const NamedValues& defaults) {
        inputs.sources = completed(std::move(inputs.sources), file);
        const FileGuesses own(inputs.sources, file);
        const std::string& name = inputs.sources.front().name;
        const std::string wanted = file.kernel.value_or(own.names.front());
        static_cast<void>(own.at(wanted, name));
        refused = own.refused;
        std::string toml = "format = 1\nsource = " + tomlfields::quoted(name) + "\n";
        for (const SourceFile& source : inputs.sources) {
            files[source.name] = source.text;
            reals.merge(chosenReals(realMacros(source.text), file.choices));
        }
        std::optional<FileGuesses> other;
        if (!inputs.referenceSources.empty()) {
            if (std::string& theirs = inputs.referenceSources.front().name; files.contains(theirs))
                theirs.insert(0, "reference-");
            inputs.referenceSources = completed(std::move(inputs.referenceSources), file);
            other.emplace(inputs.referenceSources, file);
            addReference(inputs.referenceSources);
            toml += "reference_source = " + tomlfields::quoted(inputs.referenceSources.front().name) + "\n";
        }
        for (const std::string& id : own.names) {
            if (refused.contains(id))
                continue;
            KernelGuess kernel = own.kernels.at(id);
            const KernelGuess* reference =
                other ? &other->at(other->kernels.contains(id) ? id : other->names.front(), file.reference)
                : file.reference.empty() ? nullptr
                                         : &own.at(file.reference, "--reference");
            if (reference != nullptr)
                shareSizes(kernel, *reference);
            indexing::Choices choices{file.choices, defaults};
            for (const auto& whole : file.parameters)
                if (kernel.reals.contains(whole.first) || kernel.realMacros.contains(whole.first))
                    choices.numbers.insert(whole);
            toml += variants.emplace(id, textOf(kernel, reference, choices, id == wanted)).first->second.toml;
            for (const auto& [stored, path] : variants[id].arrayFiles)
                if (!files.contains(stored))
                    files[stored] = readFileUpTo(path, kGiB + kMiB);
        }
        files[kScenarioFile] = toml;
    }

private:
    /// Choices and the reference are meant for the wanted kernel, and the others take what suits them.
    static indexing::VariantText textOf(const KernelGuess& kernel, const KernelGuess* reference,
                                        indexing::Choices choices, bool isWanted) {
        if (isWanted)
            return variantText(kernel, reference, choices);
        std::erase_if(choices.texts, [](const auto& choice) { return choice.second.ends_with(".npy"); });
        std::erase_if(choices.numbers, [](const auto& number) {
            return number.first.starts_with("grid.") || number.first.starts_with("block.");
        });
        try {
            return variantText(kernel, reference, choices);
        } catch (const Error&) {
            return variantText(kernel, nullptr, {});
        }
    }

    void addReference(const std::vector<SourceFile>& sources) {
        for (const SourceFile& header : sources)
            if (files.try_emplace(header.name, header.text).first->second != header.text)
                throw Error("--reference", "it and the kernel include different files called " + header.name,
                            "Rename one of them.");
    }
};

std::string remarksOn(std::span<const SourceFile> sources, const std::map<std::string, std::string>& files) {
    const SourceFile& source = sources.front();
    std::string text;
    if (const auto header = files.find(guessedHeaderOf(source.name)); header != files.end()) {
        // A slider shows the value of a number, and a list that of a type.
        static const std::regex kShownElsewhere(R"((?:const \w+|using) (\w+) = (?:[-.\d]+|[a-z ]+|1e30))");
        std::vector<std::string> items;
        for (std::string_view line : textLines(header->second))
            if (!line.empty() && !line.starts_with("//")) {
                const std::string item(line.substr(0, line.size() - (line.ends_with(';') ? 1 : 0)));
                std::smatch name;
                items.push_back(std::regex_match(item, name, kShownElsewhere) ? name[1].str()
                                                                              : "`" + item + "`");
            }
        text = "What the file does not declare is guessed: " + listed(items) + ".";
    }
    if (const std::vector<std::string> missing = missingHeadersOf(sources); !missing.empty())
        text.insert(0, "It was compiled without " + listedFew(missing) + ", which cannot be found. ");
    if (source.text.find("<<<") != std::string::npos)
        text.insert(
            0, "The file's host code was not run, so a mistake in its own launch or copies does not show. ");
    return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::shared_ptr<const Scenario> scenarioInferredFrom(const KernelFile& file, const InferenceInputs& inputs) {
    Inference inference(file, inputs, {});
    const std::string remarks = remarksOn(inputs.sources, inference.files);
    const std::shared_ptr<Scenario> scenario =
        readScenario(ScenarioFolder::inferred(file.path.filename(), std::move(inference.files)));
    scenario->realMacros = std::move(inference.reals);
    scenario->refusedKernels = std::move(inference.refused);
    for (const SourceFile& header : std::span(inputs.sources).subspan(1))
        if (!isHeaderFile(header.name))
            scenario->headers.push_back(header);
    for (Variant& variant : scenario->variants) {
        indexing::VariantText& text = inference.variants[variant.id];
        variant.guesses = std::move(text.guesses);
        variant.explanation = remarks;
        for (Parameter& parameter : variant.parameters)
            parameter.isGuess = std::ranges::count(text.guessedSliders, parameter.id) > 0;
    }
    return scenario;
}

} // namespace

std::shared_ptr<const Scenario> inferScenario(const KernelFile& file) {
    struct Kept {
        KernelFile file;
        InferenceInputs inputs;
        std::vector<FileStatus> arrayFiles;
        std::shared_ptr<const Scenario> scenario;
    };
    static std::mutex mutex;
    static std::list<Kept> kept;

    Kept wanted{file, InferenceInputs(file)};
    for (const auto& [key, value] : file.choices)
        if (value.ends_with(".npy"))
            wanted.arrayFiles.push_back(statusOf(value));
    // A slider's value changes nothing here, though that it is set may.
    for (auto& parameter : wanted.file.parameters)
        parameter.second = 0;
    const std::scoped_lock lock(mutex);
    for (const Kept& each : kept)
        if (each.file == wanted.file && each.inputs == wanted.inputs && each.arrayFiles == wanted.arrayFiles)
            return each.scenario;
    wanted.scenario = scenarioInferredFrom(wanted.file, wanted.inputs);
    if (kept.size() == kInferencesKept)
        kept.pop_back();
    return kept.emplace_front(std::move(wanted)).scenario;
}

std::vector<std::string> kernelNamesOf(const KernelFile& file) {
    return FileGuesses(kernelSourcesOf(file.path, file, file.edits), file).names;
}

std::map<std::string, std::string> scenarioFilesOf(const KernelFile& file) {
    const InferenceInputs inputs(file);
    for (const auto* sources : {&inputs.sources, &inputs.referenceSources})
        for (std::size_t i = 1; i < sources->size(); ++i)
            if (const std::string& name = (*sources)[i].name;
                name.find('/') != std::string::npos || !isHeaderFile(name))
                throw Error(file.path,
                            "it includes " + name + ", and a scenario has only the headers in its own folder",
                            "Put that file beside this one, with a name that ends in .h or .cuh.");
    Inference inference(file, inputs, file.parameters);
    for (auto& [name, text] : inference.files)
        if (isCudaFile(name) || isHeaderFile(name))
            text = withMacroValues(text, {}, inference.reals);
    return std::move(inference.files);
}

} // namespace blockscope
