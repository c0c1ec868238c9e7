#include "app/gui/window/file_opener.h"

#include "app/gui/common/dialogs.h"
#include "app/session/editor/pasted_code.h"
#include "widgets/base/labels.h"

#include <QBoxLayout>
#include <QDropEvent>
#include <QMimeData>

namespace blockscope {
namespace {

QStringList droppedPaths(const QDropEvent& drop) {
    QStringList paths;
    for (const QUrl& url : drop.mimeData()->urls())
        if (url.isLocalFile())
            paths << url.toLocalFile();
    return paths;
}

} // namespace

FileOpener::FileOpener(QWidget* window) : QFrame(window) {
    setObjectName("dropHint");
    setAttribute(Qt::WA_TransparentForMouseEvents);
    new QVBoxLayout(this);
    hide();
    window->setAcceptDrops(true);
    window->installEventFilter(this);
}

void FileOpener::askForFiles() {
    const QFileDialog* dialog = askForFileToOpen(
        window(), tr("Open your program or kernels"), m_folder,
        tr("Programs, scenarios, lessons and traces (*.cu *.CU *.cpp *.cc *.cxx *.c *.py *.toml *.bstrace)"),
        QFileDialog::ExistingFiles);
    connect(dialog, &QFileDialog::filesSelected, this, [this](const QStringList& paths) {
        m_folder = QFileInfo(paths.value(0)).absolutePath();
        emit chosen(paths);
    });
}

bool FileOpener::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::DragLeave || event->type() == QEvent::Drop)
        hide();
    if (event->type() != QEvent::DragEnter && event->type() != QEvent::DragMove &&
        event->type() != QEvent::Drop)
        return false;
    auto* drop = static_cast<QDropEvent*>(event);
    const QStringList paths = droppedPaths(*drop);
    if (paths.isEmpty() && (drop->source() != nullptr || !looksLikeCode(drop->mimeData()->text())))
        return false;
    // Never a move, after which the other side would delete the files.
    drop->setDropAction(Qt::CopyAction);
    drop->accept();
    if (event->type() != QEvent::Drop)
        showHint();
    else if (paths.isEmpty())
        emit droppedCode(drop->mimeData()->text());
    else
        emit chosen(paths);
    return true;
}

void FileOpener::showHint() {
    if (isVisible())
        return;
    // Made anew each time, since the theme may have changed.
    delete findChild<QWidget*>();
    auto* words = new QWidget;
    auto* column = new QVBoxLayout(words);
    column->addWidget(plainLabel(tr("Drop to open"), Theme::strongFont(26), theme().accent), 0,
                      Qt::AlignHCenter);
    column->addWidget(plainLabel(tr("A program is compiled and runs with your rights. A trace runs nothing."),
                                 Theme::font(15)),
                      0, Qt::AlignHCenter);
    layout()->addWidget(words);
    layout()->setAlignment(words, Qt::AlignCenter);
    setGeometry(parentWidget()->rect().adjusted(8, 8, -8, -8));
    raise();
    show();
}

} // namespace blockscope
