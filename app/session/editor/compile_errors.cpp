#include "app/session/editor/compile_errors.h"

#include <QRegularExpression>

namespace blockscope {

std::vector<CompileError> compileErrorsIn(const QString& cause) {
    // NVIDIA's front end writes "file(12): error: ...", and g++ "file:12:5: error: ...".
    static const QRegularExpression message(
        R"(^(?:At end of source|(\S.*?)(?:\((\d+)\)|:(\d+)(?::\d+)?)): (?:catastrophic |fatal )?error(?: #[\w-]+)?: (.*)$)",
        QRegularExpression::MultilineOption);
    std::vector<CompileError> errors;
    if (!cause.contains(": does not compile:\n"))
        return errors;
    for (const QRegularExpressionMatch& match : message.globalMatch(cause))
        errors.push_back({match.captured(1), (match.captured(2) + match.captured(3)).toUInt(),
                          match.captured(4).trimmed()});
    return errors;
}

} // namespace blockscope
