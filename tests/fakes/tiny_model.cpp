// Writes a llama model of 600 KiB with random weights, as GGUF version 3, to standard output.
// An argument gives its width in place of 64, for a slower one.

#include <cstdint>
#include <cstdio>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace {

template <class Number>
std::string bytes(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string text(const std::string& words) {
  return bytes<uint64_t>(words.size()) + words;
}

void align(std::string& block) {
  block.resize((block.size() + 31) / 32 * 32);
}

constexpr uint32_t kWhole = 4;
constexpr uint32_t kSigned = 5;
constexpr uint32_t kFloat = 6;
constexpr uint32_t kText = 8;
constexpr uint32_t kList = 9;
constexpr uint32_t kWords = 512;
/// Three special tokens come first, and then one for each byte.
constexpr uint32_t kFirstWord = 259;

/// The settings that llama-server needs to turn text into tokens.
std::vector<std::string> vocabulary() {
  std::string tokens = text("<unk>") + text("<s>") + text("</s>");
  std::string types = bytes(2) + bytes(3) + bytes(3);
  for (int byte = 0; byte < 256; ++byte) {
    const char* digits = "0123456789ABCDEF";
    tokens += text(std::string("<0x") + digits[byte / 16] + digits[byte % 16] + '>');
    types += bytes(6);
  }
  std::vector<std::string> words{"\u2581"};
  for (const std::string start : {"\u2581", "", "a", "e", "i", "o", "u", "t", "h", "s"}) {
    for (char letter = 'a'; letter <= 'z'; ++letter) words.push_back(start + letter);
  }
  for (uint32_t i = 0; i < kWords - kFirstWord; ++i) {
    tokens += text(words[i]);
    types += bytes(1);
  }
  const auto list = [](const char* key, uint32_t type, const std::string& items) {
    return text(key) + bytes(kList) + bytes(type) + bytes<uint64_t>(kWords) + items;
  };
  return {text("tokenizer.ggml.model") + bytes(kText) + text("llama"),
          list("tokenizer.ggml.tokens", kText, tokens),
          list("tokenizer.ggml.scores", kFloat, std::string(kWords * sizeof(float), '\0')),
          list("tokenizer.ggml.token_type", kSigned, types)};
}

}  // namespace

int main(int argc, char** argv) {
  const uint32_t width = argc > 1 ? std::stoi(argv[1]) : 64;
  const uint32_t hidden = 2 * width;
  std::vector<std::string> settings = vocabulary();
  settings.push_back(text("general.architecture") + bytes(kText) + text("llama"));
  settings.push_back(text("llama.attention.layer_norm_rms_epsilon") + bytes(kFloat) + bytes(1e-5F));
  for (const auto& [key, value] : {std::pair("context_length", 2048U),
                                   {"embedding_length", width},
                                   {"feed_forward_length", hidden},
                                   {"attention.head_count", 4},
                                   {"block_count", 2},
                                   {"vocab_size", kWords}}) {
    settings.push_back(text(std::string("llama.") + key) + bytes(kWhole) + bytes(value));
  }
  std::mt19937 random(1);
  std::normal_distribution<float> weight(0, 0.02F);
  uint64_t count = 0;
  std::string index;
  std::string data;
  const auto tensor = [&](const std::string& name, const std::vector<uint64_t>& shape) {
    ++count;
    index += text(name + ".weight") + bytes(static_cast<uint32_t>(shape.size()));
    uint64_t size = 1;
    for (const uint64_t side : shape) {
      index += bytes(side);
      size *= side;
    }
    index += bytes<uint32_t>(0) + bytes<uint64_t>(data.size());
    // Bytes never win, since random ones are not UTF-8, which llama-server reports as an error.
    const uint64_t zeros = name == "output" ? uint64_t{kFirstWord} * width : 0;
    for (uint64_t i = 0; i < size; ++i) data += bytes(i < zeros ? 0 : weight(random));
    align(data);
  };
  for (const char* name : {"token_embd", "output"}) tensor(name, {width, kWords});
  tensor("output_norm", {width});
  for (const std::string block : {"blk.0.", "blk.1."}) {
    for (const char* name : {"attn_norm", "ffn_norm"}) tensor(block + name, {width});
    for (const char* name : {"attn_q", "attn_k", "attn_v", "attn_output"})
      tensor(block + name, {width, width});
    for (const char* name : {"ffn_gate", "ffn_up"}) tensor(block + name, {width, hidden});
    tensor(block + "ffn_down", {hidden, width});
  }
  std::string file = "GGUF" + bytes<uint32_t>(3) + bytes(count) + bytes<uint64_t>(settings.size());
  for (const std::string& setting : settings) file += setting;
  align(file += index);
  file += data;
  return std::fwrite(file.data(), 1, file.size(), stdout) == file.size() ? 0 : 1;
}
