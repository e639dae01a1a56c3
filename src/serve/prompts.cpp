#include "serve/prompts.hpp"

#include <cmath>
#include <random>

#include "model/error.hpp"
#include "os/files.hpp"
#include "text/json_reader.hpp"
#include "text/json_writer.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark::serving {
namespace {

constexpr size_t kLargestPromptsFile = size_t{256} << 20;
constexpr size_t kLongestPromptLine = size_t{16} << 20;

/// Words so common that the usual vocabularies have each as one token.
constexpr std::string_view kWords =
    "the of and to in is that for it as with was on be by at this have from or one had not but "
    "what all were when we there can an your which their said if do will each about how up out "
    "them then she many some so these would other into has more her two like him see time could no "
    "make than first been its who now people my made over did down only way find use may water "
    "long little very after called just where most know get through back much before go good new "
    "write our used me man too any day same right look think also around another came come work "
    "three word must because does part even place well such here take why help put different away";

/// Ids that are in every vocabulary, and past the single bytes that many begin with.
constexpr uint32_t kFirstTokenId = 260;
constexpr uint32_t kTokenIds = 250;

std::string one_line(JsonWriter& json) {
  std::string text = json.finish();
  text.pop_back();
  return text;
}

Prompt from_text(std::string_view text, bool is_chat) {
  JsonWriter json(0);
  json.text(text);
  return {is_chat ? strf(R"([{{"role":"user","content":{}}}])", one_line(json)) : one_line(json)};
}

Prompt from_line(std::string_view line, bool is_chat) {
  using Kind = json::Value::Kind;
  const json::Tree tree(line);
  const json::Value& entry = tree.root();
  if (entry.kind != Kind::object)
    throw Error(R"(it is not one JSON object, such as {{"prompt": "Why is the sky blue?"}})");
  Prompt prompt;
  if (const json::Value& messages = entry["messages"]; !messages.children.empty()) {
    if (!is_chat) throw Error("it has messages, which need api=chat");
    JsonWriter json(0);
    json.copy(messages);
    prompt.json = one_line(json);
  } else if (entry["prompt"].kind == Kind::string && !entry["prompt"].text.empty()) {
    prompt = from_text(entry["prompt"].text, is_chat);
  } else {
    throw Error("it has neither a prompt, which is text, nor a list of messages");
  }
  for (const char* key : {"max_tokens", "output_tokens"}) {
    if (entry[key].kind == Kind::null) continue;
    // pandas writes 64.0 in a column that has gaps.
    const double tokens = parse_number(entry[key].text).value_or(0);
    if (tokens < 1 || tokens > kMostTokens || tokens != std::floor(tokens))
      throw Error("its {} is not a whole number from 1 to {}", key, kMostTokens);
    prompt.output_tokens = static_cast<int>(tokens);
  }
  return prompt;
}

}  // namespace

std::vector<Prompt> read_prompts(ByteSource source, bool is_chat) {
  LineReader lines(std::move(source), kLongestPromptLine);
  std::vector<Prompt> prompts;
  while (const std::optional<std::string_view> line = lines.next()) {
    if (trim(*line).empty()) continue;
    try {
      prompts.push_back(from_line(trim(*line), is_chat));
    } catch (const Error& error) {
      throw Error("line {}: {}", lines.number(), error.what());
    }
  }
  if (prompts.empty()) throw Error("it holds no prompts");
  return prompts;
}

std::vector<Prompt> read_prompts_file(const std::string& file, bool is_chat) {
  const std::string bytes = read_file(file, kLargestPromptsFile);
  try {
    return read_prompts(bytes_of(bytes), is_chat);
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
}

Prompts::Prompts(const LoadOptions& options) : options_(options) {
  if (!options.prompts_file.empty())
    from_file_ = read_prompts_file(options.prompts_file, options.is_chat);
}

size_t Prompts::number_of(int request) const {
  return size_t{options_.first_prompt} + request;
}

// The first tokens spell the prompt's number, lowest digit first. So no two prompts are alike, and
// neighbours differ from their first token on, which is where a cache begins to match.
Prompt Prompts::made_up(size_t number) const {
  constexpr int kDigits = 4;
  static const std::vector<std::string_view> words = words_of(kWords);
  const size_t choices = options_.is_chat ? words.size() : kTokenIds;
  std::mt19937_64 random((uint64_t{options_.seed} << 32) + number);
  size_t digits = number + options_.seed;
  std::string text;
  for (int i = 0; i < options_.prompt_tokens; ++i, digits /= choices) {
    const size_t choice = (i < kDigits ? digits : random()) % choices;
    if (i > 0) text += options_.is_chat ? ' ' : ',';
    text += options_.is_chat ? std::string(words[choice]) : std::to_string(kFirstTokenId + choice);
  }
  return options_.is_chat ? from_text(text, true) : Prompt{'[' + text + ']'};
}

RequestBody Prompts::body_of(int request) const {
  const size_t number = number_of(request);
  const Prompt prompt =
      from_file_.empty() ? made_up(number) : from_file_[number % from_file_.size()];
  const int output_tokens = prompt.output_tokens.value_or(options_.output_tokens);
  JsonWriter model(0);
  model.text(options_.model);
  return {strf(R"({{"model":{},"max_tokens":{},{}"temperature":0,"stream":true,)"
               R"("stream_options":{{"include_usage":true}},"{}":{}}})",
               one_line(model), output_tokens, options_.ignores_eos ? R"("ignore_eos":true,)" : "",
               options_.is_chat ? "messages" : "prompt", prompt.json),
          output_tokens};
}

std::string Prompts::digest() const {
  std::string each_digest;
  for (const Prompt& prompt : from_file_)
    each_digest += digest_of(strf("{} {}", prompt.output_tokens.value_or(0), prompt.json));
  return from_file_.empty() ? "" : digest_of(each_digest);
}

int Prompts::repeated() const {
  if (from_file_.empty()) return 0;
  const size_t end = number_of(options_.requests);
  return static_cast<int>(end - std::clamp(from_file_.size(), number_of(0), end));
}

}  // namespace wattmark::serving
