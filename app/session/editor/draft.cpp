#include "app/session/editor/draft.h"

#include "widgets/source/source_line_map.h"

#include <utility>

namespace blockscope {

Draft::Draft(std::string name, std::string path, const QString& saved)
    : m_name(std::move(name)), m_path(std::move(path)), m_saved(saved), m_text(saved) {}

void Draft::give(const QString& text) {
    m_given = m_text = text;
}

bool Draft::extend(Step& step, const Step& next) {
    if (next.removed.isEmpty() && !step.added.isEmpty() &&
        next.position == step.position + step.added.size() &&
        (!next.added.front().isSpace() || step.added.back().isSpace())) {
        step.added += next.added;
        return true;
    }
    if (!next.added.isEmpty() || !step.added.isEmpty())
        return false;
    if (next.position == step.position) {
        step.removed += next.removed;
        return true;
    }
    if (next.position + 1 != step.position)
        return false;
    step = {next.position, next.removed + step.removed};
    return true;
}

void Draft::change(const QString& text) {
    if (text == m_text)
        return;
    const TextChange change = TextChange::between(m_text, text);
    const Step step{change.position, m_text.mid(change.position, change.removed),
                    text.mid(change.position, change.added)};
    const bool isOneKey = change.removed + change.added == 1;
    if (!m_isTyping || !isOneKey || !extend(m_done.back(), step))
        m_done.push_back(step);
    m_isTyping = isOneKey || change.added == 1;
    m_undone.clear();
    m_text = text;
}

void Draft::undo() {
    m_isTyping = false;
    if (m_done.empty())
        return;
    const Step& step = m_undone.emplace_back(m_done.back());
    m_done.pop_back();
    m_text.replace(step.position, step.added.size(), step.removed);
}

void Draft::redo() {
    m_isTyping = false;
    if (m_undone.empty())
        return;
    const Step& step = m_done.emplace_back(m_undone.back());
    m_undone.pop_back();
    m_text.replace(step.position, step.removed.size(), step.added);
}

void Draft::followFile(const QString& text) {
    if (!differsFromFile())
        change(text);
    if (m_text == text)
        m_saved = text;
}

void Draft::moveTo(std::string name, std::string path) {
    m_name = std::move(name);
    m_path = std::move(path);
}

} // namespace blockscope
