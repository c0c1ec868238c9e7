#pragma once

#include "app/gui/command/export_options.h"

namespace blockscope {

/// Picks in the visible run what the command line asks for. Throws `Error` for what the run does not have.
void applySelectionOptions(Workspace& workspace, const ExportOptions& options);

} // namespace blockscope
