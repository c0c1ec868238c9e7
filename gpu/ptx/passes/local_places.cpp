#include "gpu/ptx/passes/local_places.h"

namespace blockscope::ptx {
namespace {

constexpr std::uint64_t kPointerBytes = 8;

/// What a register or a word of local memory holds, anywhere in the kernel. It moves only downwards through
/// the states, so the search ends.
struct LocalPointer {
    /// An `Other` value can point only at bytes that are exposed.
    enum class State : std::uint8_t { Unvisited, Known, Other };
    State state = State::Unvisited;
    LocalPlace place;

    bool operator==(const LocalPointer&) const = default;
};
constexpr LocalPointer kOtherValue{LocalPointer::State::Other};

struct PointerOperand {
    const LocalPointer* base = &kOtherValue;
    std::uint64_t distanceBytes = 0;

    [[nodiscard]] LocalPointer value() const {
        LocalPointer moved = *base;
        moved.place.offsetBytes += moved.state == LocalPointer::State::Known ? distanceBytes : 0;
        return moved;
    }
};

/// An instruction, as far as it moves pointers.
struct PointerStep {
    enum class Kind : std::uint8_t { Copy, Load, Store, Test, Call, Other };
    Kind kind = Kind::Other;
    std::vector<LocalPointer*> results;
    std::vector<PointerOperand> inputs;
    PointerOperand address;
    std::uint64_t elementBytes = 0;
};

class PlaceSearch {
public:
    explicit PlaceSearch(const FlatKernel& kernel) {
        for (const Variable& local : kernel.locals) {
            m_values[local.name] = {LocalPointer::State::Known, {m_exposedFromBytes.size()}};
            m_exposedFromBytes.push_back(local.sizeBytes());
        }
        m_steps.resize(kernel.code.size());
        for (std::size_t i = 0; i < m_steps.size(); ++i)
            for (const Operand* written : rolesOf(kernel.code[i]).written)
                m_steps[i].results.push_back(&m_values[written->name]);
        for (std::size_t i = 0; i < m_steps.size(); ++i)
            describe(kernel.code[i], m_steps[i]);
    }

    std::vector<std::optional<LocalPlace>> run() {
        do {
            m_hasChanged = false;
            for (const PointerStep& step : m_steps)
                follow(step);
        } while (m_hasChanged);
        std::vector<std::optional<LocalPlace>> places;
        places.reserve(m_steps.size());
        for (const PointerStep& step : m_steps)
            places.push_back(placeOfAccess(step));
        return places;
    }

private:
    using Kind = PointerStep::Kind;

    [[nodiscard]] PointerOperand operandFor(const Operand& operand) const {
        const auto found = m_values.find(operand.name);
        return {found == m_values.end() ? &kOtherValue : &found->second,
                static_cast<std::uint64_t>(operand.number)};
    }

    void describe(const Instruction& instruction, PointerStep& step) const {
        const std::string& opcode = instruction.opcode;
        const std::vector<Operand>& operands = instruction.operands;
        if ((opcode == "ld" || opcode == "st") && describeAccess(instruction, step))
            return;
        const bool copies = (opcode == "mov" || opcode == "cvta") && operands.size() == 2;
        const bool adds =
            opcode == "add" && operands.size() == 3 && operands[2].kind == Operand::Kind::Integer;
        if ((copies || adds) && operands[0].kind == Operand::Kind::Name && step.results.size() == 1 &&
            operands[1].items.empty()) {
            step.kind = Kind::Copy;
            step.inputs = {operandFor(operands[1])};
            step.inputs[0].distanceBytes += adds ? static_cast<std::uint64_t>(operands[2].number) : 0;
            return;
        }
        step.kind = opcode == "setp" || opcode == "isspacep" ? Kind::Test
                    : opcode == "call"                       ? Kind::Call
                                                             : Kind::Other;
        for (const Operand* read : rolesOf(instruction).read)
            step.inputs.push_back(operandFor(*read));
    }

    bool describeAccess(const Instruction& access, PointerStep& step) const {
        const bool isStore = access.opcode == "st";
        const std::vector<Type> types = access.types();
        if (access.operands.size() != 2 || addressOf(access) != &access.operands[isStore ? 0 : 1] ||
            types.size() != 1 || types[0].sizeBytes() > kPointerBytes || access.has("volatile"))
            return false;
        const std::vector<Operand> elements = elementsOf(access.operands[isStore ? 1 : 0]);
        if (elements.size() != access.vectorLength() || (!isStore && elements.size() != step.results.size()))
            return false;
        step.kind = isStore ? Kind::Store : Kind::Load;
        step.address = operandFor(*addressOf(access));
        step.elementBytes = types[0].sizeBytes();
        for (std::size_t i = 0; isStore && i < elements.size(); ++i)
            step.inputs.push_back(operandFor(elements[i]));
        return true;
    }

    /// From now on, unknown code may reach the pointer's variable from `fromBytes` up.
    void expose(const LocalPointer& pointer, std::uint64_t fromBytes = 0) {
        if (pointer.state != LocalPointer::State::Known ||
            fromBytes >= m_exposedFromBytes[pointer.place.variable])
            return;
        m_exposedFromBytes[pointer.place.variable] = fromBytes;
        m_hasChanged = true;
    }

    void merge(LocalPointer& into, const LocalPointer& from) {
        if (from.state == LocalPointer::State::Unvisited || from == into)
            return;
        const bool isFirst = into.state == LocalPointer::State::Unvisited;
        if (!isFirst) {
            expose(into);
            expose(from);
        }
        m_hasChanged |= into.state != LocalPointer::State::Other;
        into = isFirst ? from : kOtherValue;
    }

    [[nodiscard]] std::optional<LocalPlace> placeOfAccess(const PointerStep& step) const {
        const LocalPointer address = step.address.value();
        if (address.state != LocalPointer::State::Known)
            return std::nullopt;
        const std::uint64_t limit = m_exposedFromBytes[address.place.variable];
        const std::uint64_t sizeBytes = step.elementBytes * (step.results.size() + step.inputs.size());
        const bool fits = sizeBytes <= limit && address.place.offsetBytes <= limit - sizeBytes;
        return fits ? std::optional(address.place) : std::nullopt;
    }

    /// A pointer that is read or written in pieces is lost from sight.
    void followElement(const PointerStep& step, std::size_t element, LocalPlace place) {
        const std::uint64_t begin = place.offsetBytes + element * step.elementBytes;
        const bool isWholeWord = step.elementBytes == kPointerBytes && begin % kPointerBytes == 0;
        for (place.offsetBytes = begin - begin % kPointerBytes; place.offsetBytes < begin + step.elementBytes;
             place.offsetBytes += kPointerBytes) {
            LocalPointer& word = m_words[place];
            if (!isWholeWord)
                merge(word, kOtherValue);
            if (step.kind == Kind::Store)
                merge(word, step.inputs[element].value());
            else
                merge(*step.results[element], word);
        }
    }

    void follow(const PointerStep& step) {
        if (step.kind == Kind::Copy)
            return merge(*step.results[0], step.inputs[0].value());
        const LocalPointer address = step.address.value();
        if (address.state == LocalPointer::State::Unvisited)
            return;
        if (const std::optional<LocalPlace> place = placeOfAccess(step)) {
            for (std::size_t i = 0; i < step.results.size() + step.inputs.size(); ++i)
                followElement(step, i, *place);
            return;
        }
        expose(address, address.place.offsetBytes - address.place.offsetBytes % kPointerBytes);
        // The functions that are left, such as vprintf, read only upwards from a pointer.
        for (const PointerOperand& input : step.inputs)
            if (const LocalPointer value = input.value(); step.kind != Kind::Test)
                expose(value, step.kind == Kind::Call ? value.place.offsetBytes : 0);
        for (LocalPointer* result : step.results)
            merge(*result, kOtherValue);
    }

    /// Of local variables, and of the registers that something writes.
    std::unordered_map<std::string_view, LocalPointer> m_values;
    std::map<LocalPlace, LocalPointer> m_words;
    /// By variable.
    std::vector<std::uint64_t> m_exposedFromBytes;
    std::vector<PointerStep> m_steps;
    bool m_hasChanged = false;
};

} // namespace

std::vector<std::optional<LocalPlace>> findLocalPlaces(const FlatKernel& kernel) {
    return kernel.locals.empty() ? std::vector<std::optional<LocalPlace>>(kernel.code.size())
                                 : PlaceSearch(kernel).run();
}

} // namespace blockscope::ptx
