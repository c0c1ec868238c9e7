#include "gpu/scenario/inference/missing_types.h"

#include "gpu/scenario/inference/kernel_guess.h"
#include "gpu/scenario/inference/name_hints.h"

#include <algorithm>
#include <set>

namespace blockscope::indexing {
namespace {

constexpr std::string_view kNamesOfTypes =
    "real type scalar value data elem number prec fp =ft =t uchar byte uint =u8 =u32";

/// What follows the name in the `#define` for a call with these arguments; empty if it is not known.
std::string macroBodyFor(const std::string& name, std::size_t arguments) {
    if (isAmong(name, "__shfl __shfl_up __shfl_down __shfl_xor __ballot __any __all"))
        return "(...) " + name + "_sync(__activemask(), __VA_ARGS__)";
    if (arguments == 2 && isAmong(name, "MIN MAX"))
        return std::string("(a, b) ((a) ") + (name == "MIN" ? "<" : ">") + " (b) ? (a) : (b))";
    if (arguments == 2 && nameHolds(name, "=cdiv =ceil_div =ceildiv =div_up =divup =idivup"))
        return "(a, b) (((a) + (b) - 1) / (b))";
    if (arguments == 3 && isAmong(name, "clamp CLAMP"))
        return "(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))";
    if (arguments == 3 && isAmong(name, "IDX2C INDX"))
        return "(row, column, height) ((column) * (height) + (row))";
    if (arguments == 3 && isAmong(name, "IDX IDX2D IDX2R INDEX OFFSET"))
        return "(row, column, width) ((row) * (width) + (column))";
    return "";
}

bool isDeclared(std::string_view type, Tokens code) {
    for (std::size_t i = 0; i < code.size(); ++i)
        if (code[i].text == type &&
            (isAmong(textAt(code, i - 1), "typename class struct enum union define using") ||
             isAmong(textAt(code, i + 1), "; :: <")))
            return true;
    return false;
}

/// The declarations of the fields that variables of `type` are seen to have. Empty unless all are plain.
std::optional<std::string> fieldsSeenOf(std::string_view type, Tokens code, const SourceOutline& outline) {
    std::set<std::string_view> seen;
    std::string text;
    for (std::size_t i = 0; i < code.size(); ++i) {
        const std::size_t dot = textAt(code, i + 1) == "[" ? closingBracket(code, i + 1) + 1 : i + 1;
        if (!isAmong(textAt(code, dot), ". ->") ||
            std::ranges::none_of(outline.variablesNamed(code[i].text),
                                 [&](const Variable* variable) { return mentions(variable->type, type); }))
            continue;
        const std::string field(textAt(code, dot + 1));
        const std::string_view after = textAt(code, dot + 2);
        const bool isOfElement = dot > i + 1 || code[dot].text == "->";
        const bool startsExpression =
            isAmong(textAt(code, i - 2), "; { } = ( [ ,") || (textAt(code, i - 2) == ")" && after == "=");
        const bool isPointer = after == "[" || (textAt(code, i - 1) == "*" && startsExpression);
        if (isAmong(after, "( . ->") || (isOfElement && isPointer))
            return std::nullopt;
        if (!seen.insert(code[dot + 1].text).second)
            continue;
        const bool isWhole =
            isPointer || isOfElement
                ? nameHolds(field, "ptr idx ind row col offset src dst dest edge perm count key =id")
                : !nameHolds(field, "=dt =dx =dy =dz scale alpha beta eps");
        text += (isWhole ? " int" : " float") + std::string(isPointer ? "* " : " ") + field + ";";
    }
    return text;
}

} // namespace

std::string missingIncludes(Tokens code, const SourceOutline& outline) {
    const auto uses = [&](std::string_view words, std::string_view next = {}) {
        return std::ranges::any_of(code, [&](const SourceToken& token) {
            return isAmong(token.text, words) && &token != &code.front() && &token != &code.back() &&
                   (&token)[-1].text != "::" && outline.variablesNamed(token.text).empty() &&
                   (next.empty() || (&token)[1].text == next);
        });
    };
    std::string text;
    if (uses("std", "::") && !mentions(code, "include"))
        text += "#include <cmath>\n#include <cstdint>\n";
    else if (spellingOf(code).find("std::uint") != std::string::npos && !mentions(code, "cstdint"))
        text += "#include <cstdint>\n";
    if (mentions(code, "numeric_limits") && !mentions(code, "limits"))
        text += "#include <limits>\n";
    if (uses("__half __half2 half2 __float2half") || (uses("half", "*") && !uses("half", "=")))
        text += mentions(code, "cuda_fp16") ? "" : "#include <cuda_fp16.h>\n";
    if (uses("__nv_bfloat16 nv_bfloat16") && !mentions(code, "cuda_bf16"))
        text += "#include <cuda_bf16.h>\n";
    if (uses("curandState curandState_t curand_init") && !mentions(code, "curand_kernel"))
        text += "#include <curand_kernel.h>\n";
    if (uses("wmma", "::") && !mentions(code, "nvcuda"))
        text += "#include <mma.h>\nusing namespace nvcuda;\n";
    const bool hasAlias = uses("cg", "::");
    if ((hasAlias || uses("this_thread_block this_grid", "(")) && !mentions(code, "cooperative_groups"))
        text += std::string("#include <cooperative_groups.h>\n") +
                (hasAlias ? "namespace cg = cooperative_groups;\n" : "using namespace cooperative_groups;\n");
    return text;
}

std::string missingFunctions(Tokens code, const SourceOutline& outline) {
    std::map<std::string, std::string> bodies;
    for (std::size_t i = 0; i < code.size(); ++i) {
        const std::string name(code[i].text);
        if (!code[i].isWord() || textAt(code, i + 1) != "(" || isAmong(textAt(code, i - 1), ". -> ::"))
            continue;
        if (textAt(code, i - 1) == "define" ||
            std::ranges::count(outline.functions(), name, &FunctionOutline::name) > 0 ||
            !outline.variablesNamed(name).empty())
            bodies[name].clear();
        else
            bodies.emplace(name, macroBodyFor(name, listInBrackets(code, i + 1).size()));
    }
    std::string text;
    for (const auto& [name, body] : bodies)
        if (!body.empty())
            text.append("#define ").append(name).append(body).append("\n");
    return text;
}

std::string missingTypes(Tokens code, const SourceOutline& outline,
                         const std::map<std::string, std::string>& choices) {
    std::set<std::string> names;
    for (const FunctionOutline* kernel : kernelsOf(outline))
        for (const Declaration& parameter : kernel->parameters)
            if (const auto word = std::ranges::find_if_not(parameter.type, isSpecifier, &SourceToken::text);
                word != parameter.type.end() && !elementTypeOf(outline, parameter.type, nullptr) &&
                !isDeclared(word->text, code) && !word->text.starts_with("cu") &&
                !word->text.starts_with('_'))
                names.emplace(word->text);
    std::string text;
    for (const std::string& name : names)
        if (const std::optional<std::string> fields = fieldsSeenOf(name, code, outline);
            fields && !fields->empty())
            text += "struct " + name + " {" + *fields + " };\n";
        else if (fields && nameHolds(name, kNamesOfTypes))
            text += "using " + name + " = " + typeNamed(name, choices, outline) + ";\n";
    return text;
}

} // namespace blockscope::indexing
