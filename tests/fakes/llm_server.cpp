// An OpenAI-style server on loopback, with known timings and the habits of the real ones. It runs
// on one thread, so that a thousand streams keep their times. Its arguments are KEY=VALUE:
//
//   port=0 load=0         It prints its port. For `load` seconds it answers 503.
//   ttft=0.05 tpot=0.005  Seconds to the first token, from when a request gets one of the `slots`.
//   slots=100000          Further requests wait in a queue.
//   field=content         Or reasoning, reasoning_content or tool_calls.
//   per_chunk=1           Tokens in each chunk but the first.
//   awkward=0             1 adds pings, CRLF, an empty first token, a finishing chunk that comes
//                         late, and writes that split events and characters.
//   most=N cached=N       The longest reply, and the prompt tokens that it says were cached.
//   key=KEY               It refuses any other key, and quotes it.
//   busy=1                It keeps a CPU busy while it has requests.
//   fault=F every=1       429, 500, json, error, cut, stall, endless, pings, huge, no_usage or
//                         linger, for every Nth request.
//   log=FILE              A line for each request: its output tokens, its prompt's, and its body.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <deque>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <string>

namespace {

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string after(const std::string& text, const std::string& start, const char* ends) {
  const size_t at = text.find(start);
  if (at == std::string::npos) return "";
  const size_t begin = at + start.size();
  return text.substr(begin, text.find_first_of(ends, begin) - begin);
}

struct Connection {
  std::string input;
  std::string held;  ///< The rest of a write that was split.
  std::string fault;
  bool is_chat = false;
  bool has_slot = false;
  int prompt_tokens = 0;
  int tokens = 0;
  int sent = 0;
  double began = 0;
  double due = 0;
};

class Server {
 public:
  explicit Server(std::map<std::string, std::string> settings) : settings_(std::move(settings)) {
    sockaddr_in own{.sin_family = AF_INET,
                    .sin_port = htons(static_cast<uint16_t>(number("port", 0))),
                    .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof own;
    auto* address = reinterpret_cast<sockaddr*>(&own);
    const int yes = 1;
    setsockopt(listener_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    setsockopt(listener_, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    if (bind(listener_, address, size) != 0 || listen(listener_, 4096) != 0) _exit(1);
    getsockname(listener_, address, &size);
    watch(listener_);
    std::cout << "port " << ntohs(own.sin_port) << std::endl;
  }

  [[noreturn]] void run() {
    while (true) {
      double wait = timers_.empty() ? 1 : std::clamp(timers_.begin()->first - now(), 0.0, 1.0);
      if (is_busy_ && used_slots_ > 0) wait = 0;
      const timespec timeout{0, std::min(static_cast<long>(wait * 1e9), 999999999L)};
      pollfd watched{epoll_, POLLIN};
      if (wait > 0) ppoll(&watched, 1, &timeout, nullptr);
      std::array<epoll_event, 64> ready{};
      const int count = epoll_wait(epoll_, ready.data(), ready.size(), 0);
      for (int i = 0; i < count; ++i) read_from(ready.at(i).data.fd);
      for (int i = 0; i < 64 && !timers_.empty() && timers_.begin()->first <= now(); ++i)
        go_on(timers_.extract(timers_.begin()).value().second);
      for (; !queue_.empty() && used_slots_ < slots_; queue_.pop_front()) begin(queue_.front());
    }
  }

 private:
  double number(const char* key, double otherwise) {
    return settings_[key].empty() ? otherwise : std::stod(settings_[key]);
  }

  void watch(int socket) const {
    epoll_event event{EPOLLIN, {.fd = socket}};
    epoll_ctl(epoll_, EPOLL_CTL_ADD, socket, &event);
  }

  static void write(int socket, const std::string& bytes) {
    send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }

  static void answer(int socket, int status, const std::string& body) {
    write(socket, "HTTP/1.1 " + std::to_string(status) +
                      " X\r\nContent-Type: application/json\r\nContent-Length: " +
                      std::to_string(body.size()) + "\r\n\r\n" + body);
  }

  static void write_piece(int socket, const std::string& bytes) {
    std::array<char, 16> digits{};
    char* const end = std::to_chars(digits.begin(), digits.end(), bytes.size(), 16).ptr;
    write(socket, std::string(digits.data(), end) + "\r\n" + bytes + "\r\n");
  }

  std::string event(const std::string& data) const {
    return "data: " + data + (is_awkward_ ? "\r\n\r\n" : "\n\n");
  }

  std::string chunk(const std::string& choices, const std::string& more = "") const {
    return event(R"({"id":"chatcmpl-0123456789abcdef0123456789abcdef","object":"chunk",)"
                 R"("created":1790000000,"model":"made-up","choices":[)" +
                 choices + ']' + more + '}');
  }

  std::string token(const Connection& each, const std::string& text) const {
    std::string body = R"("delta":{")" + field_ + R"(":")" + text + "\"}";
    if (field_ == "tool_calls")
      body = R"("delta":{"tool_calls":[{"function":{"arguments":"a b c"}}]})";
    if (!each.is_chat) body = R"("text":")" + text + '"';
    return chunk(R"({"index":0,)" + body + R"(,"logprobs":null,"finish_reason":null})");
  }

  void release(Connection& each, int socket) {
    timers_.erase({each.due, socket});
    if (each.has_slot) --used_slots_;
    each = {};
  }

  void hang_up(int socket) {
    release(connections_[socket], socket);
    std::erase(queue_, socket);
    connections_.erase(socket);
    close(socket);
  }

  void read_from(int socket) {
    if (socket == listener_) return watch(accept(listener_, nullptr, nullptr));
    std::array<char, 16384> bytes;
    const ssize_t count = recv(socket, bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count <= 0) return hang_up(socket);
    std::string& input = connections_[socket].input.append(bytes.data(), count);
    const size_t head = input.find("\r\n\r\n");
    const size_t length = std::stoul('0' + after(input, "Content-Length: ", "\r"));
    if (head == std::string::npos || input.size() < head + 4 + length) return;
    const std::string request = std::move(input);
    input.clear();
    take(socket, request.substr(0, head + 2), request.substr(head + 4));
  }

  void take(int socket, const std::string& head, const std::string& body) {
    if (now() < ready_at_) return answer(socket, 503, R"({"error":{"message":"Loading model"}})");
    const std::string key = after(head, "Authorization: Bearer ", "\r");
    if (key != settings_["key"])
      return answer(socket, 401, R"({"error":{"message":"Wrong key )" + key + "\"}}");
    if (head.starts_with("GET")) return answer(socket, 200, R"({"data":[{"id":"made-up"}]})");
    Connection& each = connections_[socket];
    each.is_chat = head.find("/v1/chat/completions ") != std::string::npos;
    if (!each.is_chat && head.find("/v1/completions ") == std::string::npos)
      return answer(socket, 404, R"({"detail":"Not Found"})");
    each.fault = ++requests_ % static_cast<int>(number("every", 1)) == 0 ? settings_["fault"] : "";
    if (body.find(R"("include_usage":true)") == std::string::npos) each.fault = "no_usage";
    if (each.fault == "429") return answer(socket, 429, R"({"error":{"message":"Slow down"}})");
    if (each.fault == "500") return answer(socket, 500, "Internal Server Error");
    if (each.fault == "json") return answer(socket, 200, R"({"object":"error","message":"No"})");
    const std::string prompt = after(body, each.is_chat ? R"("content":)" : R"("prompt":)", "}");
    each.prompt_tokens = 1 + static_cast<int>(std::ranges::count(prompt, each.is_chat ? ' ' : ','));
    // Left to itself, the model stops after three tokens.
    const double most = body.find(R"("ignore_eos":true)") != std::string::npos ? 1e9 : 3;
    each.tokens = static_cast<int>(
        std::min(std::stod(after(body, R"("max_tokens":)", ",")), number("most", most)));
    if (log_.is_open())
      log_ << each.tokens << ' ' << each.prompt_tokens << ' ' << body << std::endl;
    write(
        socket,
        "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n");
    if (each.is_chat) {
      write_piece(socket, chunk(std::string(R"({"delta":{"role":"assistant","content":)") +
                                (requests_ % 2 == 0 ? "null}}" : "\"\"}}")));
    }
    queue_.push_back(socket);
  }

  void wake_at(int socket, double time) {
    timers_.emplace(connections_[socket].due = time, socket);
  }

  void begin(int socket) {
    Connection& each = connections_[socket];
    each.has_slot = true;
    ++used_slots_;
    each.began = now();
    if (is_awkward_) write_piece(socket, ": ping\r\n\r\n");
    wake_at(socket, each.began + ttft_);
  }

  /// Returns whether a fault has taken the reply over.
  bool play_fault(int socket, const Connection& each) {
    if (each.sent < 2) return false;
    if (each.fault == "stall") return true;
    if (each.fault == "cut") {
      hang_up(socket);
    } else if (each.fault == "error") {
      write_piece(socket, event(R"({"error":{"message":"Out of memory"}})") + event("[DONE]"));
      end(socket);
    } else if (each.fault == "endless" || each.fault == "pings" || each.fault == "huge") {
      const std::string filler = each.fault == "huge" ? std::string(30000, 'x') : ": ping\n\n";
      write_piece(socket, each.fault == "endless" ? token(each, "more") : filler);
      wake_at(socket, now() + 0.001);
    } else {
      return false;
    }
    return true;
  }

  void go_on(int socket) {
    Connection& each = connections_[socket];
    if (play_fault(socket, each)) return;
    if (each.sent == each.tokens) return finish(socket, each);
    std::string text = token(each, is_awkward_ && each.sent == 0 ? "" : " caf\u00e9");
    each.sent = std::min(each.sent + (each.sent == 0 ? 1 : per_chunk_), each.tokens);
    text.erase(0, each.held.size());
    each.held.clear();
    if (is_awkward_ && each.sent < each.tokens) {
      // The next event's start goes now, up to the middle of a character.
      const std::string next = token(each, " caf\u00e9");
      text += each.held = next.substr(0, std::min(next.find('\xA9'), next.size() - 3));
    }
    write_piece(socket, text);
    const int next = std::min(each.sent + per_chunk_, each.tokens);
    const double late = is_awkward_ && each.sent == each.tokens ? 0.03 : 0;
    wake_at(socket, each.began + ttft_ + (next - 1) * tpot_ + late);
  }

  /// As llama-server does, it gives the usage after a chat's last chunk, and in a completion's.
  void finish(int socket, const Connection& each) {
    std::string usage = R"(,"usage":{"prompt_tokens":)" + std::to_string(each.prompt_tokens) +
                        R"(,"completion_tokens":)" + std::to_string(each.tokens) +
                        R"(,"prompt_tokens_details":{"cached_tokens":)" +
                        std::to_string(static_cast<int>(number("cached", 0))) + "}}";
    if (each.fault == "no_usage") usage.clear();
    write_piece(socket,
                (each.is_chat ? chunk(R"({"delta":{},"finish_reason":"length"})") + chunk("", usage)
                              : chunk(R"({"text":"","finish_reason":"length"})", usage)) +
                    event("[DONE]"));
    if (each.fault != "linger") end(socket);
  }

  void end(int socket) {
    write(socket, "0\r\n\r\n");
    release(connections_[socket], socket);
  }

  std::map<std::string, std::string> settings_;
  double ttft_ = number("ttft", 0.05);
  double tpot_ = number("tpot", 0.005);
  double slots_ = number("slots", 100000);
  double ready_at_ = now() + number("load", 0);
  int per_chunk_ = static_cast<int>(number("per_chunk", 1));
  bool is_awkward_ = number("awkward", 0) != 0;
  bool is_busy_ = number("busy", 0) != 0;
  std::string field_ = settings_["field"].empty() ? "content" : settings_["field"];
  std::ofstream log_{settings_["log"], std::ios::app};
  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  int epoll_ = epoll_create1(0);
  std::map<int, Connection> connections_;
  std::set<std::pair<double, int>> timers_;
  std::deque<int> queue_;
  int used_slots_ = 0;
  int requests_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  std::map<std::string, std::string> settings;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    settings[argument.substr(0, argument.find('='))] = argument.substr(argument.find('=') + 1);
  }
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  Server(std::move(settings)).run();
}
