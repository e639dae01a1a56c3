// For `serve`: settles the load, starts the server if asked to, and works out whose energy counts.

#include <cmath>

#include "bench/step.hpp"
#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "model/secrets.hpp"
#include "model/serving.hpp"
#include "os/environment.hpp"
#include "os/http.hpp"
#include "os/network.hpp"
#include "serve/prompts.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr const char* kLlamaServer = "llama-server";

struct ServerAddress {
  std::string root;
  std::string host;
  int port = 0;
};

/// People often give the API's base, which ends in /v1, or an endpoint's whole address.
ServerAddress parse_server_url(const std::string& url) {
  const Match parts = find_in(
      url,
      R"(\A(http(s?)://(?:[^/@\s]*@)?(?:\[([\w:.%]+)\]|([\w.-]+))(?::(\d{1,5}))?(?:/[^?#\s]*?)??))"
      R"((?:/v1(?:/chat)?(?:/completions)?)?/?\z)");
  if (!parts)
    throw Error("--set url: '{}' is not a server's root, such as http://127.0.0.1:8000",
                without_secrets(url));
  return {parts.text(1), parts.text(3) + parts.text(4),
          parse_count(parts.text(5)).value_or(parts.text(2).empty() ? 80 : 443)};
}

void check_at_most(const Values& values, const char* name, int most) {
  if (values.number(name) > most) throw Error("--set {}: it may be {} at most", name, most);
}

void settle_load(Values& values) {
  constexpr int kUsualConcurrency = 8;
  constexpr double kFewestRequests = 32;
  constexpr double kWaves = 5;
  constexpr double kSecondsAtARate = 30;
  if (values.has("rate") && values.has("concurrency"))
    throw Error("--set: give concurrency or rate, and not both");
  if (values.has("rate") && !(values.number("rate") > 0))
    throw Error("--set rate: it must be above 0");
  if (!values.has("rate") && !values.has("concurrency"))
    values.set("concurrency", std::to_string(kUsualConcurrency));
  if (!values.has("requests")) {
    values.set("requests",
               strf("{:.0f}", std::max({kFewestRequests, kWaves * values.number("concurrency"),
                                        kSecondsAtARate * values.number("rate")})));
  }
  check_at_most(values, "concurrency", serving::kMostStreams);
  check_at_most(values, "requests", serving::kMostRequests);
  check_at_most(values, "prompt_tokens", serving::kMostTokens);
  check_at_most(values, "output_tokens", serving::kMostTokens);
  if (values.number("requests") < values.number("concurrency"))
    throw Error("--set requests: {} are too few for a concurrency of {}", values["requests"],
                values["concurrency"]);
}

void check_for_key(const std::string& arguments) {
  // A shorter one, such as EMPTY, is no secret, and may be there by chance.
  constexpr size_t kShortestKey = 8;
  const std::string key(trim(take_secret_variable(serving::kKeyVariable).value_or("")));
  if (key.size() >= kShortestKey && contains(arguments, key)) {
    throw Error(
        "--set: the key is among the server's arguments, which every user can see. Give it in the "
        "server's own variable, such as VLLM_API_KEY or LLAMA_API_KEY");
  }
}

std::vector<std::string> llama_server_command(const Values& values, int port) {
  constexpr double kSlotsAtARate = 16;
  constexpr double kMostSlots = 64;
  constexpr double kRoomForOwnPrompts = 4096;
  const double slots =
      values.has("rate") ? kSlotsAtARate : std::min(values.number("concurrency"), kMostSlots);
  // A word may be more than one token, and a chat template adds its own.
  const double prompt =
      values.has("prompts") ? kRoomForOwnPrompts : 1.25 * values.number("prompt_tokens") + 256;
  std::vector<std::string> command{
      kLlamaServer,     "--model",
      values["model"],  "--host",
      "127.0.0.1",      "--port",
      strf("{}", port), "--offline",
      "--n-gpu-layers", "999",
      "--parallel",     strf("{}", slots),
      "--ctx-size",     strf("{:.0f}", slots * (prompt + values.number("output_tokens")))};
  append(command, shell_words(values["server_options"]));
  return command;
}

class LlmServerStep : public Step {
 public:
  std::vector<std::string> parameters() const override {
    return {"url",         "model", "server_command", "server_options", "location",      "api",
            "concurrency", "rate",  "requests",       "prompt_tokens",  "output_tokens", "prompts"};
  }
  std::vector<std::string> secret_variables() const override { return {serving::kKeyVariable}; }

  void settle(Values& values) const override {
    settle_load(values);
    if (values.has("url")) values.set("url", parse_server_url(values["url"]).root);
    if (values.has("server_options") && (values.has("url") || values.has("server_command")))
      throw Error("--set server_options: it is only for the llama-server that model starts");
    check_for_key(values["server_command"] + ' ' + values["server_options"]);
  }

  std::string missing_input(const Values& values) const override {
    if (values.has("url") || contains(values["server_command"], "{port}")) return "";
    if (values.has("server_command")) return "--set url=URL, or {port} in server_command";
    return values.has("model") ? "" : "--set url=URL or --set model=FILE.gguf";
  }

  std::string plan(const std::string&, const Machine&, Values& values) override {
    if (is_in_image)
      throw Error("serve takes no --image. Start the container yourself, and use --set url=URL");
    prompts_ = values["prompts"];
    requests_ = static_cast<uint32_t>(values.number("requests"));
    is_chat_ = values["api"] == "chat";
    server_ = parse_server_url(values.has("url") ? values["url"]
                                                 : strf("http://127.0.0.1:{}", free_port()));
    const bool starts_llama = !values.has("url") && !values.has("server_command");
    if (starts_llama) {
      values.set("model", checked_model(values["model"]));
      command_ = llama_server_command(values, server_.port);
    } else {
      command_ =
          shell_words(replace_all(values["server_command"], "{port}", strf("{}", server_.port)));
    }
    why_elsewhere_ = why_elsewhere(values["location"]);
    if (!starts_llama || is_installed(kLlamaServer)) return "";
    return "llama-server is not installed: micromamba install -c conda-forge llama.cpp";
  }

  void adjust(Command& command) const override {
    if (!server_.root.empty()) command.arguments.push_back("--url=" + server_.root);
  }

  void adjust_plan(Plan& plan) const override {
    if (!command_.empty())
      plan.service = {.command = command_, .timeout = kLoadingTimeout, .ready_url = health_url()};
    if (!why_elsewhere_.empty()) {
      plan.why_no_energy = why_elsewhere_;
      plan.gpus = plan.node_meter = "none";
      plan.resting_power.clear();
    } else if (command_.empty()) {
      plan.is_whole_node = true;
    }
  }

  std::string dry_run_note() const override {
    if (command_.empty()) return "";
    return "after starting " + join(transformed(masked(command_), shell_quoted), " ");
  }

  void set_up(const std::function<bool()>&) override {
    // A fault in the file shows now, and not after the minutes that a model takes to load.
    if (!prompts_.empty()) serving::read_prompts_file(prompts_, is_chat_);
    if (!command_.empty() && http_status_of(health_url()) != 0) {
      throw Error("a server is at {} already, and would be measured in place of the new one",
                  without_secrets(server_.root));
    }
  }

  void before_trial(const Path&, Command& command) override {
    // A server that we did not start also remembers the earlier runs of a sweep.
    static uint32_t sent_by_this_process = 0;
    uint32_t& sent = command_.empty() ? sent_by_this_process : sent_;
    command.arguments.push_back(strf("--first-prompt={}", sent));
    sent += requests_;
  }

  void after_trial(const Path&, ToolResult& result) override {
    if (!why_elsewhere_.empty()) {
      result.warn(code::kServerElsewhere, strf("There is no energy figure: {}.", why_elsewhere_),
                  "To measure it, run wattmark bench serve on the server's own machine.");
    } else if (command_.empty()) {
      result.warn(code::kServerNotStarted,
                  "wattmark did not start the server, so all of this machine's CPU time counts as "
                  "the server's.",
                  "If other work shares it, start the server with --set server_command=COMMAND.");
    }
  }

 private:
  static constexpr Seconds kLoadingTimeout{1800};

  static std::string checked_model(const std::string& file) {
    if (!is_present(file))
      throw Error("--set model: cannot find '{}'. For a running server's model, add --set url=URL",
                  file);
    return std::filesystem::absolute(file);
  }

  std::string health_url() const { return server_.root + "/health"; }

  std::string why_elsewhere(const std::string& location) const {
    if (location != "auto")
      return location == "here" ? "" : "the server is on another machine, as location says";
    if (own_address_towards(server_.host) != "127.0.0.1")
      return strf("the server, {}, is another machine", server_.host);
    const std::string listener = program_listening_on(server_.port);
    if (!is_in(listener, std::array{"ssh", "sshd", "sshd-session", "kubectl", "oc"})) return "";
    return strf("port {} is a tunnel of {}, so the server is on another machine", server_.port,
                listener);
  }

  ServerAddress server_;
  std::vector<std::string> command_;  ///< Empty if the server is running already.
  std::string why_elsewhere_;
  std::string prompts_;
  bool is_chat_ = true;
  uint32_t requests_ = 0;
  uint32_t sent_ = 0;
};

}  // namespace

std::unique_ptr<Step> make_llm_server_step() {
  return std::make_unique<LlmServerStep>();
}

}  // namespace wattmark
