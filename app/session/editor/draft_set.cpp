#include "app/session/editor/draft_set.h"

#include "app/session/run/kernel_files.h"
#include "gpu/platform/text_encoding.h"
#include "gpu/platform/whole_file.h"
#include "gpu/scenario/scenario.h"
#include "gpu/scenario/scenario_copy.h"
#include "gpu/support/error.h"
#include "widgets/model/run_wording.h"

#include <algorithm>

namespace blockscope {
namespace {

std::optional<std::string> bytesOnDisk(const std::string& path) {
    try {
        return readWholeFile(path);
    } catch (const Error&) {
        return std::nullopt;
    }
}

bool areOneFile(const std::string& a, const std::string& b) {
    std::error_code ignored;
    return a == b || std::filesystem::equivalent(a, b, ignored);
}

DraftSet::Kind kindOfTarget(const RunRequest& request) {
    if (opensAsKernelFile(request))
        return isPasted(request) ? DraftSet::Kind::Pasted : DraftSet::Kind::KernelFile;
    if (request.isProgram())
        return DraftSet::Kind::Program;
    return namesFiles(request) ? DraftSet::Kind::Folder : DraftSet::Kind::BuiltIn;
}

void writeDraft(const Draft& draft) try {
    writeWholeFile(draft.path(),
                   encodeSourceLike(draft.text().toStdString(), bytesOnDisk(draft.path()).value_or("")));
} catch (const Error& error) {
    throw Error(error.cause(), error.nextStep() + " Your edits are still in the window.");
}

} // namespace

DraftSet::DraftSet(const RunRequest& request) : m_kind(kindOfTarget(request)), m_request(request) {
    if (m_kind == Kind::Program)
        return;
    try {
        if (m_kind == Kind::KernelFile)
            followKind(false);
        else if (m_kind != Kind::Pasted)
            follow(*loadScenario(m_request.target));
    } catch (const Error&) {
        // The form reads it too, and reports this.
    }
    for (const auto& [name, text] : request.edits) {
        Draft* known = draftNamed(name);
        // An unknown name stays in the request, for the run to refuse.
        (known ? *known : m_drafts.emplace_back(name, std::string(), QString()))
            .give(qtText(withUnixLineEnds(text)));
    }
}

Draft* DraftSet::draftNamed(const std::string& name) {
    const auto found = std::ranges::find(m_drafts, name, &Draft::name);
    return found == m_drafts.end() ? nullptr : &*found;
}

DraftSet::Edits DraftSet::edits() const {
    Edits edits;
    for (const Draft& draft : m_drafts)
        if (m_kind == Kind::Pasted || (m_kind != Kind::Program && draft.differsFromFile()))
            edits[draft.name()] = draft.text().toStdString();
    return edits;
}

bool DraftSet::differsFromFiles() const {
    return std::ranges::any_of(m_drafts, &Draft::differsFromFile);
}

bool DraftSet::isUnsaved() const {
    return std::ranges::any_of(m_drafts, &Draft::isUnsaved);
}

QString DraftSet::changedNames() const {
    QStringList names;
    for (const Draft& draft : m_drafts)
        if (draft.differsFromFile())
            names << qtText(draft.name());
    return names.join(", ");
}

bool DraftSet::isSubjectOf(const Trace& trace) const {
    if (m_kind != Kind::Program)
        return !trace.program && trace.subject.scenario == m_scenarioId;
    return trace.program && !trace.sources.empty() &&
           areOneFile(trace.sources.front().path, m_request.target);
}

void DraftSet::followKind(bool isProgram) {
    if (m_kind != Kind::KernelFile && m_kind != Kind::Program)
        return;
    m_kind = isProgram ? Kind::Program : Kind::KernelFile;
    if (!isProgram)
        followProgram({{.name = std::filesystem::path(target()).filename(), .path = target()}});
}

void DraftSet::follow(const Scenario& scenario) {
    m_scenarioId = scenario.id;
    // The scenario of a file of kernels holds the edited text.
    if (m_kind == Kind::KernelFile)
        followProgram(scenario.headers);
    if (isOfKernels())
        return;
    std::error_code ignored;
    const std::filesystem::path target = std::filesystem::absolute(m_request.target, ignored);
    const std::filesystem::path folder =
        std::filesystem::is_directory(target, ignored) ? target : target.parent_path();
    const auto followSource = [&](const SourceFile& source) {
        const std::string path = m_kind == Kind::BuiltIn ? std::string() : (folder / source.name).string();
        const QString text = qtText(decodeSource(source.text));
        Draft* known = draftNamed(source.name);
        Draft& draft = known ? *known : m_drafts.emplace_back(source.name, path, text);
        draft.moveTo(source.name, path);
        draft.followFile(text);
    };
    followSource(scenario.source);
    std::ranges::for_each(scenario.headers, followSource);
}

void DraftSet::followProgram(const std::vector<SourceFile>& more) {
    for (const SourceFile& source : more) {
        const auto known = std::ranges::find_if(
            m_drafts, [&](const Draft& each) { return areOneFile(each.path(), source.path); });
        // A name must lead to the file that the run means by it, so another that has it gives way.
        if (Draft* namesake = draftNamed(source.name);
            namesake && (known == m_drafts.end() || namesake != &*known))
            namesake->moveTo(namesake->path(), namesake->path());
        if (known != m_drafts.end())
            known->moveTo(source.name, known->path());
        else if (const auto bytes = bytesOnDisk(source.path))
            m_drafts.emplace_back(source.name, source.path, qtText(decodeSource(*bytes)));
    }
    for (Draft& draft : m_drafts)
        if (const auto bytes = bytesOnDisk(draft.path()))
            draft.followFile(qtText(decodeSource(*bytes)));
}

QStringList DraftSet::changedOnDisk() const {
    QStringList names;
    for (const Draft& draft : m_drafts) {
        if (!draft.differsFromFile())
            continue;
        const auto bytes = bytesOnDisk(draft.path());
        if (!bytes || qtText(decodeSource(*bytes)) != draft.saved())
            names << qtText(draft.name());
    }
    return names;
}

void DraftSet::saveInPlace() {
    for (Draft& draft : m_drafts) {
        if (draft.differsFromFile()) {
            writeDraft(draft);
            draft.followFile(draft.text());
        }
    }
}

void DraftSet::saveAsCopy(const std::string& folder) {
    copyBuiltInScenario(m_request.target, edits(), folder);
    m_kind = Kind::Folder;
    m_request.target = folder;
    follow(*loadScenario(folder));
}

void DraftSet::savePastedAs(const std::string& path) {
    Draft moved = m_drafts.front();
    moved.moveTo(std::filesystem::path(path).filename(), path);
    writeDraft(moved);
    moved.followFile(moved.text());
    m_drafts = {moved};
    m_kind = Kind::KernelFile;
    m_request.target = path;
}

void DraftSet::revert() {
    for (Draft& draft : m_drafts) {
        const auto bytes = draft.path().empty() ? std::nullopt : bytesOnDisk(draft.path());
        const QString text = bytes ? qtText(decodeSource(*bytes)) : draft.saved();
        draft.change(text);
        draft.followFile(text);
    }
}

} // namespace blockscope
