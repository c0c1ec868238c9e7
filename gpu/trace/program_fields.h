#pragma once

#include "gpu/trace/detail_fields.h"
#include "gpu/trace/json_dim3.h"
#include "gpu/trace/program_run.h"

namespace blockscope {

// The keys of what a program's host code did, in a trace file.

template <>
struct Fields<SourcePosition> {
    static void visit(auto field, auto& position) {
        field("file", position.file);
        field("line", position.line);
        field("column", position.column);
    }
};

template <>
struct Fields<StreamMark> {
    static void visit(auto field, auto& mark) {
        field("stream", mark.stream);
        field("below", mark.below);
    }
};

template <>
struct Fields<StreamPlace> {
    static void visit(auto field, auto& place) {
        field("stream", place.stream);
        field("number", place.number);
        field("settled", place.settled);
        field("after", place.after);
    }
};

template <>
struct Fields<IndexSet::Run> {
    static void visit(auto field, auto& run) {
        field("first_word", run.firstWord);
        field("end_word", run.endWord);
        field("bits", run.bits);
    }
};

template <>
struct Fields<Transfer> {
    static void visit(auto field, auto& transfer) {
        field("call", transfer.call);
        field("position", transfer.position);
        field("buffer", transfer.buffer);
        field("writes", transfer.writes);
        field("is_out_of_bounds", transfer.isOutOfBounds);
        field("offset_bytes", transfer.offsetBytes);
        field("row_bytes", transfer.rowBytes);
        field("rows", transfer.rows);
        field("pitch_bytes", transfer.pitchBytes);
        field("launches_before", transfer.launchesBefore);
        field("place", transfer.place);
        field("unwritten", transfer.unwritten, Presence::MayBeAbsent);
        field("is_followed", transfer.isFollowed, Presence::MayBeAbsent);
        field("is_update", transfer.isUpdate, Presence::MayBeAbsent);
        field("is_plain", transfer.isPlain, Presence::MayBeAbsent);
        field("is_estimated", transfer.isEstimated, Presence::MayBeAbsent);
        field("is_computed", transfer.isComputed, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<Resumption> {
    static void visit(auto field, auto& resumption) {
        field("launch", resumption.launch);
        field("events_before", resumption.eventsBefore);
        field("launches_before", resumption.launchesBefore);
        field("transfers_before", resumption.transfersBefore);
    }
};

template <>
struct Fields<ChildLaunches> {
    static void visit(auto field, auto& children) {
        field("parent", children.parent);
        field("event", children.event);
        field("first", children.first);
        field("end", children.end);
    }
};

template <>
struct Fields<HostFunctionEnd> {
    static void visit(auto field, auto& end) {
        field("function", end.function);
        field("after", end.after);
        field("number", end.number);
    }
};

template <>
struct Fields<Snapshot> {
    static void visit(auto field, auto& snapshot) {
        field("buffer", snapshot.buffer);
        field("launch", snapshot.launch);
        field("is_after", snapshot.isAfter);
    }
};

template <>
struct Fields<FailedCall> {
    static void visit(auto field, auto& call) {
        field("function", call.function);
        field("position", call.position);
        field("error", call.error);
        field("reason", call.reason);
        field("count", call.count);
        field("launches_before", call.launchesBefore);
    }
};

template <>
struct Fields<LifetimeRace::Side> {
    static void visit(auto field, auto& side) {
        field("call", side.call);
        field("position", side.position);
        field("stream", side.stream);
        field("launches_before", side.launchesBefore);
    }
};

template <>
struct Fields<LifetimeRace> {
    static void visit(auto field, auto& race) {
        field("buffer", race.buffer);
        field("use", race.use);
        field("allocation_or_free", race.allocationOrFree);
        field("is_free", race.isFree);
        field("count", race.count);
        field("is_after_free", race.isAfterFree, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<ReplacedRecord> {
    static void visit(auto field, auto& record) {
        field("covered", record.covered);
        field("position", record.position);
        field("replaced_at", record.replacedAt);
    }
};

template <>
struct Fields<WrittenFile> {
    static void visit(auto field, auto& file) {
        field("name", file.name);
        field("contents", file.contents);
        field("result_mask", file.resultMask);
        field("is_text", file.isText);
    }
};

template <>
struct Fields<ProgramRun> {
    static void visit(auto field, auto& program) {
        field("arguments", program.arguments);
        field("end", program.end);
        field("status", program.status);
        field("detail", program.detail);
        field("error_output", program.errorOutput);
        field("remarks", program.remarks);
        field("transfers", program.transfers);
        field("snapshots", program.snapshots);
        field("snapshot_launches", program.snapshotLaunches);
        field("joins", program.joins, Presence::MayBeAbsent);
        field("failed_calls", program.failedCalls, Presence::MayBeAbsent);
        field("lifetime_races", program.lifetimeRaces, Presence::MayBeAbsent);
        field("replaced_records", program.replacedRecords, Presence::MayBeAbsent);
        field("first_waits", program.firstWaits, Presence::MayBeAbsent);
        field("unchecked_host_code", program.uncheckedHostCode, Presence::MayBeAbsent);
        field("kernel_sources", program.kernelSources, Presence::MayBeAbsent);
        field("resumptions", program.resumptions, Presence::MayBeAbsent);
        field("host_function_ends", program.hostFunctionEnds, Presence::MayBeAbsent);
        field("child_launches", program.childLaunches, Presence::MayBeAbsent);
        field("written_files", program.writtenFiles, Presence::MayBeAbsent);
    }
};

} // namespace blockscope
