// The client of `bench serve`: how close its times are to a server's own, and how much it can hold.
#include <cmath>

#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "measuring.hpp"
#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/filter.hpp"
#include "store/summary_json.hpp"

namespace wattmark {
namespace {

void shell(const std::string& script) {
  const ProgramResult result =
      run_program({.arguments = {"sh", "-c", "PATH=${0%/*}:$1:$PATH; " + script, WATTMARK_PROGRAM,
                                 FAKES_FOLDER}},
                  Seconds(600));
  if (result.exit_code != 0) throw Error("{}{}", result.output, result.errors);
}

Summary bench_serve(const std::string& options) {
  shell("rm -rf s; wattmark bench serve --repeat 1 --gpus none --out s " + options);
  return summary_from_json(read_file("s/serve/summary.json", size_t{1} << 24));
}

double figure_of(const Summary& run, const char* name) {
  return run.results[name] != nullptr ? run.results[name]->value : NAN;
}

void measure_accuracy() {
  constexpr double kTtft = 0.05;
  constexpr double kTpot = 0.005;
  for (const auto& [what, habits, options] :
       {std::tuple("chat", "", "--set concurrency=1"),
        {"completions", "", "--set api=completions"},
        {"reasoning, at a rate", "field=reasoning", "--set rate=40"},
        {"tool calls, 4 a chunk", "field=tool_calls per_chunk=4", "--set concurrency=32"}}) {
    const Summary run = bench_serve(
        strf("--set server_command='llm_server port={{port}} awkward=1 ttft={} tpot={} {}' "
             "--set requests=100 --set output_tokens=21 {}",
             kTtft, kTpot, habits, options));
    const auto error_of = [&](const char* name, double planted) {
      return (figure_of(run, name) - planted) * 1000;
    };
    const std::array errors{error_of("ttft_p50", kTtft), error_of("ttft_p99", kTtft),
                            error_of("tpot_p50", kTpot), error_of("tpot_p99", kTpot)};
    report(
        strf("serve, {}", what),
        strf("ms: ttft {:+.2f}, p99 {:+.2f}; tpot {:+.2f}, p99 {:+.2f}", errors[0], errors[1],
             errors[2], errors[3]),
        against("2 ms", std::ranges::all_of(errors, [](double ms) { return std::abs(ms) <= 2; }) &&
                            figure_of(run, "total_output_tokens") == 2100));
  }
}

/// Each of 1,000 streams gets a chunk every 9 ms. The client has one core, and the server another.
void measure_capacity() {
  shell(
      "taskset -c 1 llm_server ttft=0.009 tpot=0.009 >port 2>&1 & echo $! >pid; "
      "until test -s port; do sleep 0.1; done");
  shell(
      "taskset -c 0 wattmark run --gpus none --out r -- wattmark-serve --concurrency 1000 "
      "--requests 3000 --prompt-tokens 512 --output-tokens 500 --stall-timeout 60 "
      "--url http://127.0.0.1:$(cut -c6- port); status=$?; kill $(cat pid); exit $status");
  const Summary run = summary_from_json(read_file("r/summary.json", size_t{1} << 24));
  const ToolResult load = read_tool_output(read_file("r/stdout.log", size_t{1} << 20))[0];
  const auto reported = [&](const char* name) {
    return std::ranges::find(load.metrics, name, &Reported::name)->value.value_or(NAN);
  };
  const double rate = reported("output_throughput");
  const double share = figure_of(run, "cpu_time") / figure_of(run, "wall_time");
  const double mebibytes = figure_of(run, "max_rss") / kMebibyte;
  report("serve, 1,000 streams",
         strf("{:.0f} chunks/s on {:.0f}% of a core, tpot {:.2f} ms", rate, share * 100,
              reported("tpot_p50") * 1000),
         against("100,000/s", rate >= 1e5 && reported("requests_failed") == 0));
  report("serve, 1,000 streams' memory", strf("{:.1f} MiB", mebibytes),
         against("100 MiB", mebibytes < 100));
}

/// With one request at a time, the log's tokens over its total times are its own throughput.
void measure_against_llama_server() {
  shell("tiny_model 768 >model.gguf");
  for (const char* api : {"chat", "completions"}) {
    const Summary run = bench_serve(
        strf("--set model=model.gguf --set server_options='--threads 1' --set concurrency=1 "
             "--set requests=16 --set prompt_tokens=64 --set api={}",
             api));
    const std::string log = read_file("s/serve/service.log", size_t{1} << 24);
    const auto sum_of = [&](const char* regex) {
      double sum = 0;
      for (const Match& match : Pattern(regex).all(log)) sum += match.number().value_or(NAN);
      return sum;
    };
    const double tokens = sum_of(R"(  eval time = .*?/ +(\d+))");
    const double theirs = tokens / sum_of(R"(total time = +([\d.]+) ms)") * 1000;
    const double ours = figure_of(run, "output_throughput");
    report(strf("llama-server, {}", api),
           strf("{:.3f}x: {:.1f} against {:.1f} token/s", ours / theirs, ours, theirs),
           against("within 5%", std::abs(ours / theirs - 1) <= 0.05 &&
                                    figure_of(run, "total_output_tokens") == tokens));
  }
}

}  // namespace
}  // namespace wattmark

int main(int argc, char** argv) {
  using namespace wattmark;
  return measure_parts(argc, argv,
                       {{"latency", measure_accuracy},
                        {"streams", measure_capacity},
                        {"llama", measure_against_llama_server}});
}
