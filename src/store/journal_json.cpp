#include "store/journal_json.hpp"

#include "store/json_io.hpp"

namespace wattmark {
namespace json {

void fields(auto& io, MetricPattern& x) {
  io("name", x.name);
  io("unit", x.unit);
  io("better", x.better);
  io("regex", x.regex);
}

void fields(auto& io, Efficiency& x) {
  io("name", x.name);
  io("unit", x.unit);
  io("rate", x.rate);
  io("phase", x.phase, kSparse);
  io("is_per_watt", x.is_per_watt);
}

void fields(auto& io, ServiceCommand& x) {
  io("command", x.command);
  io("ready_when", x.ready_when, kSparse);
  io("timeout", x.timeout);
  io("ready_url", x.ready_url, kSparse);
}

void fields(auto& io, Plan& x) {
  io("name", x.name);
  io("command", x.command);
  io("interval", x.interval);
  io("repeat", x.repeat);
  io("warmup", x.warmup);
  io("timeout", x.timeout);
  io("metrics", x.metrics);
  io("work", x.work);
  io("gpus", x.gpus, kSparse);
  io("carbon_source", x.carbon);
  io("costing", x.costing);
  io("container", x.container);
  io("is_whole_node", x.is_whole_node, kSparse);
  io("attached_pid", x.attached_pid);
  io("job_record", x.is_job_record, kSparse);
  io("expects_gpus", x.expects_gpus, kSparse);
  io("rank_pids", x.rank_pids, kSparse);
  io("node_meter", x.node_meter, kSparse);
  io("service", x.service);
  io("benchmark", x.benchmark, kSparse);
  io("traits", x.traits);
  io("why_no_energy", x.why_no_energy, kSparse);
  io("parameters", x.parameters, kSparse);
  io("efficiencies", x.efficiencies, kSparse);
  io("resting_power", x.resting_power, kSparse);
  io("quick", x.is_quick, kSparse);
  io("may_stop_early", x.may_stop_early, kSparse);
}

void fields(auto& io, Owner& x) {
  io("pid", x.pid);
  io("start_ticks", x.start_ticks);
  io("pid_namespace", x.pid_namespace);
}

void fields(auto& io, RunHeader& x) {
  io("format", x.format);
  io("version", x.version);
  io("plan", x.plan);
  io("host", x.host);
  io("unix_anchor", x.unix_anchor);
  io("boot_anchor", x.boot_anchor);
  io("owner", x.owner);
  io("origin", x.origin);
  fields(io, x.provenance);
}

void fields(auto& io, Device& x) {
  io("name", x.id);
  io("kind", x.kind);
  io("vendor", x.vendor, kSparse);
  io("inside", x.inside, kSparse);
  io("range", x.range);
  io("stepped_up_to", x.stepped_up_to);
  io("period", x.period);
  io("covers", x.covers, kSparse);
}

void fields(auto& io, TrialStarted& x) {
  io("warmup", x.warmup, kSparse);
}

void fields(auto& io, TrialEnded& x) {
  io("status", x.status);
  io("exit_code", x.exit_code);
  io("signal", x.signal);
  io("cpu_time", x.cpu_time);
  io("max_rss", x.max_rss);
  io("used_srun", x.used_srun, kSparse);
}

void fields(auto& io, Marked& x) {
  io("name", x.name);
  io("continues", x.continues, kSparse);
  io("inside", x.inside, kSparse);
}

void fields(auto& io, WorkStated& x) {
  io("phase", x.phase);
  fields(io, x.work);
}

void fields(auto& io, PhaseCutShort& x) {
  io("phase", x.phase);
}

void fields(auto& io, Logged& x) {
  io("name", x.name);
  io("value", x.value);
  io("count", x.count);
}

void fields(auto& io, Reported& x) {
  io("name", x.name);
  io("unit", x.unit);
  io("better", x.better);
  io("value", x.value);
  io("reason", x.reason, kSparse);
  io("samples", x.samples, kSparse);
  io("gpu", x.gpu, kSparse);
  io("is_diagnostic", x.survives_failure, kSparse);
  io("role", x.role, kSparse);
}

void fields(auto& io, Described& x) {
  io("tool", x.tool);
  io("parameters", x.parameters);
  io("headline", x.headline);
  io("claims_gpu", x.claims_gpu, kSparse);
}

void fields(auto& io, RunEnded& x) {
  io("status", x.status);
  io("exit_code", x.exit_code);
  io("monitor_cpu_time", x.monitor_cpu_time);
}

void fields(auto& io, GpusFound& x) {
  io("gpus", x.gpus);
  io("driver", x.driver, kSparse);
  io("reason", x.reason, kSparse);
  io("incomplete", x.incomplete, kSparse);
}

void fields(auto& io, DevicesFound& x) {
  io("zones", x.devices);
  io("sampler", x.sampler);
  io("reason", x.reason, kSparse);
  io("incomplete", x.incomplete, kSparse);
}

void fields(auto& io, SensorFailed& x) {
  io("sampler", x.sampler);
  io("reason", x.reason);
}

void fields(auto& io, Unavailable& x) {
  io("gpus", x.gpus);
  io("channels", x.channels);
  io("reason", x.reason);
}

void fields(auto& io, XidSeen& x) {
  io("gpu", x.gpu);
  io("xid", x.xid);
}

void fields(auto& io, GpuLost& x) {
  io("gpu", x.gpu);
}

void fields(auto& io, CounterStepped& x) {
  io("gpu", x.gpu);
  io("at_start", x.at_start);
  io("before", x.before);
  io("after", x.after);
  io("stepped_at", x.stepped_at);
  io("period", x.period);
  io("outside", x.outside);
}

void fields(auto& io, GaugesSlowed& x) {
  io("period", x.period);
}

void fields(auto& io, OtherNodesMeasured& x) {
  io("hosts", x.hosts);
  io("phase", x.phase, kSparse);
  io("energy", x.energy);
  io("source", x.source);
}

void fields(auto& io, GridRead& x) {
  io("slots", x.slots);
  io("failure", x.failure, kSparse);
  io("notes", x.notes, kSparse);
}

void fields(auto& io, CarbonFilled& x) {
  io("unix_time", x.at);
  io("carbon_source", x.source);
  io("costing", x.costing);
  io("keeps_slots", x.keeps_slots, kSparse);
}

}  // namespace json

namespace {

using EventBody = decltype(Event::what);

/// In the order of the variant.
constexpr auto kEventNames = std::to_array<std::string_view>({"trial_started",
                                                              "trial_ended",
                                                              "marked",
                                                              "reported",
                                                              "run_ended",
                                                              "notice",
                                                              "gpus_found",
                                                              "zones_found",
                                                              "unavailable",
                                                              "xid",
                                                              "gpu_lost",
                                                              "stranger",
                                                              "counter_stepped",
                                                              "described",
                                                              "grid_read",
                                                              "carbon_filled",
                                                              "gauges_slowed",
                                                              "port_read",
                                                              "other_nodes_measured",
                                                              "logged",
                                                              "work_stated",
                                                              "phase_cut_short",
                                                              "sensor_failed"});
static_assert(kEventNames.size() == std::variant_size_v<EventBody>);

template <size_t kIndex = 0>
std::optional<EventBody> empty_event_named(std::string_view name) {
  if constexpr (kIndex == kEventNames.size()) {
    return std::nullopt;
  } else {
    if (name == kEventNames[kIndex]) return EventBody(std::in_place_index<kIndex>);
    return empty_event_named<kIndex + 1>(name);
  }
}

}  // namespace

std::string to_json(const RunHeader& header) {
  return json::to_text(header, 2);
}

RunHeader header_from_json(std::string_view text) {
  RunHeader header;
  const json::Document document(text);
  document.check_format();
  if (!json::In(document.root()).has("plan")) throw Error("it does not describe a run");
  json::In::read(document.root(), header);
  if (header.plan.interval <= Seconds(0)) throw Error("its interval is not positive");
  return header;
}

std::string to_json(const Event& event) {
  const auto line = [&](json::Out& out) {
    out("time", std::round(event.time.value * 1e6) / 1e6);
    out("event", kEventNames.at(event.what.index()));
    std::visit([&](auto what) { json::fields(out, what); }, event.what);
  };
  return json::to_text(line, 0);
}

std::string to_json_lines(const GridRead& read) {
  constexpr size_t kSlotsPerLine = 500;
  std::string lines;
  size_t next = 0;
  do {
    GridRead part{.failure = read.failure, .notes = read.notes};
    while (next < read.slots.size() && part.slots.size() < kSlotsPerLine)
      part.slots.push_back(read.slots[next++]);
    // At time zero, so that a late answer does not lengthen the run.
    lines += to_json(Event{Seconds(0), std::move(part)});
  } while (next < read.slots.size());
  return lines;
}

std::optional<Event> event_from_json(std::string_view line) {
  const json::Document document(line);
  const json::Value& root = document.root();
  std::optional<EventBody> what = empty_event_named(json::text_of(json::member(root, "event")));
  if (!what) return std::nullopt;
  std::visit([&](auto& blank) { json::In::read(root, blank); }, *what);
  return Event{Seconds(json::number_of(json::member(root, "time"))), std::move(*what)};
}

}  // namespace wattmark
