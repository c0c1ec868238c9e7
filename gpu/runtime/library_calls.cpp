// The part of `RuntimeCalls` that carries out the calls of cuBLAS and cuRAND, and reads conditions as their
// operands.

#include "gpu/runtime/libraries/blas.h"
#include "gpu/runtime/library_operands.h"
#include "gpu/runtime/runtime_calls.h"
#include "gpu/support/error.h"

namespace blockscope::runtime {
namespace {

using wire::Routine;

/// Of either sign.
bool isZeroScalar(const wire::Scalar& scalar, wire::DataType type) {
    return scalar.bits << (64 - 8 * bytesIn(type) + (type == wire::DataType::Int32 ? 0 : 1)) == 0;
}

/// Which of a, b and c a call reads. A factor of zero spares an operand, which then need not be set.
std::array<bool, 3> readsOf(const wire::BlasCall& call) {
    const bool hasAlpha = !isZeroScalar(call.alpha, call.scalarType);
    const bool hasBeta = !isZeroScalar(call.beta, call.scalarType);
    switch (call.routine) {
    case Routine::Gemm:
    case Routine::Gemv:
        return {hasAlpha, hasAlpha, hasBeta};
    case Routine::Ger:
    case Routine::Axpy:
        return {hasAlpha, hasAlpha, true};
    case Routine::Geam:
        return {hasAlpha, hasBeta, false};
    case Routine::Scal:
        return {false, false, true};
    default:
        return {true, true, call.routine == Routine::Swap};
    }
}

void fetchScalar(LibraryOperands& operands, const char* name, wire::DataType type, wire::Scalar& scalar) {
    if (scalar.onDevice == 0)
        return;
    Bytes bits = operands.read(operands.locate(vectorAt(name, scalar.onDevice, type, 1), 1, false));
    bits.resize(sizeof scalar.bits);
    scalar.bits = readAs<std::uint64_t>(bits);
}

} // namespace

bool RuntimeCalls::acceptOperands(const LibraryOperands& operands, const CallSite& site) {
    if (operands.stray().empty())
        return operands.allFit();
    noteFailure(site, "",
                "is given a pointer for " + operands.stray() +
                    " that is null or the host's, so its kernel faults; give it memory from cudaMalloc or "
                    "cudaMallocManaged");
    m_stickyError = wire::Status::IllegalAddress;
    abandonLaunches();
    return false;
}

void RuntimeCalls::compute(BlasProblem& problem) {
    if (problem.call.routine == Routine::Copy || problem.call.routine == Routine::Swap)
        return std::swap(problem.a, problem.c);
    // cuBLAS takes bytes only in columns of whole words, which a copy without gaps may not have.
    const wire::BlasCall& call = problem.call;
    const bool suitsCublas =
        call.a.type != wire::DataType::Int8 || (call.a.rows % 4 == 0 && call.b.rows % 4 == 0);
    if (m_recorder.device().info().backend == Backend::Gpu && suitsCublas)
        return computeOnGpu(problem, m_recorder.device(), m_blasScratch);
    m_cpuBlas.compute(problem, [this] {
        if (m_stop.stop_requested())
            throw Cancelled();
        if (std::chrono::steady_clock::now() > m_deadline)
            throw Error("it was stopped at the time limit", "Raise --timeout, or make the problem smaller.");
    });
}

std::uint64_t RuntimeCalls::runBlas(wire::BlasCall call, const CallSite& site, const StreamPlace& place) {
    LibraryOperands operands(m_memory, site, place);
    fetchScalar(operands, "alpha", call.scalarType, call.alpha);
    fetchScalar(operands, "beta", call.scalarType, call.beta);
    const auto [readsA, readsB, readsC] = readsOf(call);
    const auto a = operands.locate(readsA ? call.a : wire::Matrix(), call.batches, false);
    const auto b = operands.locate(readsB ? call.b : wire::Matrix(), call.batches, false);
    const auto c = operands.locate(call.answersHost() ? wire::Matrix() : call.c, call.batches, true);
    if (!acceptOperands(operands, site))
        return 0;
    if (call.routine <= Routine::Ger && (LibraryOperands::overlaps(c, a) || LibraryOperands::overlaps(c, b)))
        noteFailure(
            site, "",
            "writes " + std::string(call.c.name.data()) +
                " over one of its inputs or over another batch, so its result is undefined; give each "
                "output memory of its own");
    BlasProblem problem{call, operands.read(a), operands.read(b), readsC ? operands.read(c) : Bytes()};
    problem.a.resize(call.a.packedBytes() * call.batches);
    problem.b.resize(call.b.packedBytes() * call.batches);
    problem.c.resize(call.c.packedBytes() * call.batches);
    compute(problem);
    if (call.answersHost()) {
        problem.c.resize(sizeof(std::uint64_t));
        return readAs<std::uint64_t>(problem.c);
    }
    if (call.routine == Routine::Swap)
        operands.write(a, std::move(problem.a));
    operands.write(c, std::move(problem.c));
    return 0;
}

std::uint64_t RuntimeCalls::carryOut(const wire::RunBlas& run) {
    if (m_payload.size() != sizeof(wire::BlasCall))
        throw CallFailure(wire::Status::InvalidValue, "");
    const auto call = readAs<wire::BlasCall>(m_payload);
    if (!call.answersHost()) {
        const StreamPlace place = m_order.issue(run.stream);
        m_queues.add(place, [this, call, place, site = m_site] { runBlas(call, site, place); });
        return 0;
    }
    m_queues.requireEnded(run.stream);
    const std::uint64_t result = call.k == 0 ? 0 : runBlas(call, m_site, m_order.issue(run.stream));
    carryOut(wire::WaitForStream{run.stream});
    return result;
}

std::uint32_t RuntimeCalls::carryOut(const wire::ReadCondition& call) {
    if (m_queues.isStuck())
        throw Error("a conditional node is not supported while a kernel waits", "Let that kernel end first.");
    m_queues.requireEnded(call.stream);
    const StreamPlace place = m_order.issue(call.stream);
    LibraryOperands operands(m_memory, m_site, place);
    const auto value = operands.locate(vectorAt("handle", call.handle, wire::DataType::Int32, 1), 1, false);
    return acceptOperands(operands, m_site) ? readAs<std::uint32_t>(operands.read(value)) : 0;
}

/// The numbers depend on no memory, so they are made at once even if their stream is held up.
wire::UseGenerator::Answer RuntimeCalls::carryOut(const wire::UseGenerator& call) {
    Bytes output;
    const wire::UseGenerator::Answer answer = m_generators.use(call, output);
    if (answer.status != 0) {
        const auto [status, reason] = RandomGenerators::describe(answer.status);
        noteFailure(m_site, status, reason);
    } else if (!m_generators.writesToDevice(call.generator)) {
        m_response.payload = std::move(output);
    } else if (!output.empty()) {
        const StreamPlace place = m_order.issue(call.stream);
        m_queues.add(place, [this, call, place, site = m_site, output = std::move(output)]() mutable {
            LibraryOperands operands(m_memory, site, place);
            const auto target = operands.locate(
                vectorAt("output", call.output, wire::DataType::Int8, output.size()), 1, true);
            if (acceptOperands(operands, site))
                operands.write(target, std::move(output));
        });
    }
    return answer;
}

void RuntimeCalls::carryOut(const wire::NoteLibraryFailure& /*call*/) {
    const std::string text(reinterpret_cast<const char*>(m_payload.data()), m_payload.size());
    const std::size_t space = text.find(' ');
    noteFailure(m_site, text.substr(0, space), text.substr(space + 1));
}

} // namespace blockscope::runtime
