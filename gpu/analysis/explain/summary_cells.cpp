#include "gpu/analysis/explain/summary_cells.h"

#include "gpu/analysis/cell_bytes.h"

#include <algorithm>
#include <set>

namespace blockscope {

bool summaryTouches(const Trace& trace, const Launch& launch, BufferId buffer, bool onlyWrites) {
    return launch.summary && std::ranges::any_of(launch.summary->uses, [&](const SiteUse& use) {
               return use.buffer == buffer && use.accesses > 0 &&
                      (!onlyWrites || trace.sites[indexOf(use.site)].kind != EventKind::Load);
           });
}

SummaryCells::SummaryCells(const Trace& whole, std::span<const Finding> findings, std::uint32_t first,
                           std::uint32_t end, bool endsWithRun)
    : m_first(first), m_end(end), m_endsWithRun(endsWithRun), m_numbers(whole.launches) {
    for (const Buffer& buffer : whole.buffers)
        m_buffers.push_back({&buffer.summary});
    for (std::uint32_t number = 0; number < whole.launches.size(); ++number) {
        const std::optional<LaunchSummary>& summary = whole.launches[number].summary;
        if (!summary)
            continue;
        std::set<BufferId> written;
        for (const SiteUse& use : summary->uses)
            if (use.buffer != kNoBuffer && use.accesses > 0 &&
                whole.sites[indexOf(use.site)].kind != EventKind::Load)
                written.insert(use.buffer);
        for (const BufferId buffer : written) {
            Facts& facts = m_buffers[indexOf(buffer)];
            facts.isWrittenBefore |= number < first;
            facts.isWrittenAfter |= number >= end;
            facts.writersWithin += number >= first && number < end ? 1 : 0;
        }
    }
    for (const Finding& finding : findings) {
        if (finding.kind != FindingKind::Race || !finding.buffer)
            continue;
        Facts& facts = m_buffers[indexOf(*finding.buffer)];
        for (const std::uint32_t launch : finding.launches) {
            if (launch >= first && launch < end)
                facts.race = std::max(facts.race, std::optional(finding.severity));
            else
                facts.racesElsewhere = true;
        }
    }
}

BlockWriter SummaryCells::writerOf(BufferId buffer, ByteRange bytes) const {
    using Kind = BlockWriter::Kind;
    constexpr std::uint64_t kWord = BufferSummary::kBytesPerWriter;
    const Facts& facts = m_buffers[indexOf(buffer)];
    if (facts.writersWithin == 0)
        return {};
    const std::vector<std::uint32_t>& writers = facts.summary->writers;
    std::uint32_t number = BufferSummary::kNoWriter;
    for (std::size_t word = bytes.begin / kWord; word * kWord < bytes.end && word < writers.size(); ++word)
        if (writers[word] != BufferSummary::kNoWriter)
            number = number == BufferSummary::kNoWriter || number == writers[word]
                         ? writers[word]
                         : BufferSummary::kSeveralBlocks;
    const bool needsProof = number == BufferSummary::kNoWriter || bytes.end - bytes.begin < kWord;
    if (needsProof && !facts.summary->written.intersects({bytes.begin, bytes.end}))
        return {};
    if (number == BufferSummary::kNoWriter)
        return {m_endsWithRun && !writers.empty() ? Kind::Host : Kind::Unknown};
    const std::optional<WriterNumbers::Writer> writer = m_numbers.writerOf(number);
    if (!writer)
        return {facts.isWrittenAfter ? Kind::Unknown : Kind::Several};
    if (writer->launch >= m_end)
        return {Kind::Unknown};
    return writer->launch < m_first ? BlockWriter()
                                    : BlockWriter{Kind::Block, writer->launch - m_first, writer->block};
}

void SummaryCells::forEachWritten(BufferId buffer, const std::function<void(ByteRange)>& visit) const {
    constexpr std::uint64_t kWord = BufferSummary::kBytesPerWriter;
    const Facts& facts = m_buffers[indexOf(buffer)];
    if (!facts.isWrittenBefore && facts.writersWithin == 0)
        return;
    const std::vector<std::uint32_t>& writers = facts.summary->writers;
    facts.summary->written.forEachRange([&](IndexSet::Range range) {
        if (!facts.isWrittenAfter)
            return visit({range.begin, range.end});
        for (std::size_t word = range.begin / kWord; word * kWord < range.end && word < writers.size();
             ++word)
            if (const auto writer = m_numbers.writerOf(writers[word]); writer && writer->launch < m_end)
                visit(ByteRange{word * kWord, (word + 1) * kWord}.within({range.begin, range.end}));
    });
}

std::optional<Severity> SummaryCells::raceOn(BufferId buffer, ByteRange bytes) const {
    const Facts& facts = m_buffers[indexOf(buffer)];
    return facts.race && !facts.racesElsewhere && facts.summary->racing.intersects({bytes.begin, bytes.end})
               ? facts.race
               : std::nullopt;
}

bool SummaryCells::mayRace(BufferId buffer, ByteRange bytes) const {
    const Facts& facts = m_buffers[indexOf(buffer)];
    return facts.race && facts.racesElsewhere && facts.summary->racing.intersects({bytes.begin, bytes.end});
}

void SummaryCells::dropUnprovedWriters(const Trace& shown, std::map<BufferCopy, CellMap>& cells) const {
    for (auto& entry : cells) {
        const BufferId id = entry.first.buffer;
        const Buffer& buffer = shown.buffer(id);
        entry.second.cells.forEachKept([&](std::size_t cell, CellFacts& facts) {
            if (facts.candidates > 0 &&
                (shown.launches[shown.launchIndexOf(facts.writer)].summary ||
                 (buffer.space == MemorySpace::Global &&
                  writerOf(id, bytesOfCell(buffer, cell)).kind != BlockWriter::Kind::None)))
                facts = {.race = facts.race};
        });
    }
}

std::vector<BlockSpan> withSummarizedBlocks(const Trace& trace, std::vector<BlockSpan> logged) {
    // The summarized launches are the last.
    std::erase_if(
        logged, [&trace](const BlockSpan& span) { return trace.launches[span.launch].summary.has_value(); });
    for (std::uint32_t number = 0; number < trace.launches.size(); ++number) {
        const std::optional<LaunchSummary>& summary = trace.launches[number].summary;
        for (std::size_t block = 0; summary && block < summary->blocks.size(); ++block)
            if (const BlockLife& life = summary->blocks[block]; life.state != BlockLife::State::NeverStarted)
                logged.push_back({number,
                                  static_cast<BlockId>(block),
                                  static_cast<std::uint16_t>(life.sm),
                                  {life.begin, life.end},
                                  life.state == BlockLife::State::Finished});
    }
    return logged;
}

} // namespace blockscope
