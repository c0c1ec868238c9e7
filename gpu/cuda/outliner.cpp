#include "gpu/cuda/outliner.h"

#include "gpu/cuda/log_protocol.h"
#include "gpu/cuda/log_writer.h"

#include <algorithm>
#include <array>

namespace blockscope::cuda {

/// A register or a field of `LogArguments` that a piece names.
struct Outliner::Passed {
    std::string name;
    std::string type;
    bool isRead = true;
    bool isWritten = false;
    /// Its name in the function.
    std::string formal;

    [[nodiscard]] bool isField() const { return name.starts_with(kLogParameter); }
    [[nodiscard]] std::string bits() const {
        return type == "pred" ? "32" : std::to_string(ptx::Type::named(type).value().bits);
    }
    /// Between `own`, which is its name on one side, and the parameter at `place`.
    [[nodiscard]] std::string store(const std::string& place, const std::string& own) const {
        const std::string scratch = bits() == "64" ? "%bs_x" : "%bs_a";
        const std::string fetch = isField() ? "ld.param.b" + bits() + " " + scratch + ", [" + own + "]; "
                                  : type == "pred" ? "selp.b32 %bs_a, 1, 0, " + own + "; "
                                                   : "";
        return fetch + "st.param.b" + bits() + " [" + place + "], " + (fetch.empty() ? own : scratch) + "; ";
    }
    [[nodiscard]] std::string load(const std::string& own, const std::string& place) const {
        return type == "pred" ? "ld.param.b32 %bs_a, [" + place + "]; setp.ne.b32 " + own + ", %bs_a, 0; "
                              : "ld.param.b" + bits() + " " + own + ", [" + place + "]; ";
    }
};

/// The PTX on both sides of a call.
struct Outliner::Linkage {
    std::string arguments = "bs_given";
    std::string parameters = ".param .b32 bs_in";
    std::string beforeCall;
    std::string afterCall;
    std::string entry = ".reg .b32 %bs_number; ld.param.b32 %bs_number, [bs_in];\n";
    std::string exit;
    std::size_t resultBytes = 0;

    void add(const Passed& passed, const std::string& number) {
        if (!passed.isField())
            entry += ".reg ." + passed.type + " " + passed.formal + "; ";
        if (passed.isRead) {
            const std::string declaration = ".param .b" + passed.bits();
            arguments += ", bs_given" + number;
            parameters += ", " + declaration + " bs_in" + number;
            beforeCall +=
                declaration + " bs_given" + number + "; " + passed.store("bs_given" + number, passed.name);
            entry += passed.isField() ? "" : passed.load(passed.formal, "bs_in" + number);
        }
        if (passed.isWritten) {
            const std::size_t sizeBytes = passed.bits() == "64" ? 8 : 4;
            resultBytes = (resultBytes + sizeBytes - 1) / sizeBytes * sizeBytes;
            exit += passed.store("bs_out+" + std::to_string(resultBytes), passed.formal);
            afterCall += passed.load(passed.name, "bs_taken+" + std::to_string(resultBytes));
            resultBytes += sizeBytes;
        }
    }
};

Outliner::Outliner(const ptx::FlatKernel& kernel, std::string prologue)
    : m_kernel(kernel), m_prologue(std::move(prologue)) {
    for (const ptx::Instruction& instruction : kernel.code) {
        const ptx::OperandRoles roles = ptx::rolesOf(instruction);
        for (const auto* operands : {&roles.read, &roles.written})
            for (const ptx::Operand* operand : *operands)
                ++m_mentions[operand->name];
    }
}

Outliner::Names Outliner::registersIn(std::span<const ptx::Instruction> code) const {
    Names names;
    std::unordered_map<std::string, std::size_t> mentions;
    const auto note = [&](const std::string& name, bool isRead) -> Passed* {
        const auto declared = m_kernel.registers.find(name);
        if (declared == m_kernel.registers.end())
            return nullptr;
        ++mentions[name];
        return &names.try_emplace(name, Passed{name, declared->second, isRead}).first->second;
    };
    for (const ptx::Instruction& instruction : code) {
        const ptx::OperandRoles roles = ptx::rolesOf(instruction);
        for (const ptx::Operand* operand : roles.read)
            note(operand->name, true);
        for (const ptx::Operand* operand : roles.written)
            if (Passed* result = note(operand->name, instruction.guard.has_value()))
                result->isWritten = true;
    }
    for (auto& [name, passed] : names)
        passed.isWritten &= passed.isRead || mentions[name] < m_mentions.at(name);
    return names;
}

std::optional<Outliner::Passed> Outliner::passedAs(const std::string& name) const {
    // The instrumenter's registers that outlive a piece or come into it, by how their names start.
    static const std::array<Passed, 14> own{{{"%bs_thread", "b32"},
                                             {"%bs_slot", "b32"},
                                             {"%bs_address", "b64"},
                                             {"%bs_active", "b32"},
                                             {"%bs_firstBlock", "b32"},
                                             {"%bs_visits", "b64"},
                                             {"%bs_repeats", "b32"},
                                             {"%bs_shadow", "b64", true, true},
                                             {"%bs_epoch", "b32", true, true},
                                             {"%bs_random", "b32", true, true},
                                             {"%bs_path", "b64", true, true},
                                             {"%bs_pollAddress", "b64", true, true},
                                             {"%bs_pollValue", "b64", true, true},
                                             {"%bs_pollEpoch", "b32", true, true}}};
    if (name.starts_with(kLogParameter))
        return Passed{name,
                      name.ends_with("+" + std::to_string(offsetof(LogArguments, jitterNs))) ? "b32" : "b64"};
    if (const auto declared = m_kernel.registers.find(name); declared != m_kernel.registers.end())
        return Passed{name, declared->second};
    const auto found =
        std::ranges::find_if(own, [&](const Passed& each) { return name.starts_with(each.name); });
    return found == own.end() ? std::nullopt
                              : std::optional(Passed{name, found->type, true, found->isWritten});
}

std::string Outliner::withFormals(std::string_view piece, Names known, std::vector<Passed>& passed) const {
    constexpr std::string_view kSeparators = " \n,;:@!|[]{}()+";
    std::string text;
    for (std::size_t begin = 0; (begin = piece.find_first_not_of(kSeparators)) != std::string_view::npos;) {
        text += piece.substr(0, begin);
        piece.remove_prefix(begin);
        const std::string name(
            piece.substr(0, piece.find_first_of(piece.starts_with(kLogParameter) ? "]" : kSeparators)));
        piece.remove_prefix(name.size());
        if (const std::optional<Passed> other = known.contains(name) ? std::nullopt : passedAs(name))
            known.emplace(name, *other);
        const auto found = known.find(name);
        if (found != known.end() && found->second.formal.empty()) {
            found->second.formal =
                (found->second.isField() ? "bs_in" : "%bs_passed") + std::to_string(passed.size());
            passed.push_back(found->second);
        }
        text += found == known.end() ? name : found->second.formal;
    }
    return text.append(piece);
}

std::string Outliner::call(std::string_view piece, const std::string& number,
                           std::span<const ptx::Instruction> code) {
    std::vector<Passed> passed;
    const std::string body = withFormals(piece, registersIn(code), passed);
    Linkage linkage;
    for (std::size_t i = 0; i < passed.size(); ++i)
        linkage.add(passed[i], std::to_string(i));
    const bool hasResult = linkage.resultBytes > 0;
    const auto result = [&](const std::string& name) {
        return ".param .align 8 .b8 " + name + "[" + std::to_string(linkage.resultBytes) + "]";
    };
    const auto [function, isNew] =
        m_names.try_emplace("(" + linkage.parameters + ") {\n" + m_prologue + linkage.entry + "\n" + body +
                                linkage.exit + "ret; }\n",
                            "bsPiece" + std::to_string(m_names.size()));
    if (isNew)
        m_functions +=
            ".func " + (hasResult ? "(" + result("bs_out") + ") " : "") + function->second + function->first;
    return "{ .param .b32 bs_given; st.param.b32 [bs_given], " + number + "; " + linkage.beforeCall +
           (hasResult ? result("bs_taken") + "; call (bs_taken), " : "call ") + function->second + ", (" +
           linkage.arguments + "); " + linkage.afterCall + "}\n";
}

} // namespace blockscope::cuda
