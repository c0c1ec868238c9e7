#pragma once

#include "app/gui/editor/editor_panel.h"
#include "app/session/editor/source_edits.h"
#include "tests/gui/window_fixture.h"

#include <QApplication>
#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QTimer>

namespace blockscope::test {

/// The window, with its source panel at hand. Panels are made anew, so each is looked up when it is needed.
class SourceWindow : public WindowFixture {
protected:
    [[nodiscard]] EditorPanel& panel() const { return *child<EditorPanel>(window); }
    [[nodiscard]] SourceView* source() const { return child<SourceView>(panel(), "source"); }
    [[nodiscard]] SourceView* ptx() const { return child<SourceView>(panel(), "ptx"); }
    [[nodiscard]] Selection& selection() const { return *workspace.selection(); }

    /// The first line from `from` on that contains `text`.
    [[nodiscard]] static std::uint32_t lineWith(const SourceView* view, const QString& text,
                                                std::uint32_t from = 1) {
        const QStringList lines = view->toPlainText().split('\n');
        for (std::uint32_t line = from; line <= lines.size(); ++line)
            if (lines[line - 1].contains(text))
                return line;
        throw std::runtime_error("no line has " + text.toStdString());
    }

    [[nodiscard]] static LineNote noteAt(const SourceView* view, std::uint32_t line) {
        return view->notes().contains(line) ? view->notes().at(line) : LineNote();
    }

    [[nodiscard]] static bool isInView(const SourceView* view, std::uint32_t line) {
        return view->isVisible() && view->boxOfLine(line).height() > 0 &&
               QRectF(view->viewport()->rect()).contains(view->boxOfLine(line).center());
    }

    /// Right of its text.
    void clickLine(SourceView* view, std::uint32_t line) {
        ASSERT_TRUE(isInView(view, line)) << line;
        QTest::mouseClick(view->viewport(), Qt::LeftButton, {},
                          QPoint(view->viewport()->width() - 3, qRound(view->boxOfLine(line).center().y())));
        awaitPicture();
    }

    /// Through the window, so that its shortcuts have their chance at each key.
    void typeKeys(const QString& text) {
        for (const QChar each : text)
            each == '\n' ? QTest::keyClick(window.windowHandle(), Qt::Key_Return)
                         : QTest::keyClick(window.windowHandle(), each.toLatin1());
    }

    void retypeLine(std::uint32_t line, const QString& text) {
        if (source()->isReadOnly())
            press(Qt::Key_E, Qt::ControlModifier);
        press(Qt::Key_Home, Qt::ControlModifier);
        while (source()->textCursor().blockNumber() + 1 < static_cast<int>(line))
            QTest::keyClick(window.windowHandle(), Qt::Key_Down);
        press(Qt::Key_End, Qt::ShiftModifier);
        typeKeys(text);
    }

    void runEdits() {
        press(Qt::Key_Return, Qt::ControlModifier);
        awaitPicture();
    }

    /// Does `act`, and answers the dialogs that it opens: with a button's text, or with a path. Returns what
    /// they asked.
    QString answering(QStringList answers, const std::function<void()>& act) {
        QString asked;
        QTimer user;
        QObject::connect(&user, &QTimer::timeout, [&] {
            auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
            if (!dialog)
                return;
            if (answers.isEmpty()) {
                ADD_FAILURE() << "one question too many";
                dialog->reject();
            } else if (auto* box = qobject_cast<QMessageBox*>(dialog)) {
                asked += box->text();
                clickButton(*box, answers.takeFirst());
            } else {
                // Off screen, the list of completions takes the focus from a name that is typed key by key.
                child<QLineEdit>(*dialog, "fileNameEdit")->setText(answers.takeFirst());
                clickButton(*dialog, "&Save");
            }
        });
        user.start(0);
        act();
        user.stop();
        EXPECT_TRUE(answers.isEmpty()) << "a question was not asked";
        awaitPicture();
        return asked;
    }
};

} // namespace blockscope::test
