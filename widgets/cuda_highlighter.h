#pragma once

#include <QSyntaxHighlighter>

namespace blockscope {

/// Colors the keywords, CUDA built-ins, literals and comments of CUDA C++.
class CudaHighlighter : public QSyntaxHighlighter {
public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

protected:
    void highlightBlock(const QString& text) override;
};

} // namespace blockscope
