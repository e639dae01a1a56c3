#include "serve/figures.hpp"

#include <cmath>
#include <map>
#include <span>

#include "meters/statistics.hpp"
#include "model/run.hpp"
#include "model/serving.hpp"
#include "model/strf.hpp"
#include "os/http.hpp"
#include "present/quantities.hpp"
#include "text/json_writer.hpp"
#include "text/words.hpp"

namespace wattmark::serving {
namespace {

using Requests = std::span<const Request* const>;
using TimeOf = std::optional<Seconds> (*)(const Request&);

std::optional<Seconds> ttft_of(const Request& request) {
  return request.reply.first_token - request.due;
}

std::optional<Seconds> latency_of(const Request& request) {
  return request.reply.last_token - request.due;
}

std::optional<Seconds> tpot_of(const Request& request) {
  const Reply& reply = request.reply;
  if (reply.output_tokens < 2 || !reply.has_time_per_token) return std::nullopt;
  return (reply.last_token - reply.first_token) / (reply.output_tokens - 1);
}

std::optional<double> percentile_of(Requests requests, TimeOf time_of, double percent) {
  std::vector<double> values;
  for (const Request* request : requests) {
    if (const std::optional<Seconds> time = time_of(*request)) values.push_back(time->value);
  }
  return values.empty() ? std::nullopt : std::optional(percentile(std::move(values), percent));
}

class FigureMaker {
 public:
  FigureMaker(const Load& load, const LoadOptions& options) : load_(load), options_(options) {
    for (const Request& request : load.requests) {
      if (request.reply.failure.empty()) completed_.push_back(&request);
    }
  }

  LoadFigures make() && {
    check_failures();
    if (!figures_.failure.empty()) {
      add_failure_count();
      return std::move(figures_);
    }
    add_rates();
    add_times(kTtftP50, kTtftP99, ttft_of, options_.ttft_limit);
    add_times(kTpotP50, kTpotP99, tpot_of, options_.tpot_limit);
    add_times(kLatencyP50, kLatencyP99, latency_of, std::nullopt);
    add_failure_count();
    add_totals();
    add_steady_rates();
    check_queue();
    check_client();
    check_cache();
    check_lengths();
    return std::move(figures_);
  }

 private:
  void add(const MetricKind& kind, std::optional<double> value, const char* why_absent = "") {
    figures_.metrics.push_back({std::string(kind.name), std::string(kind.unit), kind.better, value,
                                value ? "" : why_absent});
  }

  template <class Amount>
  double sum_of(Amount amount_of) const {
    double sum = 0;
    for (const Request* request : completed_) sum += amount_of(*request);
    return sum;
  }
  double sum_of_replies(int Reply::*tokens) const {
    return sum_of([&](const Request& each) { return each.reply.*tokens; });
  }

  void add_failure_count() {
    add(kRequestsFailed, load_.requests.size() - completed_.size());
    figures_.metrics.back().survives_failure = true;
  }

  void check_failures() {
    const size_t failed = load_.requests.size() - completed_.size();
    if (failed == 0) return;
    std::map<std::string_view, size_t> reasons;
    for (const Request& request : load_.requests) {
      if (!request.reply.failure.empty()) ++reasons[request.reply.failure];
    }
    const auto& [reason, count] =
        *std::ranges::max_element(reasons, {}, [](const auto& each) { return each.second; });
    const std::string fact =
        strf("{} of {} to {} failed{}: {}{}", failed, counted(load_.requests.size(), "request"),
             without_secrets(options_.url), count < failed ? strf(", {} of them alike", count) : "",
             reason, reason.ends_with('.') ? "" : ".");
    if (failed > completed_.size()) {
      figures_.failure = fact;
    } else {
      figures_.warnings.emplace_back(code::kRequestsFailed, fact, kAboutFailedRequests);
    }
  }

  void add_rates() {
    const double time = (load_.ended - load_.began).value;
    const double output = sum_of_replies(&Reply::output_tokens);
    const double prompt = sum_of_replies(&Reply::prompt_tokens);
    const auto count = static_cast<double>(completed_.size());
    add(kOutputThroughput, output / time);
    add(kTotalThroughput, (prompt + output) / time);
    add(kRequestThroughput, count / time);
    const double good = sum_of([&](const Request& each) {
      return (!options_.ttft_limit || ttft_of(each) <= options_.ttft_limit) &&
             (!options_.tpot_limit || each.reply.output_tokens < 2 ||
              (tpot_of(each) && tpot_of(each) <= options_.tpot_limit));
    });
    add(kGoodput,
        options_.ttft_limit || options_.tpot_limit ? std::optional(good / time) : std::nullopt,
        "neither ttft_limit nor tpot_limit is set");
  }

  void add_totals() {
    add(kRequestsCompleted, completed_.size());
    add(kTotalPromptTokens, sum_of_replies(&Reply::prompt_tokens));
    add(kTotalOutputTokens, sum_of_replies(&Reply::output_tokens));
  }

  void add_times(const MetricKind& p50, const MetricKind& p99, TimeOf time_of,
                 std::optional<Seconds> limit) {
    const char* const why_absent = "the server did not send the tokens as it made them";
    const std::optional<double> high = percentile_of(completed_, time_of, 99);
    add(p50, percentile_of(completed_, time_of, 50), why_absent);
    add(p99, high, why_absent);
    if (!limit || (high && *high <= limit->value)) return;
    const std::string fact =
        high ? strf("{} was {} in a trial, and its limit is {}.", p99.name, quantity(*high, "s"),
                    exact_quantity(limit->value, "s"))
             : strf("{} cannot be held to its limit: {}.", p99.name, why_absent);
    figures_.warnings.push_back(
        Diagnostic(code::kLimitsMissed, fact).about({std::string(p99.name)}));
  }

  void add_steady_rates() {
    const auto add_rate = [&](const MetricKind& kind, auto amount_of) {
      const double amount =
          sum_of([&](const Request& each) { return each.steady_share * amount_of(each.reply); });
      add(kind, amount > 0 ? std::optional(amount / load_.steady_time.value) : std::nullopt,
          "no token arrived in the steady part");
    };
    add_rate(kSteadyOutput, [](const Reply& each) { return each.output_tokens; });
    add_rate(kSteadyTotal,
             [](const Reply& each) { return each.prompt_tokens + each.output_tokens; });
    add_rate(kSteadyRequests, [](const Reply&) { return 1; });
    if (load_.has_steady_part) return;
    figures_.warnings.emplace_back(
        code::kNoSteadyPart,
        "Over half of the requests were sent before any ended, so the load never became steady, "
        "and energy is over all of it.",
        "Raise requests.");
  }

  /// At a rate that the server cannot hold, the figures depend on how long the load lasts. Some
  /// servers then make requests wait, and others take them all in and slow each one down.
  void check_queue() {
    const size_t quarter = completed_.size() / 4;
    if (options_.rate == 0 || quarter < 2) return;
    // Chance alone makes queues of a few requests.
    const double by_chance = std::sqrt(static_cast<double>(completed_.size()));
    const Requests all(completed_);
    const double early = percentile_of(all.first(quarter), ttft_of, 50).value_or(0);
    const double late = percentile_of(all.last(quarter), ttft_of, 50).value_or(0);
    const double arrived =
        sum_of([&](const Request& each) { return each.due >= load_.steady_began; });
    const double served = sum_of([](const Request& each) { return each.steady_share; });
    std::string evidence;
    if ((late - early) * options_.rate >= by_chance && late >= 2 * early) {
      evidence = strf("the time to the first token grew from {} to {}", quantity(early, "s"),
                      quantity(late, "s"));
    } else if (arrived - served >= std::max(by_chance, arrived / 10)) {
      evidence = strf("it served {:.0f} while {:.0f} arrived", served, arrived);
    } else {
      return;
    }
    figures_.warnings.emplace_back(
        code::kQueueGrew,
        strf("The server did not keep up with {:g} requests a second: {}. A longer trial would "
             "have longer latencies.",
             options_.rate, evidence),
        "Lower the rate.");
  }

  void check_client() {
    constexpr double kMostBusy = 0.8;
    constexpr double kHarmlessDelay = 0.02;
    const double delay = load_.client_delay.value;
    const double ttft = percentile_of(completed_, ttft_of, 99).value_or(0);
    if (load_.client_busy < kMostBusy && delay < std::max(kHarmlessDelay, ttft / 4)) return;
    figures_.warnings.emplace_back(
        code::kClientLimited,
        strf("The client was a limit: it {}. So the server may be faster than this.",
             load_.client_busy >= kMostBusy
                 ? strf("was running or waiting for a CPU {:.0f}% of the time",
                        std::min(load_.client_busy, 1.0) * 100)
                 : strf("fell behind by up to {}", quantity(delay, "s"))),
        "Leave it a CPU of its own, or lower the load.");
  }

  void check_cache() {
    // A chat template's opening is always cached.
    constexpr double kHarmlessShare = 0.2;
    const double share =
        sum_of_replies(&Reply::cached_tokens) / sum_of_replies(&Reply::prompt_tokens);
    if (share > kHarmlessShare) {
      figures_.warnings.emplace_back(
          code::kPromptCache,
          strf("The server's cache answered for {} of the prompts' tokens, so new prompts would be "
               "slower.",
               share_in_words(share)),
          "Use longer prompts that it has not seen, or turn its cache off.");
    } else if (load_.repeated_prompts > 0) {
      figures_.warnings.emplace_back(
          code::kPromptCache,
          strf("The file ran out, and {} of a trial had been sent before, so a cache may have "
               "answered.",
               counted(load_.repeated_prompts, "prompt")),
          "Give a prompt for each request of every trial.");
    }
  }

  void check_lengths() {
    const double short_ones =
        sum_of([](const Request& each) { return each.reply.output_tokens < each.asked_tokens; });
    if (short_ones == 0) return;
    const double asked = sum_of([](const Request& each) { return each.asked_tokens; });
    figures_.warnings.emplace_back(
        code::kShortReplies,
        strf("{:.0f} of {} replies were shorter than asked, and {} of the tokens came. So requests "
             "look faster than full ones would.",
             short_ones, completed_.size(),
             share_in_words(sum_of_replies(&Reply::output_tokens) / asked)),
        options_.ignores_eos
            ? "The server may not know ignore_eos, or its context may be too short."
            : "Set ignore_eos=true for replies of one length.");
  }

  const Load& load_;
  const LoadOptions& options_;
  std::vector<const Request*> completed_;
  LoadFigures figures_;
};

}  // namespace

LoadFigures figures_of(const Load& load, const LoadOptions& options) {
  return FigureMaker(load, options).make();
}

std::string to_json(const LoadFigures& figures, const LoadOptions& options) {
  JsonWriter json(2);
  const auto add_text = [&](std::string_view key, std::string_view text) {
    json.key(key);
    json.text(text);
  };
  json.open('{');
  add_text("wattmark_serve", program_version());
  add_text("benchmark", "serve");
  json.key("seed");
  json.number(options.seed);
  if (!figures.failure.empty()) add_text("failure", figures.failure);
  json.key("parameters");
  json.open('{');
  add_text("model", safe_to_show(options.model, options));
  add_text("prompts_digest", figures.prompts_digest);
  json.close('}');
  json.key("headline");
  json.open('[');
  json.text(kOutputThroughput.name);
  json.close(']');
  json.key("metrics");
  json.open('[');
  for (const Reported& metric : figures.metrics) {
    json.open('{');
    add_text("name", metric.name);
    add_text("unit", metric.unit);
    if (metric.better != Better::neither)
      add_text("better", metric.better == Better::higher ? "higher" : "lower");
    json.key("value");
    json.number(metric.value.value_or(NAN));
    if (!metric.value) add_text("reason", metric.reason);
    if (metric.survives_failure) add_text("diagnostic", "true");
    json.close('}');
  }
  json.close(']');
  json.key("warnings");
  json.open('[');
  for (const Diagnostic& warning : figures.warnings) {
    json.open('{');
    add_text("code", warning.code);
    if (!warning.subjects.empty()) add_text("subject", warning.subjects[0]);
    add_text("fact", warning.fact);
    add_text("remedy", warning.remedy);
    json.close('}');
  }
  json.close(']');
  json.close('}');
  return json.finish();
}

std::string to_csv(const Load& load) {
  std::string text = "due_s,ttft_s,latency_s,prompt_tokens,cached_tokens,output_tokens,failure\n";
  for (const Request& request : load.requests) {
    const Reply& reply = request.reply;
    text += strf("{:.6f},", (request.due - load.began).value);
    // A failure begins with our own words, so no spreadsheet takes it for a formula.
    text += reply.failure.empty()
                ? strf("{:.6f},{:.6f},{},{},{},\n", (reply.first_token - request.due).value,
                       (reply.last_token - request.due).value, reply.prompt_tokens,
                       reply.cached_tokens, reply.output_tokens)
                : strf(",,,,,\"{}\"\n", replace_all(reply.failure, "\"", "\"\""));
  }
  return text;
}

}  // namespace wattmark::serving
