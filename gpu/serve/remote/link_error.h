#pragma once

#include "gpu/support/error.h"

namespace blockscope {

/// The server is at fault, or the way to it, and not what was to run. The simulator here could do instead.
class LinkError : public Error {
public:
    using Error::Error;
};

} // namespace blockscope
