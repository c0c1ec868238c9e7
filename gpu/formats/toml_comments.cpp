#include "gpu/formats/toml_comments.h"

#include "gpu/formats/text_shape.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

// toml++ drops comments as it parses, so they are found here. That takes no more than to skip strings.

namespace blockscope {
namespace {

/// A table's header, or a key with its value.
struct TomlStatement {
    /// The blank lines and comment lines before it.
    std::string above;
    /// With its comments and its line end. Empty for the end of the file.
    std::string text;
    std::vector<std::string> comments;
    /// The header, or the key after its table's header, without spaces and quotes.
    std::string name;
};
using TomlSection = std::vector<TomlStatement>;

/// Reads the line that starts at `at`, and those over which its value goes on.
TomlStatement readTomlStatement(std::string_view text, std::size_t& at) {
    TomlStatement statement;
    const std::size_t start = at;
    for (int depth = 0; at < text.size() && (text[at] != '\n' || depth > 0);) {
        const char letter = text[at];
        if (letter == '"' || letter == '\'') {
            at = std::min(text.size(), lastOfTomlString(text, at) + 1);
        } else if (letter == '#') {
            const std::size_t end = std::min(text.size(), text.find('\n', at));
            statement.comments.emplace_back(text.substr(at, end - at));
            at = end;
        } else {
            depth += letter == '[' || letter == '{' ? 1 : letter == ']' || letter == '}' ? -1 : 0;
            ++at;
        }
    }
    statement.text = std::string(text.substr(start, at++ - start)) + "\n";
    statement.name = statement.text.substr(0, statement.text.find_first_of("=#\n"));
    std::erase_if(statement.name,
                  [](char letter) { return std::string_view(" \t\"'").find(letter) != std::string::npos; });
    return statement;
}

/// The head, each table, and last a section with only what follows the last statement.
std::vector<TomlSection> tomlSectionsOf(std::string_view text, std::string_view tableStart) {
    std::vector<TomlSection> sections(1);
    std::string above;
    std::string table;
    for (std::size_t at = 0; at < text.size();) {
        TomlStatement statement = readTomlStatement(text, at);
        if (statement.name.empty()) {
            above += statement.text;
            continue;
        }
        if (statement.name == tableStart)
            sections.emplace_back();
        if (statement.name.starts_with('['))
            table = statement.name;
        else
            statement.name.insert(0, table);
        statement.above = std::exchange(above, {});
        sections.back().push_back(std::move(statement));
    }
    sections.push_back({{.above = above}});
    return sections;
}

std::string textOfSection(const TomlSection& section) {
    std::string text;
    for (const TomlStatement& statement : section)
        text += statement.above + statement.text;
    return text;
}

/// As lines of their own.
std::string commentsOfStatement(const TomlStatement& statement) {
    std::string lines = statement.above.find('#') == std::string::npos ? "" : statement.above;
    for (const std::string& comment : statement.comments)
        lines += comment + "\n";
    return lines;
}

const TomlStatement* statementNamed(const TomlSection& section, const std::string& name) {
    const auto found = std::ranges::find(section, name, &TomlStatement::name);
    return found == section.end() ? nullptr : &*found;
}

/// `before` is what `typed` would be written as.
std::string mergedSection(const TomlSection& now, const TomlSection& before, const TomlSection& typed) {
    std::string text;
    for (const TomlStatement& statement : now) {
        const TomlStatement* old = statementNamed(typed, statement.name);
        const TomlStatement* same = statementNamed(before, statement.name);
        if (old == nullptr) {
            text += statement.above + statement.text;
        } else if (statement.text.empty() || (same != nullptr && same->text == statement.text)) {
            text += old->above + old->text;
        } else {
            text += old->above + statement.text.substr(0, statement.text.size() - 1);
            for (const std::string& comment : old->comments)
                text += " " + comment;
            text += "\n";
        }
    }
    for (const TomlStatement& old : typed)
        if (statementNamed(now, old.name) == nullptr)
            text += commentsOfStatement(old);
    return text;
}

/// For each section of `now`, the one of `before` that it comes from. Equal ones are paired first.
std::vector<std::optional<std::size_t>> originsOf(const std::vector<TomlSection>& now,
                                                  const std::vector<TomlSection>& before) {
    std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
    for (std::size_t i = 1; i + 1 < now.size(); ++i)
        for (std::size_t j = 1; j + 1 < before.size(); ++j) {
            const auto shared = std::ranges::count_if(now[i], [&](const TomlStatement& statement) {
                return std::ranges::count(before[j], statement.text, &TomlStatement::text) > 0;
            });
            const std::size_t size = std::max(now[i].size(), before[j].size());
            pairs.emplace_back(-static_cast<double>(shared) / static_cast<double>(size), i, j);
        }
    std::ranges::sort(pairs);
    std::vector<std::optional<std::size_t>> origins(now.size());
    origins.front() = 0;
    origins.back() = before.size() - 1;
    std::vector<bool> isTaken(before.size());
    for (const auto& [difference, i, j] : pairs)
        if (!origins[i] && !isTaken[j]) {
            origins[i] = j;
            isTaken[j] = true;
        }
    return origins;
}

} // namespace

std::string withCommentsKept(std::string_view written, const FormerToml& former,
                             std::string_view tableStart) {
    const std::vector<TomlSection> now = tomlSectionsOf(written, tableStart);
    const std::vector<TomlSection> typed = tomlSectionsOf(former.asTyped, tableStart);
    std::vector<TomlSection> before = tomlSectionsOf(former.asWritten, tableStart);
    // The tables may have been typed inline, and are then part of the head.
    const bool isAligned = before.size() == typed.size();
    if (!isAligned)
        before.assign(typed.size(), {});
    const std::vector<std::optional<std::size_t>> origins = originsOf(now, before);

    std::string text;
    for (std::size_t i = 0; i < now.size(); ++i) {
        const std::optional<std::size_t> origin = origins[i];
        if (!origin) {
            text += textOfSection(now[i]);
            continue;
        }
        // The comments of removed tables stay before the one that followed them.
        std::size_t first = *origin;
        while (first > 0 && std::ranges::count(origins, first - 1) == 0)
            --first;
        for (; first < *origin; ++first)
            for (const TomlStatement& statement : typed[first])
                text += commentsOfStatement(statement);
        text += isAligned && textOfSection(now[i]) == textOfSection(before[*origin])
                    ? textOfSection(typed[*origin])
                    : mergedSection(now[i], before[*origin], typed[*origin]);
    }
    return text;
}

} // namespace blockscope
