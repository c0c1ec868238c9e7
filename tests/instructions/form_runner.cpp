#include "tests/instructions/form_runner.h"

#include "gpu/ptx/syntax/parser.h"
#include "gpu/record/recorder.h"

#include <algorithm>
#include <set>
#include <sstream>

namespace blockscope::instructions {
namespace {

constexpr std::size_t kFormsPerKernel = 64;
constexpr std::size_t kColumnBytes = kCases * sizeof(std::uint64_t);

constexpr std::string_view kKernelStart = R"(
.address_size 64
.visible .entry forms(.param .u64 inputs, .param .u64 outputs, .param .u64 cells)
.maxntid 512, 1, 1
{
.shared .align 8 .b8 sharedCells[4096];
.reg .b32 %word, %half;
.reg .b64 %offset, %in, %out, %global, %shared, %generic_global, %generic_shared;
mov.u32 %word, %tid.x;
mul.wide.u32 %offset, %word, 8;
and.b32 %word, %word, 16;
shl.b32 %half, 0xffff, %word;
ld.param.u64 %in, [inputs];
cvta.to.global.u64 %in, %in;
add.u64 %in, %in, %offset;
ld.param.u64 %out, [outputs];
cvta.to.global.u64 %out, %out;
add.u64 %out, %out, %offset;
ld.param.u64 %generic_global, [cells];
add.u64 %generic_global, %generic_global, %offset;
cvta.to.global.u64 %global, %generic_global;
mov.u64 %shared, sharedCells;
add.u64 %shared, %shared, %offset;
cvta.shared.u64 %generic_shared, %shared;
)";
static_assert(kCases == 512, "The kernel's text states its block size");

std::vector<Column> columnsOf(std::span<const Form> forms) {
    std::set<Column> columns;
    for (const Form& form : forms)
        for (std::size_t position = 0; position < form.inputs.size(); ++position)
            columns.insert(form.column(position));
    return {columns.begin(), columns.end()};
}

std::string registerType(Domain domain) {
    return domain == Domain::Predicate ? ".pred" : ".b" + std::to_string(bitsOf(domain));
}

void writeLoad(std::ostream& ptx, Domain domain, std::size_t column) {
    ptx << ".reg " << registerType(domain) << " %input" << column << ";\n";
    if (domain == Domain::Predicate)
        ptx << "ld.global.b32 %word, [%in+" << column * kColumnBytes << "];\n"
            << "setp.ne.b32 %input" << column << ", %word, 0;\n";
    else
        ptx << "ld.global" << registerType(domain) << " %input" << column << ", [%in+"
            << column * kColumnBytes << "];\n";
}

void writeStore(std::ostream& ptx, Domain domain, std::size_t column) {
    if (domain == Domain::Predicate)
        ptx << "selp.b32 %word, 1, 0, %result" << column << ";\n"
            << "st.global.b32 [%out+" << column * kColumnBytes << "], %word;\n";
    else
        ptx << "st.global" << registerType(domain) << " [%out+" << column * kColumnBytes << "], %result"
            << column << ";\n";
}

void writeForm(std::ostream& ptx, const Form& form, const std::vector<Column>& columns,
               std::size_t firstResult) {
    for (std::size_t i = 0; i < form.results.size(); ++i)
        ptx << ".reg " << registerType(form.results[i]) << " %result" << firstResult + i << ";\n";
    for (std::size_t i = 0; i < form.code.size(); ++i) {
        if (form.code[i] != '$')
            ptx << form.code[i];
        else if (const char operand = form.code[++i]; operand < 'a')
            ptx << "%result" << firstResult + (operand - '0');
        else
            ptx << "%input" << std::ranges::find(columns, form.column(operand - 'a')) - columns.begin();
    }
    ptx << "\n";
    for (std::size_t i = 0; i < form.results.size(); ++i)
        writeStore(ptx, form.results[i], firstResult + i);
}

void runBatch(Device& device, std::span<const Form> forms, OutputsByForm& outputs) {
    Recorder recorder(device, std::make_shared<ptx::Module>(ptx::parse(ptxOf(forms))),
                      {.timeout = std::chrono::seconds(60)});
    std::vector<std::uint64_t> inputs;
    for (const Column& column : columnsOf(forms))
        inputs.insert(inputs.end(), column.values().begin(), column.values().end());
    std::size_t resultCount = 0;
    for (const Form& form : forms)
        resultCount += form.results.size();

    KernelCall call{.kernel = "forms", .config = {.block = {kCases}}};
    std::vector<BufferId> buffers;
    for (const std::size_t cells : {inputs.size() + 1, resultCount * kCases, kCases}) {
        buffers.push_back(recorder.allocate({.name = "cells", .type = CellType::UInt64, .shape = {cells}}));
        call.arguments.push_back(bytesOf(recorder.addressOf(buffers.back())));
    }
    recorder.write(buffers[0], std::as_bytes(std::span(inputs)));
    recorder.runUntraced(call);

    const Bytes results = recorder.read(buffers[1]);
    const std::byte* next = results.data();
    for (const Form& form : forms) {
        Outputs& values = outputs[form.name];
        values.resize(form.results.size() * kCases);
        std::memcpy(values.data(), next, form.results.size() * kColumnBytes);
        next += form.results.size() * kColumnBytes;
    }
}

} // namespace

std::vector<std::span<const Form>> batches() {
    const std::span<const Form> forms = allForms();
    std::vector<std::span<const Form>> result;
    for (auto first = forms.begin(); first != forms.end(); first += std::ssize(result.back())) {
        const auto end = std::ranges::upper_bound(forms, first->target, {}, &Form::target);
        result.emplace_back(first, std::min<std::size_t>(kFormsPerKernel, end - first));
    }
    return result;
}

std::string ptxOf(std::span<const Form> forms) {
    std::ostringstream ptx;
    ptx << ".version 7.8\n.target sm_" << forms.front().target << kKernelStart;
    const std::vector<Column> columns = columnsOf(forms);
    for (std::size_t column = 0; column < columns.size(); ++column)
        writeLoad(ptx, columns[column].domain, column);
    std::size_t firstResult = 0;
    for (const Form& form : forms) {
        writeForm(ptx, form, columns, firstResult);
        firstResult += form.results.size();
    }
    ptx << "ret;\n}\n";
    return ptx.str();
}

OutputsByForm runAllForms(Device& device) {
    OutputsByForm outputs;
    for (const std::span<const Form> forms : batches())
        if (device.info().backend == Backend::Simulator ||
            forms.front().target <= device.info().computeCapability)
            runBatch(device, forms, outputs);
    return outputs;
}

} // namespace blockscope::instructions
