#pragma once

#include "gpu/run/trial_series.h"
#include "gpu/serve/protocol.h"
#include "gpu/trace/count_fields.h"
#include "gpu/trace/detail_fields.h"
#include "gpu/trace/json_dim3.h"

// The JSON keys of the protocol's messages and of their parts.

namespace blockscope {

template <>
struct Fields<ProgramOptions> {
    static void visit(auto field, auto& program) {
        field("sources", program.sources);
        field("compiler_flags", program.compilerFlags);
        field("arguments", program.arguments);
        field("input", program.input);
        field("working_directory", program.workingDirectory);
        field("python", program.python);
    }
};

template <>
struct Fields<RunRequest> {
    static void visit(auto field, auto& request) {
        field("target", request.target);
        field("variant", request.variant);
        field("parameters", request.parameters);
        field("choices", request.choices);
        field("backend", request.backend);
        field("device_model", request.deviceModel);
        field("schedule", request.schedule);
        field("seed", request.seed);
        field("build", request.build);
        field("jitter_ns", request.jitterNs);
        field("repeat", request.repeat);
        field("timeout_seconds", request.timeoutSeconds);
        field("max_events", request.maxEvents);
        field("preview", request.isPreview);
        field("blocks", request.loggedBlocks);
        field("program", request.program);
        field("moves", request.moves);
        field("pauses_at_refusal", request.pausesAtRefusal);
        field("edits", request.edits);
        field("expect_from_edits", request.expectsFromEdits);
        field("recording", request.recording);
        field("reference", request.reference, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<DeviceInfo> {
    static void visit(auto field, auto& device) {
        field("backend", device.backend);
        field("id", device.id);
        field("title", device.title);
        field("sm_count", device.smCount);
        field("threads_per_sm", device.threadsPerSm);
        field("blocks_per_sm", device.blocksPerSm);
        field("shared_bytes_per_sm", device.sharedBytesPerSm);
        field("threads_per_block", device.threadsPerBlock);
        field("shared_bytes_per_block", device.sharedBytesPerBlock);
        field("shared_bytes_per_block_opt_in", device.sharedBytesPerBlockOptIn);
        field("largest_block", device.largestBlock);
        field("largest_grid", device.largestGrid);
        field("independent_lanes", device.independentLanes);
        field("cooperative_launch", device.cooperativeLaunch);
        field("printf_buffer_bytes", device.printfBufferBytes);
        field("default_schedule", device.defaultSchedule);
        field("compute_capability", device.computeCapability, Presence::MayBeAbsent);
        field("memory_bytes", device.memoryBytes, Presence::MayBeAbsent);
        field("peak", device.peak, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<GpuStatus> {
    static void visit(auto field, auto& gpu) {
        field("device", gpu.device);
        field("driver_version", gpu.driverVersion);
        field("problem", gpu.problem);
        field("next_step", gpu.nextStep);
        field("nvcc_version", gpu.nvccVersion, Presence::MayBeAbsent);
        field("nvrtc_version", gpu.nvrtcVersion, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<TrialOutcome> {
    static void visit(auto field, auto& outcome) {
        field("kind", outcome.kind);
        field("number", outcome.number);
        field("text", outcome.text);
    }
};

template <>
struct Fields<OutcomeRange> {
    static void visit(auto field, auto& range) {
        field("kind", range.kind);
        field("text", range.text);
        field("least", range.least);
        field("most", range.most);
    }
};

template <>
struct Fields<Trial> {
    static void visit(auto field, auto& trial) {
        field("seed", trial.seed);
        field("logged", trial.logged);
        field("plain", trial.plain);
        field("findings", trial.findings);
        field("warnings", trial.warnings, Presence::MayBeAbsent);
        field("incomplete", trial.incomplete);
        field("checked_cells", trial.checkedCells);
        field("cell", trial.cell);
        field("expected", trial.expected);
        field("blocks", trial.blocks);
        field("resident_blocks", trial.residentBlocks);
        field("unchecked_sources", trial.uncheckedSources, Presence::MayBeAbsent);
        field("cost", trial.cost, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<TrialPlan> {
    static void visit(auto field, auto& plan) {
        field("runs", plan.runs);
        field("swept", plan.swept);
        field("from", plan.from);
        field("to", plan.to);
        field("measure", plan.measure, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<Setting> {
    static void visit(auto field, auto& slider) {
        field("id", slider.id);
        field("label", slider.label);
        field("min", slider.min);
        field("max", slider.max);
        field("step", slider.step);
        field("doubling", slider.doubling);
        field("value", slider.value);
    }
};

template <>
struct Fields<TrialRecord> {
    static void visit(auto field, auto& record) {
        field("request", record.request);
        field("device", record.device);
        field("plan", record.plan);
        field("scenario_name", record.scenarioName);
        field("variant_title", record.variantTitle);
        field("sliders", record.sliders);
        field("trials", record.trials);
        field("left_out", record.leftOut, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<TrialWish> {
    static void visit(auto field, auto& wish) {
        field("known", wish.known);
        field("most_trace_bytes", wish.mostTraceBytes);
    }
};

template <>
struct Fields<FileBundle> {
    static void visit(auto field, auto& bundle) {
        field("here", bundle.here);
        field("contents", bundle.contents);
        field("folders", bundle.folders);
        field("input", bundle.input);
        field("trees", bundle.trees, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<protocol::Replay> {
    static void visit(auto field, auto& replay) {
        field("launch", replay.request.launch);
        field("blocks", replay.request.blocks);
        field("cells", replay.request.cells);
        field("counted_reads", replay.request.countedReads);
        field("trace_file", replay.traceFile);
    }
};

template <>
struct Fields<protocol::CheckOrder::Input> {
    static void visit(auto field, auto& input) {
        field("argument_count", input.argumentCount);
        field("reference", input.reference);
    }
};

template <>
struct Fields<protocol::CheckOrder> {
    static void visit(auto field, auto& order) {
        field("confined", order.isConfined);
        field("memory_bytes", order.memoryBytes);
        field("remark", order.remark);
        field("inputs", order.inputs);
        field("is_reference", order.isReference);
        field("trace", order.wantsTrace);
    }
};

template <>
struct Fields<TargetReport> {
    static void visit(auto field, auto& report) {
        field("target", report.target);
        field("status", report.status);
        field("text", report.text);
        field("json", report.json);
        field("summary", report.summary);
        field("trace", report.trace, Presence::MayBeAbsent);
        field("further", report.further, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<protocol::Rerun> {
    static void visit(auto field, auto& rerun) {
        field("kept", rerun.keptRun);
        field("series", rerun.series);
    }
};

template <>
struct Fields<protocol::Run> {
    static void visit(auto field, auto& run) {
        field("id", run.id);
        field("request", run.request);
        field("trace", run.wantTrace);
        field("report", run.wantReport);
        field("trial", run.trial);
        field("files", run.files);
        field("same_files", run.hasSameFiles);
        field("host", run.host);
        field("compress", run.compresses);
        field("contents", run.wantContents);
        field("progress", run.wantProgress);
        field("keep", run.keepsTrace);
        field("replay", run.replay);
        field("written", run.wantWritten);
        field("check", run.check);
        field("rerun", run.rerun);
    }
};

template <>
struct Fields<protocol::Cancel> {
    static void visit(auto field, auto& cancel) { field("id", cancel.id); }
};

template <>
struct Fields<protocol::Hello> {
    static void visit(auto field, auto& hello) {
        field("program_version", hello.programVersion);
        field("gpu", hello.gpu);
        field("can_compile", hello.canCompile);
        field("can_build_programs", hello.canBuildPrograms, Presence::MayBeAbsent);
        field("trace_version", hello.traceVersion, Presence::MayBeAbsent);
        field("host_name", hello.hostName, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<protocol::Finished> {
    static void visit(auto field, auto& finished) {
        field("id", finished.id);
        field("trial", finished.trial, Presence::MayBeAbsent);
        field("detail", finished.detail, Presence::MayBeAbsent);
        field("written", finished.written, Presence::MayBeAbsent);
        field("checked", finished.checked, Presence::MayBeAbsent);
    }
};

template <>
struct Fields<protocol::Failed> {
    static void visit(auto field, auto& failed) {
        field("id", failed.id);
        field("cause", failed.cause);
        field("next_step", failed.nextStep);
    }
};

template <>
struct Fields<protocol::Stopped> {
    static void visit(auto field, auto& stopped) { field("id", stopped.id); }
};

template <>
struct Fields<protocol::Progress> {
    static void visit(auto field, auto& message) {
        field("id", message.id);
        field("stage", message.progress.stage);
        field("launches", message.progress.launches);
        field("kernel", message.progress.kernel);
        field("blocks_done", message.progress.blocksDone);
        field("blocks", message.progress.blocks);
        field("replay", message.progress.isReplay);
    }
};

template <>
struct Fields<protocol::Leaving> {
    static void visit(auto field, auto& leaving) { field("reason", leaving.reason); }
};

} // namespace blockscope
