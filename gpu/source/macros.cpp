#include "gpu/source/macros.h"

#include <algorithm>

namespace blockscope {

void Macros::read(Tokens file) {
    for (std::size_t i = 0; i + 2 < file.size(); ++i) {
        if (file[i].text != "#" || file[i + 1].text != "define")
            continue;
        std::size_t end = i + 2;
        while (end < file.size() && file[end].directiveLine == file[i].directiveLine)
            ++end;
        const std::string_view name = file[i + 2].text;
        Tokens rest = tokensBetween(file, i + 3, end);
        Macro macro;
        macro.takesArguments = textAt(rest, 0) == "(" && rest[0].text.data() == name.data() + name.size();
        if (macro.takesArguments) {
            for (const Tokens parameter : listInBrackets(rest, 0))
                macro.parameters.push_back(textAt(parameter, 0) == "." ? "__VA_ARGS__"
                                                                       : spellingOf(parameter));
            rest = tokensBetween(rest, closingBracket(rest, 0) + 1, rest.size());
        }
        macro.body.assign(rest.begin(), rest.end());
        Macro& known = m_macros.try_emplace(name, std::move(macro)).first->second;
        known.isAmbiguous |= spellingOf(known.body) != spellingOf(rest);
    }
}

Tokens Macros::bodyOf(std::string_view name) const {
    const auto macro = m_macros.find(name);
    if (macro == m_macros.end() || macro->second.takesArguments || macro->second.isAmbiguous)
        return {};
    return macro->second.body;
}

std::vector<SourceToken> Macros::expandedOnce(Tokens tokens) const {
    // Macros that repeat their arguments, nested, grow without bounds.
    constexpr std::size_t kMostTokens = 100'000;
    std::vector<SourceToken> out;
    for (std::size_t i = 0; i < tokens.size() && out.size() < kMostTokens; ++i) {
        const auto macro = m_macros.find(tokens[i].text);
        if (macro == m_macros.end() || (macro->second.takesArguments && textAt(tokens, i + 1) != "(")) {
            out.push_back(tokens[i]);
        } else if (macro->second.takesArguments) {
            appendExpansion(macro->second, listInBrackets(tokens, i + 1), out);
            i = closingBracket(tokens, i + 1);
        } else {
            appendExpansion(macro->second, {}, out);
        }
    }
    return out;
}

void Macros::appendExpansion(const Macro& macro, std::span<const Tokens> arguments,
                             std::vector<SourceToken>& out) const {
    const Tokens body = macro.body;
    for (std::size_t i = 0; i < body.size(); ++i) {
        if (body[i].text == "#")
            continue;
        const bool isPasted = textAt(body, i - 1) == "#" && textAt(body, i - 2) == "#";
        if (textAt(body, i - 1) == "#" && !isPasted) {
            out.push_back({SourceToken::Kind::Literal, "\"\""});
            continue;
        }
        const auto parameter = static_cast<std::size_t>(std::ranges::find(macro.parameters, body[i].text) -
                                                        macro.parameters.begin());
        Tokens replacement = body.subspan(i, 1);
        if (parameter < macro.parameters.size())
            replacement = parameter < arguments.size() ? arguments[parameter] : Tokens();
        if (body[i].text == "__VA_ARGS__" && !replacement.empty() && !arguments.empty() &&
            !arguments.back().empty() && parameter < macro.parameters.size())
            replacement = Tokens(replacement.data(), &arguments.back().back() + 1);
        if (isPasted && !replacement.empty() && !out.empty()) {
            out.back().text = m_pasted.emplace_back(std::string(out.back().text).append(replacement[0].text));
            replacement = replacement.subspan(1);
        }
        out.insert(out.end(), replacement.begin(), replacement.end());
    }
}

} // namespace blockscope
