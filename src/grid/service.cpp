#include "grid/service.hpp"

#include "grid/log.hpp"
#include "grid/reply_cache.hpp"
#include "model/error.hpp"
#include "model/utc.hpp"
#include "os/clock.hpp"
#include "text/dates.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Thirteen days of one region are a quarter of a megabyte, and of all regions four.
constexpr size_t kLargestReply = size_t{8} << 20;
constexpr Period kAlways{Seconds(0), Seconds(1e12)};
constexpr Seconds kFresh{600};
constexpr Seconds kFreshIfIncomplete{60};
/// After this, a forecast has been replaced by whatever actual figure there will be.
constexpr Seconds kSettled = kDay * 2;
constexpr Seconds kLongestPause{5};

bool is_busy(const HttpReply& reply) {
  return reply.status == 429 || reply.status == 503;
}

}  // namespace

Service::Service(std::string name, std::string base_url, GridAccess access, std::string token)
    : name_(std::move(name)),
      base_url_(std::move(base_url)),
      access_(std::move(access)),
      token_(std::move(token)) {
  while (base_url_.ends_with('/')) base_url_.pop_back();
}

std::optional<Seconds> Service::time_in(const Record& text) {
  const std::optional<Stamp> stamp = parse_stamp(text.text);
  if (!stamp) return std::nullopt;
  return stamp->wall_clock - stamp->offset.value_or(Seconds(0));
}

std::optional<GramsPerKwh> Service::intensity_in(const Record& number) {
  const std::optional<double> value = number.number();
  if (!value || *value < 0 || *value > kHighestIntensity.value) return std::nullopt;
  return GramsPerKwh(*value);
}

std::string Service::ask(const std::string& path, Period needed, SlotTable& slots) {
  auto known = answers_.find(path);
  if (known == answers_.end()) known = answers_.emplace(path, answer_to(path, needed)).first;
  for (const Slot& slot : known->second.slots.within(kAlways)) slots.add(slot);
  return known->second.failure;
}

SlotTable Service::table_from(const std::string& body) const {
  SlotTable table;
  for (Slot& slot : slots_in(read_json(body))) {
    const Slot* duplicate = table.at(slot.period.begin);
    if (duplicate != nullptr && duplicate->kind == slot.kind && slot.doubt.empty()) {
      slot.doubt = duplicate->intensity == slot.intensity
                       ? duplicate->doubt
                       : strf("the service gave both {} and {} g/kWh", duplicate->intensity.value,
                              slot.intensity.value);
    }
    table.add(slot);
  }
  if (table.within(kAlways).empty()) throw Error("it holds no intensities");
  return table;
}

Service::Answer Service::answer_to(const std::string& path, Period needed) {
  ReplyCache cache(access_.cache, base_url_ + path);
  const Seconds asked = unix_time();
  const Seconds max_age_if_incomplete = access_.is_user_waiting ? Seconds(0) : kFreshIfIncomplete;
  const auto from_cache = [&]() -> std::optional<SlotTable> {
    const std::optional<ReplyCache::Entry> entry = cache.load(kLargestReply);
    if (!entry) return std::nullopt;
    const Seconds age = asked - entry->stored;
    try {
      SlotTable table = table_from(entry->body);
      const bool is_final = entry->stored > needed.end + kSettled;
      const bool is_usable =
          table.gaps(needed).empty() ? age < kFresh || is_final : age < max_age_if_incomplete;
      // A file server's clock may be a little ahead of ours.
      if (is_usable && age > kFresh * -1) return table;
    } catch (const Error& error) {
      kLog(LogLevel::debug, "a cached reply is passed over: {}", error.what());
    }
    return std::nullopt;
  };

  if (std::optional<SlotTable> table = from_cache()) return {std::move(*table)};
  if (!outage_.empty()) return {.failure = outage_};
  // Half of the time is kept for our own request, since the lock's holder may be offline.
  const Seconds began = boot_time();
  for (bool may_request = false; !may_request && boot_time() - began < access_.timeout / 2;) {
    may_request = cache.try_lock();
    if (!may_request) sleep_for(Seconds(0.05));
    if (std::optional<SlotTable> table = from_cache()) return {std::move(*table)};
  }
  const Seconds waited = round_down(boot_time() - began, Seconds(0.1));
  const HttpReply reply = request(path, access_.timeout - waited);
  if (reply.status != 200) {
    const std::string failure = describe_failure(reply);
    if (reply.status == 0 || is_busy(reply)) outage_ = failure;
    retry_after_ = reply.retry_after;
    return {.failure = failure};
  }
  try {
    SlotTable table = table_from(reply.body);
    cache.store(reply.body);
    return {std::move(table)};
  } catch (const Error& error) {
    return {.failure = strf("the reply of {} is of no use, as {}", name_, error.what())};
  }
}

HttpReply Service::request(const std::string& path, Seconds timeout) {
  // A Content-Type header makes the GB service answer 400.
  HttpRequest request{base_url_ + path, {"Accept: application/json"}, timeout, kLargestReply};
  request.avoids_proxy = !token_.empty();
  if (!token_.empty()) request.headers.push_back("auth-token: " + token_);
  HttpReply reply = http_send(request);
  const Seconds pause = reply.retry_after.value_or(Seconds(1));
  if (access_.is_user_waiting && is_busy(reply) && pause <= kLongestPause) {
    sleep_for(pause);
    reply = http_send(request);
  }
  kLog(LogLevel::info, "asked {} for {}: {}", name_, path,
       reply.status != 0 ? std::to_string(reply.status) : reply.failure);
  // A server may quote the token, and the reply reaches the cache and the run's folder.
  if (!token_.empty() && (reply.status != 200 || token_.size() >= 12))
    reply.body = replace_all(reply.body, token_, "...");
  return reply;
}

std::string Service::describe_failure(const HttpReply& reply) const {
  if (reply.status == 0) return strf("{} could not be asked ({})", name_, reply.failure);
  if (reply.status == 429) return strf("{} answered 429, as it has had too many requests", name_);
  if ((reply.status == 401 || reply.status == 403) && !token_.empty()) {
    return strf("{} answered {}, so the token is wrong or does not cover this zone or time", name_,
                reply.status);
  }
  std::string detail;
  try {
    const Record body = read_json(reply.body);
    for (const Record* each : {&body["error"], &body["message"], &body["error"]["message"]}) {
      if (!each->text.empty()) detail = strf(" ({})", trim(each->text).substr(0, 200));
    }
  } catch (const Error&) {
    // An error page says no more than its status.
  }
  if (!token_.empty() && contains(detail, token_)) detail.clear();
  return strf("{} answered {}{}", name_, reply.status, detail);
}

}  // namespace wattmark
