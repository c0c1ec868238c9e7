#include "gpu/trace/trace_manifest.h"

#include "gpu/formats/binary_fields.h"
#include "gpu/trace/count_fields.h"
#include "gpu/trace/detail_fields.h"
#include "gpu/trace/json_dim3.h"
#include "gpu/trace/program_fields.h"
#include "gpu/trace/trace_file.h"

namespace blockscope {

template <>
struct Fields<RunInfo> {
    static void visit(auto field, auto& run) {
        field("backend", run.backend);
        field("device", run.device);
        field("device_title", run.deviceTitle);
        field("sm_count", run.smCount);
        field("build", run.build);
        field("schedule", run.schedule);
        field("seed", run.seed);
        field("jitter_ns", run.jitterNs);
        field("timer_tick", run.timerTick);
        field("date", run.date);
        field("logged_blocks", run.loggedBlocks, Presence::MayBeAbsent);
        field("peak", run.peak, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<ParameterValue> {
    static void visit(auto field, auto& parameter) {
        field("id", parameter.id);
        field("value", parameter.value);
    }
};

template <>
struct Fields<Subject> {
    static void visit(auto field, auto& subject) {
        field("scenario", subject.scenario);
        field("variant", subject.variant);
        field("title", subject.title);
        field("variant_title", subject.variantTitle);
        field("explanation", subject.explanation);
        field("parameters", subject.parameters);
        field("guesses", subject.guesses, Presence::MayBeAbsent);
        field("first_buffer", subject.firstBuffer);
        field("first_mode", subject.firstMode);
    }
};

template <>
struct Fields<SourceFile> {
    static void visit(auto field, auto& source) {
        field("name", source.name);
        field("text", source.text);
        field("path", source.path, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<Buffer> {
    static void visit(auto field, auto& buffer) {
        field("name", buffer.name);
        field("space", buffer.space);
        field("type", buffer.type);
        field("shape", buffer.shape);
        field("initialized", buffer.initialized);
        field("internal", buffer.internal);
        field("tolerance", buffer.tolerance);
        field("allocated_at", buffer.allocatedAt, Presence::MayBeAbsent);
        field("freed_after_launches", buffer.freedAfterLaunches, Presence::MayBeAbsent);
        field("typical_size", buffer.typicalSize, Presence::MayBeAbsent);
        field("is_constant", buffer.isConstant, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<Site> {
    static void visit(auto field, auto& site) {
        field("kind", site.kind);
        field("size_bytes", site.sizeBytes);
        field("used_bytes", site.usedBytes);
        field("result_is_used", site.resultIsUsed);
        field("ordering", site.ordering);
        field("scope", site.scope);
        field("instruction", site.instruction);
        field("position", site.position);
        field("callers", site.callers);
        field("ptx_line", site.ptxLine);
        field("is_in_header", site.isInHeader, Presence::MayBeAbsent);
        field("is_non_coherent", site.isNonCoherent, Presence::MayBeAbsent);
        field("async", site.async, Presence::MayBeAbsent);
        field("pending_groups", site.pendingGroups, Presence::MayBeAbsent);
        field("computed_bytes", site.computedBytes, Presence::MayBeAbsent);
        field("field_bits", site.fieldBits, Presence::MayBeAbsent);
        field("only_writes_back", site.onlyWritesBack, Presence::MayBeAbsent);
        field("is_part_of_copy", site.isPartOfCopy, Presence::MayBeAbsent);
        field("is_unused_field", site.isUnusedField, Presence::MayBeAbsent);
        field("is_lock_ticket", site.isLockTicket, Presence::MayBeAbsent);
        field("variable", site.variable, Presence::MayBeAbsent);
        field("strides_bytes", site.stridesBytes, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<LaunchConfig> {
    static void visit(auto field, auto& config) {
        field("grid", config.grid);
        field("block", config.block);
        field("dynamic_shared_bytes", config.dynamicSharedBytes);
        field("large_shared_opt_in", config.largeSharedOptIn);
        field("cooperative", config.cooperative);
    }
};

template <>
struct Fields<SiteUse> {
    static void visit(auto field, auto& use) {
        field("site", use.site);
        field("buffer", use.buffer);
        field("accesses", use.accesses);
        field("requests", use.requests);
        field("cost", use.cost);
        field("ideal_cost", use.idealCost);
        field("omitted_out_of_bounds", use.omittedOutOfBounds);
        field("omitted_misaligned", use.omittedMisaligned);
        field("omitted_divergences", use.omittedDivergences);
    }
};

template <>
struct Fields<LaunchSummary> {
    static void visit(auto field, auto& summary) {
        field("uses", summary.uses);
        field("begin_time", summary.beginTime);
        field("end_time", summary.endTime);
        field("logs_every_case", summary.logsEveryCase);
        field("undecided", summary.undecided);
        field("blocks_are_independent", summary.blocksAreIndependent);
    }
};

template <>
struct Fields<LaunchInputs::Address> {
    static void visit(auto field, auto& place) {
        field("buffer", place.buffer);
        field("address", place.address);
    }
};

template <>
struct Fields<LaunchInputs> {
    static void visit(auto field, auto& inputs) {
        field("symbol", inputs.symbol);
        field("ptx_line", inputs.ptxLine);
        field("arguments", inputs.arguments);
        field("variables", inputs.variables);
        field("stack_bytes", inputs.stackBytes);
        field("heap_bytes", inputs.heapBytes);
        field("stack_limit_bytes", inputs.stackLimitBytes, Presence::MayBeAbsent);
        field("seed", inputs.seed);
        field("first_site", inputs.firstSite);
        field("buffers", inputs.buffers);
        field("shared_buffers", inputs.sharedBuffers);
        field("host_writes", inputs.hostWrites);
    }
};

template <>
struct Fields<FollowedLoad> {
    static void visit(auto field, auto& load) {
        field("site", load.site);
        field("computed_bytes", load.computedBytes);
        field("is_harmless", load.isHarmless);
    }
};

template <>
struct Fields<UnwrittenCopy> {
    static void visit(auto field, auto& copy) {
        field("buffer", copy.buffer);
        field("bytes", copy.bytes);
    }
};

template <>
struct Fields<Launch> {
    static void visit(auto field, auto& launch) {
        field("kernel", launch.kernel);
        field("file", launch.file);
        field("line", launch.line);
        field("config", launch.config);
        field("end", launch.end);
        field("detail", launch.detail);
        field("resident_blocks", launch.residentBlocks);
        field("first_event", launch.firstEvent);
        field("event_count", launch.eventCount);
        field("dropped_events", launch.droppedEvents);
        field("excess_prints", launch.excessPrints);
        field("lost_prints", launch.lostPrints);
        field("lost_plain_prints", launch.lostPlainPrints);
        field("launched_at", launch.launchedAt, Presence::MayBeAbsent);
        field("place", launch.place, Presence::MayBeAbsent);
        field("summary", launch.summary, Presence::MayBeAbsent);
        field("inputs", launch.inputs, Presence::MayBeAbsent);
        field("scalars_hash", launch.scalarsHash, Presence::MayBeAbsent);
        field("followed_loads", launch.followedLoads, Presence::MayBeAbsent);
        field("unwritten", launch.unwritten, Presence::MayBeAbsent);
        field("unfollowed_copy", launch.unfollowedCopy, Presence::MayBeAbsent);
        field("counts", launch.counts, Presence::MayBeAbsent);
        field("occupancy", launch.occupancy, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<PlainRuns> {
    static void visit(auto field, auto& runs) {
        field("total", runs.total);
        field("wrong", runs.wrong);
        field("timed_out", runs.timedOut);
    }
};

template <>
struct Fields<LaneGroup> {
    static void visit(auto field, auto& group) {
        field("block", group.block);
        field("warp", group.warp);
        field("lanes", group.lanes);
        field("state", group.state);
        field("next", group.next);
        field("position", group.position);
        field("buffer", group.buffer);
        field("offsets_bytes", group.offsetsBytes);
        field("values", group.values);
        field("obstacle", group.obstacle);
    }
};

template <>
struct Fields<ManualRun> {
    static void visit(auto field, auto& manual) {
        field("moves", manual.moves);
        field("moves_made", manual.movesMade);
        field("refusal", manual.refusal);
        field("last_move_event", manual.lastMoveEvent);
        field("independent_lanes", manual.independentLanes);
        field("groups", manual.groups);
        field("waiting_blocks", manual.waitingBlocks);
    }
};

template <>
struct Fields<Reference> {
    static void visit(auto field, auto& reference) {
        field("name", reference.name);
        field("counterparts", reference.counterparts);
        field("compared_cells", reference.comparedCells);
        field("missing_cells", reference.missingCells);
    }
};

template <>
struct Fields<Trace> {
    static void visit(auto field, auto& trace) {
        field("run", trace.run);
        field("subject", trace.subject);
        field("plain_runs", trace.plainRuns);
        field("buffers", trace.buffers);
        field("launches", trace.launches);
        field("sites", trace.sites);
        field("output", trace.output);
        field("sources", trace.sources);
        field("intended_races", trace.intendedRaces, Presence::MayBeAbsent);
        field("ptx", trace.ptx);
        field("program", trace.program, Presence::MayBeAbsent);
        field("by_hand", trace.manual, Presence::MayBeAbsent);
        field("details", trace.details, Presence::MayBeAbsent);
        field("reference", trace.reference, Presence::MayBeAbsent);
    }
};

namespace {

struct Manifest {
    const Trace& trace;
};

} // namespace

template <>
struct Fields<Manifest> {
    static void visit(auto field, const Manifest& manifest) {
        const auto& kinds = EnumNames<EventKind>::kNames;
        field("format", std::string("blockscope-trace"));
        field("version", kTraceVersion);
        field("event_kinds", std::vector<std::string>(kinds.begin(), kinds.end()));
        Fields<Trace>::visit(field, manifest.trace);
    }
};

std::string writeManifest(const Trace& trace) {
    // Nobody reads a longer one by eye, and its indentation would be half of it.
    constexpr std::size_t kMostLaunchesIndented = 1000;
    return json::toText(json::write(Manifest{trace}),
                        trace.launches.size() <= kMostLaunchesIndented ? 1 : -1) +
           "\n";
}

Bytes writeBinaryManifest(const Trace& trace) {
    binary::Writer writer;
    writer.write(trace);
    return writer.take();
}

Trace readBinaryManifest(std::span<const std::byte> bytes) {
    Trace trace;
    binary::Reader(bytes).read(trace);
    return trace;
}

IndexSet bytesOfBuffer(std::span<const IndexSet::Run> runs, const Buffer& buffer, const std::string& where) {
    const std::uint64_t words = buffer.sizeBytes() / IndexSet::kWordBits + 1;
    IndexSet set;
    std::uint64_t next = 0;
    for (const IndexSet::Run& run : runs) {
        if (run.firstWord < std::exchange(next, run.endWord) || run.endWord <= run.firstWord ||
            run.endWord > words)
            throw Error(where + " is no set of its buffer's bytes", "");
        set.append(run);
    }
    return set;
}

Trace readManifest(std::string_view text, const std::string& origin) {
    const auto manifest = json::parse<json::Unordered>(text);
    if (!manifest.is_object() || manifest.value("format", json::Unordered()) != "blockscope-trace") {
        const std::optional<Excess> excess = findJsonExcess(text);
        throw damagedTrace(origin, "manifest.json is not a trace's manifest" +
                                       (excess ? ": it " + excess->problem : ""));
    }
    try {
        std::uint32_t version = 0;
        json::read(manifest.value("version", json::Unordered()), version, "version", json::Keys::AllRequired);
        if (version < kOldestTraceVersion || version > kTraceVersion)
            throw Error(origin,
                        "the trace has format version " + std::to_string(version) +
                            ", and this program reads versions " + std::to_string(kOldestTraceVersion) +
                            " to " + std::to_string(kTraceVersion),
                        version > kTraceVersion ? "Install a newer Blockscope."
                                                : "Run its program or scenario again.");
        Trace trace;
        json::read(manifest, trace, "", json::Keys::AllRequired);
        return trace;
    } catch (const json::Mismatch& mismatch) {
        throw damagedTrace(origin, std::string("in manifest.json, ") + mismatch.what());
    }
}

} // namespace blockscope
