#pragma once

namespace blockscope {

/// Speaks the protocol on standard input and output until the input ends and every run has its reply.
/// Anything else that the process prints goes to standard error from then on. If the GPU is lost, or the
/// client has gone, it ends the process.
void serve();

} // namespace blockscope
