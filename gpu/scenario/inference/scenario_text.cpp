#include "gpu/scenario/inference/scenario_text.h"

#include "gpu/formats/npy.h"
#include "gpu/formats/toml_fields.h"
#include "gpu/platform/whole_file.h"
#include "gpu/scenario/inference/matched_arguments.h"
#include "gpu/scenario/real_choices.h"
#include "gpu/scenario/slider_range.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <numeric>
#include <set>
#include <utility>

namespace blockscope::indexing {
namespace {

using SliderKind = KernelGuess::Slider::Kind;

std::string expressionToml(const std::string& text) {
    return isWholeNumber(text) ? text : tomlfields::quoted(text);
}

std::string listToml(std::vector<std::string> expressions) {
    std::ranges::transform(expressions, expressions.begin(), expressionToml);
    return tomlfields::joined(expressions, "[", "]");
}

class VariantWriter {
public:
    VariantWriter(KernelGuess kernel, const Choices& choices)
        : m_kernel(std::move(kernel)), m_choices(choices) {
        for (const auto& [name, usual] : m_kernel.reals)
            if (choices.numbers.contains(name) && !choices.texts.contains(name))
                m_kernel.sliders.push_back({name, SliderKind::Size, "1", 1});
        for (const auto& [name, macro] : m_kernel.realMacros)
            if (choices.numbers.contains(name) && !choices.texts.contains(name))
                m_kernel.sliders.push_back({name, SliderKind::Macro, "1", 1, false});
        for (const KernelGuess::Memory& memory : m_kernel.memory)
            if (const std::string* file = fileOf(memory); file != nullptr && !memory.shape.empty())
                takeSizesOf(*file, memory);
        m_names = namesIn(m_kernel.sliders, &KernelGuess::Slider::id);
        std::ranges::copy(namesIn(deviceValues({}), &NamedValues::value_type::first),
                          std::back_inserter(m_names));
    }

    VariantText write(const KernelGuess* reference) {
        for (const TypeArguments* types : {&m_kernel.types, &m_kernel.guessedTypes})
            for (const auto& [name, type] : *types)
                chosen(name, Guess::Kind::Type, type, {"float", "double", "int", "unsigned", "long long"});
        for (const auto& [name, macro] : m_kernel.realMacros)
            if (sliderOf(m_kernel, name) == nullptr)
                m_text.guesses.push_back(realSlider(name, macro.value, m_choices.texts, macro.isGuess));
        for (auto& [name, value] : m_kernel.reals)
            value = sliderOf(m_kernel, name) != nullptr ? name : realChosen(name, value);
        const std::string referenceToml = reference != nullptr ? referenceTo(*reference) : "";
        std::string& toml = m_text.toml = "\n[[variant]]\nid = " + tomlfields::quoted(m_kernel.name) + "\n";
        if (const auto shown = std::ranges::find_if(m_kernel.memory, &KernelGuess::Memory::isWritten);
            shown != m_kernel.memory.end())
            toml += "show_buffer = " + tomlfields::quoted(shown->name) + "\n";
        for (const KernelGuess::Slider& slider : m_kernel.sliders)
            toml += parameterToml(slider);
        for (const KernelGuess::Memory& memory : m_kernel.memory)
            toml += memoryToml(memory);
        for (const KernelInput& constant : m_kernel.constants)
            toml += "\n[[variant.constant]]\nname = " + tomlfields::quoted(constant.name) +
                    "\ntype = " + tomlfields::textOf(constant.cell) + "\nfill = " +
                    tomlfields::quoted(m_kernel.reals.contains(constant.name) ? m_kernel.reals[constant.name]
                                                                              : constant.name) +
                    "\n";
        toml +=
            referenceToml + "\n[[variant.launch]]\n" + launchToml(m_kernel, [this](const std::string& name) {
                return m_kernel.reals.contains(name) ? m_kernel.reals[name] : withOffset(name);
            });
        return std::move(m_text);
    }

private:
    [[nodiscard]] const std::string* fileOf(const KernelGuess::Memory& memory) const {
        const auto fill = m_choices.texts.find(memory.name + ".fill");
        return fill != m_choices.texts.end() && fill->second.ends_with(".npy") ? &fill->second : nullptr;
    }

    /// The arguments that make up an array's shape start as the sizes of its file.
    void takeSizesOf(const std::string& file, const KernelGuess::Memory& memory) {
        std::vector<std::uint64_t> shape =
            parseNpy(readFileUpTo(file, kGiB + kMiB), npyDtypeOf(memory.type), sizeOf(memory.type), file)
                .shape;
        const std::vector<std::string> sizes = itemsIn(memory.shape);
        if (sizes.size() == 1)
            shape = {std::reduce(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies())};
        for (std::size_t i = 0; sizes.size() == shape.size() && i < sizes.size(); ++i)
            if (KernelGuess::Slider* slider = sliderOf(m_kernel, sizes[i]);
                slider != nullptr && slider->isGuess)
                slider->usual = std::to_string(slider->value = static_cast<std::int64_t>(shape[i]));
    }

    std::string chosen(const std::string& key, Guess::Kind kind, const std::string& usual,
                       std::vector<std::string> offers = {}) {
        const auto choice = m_choices.texts.find(key);
        const bool isChosen = choice != m_choices.texts.end();
        return m_text.guesses
            .emplace_back(Guess{key, kind, isChosen ? choice->second : usual, isChosen, std::move(offers)})
            .value;
    }

    std::string realChosen(const std::string& name, const std::string& usual) {
        const Guess& slider =
            m_text.guesses.emplace_back(realSlider(name, realChoiceIn(name, usual), m_choices.texts, true));
        return realText(realChoiceIn(name, slider.value));
    }

    [[nodiscard]] std::string parameterToml(const KernelGuess::Slider& slider) {
        Setting range{.min = std::min<std::int64_t>(1, slider.value),
                      .max = std::clamp<std::int64_t>(4 * slider.value, 16, 1 << 26)};
        const Setting around = sliderAround(slider.id, slider.value).value_or(range);
        if (slider.kind == SliderKind::Macro || slider.kind == SliderKind::TemplateValue)
            range = around;
        else if (slider.kind == SliderKind::Flag)
            range = {.max = 1};
        else if (slider.kind == SliderKind::Block)
            range = {.min = 1,
                     .max = slider.id == "block.x" && sliderOf(m_kernel, "block.y")->isMinor ? 1024 : 64};
        else if (slider.kind == SliderKind::SharedBytes)
            range = {.max = std::max<std::int64_t>(range.max, 1024), .step = 4};
        const auto number = m_choices.numbers.find(slider.id);
        if (slider.isGuess)
            m_text.guessedSliders.push_back(slider.id);
        return "\n[[variant.parameter]]\nid = " + tomlfields::quoted(slider.id) +
               "\nmin = " + std::to_string(range.min) + "\nmax = " + std::to_string(range.max) + "\n" +
               (range.doubling   ? "doubling = true\n"
                : range.step > 1 ? "step = " + std::to_string(range.step) + "\n"
                                 : "") +
               "default = " +
               (number != m_choices.numbers.end() ? std::to_string(number->second)
                                                  : expressionToml(slider.usual)) +
               "\nopen = true\n" + (slider.kind == SliderKind::Macro ? "macro = true\n" : "") +
               (slider.isMinor ? "minor = true\n" : "");
    }

    [[nodiscard]] std::vector<std::string> fillsOnOffer(const KernelGuess::Memory& memory) const {
        std::vector<std::string> offers{"random", "ramp", "zeros", "random(0, 9)", "1, 2, 3"};
        for (const KernelGuess::Slider& slider : m_kernel.sliders)
            if (slider.kind == SliderKind::Size && !isFloatingPoint(memory.type))
                offers.insert(offers.end(), {"indexes(" + slider.id + ")", "offsets(" + slider.id + ")"});
        if (std::ranges::count(offers, memory.fill) == 0)
            offers.insert(offers.begin(), memory.fill);
        return offers;
    }

    [[nodiscard]] std::string memoryToml(const KernelGuess::Memory& memory) {
        const std::string shapeKey = memory.name + ".shape";
        const std::string fillKey = memory.name + ".fill";
        const bool isFromFile = fileOf(memory) != nullptr;
        std::string toml = std::string("\n[[variant.") + (memory.shape.empty() ? "constant" : "buffer") +
                           "]]\nname = " + tomlfields::quoted(memory.name) +
                           "\ntype = " + tomlfields::textOf(memory.type) + "\n";
        if (!memory.shape.empty() && (!isFromFile || m_choices.texts.contains(shapeKey))) {
            const std::vector<std::string> sizes =
                itemsIn(chosen(shapeKey, Guess::Kind::Shape, memory.shape));
            if (sizes.size() > 4)
                throw Error("--set " + shapeKey, "a shape has at most 4 sizes", "Multiply some of them.");
            for (const std::string& size : sizes)
                Expression(size, "--set " + shapeKey).requireNames(m_names);
            toml += "shape = " + listToml(sizes) + "\n";
        }
        const std::string fill = chosen(fillKey, Guess::Kind::Fill, memory.fill, fillsOnOffer(memory));
        if (isFromFile) {
            const std::string name = memory.name + "-" + std::filesystem::path(fill).filename().string();
            m_text.arrayFiles[name] = fill;
            toml += "file = " + tomlfields::quoted(name) + "\n";
        } else {
            static_cast<void>(Fill(fill, "--set " + fillKey, m_names));
            const bool startsUnwritten = m_checked.contains(memory.name) &&
                                         memory.use == KernelGuess::Memory::Use::Overwritten &&
                                         !m_choices.texts.contains(fillKey);
            toml += startsUnwritten ? "initialized = false\n" : "fill = " + tomlfields::quoted(fill) + "\n";
        }
        if (m_checked.contains(memory.name))
            toml += "check = true\n" + (isFloatingPoint(memory.type)
                                            ? "tolerance = " + realText(usualToleranceOf(memory.type)) + "\n"
                                            : "");
        return toml;
    }

    [[nodiscard]] std::string withOffset(const std::string& name) const {
        return sliderOf(m_kernel, name + kOffsetSuffix) == nullptr ? name
                                                                   : name + " + " + name + kOffsetSuffix;
    }

    using Spelling = std::function<std::string(const std::string& name)>;

    [[nodiscard]] static std::string argumentsToml(const std::vector<KernelInput>& inputs,
                                                   const Spelling& spelled, bool areFields) {
        std::vector<std::string> items;
        for (const KernelInput& input : inputs) {
            if (input.kind == KernelInput::Kind::Struct) {
                const std::string fields = argumentsToml(input.fields, spelled, true);
                items.push_back(input.isBehindPointer ? "{ pointer = " + fields + " }" : fields);
                continue;
            }
            const std::string text = spelled(input.name);
            const std::string value = floatIn(text) ? text : expressionToml(text);
            const std::uint64_t channels = input.elementBytes / sizeOf(input.cell);
            const std::string key =
                input.textureAxes > 0   ? "texture" + (channels > 1 ? std::to_string(channels) : "")
                : !input.fields.empty() ? "rows"
                : areFields && input.kind != KernelInput::Kind::Pointer && input.cell != CellType::Int32
                    ? std::string(nameOf(input.cell))
                    : "";
            items.push_back(key.empty() ? value : "{ " + key + " = " + value + " }");
        }
        return tomlfields::joined(items, "[", "]");
    }

    [[nodiscard]] static std::string launchToml(const KernelGuess& kernel, const Spelling& spelled) {
        std::string toml = "kernel = " + tomlfields::quoted(kernel.name) + "\n";
        std::vector<std::string> instance;
        for (const std::string& name : kernel.templateParameters)
            instance.push_back(kernel.types.contains(name) ? kernel.types.at(name) : spelled(name));
        if (!instance.empty())
            toml += "template = " + listToml(instance) + "\n";
        for (const std::string size : {"grid", "block"})
            toml += size + " = " +
                    listToml({spelled(size + ".x"), spelled(size + ".y"), spelled(size + ".z")}) + "\n";
        return toml + "shared_bytes = " + expressionToml(spelled("shared_bytes")) + "\n" +
               (kernel.isCooperative ? "cooperative = true\n" : "") +
               "args = " + argumentsToml(kernel.inputs, spelled, false) + "\n";
    }

    /// An expression of `reference` in the names of this variant. What that lacks takes its default.
    [[nodiscard]] std::string translated(const std::string& text, const KernelGuess& reference,
                                         const Renaming& names) const {
        const auto isOfName = [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
        };
        std::string result;
        for (auto at = text.begin(); at != text.end();) {
            const auto end = std::max(at + 1, std::find_if_not(at, text.end(), isOfName));
            std::string word(std::exchange(at, end), end);
            if (const auto name = names.find(word); name != names.end()) {
                word = name->second;
            } else if (const KernelGuess::Slider* slider = sliderOf(reference, word)) {
                const std::string usual = translated(slider->usual, reference, names);
                word = word == text || usual.find(' ') == std::string::npos ? usual : "(" + usual + ")";
            }
            result += word;
        }
        return result;
    }

    /// An output with a cell for each block is the same only if the blocks are.
    void shareBlock(const KernelGuess& reference, Renaming& names) {
        if (std::ranges::none_of(m_kernel.memory, [](const auto& memory) {
                return memory.shape.find("grid.") != std::string::npos;
            }))
            return;
        const std::string& theirs = sliderOf(reference, "block.x")->usual;
        const KernelGuess::Slider* named = sliderOf(reference, theirs);
        KernelGuess::Slider& own = *sliderOf(m_kernel, "block.x");
        if (named == nullptr && !reference.hasFixedBlock)
            names["block.x"] = "block.x";
        else if (named != nullptr && named->kind == SliderKind::TemplateValue && !names.contains(theirs))
            names[theirs] = "block.x";
        else if (!m_kernel.hasFixedBlock)
            own.usual = translated(theirs, reference, names);
        if (reference.stridesByGrid)
            names["grid.x"] = "grid.x";
        else if (m_kernel.stridesByGrid)
            sliderOf(m_kernel, "grid.x")->usual = translated("grid.x", reference, names);
    }

    [[nodiscard]] double cellsAtDefaults(const std::string& shape) const {
        double cells = 1;
        for (const std::string& size : itemsIn(translated(shape, m_kernel, {})))
            cells *= static_cast<double>(Expression(size, "").evaluate({}));
        return cells;
    }

    void matchMemory(const KernelGuess& reference, const Renaming& names) {
        using Use = KernelGuess::Memory::Use;
        for (const KernelGuess::Memory& theirs : reference.memory) {
            const std::string name = names.contains(theirs.name) ? names.at(theirs.name) : theirs.name;
            const auto own = std::ranges::find(m_kernel.memory, name, &KernelGuess::Memory::name);
            if (theirs.shape.empty()) {
                if (own == m_kernel.memory.end())
                    m_kernel.memory.emplace_back(theirs).fill = translated(theirs.fill, reference, names);
                continue;
            }
            if (!names.contains(theirs.name) || own->type != theirs.type)
                throw Error("--reference",
                            "'" + reference.name + "' takes the " + std::string(nameOf(theirs.type)) +
                                " array '" + theirs.name + "', and '" + m_kernel.name +
                                "' has none to match it",
                            "Choose a reference that takes the same arrays.");
            // The reference says whether there is padding.
            if (KernelGuess::Slider* offset = sliderOf(m_kernel, name + kOffsetSuffix))
                offset->usual = "0";
            if (const KernelGuess::Slider* padding = sliderOf(reference, theirs.name + kOffsetSuffix)) {
                std::erase_if(m_kernel.sliders,
                              [&](const auto& each) { return each.id == name + kOffsetSuffix; });
                m_kernel.sliders.push_back({name + kOffsetSuffix, SliderKind::Size,
                                            translated(padding->usual, reference, names), padding->value});
            }
            // One that only the reference changes, as it works in place, is an input.
            if (theirs.isWritten && (own->isWritten || theirs.use != Use::Read))
                m_checked.insert(name);
            if (theirs.use == Use::Read ? own->use != Use::Read || own->fill == "random" : !own->isWritten)
                own->fill = translated(theirs.fill, reference, names);
            own->use = own->isWritten ? std::max(own->use, theirs.use) : theirs.use;
            // A kernel that leaves out part of an array must not make it smaller for the reference.
            const std::string shape = translated(theirs.shape, reference, names);
            if (cellsAtDefaults(shape) > cellsAtDefaults(own->shape))
                own->shape = shape;
            else if (own->shape == "grid.x" && shape != "grid.x" && itemsIn(shape).size() == 1)
                own->shape = "max(grid.x, " + shape + ")";
        }
    }

    [[nodiscard]] std::string referenceTo(const KernelGuess& reference) {
        Renaming names = matchedArguments(m_kernel, reference);
        for (const KernelGuess::Slider& slider : reference.sliders) {
            const KernelGuess::Slider* own = sliderOf(m_kernel, slider.id);
            if (own != nullptr && own->kind == slider.kind && own->kind < SliderKind::Block)
                names.emplace(slider.id, slider.id);
        }
        shareBlock(reference, names);
        matchMemory(reference, names);
        for (const KernelInput& constant : reference.constants)
            if (std::ranges::count(m_kernel.constants, constant.name, &KernelInput::name) == 0)
                m_kernel.memory.push_back({constant.name, constant.cell, "",
                                           reference.reals.contains(constant.name)
                                               ? reference.reals.at(constant.name)
                                               : translated(constant.name, reference, names)});
        return "\n[[variant.reference]]\n" + launchToml(reference, [&](const std::string& name) {
                   if (!reference.reals.contains(name))
                       return withOffset(translated(name, reference, names));
                   return names.contains(name) ? m_kernel.reals[names[name]] : reference.reals.at(name);
               });
    }

    KernelGuess m_kernel;
    const Choices& m_choices;
    /// What its expressions may read.
    std::vector<std::string> m_names;
    std::set<std::string> m_checked;
    VariantText m_text;
};

} // namespace

VariantText variantText(KernelGuess kernel, const KernelGuess* reference, const Choices& choices) {
    return VariantWriter(std::move(kernel), choices).write(reference);
}

} // namespace blockscope::indexing
