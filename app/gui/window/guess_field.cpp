#include "app/gui/window/guess_field.h"

#include "app/gui/common/dialogs.h"
#include "app/gui/window/guess_label.h"
#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>
#include <QSlider>

namespace blockscope {
namespace {

QString nameOfGuess(const Guess& guess) {
    return guess.kind == Guess::Kind::Shape  ? GuessField::tr("Size")
           : guess.kind == Guess::Kind::Fill ? GuessField::tr("Fill")
                                             : qtText(guess.key);
}

QString helpForGuess(Guess::Kind kind) {
    const std::array texts{
        GuessField::tr("Cells, or rows and columns, from the sliders' names: n + 1, or height, width."),
        GuessField::tr("ramp is 0, 1, 2...; random(0, 9) whole numbers; indexes(n) are below n; offsets(n) "
                       "are sorted, from 0 to n. Or type values, which are repeated: 1, 2.5, n."),
        GuessField::tr("Any number."), GuessField::tr("A number type.")};
    return texts.at(static_cast<std::size_t>(kind)) + " " +
           GuessField::tr("Empty it to have it guessed again.");
}

} // namespace

GuessField::GuessField(QWidget* parent)
    : QWidget(parent), m_label(new GuessLabel), m_list(new QComboBox), m_slider(new QSlider(Qt::Horizontal)),
      m_number(new QLineEdit) {
    m_list->setEditable(true);
    m_list->setCompleter(nullptr);
    m_list->setInsertPolicy(QComboBox::NoInsert);
    // Return then never counts as a pick from the list.
    m_list->setDuplicatesEnabled(true);
    m_list->setFont(Theme::codeFont());
    m_list->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_list->setAcceptDrops(false);
    m_number->setProperty("field", true);
    m_number->setAlignment(Qt::AlignRight);
    m_number->setFixedSize(scaled(48), scaled(22));
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(scaled(4));
    row->addWidget(m_label);
    row->addWidget(m_list, 1);
    row->addWidget(m_slider, 1);
    row->addWidget(m_number);

    for (QLineEdit* field : {m_list->lineEdit(), m_number}) {
        field->setFont(Theme::codeFont());
        // A dropped file is for the window.
        field->setAcceptDrops(false);
        connect(field, &QLineEdit::editingFinished, this, [this, field] { takeTyped(field); });
    }
    connect(m_list, &QComboBox::activated, this, &GuessField::takeOffer);
    connect(m_slider, &QSlider::valueChanged, this,
            [this](int stop) { emit chosen(m_guess.key, m_guess.offers.at(stop), Pace::Streaming); });
}

void GuessField::setGuess(const Guess& guess) {
    if (guess == m_guess)
        return;
    m_guess = guess;
    const bool isReal = guess.kind == Guess::Kind::Real;
    setObjectName(qtText(guess.key));
    m_label->setName(nameOfGuess(guess), !guess.isChosen);
    m_label->setFixedWidth(guess.kind == Guess::Kind::Shape || guess.kind == Guess::Kind::Fill
                               ? scaled(42)
                               : GuessLabel::columnWidth());
    for (QWidget* control : std::initializer_list<QWidget*>{m_list, m_slider, m_number}) {
        control->setVisible(isReal != (control == m_list));
        control->setAccessibleName(qtText(guess.key));
        control->setAccessibleDescription(GuessLabel::described(helpForGuess(guess.kind), !guess.isChosen));
        control->setToolTip(plainToolTip(control->accessibleDescription()));
    }
    if (isReal)
        return showStops();
    m_list->clear();
    for (const std::string& offer : guess.offers)
        m_list->addItem(qtText(offer));
    if (guess.kind == Guess::Kind::Fill)
        m_list->addItem(tr("A .npy file..."));
    m_list->setCurrentIndex(m_list->findText(qtText(guess.value)));
    m_list->setEditText(qtText(guess.value));
}

void GuessField::showStops() {
    const double value = qtText(m_guess.value).toDouble();
    const auto nearest = std::ranges::min_element(m_guess.offers, {}, [value](const std::string& offer) {
        return std::abs(qtText(offer).toDouble() - value);
    });
    const QSignalBlocker quiet(m_slider);
    m_slider->setRange(0, std::max(0, static_cast<int>(m_guess.offers.size()) - 1));
    m_slider->setPageStep(1);
    m_slider->setValue(static_cast<int>(nearest - m_guess.offers.begin()));
    m_number->setText(qtText(m_guess.value));
}

void GuessField::takeTyped(QLineEdit* field) {
    if (!field->isModified())
        return;
    field->setModified(false);
    const std::string typed = field->text().trimmed().toStdString();
    if (typed.empty())
        field->setText(qtText(m_guess.value));
    emit chosen(std::string(m_guess.key), typed, Pace::AtOnce);
}

void GuessField::takeOffer(int row) {
    if (row < std::ssize(m_guess.offers)) {
        emit chosen(std::string(m_guess.key), std::string(m_guess.offers.at(row)), Pace::AtOnce);
        return;
    }
    m_list->setEditText(qtText(m_guess.value));
    const QFileDialog* dialog =
        askForFileToOpen(window(), tr("Fill it from a file"), {}, tr("NumPy arrays (*.npy)"));
    connect(dialog, &QFileDialog::fileSelected, this, [this, key = m_guess.key](const QString& path) {
        emit chosen(key, path.toStdString(), Pace::AtOnce);
    });
}

} // namespace blockscope
