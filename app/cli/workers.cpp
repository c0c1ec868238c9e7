#include "app/cli/workers.h"

#include "gpu/platform/child_process.h"
#include "gpu/platform/this_process.h"
#include "gpu/support/error.h"

#include <cstring>

namespace blockscope {

Workers::Workers()
    : m_input(isTerminal(StandardStream::Input) ? ProgramInput("") : ProgramInput::ofThisProcess()) {}

std::string Workers::run(const std::function<std::string()>& job) {
    ChildProcess worker(job, m_input);
    const ProcessEnd end = worker.awaitEnd();
    if (end.wasSignalled)
        throw Error(std::string("the process that checked it was ended: ") + strsignal(end.status),
                    "If memory ran out, lower --max-events. Otherwise please report it.");
    if (!end.succeeded() || worker.output().empty())
        throw Error("the process that checked it gave no report", "Check this target alone.");
    return std::move(worker.output());
}

} // namespace blockscope
