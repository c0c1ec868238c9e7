#include "gpu/ptx/passes/swap_guesses.h"

#include "gpu/ptx/passes/control_flow.h"
#include "gpu/ptx/passes/local_places.h"

#include <algorithm>
#include <utility>

namespace blockscope::ptx {
namespace {

bool isUsedSwap(const Instruction& instruction) {
    return instruction.opcode == "atom" && instruction.has("cas") && instruction.operands.size() >= 4 &&
           instruction.usedBytes != 0;
}

class GuessSearch {
public:
    explicit GuessSearch(const FlatKernel& kernel)
        : m_code(kernel.code), m_flow(kernel), m_places(findLocalPlaces(kernel)) {
        for (std::size_t i = 0; i < m_code.size(); ++i)
            for (const std::string& name : valuesOf(i).written)
                m_writers[name].push_back(i);
    }

    void addGuessesOf(std::size_t swap, std::set<std::size_t>& guesses) const {
        const std::set<std::size_t> loads = originsOf(m_code[swap].operands[2].name);
        const auto isThisSwap = [&](std::size_t i) {
            return isUsedSwap(m_code[i]) && m_code[i].origin == m_code[swap].origin;
        };
        // The optimizer may copy the first turn of the loop, so a swap of the same place counts as a repeat.
        if (loads.empty() || std::ranges::none_of(reachedFrom({swap}, false), isThisSwap))
            return;
        for (const std::size_t load : loads)
            if (onlyFeedsSwaps(load))
                guesses.insert(load);
    }

private:
    /// Registers and local variables.
    struct Values {
        std::vector<std::string> written;
        std::vector<std::string> read;
    };

    [[nodiscard]] Values valuesOf(std::size_t index) const {
        const OperandRoles roles = rolesOf(m_code[index]);
        Values values;
        for (const Operand* operand : roles.written)
            values.written.push_back(operand->name);
        for (const Operand* operand : roles.read)
            values.read.push_back(operand->name);
        if (const std::optional<LocalPlace>& place = m_places[index])
            (m_code[index].opcode == "ld" ? values.read : values.written)
                .push_back(std::to_string(place->variable) + "+" + std::to_string(place->offsetBytes));
        return values;
    }

    /// The loads of whose results `name` may be a copy.
    [[nodiscard]] std::set<std::size_t> originsOf(const std::string& name) const {
        std::set<std::size_t> loads;
        std::set<std::string> seen{name};
        for (std::vector<std::string> pending{name}; !pending.empty();) {
            const auto writers = m_writers.find(pending.back());
            pending.pop_back();
            for (const std::size_t i :
                 writers == m_writers.end() ? ControlFlow::Indices() : writers->second) {
                if (m_places[i] || m_code[i].opcode == "mov" || m_code[i].opcode == "cvt") {
                    for (std::string& source : valuesOf(i).read)
                        if (seen.insert(source).second)
                            pending.push_back(std::move(source));
                } else if (m_code[i].opcode == "ld" && m_code[i].vectorLength() == 1) {
                    loads.insert(i);
                }
            }
        }
        return loads;
    }

    /// What can run after `pending`.
    [[nodiscard]] std::set<std::size_t> reachedFrom(ControlFlow::Indices pending, bool endsAtSwap) const {
        std::set<std::size_t> reached;
        while (!pending.empty()) {
            const std::size_t from = pending.back();
            pending.pop_back();
            for (const std::size_t next : m_flow.successors[from])
                if (next < m_code.size() && reached.insert(next).second &&
                    !(endsAtSwap && isUsedSwap(m_code[next])))
                    pending.push_back(next);
        }
        return reached;
    }

    /// True if other threads, or the host, could tell that it ran.
    [[nodiscard]] bool isObservable(std::size_t index) const {
        const Instruction& instruction = m_code[index];
        return hasEffect(instruction) && instruction.author != Author::Check && !m_places[index] &&
               instruction.opcode != "bra" && instruction.opcode != "ld" && !isUsedSwap(instruction);
    }

    [[nodiscard]] bool onlyFeedsSwaps(std::size_t load) const {
        const std::set<std::size_t> between = reachedFrom({load}, true);
        const std::vector<std::string> results = valuesOf(load).written;
        std::set<std::string> derived(results.begin(), results.end());
        std::set<std::size_t> users;
        for (std::size_t known = between.size() + 1; std::exchange(known, users.size()) != users.size();) {
            for (const std::size_t i : between) {
                const Values values = valuesOf(i);
                if (!isUsedSwap(m_code[i]) && std::ranges::any_of(values.read, [&](const auto& name) {
                        return derived.contains(name);
                    })) {
                    users.insert(i);
                    derived.insert(values.written.begin(), values.written.end());
                }
            }
        }
        ControlFlow::Indices branches;
        std::ranges::copy_if(users, std::back_inserter(branches),
                             [this](std::size_t i) { return m_code[i].opcode == "bra"; });
        const std::set<std::size_t> decided = reachedFrom(branches, true);
        const auto isObserved = [this](std::size_t i) { return isObservable(i); };
        const auto isGuardedSwap = [&](std::size_t i) {
            return isUsedSwap(m_code[i]) && m_code[i].guard && derived.contains(m_code[i].guard->name);
        };
        return !decided.contains(load) && std::ranges::none_of(users, isObserved) &&
               std::ranges::none_of(decided, isObserved) && std::ranges::none_of(between, isGuardedSwap);
    }

    const std::vector<Instruction>& m_code;
    ControlFlow m_flow;
    std::vector<std::optional<LocalPlace>> m_places;
    std::unordered_map<std::string, ControlFlow::Indices> m_writers;
};

} // namespace

std::set<std::size_t> findSwapGuesses(const FlatKernel& kernel) {
    std::set<std::size_t> guesses;
    if (std::ranges::none_of(kernel.code, isUsedSwap))
        return guesses;
    const GuessSearch search(kernel);
    for (std::size_t i = 0; i < kernel.code.size(); ++i)
        if (isUsedSwap(kernel.code[i]))
            search.addGuessesOf(i, guesses);
    return guesses;
}

} // namespace blockscope::ptx
