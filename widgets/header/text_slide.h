#pragma once

#include <QWidget>

namespace blockscope {

/// A lesson's title or summary: words, and no run.
class TextSlide : public QWidget {
    Q_OBJECT

public:
    struct Words {
        QString title;
        QString caption;
        QStringList points;
        /// The title is large, and all is in the middle of the page.
        bool isTitlePage = false;

        bool operator==(const Words&) const = default;
    };

    explicit TextSlide(const Words& words, QWidget* parent = nullptr);
};

} // namespace blockscope
