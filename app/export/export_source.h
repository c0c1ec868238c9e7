#pragma once

#include "widgets/figure/figure_spec.h"

namespace blockscope {

class Workspace;

/// Makes another window on a workspace. The window has the export among its parts, so it is passed in.
using WindowMaker = QWidget* (*)(Workspace*);

/// What a workspace has to export.
struct ExportSource : FigureSource {
    Workspace* workspace = nullptr;

    [[nodiscard]] static ExportSource of(Workspace* workspace, WindowMaker maker);
    [[nodiscard]] bool offers(View view) const;
};

} // namespace blockscope
