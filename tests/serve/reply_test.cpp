// The reader of a streamed reply, on hand-made streams with stated times.

#include "serve/reply.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "model/strf.hpp"

namespace wattmark::serving {
namespace {

using ::testing::HasSubstr;
using TimedEvents = std::vector<std::pair<double, std::string>>;

std::string delta(const std::string& members, const char* finish_reason = "null") {
  return strf(R"({{"choices":[{{"delta":{{{}}},"finish_reason":{}}}],"usage":null}})", members,
              finish_reason);
}

std::string usage(int tokens, const char* choices = "") {
  return strf(R"({{"choices":[{}],"usage":{{"prompt_tokens":67,"completion_tokens":{},)"
              R"("prompt_tokens_details":{{"cached_tokens":66}}}}}})",
              choices, tokens);
}

Reply reply_to(const TimedEvents& events, const std::string& broken = "") {
  ReplyReader reader(8);
  for (const auto& [time, data] : events) reader.add("data: " + data + "\n\n", Seconds(time));
  return reader.finish(200, broken);
}

void expect_times(const Reply& reply, double first, double last, int tokens) {
  EXPECT_EQ(reply.failure, "");
  EXPECT_EQ(reply.first_token.value, first);
  EXPECT_EQ(reply.last_token.value, last);
  EXPECT_EQ(reply.output_tokens, tokens);
}

const std::string kWord = delta(R"("content":"word")");
const std::string kFinish = delta("", R"("length")");

TEST(ServerReply, AChunkWithOnlyARoleOrAFinishReasonIsNoToken) {
  for (const char* content : {"null", R"("")"}) {
    const Reply reply = reply_to({{1, delta(strf(R"("role":"assistant","content":{})", content))},
                                  {2, kWord},
                                  {3, kWord},
                                  {4, kFinish},
                                  {5, usage(2)},
                                  {6, "[DONE]"}});
    expect_times(reply, 2, 3, 2);
    EXPECT_EQ(reply.prompt_tokens, 67);
    EXPECT_EQ(reply.cached_tokens, 66);
  }
}

TEST(ServerReply, ReasoningAndToolCallsAreTokens) {
  for (const char* members :
       {R"("reasoning":"a")", R"("content":null,"reasoning_content":"a")",
        R"("tool_calls":[{"index":0}])", R"("role":"assistant","content":"a")"})
    expect_times(reply_to({{1, delta(members)}, {2, kWord}, {3, kFinish}, {3, usage(2)}}), 1, 2, 2);
}

TEST(ServerReply, TokensAreCountedByUsageAndNotByChunks) {
  expect_times(reply_to({{1, kWord}, {2, kWord}, {3, kFinish}, {3, usage(8)}}), 1, 2, 8);
}

TEST(ServerReply, TokensThatSendNoChunkNeverMakeItLookFast) {
  const Reply at_end = reply_to({{1, kWord}, {2, kWord}, {30, kFinish}, {30, usage(30)}});
  expect_times(at_end, 1, 30, 30);
  EXPECT_TRUE(at_end.has_time_per_token);
  EXPECT_FALSE(
      reply_to({{29, kWord}, {30, kWord}, {30, kFinish}, {30, usage(30)}}).has_time_per_token);
  EXPECT_FALSE(reply_to({{4, kWord}, {4.1, kFinish}, {4.1, usage(4)}}).has_time_per_token);
}

TEST(ServerReply, ACompletionsUsageMayBeOnItsFinishingChunk) {
  const std::string text = R"({"choices":[{"text":"a"}]})";
  const char* finish = R"({"text":"","finish_reason":"length"})";
  expect_times(reply_to({{1, text}, {2, text}, {9, usage(2, finish)}}), 1, 2, 2);
  // Here the count shows that the finishing chunk was itself a token.
  expect_times(reply_to({{1, text}, {2, text}, {3, usage(3, finish)}}), 1, 3, 3);
}

TEST(ServerReply, EmptyTextIsATokenUnlessTheCountRulesThatOut) {
  const std::string empty = delta(R"("content":"")");
  expect_times(reply_to({{1, empty}, {2, kWord}, {3, empty}, {4, kFinish}, {4, usage(3)}}), 1, 3,
               3);
  expect_times(reply_to({{1, empty}, {2, kWord}, {3, kWord}, {4, kFinish}, {4, usage(2)}}), 2, 3,
               2);
}

RC_GTEST_PROP(ServerReply, ReadsThatAreCutAnywhereGiveTheSameReply, ()) {
  const std::string end = *rc::gen::element<std::string>("\n", "\r\n", "\r");
  std::string stream = ": ping" + end + end + "event: message" + end;
  for (const std::string& data : {delta("\"content\":\"caf\u00e9\""), kWord, kFinish, usage(2)})
    stream.append("data:").append(data).append(end).append(end);
  stream += "data: [DONE]" + end + end;
  ReplyReader reader(8);
  for (std::string_view rest = stream; !rest.empty();) {
    const size_t size = std::min(*rc::gen::inRange<size_t>(1, 40), rest.size());
    RC_ASSERT(reader.add(rest.substr(0, size), Seconds(1)));
    rest.remove_prefix(size);
  }
  RC_ASSERT(reader.chunks() == 2);
  RC_ASSERT(reader.done_at().has_value());
  RC_ASSERT(reader.finish(200, "").output_tokens == 2);
}

TEST(ServerReply, AReplyThatIsNotWholeIsAFailure) {
  EXPECT_EQ(reply_to({{1, kWord}}).failure, "the stream was cut short");
  EXPECT_EQ(reply_to({{1, kWord}, {1, usage(1)}}).failure, "the stream was cut short");
  EXPECT_EQ(reply_to({{1, kWord}, {1, kFinish}}).failure, "the stream was cut short");
  EXPECT_EQ(reply_to({{1, kWord}, {1, kFinish}, {1, usage(1)}}, "reset").failure, "reset");
  EXPECT_THAT(reply_to({{1, kWord}, {1, kFinish}, {1, "[DONE]"}}).failure, HasSubstr("no usage"));
  EXPECT_THAT(reply_to({{1, kFinish}, {1, usage(5)}}).failure, HasSubstr("no tokens"));
  EXPECT_THAT(reply_to({{1, kWord}, {1, "<html>"}}).failure, HasSubstr("not JSON"));
  EXPECT_THAT(reply_to({{1, kWord}, {1, delta("", R"("abort")")}, {1, usage(1)}}).failure,
              HasSubstr("gave the reply up"));
  EXPECT_EQ(
      reply_to({{1, kWord}, {1, R"({"error":{"message":"full"}})"}, {1, usage(1)}, {1, "[DONE]"}})
          .failure,
      "the server reported an error: full");
  EXPECT_THAT(reply_to(TimedEvents(200, {1, kWord})).failure, HasSubstr("far past the 8 tokens"));
}

TEST(ServerReply, APlainErrorGivesItsMessage) {
  for (const char* body :
       {R"({"error":{"code":400,"message":"too long"}})", R"({"error":"too long"})",
        R"({"object":"error","message":"too long"})", R"({"detail":"too long"})", "too long\n"}) {
    ReplyReader reader(8);
    reader.add(body, Seconds(1));
    EXPECT_EQ(reader.finish(400, "").failure, "HTTP 400: too long");
    EXPECT_EQ(reader.finish(200, "").failure,
              "the reply was not a stream of events. HTTP 200: too long");
  }
}

TEST(ServerReply, AnEventHasASizeLimitWhetherItIsOneLineOrMany) {
  for (const std::string& piece :
       {std::string(4096, 'x'), "data: " + std::string(4089, 'x') + '\n'}) {
    ReplyReader reader(8);
    size_t taken = 0;
    while (taken < (size_t{8} << 20) && reader.add(piece, Seconds(1))) taken += piece.size();
    EXPECT_LE(taken, EventStream::kLargestEvent + 4096);
    EXPECT_EQ(reader.finish(200, "").failure, "an event of its stream is over 1 MiB");
  }
}

}  // namespace
}  // namespace wattmark::serving
