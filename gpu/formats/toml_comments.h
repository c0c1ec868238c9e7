#pragma once

#include <string>
#include <string_view>

namespace blockscope {

/// A TOML file that people edit too, as it is and as a program would write the same values.
struct FormerToml {
    std::string_view asTyped;
    std::string_view asWritten;
};

/// `written`, which is to replace `former`, with all of that file's comments. Both are a head and then tables
/// that each start with the line `tableStart`, such as "[[step]]". A table that has not changed stays as it
/// was typed, wherever it has moved. One that has changed takes the comments of the most similar former one,
/// key by key. All three texts must be valid TOML, with \n for line ends.
[[nodiscard]] std::string withCommentsKept(std::string_view written, const FormerToml& former,
                                           std::string_view tableStart);

} // namespace blockscope
