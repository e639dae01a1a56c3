#include "store/summary_json.hpp"

#include "store/json_io.hpp"
#include "text/dates.hpp"

namespace wattmark {
namespace json {

void fields(auto& io, Fault& x) {
  io("xid", x.xid);
  io("time", x.time);
  io("meaning", x.meaning);
}

void fields(auto& io, GpuSummary& x) {
  fields(io, x.facts);
  io("lost", x.lost, kSparse);
  io("cores_used", x.cores_used, kSparse);
  io("faults", x.faults, kSparse);
  io("other_processes", x.other_processes, kSparse);
  fields(io, x.results);
}

void fields(auto& io, PortSummary& x) {
  fields(io, x.latest);
  io("rises", x.rises, kSparse);
  io("went_down", x.went_down, kSparse);
}

void fields(auto& io, PhaseSummary& x) {
  io("name", x.name);
  io("count", x.count);
  io("work", x.work);
  fields(io, x.results);
}

void fields(auto& io, SeriesSummary& x) {
  io("count", x.count);
  io("first", x.first);
  io("last", x.last);
  io("min", x.min);
  io("max", x.max);
  io("unit", x.unit, kSparse);
}

void fields(auto& io, ChargedSlot& x) {
  std::string from = iso_8601_seconds(x.period.begin);
  io("from", from);
  // A row is flat, so that a list of them reads as a table.
  if constexpr (kIsReading<decltype(io)>) {
    if (io.has("intensity")) x.figure.emplace();
  }
  if (x.figure) fields(io, *x.figure);
  if (!x.figure || x.figure->period != x.period) fields(io, x.period);
  io("energy", x.energy);
  io("carbon", x.carbon);
}

void fields(auto& io, EarlierCarbon& x) {
  fields(io, x.source);
  io("carbon", x.carbon);
  io("partial", x.partial, kSparse);
  io("unix_replaced", x.replaced_at);
}

void fields(auto& io, Summary& x) {
  io("format", x.format);
  io("name", x.name);
  io("status", x.status);
  io("exit_code", x.exit_code);
  io("command", x.command, kSparse);
  io("path", x.path, kSparse);
  io("version", x.version);
  io("build", x.build, kSparse);
  std::string started = x.unix_start > Seconds(0) ? iso_8601(x.unix_start) : "";
  io("started", started, kSparse);
  io("unix_start", x.unix_start);
  io("boot_start", x.boot_start);
  io("elapsed", x.elapsed);
  io("origin", x.origin);
  fields(io, x.provenance);
  io("attached_pid", x.attached_pid);
  io("job_record", x.is_job_record, kSparse);
  io("container", x.container);
  io("benchmark", x.benchmark, kSparse);
  io("traits", x.traits);
  io("tool", x.tool);
  io("parameters", x.parameters, kSparse);
  io("headline", x.headline, kSparse);
  io("quick", x.is_quick, kSparse);
  io("gpu_request", x.gpu_request, kSparse);
  io("host", x.host);
  io("trials", x.trials);
  io("work", x.work);
  io("carbon_source", x.carbon);
  io("costing", x.costing);
  fields(io, x.results);
  io("gpus", x.gpus);
  io("fabric", x.fabric, kSparse);
  io("phases", x.phases);
  io("series", x.series, kSparse);
  io("carbon_slots", x.carbon_slots, kSparse);
  io("earlier_carbon", x.earlier_carbon, kSparse);
  io("advice", x.advice);
  io("warnings", x.warnings);
  io("notes", x.notes);
}

void fields(auto& io, RunGroup& x) {
  io("value", x.value);
  io("runs", x.runs);
  io("failed", x.failed);
  io("jobs", x.jobs, kSparse);
  io("gpu_hours", x.gpu_hours);
  io("idle_gpu_hours", x.idle_gpu_hours);
  io("idle_partial", x.idle_is_partial, kSparse);
  io("metrics", x.totals.metrics);
}

void fields(auto& io, SetSummary& x) {
  int format = kFormat;
  io("format", format);
  fields(io, x.totals);
  io("warnings", x.warnings);
  io("job", x.job);
  io("typical", x.typical, kSparse);
  io("by", x.grouped_by, kSparse);
  if (!x.grouped_by.empty()) io("groups", x.groups);
  io("runs", x.runs);
}

void fields(Out& io, RankedSetting& x) {
  io("parameters", x.parameters);
  io("status", x.status);
  io("failure", x.failure, kSparse);
  io("trials", x.trials);
  io("path", x.path, kSparse);
  if (x.speed) io("time_ratio", x.slowness);
  io("front", x.is_on_front);
  io("tied", x.is_tied);
  io("missed", x.missed, kSparse);
  io("power_limits", x.power_limits, kSparse);
  io("metrics", x.results.metrics);
}

/// Without its warnings, which come last in a document.
void fields(Out& io, SettingRanking& x) {
  io("conclusion", x.conclusion);
  io("clear", x.has_clear_difference);
  for (const auto& [key, position] : {std::pair("fastest", x.fastest),
                                      {"least_energy", x.least_energy},
                                      {"recommended", x.recommended}}) {
    if (position) io(key, x.settings[*position].parameters);
  }
  if (x.load && x.load->highest) io("highest_load", x.settings[*x.load->highest].parameters);
  if (x.load) io("limits", x.load->limits);
  io("within", x.within);
  io("speed_metric", x.speed_metric);
  io("energy_metric", x.energy_metric);
  io("settings", x.settings);
}

void fields(auto& io, Baseline& x) {
  io("is_set", x.is_set);
  io("runs", x.runs);
}

}  // namespace json

std::string to_json(const Summary& summary) {
  return json::to_text(summary, 4);
}

std::string to_json(const SetSummary& set) {
  return json::to_text(set, 6);
}

void write_json(const Summary& summary, const TextSink& sink) {
  json::write_text(summary, 4, sink);
}

void write_json(const SetSummary& set, const TextSink& sink) {
  json::write_text(set, 6, sink);
}

void write_json(const SetSummary& set, const Acceptance& acceptance, const TextSink& sink) {
  const auto document = [&](json::Out& out) {
    out.add_fields(set);
    out.add_fields(acceptance);
  };
  json::write_text(document, 6, sink);
}

void write_json(const SetSummary& set, const SettingRanking& ranking, const TextSink& sink) {
  const auto document = [&](json::Out& out) {
    out.add_fields(set);
    out("ranking", [&](json::Out& own) {
      own.add_fields(ranking);
      own("warnings", ranking.warnings);
      own("notes", ranking.notes);
    });
  };
  json::write_text(document, 6, sink);
}

void write_json(const SweepResult& sweep, bool with_runs, const TextSink& sink) {
  const auto document = [&](json::Out& out) {
    out("format", kFormat);
    out("path", sweep.path);
    out("seed", sweep.plan.seed);
    out.add_fields(sweep.ranking);
    out.add_fields(sweep.set.totals);
    out("warnings", sweep.ranking.warnings);
    out("notes", sweep.ranking.notes);
    if (with_runs) out("runs", sweep.set.runs);
  };
  json::write_text(document, 4, sink);
}

void write_json(const Acceptance& acceptance, const TextSink& sink) {
  const auto document = [&](json::Out& out) {
    out("format", kFormat);
    out.add_fields(acceptance);
    out("warnings", acceptance.warnings);
    out("notes", acceptance.notes);
  };
  json::write_text(document, 2, sink);
}

Summary summary_from_json(std::string_view text) {
  return json::from_text<Summary>(text);
}

std::string to_json(const Named<Baseline>& baselines) {
  const auto document = [&](json::Out& out) {
    out("format", kFormat);
    out("baselines", baselines);
  };
  return json::to_text(document, 6);
}

Named<Baseline> baselines_from_json(std::string_view text) {
  Named<Baseline> baselines;
  const json::Document document(text);
  document.check_format();
  json::In::read(json::member(document.root(), "baselines"), baselines);
  return baselines;
}

}  // namespace wattmark
