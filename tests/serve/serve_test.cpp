// `bench serve` as it is used, against fakes/llm_server.cpp and against llama-server. A busy
// machine can only make a reply later, so times have lower bounds here. benchmarks/serve_client.cpp
// measures how close they are.

#include <csignal>

#include "support/records.hpp"
#include "support/sandbox.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

class Serve : public Sandbox {
 protected:
  /// Returns its URL.
  std::string start_server(const std::string& settings) {
    const std::string file = strf("server-{}", ++servers_);
    start(strf("exec llm_server {} >{}", settings, file));
    wait_for_text(file, "\n");
    return "http://127.0.0.1:" + std::string(trim(read(file).substr(5)));
  }

  /// One trial, unless the options say otherwise.
  Result bench(const std::string& options, int status = 0) {
    const Finished finished = sh(strf("rm -rf r; wattmark bench serve --quick --out r {} {}",
                                      contains(options, "--repeat") ? "" : "--repeat 1", options));
    EXPECT_EQ(finished.status, status) << finished.output << finished.errors;
    return show("r/serve");
  }

  Result bench_own(const std::string& settings, const std::string& options = "", int status = 0) {
    return bench(strf("--set server_command='llm_server port={{port}} {}' {}", settings, options),
                 status);
  }

  double sum_of(const std::string& script) {
    return std::stod(sh(script + " | awk '{ sum += $1 } END { print sum }'").output);
  }

 private:
  int servers_ = 0;
};
using NvmlServe = Serve;
using LlmServe = Serve;

TEST_F(Serve, CountsEveryTokenWhateverTheServersHabits) {
  for (const auto& [habits, api] : {std::pair("", "chat"),
                                    {"", "completions"},
                                    {"field=reasoning_content", "chat"},
                                    {"field=tool_calls per_chunk=4", "chat"},
                                    {"fault=linger", "chat"}}) {
    const Result run = bench_own(strf("awkward=1 ttft=0.08 tpot=0.004 {}", habits),
                                 strf("--set api={} --set requests=16", api));
    EXPECT_EQ(run.value("total_output_tokens"), 16 * 16) << habits;
    EXPECT_EQ(run.value("total_prompt_tokens"), 16 * 64);
    EXPECT_EQ(run.value("requests_failed"), 0);
    EXPECT_GE(run.value("ttft_p50"), 0.08);
    EXPECT_GE(run.value("latency_p50"), 0.14);
    EXPECT_LE(run.value("output_throughput"), 8 * 16 / 0.14);
    EXPECT_EQ(run.text("/parameters/model"), "made-up");
  }
}

TEST_F(Serve, AServerThatAlwaysFailsGivesNoResultAndTheCause) {
  for (const auto& [fault, cause] : {std::pair("429", "HTTP 429: Slow down"),
                                     {"500", "HTTP 500: Internal Server Error"},
                                     {"json", "not a stream of events"},
                                     {"error", "Out of memory"},
                                     {"cut", "cut short"},
                                     {"stall", "stalled"},
                                     {"pings", "stalled"},
                                     {"endless", "far past the 16 tokens"},
                                     {"huge", "over 1 MiB"},
                                     {"no_usage", "no usage"}}) {
    const Result run = bench_own(strf("fault={}", fault),
                                 strf("--set requests=100000 --set model=m --set stall_timeout={}",
                                      cause == std::string("stalled") ? 1 : 60),
                                 1);
    EXPECT_THAT(run.message("benchmark_failed"), HasSubstr(cause));
    EXPECT_FALSE(run.has("/metrics/output_throughput")) << fault;
    EXPECT_GE(run.value("requests_failed"), 8);
    EXPECT_LT(run.value("requests_failed"), 50000);
  }
  EXPECT_THAT(bench("--set url=http://127.0.0.1:1 --set model=m", 1).message("benchmark_failed"),
              HasSubstr("Connection refused"));
  EXPECT_THAT(bench("--set url=http://127.0.0.1:1", 1).message("benchmark_failed"),
              HasSubstr("http://127.0.0.1:1 does not answer"));
}

TEST_F(Serve, SomeFailuresAreCountedAndLeftOutOfTheTokens) {
  for (const char* fault : {"429", "500", "cut", "endless", "stall"}) {
    const Result run =
        bench_own(strf("fault={} every=8", fault), "--set requests=32 --set stall_timeout=3");
    EXPECT_EQ(run.value("requests_failed"), 4) << fault;
    EXPECT_EQ(run.value("total_output_tokens"), 28 * 16);
    EXPECT_THAT(run.message("requests_failed"), HasSubstr("4 of 32 requests"));
    EXPECT_EQ(sh("grep -c ',,,,,\"' r/serve/files/requests.csv").output, "4\n");
  }
}

TEST_F(Serve, AtARateAQueueShowsInTheLatency) {
  // Forty requests are due within 0.4 s, and the server takes 50 ms for each in turn.
  const Result run = bench_own("slots=1 ttft=0.05 tpot=0", "--set rate=100 --set requests=40");
  EXPECT_GE(run.value("ttft_p99"), 40 * 0.05 - 0.4);
  EXPECT_LE(run.value("request_throughput"), 20);
  EXPECT_FALSE(run.has("/parameters/concurrency"));
}

TEST_F(Serve, AClientThatWasHeldUpCountsFromWhenRequestsWereDueAndSaysSo) {
  const std::string url = start_server("log=requests");
  const int pid =
      start(strf("wattmark bench serve --quick --repeat 1 --out r --set url={} --set rate=10 --set "
                 "requests=50",
                 url));
  wait_for_text("requests", "\n");
  const std::vector<ProcessFacts> processes = processes_below(pid);
  const auto client = std::ranges::find(processes, "wattmark-serve", &ProcessFacts::name);
  ASSERT_NE(client, processes.end());
  kill(client->pid, SIGSTOP);
  sh("sleep 5");
  kill(client->pid, SIGCONT);
  EXPECT_EQ(wait_for(pid).status, 0);
  EXPECT_GE(show("r/serve").value("ttft_p99"), 2);
  EXPECT_THAT(show("r/serve").codes(), Contains("client_limited"));
}

TEST_F(Serve, WarnsOfACacheAndOfShortReplies) {
  const Result run = bench_own("cached=60 most=5");
  EXPECT_THAT(run.message("prompt_cache"), HasSubstr("94% of the prompts' tokens"));
  EXPECT_THAT(run.message("short_replies"), HasSubstr("40 of 40 replies"));
  EXPECT_EQ(run.value("total_output_tokens"), 40 * 5);
  EXPECT_EQ(bench_own("", "--set ignore_eos=false").value("total_output_tokens"), 40 * 3);
}

TEST_F(Serve, NoPromptComesTwiceInLaterTrialsOrLaterRuns) {
  const std::string url = start_server("log=requests ttft=0 tpot=0");
  bench(strf("--set url={} --repeat 2 --warmup 1", url));
  const Result run = bench(strf("--set url={}/v1/", url));
  EXPECT_EQ(sh("sort -u requests | wc -l").output, "160\n");
  EXPECT_EQ(run.text("/parameters/url"), url);
  EXPECT_THAT(run.codes("notes"), Contains("server_not_started"));
}

TEST_F(Serve, TrialsGoOnThroughTheUsersFile) {
  sh(R"(for i in $(seq 20); do echo "{\"prompt\": \"number $i\", \"max_tokens\": 2}"; done >p.jsonl)");
  const std::string options = "--set prompts=p.jsonl --set concurrency=2 --set requests=10";
  const Result run = bench_own("log=requests", options + " --repeat 2");
  EXPECT_EQ(sh("sort -u requests | wc -l").output, "20\n");
  EXPECT_EQ(run.value("total_output_tokens"), 20);
  EXPECT_THAT(run.codes(), Not(Contains("prompt_cache")));
  EXPECT_THAT(bench_own("", options + " --repeat 3").codes(), Contains("prompt_cache"));
  const std::string url = start_server("log=swept");
  sh(
      strf("wattmark sweep serve --quick --repeat 2 --param concurrency=1,2 --set prompts=p.jsonl "
           "--set requests=5 --set url={}",
           url));
  EXPECT_EQ(sh("sort -u swept | wc -l").output, "20\n");
  sh("mv r before; sed -i s/number/other/ p.jsonl");
  bench_own("", options + " --repeat 2");
  EXPECT_THAT(json("wattmark gate before r", 4).text("/reason"), HasSubstr("prompts_digest"));
  write("p.jsonl", "plain text\n");
  EXPECT_THAT(bench_own("", options, 1).message("benchmark_failed"), HasSubstr("p.jsonl: line 1"));
  EXPECT_FALSE(exists("r/serve/service.log"));
}

TEST_F(Serve, TheKeyReachesTheServerAndNothingElse) {
  write("key", "0123-hush-4567");
  write("server", "env; exec llm_server \"$@\" key=other");
  const int pid = start(
      "WATTMARK_SERVE_KEY=$(cat key) wattmark bench serve --quick --repeat 1 --out r --log-level "
      "debug "
      "--set server_command='sh server port={port}' >out 2>&1");
  EXPECT_EQ(wait_for(pid).status, 1);
  EXPECT_THAT(show("r/serve").message("benchmark_failed"),
              HasSubstr("HTTP 401 (check WATTMARK_SERVE_KEY): Wrong key ***"));

  expect_refusal(
      "WATTMARK_SERVE_KEY=$(cat key) wattmark bench serve --set server_command=\"x {port} $(cat "
      "key)\"",
      2, "every user can see");

  const std::string url = start_server("key=$(cat key) ttft=1000 log=requests");
  const int waiting = start(
      strf("WATTMARK_SERVE_KEY=$(cat key) exec wattmark bench serve --out s --set url={}", url));
  wait_for_text("requests", "\n");
  std::vector<int> pids = descendants_of(waiting);
  pids.push_back(waiting);
  EXPECT_GT(pids.size(), 4);
  for (const int each : pids)
    EXPECT_EQ(sh(strf("grep -lf key /proc/{}/{{cmdline,environ}}", each)).output, "");
  kill(waiting, SIGTERM);
  wait_for(waiting);
  EXPECT_EQ(sh("grep -rlf key out r s").output, "");
}

TEST_F(NvmlServe, EnergyIsOfTheSteadyPartAndHasTheServersCpuAndNotItsLoading) {
  // The card draws 600 W while the server loads, and 100 W from then on.
  use_gpus(strf("watts=100 busy=600 length=1 clock={}", path("clock").string()));
  write("server", "workload load clock 1; exec llm_server \"$@\" load=1.2 busy=1 tpot=0.02");
  const Result run = bench("--set server_command='sh server port={port}' --repeat 2");
  EXPECT_EQ(sh("grep -c port r/serve/service.log").output, "1\n");
  const std::string steady = phase_named(run, "steady");
  expect_steady_power(run, 100);
  EXPECT_GT(run.number(steady + "/metrics/cpu_time/value"), 0.1);
  const double energy = run.number(steady + "/metrics/energy/values/0");
  EXPECT_GT(energy, run.number(steady + "/metrics/gpu_energy/values/0"));
  // Of five waves of eight requests, the steady part holds four, less what is out of step.
  const double requests = energy / run.number("/metrics/energy_per_request/values/0");
  EXPECT_NEAR(requests, 32, 8);
  EXPECT_NEAR(run.value("energy_per_request") / run.value("energy_per_output_token"), 16, 1e-6);
  EXPECT_NEAR(run.value("energy_per_request") / run.value("energy_per_total_token"), 80, 1e-6);
  EXPECT_THAT(run.codes(), Not(Contains("gpu_shared")));
}

TEST_F(NvmlServe, ALoadThatNeverBecomesSteadyIsMeasuredWhole) {
  use_gpus("watts=100 busy=100");
  const Result run = bench_own("ttft=1", "--set requests=8");
  EXPECT_THAT(run.codes(), Contains("no_steady_part"));
  EXPECT_NEAR(run.value("steady_output_throughput"), run.value("output_throughput"), 1e-6);
  EXPECT_GE(run.number(phase_named(run, "steady") + "/metrics/wall_time/value"), 1);
  EXPECT_GT(run.value("energy_per_request"), 100 * 0.9 / 8);
}

TEST_F(NvmlServe, AServerOnAnotherMachineHasNoEnergy) {
  use_gpus("gpus=1");
  const auto expect_none = [&](const std::string& options, const char* reason) {
    const Result run = bench(options);
    EXPECT_EQ(run.value("total_output_tokens"), 640);
    for (const char* name : {"energy", "carbon", "energy_per_output_token", "energy_per_request"})
      EXPECT_THAT(run.text(strf("/absent/{}", name)), HasSubstr(reason));
    EXPECT_THAT(run.message("server_elsewhere"), HasSubstr("on the server's own machine"));
    EXPECT_FALSE(run.has("/metrics/gpu_energy"));
    EXPECT_EQ(sh("wattmark report r/serve --output r.html && wattmark list r").status, 0);
  };
  // The stand-in is the proxy too, so nothing leaves this machine.
  environment["http_proxy"] = start_server("");
  expect_none("--set url=http://192.0.2.1:8000", "192.0.2.1, is another machine");
  environment["http_proxy"] = "http://127.0.0.1:1";
  expect_none("--set location=elsewhere --set url=" + start_server(""), "as location says");
  start("cp $(command -v llm_server) ssh; exec ./ssh >tunnel");
  wait_for_text("tunnel", "\n");
  expect_none("--set url=http://localhost:$(cut -c6- tunnel)", "a tunnel of ssh");
}

TEST_F(Serve, AServerThatItStartedIsStoppedHoweverItEnds) {
  for (const int signal : {SIGINT, SIGKILL}) {
    const int pid = start(
        "rm -f requests; exec wattmark bench serve --set server_command='llm_server port={port} "
        "ttft=1000 log=requests'");
    wait_for_text("requests", "\n");
    kill(pid, signal);
    wait_for(pid);
    wait_until([] { return !is_in("llm_server", living()) && !is_in("wattmark-serve", living()); });
    sh("rm requests");
  }
  bench_own("fault=500", "", 1);
  EXPECT_THAT(living(), Not(Contains("llm_server")));
}

TEST_F(Serve, AServerThatCannotStartOrIsThereAlreadyIsAFailure) {
  EXPECT_THAT(bench("--set server_command='sh -c \"echo no such model; exit 1\" {port}'", 1)
                  .message("benchmark_failed"),
              HasSubstr("no such model"));
  EXPECT_THAT(bench("--set server_command=llm_server --set url=" + start_server(""), 1)
                  .message("benchmark_failed"),
              HasSubstr("already"));
}

TEST_F(Serve, RefusesSettingsThatMakeNoSense) {
  for (const auto& [options, cause] :
       {std::pair("", "--set url=URL or --set model=FILE.gguf"),
        {"--set url=localhost:8000", "is not a server's root"},
        {"--set model=Qwen/Qwen3", "add --set url=URL"},
        {"--set server_command=vllm", "{port} in server_command"},
        {"--set url=http://127.0.0.1:1 --set rate=1 --set concurrency=2", "not both"},
        {"--set url=http://127.0.0.1:1 --set rate=0", "above 0"},
        {"--set url=http://127.0.0.1:1 --set requests=2 --set concurrency=4", "too few"},
        {"--set url=http://127.0.0.1:1 --set concurrency=10001", "10000 at most"},
        {"--set url=http://127.0.0.1:1 --set ttft_limit=fast", "not a duration"},
        {"--set url=http://127.0.0.1:1 --set ttft_limit=500", "Write 500ms or 500s"},
        {"--url http://127.0.0.1:1", "--set KEY=VALUE"}})
    expect_refusal(strf("wattmark bench serve {}", options), 2, cause);
  expect_refusal(
      "wattmark sweep serve --param concurrency=2,64 --set requests=8 --set url=http://127.0.0.1:1",
      2, "too few");
  expect_refusal("wattmark sweep serve --param concurrency=2", 2, "it needs --set url");
  EXPECT_THAT(sh("wattmark bench serve --help").output, HasSubstr("ttft_limit="));
}

TEST_F(Serve, ASweepNamesTheHighestLoadWithinTheLimits) {
  // The server has four slots, and holds each for 3 s after a first token that comes at once.
  const std::string url = start_server("slots=4 ttft=0 tpot=0.2 busy=1");
  const Result sweep = json(
      strf("wattmark sweep serve --quick --repeat 1 --param concurrency=8,2,4 --set requests=8 "
           "--set output_tokens=11 --set ttft_limit=1.9s --set url={} --output s.html --out s",
           url));
  EXPECT_EQ(sweep.text("/highest_load/concurrency"), "4");
  EXPECT_EQ(sweep.text("/recommended/concurrency"), "4");
  EXPECT_EQ(sweep.number("/limits/ttft_p99"), 1.9);
  EXPECT_EQ(sweep.text("/energy_metric"), "energy_per_output_token");
  EXPECT_THAT(sweep.text("/conclusion"), HasSubstr("concurrency=4 is the highest load that meets"));
  EXPECT_THAT(sh("COLUMNS=150 wattmark show s").output,
              ::testing::ContainsRegex("2 .* yes\n  4 .* yes, the highest\n  8 .* no: ttft_p99\n"));
  EXPECT_THAT(read("s.html"), AllOf(HasSubstr("Time to the first token against energy"),
                                    HasSubstr("energy_per_output_token (")));
}

TEST_F(Serve, TheGateJudgesAnyFigureAndNeverPassesNewFailures) {
  for (const auto& [name, settings] : {std::pair("base", "ttft=0"),
                                       {"shedding", "ttft=0 fault=429 every=4"},
                                       {"curt", "ttft=0 most=2"}}) {
    bench_own(settings, "--repeat 3 --set requests=8");
    sh(strf("mv r {}", name));
  }
  // A busy machine would blur real times, so they are planted in the client's own output.
  sh(R"(plant() { sed -E "/\"$1\"/s/\"value\": [^}]*/\"value\": $2/" base/serve/stdout.log; }
        plant ttft_p99 0.1 >quick.json; plant ttft_p99 0.2 >slow.json)");
  EXPECT_EQ(json("wattmark gate quick.json slow.json --on ttft_p99", 1).text("/verdict"),
            "regression");
  EXPECT_EQ(json("wattmark gate slow.json quick.json --on ttft_p99").text("/verdict"), "pass");
  EXPECT_THAT(json("wattmark gate base shedding --on total_prompt_tokens:lower", 1).text("/reason"),
              HasSubstr("requests_failed"));
  EXPECT_THAT(json("wattmark gate base curt --on requests_failed", 1).text("/reason"),
              HasSubstr("total_output_tokens"));
  bench("--repeat 3 --set requests=8 --set url=" + start_server("busy=1"));
  EXPECT_THAT(json("wattmark gate r base --on energy", 4).text("/reason"),
              HasSubstr("energy source"));
}

TEST_F(Serve, ImportReadsWhatVllmSaves) {
  sh(strf("cp '{}/tests/fuzz/seeds/vllm' v.json; wattmark import v.json --out r", source_folder()));
  const Result run = show("r");
  for (const auto& [name, expected] : {std::pair("output_throughput", 1225.5),
                                       {"request_throughput", 9.8},
                                       {"goodput", 7.5},
                                       {"ttft_p50", 0.0425},
                                       {"ttft_p99", 0.31},
                                       {"tpot_p50", 0.011},
                                       {"tpot_p99", 0.0155},
                                       {"latency_p99", 2.1},
                                       {"requests_failed", 4}})
    EXPECT_DOUBLE_EQ(run.value(name), expected) << name;
  EXPECT_EQ(run.text("/benchmark"), "serve");
  EXPECT_EQ(run.text("/parameters/concurrency"), "16");
  EXPECT_FALSE(run.has("/parameters/rate"));
  EXPECT_EQ(run.text("/parameters/prompt_tokens"), "510");
  EXPECT_THAT(run.codes(), Contains("requests_failed"));
  EXPECT_EQ(json("python3 -m json.tool --sort-keys v.json >sorted; wattmark show sorted")
                .value("goodput"),
            7.5);
  // With --append-result, a file has a line for each run. An old release does not count failures.
  sh(R"(sed 's/"failed": 4, //; s/"completed": 196/"completed": 0/; s/"inf"/Infinity/' v.json >old; cat old >>v.json)");
  const Result both = show("v.json");
  EXPECT_EQ(both.text("/runs/1/status"), "failed");
  EXPECT_EQ(both.number("/runs/1/metrics/requests_failed/value"), 200);
  EXPECT_FALSE(both.has("/runs/1/metrics/output_throughput"));
}

TEST_F(Serve, TheManualsPageWorks) {
  const std::string output = run_examples(
      "jobs/serving.md", strf("cp '{}/tests/fuzz/seeds/vllm' vllm-results.json; "
                              "wattmark() {{ set -- \"${{@/http:\\/\\/127.0.0.1:8000/{}}}\"; "
                              "command wattmark \"$@\" || [ $1 = gate -a $? != 2 -a $? != 4 ]; }}",
                              source_folder(), start_server("ttft=0.002 tpot=0")));
  EXPECT_THAT(output, AllOf(HasSubstr("goodput"), HasSubstr("Meets limits"), HasSubstr("Verdict")));
  EXPECT_TRUE(exists("load.html"));
}

TEST_F(LlmServe, TokenCountsAreThoseInLlamaServersOwnLog) {
  sh("tiny_model >tiny.gguf");
  for (const char* api : {"chat", "completions"}) {
    const Result run =
        bench(strf("--set model=tiny.gguf --set server_options='--threads 1' "
                   "--set concurrency=2 --set requests=6 --set api={}",
                   api));
    const auto logged = [&](const char* before) {
      return sum_of(strf(R"(grep -oP '{} time = .*?/ +\K\d+' r/serve/service.log)", before));
    };
    const double cached = sum_of("cut -d, -f5 r/serve/files/requests.csv");
    EXPECT_EQ(run.value("total_output_tokens"), 6 * 16);
    EXPECT_EQ(run.value("total_output_tokens"), logged("  eval"));
    EXPECT_EQ(run.value("total_prompt_tokens"), logged("prompt eval") + cached);
    EXPECT_GT(run.value("cpu_time"), 0);
    EXPECT_THAT(living(), Not(Contains("llama-server")));
  }
  EXPECT_EQ(show("r/serve").value("total_prompt_tokens"), 6 * 64);
  write("tiny.gguf", "not a model");
  EXPECT_THAT(bench("--set model=tiny.gguf", 1).message("benchmark_failed"),
              HasSubstr("ended before it was ready"));
}

}  // namespace
}  // namespace wattmark::test
