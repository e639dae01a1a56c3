// What is sent, and the arithmetic on hand-made loads.

#include <gmock/gmock.h>

#include <set>

#include "meters/statistics.hpp"
#include "model/error.hpp"
#include "serve/figures.hpp"

namespace wattmark::serving {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

/// Request i is due at i seconds. It waits (i + 1) / 100 s for the first of its 11 tokens, and
/// 20 ms for each later one.
Load hundred_requests() {
  Load load{.ended = Seconds(125), .steady_began = Seconds(35), .steady_time = Seconds(50)};
  for (int i = 0; i < 100; ++i) {
    const Seconds first(i + (i + 1) / 100.0);
    load.requests.push_back(
        {Seconds(i), 11, i < 30 ? 1 : 0.5, {"", first, first + Seconds(0.2), 39, 0, 11}});
  }
  return load;
}

std::optional<double> value_in(const LoadFigures& figures, const char* name) {
  const auto found = std::ranges::find(figures.metrics, name, &Reported::name);
  return found != figures.metrics.end() ? found->value : std::nullopt;
}

std::vector<std::string> codes_in(const Load& load, const LoadOptions& options = {}) {
  return transformed(figures_of(load, options).warnings, &Diagnostic::code);
}

TEST(ServerLoad, GivesRatesPercentilesAndGoodput) {
  const LoadFigures figures =
      figures_of(hundred_requests(), {.ttft_limit = Seconds(0.405), .tpot_limit = Seconds(0.021)});
  for (const auto& [name, expected] : {std::pair("output_throughput", 8.8),
                                       {"total_throughput", 40},
                                       {"request_throughput", 0.8},
                                       {"goodput", 0.32},
                                       {"ttft_p50", 0.5},
                                       {"ttft_p99", 0.99},
                                       {"tpot_p50", 0.02},
                                       {"tpot_p99", 0.02},
                                       {"latency_p50", 0.7},
                                       {"latency_p99", 1.19},
                                       {"requests_failed", 0},
                                       {"steady_request_throughput", 1.3},
                                       {"steady_output_throughput", 14.3},
                                       {"steady_total_throughput", 65}})
    EXPECT_NEAR(value_in(figures, name).value_or(-1), expected, 1e-9) << name;
  ASSERT_EQ(figures.warnings.size(), 1);
  EXPECT_EQ(figures.warnings[0].fact, "ttft_p99 was 990 ms in a trial, and its limit is 405 ms.");
  EXPECT_EQ(value_in(figures_of(hundred_requests(), {}), "goodput"), std::nullopt);
}

TEST(ServerLoad, AFailedRequestAddsTimeAndNoTokensAndAMajorityOfThemVoidsTheResult) {
  Load load = hundred_requests();
  for (int i = 0; i < 50; ++i) load.requests[i].reply.failure = "HTTP 429";
  const LoadFigures half = figures_of(load, {.url = "http://a:b@host"});
  EXPECT_EQ(value_in(half, "output_throughput"), 4.4);
  EXPECT_EQ(half.warnings.at(0).fact, "50 of 100 requests to http://host failed: HTTP 429.");
  load.requests[50].reply.failure = "cut";
  const LoadFigures most = figures_of(load, {});
  EXPECT_THAT(most.failure, HasSubstr("50 of them alike: HTTP 429"));
  EXPECT_EQ(value_in(most, "requests_failed"), 51);
  EXPECT_EQ(value_in(most, "output_throughput"), std::nullopt);
}

TEST(ServerLoad, AReplyThatCameAllAtOnceHasNoTimePerTokenAndMeetsNoLimitOnIt) {
  Load load = hundred_requests();
  for (Request& each : load.requests) each.reply.has_time_per_token = false;
  const LoadFigures figures = figures_of(load, {.tpot_limit = Seconds(1)});
  EXPECT_EQ(value_in(figures, "tpot_p99"), std::nullopt);
  EXPECT_EQ(value_in(figures, "goodput"), 0);
  EXPECT_EQ(figures.warnings.at(0).code, "limits_missed");
}

TEST(ServerLoad, WarnsOfWhatMakesTheFiguresMisleading) {
  const auto codes_after = [](const std::function<void(Load&)>& change) {
    Load load = hundred_requests();
    change(load);
    return codes_in(load);
  };
  EXPECT_THAT(codes_in(hundred_requests()), IsEmpty());
  EXPECT_THAT(codes_after([](Load& load) { load.client_busy = 0.9; }),
              ElementsAre("client_limited"));
  EXPECT_THAT(codes_after([](Load& load) { load.client_delay = Seconds(0.3); }),
              ElementsAre("client_limited"));
  EXPECT_THAT(codes_after([](Load& load) { load.repeated_prompts = 1; }),
              ElementsAre("prompt_cache"));
  EXPECT_THAT(codes_after([](Load& load) { load.requests[7].reply.output_tokens = 10; }),
              ElementsAre("short_replies"));
  EXPECT_THAT(codes_after([](Load& load) { load.has_steady_part = false; }),
              ElementsAre("no_steady_part"));
  // The wait grew by 0.75 s. At 1 request a second that is chance, and at 100 it is 75 requests.
  EXPECT_THAT(codes_in(hundred_requests(), {.rate = 1}), IsEmpty());
  EXPECT_THAT(codes_in(hundred_requests(), {.rate = 100}), ElementsAre("queue_grew"));
  // Here 100 arrive in the steady part, and 65 are served in it.
  Load slowed = hundred_requests();
  slowed.steady_began = Seconds(0);
  EXPECT_THAT(codes_in(slowed, {.rate = 1}), ElementsAre("queue_grew"));
}

TEST(ServerLoad, ArrivalsHaveExponentialGapsAndExactlyTheRate) {
  const std::vector<Seconds> times = poisson_arrivals({.rate = 50, .requests = 10001, .seed = 1});
  std::vector<double> gaps;
  for (size_t i = 1; i < times.size(); ++i) gaps.push_back((times[i] - times[i - 1]).value);
  EXPECT_NEAR(times.back().value, 200, 1e-9);
  EXPECT_NEAR(standard_deviation(gaps), 0.02, 0.001);
  EXPECT_NEAR(median(gaps), 0.02 * std::log(2), 0.001);
}

TEST(ServerPrompts, FollowFromTheSeedAndNeverRepeat) {
  for (const bool is_chat : {true, false}) {
    std::set<std::string> bodies;
    for (uint32_t trial = 0; trial < 3; ++trial) {
      const LoadOptions options{.is_chat = is_chat,
                                .requests = 2000,
                                .prompt_tokens = 2,
                                .seed = 5,
                                .first_prompt = trial * 2000};
      for (int i = 0; i < options.requests; ++i) bodies.insert(Prompts(options).body_of(i).json);
    }
    EXPECT_EQ(bodies.size(), 6000);
    const auto first = [&](uint32_t seed) {
      return Prompts({.is_chat = is_chat, .prompt_tokens = 50, .seed = seed}).body_of(0).json;
    };
    EXPECT_EQ(first(5), first(5));
    EXPECT_NE(first(5), first(6));
  }
}

TEST(ServerPrompts, AFilesLinesAreSentAsTheyAre) {
  const std::vector<Prompt> prompts = read_prompts(
      bytes_of("\uFEFF{\"prompt\": \"a \\\"b\\\"\", \"max_tokens\": 7.0}\r\n\r\n"
               R"({"messages": [{"role": "user", "content": [{"n": 1.50, "x": null}]}]})"),
      true);
  ASSERT_EQ(prompts.size(), 2);
  EXPECT_EQ(prompts[0].json, R"([{"role":"user","content":"a \"b\""}])");
  EXPECT_EQ(prompts[0].output_tokens, 7);
  EXPECT_EQ(prompts[1].json, R"([{"role": "user", "content": [{"n": 1.50, "x": null}]}])");
}

TEST(ServerPrompts, ABadLineIsNamed) {
  for (const auto& [text, cause] :
       {std::pair("{\"prompt\":\"a\"}\nhello", "line 2: it is not one JSON"),
        {R"({"text":"a"})", "neither a prompt"},
        {R"({"messages":[1]})", "need api=chat"},
        {R"({"prompt":"a","max_tokens":0})", "its max_tokens is not"},
        {"\n", "no prompts"}}) {
    const ByteSource source = bytes_of(text);
    EXPECT_THAT([&] { read_prompts(source, false); }, ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace wattmark::serving
