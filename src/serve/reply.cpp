#include "serve/reply.hpp"

#include "model/error.hpp"
#include "model/serving.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark::serving {
namespace {

using Kind = json::Value::Kind;

constexpr size_t kLongestPlainBody = 8192;

/// Servers give an error as text, as an object with a message, or as the whole document.
std::string message_in(const json::Value& document) {
  for (const json::Value* each : {&document["error"]["message"], &document["error"],
                                  &document["message"], &document["detail"]}) {
    if (each->kind == Kind::string) return std::string(each->text);
  }
  return "";
}

bool is_error(const json::Value& document) {
  return document["error"].kind != Kind::null || document["object"].text == "error";
}

}  // namespace

void ReplyReader::Arrivals::add(Seconds now) {
  if (count++ == 0) first = now;
  last = now;
}

bool ReplyReader::add(std::string_view bytes, Seconds now) {
  if (!failure_.empty()) return false;
  if (!has_events_) plain_body_ += bytes.substr(0, kLongestPlainBody - plain_body_.size());
  try {
    events_.add(bytes, [this, &now](std::string_view data) { read_event(data, now); });
  } catch (const Error& error) {
    failure_ = error.what();
  }
  return failure_.empty();
}

void ReplyReader::read_event(std::string_view data, Seconds now) {
  has_events_ = true;
  if (done_at_) return;
  if (data == "[DONE]") {
    done_at_ = now;
    return;
  }
  const json::Tree tree(data);
  const json::Value& chunk = tree.root();
  if (!tree.is_valid()) throw Error("an event of its stream is not JSON");
  if (is_error(chunk)) throw Error("the server reported an error: {}", message_in(chunk));
  for (const json::Value& choice : chunk["choices"].children) read_choice(choice, now);
  if (chunk["usage"].kind == Kind::object) read_usage(chunk["usage"]);
  // A server may split a token, or pad its stream, but not without end.
  if (tokens_.count > 4 * most_tokens_ + 64)
    throw Error("the reply went on far past the {} tokens that were asked for", most_tokens_);
}

void ReplyReader::read_choice(const json::Value& choice, Seconds now) {
  const json::Value& delta = choice["delta"];
  bool has_text = !delta["tool_calls"].children.empty();
  bool has_empty_text = false;
  for (const json::Value* text :
       {&choice["text"], &delta["content"], &delta["reasoning"], &delta["reasoning_content"]}) {
    has_text = has_text || !text->text.empty();
    has_empty_text = has_empty_text || (text->kind == Kind::string && text->text.empty());
    text_size_ += text->text.size();
  }
  for (const json::Value& call : delta["tool_calls"].children)
    text_size_ += call["function"]["name"].text.size() + call["function"]["arguments"].text.size();
  const std::string_view finish_reason = choice["finish_reason"].text;
  if (finish_reason == "error" || finish_reason == "abort")
    throw Error("the server gave the reply up ({})", finish_reason);
  if (!finish_reason.empty()) finished_at_ = now;
  if (has_text) {
    with_text_.add(now);
    tokens_.add(now);
  } else if (has_empty_text && !finish_reason.empty()) {
    empty_finish_ = now;
  } else if (has_empty_text && delta["role"].text.empty()) {
    tokens_.add(now);
  }
}

void ReplyReader::read_usage(const json::Value& usage) {
  const std::optional<int> output = parse_count(usage["completion_tokens"].text);
  const std::optional<int> prompt = parse_count(usage["prompt_tokens"].text);
  if (!output || !prompt) return;
  usage_ = {.prompt_tokens = *prompt,
            .cached_tokens =
                parse_count(usage["prompt_tokens_details"]["cached_tokens"].text).value_or(0),
            .output_tokens = *output};
}

std::string ReplyReader::why_failed(int status, const std::string& broken) const {
  if (status != 0 && status != 200) return describe_refusal(status, plain_body_);
  if (!failure_.empty()) return failure_;
  if (!broken.empty() && !done_at_) return broken;
  if (!has_events_)
    return "the reply was not a stream of events. " + describe_refusal(status, plain_body_);
  if (!finished_at_ && !done_at_) return "the stream was cut short";
  if (!usage_) {
    return done_at_ ? "the server gave no usage, so its tokens cannot be counted. It must support "
                      "stream_options.include_usage"
                    : "the stream was cut short";
  }
  if (usage_->output_tokens == 0 || (tokens_.count == 0 && !empty_finish_))
    return "the reply had no tokens";
  return "";
}

Reply ReplyReader::finish(int status, const std::string& broken) const {
  if (std::string why = why_failed(status, broken); !why.empty()) return {std::move(why)};
  Reply reply = usage_.value_or(Reply());
  Arrivals arrivals = tokens_;
  // With more chunks than tokens, the empty ones only kept the connection alive.
  if (arrivals.count > reply.output_tokens && with_text_.count > 0) arrivals = with_text_;
  if (empty_finish_ && (arrivals.count + 1 == reply.output_tokens || arrivals.count == 0))
    arrivals.add(*empty_finish_);
  reply.first_token = arrivals.first;
  reply.last_token = arrivals.last;
  // Some servers send no chunk for a token with no text. A long silence before the end is those.
  const Seconds end = finished_at_.value_or(done_at_.value_or(arrivals.last));
  const Seconds usual_gap = (arrivals.last - arrivals.first) / std::max(arrivals.count - 1, 1);
  const bool has_unseen_tokens =
      text_size_ + (arrivals.count - with_text_.count) < static_cast<size_t>(reply.output_tokens);
  if (arrivals.count < reply.output_tokens && end - arrivals.last > usual_gap * 2) {
    reply.last_token = end;
    reply.has_time_per_token = arrivals.count > 1;
  } else {
    reply.has_time_per_token = arrivals.last > arrivals.first && !has_unseen_tokens;
  }
  return reply;
}

std::string describe_refusal(int status, std::string_view body) {
  std::string message;
  try {
    message = message_in(json::Tree(body).root());
  } catch (const Error&) {
    // The body itself is quoted instead.
  }
  if (message.empty()) message = trim(body);
  const bool needs_key = status == 401 || status == 403;
  return strf("HTTP {}{}{}{}", status, needs_key ? strf(" (check {})", kKeyVariable) : "",
              message.empty() ? "" : ": ", message);
}

}  // namespace wattmark::serving
