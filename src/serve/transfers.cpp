#include "serve/transfers.hpp"

#include <sys/epoll.h>

#include <array>

#include "model/error.hpp"
#include "os/clock.hpp"

namespace wattmark::serving {
namespace {

const std::vector<std::string>& if_curl_is_installed(const std::vector<std::string>& headers) {
  if (curl().multi_init == nullptr) throw Error("libcurl is not installed");
  return headers;
}

std::string why_broken(CURL* handle, CURLcode code) {
  long number = 0;
  curl().get(handle, CURLINFO_OS_ERRNO, &number);
  if (code == CURLE_OK) return "";
  if (code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR) return "the stream was cut short";
  if (code == CURLE_COULDNT_CONNECT && number != 0)
    return "cannot connect: " + describe_errno(static_cast<int>(number));
  return describe_curl_error(code);
}

}  // namespace

Transfers::Transfers(std::string url, const std::vector<std::string>& headers, int most_at_once)
    : url_(std::move(url)),
      epoll_(epoll_create1(EPOLL_CLOEXEC)),
      headers_(curl_headers(if_curl_is_installed(headers))),
      multi_(curl().multi_init()) {
  curl().multi_set(multi_, CURLMOPT_SOCKETFUNCTION, &watch);
  curl().multi_set(multi_, CURLMOPT_SOCKETDATA, this);
  curl().multi_set(multi_, CURLMOPT_TIMERFUNCTION, &set_timer);
  curl().multi_set(multi_, CURLMOPT_TIMERDATA, this);
  curl().multi_set(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(most_at_once));
}

Transfers::~Transfers() {
  while (!transfers_.empty()) stop(transfers_.begin()->first, "");
  curl().multi_clean_up(multi_);
}

size_t Transfers::receive(char* bytes, size_t /*one*/, size_t count, void* transfer) {
  return static_cast<Transfer*>(transfer)->receiver({bytes, count}) ? count : 0;
}

int Transfers::watch(CURL* /*handle*/, curl_socket_t socket, int what, void* self,
                     void* /*unused*/) {
  const int epoll = static_cast<Transfers*>(self)->epoll_.get();
  epoll_event event{.data = {.fd = socket}};
  if ((what & CURL_POLL_IN) != 0) event.events |= EPOLLIN;
  if ((what & CURL_POLL_OUT) != 0) event.events |= EPOLLOUT;
  if (what == CURL_POLL_REMOVE) {
    epoll_ctl(epoll, EPOLL_CTL_DEL, socket, nullptr);
  } else if (epoll_ctl(epoll, EPOLL_CTL_MOD, socket, &event) != 0) {
    epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event);
  }
  return 0;
}

int Transfers::set_timer(CURLM* /*multi*/, long milliseconds, void* self) {
  std::optional<Seconds>& timer = static_cast<Transfers*>(self)->timer_;
  timer.reset();
  if (milliseconds >= 0) timer = boot_time() + Seconds(static_cast<double>(milliseconds) / 1000);
  return 0;
}

void Transfers::act(curl_socket_t socket, int events) {
  int running = 0;
  curl().multi_act(multi_, socket, events, &running);
}

void Transfers::start(int id, std::string body, Receiver receiver) {
  Transfer& transfer = transfers_
                           .emplace(id, Transfer{id, std::move(body), std::move(receiver),
                                                 curl_handle_for(url_, true)})
                           .first->second;
  CURL* const handle = transfer.handle.get();
  // With HTTP/2, streams would share a connection, and queue for it out of sight.
  curl().set(handle, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl().set(handle, CURLOPT_HTTPHEADER, headers_.get());
  curl().set(handle, CURLOPT_POSTFIELDSIZE, static_cast<long>(transfer.body.size()));
  curl().set(handle, CURLOPT_POSTFIELDS, transfer.body.data());
  curl().set(handle, CURLOPT_WRITEFUNCTION, &receive);
  curl().set(handle, CURLOPT_WRITEDATA, &transfer);
  curl().set(handle, CURLOPT_PRIVATE, &transfer);
  curl().multi_add(multi_, handle);
  act(CURL_SOCKET_TIMEOUT, 0);
}

EndedTransfer Transfers::stop(int id, std::string why) {
  CURL* const handle = transfers_.at(id).handle.get();
  long status = 0;
  curl().get(handle, CURLINFO_RESPONSE_CODE, &status);
  curl().multi_remove(multi_, handle);
  transfers_.erase(id);
  return {id, static_cast<int>(status), std::move(why)};
}

std::vector<EndedTransfer> Transfers::advance(Seconds deadline) {
  std::vector<EndedTransfer> ended;
  const auto collect = [&] {
    int left = 0;
    while (const CURLMsg* message = curl().multi_message(multi_, &left)) {
      Transfer* transfer = nullptr;
      curl().get(message->easy_handle, CURLINFO_PRIVATE, &transfer);
      ended.push_back(stop(transfer->id, why_broken(message->easy_handle, message->data.result)));
    }
  };
  // One that could not connect has ended already.
  collect();
  // epoll's own time-out is in whole milliseconds, which would make requests late.
  const Seconds wait = std::min(deadline, timer_.value_or(deadline)) - boot_time();
  if (ended.empty() && wait > Seconds(0)) wait_until_readable(epoll_.get(), wait);
  std::array<epoll_event, 64> ready{};
  const int count = epoll_wait(epoll_.get(), ready.data(), ready.size(), 0);
  for (int i = 0; i < count; ++i) {
    const epoll_event& event = ready.at(i);
    act(event.data.fd, ((event.events & (EPOLLIN | EPOLLHUP)) != 0 ? CURL_CSELECT_IN : 0) |
                           ((event.events & EPOLLOUT) != 0 ? CURL_CSELECT_OUT : 0) |
                           ((event.events & EPOLLERR) != 0 ? CURL_CSELECT_ERR : 0));
  }
  if (timer_ && *timer_ <= boot_time()) {
    timer_.reset();
    act(CURL_SOCKET_TIMEOUT, 0);
  }
  collect();
  return ended;
}

}  // namespace wattmark::serving
