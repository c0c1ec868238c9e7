#include "gpu/ptx/passes/code_rewriter.h"

#include <algorithm>

namespace blockscope::ptx {

CodeRewriter::CodeRewriter(const FlatKernel& kernel, std::string prefix)
    : m_original(kernel), m_prefix(std::move(prefix)), m_result(kernel) {
    m_result.code.clear();
}

const Instruction& CodeRewriter::begin(std::size_t index) {
    m_newIndexes.push_back(m_result.code.size());
    return m_original.code[index];
}

Instruction& CodeRewriter::emit(std::string_view name, std::vector<Operand> operands,
                                std::optional<Operand> guard) {
    std::vector<std::string> words;
    for (std::size_t begin = 0, end = 0; begin < name.size(); begin = end + 1) {
        end = std::min(name.find('.', begin), name.size());
        words.emplace_back(name.substr(begin, end - begin));
    }
    // What comes before the first instruction has its place too.
    const Instruction& current = m_original.code[std::max<std::size_t>(m_newIndexes.size(), 1) - 1];
    keep(current.replacedBy(words.front(), {words.begin() + 1, words.end()}, std::move(operands),
                            std::move(guard)));
    return m_result.code.back();
}

Operand CodeRewriter::compute(std::string_view name, const std::string& type, std::vector<Operand> inputs) {
    Operand result = newRegister(type);
    inputs.insert(inputs.begin(), result);
    emit(name, std::move(inputs));
    return result;
}

Operand CodeRewriter::newRegister(const std::string& type) {
    const std::string name = m_prefix + std::to_string(m_result.registers.size());
    m_result.registers[name] = type;
    return Operand::named(name);
}

Operand CodeRewriter::both(const Operand& condition, const std::optional<Operand>& guard) {
    if (!guard)
        return condition;
    const auto value = [this](const Operand& predicate) {
        return predicate.negated ? compute("not.pred", "pred", {Operand::named(predicate.name)}) : predicate;
    };
    return compute("and.pred", "pred", {value(condition), value(*guard)});
}

FlatKernel CodeRewriter::finish() {
    m_newIndexes.push_back(m_result.code.size());
    for (auto& [label, index] : m_result.labels)
        index = m_newIndexes[index];
    return std::move(m_result);
}

} // namespace blockscope::ptx
