// Time and memory on large results, made up from a run on eight stand-in GPUs. Each time is given
// beside that of `cat` on the same files.
//
// Usage: scale [compare] [list] [history] [fleet] [week] [log] [phases] [trials] [runs]

#include <fstream>
#include <random>

#include "analysis/brief.hpp"
#include "measuring.hpp"
#include "model/utc.hpp"
#include "os/clock.hpp"
#include "os/filter.hpp"
#include "store/journal_reader.hpp"
#include "store/journal_writer.hpp"
#include "store/summary_json.hpp"

namespace wattmark {
namespace {

constexpr int kDay = 86400;

struct Cost {
  double seconds = 1e9;
  double mebibytes = 0;
  std::string output;
};

/// The best of three, with wattmark as $0.
Cost cost_of(const std::string& script) {
  Cost best;
  for (int i = 0; i < 3; ++i) {
    const Seconds began = boot_time();
    best.output = filter_through({"/usr/bin/time", "-qf%M", "-opeak", "sh", "-c",
                                  script + " || [ $? = 1 ]", WATTMARK_PROGRAM},
                                 "", Seconds(600));
    best.seconds = std::min(best.seconds, (boot_time() - began).value);
    best.mebibytes = std::stod(read_file("peak", 100)) / 1024;
  }
  return best;
}

std::string in_words(const Cost& cost, const std::string& files) {
  const Cost floor = cost_of(strf("find {} -type f -exec cat {{}} + >/dev/null", files));
  return strf("{:.2f} s, {:.1f}x cat; {:.0f} MiB", cost.seconds, cost.seconds / floor.seconds,
              cost.mebibytes);
}

Summary real_run() {
  setenv("FAKE_NVML", "gpus=8 call_ms=0 counter_ms=0", 1);
  filter_through({WATTMARK_PROGRAM, "run", "--out", "one", "--repeat", "3", "sleep", "0.5"}, "",
                 Seconds(60));
  return summary_from_json(read_file("one/summary.json", size_t{1} << 24));
}

/// A run whose journal is links to the real one's, under another summary.
void store(const Path& folder, const Summary& run) {
  create_directories(folder);
  for (const char* name : {"run.json", "events.jsonl", "samples.csv", "cpu-samples.csv"})
    create_hard_link(Path("one") / name, folder / name);
  replace_file(RunFolder{folder}.summary(), to_json(run));
  if (!run.gpus.empty()) replace_file(RunFolder{folder}.brief(), to_json(brief_of(run)));
}

void store_in_turn(const Path& set, Summary run, int count) {
  for (int i = 0; i < count; ++i) {
    run.name = strf("job-{}", i);
    run.boot_start += run.elapsed * 2;
    store(set / run.name, run);
  }
}

void measure_compare() {
  const Summary run = real_run();
  for (const char* set : {"a", "b"}) store_in_turn(set, run, 1000);
  const Cost cost = cost_of("\"$0\" compare a b --json >/dev/null");
  report("Comparing two sets of 1,000 runs", in_words(cost, "a b -name summary.json"),
         against("2 s", cost.seconds < 2));
}

void measure_list() {
  store_in_turn("a", real_run(), 10000);
  const Cost cost = cost_of("\"$0\" list a | grep -c job-");
  report("Listing 10,000 runs", in_words(cost, "a -name brief.json"),
         against("1 s", cost.seconds < 1 && cost.output == "10000\n"));
}

/// Each run has a tag and a commit of its own, in a real repository. Run 6,000 is the first slow
/// one.
void measure_history() {
  constexpr int kRuns = 10000;
  Summary run = real_run();
  std::string commits;
  for (int i = 0; i < kRuns; ++i)
    commits += strf("commit refs/heads/main\ncommitter A <a@example.org> {} +0000\ndata 0\n",
                    1700000000 + i);
  filter_through({"sh", "-c", "git init -q . && git fast-import --quiet"}, commits, Seconds(60));
  commits = filter_through({"git", "rev-list", "--reverse", "main"}, "", Seconds(60));
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.015);
  Metric& time = std::ranges::find(run.results.metrics, "wall_time", [](const auto& each) {
                   return each.first;
                 })->second;
  for (int i = 0; i < kRuns; ++i) {
    run.boot_start += run.elapsed * 2;
    run.unix_start += Seconds(60);
    run.provenance.tags = {{"model", strf("m{}", i % 10)}};
    run.provenance.git = {commits.substr(size_t{41} * i, 40), false};
    time.value = noise(random) * (i < 6000 ? 1 : 1.2);
    store(strf("a/run-{}", i), run);
  }
  for (const auto& [what, script, expected] :
       {std::tuple("list --where on 10,000 runs", "list a --where model=m3 | grep -c run-",
                   "1000\n"),
        {"history of 10,000 runs", "history a | grep -c '^step.*run-6000)'", "1\n"},
        {"statement of 10,000 runs", "statement a 2>&1 | grep -c \"work's 10000 runs\"", "1\n"}}) {
    const Cost cost = cost_of(strf("\"$0\" {}", script));
    report(what, in_words(cost, "a -name brief.json"),
           against("2 s", cost.seconds < 2 && cost.output == expected));
  }
}

/// The standard suite and 15 rounds of links, with 1% noise. GPU 3 of node 41 is 9% slow.
void store_node(const Path& set, int number, int count, const Summary& model) {
  static std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.01);
  const auto add_rate = [](Results& results, const char* name, double value) {
    results.metrics.emplace_back(name, Metric{value, "1/s", Better::higher, Source::reported});
  };
  const auto run_of = [&](const char* name, const char* metric) {
    Summary run = model;
    run.name = run.benchmark = name;
    run.host.name = strf("node{}", number);
    run.headline = {metric};
    add_rate(run.results, metric, noise(random));
    return run;
  };
  for (const char* name : {"cpu", "disk-random", "disk-sequential", "gpu-gemm", "gpu-peak",
                           "gpu-memory", "gpu-transfer"}) {
    Summary run = run_of(name, "rate");
    for (GpuSummary& gpu : run.gpus)
      add_rate(gpu.results, "rate", number == 41 && gpu.facts.index == 3 ? 0.91 : noise(random));
    store(set / run.host.name / name, run);
  }
  for (int round = 1; round <= 15; ++round) {
    Summary run = run_of("network", "bitrate");
    run.gpus.clear();
    run.gpu_request = "none";
    run.parameters = {{"peer", strf("node{}", (number + round) % count)}};
    store(set / run.host.name / strf("network-{}", round), run);
  }
}

void measure_acceptance() {
  std::string limits =
      "nodes: 1000\ngpu_count: 8\nlimits:\n  gpu_temperature_max: {max: 83}\n  network/bitrate: "
      "{min: 0.9}\n";
  for (const char* name :
       {"cpu", "disk-random", "gpu-gemm", "gpu-peak", "gpu-memory", "gpu-transfer"})
    limits += strf("  {}/rate: {{min: 0.93}}\n", name);
  replace_file("limits.yaml", limits);
  for (const auto& [form, output] :
       Named<std::string>{{"", ""},
                          {", as JSON", R"(--json | grep -o '"node[0-9]*": "fail"')"},
                          {", with a page", "--quiet --output set.html"}}) {
    const Cost cost = cost_of(strf("\"$0\" accept set --expect limits.yaml {}; true", output));
    const bool is_right =
        cost.output.starts_with("fail: node41 (1 of") || cost.output == "\"node41\": \"fail\"\n";
    report(strf("Accepting 1000 nodes{}", form), in_words(cost, "set -name summary.json"),
           against("10 s", is_right && cost.seconds < 10));
  }
}

void measure_fleet() {
  const Summary model = real_run();
  for (const int count : {250, 500, 1000}) {
    for (int node = 0; node < count; ++node) store_node("set", node, count, model);
    const Cost cost = cost_of("\"$0\" outliers set");
    const bool is_right = cost.output.starts_with("look at: node41 (1 of");
    report(strf("Outliers among {} nodes", count), in_words(cost, "set -name summary.json"),
           against("5 s, 500 MiB", is_right && cost.seconds < 5 && cost.mebibytes < 500));
    if (count == 1000) measure_acceptance();
    std::filesystem::remove_all("set");
  }
}

/// Returns the peak memory in MiB. It is constant if a week takes within 1 MiB of `for_a_day`.
double report_rows(const std::string& what, const std::string& path, int days,
                   std::optional<double> for_a_day) {
  const Cost cost = cost_of("\"$0\" show --json " + path);
  const double rate = 8.0 * days * kDay / cost.seconds / 1e6;
  const bool is_whole =
      summary_from_json(cost.output).results["wall_time"]->value > days * kDay - 2;
  report(strf("{}, {} of 8 GPUs", what, counted(days, "day")),
         strf("{:.2f} M rows/s; {}", rate, in_words(cost, path)),
         for_a_day ? against("10 s, constant memory",
                             is_whole && cost.seconds <= 10 && cost.mebibytes <= *for_a_day + 1)
                   : "");
  std::filesystem::remove_all(path);
  return cost.mebibytes;
}

/// Keeps each GPU's first reading, which has every column.
struct Model : JournalSink {
  void add_event(const Event& event) override {
    if (const auto* found = std::get_if<GpusFound>(&event.what)) gpus = *found;
  }
  void add_reading(std::string_view /*sampler*/, const Reading& reading) override {
    if (readings.size() < 8 && reading.has(Channel::clock)) readings.push_back(reading);
  }

  GpusFound gpus;
  std::vector<Reading> readings;
};

void measure_week() {
  real_run();
  Model model;
  JournalReader({"one"}).read_new(model);
  std::optional<double> peak;
  for (const int days : {1, 7}) {
    NewFolder folder({.exact = "long"}, "");
    JournalWriter writer(folder.start_run(read_header({"one"})));
    folder.keep();
    writer.add_event({Seconds(0), model.gpus});
    writer.add_event({Seconds(0), TrialStarted{}});
    writer.add_event({Seconds(days * kDay), TrialEnded{Status::ok, 0}});
    writer.add_event({Seconds(days * kDay), RunEnded{Status::ok, 0}});
    for (int time = 0; time <= days * kDay; ++time) {
      for (Reading reading : model.readings) {
        reading.time = Seconds(time + 0.000123);
        reading.set(Channel::power, 295.5 + time % 10);
        reading.set(Channel::energy, 300.001 * time);
        writer.add_reading(kGpuSampler, reading);
      }
    }
    writer.finish();
    peak = report_rows("A journal", "long", days, peak);
  }
}

void measure_log() {
  std::optional<double> peak;
  for (const int days : {1, 7}) {
    std::ofstream log("smi.csv");
    log << "timestamp, index, name, power.draw [W], utilization.gpu [%], temperature.gpu, "
           "memory.used [MiB], clocks.current.sm [MHz]\n";
    for (int time = 0; time < days * kDay; ++time) {
      const std::string stamp = in_utc(Seconds(1.7e9 + time), "%Y/%m/%d %H:%M:%S");
      for (int gpu = 0; gpu < 8; ++gpu)
        log << strf("{}.12{}, {}, NVIDIA H100 80GB HBM3, {}.25 W, 98 %, 61, 70123 MiB, 1980 MHz\n",
                    stamp, gpu, gpu, 300 + time % 90);
    }
    log.close();
    peak = report_rows("An nvidia-smi log", "smi.csv", days, peak);
  }
}

/// Stores a run of eight GPUs at 1 s: trials of two seconds each, or one trial with phases of that
/// length.
void store_long_run(int trials, int phases) {
  Model model;
  JournalReader({"one"}).read_new(model);
  std::filesystem::remove_all("long");
  NewFolder folder({.exact = "long"}, "");
  JournalWriter writer(folder.start_run(read_header({"one"})));
  folder.keep();
  writer.add_event({Seconds(0), model.gpus});
  const int length = 2 * std::max(phases, 1);
  for (int trial = 0; trial < trials; ++trial) {
    writer.add_event({Seconds(trial * length), TrialStarted{}});
    for (int phase = 0; phase < phases; ++phase)
      writer.add_event({Seconds(trial * length + 2 * phase), Marked{strf("step {}", phase)}});
    writer.add_event({Seconds((trial + 1) * length), TrialEnded{Status::ok, 0, {}, Seconds(1)}});
    writer.finish();
  }
  writer.add_event({Seconds(trials * length), RunEnded{Status::ok, 0}});
  for (int time = 0; time <= trials * length; ++time) {
    for (Reading reading : model.readings) {
      reading.time = Seconds(time);
      reading.set(Channel::power, 300);
      reading.set(Channel::energy, 300.001 * time);
      writer.add_reading(kGpuSampler, reading);
    }
  }
  writer.finish();
}

/// Reports the cost at `count`, and how much more that is than at a tenth of it.
void report_growth(const char* what, int count, const std::function<Cost(int)>& cost_at,
                   double most_seconds, double most_mebibytes) {
  const Cost small = cost_at(count / 10);
  const Cost large = cost_at(count);
  const double growth = large.seconds / small.seconds;
  std::string target = "12x";
  if (most_seconds > 0) target += strf(", {} s", most_seconds);
  if (most_mebibytes > 0) target += ", 200 MB";
  report(
      strf("{} {}", count, what),
      strf("{:.2f} s, {:.1f}x a tenth as many; {:.0f} MiB", large.seconds, growth, large.mebibytes),
      against(target, growth <= 12 && (most_seconds == 0 || large.seconds < most_seconds) &&
                          (most_mebibytes == 0 || large.mebibytes < most_mebibytes)));
}

constexpr double k200Megabytes = 200e6 / (1 << 20);

void measure_phases() {
  real_run();
  report_growth(
      "phase names, 8 GPUs", 30000,
      [](int count) {
        store_long_run(1, count);
        return cost_of("\"$0\" show long");
      },
      5, 0);
}

void measure_trials() {
  real_run();
  report_growth(
      "trials, 8 GPUs", 20000,
      [](int count) {
        store_long_run(count, 0);
        return cost_of("\"$0\" show long --json >/dev/null");
      },
      0, k200Megabytes);
}

void measure_runs() {
  const Summary run = real_run();
  report_growth(
      "runs in a report", 3000,
      [&](int count) {
        std::filesystem::remove_all("a");
        store_in_turn("a", run, count);
        return cost_of("\"$0\" report a --quiet --output a.html");
      },
      0, k200Megabytes);
}

}  // namespace
}  // namespace wattmark

int main(int argc, char** argv) {
  using namespace wattmark;
  return measure_parts(argc, argv,
                       {{"compare", measure_compare},
                        {"list", measure_list},
                        {"history", measure_history},
                        {"fleet", measure_fleet},
                        {"week", measure_week},
                        {"log", measure_log},
                        {"phases", measure_phases},
                        {"trials", measure_trials},
                        {"runs", measure_runs}});
}
