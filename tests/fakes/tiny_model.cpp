// Writes a llama model of 450 KiB with random weights, as GGUF version 3, to standard output.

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

}  // namespace

int main() {
  constexpr uint32_t kWidth = 64;
  constexpr uint32_t kHidden = 128;
  constexpr uint32_t kWords = 256;
  constexpr uint32_t kWhole = 4;
  constexpr uint32_t kFloat = 6;
  constexpr uint32_t kText = 8;
  std::vector<std::string> settings{
      text("general.architecture") + bytes(kText) + text("llama"),
      text("tokenizer.ggml.model") + bytes(kText) + text("none"),
      text("llama.attention.layer_norm_rms_epsilon") + bytes(kFloat) + bytes(1e-5F)};
  for (const auto& [key, value] : {std::pair("context_length", 2048U),
                                   {"embedding_length", kWidth},
                                   {"feed_forward_length", kHidden},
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
    while (size-- > 0) data += bytes(weight(random));
    align(data);
  };
  for (const char* name : {"token_embd", "output"}) tensor(name, {kWidth, kWords});
  tensor("output_norm", {kWidth});
  for (const std::string block : {"blk.0.", "blk.1."}) {
    for (const char* name : {"attn_norm", "ffn_norm"}) tensor(block + name, {kWidth});
    for (const char* name : {"attn_q", "attn_k", "attn_v", "attn_output"})
      tensor(block + name, {kWidth, kWidth});
    for (const char* name : {"ffn_gate", "ffn_up"}) tensor(block + name, {kWidth, kHidden});
    tensor(block + "ffn_down", {kHidden, kWidth});
  }
  std::string file = "GGUF" + bytes<uint32_t>(3) + bytes(count) + bytes<uint64_t>(settings.size());
  for (const std::string& setting : settings) file += setting;
  align(file += index);
  file += data;
  return std::fwrite(file.data(), 1, file.size(), stdout) == file.size() ? 0 : 1;
}
