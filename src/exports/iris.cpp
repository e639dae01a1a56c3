#include "exports/iris.hpp"

#include <ctime>

#include "model/strf.hpp"
#include "text/json_writer.hpp"

namespace wattmark {
namespace {

struct IrisGauge {
  const char* name;
  Channel channel;
  double unit;
};

constexpr auto kIrisGauges =
    std::to_array<IrisGauge>({{"util", Channel::utilization, 1},
                              {"power", Channel::power, 1},
                              {"temp", Channel::temperature, 1},
                              {"mem", Channel::memory_used, kMebibyte},
                              {"clk_speed", Channel::clock, 1e6},
                              {"mem_clk_speed", Channel::memory_clock, 1e6}});

std::string with_underscores(std::string text) {
  std::ranges::replace(text, ' ', '_');
  return text;
}

std::string local_time(Seconds unix_time) {
  const auto whole = static_cast<time_t>(unix_time.value);
  tm parts{};
  std::string text(32, '\0');
  text.resize(strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", localtime_r(&whole, &parts)));
  return text;
}

/// YAML 1.1, as PyYAML reads it, takes a number without a point as an integer or as text.
std::string as_float(double number) {
  std::string text = strf("{}", number);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string table(const Named<std::string>& rows) {
  size_t left = 6;
  size_t right = 5;
  for (const auto& [name, value] : rows) {
    left = std::max(left, name.size());
    right = std::max(right, value.size());
  }
  const auto rule = [&](char c) {
    return strf("+{}+{}+\n", std::string(left + 2, c), std::string(right + 2, c));
  };
  const auto row = [&](std::string_view a, std::string_view b) {
    return strf("| {:<{}} | {:<{}} |\n", a, left, b, right);
  };
  std::string text = rule('-') + row("Metric", "Value") + rule('=');
  for (const auto& [name, value] : rows) text += row(name, value) + rule('-');
  return text;
}

}  // namespace

void IrisExporter::add_gpu_gauges(const Reading& reading) {
  // Readings are closer together at first, so each counts for the time since the last.
  Seconds& latest = latest_.try_emplace(reading.device, reading.time).first->second;
  const Seconds step = reading.time - std::exchange(latest, reading.time);
  for (size_t i = 0; i < kIrisGauges.size() && !recorded.gpu_cadence.is_gap(step); ++i) {
    if (!(reading.get(Channel::utilization) > 0.0) || !reading.has(kIrisGauges[i].channel))
      continue;
    averages_[i].sum += reading[kIrisGauges[i].channel] / kIrisGauges[i].unit * step.value;
    averages_[i].seconds += step.value;
  }
  if (outlet_ == nullptr) return;
  if (tick_.contains(reading.device)) send_tick();
  tick_[reading.device] = reading;
  if (tick_.size() == recorded.gpus.size()) send_tick();
}

void IrisExporter::show(const ShownReading& row) {
  if (row.device.kind == DeviceKind::gpu) {
    add_gpu_gauges(row.reading);
  } else if (outlet_ != nullptr) {
    send_carbon(unix_time_of(row.reading));
  }
}

void IrisExporter::send_tick() {
  const std::map<int, Reading> tick = std::exchange(tick_, {});
  const Reading& first = tick.begin()->second;
  if (first.time < tick_due_ || recorded.gpus.empty()) return;
  tick_due_ = first.time + recorded.header.plan.interval * 0.9;
  const Named<std::string> tags{{"gpu_name", with_underscores(recorded.gpus[0].facts.name)},
                                {"device_count", std::to_string(recorded.gpus.size())},
                                {"benchmark", recorded.header.plan.name}};
  for (const IrisGauge& gauge : kIrisGauges) {
    Named<double> fields;
    for (const auto& [index, reading] : tick) {
      if (reading.has(gauge.channel))
        fields.emplace_back(strf("gpu{}", index), reading[gauge.channel] / gauge.unit);
    }
    outlet_->add_line(gauge.name, tags, fields, unix_time_of(first));
  }
  send_carbon(unix_time_of(first));
}

void IrisExporter::send_carbon(Seconds unix_time) {
  const std::optional<GramsPerKwh> intensity = intensity_at(unix_time);
  if (!intensity || unix_time < carbon_due_) return;
  carbon_due_ = unix_time + recorded.header.plan.interval * 0.9;
  const std::string& source = recorded.ledger.current().source.source;
  outlet_->add_line("carbon", {{"region", with_underscores(source.substr(source.find(':') + 1))}},
                    {{"forecast", intensity->value}}, unix_time);
}

void IrisExporter::conclude(const Summary& run) {
  const auto complete = [&](const auto& kind) {
    const Metric* metric = run.results[kind];
    return metric != nullptr && !metric->partial ? std::optional(metric->value) : std::nullopt;
  };
  const auto put = [&](const std::string& key, const auto& known, double unit = 1) {
    if constexpr (std::is_same_v<decltype(known), const std::optional<double>&>) {
      keys_.emplace_back(key, known ? Value(*known / unit) : Value());
    } else {
      keys_.emplace_back(key, known ? Value(known->value / unit) : Value());
    }
  };
  const std::vector<Trial>& trials = recorded.timeline.trials();
  const Seconds start = run.unix_start + (trials.empty() ? Seconds(0) : trials[0].begin);
  const Seconds end = run.unix_start + run.elapsed;
  const GpuFacts gpu = run.gpus.empty() ? GpuFacts() : run.gpus[0].facts;
  const std::optional<double> energy = complete(metric::kGpuEnergy);
  std::optional<double> intensity = complete(metric::kCarbonIntensity);
  if (lacks_slots(run)) intensity.reset();
  const std::string& job = run.command.empty() ? run.name : run.command.back();
  keys_ = {{"benchmark", run.container ? run.container->image : job},
           {"name", run.gpus.empty() ? Value() : Value(gpu.name)},
           {"device_count", static_cast<int>(run.gpus.size())},
           {"start_datetime", local_time(start)},
           {"end_datetime", local_time(end)}};
  put("score", complete("score"));
  put("elapsed_time", complete(metric::kWallTime));
  put("total_energy", energy, kKilowattHour.value);
  put("total_carbon", energy && intensity ? std::optional(*energy * *intensity) : std::nullopt,
      kKilowattHour.value);
  put("start_carbon_forecast", intensity_at(start));
  put("end_carbon_forecast", intensity_at(end - Seconds(1e-3)));
  put("av_carbon_forecast", intensity);
  for (size_t i = 0; i < kIrisGauges.size(); ++i) {
    const auto [sum, seconds] = averages_[i];
    std::optional<double> average;
    if (i == 0 && complete(metric::kGpuUtilizationMean) == 0.0) average = 0;
    if (seconds > 0) average = sum / seconds;
    put(strf("av_{}", kIrisGauges[i].name), average);
  }
  put("max_power_limit", gpu.power_limit);
  put("total_mem", gpu.memory, kMebibyte);
  put("max_clk_speed", gpu.max_clock, 1e6);
  put("max_mem_clk_speed", gpu.max_memory_clock, 1e6);
  put("temp_threshold_gpu_max", gpu.max_temperature);
  put("temp_threshold_slowdown", gpu.slowdown_temperature);
  put("temp_threshold_shutdown", gpu.shutdown_temperature);

  // A dashboard would take a failed run's time for a quick one.
  if (outlet_ == nullptr || run.status != Status::ok) return;
  send_carbon(end - Seconds(1e-3));
  Named<std::string> tags{{"gpu_name", with_underscores(gpu.name)}};
  for (const char* key :
       {"av_carbon_forecast", "total_carbon", "total_energy", "av_util", "av_power", "av_temp",
        "av_mem", "av_clk_speed", "av_mem_clk_speed", "device_count", "score"}) {
    if (find(keys_, key)->index() != 0) tags.emplace_back(key, shown(key));
  }
  if (const std::optional<double> time = complete(metric::kWallTime))
    outlet_->add_line(run.name, tags, {{"time", *time}}, end);
}

std::string IrisExporter::shown(std::string_view key) const {
  const Value& value = *find(keys_, key);
  if (const auto* number = std::get_if<double>(&value)) return strf("{:.5f}", *number);
  if (const auto* count = std::get_if<int>(&value)) return std::to_string(*count);
  std::string text = value.index() == 0 ? "N/A" : as_label(std::get<std::string>(value));
  std::ranges::replace(text, '\n', ' ');
  return text;
}

std::string IrisExporter::metrics_yml() const {
  std::string text;
  for (const auto& [key, value] : keys_) {
    text += key + ": ";
    if (const auto* string = std::get_if<std::string>(&value)) {
      // JSON's strings are YAML's too.
      JsonWriter json(0);
      json.text(as_label(*string));
      text += json.finish();
    } else if (const auto* number = std::get_if<double>(&value)) {
      text += as_float(*number) + '\n';
    } else {
      text += value.index() == 0 ? "null\n" : shown(key) + '\n';
    }
  }
  return text;
}

std::string IrisExporter::formatted_metrics() const {
  const auto of = [&](const char* key, const char* limit) {
    return strf("{} (of {})", shown(key), shown(limit));
  };
  return strf(
      "GPU and Carbon Performance Results\n\n{}\nCarbon Information\n\n{}\nGPU Information\n\n{}",
      table({{"Benchmark", shown("benchmark")},
             {"Score (s)", shown("score")},
             {"Elapsed time (s)", shown("elapsed_time")},
             {"GPU energy (kWh)", shown("total_energy")},
             {"GPU carbon (gCO2)", shown("total_carbon")}}),
      table({{"Mean intensity (gCO2/kWh)", shown("av_carbon_forecast")},
             {"Start", shown("start_datetime")},
             {"End", shown("end_datetime")}}),
      table({{"GPU", shown("name")},
             {"GPUs", shown("device_count")},
             {"Utilisation while in use (%)", shown("av_util")},
             {"Power while in use (W)", of("av_power", "max_power_limit")},
             {"Temperature while in use (C)", of("av_temp", "temp_threshold_slowdown")},
             {"Memory while in use (MiB)", of("av_mem", "total_mem")},
             {"Clock while in use (MHz)", of("av_clk_speed", "max_clk_speed")},
             {"Memory clock while in use (MHz)", of("av_mem_clk_speed", "max_mem_clk_speed")}}));
}

}  // namespace wattmark
