#include "report/charts.hpp"

#include <algorithm>
#include <functional>

#include "analysis/footprint.hpp"
#include "analysis/node_energy.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "report/scales.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostFaults = 100;
constexpr size_t kMostTrialsDrawn = 500;
constexpr double kBytesInGibibyte = kMebibyte * 1024;

std::vector<Point> scaled(std::vector<Point> points, double x_size, double y_size) {
  for (Point& point : points) {
    point.x /= x_size;
    if (point.y) *point.y /= y_size;
  }
  return points;
}

bool is_flat(const Panel& panel) {
  return std::ranges::all_of(panel.lines, [&](const Line& line) {
    return std::ranges::all_of(line.points, [&](const Point& point) {
      return !point.y || point.y == panel.lines[0].points[0].y;
    });
  });
}

class TimelinesBuilder {
 public:
  TimelinesBuilder(const Summary& run, const Traces& traces)
      : run_(run), traces_(traces), time_(time_scale(run.elapsed.value)) {
    result_ = {run.name, time_.unit, Seconds(time_.size),
               std::max(run.elapsed.value, 1e-3) / time_.size};
  }

  Timelines build() && {
    // A picture has room for six panels, and the GPUs' must be among them.
    add_series(0, 2);
    add_device_panels();
    add_series(2, kMostCurves);
    add_job_panels();
    add_energy();
    add_events();
    return std::move(result_);
  }

 private:
  void add_series(size_t from, size_t to) {
    for (size_t i = from; i < std::min(to, traces_.series.size()); ++i) {
      const auto& [name, trace] = traces_.series[i];
      Panel& panel =
          result_.panels.emplace_back(Panel{name, find(traces_.recorded.series, name)->unit});
      add_line(panel, name, 0, trace);
    }
  }

  void add_device_panels() {
    const auto add = [&](const char* title, Scale scale, Channel channel, const char* limit,
                         auto limit_of) {
      if (!traces_.devices.contains(channel)) return;
      const Named<Trace>& traces = traces_.devices.at(channel);
      Panel panel{.title = title,
                  .unit = scale.unit,
                  .least_top = channel == Channel::utilization ? 100.0 : 0};
      std::vector<std::string> gpu_ids;
      for (size_t i = 0; i < run_.gpus.size(); ++i) {
        const GpuFacts& gpu = run_.gpus[i].facts;
        const std::string& id = gpu_ids.emplace_back(device_of(gpu).id);
        if (const Trace* trace = find(traces, id)) add_line(panel, id, i, *trace, scale.size);
        if (const auto value = std::invoke(limit_of, gpu); value && !panel.lines.empty())
          assign(panel.limits, strf("{} {:.4g}", limit, value->value / scale.size),
                 value->value / scale.size);
      }
      size_t colour = gpu_ids.size();
      for (const auto& [id, trace] : traces) {
        if (!is_in(id, gpu_ids)) add_line(panel, id, colour++, trace, scale.size);
      }
      // Most cards never change their memory clock.
      const bool says_nothing = channel == Channel::memory_clock && is_flat(panel);
      if (!panel.lines.empty() && !says_nothing) result_.panels.push_back(std::move(panel));
    };
    add("Power", {"W", 1}, Channel::power, "limit", &GpuFacts::power_limit);
    add("GPU utilisation", {"%", 1}, Channel::utilization, "",
        [](const GpuFacts&) { return std::optional<Watts>(); });
    add("Temperature", {"°C", 1}, Channel::temperature, "slowdown",
        &GpuFacts::slowdown_temperature);
    add("GPU memory", {"GiB", kBytesInGibibyte}, Channel::memory_used, "total", &GpuFacts::memory);
    add("GPU clock", {"MHz", 1e6}, Channel::clock, "top", &GpuFacts::max_clock);
    add_intensity();
    add("GPU memory clock", {"MHz", 1e6}, Channel::memory_clock, "top",
        &GpuFacts::max_memory_clock);
  }

  void add_job_panels() {
    const auto add = [&](Panel& panel, const char* label, size_t colour, Channel channel,
                         double size = 1) {
      if (traces_.job.contains(channel))
        add_line(panel, label, colour, traces_.job.at(channel), size);
    };
    Panel cpus{"CPU use", "CPUs"};
    add(cpus, "job", 0, Channel::workload_cpu);
    add_line(cpus, "machine", 1, traces_.host_cpus);
    add(cpus, "job waiting", 3, Channel::workload_cpu_wait);
    if (run_.host.cpu_count)
      cpus.limits.emplace_back(strf("all {}", *run_.host.cpu_count), *run_.host.cpu_count);
    Panel memory{"Memory of the job", "GiB"};
    add(memory, "job", 0, Channel::workload_memory, kBytesInGibibyte);
    Panel disk{.title = "Disk", .unit = "MB/s", .least_top = 1};
    add(disk, "read", 0, Channel::workload_read, 1e6);
    add(disk, "written", 1, Channel::workload_written, 1e6);
    if (is_flat(disk)) disk.lines.clear();
    for (Panel* panel : {&cpus, &memory, &disk}) {
      if (!panel->lines.empty()) result_.panels.push_back(std::move(*panel));
    }
  }

  void add_energy() {
    const RunAccumulator& recorded = traces_.recorded;
    const std::vector<Scope> trials = recorded.timeline.trial_scopes();
    Results results;
    const Footprints all = record_energy(recorded, time_profile(recorded), trials, results,
                                         check_node_meter(recorded));
    // It draws the figure that carbon is charged on, if the run has that.
    ChargedOn basis = recorded.ledger.current().costing.charged_on();
    if (results[metric_of(basis)] == nullptr) basis = ChargedOn::energy;
    const Binned bins = all.on(basis).over_all_scopes().energy;
    const Metric* energy = results[metric_of(basis)];
    if (energy == nullptr || bins.empty()) return;
    const Scale scale = energy_scale(sum_of(bins));
    Trace so_far(run_.elapsed / 400);
    so_far.add(trials[0].trial->begin, 0);
    double joules = 0;
    for (const auto& [begin, amount] : bins) {
      const Seconds end = recorded.ledger.bins.around(Seconds(begin)).end - run_.unix_start;
      so_far.add(std::min({end, trials.back().trial->end, run_.elapsed}), joules += amount);
    }
    std::string title = "Energy so far";
    if (basis == ChargedOn::own) title = "The job's own energy so far";
    if (basis == ChargedOn::node) title = "The whole node's energy so far";
    Panel panel{title + (energy->source == Source::estimated ? ", estimated" : ""), scale.unit};
    add_line(panel, "total", 0, so_far, scale.size);
    result_.panels.push_back(std::move(panel));
  }

  void add_events() {
    using Kind = Timelines::Band::Kind;
    for (const auto& [kind, stretches] : {std::pair(Kind::capped, &traces_.capped),
                                          {Kind::slowed, &traces_.slowed},
                                          {Kind::gap, &traces_.gaps}}) {
      for (const auto& [device, own] : *stretches) {
        for (const Period& each : own.all())
          result_.bands.push_back({kind, extent_of(each), device});
      }
    }
    for (const auto& [name, period] : traces_.phases())
      result_.phases.emplace_back(name, extent_of(period));
    for (const auto& [time, label] : traces_.trial_starts)
      result_.marks.push_back({time.value / time_.size, label});
    for (const GpuAccumulator& gpu : traces_.recorded.gpus) {
      result_.gpus.push_back(device_of(gpu.facts).id);
      const auto add = [&](Seconds time, const std::string& what) {
        result_.marks.push_back(
            {time.value / time_.size, strf("GPU {} {}", gpu.facts.index, what), true});
      };
      for (size_t i = 0; i < std::min(gpu.faults.size(), kMostFaults); ++i)
        add(gpu.faults[i].time, strf("Xid {}", gpu.faults[i].xid));
      if (gpu.lost_at) add(*gpu.lost_at, "lost");
    }
    std::ranges::stable_sort(result_.marks, {}, &Timelines::Mark::x);
  }

  Interval extent_of(Period period) const {
    return {period.begin.value / time_.size, period.end.value / time_.size};
  }

  void add_line(Panel& panel, std::string label, size_t colour, const Trace& trace,
                double size = 1) const {
    if (!trace.empty())
      panel.lines.push_back({std::move(label), colour, scaled(trace.points(), time_.size, size)});
  }

  void add_intensity() {
    Trace trace(run_.elapsed / 2000);
    bool follows_gap = false;
    for (const ChargedSlot& row : run_.carbon_slots) {
      if (row.figure) {
        const Seconds begin = std::max(row.period.begin - run_.unix_start, Seconds(0));
        const Seconds end = std::min(row.period.end - run_.unix_start, run_.elapsed);
        trace.add(begin, row.figure->intensity.value, follows_gap);
        trace.add(end - (end - begin) / 100, row.figure->intensity.value);
      }
      follows_gap = !row.figure;
    }
    Panel panel{.title = "Grid intensity", .unit = "g/kWh", .is_stepped = true};
    add_line(panel, run_.carbon.place, 2, trace);
    if (!panel.lines.empty()) result_.panels.push_back(std::move(panel));
  }

  const Summary& run_;
  const Traces& traces_;
  Scale time_;
  Timelines result_;
};

}  // namespace

Timelines timelines_of(const Summary& run, const Traces& traces) {
  return TimelinesBuilder(run, traces).build();
}

std::optional<Scatter> energy_against_time(const Named<Group>& groups) {
  std::vector<Line> lines;
  Interval largest{};
  size_t count = 0;
  for (size_t i = 0; i < std::min(groups.size(), kMostSeries); ++i) {
    Line line{groups[i].first, i};
    for (const Summary* run : groups[i].second) {
      const std::optional<Metric> time = trials_of(*run, metric::kWallTime);
      const std::optional<Metric> energy = trials_of(*run, metric::kEnergy);
      if (!has_valid_trials(*run) || !time || !energy ||
          time->values.size() != energy->values.size())
        continue;
      for (size_t k = 0; k < time->values.size() && line.points.size() < kMostTrialsDrawn; ++k) {
        line.points.push_back({time->values[k], energy->values[k]});
        largest = {std::max(largest[0], time->values[k]), std::max(largest[1], energy->values[k])};
      }
    }
    count += line.points.size();
    if (!line.points.empty()) lines.push_back(std::move(line));
  }
  if (count < 2) return std::nullopt;
  const Scale across = time_scale(largest[0]);
  const Scale up = energy_scale(largest[1]);
  for (Line& line : lines) line.points = scaled(std::move(line.points), across.size, up.size);
  return Scatter{{"Energy against time", up.unit, std::move(lines)}, across.unit};
}

}  // namespace wattmark
