#include "gpu/run/program_outputs.h"

#include "gpu/analysis/footprint.h"
#include "gpu/record/event_footprints.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

/// Follows a program's launches and copies in the order in which they were made.
class OutputWalk {
public:
    explicit OutputWalk(const Trace& trace)
        : m_trace(trace), m_states(trace.buffers.size()),
          m_mayManageVariables(std::ranges::any_of(trace.sources, [](const SourceFile& source) {
              return source.text.find("__managed__") != std::string::npos;
          })) {}

    void addLaunch(std::uint32_t number) {
        const Launch& launch = m_trace.launches[number];
        std::map<BufferId, Footprint> footprints = footprintsOf(m_trace, m_trace.eventsOf(launch));
        ++m_step;
        m_lastLaunchStep = m_step;
        for (const SiteUse& use : launch.uses()) {
            if (use.buffer == kNoBuffer || m_trace.buffer(use.buffer).space != MemorySpace::Global)
                continue;
            // Only the bytes of all summarized launches together are known. While some have not been copied
            // back, this launch is taken to write those, as the next piece of a pipeline does.
            const IndexSet& written = m_trace.buffer(use.buffer).summary.written;
            const IndexSet fresh = written - m_states[indexOf(use.buffer)].delivered;
            const EventKind kind = m_trace.sites[indexOf(use.site)].kind;
            Footprint& footprint = footprints[use.buffer];
            (kind == EventKind::Store    ? footprint.written
             : kind == EventKind::Atomic ? footprint.atomic
                                         : footprint.read) = fresh.isEmpty() ? written : fresh;
        }
        for (const auto& [id, footprint] : footprints) {
            State& state = m_states[indexOf(id)];
            // No launch has read these, so they were there for the host.
            if (isSeenByHost(id) && state.useStep == state.writeStep && footprint.read.isEmpty() &&
                footprint.atomic.isEmpty() && !(state.written & footprint.written).isEmpty())
                m_earlier.push_back({id, std::exchange(state.written, {}), state.writer});
            noteUse(id, footprint.changed(), number);
        }
    }

    void addOperand(const Transfer& operand, bool isFirst) {
        m_lastLaunchStep = m_step += isFirst ? 1 : 0;
        noteUse(operand.buffer, operand.writes ? rowsOf(operand) : IndexSet(), std::nullopt);
    }

    /// `target` is null for a copy to pageable memory.
    void addCopy(const Transfer& source, const Transfer* target) {
        State& from = m_states[indexOf(source.buffer)];
        if (target == nullptr || isSeenByHost(target->buffer)) {
            from.delivered |= rowsOf(source);
            from.deliveredStep = ++m_step;
            m_deliversAny = true;
            if (const IndexSet bytes = rowsOf(source) & from.written; !bytes.isEmpty())
                from.deliveries.push_back({source.buffer, bytes, from.writer});
        } else {
            m_states[indexOf(target->buffer)].isComputed |= from.isComputed;
            m_isCopyOfResult = from.isComputed;
        }
    }

    void addHostWrite(const Transfer& transfer) {
        State& state = m_states[indexOf(transfer.buffer)];
        overwrite(state, rowsOf(transfer));
        state.written = state.written - rowsOf(transfer);
        if (std::exchange(m_isCopyOfResult, false)) {
            state.written |= rowsOf(transfer);
            state.writer.reset();
        }
    }

    [[nodiscard]] ProgramOutputs finish() {
        ProgramOutputs found{.earlier = std::move(m_earlier), .deliversAny = m_deliversAny};
        for (std::size_t i = 0; i < m_states.size(); ++i) {
            const auto id = static_cast<BufferId>(i);
            State& state = m_states[i];
            if (m_trace.buffer(id).internal || m_trace.buffer(id).after.empty())
                continue;
            if (state.deliveredStep == 0 && state.isComputed && state.useStep == state.writeStep &&
                isSeenByHost(id)) {
                state.delivered = IndexSet(0, m_trace.buffer(id).sizeBytes());
                state.deliveredStep = state.writeStep;
            }
            if (!state.delivered.isEmpty())
                found.outputs.push_back(
                    {id, state.delivered, state.isComputed, state.deliveredStep >= m_lastLaunchStep});
            if (!state.isComputed && state.useStep > 0)
                found.inputs.push_back(id);
            // The host may have read it before a later launch did.
            found.deliversAny = found.deliversAny || (state.isComputed && isSeenByHost(id));
        }
        std::ranges::stable_sort(found.outputs, {}, [this](const ProgramOutput& output) {
            return m_states[indexOf(output.buffer)].deliveredStep;
        });
        return found;
    }

private:
    /// Steps count launches and copies from 1.
    struct State {
        IndexSet delivered;
        std::vector<EarlierResult> deliveries;
        /// The bytes that hold what was computed, and the launch that did so last.
        IndexSet written;
        std::optional<std::uint32_t> writer;
        std::size_t deliveredStep = 0;
        std::size_t writeStep = 0;
        std::size_t useStep = 0;
        bool isComputed = false;
    };

    /// Managed or pinned memory. Of a program's allocations, only those start as initialized.
    [[nodiscard]] bool isSeenByHost(BufferId id) const {
        const Buffer& buffer = m_trace.buffer(id);
        return buffer.initialized && (buffer.allocatedAt.line > 0 || m_mayManageVariables);
    }

    void overwrite(State& state, const IndexSet& bytes) {
        if ((state.delivered & bytes).isEmpty())
            return;
        state.delivered = state.delivered - bytes;
        std::ranges::move(std::exchange(state.deliveries, {}), std::back_inserter(m_earlier));
    }

    void noteUse(BufferId id, const IndexSet& written, std::optional<std::uint32_t> launch) {
        State& state = m_states[indexOf(id)];
        state.useStep = m_step;
        if (written.isEmpty())
            return;
        state.writeStep = m_step;
        state.isComputed = true;
        state.written |= written;
        state.writer = launch;
        overwrite(state, written);
    }

    const Trace& m_trace;
    std::vector<State> m_states;
    std::vector<EarlierResult> m_earlier;
    bool m_mayManageVariables;
    /// The next write is the second half of a copy within the device, from a computed buffer.
    bool m_isCopyOfResult = false;
    bool m_deliversAny = false;
    std::size_t m_step = 0;
    std::size_t m_lastLaunchStep = 0;
};

} // namespace

ProgramOutputs outputsOf(const Trace& trace) {
    OutputWalk walk(trace);
    const std::vector<Transfer>& transfers = trace.program.value().transfers;
    std::uint32_t launches = 0;
    const auto addLaunchesUpTo = [&](std::size_t end) {
        for (; launches < std::min(end, trace.launches.size()); ++launches)
            walk.addLaunch(launches);
    };
    for (std::size_t i = 0; i < transfers.size(); ++i) {
        const Transfer& transfer = transfers[i];
        if (transfer.call.empty() || transfer.isOutOfBounds)
            continue;
        addLaunchesUpTo(transfer.launchesBefore);
        const bool hasTarget =
            i + 1 < transfers.size() && transfers[i + 1].place.number == transfer.place.number;
        if (transfer.isComputed)
            walk.addOperand(transfer, i == 0 || transfers[i - 1].place.number != transfer.place.number);
        else if (transfer.writes)
            walk.addHostWrite(transfer);
        else
            walk.addCopy(transfer, hasTarget ? &transfers[i + 1] : nullptr);
    }
    addLaunchesUpTo(trace.launches.size());
    return walk.finish();
}

} // namespace blockscope
