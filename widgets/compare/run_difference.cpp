#include "widgets/compare/run_difference.h"

#include "gpu/support/wording.h"
#include "widgets/model/run_wording.h"

#include <QObject>

#include <algorithm>

namespace blockscope {
namespace {

/// One thing that a run was made with.
struct RunSetting {
    QString name;
    QString value;
    /// For a heading: "seed 2".
    QString phrase;
};

std::vector<RunSetting> runSettingsOf(const Trace& trace) {
    std::vector<RunSetting> settings;
    const auto add = [&settings](const QString& name, const QString& value, const QString& phrase) {
        settings.push_back({name, value, QString(phrase).replace("%1", value)});
    };
    const RunInfo& info = trace.run;
    add(QObject::tr("device"), qtText(info.deviceTitle.empty() ? info.device : info.deviceTitle), "%1");
    add(QObject::tr("run on"), info.backend == Backend::Gpu ? QObject::tr("GPU") : QObject::tr("simulator"),
        "%1");
    add(QObject::tr("build"), qtText(nameOf(info.build)), "%1");
    for (const ParameterValue& parameter : trace.subject.parameters)
        add(qtText(parameter.id), QString::number(parameter.value), qtText(parameter.id) + "=%1");
    if (trace.manual)
        add(QObject::tr("schedule"), QObject::tr("by hand"), "%1");
    else if (info.schedule)
        add(QObject::tr("schedule"), qtText(nameOf(*info.schedule)), "%1");
    if (info.backend == Backend::Gpu)
        add(QObject::tr("jitter"), QObject::tr("%1 ns").arg(info.jitterNs), QObject::tr("jitter %1"));
    add(QObject::tr("seed"), QString::number(info.seed), QObject::tr("seed %1"));
    if (trace.program) {
        QStringList words;
        std::ranges::transform(trace.program->arguments, std::back_inserter(words), qtText);
        add(QObject::tr("arguments"), words.isEmpty() ? QObject::tr("none") : words.join(' ').simplified(),
            QObject::tr("arguments: %1"));
    }
    const std::optional<BlockRange>& blocks = info.loggedBlocks;
    add(QObject::tr("logged blocks"),
        blocks ? QString("%1-%2").arg(blocks->first).arg(blocks->last) : QObject::tr("all"),
        QObject::tr("%1 blocks logged"));
    return settings;
}

/// Those that both runs have, with different values.
std::vector<std::array<RunSetting, 2>> differingSettings(const Trace& left, const Trace& right) {
    std::vector<std::array<RunSetting, 2>> differing;
    const std::vector<RunSetting> others = runSettingsOf(right);
    for (const RunSetting& own : runSettingsOf(left))
        if (const auto other = std::ranges::find(others, own.name, &RunSetting::name);
            other != others.end() && other->value != own.value)
            differing.push_back({own, *other});
    return differing;
}

DiffRow settingRow(const QString& name, const QString& left, const QString& right, const QString& origin) {
    const auto lineOf = [&](const QString& value) {
        return DiffLine{{.text = name + ": " + value, .origin = origin},
                        {{static_cast<int>(name.size()) + 2, static_cast<int>(value.size())}}};
    };
    return {{lineOf(left), lineOf(right)}, Difference::Real};
}

/// What the compiler made of one source: the accesses to each buffer, where their numbers differ.
void appendAccessCounts(std::vector<DiffRow>& rows, const AnalyzedRun& left, const AnalyzedRun& right) {
    const auto textOf = [](const BufferAccesses& use) {
        return qtText(counted(static_cast<std::int64_t>(use.accesses - use.writes), "read") + ", " +
                      counted(static_cast<std::int64_t>(use.writes), "write"));
    };
    for (std::size_t id = 0; id < left.trace.buffers.size(); ++id) {
        const Buffer& buffer = left.trace.buffers[id];
        const std::optional<BufferId> other = right.trace.findBuffer(buffer.name);
        if (buffer.internal || !other || left.trace.findBuffer(buffer.name) != static_cast<BufferId>(id))
            continue;
        const std::array texts{textOf(left.uses[id]), textOf(right.uses[indexOf(*other)])};
        if (texts[0] != texts[1])
            rows.push_back(settingRow(qtText(buffer.name), texts[0], texts[1], QObject::tr("log")));
    }
}

QStringList launchedNames(const Trace& trace) {
    QStringList names;
    for (const Launch& launch : trace.launches)
        names << qtText(bareKernelName(launch));
    names.sort();
    names.removeDuplicates();
    return names;
}

bool haveSameSources(const Trace& left, const Trace& right) {
    return std::ranges::equal(left.sources, right.sources, {}, &SourceFile::text, &SourceFile::text);
}

const Variant* variantThatMade(const AnalyzedRun& run, const Scenario* scenario) {
    if (scenario == nullptr || run.origin == Origin::File || run.trace.subject.scenario != scenario->id)
        return nullptr;
    const auto variant = std::ranges::find(scenario->variants, run.trace.subject.variant, &Variant::id);
    return variant == scenario->variants.end() ? nullptr : &*variant;
}

bool anyRowDiffers(const std::vector<DiffRow>& rows) {
    return std::ranges::any_of(rows, [](const DiffRow& row) { return row.difference != Difference::None; });
}

/// The kernels and their helpers, or the files.
std::vector<DiffRow> codeRows(const Trace& left, const Trace& right, const std::stop_token& stop) {
    const std::array names{launchedNames(left), launchedNames(right)};
    const bool areVersions = names[0] == names[1] || (left.program && right.program);
    if (areVersions && !haveSameSources(left, right))
        return diffLines(allSourceOf(left), allSourceOf(right), {}, stop);
    const std::array excerpts{launchedKernelsOf(left), launchedKernelsOf(right)};
    std::vector<DiffRow> rows =
        diffLines(excerpts[0].kernels, excerpts[1].kernels, names[0] + names[1], stop);
    std::ranges::move(diffLines(excerpts[0].helpers, excerpts[1].helpers, {}, stop),
                      std::back_inserter(rows));
    return rows;
}

QString codeSummary(const std::vector<DiffRow>& rows) {
    std::array<int, 3> counts{};
    for (const DiffRow& row : rows)
        if (row.changes(0) || row.changes(1))
            ++counts[row.changes(0) && row.changes(1) ? 0 : row.changes(0) ? 1 : 2];
    const std::array deeds{QObject::tr("%1 changed"), QObject::tr("%1 removed"), QObject::tr("%1 added")};
    QStringList parts;
    for (std::size_t kind = 0; kind < counts.size(); ++kind)
        if (counts[kind] > 0)
            parts << deeds[kind].arg(parts.isEmpty() ? countedText(counts[kind], "line")
                                                     : numberText(counts[kind]));
    return QObject::tr("Source difference: %1")
        .arg(parts.isEmpty() ? QObject::tr("only kernels' names or layout") : parts.join(", "));
}

} // namespace

RunDifference differenceOf(const AnalyzedRun& left, const AnalyzedRun& right, const Scenario* scenario,
                           const std::stop_token& stop) {
    const std::vector<DiffRow> code = codeRows(left.trace, right.trace, stop);
    std::array variants{variantThatMade(left, scenario), variantThatMade(right, scenario)};
    // Arguments on one side only would look like a difference.
    if (variants[0] == nullptr || variants[1] == nullptr)
        variants = {};
    const std::vector<DiffRow> launches =
        diffLines(launchLinesOf(left.trace, variants[0]), launchLinesOf(right.trace, variants[1]),
                  launchedNames(left.trace) + launchedNames(right.trace), stop);
    std::vector<DiffRow> settings;
    std::vector<std::string> names;
    for (const auto& [own, other] : differingSettings(left.trace, right.trace)) {
        settings.push_back(settingRow(own.name, own.value, other.value, QObject::tr("run")));
        names.push_back(own.name.toStdString());
    }
    if (anyRowDiffers(launches))
        names.push_back(QObject::tr("the launches").toStdString());

    const bool isSameCode = !anyRowDiffers(code);
    if (isSameCode && left.trace.run.build != right.trace.run.build)
        appendAccessCounts(settings, left, right);
    RunDifference difference;
    using Order = std::array<const std::vector<DiffRow>*, 3>;
    // A scenario's few launches are often the point of its fix. A program's are in its code too.
    const Order order = isSameCode           ? Order{&settings, &launches, &code}
                        : left.trace.program ? Order{&code, &launches, &settings}
                                             : Order{&launches, &code, &settings};
    for (const auto* part : order)
        difference.rows.insert(difference.rows.end(), part->begin(), part->end());
    // Without a line of code, as from a library's kernel, nothing shows that the source is the same.
    const QString same = code.empty() ? QObject::tr("No source to compare") : QObject::tr("Same source");
    difference.briefSummary = isSameCode ? same : QObject::tr("Source difference");
    if (!isSameCode)
        difference.summary = codeSummary(code);
    else if (!names.empty())
        difference.summary = QObject::tr("%1. What differs: %2").arg(same, qtText(listed(names)));
    else if (&left == &right)
        difference.summary = QObject::tr("This is the kept run. Change a setting or the source to compare");
    else
        difference.summary = QObject::tr("%1, and no setting on record differs").arg(same);
    return difference;
}

QString nameBeside(const AnalyzedRun& run, const AnalyzedRun* other) {
    const Subject& subject = run.trace.subject;
    QStringList parts;
    if (subject.variantTitle.empty() ||
        (other != nullptr && other->trace.subject.scenario != subject.scenario))
        parts << qtText(subject.title);
    parts << qtText(subject.variantTitle);
    parts.removeAll(QString());
    if (other != nullptr && other->trace.subject.scenario == subject.scenario &&
        other->trace.subject.variant == subject.variant) {
        constexpr qsizetype kMostParts = 3;
        for (const auto& [own, others] : differingSettings(run.trace, other->trace))
            if (parts.size() < kMostParts)
                parts << own.phrase;
    }
    return parts.join(kSeparator);
}

} // namespace blockscope
