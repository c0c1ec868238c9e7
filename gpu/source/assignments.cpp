#include "gpu/source/assignments.h"

namespace blockscope {
namespace {

void addAssignment(Tokens item, bool isOfDeclaration, const Statement* loop, std::vector<Assignment>& all) {
    for (std::size_t i = 1; i + 1 < item.size(); ++i) {
        if (isOfDeclaration && item[i].text == "{" && item[i - 1].isWord() && i + 2 < item.size())
            return all.push_back({item[i - 1].text, item.subspan(i - 1, 1), "",
                                  tokensBetween(item, i + 1, item.size() - 1), true, loop});
        if (isAmong(item[i].text, "( [ {"))
            i = closingBracket(item, i);
        if (textAt(item, i) != "=" || textAt(item, i + 1) == "=")
            continue;
        const bool isCompound = isAmong(item[i - 1].text, "+ - * / % & | ^");
        const std::size_t end = i - (isCompound ? 1 : 0);
        std::size_t name = end - 1;
        while (textAt(item, name) == "]")
            name = openingBracket(item, name) - 1;
        if (name < end && item[name].isWord())
            all.push_back({item[name].text, tokensBetween(item, name, end), isCompound ? item[end].text : "",
                           item.subspan(i + 1), isOfDeclaration, loop});
        return;
    }
}

void addAssignments(const Statement& statement, const Statement* loop, std::vector<Assignment>& all) {
    for (const Statement& child : statement.children)
        addAssignments(child, statement.kind == Statement::Kind::Loop ? &statement : loop, all);
    if (statement.kind != Statement::Kind::Simple || !statement.children.empty())
        return;
    const Tokens tokens = statement.tokens;
    const bool declares = tokens.size() > 2 && tokens[0].isWord() &&
                          (tokens[1].isWord() || (tokens[1].text == "*" && tokens[2].isWord()));
    for (std::size_t i = 0, begin = 0; i < tokens.size(); ++i) {
        if (isAmong(tokens[i].text, "( [ {")) {
            i = closingBracket(tokens, i);
        } else if (isAmong(tokens[i].text, ", ;")) {
            addAssignment(tokensBetween(tokens, begin, i), declares, loop, all);
            begin = i + 1;
        }
    }
}

} // namespace

std::vector<Assignment> assignmentsIn(const Statement& body) {
    std::vector<Assignment> all;
    addAssignments(body, nullptr, all);
    return all;
}

std::vector<ArrayUse> arrayUsesIn(Tokens tokens) {
    std::vector<ArrayUse> uses;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        std::size_t end = i + 1;
        while (tokens[i].isWord() && textAt(tokens, end) == "[")
            end = closingBracket(tokens, end) + 1;
        if (end > i + 1)
            uses.push_back({tokens[i].text, tokensBetween(tokens, i + 2, end - 1)});
    }
    return uses;
}

std::vector<std::string_view> operandsIn(Tokens tokens) {
    std::vector<std::string_view> names;
    for (std::size_t i = 0; i < tokens.size(); ++i)
        if (tokens[i].text == "[")
            i = closingBracket(tokens, i);
        else if (tokens[i].isWord())
            names.push_back(tokens[i].text);
    return names;
}

} // namespace blockscope
