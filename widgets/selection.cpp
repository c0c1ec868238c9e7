#include "widgets/selection.h"

#include <algorithm>

namespace blockscope {

const Finding* Selection::finding() const {
    return m_run && m_finding < m_run->analysis.findings.size() ? &m_run->analysis.findings[m_finding]
                                                                : nullptr;
}

void Selection::setRun(RunPointer run) {
    const RunPointer previous = std::exchange(m_run, std::move(run));
    const Trace& trace = m_run->trace;
    if (previous && previous->trace.subject.scenario != trace.subject.scenario) {
        m_pickedCopy.reset();
        m_pickedMode.reset();
        m_pickedFinding.reset();
        m_cell.reset();
    }

    const auto& findings = m_run->analysis.findings;
    const auto same = std::ranges::find_if(findings, [this](const Finding& each) {
        return m_pickedFinding && each.title == m_pickedFinding->title &&
               each.sites == m_pickedFinding->sites;
    });
    m_finding = same == findings.end() ? 0 : same - findings.begin();
    m_mode = m_pickedMode.value_or(trace.subject.firstMode);

    const std::optional<BufferCopy> before = std::exchange(m_copy, startingCopy());
    const bool keepsCell = m_cell && before && m_copy &&
                           previous->trace.subject.variant == trace.subject.variant &&
                           previous->trace.buffer(before->buffer).name == trace.buffer(m_copy->buffer).name &&
                           *m_cell < trace.buffer(m_copy->buffer).cellCount();
    if (!keepsCell)
        m_cell.reset();
    emit runChanged();
}

std::optional<BufferCopy> Selection::startingCopy() const {
    const Trace& trace = m_run->trace;
    if (m_pickedCopy) {
        if (const auto buffer = trace.findBuffer(m_pickedCopy->bufferName)) {
            const BufferCopy same{*buffer, m_pickedCopy->copy.launch, m_pickedCopy->copy.block};
            return m_run->cellsOf(same) ? same : tellingCopy(*buffer);
        }
    }
    if (const auto buffer = trace.findBuffer(trace.subject.firstBuffer))
        return tellingCopy(*buffer);
    if (const Finding* shown = finding(); shown && shown->buffer)
        return tellingCopy(*shown->buffer);
    auto buffer = std::ranges::find_if(trace.buffers, &Buffer::isChecked);
    if (buffer == trace.buffers.end())
        buffer = std::ranges::find(trace.buffers, false, &Buffer::internal);
    if (buffer == trace.buffers.end())
        return std::nullopt;
    return tellingCopy(static_cast<BufferId>(buffer - trace.buffers.begin()));
}

BufferCopy Selection::tellingCopy(BufferId buffer) const {
    if (const Finding* shown = finding(); shown && !shown->example.empty())
        if (const auto copy = m_run->copyOf(shown->example.front()); copy && copy->buffer == buffer)
            return *copy;
    const std::vector<BufferCopy> copies = m_run->copiesOf(buffer);
    return copies.empty() ? BufferCopy{buffer} : copies.front();
}

void Selection::pickBuffer(BufferId buffer) {
    pickCopy(tellingCopy(buffer));
}

void Selection::pickCopy(const BufferCopy& copy) {
    m_pickedCopy = {m_run->trace.buffer(copy.buffer).name, copy};
    if (m_copy == copy)
        return;
    pickCell(std::nullopt);
    m_copy = copy;
    emit copyChanged();
}

void Selection::pickMode(HeatmapMode mode) {
    m_pickedMode = mode;
    if (std::exchange(m_mode, mode) != mode)
        emit modeChanged();
}

void Selection::pickFinding(std::size_t index) {
    m_pickedFinding = m_run->analysis.findings.at(index);
    if (std::exchange(m_finding, index) != index)
        emit findingChanged();
}

void Selection::pickCell(std::optional<std::size_t> cell) {
    if (std::exchange(m_cell, cell) != cell)
        emit cellChanged();
}

void Selection::follow(const Selection& other) {
    m_run = other.m_run;
    m_copy = other.m_copy;
    m_mode = other.m_mode;
    m_finding = other.m_finding;
    m_cell = other.m_cell;
    emit runChanged();
}

} // namespace blockscope
