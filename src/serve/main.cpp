// wattmark-serve: loads an OpenAI-style server for one trial, and prints the figures as JSON.
// benchmarks/serve.yaml runs it, and holds the defaults.

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <random>

#include "model/error.hpp"
#include "model/job_message.hpp"
#include "model/run.hpp"
#include "model/serving.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/http.hpp"
#include "os/mailbox.hpp"
#include "serve/figures.hpp"
#include "text/words.hpp"

namespace wattmark::serving {
namespace {

void declare(CLI::App& app, LoadOptions& options) {
  const auto add_time = [&](const char* name, auto& time, const char* help) {
    return app.add_option_function<double>(
        name, [&time](double seconds) { time = Seconds(seconds); }, help);
  };
  app.set_version_flag("--version", version_line());
  app.add_option("--url", options.url, "The server's root")->required();
  app.add_option("--model", options.model, "Default: the first that the server lists");
  app.add_option_function<std::string>(
         "--api", [&](const std::string& api) { options.is_chat = api == "chat"; })
      ->check(CLI::IsMember({"chat", "completions"}));
  CLI::App* const load = app.add_option_group("Load");
  load->add_option("--concurrency", options.concurrency)->check(CLI::Range(1, kMostStreams));
  load->add_option("--rate", options.rate, "Requests a second")->check(CLI::PositiveNumber);
  load->require_option(1);
  app.add_option("--requests", options.requests)->required()->check(CLI::Range(1, kMostRequests));
  for (const auto& [name, tokens] : {std::pair("--prompt-tokens", &options.prompt_tokens),
                                     {"--output-tokens", &options.output_tokens}})
    app.add_option(name, *tokens)->required()->check(CLI::Range(1, kMostTokens));
  app.add_option("--ignore-eos", options.ignores_eos);
  app.add_option("--prompts", options.prompts_file, "JSON Lines");
  app.add_option("--seed", options.seed, "Default: a new one");
  app.add_option("--first-prompt", options.first_prompt, "How many earlier trials have used");
  add_time("--ttft-limit", options.ttft_limit, "Seconds");
  add_time("--tpot-limit", options.tpot_limit, "Seconds");
  add_time("--stall-timeout", options.stall_timeout, "Seconds")->required();
}

std::string take_key() {
  std::string key(trim(take_secret_variable(kKeyVariable).value_or("")));
  if (std::ranges::any_of(key, [](char c) { return c <= ' ' || c > '~'; }))
    throw Error("{} has a space, a line break or a character that is not ASCII", kKeyVariable);
  return key;
}

/// Empty if the server lists none, as one that has a single model need not.
std::string first_model(const LoadOptions& options) {
  const HttpReply reply = http_send({.url = options.url + "/v1/models",
                                     .headers = headers_for(options),
                                     .timeout = options.stall_timeout,
                                     .largest_reply = size_t{16} << 20,
                                     .avoids_proxy = true});
  if (reply.status == 0)
    throw Error("{} does not answer: {}", without_secrets(options.url), reply.failure);
  const json::Tree list(reply.body);
  const std::vector<json::Value>& models = list.root()["data"].children;
  return models.empty() ? "" : std::string(models[0]["id"].text);
}

void allow_many_sockets() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void mark_steady_part(bool begins, Seconds time) {
  const JobMessage mark{.time = strf("{}", time.value), .name = begins ? "steady" : "drain"};
  if (const auto address = environment_variable(kMarkAddress)) post(*address, mark.encoded());
}

LoadFigures measure_load(LoadOptions& options) try {
  options.key = take_key();
  allow_many_sockets();
  // If wattmark is killed, the load on the server ends with it.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const Prompts prompts(options);
  if (options.model.empty()) options.model = first_model(options);
  const Load load = run_load(options, prompts, mark_steady_part);
  if (const auto folder = environment_variable("WATTMARK_FILES"))
    create_file(Path(*folder) / "requests.csv", to_csv(load));
  LoadFigures figures = figures_of(load, options);
  figures.prompts_digest = prompts.digest();
  return figures;
} catch (const Error& error) {
  return {.failure = error.what()};
}

void run(LoadOptions& options) {
  const LoadFigures figures = measure_load(options);
  if (write_all(STDOUT_FILENO, to_json(figures, options)) != 0)
    throw Error("cannot write the result");
  if (!figures.failure.empty()) throw Error("{}", figures.failure);
}

}  // namespace
}  // namespace wattmark::serving

int main(int argc, char** argv) {
  using namespace wattmark;
  int status = 2;
  try {
    serving::LoadOptions options{.seed =
                                     static_cast<uint32_t>(std::random_device()() % 1000000000)};
    CLI::App app("One trial of wattmark bench serve", "wattmark-serve");
    serving::declare(app, options);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& asked) {
      return app.exit(asked);
    }
    status = 1;
    serving::run(options);
    return 0;
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, strf("error: {}\n", error.what()));
    return status;
  }
}
