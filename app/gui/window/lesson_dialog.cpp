#include "app/gui/window/lesson_dialog.h"

#include "app/session/lesson/lesson_document.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/view_restorer.h"
#include "app/session/workspace/workspace.h"
#include "widgets/base/theme.h"
#include "widgets/model/run_wording.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QSpinBox>

namespace blockscope {
namespace {

void addLessonField(QFormLayout& form, QWidget* field, const char* id, const QString& name) {
    field->setObjectName(id);
    field->setAccessibleName(name);
    field->setProperty("field", true);
    form.addRow(name, field);
}

QString stepName(const LessonStep& step) {
    if (!step.title.empty())
        return qtText(step.title);
    const RunRequest& request = step.view.request;
    return qtText(request.target).section('/', -1) +
           (request.variant ? kSeparator + qtText(*request.variant) : QString());
}

} // namespace

LessonDialog::LessonDialog(Workspace* workspace, QWidget* parent)
    : QDialog(parent), m_workspace(workspace), m_lessonTitle(new QLineEdit), m_steps(new QListWidget),
      m_title(new QLineEdit), m_question(new QLineEdit), m_caption(new QPlainTextEdit),
      m_points(new QPlainTextEdit), m_notes(new QPlainTextEdit), m_minutes(new QSpinBox),
      m_hidden(new QCheckBox(tr("Hide the result until it is revealed"))),
      m_controls(new QCheckBox(tr("Show the sliders"))) {
    setWindowTitle(tr("Lesson[*]"));
    setAttribute(Qt::WA_DeleteOnClose);
    m_steps->setObjectName("steps");
    m_steps->setAccessibleName(tr("Steps"));
    m_steps->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto* heading = new QFormLayout;
    addLessonField(*heading, m_lessonTitle, "lessonTitle", tr("Lesson's title"));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Save | QDialogButtonBox::Close);
    auto* grid = new QGridLayout(this);
    grid->addLayout(heading, 0, 0, 1, 2);
    grid->addWidget(m_steps, 1, 0);
    grid->addWidget(stepFields(), 1, 1);
    grid->addLayout(stepButtons(), 2, 0);
    grid->addWidget(buttons, 2, 1);
    grid->setColumnStretch(1, 1);
    for (QPushButton* button : findChildren<QPushButton*>())
        button->setAutoDefault(false);
    resize(QSize(scaled(860), scaled(460)).boundedTo(parent->size()));

    connect(buttons, &QDialogButtonBox::accepted, this, &LessonDialog::wantsSave);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::close);
    connect(m_lessonTitle, &QLineEdit::textEdited, this, [this](const QString& text) {
        m_workspace->lesson()->edit([&text](Lesson& lesson) { lesson.title = text.toStdString(); });
    });
    connect(m_steps, &QListWidget::currentRowChanged, this, &LessonDialog::showFields);
    connect(m_steps, &QListWidget::itemActivated, this,
            [this] { m_workspace->presentation()->goTo(m_steps->currentRow(), true); });
    connect(workspace->lesson(), &LessonDocument::changed, this, &LessonDialog::listSteps);
    connect(workspace->lesson(), &LessonDocument::replaced, this, &QDialog::close);
    m_lessonTitle->setText(qtText(workspace->lesson()->lesson().title));
    listSteps();
    m_steps->setCurrentRow(static_cast<int>(workspace->presentation()->place().value_or(0)));
}

QLayout* LessonDialog::stepButtons() {
    auto* row = new QHBoxLayout;
    const auto add = [&](const QString& text, const QString& help, const std::function<void()>& act) {
        auto* button = new QPushButton(text);
        button->setToolTip(help);
        connect(button, &QPushButton::clicked, this, act);
        row->addWidget(button);
    };
    add(tr("Show"), tr("Show this step in the window"),
        [this] { m_workspace->presentation()->goTo(m_steps->currentRow(), true); });
    add(tr("Update"), tr("Give this step the view that the window has now"), [this] {
        if (const auto view = captureView(*m_workspace))
            editSteps([&view](std::vector<LessonStep>& steps, std::size_t current) {
                if (steps[current].hasRun())
                    steps[current].view = *view;
            });
    });
    add(tr("Up"), tr("Move this step up"), [this] { moveStep(-1); });
    add(tr("Down"), tr("Move this step down"), [this] { moveStep(1); });
    add(tr("Remove"), tr("Take this step out"), [this] {
        editSteps([](std::vector<LessonStep>& steps, std::size_t current) {
            steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(current));
        });
        showFields();
    });
    return row;
}

QWidget* LessonDialog::stepFields() {
    auto* fields = new QWidget;
    QFormLayout* form = m_fields = new QFormLayout(fields);
    form->setContentsMargins({});
    m_title->setPlaceholderText(tr("the run's own"));
    m_question->setPlaceholderText(tr("shown while the result is hidden"));
    m_points->setPlaceholderText(tr("one a line"));
    m_notes->setPlaceholderText(tr("for your own screen"));
    m_minutes->setMaximum(std::numeric_limits<int>::max());
    m_minutes->setButtonSymbols(QSpinBox::NoButtons);
    addLessonField(*form, m_title, "stepTitle", tr("Title"));
    addLessonField(*form, m_question, "question", tr("Question"));
    addLessonField(*form, m_caption, "caption", tr("Caption"));
    addLessonField(*form, m_points, "points", tr("Points"));
    addLessonField(*form, m_notes, "notes", tr("Notes"));
    addLessonField(*form, m_minutes, "minutes", tr("Minutes"));
    form->addRow(QString(), m_hidden);
    form->addRow(QString(), m_controls);
    for (const QLineEdit* field : {m_title, m_question})
        connect(field, &QLineEdit::textChanged, this, &LessonDialog::takeFields);
    for (const QCheckBox* box : {m_hidden, m_controls})
        connect(box, &QCheckBox::toggled, this, &LessonDialog::takeFields);
    for (QPlainTextEdit* field : {m_caption, m_points, m_notes}) {
        field->setTabChangesFocus(true);
        connect(field, &QPlainTextEdit::textChanged, this, &LessonDialog::takeFields);
    }
    connect(m_minutes, &QSpinBox::valueChanged, this, &LessonDialog::takeFields);
    return fields;
}

void LessonDialog::addStep(const LessonStep& step) {
    m_workspace->lesson()->edit([&step](Lesson& lesson) { lesson.steps.push_back(step); });
    m_steps->setCurrentRow(m_steps->count() - 1);
    showFields();
    m_caption->setFocus();
    m_caption->selectAll();
}

void LessonDialog::listSteps() {
    const std::vector<LessonStep>& steps = m_workspace->lesson()->lesson().steps;
    const QSignalBlocker quiet(m_steps);
    while (m_steps->count() > std::ssize(steps))
        delete m_steps->takeItem(m_steps->count() - 1);
    for (int row = 0; row < std::ssize(steps); ++row) {
        if (row == m_steps->count())
            m_steps->addItem(QString());
        m_steps->item(row)->setText(QString("%1. %2").arg(row + 1).arg(stepName(steps[row])));
    }
    m_title->parentWidget()->setEnabled(!steps.empty());
    setWindowModified(m_workspace->lesson()->isModified());
}

void LessonDialog::showFields() {
    const std::vector<LessonStep>& steps = m_workspace->lesson()->lesson().steps;
    const int row = m_steps->currentRow();
    const LessonStep step = row >= 0 && row < std::ssize(steps) ? steps[row] : LessonStep();
    const QScopedValueRollback filling(m_isFilling, true);
    m_title->setText(qtText(step.title));
    m_question->setText(qtText(step.question));
    m_caption->setPlainText(qtText(step.caption));
    m_points->setPlainText(slideWordsOf(step).points.join('\n'));
    m_notes->setPlainText(qtText(step.notes));
    m_fields->setRowVisible(m_points, !step.hasRun());
    for (QWidget* field : QWidgetList{m_question, m_hidden, m_controls})
        m_fields->setRowVisible(field, step.hasRun());
    m_minutes->setValue(static_cast<int>(step.minutes));
    m_hidden->setChecked(step.hidden);
    m_controls->setChecked(step.controls);
}

void LessonDialog::takeFields() {
    if (m_isFilling)
        return;
    editSteps([this](std::vector<LessonStep>& steps, std::size_t current) {
        LessonStep& step = steps[current];
        step.title = m_title->text().toStdString();
        step.question = m_question->text().toStdString();
        step.caption = m_caption->toPlainText().toStdString();
        step.notes = m_notes->toPlainText().toStdString();
        step.hidden = m_hidden->isChecked();
        step.controls = m_controls->isChecked();
        step.minutes = static_cast<std::uint32_t>(m_minutes->value());
        step.points.clear();
        for (const QString& point : m_points->toPlainText().split('\n', Qt::SkipEmptyParts))
            step.points.push_back(point.toStdString());
    });
}

void LessonDialog::moveStep(int by) {
    const int to = m_steps->currentRow() + by;
    if (to < 0 || to >= m_steps->count())
        return;
    editSteps(
        [to](std::vector<LessonStep>& steps, std::size_t current) { std::swap(steps[current], steps[to]); });
    m_steps->setCurrentRow(to);
}

void LessonDialog::editSteps(const std::function<void(std::vector<LessonStep>&, std::size_t)>& change) {
    if (const int row = m_steps->currentRow(); row >= 0)
        m_workspace->lesson()->edit([&](Lesson& lesson) { change(lesson.steps, row); });
}

} // namespace blockscope
