#include "widgets/source/source_ptx.h"

#include "gpu/ptx/syntax/names.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/ptx/syntax/printer.h"
#include "gpu/source/tokens.h"
#include "gpu/support/error.h"
#include "widgets/model/run_wording.h"
#include "widgets/source/source_ptx_loops.h"
#include "widgets/source/source_statements.h"

#include <algorithm>
#include <set>

namespace blockscope {
namespace {

/// A program's text holds one module for each of its files. Each keeps the line numbers that it has there.
std::vector<std::string> moduleTextsOf(const std::string& text) {
    std::vector<std::string> modules;
    std::size_t linesBefore = 0;
    for (std::size_t begin = 0; begin < text.size();) {
        const std::size_t next = text.find("\n.version ", text.find(".version ", begin));
        const std::size_t end = next == std::string::npos ? text.size() : next + 1;
        modules.push_back(std::string(linesBefore, '\n') + text.substr(begin, end - begin));
        linesBefore = std::ranges::count(modules.back(), '\n');
        begin = end;
    }
    return modules;
}

/// Null for a directive too, though the parser keeps some of those as instructions.
const ptx::Instruction* trueInstructionOf(const ptx::Statement& statement) {
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    return instruction && !instruction->opcode.starts_with('.') ? instruction : nullptr;
}

/// The kernel, then what it names, however indirectly.
std::vector<const ptx::Function*> functionsReachedFrom(const ptx::Module& module,
                                                       const ptx::Function& kernel) {
    std::map<std::string_view, const ptx::Function*> unreached;
    for (const ptx::Function& function : module.functions)
        if (function.hasBody && !function.isKernel)
            unreached[function.name] = &function;
    std::vector reached{&kernel};
    for (std::size_t next = 0; next < reached.size(); ++next)
        for (const ptx::Statement& statement : reached[next]->body)
            if (const auto* instruction = std::get_if<ptx::Instruction>(&statement))
                for (const ptx::Operand& operand : instruction->operands)
                    if (const auto callee = unreached.extract(operand.name))
                        reached.push_back(callee.mapped());
    return reached;
}

/// With the names that the source has, and without the function's name in front of each parameter's.
QString readableText(ptx::Instruction instruction, const ptx::Function& function) {
    for (ptx::Operand& operand : instruction.operands) {
        if (operand.name.starts_with(function.name + "_param_"))
            operand.name.erase(0, function.name.size() + 1);
        else if (operand.name.starts_with("_Z"))
            operand.name = ptx::sourceName(operand.name);
    }
    return qtText(ptx::print(instruction));
}

void countInstruction(CompiledLine& line, const ptx::Instruction& instruction) {
    const bool isMemory = ptx::spaceOf(instruction) != ptx::Space::Parameter;
    ++line.instructions;
    line.loads += isMemory && isAmong(instruction.opcode, "ld ldu") ? 1 : 0;
    line.stores += isMemory && instruction.opcode == "st" ? 1 : 0;
    line.atomics += isAmong(instruction.opcode, "atom red") ? 1 : 0;
    line.calls += instruction.opcode == "call" ? 1 : 0;
}

class PtxLister {
public:
    PtxLister(const Trace& trace, const ptx::Module& module) : m_trace(trace), m_module(module) {}

    PtxListing list(const ptx::Function& kernel, const std::stop_token& stop) {
        const std::vector<const ptx::Function*> functions = functionsReachedFrom(m_module, kernel);
        for (const ptx::Function* function : functions)
            for (const ptx::Statement& statement : function->body)
                if (const auto* instruction = trueInstructionOf(statement))
                    for (const SourcePosition& place : placesOf(instruction->origin))
                        countInstruction(m_listing.lines[place], *instruction);
        for (const ptx::Function* function : functions) {
            throwIfStopped(stop);
            if (function == &kernel || !placesOf({function->location}).empty())
                listFunction(*function);
        }
        return std::move(m_listing);
    }

private:
    struct ScannedFile {
        QStringList lines;
        std::vector<SourceToken> tokens;
    };

    [[nodiscard]] std::vector<SourcePosition> placesOf(const ptx::Origin& origin) const {
        std::vector<SourcePosition> places;
        for (const ptx::Location& location : origin)
            if (const auto file = m_module.files.find(location.file); file != m_module.files.end())
                if (const SourcePosition place{file->second, location.line};
                    place.line != 0 && std::ranges::count(places, place) == 0)
                    places.push_back(place);
        return places;
    }

    const ScannedFile& fileNamed(const std::string& name) {
        const auto [entry, isNew] = m_files.try_emplace(name);
        const auto source = std::ranges::find(m_trace.sources, name, &SourceFile::name);
        if (isNew && source != m_trace.sources.end())
            entry->second = {qtText(source->text).split('\n'), scanSource(source->text)};
        return entry->second;
    }

    /// Notes what the statements of the function lack, and returns the lines that have no instructions.
    std::set<SourcePosition> judgeStatements(const SourcePosition& start, const std::string& name) {
        std::set<SourcePosition> empty;
        for (const SourceStatement& statement :
             functionBodyAt(fileNamed(start.file).tokens, name, start.line).statements) {
            // The compiler may give a statement of several lines to any one of them.
            std::uint32_t instructions = 0;
            std::uint32_t reads = 0;
            for (std::uint32_t number = statement.firstLine; number <= statement.lastLine; ++number) {
                const CompiledLine& line = m_listing.lines[{start.file, number}];
                instructions += line.instructions;
                reads += line.loads + line.atomics + line.calls;
            }
            CompiledLine& line = m_listing.lines[{start.file, statement.firstLine}];
            line.isLoop |= statement.isLoop;
            // An unrolled loop has no instructions of its own, but its body has.
            const auto first = m_listing.lines.upper_bound({start.file, statement.lastLine});
            const auto end = m_listing.lines.upper_bound({start.file, statement.bodyEnd});
            if (instructions == 0 &&
                std::any_of(first, end, [](const auto& each) { return each.second.instructions > 0; }))
                continue;
            if (instructions == 0) {
                line.lack = CompiledLine::Lack::Instructions;
                empty.insert({start.file, statement.firstLine});
            } else if (statement.readsMemory && reads == 0) {
                line.lack = CompiledLine::Lack::Load;
            }
        }
        return empty;
    }

    void addSourceRow(const std::vector<SourcePosition>& origin) {
        const SourcePosition& place = origin.front();
        const QString text = fileNamed(place.file).lines.value(place.line - 1).simplified();
        m_listing.rows.push_back({PtxRow::Kind::Source, text.isEmpty() ? qtText(place.file) : text, origin});
    }

    void addInstruction(const ptx::Instruction& instruction, const ptx::Function& function) {
        const std::vector<SourcePosition> origin = placesOf(instruction.origin);
        while (!origin.empty() && !m_empty.empty() && *m_empty.begin() < origin.back())
            addSourceRow({m_empty.extract(m_empty.begin()).value()});
        if (!origin.empty() && std::exchange(m_captioned, origin) != origin)
            addSourceRow(origin);
        m_listing.rows.push_back({PtxRow::Kind::Instruction, "  " + readableText(instruction, function),
                                  origin, instruction.ptxLine});
        ++m_listing.instructions;
    }

    void listFunction(const ptx::Function& function) {
        const std::string name = ptx::sourceName(function.name);
        m_captioned = placesOf({function.location});
        m_empty =
            m_captioned.empty() ? std::set<SourcePosition>() : judgeStatements(m_captioned.front(), name);
        m_listing.rows.push_back(
            {PtxRow::Kind::Function, (function.isKernel ? ".entry " : ".func ") + qtText(name), m_captioned});
        std::vector<std::size_t> rowOf;
        for (const ptx::Statement& statement : function.body) {
            if (const auto* label = std::get_if<ptx::Label>(&statement))
                m_listing.rows.push_back({PtxRow::Kind::Label, qtText(label->name) + ":"});
            else if (const auto* instruction = trueInstructionOf(statement))
                addInstruction(*instruction, function);
            rowOf.push_back(m_listing.rows.size() - 1);
        }
        for (const SourcePosition& place : m_empty)
            addSourceRow({place});
        for (const WrittenLoop& loop : loopsWrittenIn(function)) {
            m_listing.loops.push_back({rowOf[loop.label], rowOf[loop.branch]});
            if (loop.isBlind)
                m_listing.rows[rowOf[loop.branch]].remark =
                    loop.isEndless ? QObject::tr("endless loop, no load") : QObject::tr("loop with no load");
        }
    }

    const Trace& m_trace;
    const ptx::Module& m_module;
    std::map<std::string, ScannedFile> m_files;
    PtxListing m_listing;
    /// Of the function being listed: the origin that the latest source row shows, and the lines without
    /// instructions that have no row yet.
    std::vector<SourcePosition> m_captioned;
    std::set<SourcePosition> m_empty;
};

/// Overloads and templates share a name or a line, so a logged instruction settles it where there is one.
bool isKernelOf(const Trace& trace, const Launch& launch, const ptx::Module& module,
                const ptx::Function& function) {
    if (!function.isKernel || !function.hasBody || ptx::sourceName(function.name) != launch.kernel)
        return false;
    const auto file = module.files.find(function.location.file);
    if (launch.line != 0 &&
        (file == module.files.end() || file->second != launch.file || function.location.line != launch.line))
        return false;
    const std::span<const Event> events = trace.eventsOf(launch);
    const auto logged =
        std::ranges::find_if(events, [&](const Event& each) { return trace.siteOf(each).ptxLine != 0; });
    if (logged == events.end())
        return true;
    for (const ptx::Function* reached : functionsReachedFrom(module, function))
        for (const ptx::Statement& statement : reached->body)
            if (const auto* instruction = std::get_if<ptx::Instruction>(&statement);
                instruction && instruction->ptxLine == trace.siteOf(*logged).ptxLine)
                return true;
    return false;
}

} // namespace

QString CompiledLine::lackText() const {
    return lack == Lack::Instructions ? QObject::tr("no instructions")
           : lack == Lack::Load       ? QObject::tr("no load")
                                      : QString();
}

QString CompiledLine::lackSentence() const {
    if (lack == Lack::None)
        return {};
    return lack == Lack::Instructions
               ? QObject::tr("This build's line table gives this line no instruction. The compiler has "
                             "removed its work, or merged it into another line.")
               : QObject::tr("This build's line table gives this line no load. The compiler keeps the value "
                             "in a register, or loads it at another line.");
}

PtxListing listPtx(const Trace& trace, const Launch& launch, const std::stop_token& stop) {
    try {
        for (const std::string& text : moduleTextsOf(trace.ptx)) {
            throwIfStopped(stop);
            const ptx::Module module = ptx::parse(text);
            for (const ptx::Function& function : module.functions)
                if (isKernelOf(trace, launch, module, function))
                    return PtxLister(trace, module).list(function, stop);
        }
    } catch (const Error& error) {
        return {.problem = QObject::tr("The run's PTX cannot be read: %1").arg(qtText(error.cause()))};
    }
    return {.problem = QObject::tr("The run has no PTX of %1.").arg(qtText(launch.kernel))};
}

} // namespace blockscope
