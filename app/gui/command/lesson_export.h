#pragma once

#include "app/gui/command/export_options.h"
#include "gpu/run/run_inputs.h"
#include "widgets/model/arrangement.h"

namespace blockscope {

/// Runs the steps of `options.lesson` in `workspace`, and writes a figure of each with its title and caption:
/// into a folder, a PDF or a web page. Nothing is written before all steps have run. `panels`, unless it is
/// empty, stands in for those of each step. Throws `Error`.
void exportLesson(Workspace& workspace, const ExportOptions& options, const Arrangement::Panels& panels,
                  const RunInputs& inputs);

} // namespace blockscope
