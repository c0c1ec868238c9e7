#pragma once

#include "gpu/trace/trace.h"

#include <QPlainTextEdit>

namespace blockscope {

/// What a run printed. For a program also how it ended, the remarks on it, and its standard error.
class OutputView : public QPlainTextEdit {
    Q_OBJECT

public:
    explicit OutputView(QWidget* parent = nullptr);

    void showOutputOf(const Trace& trace);

private:
    void addParagraph(const QString& text, const QFont& font, const QColor& color);
    void addStream(const QString& name, const std::string& bytes, const QColor& color);
};

} // namespace blockscope
