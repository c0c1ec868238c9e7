#include "gpu/analysis/explain/flow_graph.h"

#include "gpu/device/instruction_sites.h"
#include "gpu/ptx/passes/control_flow.h"
#include "gpu/ptx/passes/provenance.h"

#include <algorithm>
#include <map>
#include <set>

namespace blockscope {
namespace {

using FlowInput = FlowGraph::Input;
using FlowPlace = FlowGraph::Place;

/// Bytes of a thread's local memory.
struct LocalBytes {
    /// Null if it may be any.
    const ptx::Variable* variable = nullptr;
    std::optional<std::int64_t> offset;
    std::int64_t size = 0;

    [[nodiscard]] auto key() const { return std::tuple(variable, offset, size); }
    bool operator<(const LocalBytes& other) const { return key() < other.key(); }
    [[nodiscard]] bool mayOverlap(const LocalBytes& other) const {
        if (variable != nullptr && other.variable != nullptr && variable != other.variable)
            return false;
        return !offset || !other.offset ||
               (*offset < *other.offset + other.size && *other.offset < *offset + size);
    }
    [[nodiscard]] bool covers(const LocalBytes& other) const {
        return offset && other.offset && variable == other.variable && *offset <= *other.offset &&
               *other.offset + other.size <= *offset + size;
    }
};

bool isLoadInstruction(const ptx::Instruction& instruction) {
    return instruction.opcode == "ld" || instruction.opcode == "ldu";
}

bool isAccessInstruction(const ptx::Instruction& instruction) {
    return (isLoadInstruction(instruction) || instruction.opcode == "st" || instruction.opcode == "atom" ||
            instruction.opcode == "red") &&
           instruction.operands.size() >= 2 && ptx::addressOf(instruction) != nullptr &&
           instruction.types().size() == 1;
}

class FlowGraphBuilder {
public:
    FlowGraphBuilder(const ptx::FlatKernel& kernel, const Trace& trace, const std::vector<bool>& isLogged,
                     FlowGraph& graph)
        : m_kernel(kernel), m_trace(trace), m_graph(graph), m_roots(ptx::findProvenance(kernel)) {
        for (std::size_t site = 0; site < trace.sites.size(); ++site)
            if (isLogged[site] && trace.sites[site].kind <= EventKind::Atomic)
                m_loggedSites.emplace(trace.sites[site].ptxLine, site);
        for (const ptx::Instruction& instruction : kernel.code)
            for (const ptx::Operand* written : ptx::rolesOf(instruction).written)
                if (const auto [entry, isNew] = m_onlyDefinition.emplace(written->name, &instruction); !isNew)
                    entry->second = nullptr;
    }

    void build() {
        m_graph.steps.resize(m_kernel.code.size());
        m_graph.predecessors = ptx::ControlFlow(m_kernel).predecessors;
        m_graph.markers.assign(m_trace.sites.size(), FlowGraph::kNoMarker);
        // Marker 0 is for the accesses that were never executed: no thread has passed them.
        m_graph.accesses.resize(1);
        for (std::uint32_t index = 0; index < m_kernel.code.size(); ++index) {
            const ptx::Instruction& instruction = m_kernel.code[index];
            m_graph.steps[index].isGuarded = instruction.guard.has_value();
            if (isAccessInstruction(instruction))
                addAccess(index);
            else
                addOperation(instruction, m_graph.steps[index]);
        }
        // Only now is every piece of local memory known that some load reads.
        for (const std::uint32_t index : m_localStores)
            addLocalStore(m_kernel.code[index], m_graph.steps[index]);
        markFreshInputs();
    }

private:
    FlowPlace placeOf(const ptx::Operand& operand) {
        if (!m_kernel.registers.contains(operand.name))
            return FlowGraph::kFresh;
        const auto [entry, isNew] = m_registers.emplace(operand.name, m_placeCount);
        m_placeCount += isNew ? 1 : 0;
        return entry->second;
    }

    FlowPlace placeOf(const LocalBytes& bytes) {
        const auto [entry, isNew] = m_locals.emplace(bytes, m_placeCount);
        m_placeCount += isNew ? 1 : 0;
        return entry->second;
    }

    std::vector<FlowInput> inputsOf(const ptx::Instruction& instruction, const ptx::OperandRoles& roles) {
        static const std::set<std::string_view> kBeyondThread{
            "call", "shfl", "vote", "match", "redux", "bar", "barrier", "mma", "wmma", "movmatrix"};
        const std::vector<ptx::Operand>& operands = instruction.operands;
        if (kBeyondThread.contains(instruction.opcode) || ptx::addressOf(instruction) != nullptr)
            return {{FlowGraph::kOpaque, kComputed}};
        if (instruction.opcode == "selp" && operands.size() == 4)
            return {{placeOf(operands[1]), kMoved, false},
                    {placeOf(operands[2]), kMoved, false},
                    {placeOf(operands[3]), kComputed}};
        std::uint8_t ways = kComputed;
        if (instruction.opcode == "mov" && operands.size() == 2)
            ways = operands[0].items.empty() && operands[1].items.empty() ? kMoved : kResized;
        if (instruction.opcode == "cvt" && !instruction.has("sat") &&
            std::ranges::all_of(instruction.types(),
                                [](ptx::Type type) { return type.kind <= ptx::Type::Kind::Signed; }))
            ways = kResized;
        std::vector<FlowInput> inputs;
        for (const ptx::Operand* read : roles.read)
            if (!instruction.guard || read != &*instruction.guard)
                inputs.push_back({placeOf(*read), ways});
        if (inputs.empty())
            inputs.push_back({FlowGraph::kFresh, ways});
        return inputs;
    }

    void addOperation(const ptx::Instruction& instruction, FlowGraph::Step& step) {
        const ptx::OperandRoles roles = ptx::rolesOf(instruction);
        for (const ptx::Operand* written : roles.written)
            step.assignments.push_back({placeOf(*written), inputsOf(instruction, roles)});
    }

    [[nodiscard]] const ptx::Variable* rootOf(const ptx::Instruction& access) const {
        const auto root = m_roots.find(ptx::addressOf(access)->name);
        return root == m_roots.end() ? nullptr : root->second;
    }

    /// How far `operand` points into `variable`, if that is the same whenever the code runs.
    [[nodiscard]] std::optional<std::int64_t> offsetOf(const ptx::Operand& operand,
                                                       const ptx::Variable& variable, int depth = 0) const {
        constexpr int kLongestChain = 64;
        if (operand.name == variable.name)
            return operand.number;
        const auto found = m_onlyDefinition.find(operand.name);
        if (found == m_onlyDefinition.end() || found->second == nullptr || depth == kLongestChain)
            return std::nullopt;
        const ptx::Instruction& definition = *found->second;
        const std::vector<ptx::Operand>& operands = definition.operands;
        const bool adds = definition.opcode == "add" && operands.size() == 3 &&
                          operands[2].kind == ptx::Operand::Kind::Integer;
        if (!adds && (operands.size() != 2 || (definition.opcode != "mov" && definition.opcode != "cvta")))
            return std::nullopt;
        const std::optional<std::int64_t> base = offsetOf(operands[1], variable, depth + 1);
        return base ? std::optional(*base + operand.number + (adds ? operands[2].number : 0)) : std::nullopt;
    }

    [[nodiscard]] LocalBytes localBytesOf(const ptx::Instruction& access, std::size_t element) const {
        const auto size = static_cast<std::int64_t>(access.types()[0].sizeBytes());
        LocalBytes bytes{.variable = rootOf(access), .size = size};
        if (bytes.variable != nullptr)
            bytes.offset = offsetOf(*ptx::addressOf(access), *bytes.variable);
        if (bytes.offset)
            *bytes.offset += static_cast<std::int64_t>(element) * size;
        return bytes;
    }

    /// `kNoMarker` if the instruction has no events.
    FlowGraph::Marker markerOf(const ptx::Instruction& instruction) {
        const Site own = siteAt(m_kernel, instruction, EventKind::Load);
        FlowGraph::Marker marker = FlowGraph::kNoMarker;
        for (auto entry = m_loggedSites.lower_bound(own.ptxLine);
             entry != m_loggedSites.end() && entry->first == own.ptxLine; ++entry) {
            const Site& site = m_trace.sites[entry->second];
            if (site.instruction != own.instruction || site.position != own.position ||
                site.callers != own.callers)
                continue;
            FlowGraph::Marker& known = m_graph.markers[entry->second];
            if (known == FlowGraph::kNoMarker && marker == FlowGraph::kNoMarker) {
                marker = static_cast<FlowGraph::Marker>(m_graph.accesses.size());
                m_graph.accesses.emplace_back();
            }
            marker = known = known == FlowGraph::kNoMarker ? marker : known;
        }
        return marker;
    }

    void addAccess(std::uint32_t index) {
        const ptx::Instruction& instruction = m_kernel.code[index];
        FlowGraph::Step& step = m_graph.steps[index];
        const ptx::Space space = ptx::spaceOf(instruction);
        const ptx::Variable* root = rootOf(instruction);
        const bool isConstant =
            space == ptx::Space::Parameter || (root != nullptr && root->space == ptx::Space::Global);
        bool isLocal = space == ptx::Space::Local || (root != nullptr && root->space == ptx::Space::Local);
        if (!isConstant && !isLocal) {
            step.marker = markerOf(instruction);
            isLocal = step.marker == FlowGraph::kNoMarker && space == ptx::Space::Generic &&
                      root == nullptr && !m_kernel.locals.empty();
        }
        if (step.marker != FlowGraph::kNoMarker)
            return addLoggedAccess(index);
        if (!isConstant && !isLocal)
            step.marker = 0;
        else if (isLocal && instruction.opcode == "st")
            m_localStores.push_back(index);
        if (!isLoadInstruction(instruction))
            return addOperation(instruction, step);
        const std::vector<ptx::Operand> elements = ptx::elementsOf(instruction.operands[0]);
        for (std::size_t element = 0; element < elements.size(); ++element)
            step.assignments.push_back(
                {placeOf(elements[element]),
                 {{isLocal ? placeOf(localBytesOf(instruction, element)) : FlowGraph::kFresh}}});
    }

    void addLoggedAccess(std::uint32_t index) {
        const ptx::Instruction& instruction = m_kernel.code[index];
        FlowGraph::Step& step = m_graph.steps[index];
        FlowGraph::Access& access = m_graph.accesses[step.marker];
        const bool hasTwin = !access.steps.empty();
        access.steps.push_back(index);
        access.elementBytes = static_cast<std::uint8_t>(instruction.types()[0].sizeBytes());
        if (isLoadInstruction(instruction) || instruction.opcode == "atom") {
            std::uint8_t element = 0;
            for (const ptx::Operand& result : ptx::elementsOf(instruction.operands[0]))
                step.assignments.push_back({.place = placeOf(result), .element = element++});
        }
        if (isLoadInstruction(instruction))
            return;
        access.updates = instruction.opcode != "st" && !instruction.has("exch") && !instruction.has("cas");
        const std::size_t operand = instruction.opcode != "atom" ? 1 : instruction.has("cas") ? 3 : 2;
        if (operand >= instruction.operands.size())
            return;
        const std::vector<ptx::Operand> elements = ptx::elementsOf(instruction.operands[operand]);
        access.written.resize(elements.size());
        for (std::size_t element = 0; element < elements.size(); ++element) {
            access.written[element].push_back(
                {placeOf(elements[element]), access.updates ? kComputed : kMoved});
            for (FlowInput& input : access.written[element])
                input.isCertain = !hasTwin;
        }
    }

    void addLocalStore(const ptx::Instruction& instruction, FlowGraph::Step& step) {
        const std::vector<ptx::Operand> elements = ptx::elementsOf(instruction.operands[1]);
        for (std::size_t element = 0; element < elements.size(); ++element) {
            const LocalBytes stored = localBytesOf(instruction, element);
            for (const auto& [loaded, place] : m_locals)
                if (stored.mayOverlap(loaded))
                    step.assignments.push_back({.place = place,
                                                .inputs = {{placeOf(elements[element]),
                                                            stored.size == loaded.size ? kMoved : kResized}},
                                                .isCertain = stored.covers(loaded)});
        }
    }

    /// What no read can ever reach need not be followed back to the start of its thread.
    void markFreshInputs() {
        std::vector<std::vector<FlowPlace>> users(m_placeCount);
        std::vector<FlowPlace> pending{FlowGraph::kOpaque};
        for (const FlowGraph::Step& step : m_graph.steps) {
            for (const FlowGraph::Assignment& assignment : step.assignments) {
                if (assignment.element)
                    pending.push_back(assignment.place);
                for (const FlowInput& input : assignment.inputs)
                    users[input.place].push_back(assignment.place);
            }
        }
        std::vector<bool> isReached(m_placeCount);
        while (!pending.empty()) {
            const FlowPlace place = pending.back();
            pending.pop_back();
            if (place != FlowGraph::kFresh && !isReached[place])
                pending.insert(pending.end(), users[place].begin(), users[place].end());
            isReached[place] = true;
        }
        const auto mark = [&isReached](std::vector<FlowInput>& inputs) {
            for (FlowInput& input : inputs)
                input.place = isReached[input.place] ? input.place : FlowGraph::kFresh;
        };
        for (FlowGraph::Step& step : m_graph.steps)
            for (FlowGraph::Assignment& assignment : step.assignments)
                mark(assignment.inputs);
        for (FlowGraph::Access& access : m_graph.accesses)
            std::ranges::for_each(access.written, mark);
    }

    const ptx::FlatKernel& m_kernel;
    const Trace& m_trace;
    FlowGraph& m_graph;
    std::unordered_map<std::string, const ptx::Variable*> m_roots;
    /// Null for a register that several instructions write.
    std::unordered_map<std::string, const ptx::Instruction*> m_onlyDefinition;
    /// By PTX line.
    std::multimap<std::uint32_t, std::size_t> m_loggedSites;
    std::unordered_map<std::string, FlowPlace> m_registers;
    std::map<LocalBytes, FlowPlace> m_locals;
    std::vector<std::uint32_t> m_localStores;
    FlowPlace m_placeCount = FlowGraph::kOpaque + 1;
};

} // namespace

FlowGraph::FlowGraph(const ptx::FlatKernel& kernel, const Trace& trace, const std::vector<bool>& isLogged) {
    FlowGraphBuilder(kernel, trace, isLogged, *this).build();
}

} // namespace blockscope
