#pragma once

#include "app/gui/command/export_options.h"
#include "app/session/run/server_link.h"
#include "widgets/model/arrangement.h"

namespace blockscope {

/// Runs or opens the request's target, or the steps of a lesson, and writes what `options` ask for, in the
/// present theme. Throws `Error`.
void exportPicture(const RunRequest& request, const ExportOptions& options,
                   const Arrangement::Panels& panels = {},
                   const ServerCommand& server = ServerCommand::besideThisProgram());

} // namespace blockscope
