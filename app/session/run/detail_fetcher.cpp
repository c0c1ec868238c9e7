#include "app/session/run/detail_fetcher.h"

#include "app/session/run/run_queue.h"
#include "gpu/device/replay.h"
#include "widgets/model/selection.h"

namespace blockscope {

DetailFetcher::DetailFetcher(Selection* selection, RunQueue* queue, QObject* parent)
    : QObject(parent), m_selection(selection), m_queue(queue) {
    connect(selection, &Selection::detailAsked, this, &DetailFetcher::followClick);
    connect(selection, &Selection::runChanged, this, &DetailFetcher::changed);
    connect(queue, &RunQueue::fetched, selection, &Selection::addDetail);
}

bool DetailFetcher::hasOffer() const {
    return m_isOffered && m_selection->missingDetail() && !m_selection->isConcealed();
}

QString DetailFetcher::obstacle() const {
    const std::optional<DetailRequest>& missing = m_selection->missingDetail();
    return missing ? QString::fromStdString(
                         whyNotReplayable(m_selection->newest()->recorded->trace, missing->launch))
                   : QString();
}

bool DetailFetcher::needsConsent() const {
    const RunPointer& run = m_selection->newest();
    return run && run->origin != Origin::Live && m_agreed.lock() != run;
}

void DetailFetcher::followClick() {
    m_isOffered = needsConsent() || !obstacle().isEmpty();
    if (m_selection->missingDetail() && !m_isOffered)
        return fetch();
    m_queue->cancelReplay();
    emit changed();
}

void DetailFetcher::fetch() {
    m_isOffered = false;
    if (const std::optional<DetailRequest>& missing = m_selection->missingDetail()) {
        m_agreed = m_selection->newest();
        m_queue->replay(m_selection->newest()->recorded, *missing);
    }
    emit changed();
}

void DetailFetcher::decline() {
    m_isOffered = false;
    m_queue->cancelReplay();
    emit changed();
}

} // namespace blockscope
