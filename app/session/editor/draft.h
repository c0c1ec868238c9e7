#pragma once

#include <QString>

#include <string>
#include <vector>

namespace blockscope {

/// One source file's text as the user has it, with the history for undo.
class Draft {
public:
    /// `path` is empty for a file of a built-in scenario.
    Draft(std::string name, std::string path, const QString& saved);

    [[nodiscard]] const std::string& name() const { return m_name; }
    [[nodiscard]] const std::string& path() const { return m_path; }
    [[nodiscard]] const QString& text() const { return m_text; }
    /// What the file held when it was last read or written.
    [[nodiscard]] const QString& saved() const { return m_saved; }
    [[nodiscard]] bool differsFromFile() const { return m_text != m_saved; }
    /// True if the text is nowhere else: neither in the file nor in the request that gave it.
    [[nodiscard]] bool isUnsaved() const {
        return differsFromFile() && (m_given.isNull() || m_text != m_given);
    }

    /// Starts from the text that a request carries.
    void give(const QString& text);
    /// A word that is typed or rubbed out letter by letter is one step of the history.
    void change(const QString& text);
    void undo();
    void redo();
    /// The file holds `text` now. The draft follows, unless it has changes.
    void followFile(const QString& text);
    void moveTo(std::string name, std::string path);

private:
    struct Step {
        qsizetype position = 0;
        QString removed;
        QString added;
    };

    [[nodiscard]] static bool extend(Step& step, const Step& next);

    std::string m_name;
    std::string m_path;
    QString m_saved;
    QString m_given;
    QString m_text;
    std::vector<Step> m_done;
    std::vector<Step> m_undone;
    /// The latest step was one key, and the next may join it.
    bool m_isTyping = false;
};

} // namespace blockscope
