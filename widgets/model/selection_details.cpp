#include "widgets/model/selection.h"

#include "widgets/base/background_job.h"
#include "widgets/model/cell_explanation.h"
#include "widgets/model/detail_requests.h"

// What a selection has to fetch or work out: the detail of summarized launches, and a cell's explanation.

namespace blockscope {

void Selection::addDetail(const std::shared_ptr<const Detail>& detail) {
    if (const std::optional<LaunchRange> visible = m_run->launchRange();
        visible && detail->request.countedReads)
        std::erase_if(m_details, [&visible](const auto& old) {
            return old->request.countedReads &&
                   (old->request.launch < visible->first || old->request.launch > visible->last);
        });
    m_details = withNewest(std::move(m_details), detail);
    m_missingDetail.reset();
    update();
}

void Selection::seekDetail(std::optional<DetailRequest> request) {
    if (!m_newest->recorded || m_recipe.source != m_newest)
        return;
    const auto isInLog = [&request](const Detail& detail) {
        return includesRequest(detail.request, *request);
    };
    if (request && m_recipe.details == m_details &&
        std::ranges::any_of(m_run->whole().trace.details, isInLog))
        request.reset();
    const auto kept = std::find_if(m_details.rbegin(), m_details.rend(), [&](const auto& detail) {
        return request && includesRequest(detail->request, *request);
    });
    // The blocks in view stay, beside the history of a cell that none of them wrote.
    if (request && request->blocks.empty() && !request->countedReads && !m_details.empty() &&
        m_details.back()->request.launch == request->launch && m_details.back()->isWhole)
        request->blocks = m_details.back()->request.blocks;
    m_missingDetail = kept == m_details.rend() ? std::move(request) : std::nullopt;
    if (kept != m_details.rend() && kept != m_details.rbegin())
        addDetail(std::shared_ptr(*kept));
    emit detailAsked();
}

void Selection::seekDetailOfCell() {
    if (m_copy && m_cell && m_run->summary)
        seekDetail(detailOfCell(*m_run, *m_copy, *m_cell));
}

void Selection::seekDetailOfReads() {
    // What the user has clicked on comes first.
    if (mode() != HeatmapMode::Reads || !m_copy || !m_run->summary || m_recipe.details != m_details ||
        (m_missingDetail && !m_missingDetail->countedReads))
        return;
    if (std::optional<DetailRequest> request = detailOfReads(*m_run, *m_copy, m_framing.heatmap.allBuffers))
        seekDetail(std::move(request));
}

void Selection::seekDetailOfBlock(LaunchBlock block) {
    const std::optional<DetailRequest> request = m_run ? detailOfBlock(*m_run, block) : std::nullopt;
    // A click on an access picks its cell and then its thread, and the cell asks for more.
    if (!request ||
        (m_missingDetail && includesRequest(*m_missingDetail, *request) && !m_missingDetail->cells.empty()))
        return;
    if (m_copy && m_run->trace.buffer(m_copy->buffer).space == MemorySpace::Shared)
        m_preferences.copy = {LastingName::ofBuffer(m_run->trace, m_copy->buffer),
                              {m_copy->buffer, block.launch, block.block}};
    seekDetail(request);
}

void Selection::explain() {
    m_explanation.reset();
    m_flow.reset();
    m_flowJob->cancel();
    if (!m_copy || !m_cell)
        return m_explanationJob->cancel();
    m_explanationJob->start(
        [run = m_run, asked = CellPlace{*m_copy, *m_cell, m_read},
         favorite = m_finding](const std::stop_token& stop) {
            return std::make_shared<const CellExplanation>(findCellExplanation(run, asked, favorite, stop));
        },
        [this](std::shared_ptr<const CellExplanation> explanation) {
            showExplanation(std::move(explanation));
        });
}

void Selection::showExplanation(std::shared_ptr<const CellExplanation> explanation) {
    m_explanation = std::move(explanation);
    const bool showsCase = m_explanation->shownCase && m_framing.details != DetailsPage::Findings;
    const std::optional<std::size_t> group =
        m_explanation->cause ? m_explanation->cause->group : std::nullopt;
    if (showsCase && group && showsFinding(*m_run, *group))
        m_finding = *group;
    seekFlow();
    emit explanationChanged();
    if (showsCase)
        emit findingChanged();
}

void Selection::seekFlow() {
    if (!m_explanation || m_flow || m_flowJob->isBusy() || m_read != kNoEvent || m_missingDetail ||
        m_framing.details == DetailsPage::Findings)
        return;
    // A file's kernels run only once the user has agreed to a replay.
    const Replays replays = m_run->origin == Origin::Live || m_details != m_newest->details
                                ? Replays::Allowed
                                : Replays::Forbidden;
    m_flowJob->start(
        [run = m_run, place = m_explanation->place, replays](const std::stop_token& stop) {
            return std::make_shared<const CellFlow>(findCellFlow(run, place, replays, stop));
        },
        [this](std::shared_ptr<const CellFlow> found) {
            m_flow = std::move(found);
            emit flowChanged();
        });
}

} // namespace blockscope
