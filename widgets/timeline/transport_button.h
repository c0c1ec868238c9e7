#pragma once

#include <QToolButton>

namespace blockscope {

/// A flat button with a drawn symbol, which needs no font and is sharp at every size.
class TransportButton : public QToolButton {
    Q_OBJECT

public:
    enum class Symbol : std::uint8_t { Play, Pause, Step };

    /// A button that goes `backwards` has the mirrored symbol.
    TransportButton(QAction* action, Symbol symbol, bool backwards, QWidget* parent = nullptr);

    void setSymbol(Symbol symbol);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Symbol m_symbol;
    bool m_backwards;
};

} // namespace blockscope
