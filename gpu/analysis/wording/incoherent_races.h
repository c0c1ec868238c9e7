#pragma once

#include "gpu/analysis/wording/source_edit.h"

namespace blockscope {

/// Describes the race, and returns true, if it comes of an access that program order and barriers do not
/// cover: an asynchronous copy before its wait, or a load through the read-only cache.
bool describeIncoherentRace(SourceStatements& sources, Finding& race);

} // namespace blockscope
